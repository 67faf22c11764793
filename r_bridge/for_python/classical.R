# The classical models that glm() cannot fit. Every argument is data, under names of our own.

has_package <- function(name) as.numeric(requireNamespace(name, quietly = TRUE))

not_columns <- c("x", "family", "link", "lonely", "replicates", "scales")

# The coefficients of the columns of `given$x`, their covariance, and the degrees of freedom of an F
# test, which are infinite for a chi-square.
fit_classical <- function(name, given) {
  x <- matrix(given$x, nrow = length(given$y))
  columns <- colnames(x) <- paste0("x", seq_len(ncol(x)))
  data <- data.frame(x, given[setdiff(names(given), not_columns)])
  terms <- c(columns, if (any(data$shift != 0)) "offset(shift)")
  left <- quote(y)
  home <- list2env(list(data = data), parent = asNamespace("stats"))
  if (name %in% c("coxph", "svycoxph")) {
    list2env(list(Surv = survival::Surv, strata = survival::strata), home)
    left <- if (is.null(given$start)) quote(Surv(stop, y)) else quote(Surv(start, stop, y))
    if (any(data$baseline != 0)) terms <- c(terms, "strata(baseline)")
  } else if (name != "svyglm") {
    data$y <- factor(data$y)
  }
  home$formula <- stats::reformulate(terms, left, env = home)
  if (name == "multinom") {
    return(fit_multinom(home$formula, data, columns))
  }
  home$data <- data
  if (startsWith(name, "svy")) {
    home$design <- survey_design(data, given)
    before <- options(survey.lonely.psu = c(given$lonely, "fail")[1])
    on.exit(options(before))
  }
  if (name == "svyglm") home$family <- quasi_family(given)
  if (name %in% c("polr", "svyolr")) home$initial <- ordinal_start(data$y, columns)
  # These look for R's own functions from where they are called.
  fitting <- switch(name,
    coxph = quote(survival::coxph(formula, data, cluster = data$cluster)),
    polr = quote(MASS::polr(formula, data, start = initial, Hess = TRUE)),
    svyglm = quote(survey::svyglm(formula, design, family = family)),
    svycoxph = quote(survey::svycoxph(formula, design)),
    svyolr = quote(survey::svyolr(formula, design, start = initial))
  )
  model <- eval(fitting, home)
  list(
    coefficients = as.numeric(stats::coef(model)[columns]),
    covariance = as.numeric(stats::vcov(model)[columns, columns]),
    df = if (name == "svyglm") as.numeric(model$df.residual) else Inf
  )
}

survey_design <- function(data, given) {
  if (!is.null(given$replicates)) {
    return(survey::svrepdesign(
      data = data, repweights = matrix(given$replicates, nrow(data)), weights = data$weight,
      type = "other", scale = 1, rscales = given$scales, combined.weights = FALSE, mse = TRUE
    ))
  }
  stating <- bquote(survey::svydesign(
    ids = .(if (is.null(data$cluster)) ~1 else ~cluster),
    strata = .(if (!is.null(data$stratum)) ~stratum),
    weights = ~weight,
    data = data
  ))
  design <- eval(stating, list(data = data), asNamespace("stats"))
  # As subset() leaves a design: with the counts of the whole sample.
  if (!is.null(given$size)) design$fpc$sampsize[, 1] <- given$size
  if (any(given$fraction > 0)) design$fpc$popsize <- as.matrix(given$size / given$fraction)
  design
}

# Weighted events are no whole numbers, of which binomial() and poisson() would warn.
quasi_family <- function(given) {
  name <- sub("^(binomial|poisson)$", "quasi\\1", given$family)
  get(name, asNamespace("stats"))(given$link)
}

# polr()'s own start is a binary glm, which fails where that separates the rows.
ordinal_start <- function(y, columns) {
  c(numeric(length(columns)), stats::qlogis(utils::head(cumsum(table(y)), -1) / length(y)))
}

fit_multinom <- function(formula, data, columns) {
  model <- nnet::multinom(
    formula, data,
    weights = data$weight, Hess = TRUE, trace = FALSE, maxit = 1000, reltol = 1e-12, MaxNWts = 1e5
  )
  own <- rep(c(FALSE, rep(TRUE, length(columns))), nlevels(data$y) - 1)
  list(
    coefficients = as.numeric(t(stats::coef(model)))[own],
    covariance = as.numeric(stats::vcov(model)[own, own]),
    df = Inf
  )
}
