#' Effects, curves and importance
#'
#' A test says that a term matters. These say by how much, and in what shape. Each allows the other
#' terms any effect, as the tests do, and needs no test to be run first.
#'
#' An *effect* is on the link scale, and is [glm()]'s coefficient where that model is right. A
#' number has its effect per unit, which for a curve is a weighted average of its slope. A factor
#' has each level against its first. The interval inverts a score test, so it need not be the
#' estimate plus or minus two standard errors.
#'
#' A *curve* is on the link scale, with a mean of 0 over the rows. Read its band, and not each small
#' wiggle.
#'
#' A *share* of importance is the part that a term explains of what the others leave, out of fold.
#' Shares do not add up, and two near copies both get little: give them as a group.
#'
#' @inheritParams nn_test
#' @param level The coverage of the intervals or the band.
#' @param terms The names of the terms; by default, all. For `nn_importance()`, also a named list
#'   of groups.
#' @param by The name of another term, within whose levels, or a number's thirds, to estimate. For
#'   `nn_effects()`, several names, or a list of one, give a subgroup analysis.
#' @param exponentiate Whether to give odds, rate or hazard ratios. `se` stays on the link scale.
#' @param term The name of one term. For a term such as `log(dose)`, the name `"dose"` gives values
#'   in that one's units.
#' @param reference A value of the term, against which the curve is set.
#' @param at Its values: numbers, dates or levels. By default, 100 that span the rows.
#' @param derivative Whether to give the curve's slope.
#' @param simultaneous Whether the band holds the whole curve at once, or each point alone.
#' @return A data frame, with a column `by` if that was given, and `outcome` for a multinomial
#'   response.
#'
#'   * `nn_effects()`: `term`, `contrast`, `estimate`, `se`, `lower`, `upper`, and the `pvalue` of
#'     the test that the interval inverts. It is `NA` in effects that version 0.1.0 saved.
#'     Subgroups also have `by_term`, `n_rows`, `n_events` and `pvalue_interaction`.
#'   * `nn_curve()`: `value`, `estimate`, `se`, `lower` and `upper`.
#'   * `nn_importance()`: `term`, `share`, `lower` and `upper`.
#'   * `nn_variance_components()`, of a Gaussian response's random effects: `group`, `effect`,
#'     `variance`, `sd`, and the `correlation` with the first effect in its parentheses.
#'
#'   Of imputations, effects and curves also have `fmi`, the fraction of missing information.
#' @examples
#' fit <- nn_fit(Ozone ~ Wind + Temp, airquality, seed = 1)
#' nn_effects(fit)
#' nn_curve(fit, "Wind", at = c(5, 10, 15))
#' nn_importance(fit)
#' @export
nn_effects <- function(object, level = 0.95, ..., terms = NULL, by = NULL, exponentiate = FALSE) {
  table <- effect_table(as_fit(object, parent.frame(), ...), level, terms, by, exponentiate)
  table[names(table) != "level"]
}

#' @rdname nn_effects
#' @export
nn_curve <- function(object, term, ..., by = NULL, at = NULL, derivative = FALSE, level = 0.95,
                     simultaneous = TRUE, reference = NULL, exponentiate = FALSE) {
  estimate_table(
    as_fit(object, parent.frame(), ...), "curve",
    term = term, by = by, at = as_values(at), level = level, reference = as_values(reference),
    derivative = flag(derivative, "derivative"), simultaneous = flag(simultaneous, "simultaneous"),
    exponentiate = flag(exponentiate, "exponentiate")
  )
}

#' @rdname nn_effects
#' @export
nn_importance <- function(object, level = 0.95, ..., terms = NULL) {
  fit <- as_fit(object, parent.frame(), ...)
  estimate_table(fit, "importance", level = level, terms = as_terms(terms))
}

#' @rdname nn_effects
#' @export
nn_variance_components <- function(object, ...) {
  estimate_table(as_fit(object, parent.frame(), ...), "variance_components")
}

estimate_table <- function(.fit, .name, ...) {
  options <- as_options(...)  # before the fit, which would miss a table that was given as `level`
  as_table(answer(.fit, "calls.table", name = .name, options = options))
}

# With the `level` that each sets against the first. Every view of the effects has this one answer.
effect_table <- function(fit, level = 0.95, terms = NULL, by = NULL, exponentiate = FALSE) {
  if (is.numeric(level)) level <- signif(level, 12)
  options <- as_options(level = level, terms = as_terms(terms), by = as_by(by))
  flag(exponentiate, "exponentiate")
  found <- answer(fit, "calls.effects", options = options)
  if (exponentiate && !found$has_ratios) {
    estimate_table(fit, "effects", exponentiate = TRUE)  # for its refusal
  }
  table <- as_table(found$table)
  ratios <- if (exponentiate) c("estimate", "lower", "upper")
  table[ratios] <- lapply(table[ratios], exp)
  table
}

as_by <- function(by) if (length(by) > 1 || is.list(by)) as.list(unname(by)) else unname(by)

# After a summary or a plot has shown them, so that coef() has the same after an upgrade.
keep_effects <- function(fit, level, terms, by = NULL) {
  if (setequal(terms, fit$term_names)) terms <- NULL
  silently(effect_table(fit, level, terms, by))
}
