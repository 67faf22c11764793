# Absorbed factors and random effects, in formulas and in the models of lme4 and fixest.

is_bar <- function(node) {
  function_of(node) %in% c("|", "||") &&
    !rlang::is_call(node[[2]], c("<", ">", "<=", ">=", "==", "!="))
}

# Either side of a bar. Python says which shapes it takes.
group_side <- function(node, outline) {
  if (is.numeric(node)) {
    return(node)
  }
  if (function_of(node) %in% c(crossings, "(")) {
    node[-1] <- lapply(as.list(node)[-1], group_side, outline)
    return(node)
  }
  if (function_of(node) == "[") {
    refuse("formula", text_of(node), " cannot be carried over. For a slope in each group, write ",
           "a random effect such as (1 + x | id).")
  }
  leaf(outline, node, "group")
}

random_term <- function(node, outline) {
  call("(", call(function_of(node), group_side(node[[2]], outline), group_side(node[[3]], outline)))
}

# A formula's whole right side.
with_absorbed <- function(node, outline) {
  if (!is_bar(node)) {
    return(right_side(node, outline))
  }
  call("|", with_absorbed(node[[2]], outline), group_side(node[[3]], outline))
}

# mgcv's s(id, bs = "re") and s(id, x, bs = "re"), by which of their variables are factors.
random_smooth <- function(node, variables, values, outline) {
  are_groups <- vapply(values, is.factor, NA)
  if (!any(are_groups) || sum(!are_groups) > 1) {
    refuse("formula", text_of(node), " cannot be carried over. A random effect needs a factor, ",
           "and takes at most one slope.")
  }
  slope <- if (all(are_groups)) 1 else call("+", 0, variables[!are_groups][[1]])
  groups <- Reduce(function(a, b) call(":", a, b), variables[are_groups])
  random_term(call("|", slope, groups), outline)
}

group_variables <- function(node) {
  if (is_bar(node)) {
    return(c(all.vars(node[[3]]), group_variables(node[[2]])))
  }
  found <- character()
  while (function_of(node) %in% c("+", "-", "(")) {
    if (length(node) == 3) found <- c(found, group_variables(node[[3]]))
    node <- node[[2]]
  }
  c(found, if (is_bar(node)) group_variables(node))
}

# update() and terms() would put a whole `x | g` in parentheses, which makes it a random effect.
without_absorbed <- function(formula) {
  if (is_bar(formula[[length(formula)]])) {
    formula[[length(formula)]] <- formula[[length(formula)]][[2]]
  }
  formula
}

absorbed_of <- function(formula) {
  right <- formula[[length(formula)]]
  if (is_bar(right)) right[[3]]
}

updated_formula <- function(fit, changes) {
  changes <- stats::as.formula(changes)
  updated <- stats::update(formula(terms(fit)), without_absorbed(changes))[1:3]
  absorbed <- absorbed_of(formula(fit))
  if (!is.null(new <- absorbed_of(changes))) {
    absorbed <- stats::update(stats::as.formula(call("~", absorbed %||% 1)), call("~", new))[[2]]
  }
  if (is.language(absorbed)) updated[[3]] <- call("|", updated[[3]], absorbed)
  updated
}

# A model of another make, with the parts that lm() has. `written` is its formula with its groups.
as_classic <- function(model, data) {
  if (inherits(model, "merMod")) {
    from_lme4(model)
  } else if (inherits(model, "fixest")) {
    from_fixest(model, data)
  } else if (is_matched(model)) {
    structure(model, class = union("clogit", class(model)))
  } else {
    model
  }
}

# update() makes a coxph of a clogit, whose times are all 1.
is_matched <- function(model) {
  identical(class(model), "coxph") && identical(attr(model[["y"]], "type"), "right") &&
    all(model[["y"]][, 1] == 1) && length(attr(stats::terms(model), "specials")$strata) > 0
}

from_lme4 <- function(model) {
  if (lme4::isNLMM(model)) refuse("argument", "A nonlinear mixed model cannot be carried over.")
  frame <- stats::model.frame(model)
  structure(class = if (lme4::isLMM(model)) "lmer" else "glmer", list(
    call = stats::getCall(model), model = frame, written = stats::formula(model),
    terms = stats::terms(model), family = stats::family(model),
    na.action = attr(frame, "na.action"), coefficients = lme4::fixef(model),
    covariance = as.matrix(stats::vcov(model)), assign = attr(lme4::getME(model, "X"), "assign"),
    test_df = Inf
  ))
}

fixest_only <- c("i", "l", "f", "d", "sunab", "sunab_att", "[", "[[")

from_fixest <- function(model, data) {
  written <- stats::formula(model)
  lost <- c(
    if (!model$method %in% c("feols", "feglm", "fepois")) paste0(model$method, "()"),
    if (isTRUE(model[["is_iv"]]) || isTRUE(model[["iv"]])) "instruments",
    sprintf("%s()", setdiff(intersect(all.names(written), fixest_only), all.vars(written)))
  )
  if (length(lost)) {
    refuse("argument", "fixest's ", sub("[[]+[(][)]", "varying slopes", lost[1]), " cannot be ",
           "carried over. Write each term as a column, and factor(g) for its levels.")
  }
  rows <- as.data.frame(data %||% attempt(quote(fixest::fixest_data(model)), NULL, environment()))
  linear <- stats::formula(model, type = "linear")
  everything <- linear
  for (name in all.vars(absorbed_of(written))) {
    everything[[3]] <- call("+", everything[[3]], as.name(name))
  }
  framing <- quote(stats::model.frame(everything, rows, na.action = NULL))
  whole <- attempt(framing, NULL, environment())
  frame <- whole[fixest::obs(model), , drop = FALSE]
  check_fixest_rows(model, linear, frame)
  frame[["(weights)"]] <- model[["weights"]]
  if (!is.null(model$call$offset)) {
    frame[["(offset)"]] <- model$offset - (stats::model.offset(frame) %||% 0)
  }
  call <- model$call
  for (name in c("weights", "offset")) {
    if (rlang::is_call(call[[name]], "~")) call[[name]] <- call[[name]][[2]]
  }
  structure(class = if (model$method == "feols") "feols" else "feglm", list(
    call = call, model = frame, data = rows, written = written, terms = stats::terms(linear),
    family = if (model$method == "feols") stats::gaussian() else model$family,
    na.action = which(!stats::complete.cases(whole)), coefficients = stats::coef(model),
    covariance = unclass(stats::vcov(model)), clusters = fixest_clusters(model, rows),
    test_df = if (model$method == "feols") fixest::degrees_freedom(model, "t") else Inf
  ))
}

# fixest keeps no rows, so those that are found must give its own fit.
check_fixest_rows <- function(model, linear, frame) {
  is_same <- tryCatch(error = function(error) FALSE, {
    known <- stats::coef(model)
    x <- stats::model.matrix(linear, frame)[, names(known), drop = FALSE]
    eta <- x %*% known + (model[["sumFE"]] %||% 0) + (model[["offset"]] %||% 0)
    ours <- cbind(eta, as.numeric(frame[[1]]))
    theirs <- cbind(stats::fitted(model, type = "link"), stats::fitted(model) + stats::resid(model))
    isTRUE(all.equal(ours, theirs, tolerance = 1e-5, check.attributes = FALSE))
  })
  if (!is_same) {
    refuse("data", "The model keeps no copy of its rows, and its data has changed or cannot be ",
           "found. Give data = the table that it was fitted to.")
  }
}

fixest_clusters <- function(model, rows) {
  covariance <- stats::vcov(model, attr = TRUE)
  type <- attr(covariance, "vcov_type") %||% attr(covariance, "type")
  if (grepl("^(IID|Heteroskedasticity)", type)) {
    return(NULL)
  }
  names <- strsplit(sub("^Clustered [(](.*)[)]$", "\\1", type), " & ", fixed = TRUE)[[1]]
  parts <- strsplit(names, "^", fixed = TRUE)
  if (!all(unlist(parts) %in% names(rows)) || length(names) > 2) {
    refuse("argument", "fixest's variance, ", type, ", cannot be carried over. Fit the model with ",
           "one or two columns as cluster =, or without any and give cluster = or time = here.")
  }
  used <- rows[fixest::obs(model), , drop = FALSE]
  values <- function(own) if (length(own) > 1) interaction(used[own], drop = TRUE) else used[[own]]
  each <- Map(function(name, own) list(name = name, values = values(own)), names, parts)
  stats::setNames(each, c("cluster", "crossed")[seq_along(each)])
}
