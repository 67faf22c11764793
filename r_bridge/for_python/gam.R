# Additive models by mgcv. Every argument is data: no text from a user is parsed as code.

# The basis and penalty of one smooth, without fitting it.
spline_basis <- function(x, k, bs) {
  smooth <- mgcv::smooth.construct(mgcv::s(x, k = k, bs = bs), list(x = x), NULL)
  list(basis = smooth$X, penalty = smooth$S[[1]])
}

# One term of a model formula, built as a call from the names of its variables.
effect_call <- function(effect, names) {
  variables <- lapply(names[effect$variables], as.name)
  switch(effect$kind,
    line = variables[[1]],
    square = call("I", call("^", variables[[1]], 2)),
    product = Reduce(function(a, b) call(":", a, b), variables),
    smooth = call("s", variables[[1]], k = effect$k, bs = effect$bs),
    # Without its line. Only the thin-plate basis heeds m.
    curvature = call("s", variables[[1]], k = effect$k, bs = "tp", m = quote(c(2, 0))),
    as.call(c(as.name(effect$kind), variables, list(k = effect$k)))
  )
}

# `columns` holds the variables, then the response and the offset. A variable with `levels` holds
# their positions.
model_data <- function(columns, names, levels) {
  for (i in which(lengths(levels) > 0)) {
    columns[[i]] <- factor(columns[[i]], seq_along(levels[[i]]), levels[[i]])
  }
  list2DF(stats::setNames(columns, names))
}

# The family, made to end a fit that asks for its deviance more than `most` times. mgcv's own
# limits are on loops within loops, and a limit in seconds would make results depend on the machine.
rationed <- function(family, most) {
  deviances <- family$dev.resids
  family$dev.resids <- function(...) {
    most <<- most - 1
    if (most < 0) stop(errorCondition("out of steps", class = "out_of_steps"))
    deviances(...)
  }
  family
}

# Beyond the Gaussian family, bam() builds each basis again at every step, and a thin plate takes
# time in proportion to its knots.
with_fewer_knots <- function(term) {
  if (is.call(term) && !is.null(term$m)) term$xt <- quote(list(max.knots = 200))
  term
}

family_call <- function(family) {
  switch(family$name,
    cox.ph = quote(cox.ph()),
    ocat = call("ocat", R = family$n_levels),
    call(family$name, family$link)
  )
}

# `family` has its name and link, and any weights, strata or number of levels. `large` asks for
# bam(). `eta` is empty if the fit was not reached in `most_steps`.
fit_gam <- function(columns, names, levels, effects, family, large, most_steps) {
  names <- make.names(names, unique = TRUE)
  data <- model_data(columns, names, levels)
  last <- length(names)
  terms <- lapply(effects, effect_call, names)
  if (large && family$name != "gaussian") terms <- lapply(terms, with_fewer_knots)
  if (any(data[[last]] != 0)) terms <- c(terms, call("offset", as.name(names[last])))
  right <- if (length(terms)) Reduce(function(a, b) call("+", a, b), terms) else 1
  if (any(family$strata != 0)) data[[last - 1]] <- cbind(data[[last - 1]], family$strata + 1)
  home <- list2env(list(data = data), parent = asNamespace("mgcv"))
  home$`prior weights` <- family$weights
  formula <- stats::as.formula(call("~", as.name(names[last - 1]), right), env = home)
  arguments <- list(formula, family = family_call(family), data = quote(data))
  if (!is.null(family$weights)) arguments$weights <- quote(`prior weights`)
  if (is.finite(most_steps) && !family$name %in% c("cox.ph", "ocat")) {
    arguments$family <- rationed(eval(arguments$family, home), most_steps)
  }
  fitting <- if (large) {
    # One chunk, or the knots would be placed by a sample of the rows. Never `discrete`: that rounds
    # each variable to an even grid, which leaves a skewed one a few values.
    c(quote(bam), arguments, method = "fREML", chunk.size = nrow(data))
  } else {
    c(quote(gam), arguments, method = "REML")
  }
  model <- tryCatch(eval(as.call(fitting), home), out_of_steps = function(condition) list())
  list(model = model, eta = as.numeric(model$linear.predictors), names = names)
}

# The linear predictor at other values of the variables.
predict_gam <- function(model, columns, names, levels) {
  as.numeric(mgcv::predict.gam(model, model_data(columns, names, levels)))
}

# Statistic, degrees of freedom and p-value of each smooth, by Wood (2013), and of each other term.
# A term of one coefficient has its t or z value, as in summary().
effect_tests <- function(model) {
  summary <- mgcv::summary.gam(model)
  parametric <- vapply(seq_along(summary$pTerms.df), function(i) {
    own <- which(model$assign == i)
    statistic <- if (length(own) == 1) summary$p.t[[own]] else summary$pTerms.table[i, 2]
    c(statistic, summary$pTerms.df[[i]], summary$pTerms.pv[[i]])
  }, numeric(3))
  smooth <- if (length(model$smooth)) t(summary$s.table[, c(3, 2, 4), drop = FALSE])
  list(parametric = as.numeric(parametric), smooth = as.numeric(smooth))
}

# The same three numbers for several terms at once, by comparing nested models.
nested_test <- function(smaller, model) {
  test <- if (model$scale.estimated) "F" else "Chisq"
  row <- mgcv::anova.gam(smaller, model, test = test)[2, ]
  as.numeric(c(if (test == "F") row$F else row$Deviance, row$Df, row[[length(row)]]))
}
