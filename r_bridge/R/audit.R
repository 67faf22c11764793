#' Audit a model that you have trained
#'
#' For each input of a trained model: how much the model relies on it, whether rows that it has not
#' seen support that, and whether it has missed some of the input's effect. The model is only asked
#' to predict.
#'
#' *Reliance* is the root mean square change in the prediction along a term, and is exactly 0 if the
#' model ignores it. A small `pvalue_supported` says that the model's use of the term predicts these
#' rows, beyond any function of the other terms. A small `pvalue_missed` says that the model's
#' errors still depend on it.
#'
#' @inheritParams nn_fit
#' @inheritParams nn_test
#' @param model Anything with a [predict()] method, or a function of a data frame. For classes it
#'   must give probabilities.
#' @param formula The response and the terms, which are columns. Name all the model's inputs, and
#'   any other column that it may have missed.
#' @param held_out A data frame of rows that the model was not trained or tuned on.
#' @param family `"gaussian"`, `"binomial"`, `"multinomial"`, `"poisson"` or `"gamma"`. By default a
#'   factor is a response of classes, and a model's own family counts.
#' @param terms The terms to audit, or a named list of groups.
#' @param scale `"response"` or `"link"`: what the model gives. By default that is told from its
#'   values.
#' @param weights,cluster As for [nn_fit()].
#' @param method `"wild"` or `"asymptotic"`, for the test of what the model has missed.
#' @param x,object An audit.
#' @param alpha The level of the verdicts.
#' @param kind `"reliance"`, or `"curves"` for the model's accumulated local effects.
#' @param ... For `plot()`, arguments of [plot.default()].
#' @return An object of class `nn_audit`. `as.data.frame()` has a row for each `term`, with its
#'   `reliance`, `slope`, and both p-values as they are and adjusted. It holds neither the model nor
#'   the rows.
#' @examples
#' model <- lm(mag ~ stations + long, quakes[1:500, ])
#' audit <- nn_audit(model, mag ~ stations + long + depth, quakes[501:700, ], method = "asymptotic")
#' summary(audit)
#' plot(audit)
#' @export
nn_audit <- function(model, formula, held_out, ..., family = NULL, terms = NULL, scale = NULL,
                     weights = NULL, cluster = NULL, method = "wild", adjust = "holm", gam = "mgcv",
                     seed = NULL, n_jobs = NULL, progress = interactive()) {
  if (missing(held_out)) refuse("argument", "Give held_out =, rows that the model has not seen.")
  refuse_dots(...)
  held_out <- as.data.frame(as_data(held_out, "held_out"))
  formula <- as_formula(formula, parent.frame())
  none <- rlang::quo(NULL)
  roles <- c(rlang::enquos(weights = weights, cluster = cluster), list(time = none))
  input <- formula_input(formula, held_out, roles, none, none, stats::na.omit)
  if (length(input$computed)) {
    refuse("formula", names(input$computed)[1], " is no column of held_out. Name the columns.")
  }
  family <- as_family(family %||% audited_family(model, input$leaves[[1]]$values))
  predicts <- predictor_of(model, held_out, family %in% c("binomial", "multinomial"))
  moved <- function(rows, columns, donors) {
    table <- held_out[rows, , drop = FALSE]
    for (name in intersect(unlist(columns), names(table))) {
      table[[name]] <- rows_of(held_out[[name]], as.vector(donors))
    }
    to_python(unclass(as.matrix(predicts(table))))
  }
  options <- as_options(
    family = family, terms = as_terms(terms), scale = scale, method = method,
    adjust = as_adjustment(adjust), gam = gam, rng = as_seed(seed), n_jobs = n_jobs,
    progress = flag(progress, "progress")
  )
  about <- python(
    "audits.audit",
    predicts = moved, description = if (is.function(model)) "a function" else class(model)[1],
    classes = as.list(colnames(predicts(held_out))), formula = input$text,
    data = table_for_python(input$frame), roles = input$roles, options = options,
    notes = as.list(input$notes)
  )
  path <- tempfile()
  on.exit(unlink(path))
  python("calls.save", subject = about$python, path = path)
  nn_load(path)
}

audited_family <- function(model, response) {
  if (is.factor(response) || is.character(response) || is.logical(response)) {
    return(if (length(unique(stats::na.omit(response))) > 2) "multinomial" else "binomial")
  }
  own <- if (is.list(model)) model[["family"]]
  name <- if (inherits(own, "family")) sub("^quasi", "", own$family) else ""
  if (name %in% c("binomial", "poisson")) name else "gaussian"
}

# Packages do not agree on what to call a mean or a probability.
predictor_of <- function(model, table, are_classes) {
  as_numbers <- function(found) {
    if (is.list(found) && !is.data.frame(found)) {
      found <- found[["predictions"]] %||% found[["posterior"]]
    }
    if (is.data.frame(found)) as.matrix(found) else found
  }
  types <- c(if (are_classes) list("prob", "probs"), list("response", "raw", NULL))
  failure <- "it gave no numbers"
  for (type in if (is.function(model)) list(NULL) else types) {
    predicts <- function(rows) {
      arguments <- c(list(model, rows), type = type)
      as_numbers(if (is.function(model)) model(rows) else do.call(stats::predict, arguments))
    }
    found <- tryCatch(predicts(table), error = function(error) failure <<- conditionMessage(error))
    if (is.numeric(found)) {
      return(predicts)
    }
  }
  refuse("argument", "The model cannot predict these rows: ", failure, ". Give a function of a ",
         "data frame, that returns means or probabilities.")
}

new_audit <- function(about, bytes) {
  structure(class = "nn_audit", list(
    table = as_table(about$table), nobs = as.integer(about$nobs), curves = about$curves,
    outcomes = about$outcomes, bytes = bytes, live = live(about$python)
  ))
}

#' @export
print.nn_audit <- function(x, ...) {
  print(x$table[1:5], digits = 3, row.names = FALSE)
  invisible(x)
}

#' @rdname nn_audit
#' @export
summary.nn_audit <- function(object, alpha = 0.05, ...) {
  refuse_dots(...)
  text <- answer(object, "audits.summary", alpha = alpha)
  structure(class = "nn_summary", c(text, object["table"]))
}

#' @export
as.data.frame.nn_audit <- function(x, row.names = NULL, optional = FALSE, ...) x$table

#' @export
tidy.nn_audit <- function(x, ...) {
  as_tibble(stats::setNames(x$table, gsub("_", ".", sub("pvalue", "p.value", names(x$table)))))
}

#' @export
nobs.nn_audit <- function(object, ...) object$nobs

#' @rdname nn_audit
#' @export
plot.nn_audit <- function(x, kind = "reliance", alpha = 0.05, ...) {
  verdicts <- stats::setNames(summary(x, alpha)$verdicts, x$table$term)
  theirs <- list(...)
  if (one_of(kind, c("reliance", "curves"), "kind") == "reliance") {
    draw_reliance(x$table, verdicts, alpha, theirs)
    return(invisible(x))
  }
  if (!length(x$curves)) refuse("argument", "Groups and blocks have no curves.")
  heights <- range(unlist(lapply(x$curves, function(curve) curve$values[-1, ])))
  draw_panels(names(x$curves), function(name) {
    draw_model_curve(x$curves[[name]], x$outcomes, list(
      ylim = heights, xlab = name, ylab = "Change in the prediction", main = verdicts[[name]],
      font.main = 1, cex.main = 1, mgp = c(2.1, 0.7, 0)
    ), theirs)
  })
  invisible(x)
}

draw_reliance <- function(table, verdicts, alpha, theirs) {
  table <- table[order(table$reliance), ]
  names <- shortened(table$term, 30)
  lines <- function(text) 1.5 + 0.45 * max(nchar(text))
  before <- graphics::par(mar = c(4, lines(names), 1, lines(verdicts)))
  on.exit(graphics::par(before))
  at <- seq_len(nrow(table))
  open_plot(list(
    xlim = c(0, max(table$reliance, 1e-9)), ylim = range(at) + c(-0.5, 0.5), yaxt = "n",
    xlab = "Reliance: the typical change in the prediction", ylab = ""
  ), theirs)
  fills <- ifelse(table$pvalue_supported <= alpha, colours[1], NA)
  graphics::rect(0, at - 0.3, table$reliance, at + 0.3, col = fills, border = colours[1])
  graphics::axis(2, at, names, tick = FALSE, las = 1)
  graphics::axis(4, at, verdicts[table$term], tick = FALSE, las = 1, cex.axis = 0.9)
}

draw_model_curve <- function(curve, outcomes, ours, theirs) {
  at <- curve$values[1, ]
  are_levels <- length(curve$levels) > 0
  ours$xlim <- range(at) + c(-0.5, 0.5) * are_levels
  open_plot(c(ours, list(xaxt = if (are_levels || curve$is_date) "n" else "s")), theirs)
  if (are_levels) graphics::axis(1, at, curve$levels)
  if (curve$is_date) graphics::axis.Date(1, .Date(at))
  graphics::abline(h = 0, lty = "dotted")
  each <- seq_along(outcomes)
  graphics::matlines(
    at, t(curve$values[-1, , drop = FALSE]),
    type = if (are_levels) "p" else "l", col = colours[each], lty = each, pch = 14 + each
  )
  if (length(each) > 1) {
    graphics::legend("topleft", outcomes, col = colours[each], lty = each, bty = "n")
  }
}
