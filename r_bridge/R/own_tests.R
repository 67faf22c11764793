# A fitted model's own tests, to stand beside ours. The classical models that Python fits anew lack
# its bases, knots, smoothing and variance.

# For each of our `terms` that the model tests: the statistic, its degrees of freedom and its
# p-value. That is mgcv's test of a smooth, or Wald's of all the coefficients that involve the term.
own_tests <- function(model, frame, terms) {
  is_gam <- inherits(model, "gam")
  factors <- attr(if (is_gam) model$pterms else stats::terms(model), "factors")
  columns <- columns_by_label(model, frame, colnames(factors))
  terms_of <- function(variables) unlist(lapply(lapply(variables, str2lang), terms_in, terms))
  in_columns <- lapply(names(columns), function(at) terms_of(rownames(factors)[factors[, at] > 0]))
  in_smooths <- lapply(model[["smooth"]], function(smooth) terms_of(smooth$term))
  # Without its margin, as in x:g alone, coefficients of 0 say more than that g does not matter.
  untested <- Filter(function(at) any(factors[, at] == 2), names(columns))
  if (inherits(model, "coxph.penal")) untested <- c(untested, names(which(model$pterms > 0)))
  smooths <- if (length(in_smooths)) summary(model)$s.table[, c(3, 2, 4), drop = FALSE]
  covariance <- if (length(columns)) covariance_of(model, frame)

  test_of <- function(term) {
    has_term <- function(found) vapply(found, function(each) term %in% each, NA)
    own <- columns[has_term(in_columns)]
    smooth <- which(has_term(in_smooths))
    if (length(smooth) == 1 && !length(own)) {
      as.list(unname(smooths[smooth, ]))
    } else if (length(own) && !length(smooth) && !any(names(own) %in% untested)) {
      wald_test(model, covariance, unlist(own))
    }
  }
  without_nulls(lapply(stats::setNames(nm = terms), test_of))
}

# Which of our `terms` a variable of the model belongs to, as poly(x, 2) and I(x^2) belong to x.
terms_in <- function(variable, terms) {
  plain <- function(text) gsub("[ `]", "", text)
  within <- function(node) {
    own <- terms[plain(terms) == plain(text_of(node))]
    if (length(own) || !is.call(node)) own else unlist(lapply(as.list(node)[-1], within))
  }
  shares_a_name <- function(term) {
    any(names_in(tryCatch(str2lang(term), error = function(error) NULL)) %in% names_in(variable))
  }
  if (length(found <- within(variable))) found else Filter(shares_a_name, terms)
}

design_matrix <- function(model, frame) {
  stats::model.matrix(stats::terms(model), frame, model$contrasts)
}

# The positions of the coefficients of each of the model's parametric terms.
columns_by_label <- function(model, frame, labels) {
  if (inherits(model, "coxph")) {
    return(as.list(model$assign))
  }
  assign <- model[["assign"]]
  if (is.null(assign)) {
    x <- design_matrix(model, frame)
    assign <- attr(x, "assign")[colnames(x) %in% names(model$coefficients)]
  }
  lapply(stats::setNames(seq_along(labels), labels), function(at) which(assign == at))
}

# With a row for each coefficient, even one that is NA.
covariance_of <- function(model, frame) {
  if (inherits(model, "polr") && is.null(model$Hessian)) {
    # vcov() would fit it again to its table, which may have changed.
    model$Hessian <- MASS::polr(y ~ x + offset(shift), list(
      y = frame[[1]], x = design_matrix(model, frame)[, names(model$coefficients), drop = FALSE],
      shift = stats::model.offset(frame) %||% numeric(nrow(frame))
    ), stats::model.weights(frame), c(model$coefficients, model$zeta), Hess = TRUE)$Hessian
  }
  covariance <- model[["covariance"]] %||% suppressWarnings(stats::vcov(model))
  is_known <- !is.na(model$coefficients)
  rows <- if (nrow(covariance) < length(is_known)) cumsum(is_known) else seq_along(is_known)
  covariance[rows, rows, drop = FALSE]
}

wald_test <- function(model, covariance, at) {
  at <- at[!is.na(model$coefficients[at])]
  se <- sqrt(covariance[cbind(at, at)])
  z <- model$coefficients[at] / se
  if (!length(at) || !all(is.finite(z))) {
    return(NULL)
  }
  decomposed <- qr(covariance[at, at, drop = FALSE] / outer(se, se), tol = 1e-12)
  statistic <- sum(z * qr.coef(decomposed, z))
  df <- length(at)
  residual <- residual_df(model)
  pvalue <- suppressWarnings(stats::pf(statistic / df, df, residual, lower.tail = FALSE))
  list(if (is.finite(residual)) statistic / df else statistic, df, pvalue)
}

# Infinite where the model's summary() has z values, and not t.
residual_df <- function(model) {
  is_estimated <- switch(class(model)[1],
    gam = ,
    bam = model$scale.estimated,
    glm = !model$family$family %in% c("binomial", "poisson"),
    negbin = ,
    geeglm = FALSE,
    inherits(model, "lm")
  )
  model[["test_df"]] %||% if (is_estimated) model$df.residual else Inf
}
