#' Methods for fits and results
#'
#' A result of [nn_test()] has every method that its fit has.
#'
#' `coef()`, `confint()` and `tidy()` give the [effects][nn_effects], named by the term, and for a
#' factor its level. There is no intercept. The `p.value` of `tidy()` is the effect's own, that of
#' the test which its interval inverts. For a result, `p.association` is that of the whole term,
#' which also sees curves, interactions and a factor's other levels. `association.relation` is
#' `"<="` where that is only a bound, since no resample reached the data, and otherwise `"="`.
#'
#' `residuals()` gives the network's deviance residuals. For censored times, `predict()` gives the
#' hazard relative to a row with the mean log hazard, which is not the centre that `coxph` takes.
#'
#' `glance()` gives `nobs`, and as `r.squared` the share of the deviance that the network explains
#' out of fold. `summary()$explained` also has the linear model's and the GAM's.
#'
#' @param x,object A fit of [nn_fit()] or a result of [nn_test()].
#' @param newdata A data frame. By default, the rows that were fitted.
#' @param type `"response"` for the mean, each level's probability or the relative hazard, or
#'   `"link"` for the linear predictor.
#' @param parm The names or numbers of the coefficients.
#' @param level,conf.level The intervals' coverage.
#' @param conf.int Whether to give the intervals.
#' @param exponentiate Whether to give odds, rate or hazard ratios.
#' @param alpha The level at which each term gets its verdict.
#' @param digits Significant digits.
#' @param row.names,optional Not used.
#' @param ... For `tidy()`, `terms` and `by` as in [nn_effects()].
#' @return `summary()` of a result gives a list that prints like [summary.lm()], with the `tests`
#'   and the `comparison` with the classical models as data frames; [toLatex()] typesets it. That
#'   of a fit is that of its default tests, with its `effects` too.
#'   `as.data.frame()` gives a result's tests, or a fit's effects. `predict()` gives a vector, or a
#'   matrix with a column for each level.
#' @examples
#' fit <- nn_fit(breaks ~ wool + tension, warpbreaks, family = poisson, seed = 1)
#' coef(fit)
#' confint(fit)
#' tidy(fit, exponentiate = TRUE)
#' glance(fit)
#' predict(fit, data.frame(wool = "A", tension = c("L", "H")))
#' @name nn_fit-methods
NULL

#' @importFrom generics tidy
#' @export
generics::tidy

#' @importFrom generics glance
#' @export
generics::glance

#' @importFrom stats coef confint fitted formula nobs predict residuals
#' @importFrom utils toLatex
NULL

say <- function(...) writeLines(strwrap(paste0(...), getOption("width"), exdent = 2))

#' @rdname nn_fit-methods
#' @export
print.nn_fit <- function(x, ...) {
  say("Neural-network fit: ", x$stated)
  say("Rows: ", x$nobs, " used, ", x$n_dropped, " dropped for missing values; seed ",
      format(x$seed, scientific = FALSE))
  say("Terms: ", paste(x$term_names, collapse = ", "))
  for (note in x$notes) say("Note: ", note)
  invisible(x)
}

#' @rdname nn_fit-methods
#' @export
print.nn_result <- function(x, digits = 2, ...) {
  say("Neural-network tests of ", x$fit$formula)
  say(x$fit$family, " family, ", x$fit$nobs, " rows, ", x$method, " method, seed ",
      format(x$fit$seed, scientific = FALSE))
  shown <- function(p) paste0(ifelse(x$at_floor, "<=", ""), pvalue_text(p, digits))
  table <- x$table[c("hypothesis", "term")]
  table$`p-value` <- shown(x$table$pvalue)
  if (x$adjust != "none") {
    table[[paste0("adjusted (", c(holm = "Holm", bh = "BH")[[x$adjust]], ")")]] <-
      shown(x$table$pvalue_adjusted)
  }
  cat("\n")
  print(table, row.names = FALSE)
  invisible(x)
}

pvalue_text <- function(p, digits = 2) {
  vapply(p, format.pval, "", digits = digits, eps = 1e-300)
}

#' @rdname nn_fit-methods
#' @export
summary.nn_result <- function(object, alpha = 0.05, ...) {
  refuse_dots(...)
  fit <- object$fit
  found <- answer(object, "calls.summary", alpha = alpha, own_tests = fit$own_tests)
  shown <- intersect(fit$term_names, object$table$term)
  if (length(shown)) keep_effects(fit, 1 - alpha, shown)
  new_summary(
    found,
    tests = object$table, comparison = as_table(found$comparison),
    explained = silently(explained(fit))
  )
}

new_summary <- function(found, ...) {
  structure(c(found[intersect(c("text", "latex"), names(found))], list(...)), class = "nn_summary")
}

#' @export
print.nn_summary <- function(x, ...) {
  writeLines(x$text)
  invisible(x)
}

#' @export
toLatex.nn_summary <- function(object, ...) {
  structure(strsplit(object$latex, "\n", fixed = TRUE)[[1]], class = "Latex")
}

#' @rdname nn_fit-methods
#' @export
summary.nn_fit <- function(object, alpha = 0.05, ...) {
  refuse_dots(...)
  found <- summary(nn_test(object), alpha)
  found$effects <- silently(nn_effects(object, 1 - alpha))
  found
}

#' @rdname nn_fit-methods
#' @export
as.data.frame.nn_result <- function(x, row.names = NULL, optional = FALSE, ...) x$table

#' @rdname nn_fit-methods
#' @export
as.data.frame.nn_fit <- function(x, row.names = NULL, optional = FALSE, ...) nn_effects(x)

#' @rdname nn_fit-methods
#' @export
nobs.nn_fit <- function(object, ...) object$nobs

#' @export
formula.nn_fit <- function(x, ...) {
  stats::as.formula(x$written %||% str2lang(x$formula), globalenv())
}

# The effects, with the `name` that R would give each.
coefficient_table <- function(fit, ...) {
  table <- effect_table(fit, ...)
  table$name <- paste0(table$term, table$level)
  table
}

coefficient_names <- function(table) {
  if (is.null(table$outcome)) table$name else paste0(table$outcome, ":", table$name)
}

#' @rdname nn_fit-methods
#' @export
coef.nn_fit <- function(object, ...) {
  refuse_dots(...)
  table <- coefficient_table(object)
  stats::setNames(table$estimate, coefficient_names(table))
}

#' @rdname nn_fit-methods
#' @export
confint.nn_fit <- function(object, parm, level = 0.95, ...) {
  refuse_dots(...)
  table <- coefficient_table(object, level = level)
  tails <- format(50 * (1 + c(-1, 1) * level), trim = TRUE, scientific = FALSE, digits = 3)
  limits <- cbind(table$lower, table$upper)
  dimnames(limits) <- list(coefficient_names(table), paste(tails, "%"))
  if (missing(parm)) {
    return(limits)
  }
  if (is.character(parm) && length(unknown <- setdiff(parm, rownames(limits)))) {
    refuse("argument", "There is no coefficient ", listed(unknown), ", only ",
           listed(rownames(limits)), ".")
  }
  limits[parm, , drop = FALSE]
}

tidy_effects <- function(fit, conf.int, conf.level, exponentiate, terms = NULL, by = NULL, ...) {
  # Tools that call tidy() pass it arguments for other models, so the rest are let by.
  table <- coefficient_table(fit, conf.level, terms, by, exponentiate)
  columns <- c(
    y.level = "outcome", term = "name", by.term = "by_term", by = "by",
    estimate = "estimate", std.error = "se", p.value = "pvalue",
    if (flag(conf.int, "conf.int")) c(conf.low = "lower", conf.high = "upper")
  )
  columns <- columns[columns %in% names(table)]
  list(tidy = stats::setNames(table[columns], names(columns)), terms = table$term)
}

as_tibble <- function(table) {
  if (requireNamespace("tibble", quietly = TRUE)) tibble::as_tibble(table) else table
}

#' @rdname nn_fit-methods
#' @export
tidy.nn_fit <- function(x, conf.int = TRUE, conf.level = 0.95, exponentiate = FALSE, ...) {
  as_tibble(tidy_effects(x, conf.int, conf.level, exponentiate, ...)$tidy)
}

#' @export
tidy.nn_result <- function(x, conf.int = TRUE, conf.level = 0.95, exponentiate = FALSE, ...) {
  found <- tidy_effects(x$fit, conf.int, conf.level, exponentiate, ...)
  tests <- which(x$table$hypothesis == "association")
  rows <- tests[match(found$terms, x$table$term[tests])]
  table <- found$tidy
  table$p.association <- x$table$pvalue[rows]
  table$association.relation <- c("=", "<=")[1 + x$at_floor[rows]]
  as_tibble(table)
}

#' @rdname nn_fit-methods
#' @export
glance.nn_fit <- function(x, ...) {
  as_tibble(data.frame(r.squared = explained(x)[["network"]], nobs = x$nobs))
}

explained <- function(fit) unlist(answer(fit, "calls.explained"))

#' @rdname nn_fit-methods
#' @export
predict.nn_fit <- function(object, newdata = NULL, type = "response", ...) {
  refuse_dots(...)
  scale <- one_of(type, c("response", "link"), "type")
  if (is.null(newdata)) {
    return(by_row(answer(object, "calls.predict", scale = scale), object$for_new_data$padding))
  }
  # These are not kept, or the object would gather every table that it is given.
  data <- table_for_python(new_rows(object$for_new_data, newdata))
  by_row(signalled(outcome_about(object, "calls.predict", data = data, scale = scale)), NULL)
}

#' @rdname nn_fit-methods
#' @export
residuals.nn_fit <- function(object, ...) {
  refuse_dots(...)
  by_row(answer(object, "calls.residuals"), object$for_new_data$padding)
}

# With NA in the rows of `padding` that na.exclude took out.
by_row <- function(found, padding) {
  values <- as.matrix(found$values)
  values[is.nan(values)] <- NA
  dimnames(values) <- list(found$rows, found$levels)
  if (!is.null(padding)) {
    values <- values[match(padding, found$rows), , drop = FALSE]
    rownames(values) <- padding
  }
  if (is.null(found$levels)) stats::setNames(values[, 1], rownames(values)) else values
}

#' @export
fitted.nn_fit <- function(object, ...) {
  # As in lme4 and fixest, these have the groups' own effects.
  if (...length() || !length(group_variables(str2lang(object$formula)[[3]]))) {
    return(predict(object, NULL, ...))
  }
  by_row(answer(object, "calls.fitted"), object$for_new_data$padding)
}

#' @export
coef.nn_result <- function(object, ...) coef(object$fit, ...)

#' @export
confint.nn_result <- function(object, parm, level = 0.95, ...) {
  confint(object$fit, parm, level, ...)
}

#' @export
fitted.nn_result <- function(object, ...) fitted(object$fit, ...)

#' @export
residuals.nn_result <- function(object, ...) residuals(object$fit, ...)

#' @export
formula.nn_result <- function(x, ...) formula(x$fit)

#' @export
glance.nn_result <- function(x, ...) glance(x$fit)

#' @export
nobs.nn_result <- function(object, ...) nobs(object$fit)

#' @export
predict.nn_result <- function(object, ...) predict(object$fit, ...)
