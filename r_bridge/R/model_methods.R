#' A fit among R's other models
#'
#' These let modelsummary, car, multcomp and their like take a fit or a result.
#'
#' `vcov()` is the covariance of the [effects][nn_effects]. Tests that are made from it are Wald's,
#' so in small tables they differ from the effects' own score tests. `df.residual()` is the rows
#' less the coefficients of a linear model, or the clusters less the strata.
#'
#' `anova()` of one fit gives each term's default tests, given all the others, as [drop1()] would.
#' Of several nested fits, it gives the joint test of association of the terms that each adds.
#'
#' `update()` fits anew, and for a result tests all its terms. `model.frame()` gives the formula's
#' variables in the rows that were used. `augment()` adds the network's `.fitted` and `.resid`.
#'
#' emmeans and marginaleffects cannot take a fit, and point to [nn_means()].
#'
#' @param object,x,formula A fit of [nn_fit()] or a result of [nn_test()].
#' @param complete Whether to keep the effects that cannot be estimated, as `NA`.
#' @param formula. Changes to the formula, as for [update.formula()].
#' @param evaluate Whether to fit, or only to give the call.
#' @param data The table that was fitted, if its other columns are wanted.
#' @param newdata New rows to predict.
#' @param ... For `anova()`, further fits. For `update()`, arguments of [nn_fit()].
#' @return As each generic gives for [lm()].
#' @examples
#' fit <- nn_fit(mpg ~ wt + hp, mtcars)
#' vcov(fit)
#' anova(update(fit, . ~ . - hp), fit)
#' head(augment(fit))
#' @name nn_fit-models
NULL

#' @importFrom generics augment
#' @export
generics::augment

#' @importFrom stats anova df.residual model.frame terms update vcov
NULL

#' @rdname nn_fit-models
#' @export
vcov.nn_fit <- function(object, complete = TRUE, ...) {
  fit <- fit_of(object)
  table <- coefficient_table(fit)
  covariance <- as.matrix(answer(fit, "calls.covariance")$correlations) * outer(table$se, table$se)
  dimnames(covariance) <- rep(list(coefficient_names(table)), 2)
  kept <- flag(complete, "complete") | !is.na(table$estimate)
  covariance[kept, kept, drop = FALSE]
}

#' @rdname nn_fit-models
#' @export
df.residual.nn_fit <- function(object, ...) answer(fit_of(object), "calls.residual_df")

#' @rdname nn_fit-models
#' @export
terms.nn_fit <- function(x, ...) {
  own <- model.frame(x)
  own <- own[setdiff(names(own), group_variables(formula(x)[[3]]))]  # for a dot
  stats::terms(without_absorbed(formula(x)), specials = "strata", data = own)
}

#' @rdname nn_fit-models
#' @export
model.frame.nn_fit <- function(formula, ...) {
  found <- answer(fit_of(formula), "calls.columns")
  frame <- as_table(found$table)
  frame[names(found$levels)] <- Map(factor, frame[names(found$levels)], found$levels)
  rownames(frame) <- make.unique(found$rows)
  frame
}

#' @rdname nn_fit-models
#' @export
augment.nn_fit <- function(x, data = NULL, newdata = NULL, ...) {
  fit <- fit_of(x)
  table <- as.data.frame(newdata %||% data %||% model.frame(fit))
  found <- list(.fitted = if (is.null(newdata)) fitted(fit) else predict(fit, newdata))
  if (is.null(newdata)) {
    if (fit$family != "multinomial") found$.resid <- residuals(fit)
    if (!all(rownames(model.frame(fit)) %in% rownames(table))) {
      refuse("data", "data lacks rows that were fitted. For other rows, give newdata =.")
    }
    found <- lapply(found, function(own) {
      own <- as.matrix(own)
      own <- own[match(rownames(table), rownames(own)), , drop = FALSE]
      if (ncol(own) == 1) as.vector(own) else `rownames<-`(own, NULL)
    })
  }
  added <- data.frame(found, check.names = FALSE, row.names = NULL)
  as_tibble(cbind(table, added))
}

#' @rdname nn_fit-models
#' @export
update.nn_fit <- function(object, formula., ..., evaluate = TRUE) { # nolint: object_name_linter.
  fit <- fit_of(object)
  call <- fit$call %||% refuse("argument", "A loaded result has no call to update. Use nn_fit().")
  call[[1]] <- quote(nnhyptest::nn_fit)
  changes <- match.call(expand.dots = FALSE)$...
  if (!all(nzchar(rlang::names2(changes)))) refuse("argument", "Name the arguments to change.")
  if (!is.null(fit$written)) {
    if (!missing(formula.)) call$formula <- updated_formula(fit, formula.)
    if (inherits(call$formula, "formula")) attributes(call$formula) <- NULL
  } else {
    # A fitted model has its own formula, rows and family.
    are_its <- names(changes) %in% c("data", "family", "offset", "subset", "na.action", "weights")
    own <- c(if (!missing(formula.)) list(formula.), changes[are_its])
    if (length(own) && !is.raw(fit$recipe) && !is.data.frame(fit$recipe$data)) {
      refuse("argument", "mice's models cannot be updated. Give nn_fit() a formula and the mids.")
    }
    if (length(own)) call$formula <- as.call(c(quote(stats::update), call$formula, own))
    changes <- changes[!are_its]
  }
  call <- as.call(utils::modifyList(as.list(call), as.list(changes)))
  if (inherits(object, "nn_result")) {
    tests <- list(method = object$method, adjust = object$adjust)
    asked <- object$asked %||% c(list(unique(object$table$hypothesis)), tests)
    call <- as.call(c(quote(nnhyptest::nn_test), call, asked))
  }
  if (evaluate) eval(call, parent.frame()) else call
}

#' @rdname nn_fit-models
#' @export
anova.nn_fit <- function(object, ...) {
  fits <- list(object, ...)
  if (!all(vapply(fits, inherits, NA, c("nn_fit", "nn_result")))) {
    refuse(
      "argument", "anova() takes only fits of nn_fit() and results of nn_test(), and no options."
    )
  }
  if (length(fits) > 1) {
    return(nested_tests(lapply(fits, fit_of)))
  }
  tests <- if (inherits(object, "nn_result")) object$table else nn_test(object)$table
  terms <- unique(tests$term)
  each <- split(tests, factor(tests$hypothesis, unique(tests$hypothesis)))
  columns <- lapply(each, function(own) own$pvalue[match(terms, own$term)])
  as_anova(columns, terms, "Neural-network tests of each term, given all the others")
}

nested_tests <- function(fits) {
  fits <- fits[order(lengths(lapply(fits, function(fit) fit$term_names)))]
  pvalues <- vapply(seq_along(fits)[-1], function(i) {
    small <- fits[[i - 1]]
    large <- fits[[i]]
    added <- setdiff(large$term_names, small$term_names)
    same <- c("response", "family")
    if (!identical(small[same], large[same]) || !length(added) ||
          !all(small$term_names %in% large$term_names)) {
      refuse("argument", "Each fit must add terms to the last, for the same response. Every fit ",
             "allows curves and interactions, so test those with nn_test().")
    }
    if (!identical(rownames(model.frame(small)), rownames(model.frame(large)))) {
      refuse("argument", "The fits are not of the same rows. Drop the incomplete ones first.")
    }
    nn_test(large, "association", terms = list(added = added))$table$pvalue
  }, 1)
  models <- paste0("Model ", seq_along(fits), ": ", vapply(fits, function(fit) fit$formula, ""))
  as_anova(list(association = c(NA, pvalues)), seq_along(fits),
           c("Neural-network tests of the terms that each model adds", models))
}

as_anova <- function(columns, rows, heading) {
  short <- c(association = "Pr(assoc)", nonlinearity = "Pr(nonlin)", interaction = "Pr(inter)")
  table <- stats::setNames(data.frame(columns, row.names = rows), short[names(columns)])
  structure(table, heading = heading, class = c("nn_anova", "anova", "data.frame"))
}

# print.anova() would round all but the last column to a few decimals.
#' @export
print.nn_anova <- function(x, digits = 2, ...) {
  writeLines(c(attr(x, "heading"), ""))
  shown <- lapply(x, function(p) ifelse(is.na(p), "", pvalue_text(p, digits)))
  print(data.frame(shown, row.names = rownames(x), check.names = FALSE))
  invisible(x)
}

#' @export
anova.nn_result <- anova.nn_fit

#' @export
augment.nn_result <- augment.nn_fit

#' @export
df.residual.nn_result <- df.residual.nn_fit

#' @export
model.frame.nn_result <- model.frame.nn_fit

#' @export
terms.nn_result <- terms.nn_fit

#' @export
update.nn_result <- update.nn_fit

#' @export
vcov.nn_result <- vcov.nn_fit
