# The values that a model was fitted to. Its frame has each term's, but x is lost in poly(x, 2), and
# the table that had it may have changed since. So it counts only if it gives the same frame.

model_data <- function(model, env, caller) {
  if (inherits(model, "svyglm")) {
    return(model$survey.design$variables)
  }
  found <- c(
    list(model[["data"]]),
    lapply(list(env, caller), function(place) attempt(model$call$data, NULL, place))
  )
  data <- Find(function(each) is.list(each) || is.environment(each) || is.matrix(each), found)
  if (is.matrix(data)) as.data.frame(data) else data
}

# coxph() keeps no frame, unless it is asked to.
refitted_frame <- function(model, formula, data, env) {
  call <- model$call
  call[[1]] <- fitter_of(class(model)[1])
  call$formula <- formula
  call$data <- data
  call$model <- TRUE
  again <- attempt(call, NULL, env)
  kept <- c("coefficients", "loglik", "var", "deviance", "residuals")
  if (!isTRUE(all.equal(unclass(again)[kept], unclass(model)[kept], check.attributes = FALSE))) {
    refuse(
      "data", "The model keeps no copy of its rows, and its data has changed or cannot be found. ",
      "Give data = the table that it was fitted to, or fit it again with model = TRUE."
    )
  }
  again$model
}

model_scope <- function(model, frame, data, env) {
  terms <- attr(frame, "terms")
  variables <- as.list(attr(terms, "variables"))[-1]
  known <- as.list(frame)[seq_along(variables)]
  for_new_data <- as.list(attr(terms, "predvars") %||% attr(terms, "variables"))[-1]
  source <- unchanged_source(for_new_data, known, row.names(frame), data, env)

  is_offset <- vapply(variables, function_of, "") == "offset"
  variables[is_offset] <- lapply(variables[is_offset], function(term) term[[2]])
  for_new_data[is_offset] <- variables[is_offset]
  names(known) <- names(for_new_data) <- vapply(variables, text_of, "")
  known[[text_of(offset_expression(model))]] <- frame[["(offset)"]]

  take <- function(value) if (NROW(value) == nrow(frame)) value
  list(
    model = class(model)[1],
    labels = attr(frame, "row.names"),
    value = function(expression) {
      known[[text_of(expression)]] %||% if (!is.null(source)) source$value(expression)
    },
    # A variable of a table that has changed must not pass for a constant.
    whole = function(expression) {
      value <- attempt(expression, data, env)
      if (!is.null(source) || length(value) < min(nrow(frame), 5)) value
    },
    take = function(value) (if (!is.null(source)) source$take(value)) %||% take(value),
    again = function(expression) for_new_data[[text_of(expression)]] %||% expression,
    is_whole = !is.null(source)
  )
}

unchanged_source <- function(variables, known, labels, data, env) {
  response <- attempt(variables[[1]], data, env)
  everything <- if (is.data.frame(data)) row.names(data) else rownames(as.matrix(response %||% 0))
  if (is.null(everything) || anyDuplicated(everything)) everything <- seq_len(NROW(response))
  rows <- match(labels, everything)
  # A row that `subset` takes twice is named as "7.1".
  rows[is.na(rows)] <- match(sub("[.][0-9]+$", "", labels[is.na(rows)]), everything)
  source <- data_scope(data, env, length(everything), rows, labels)
  is_same <- function(variable, values) {
    isTRUE(all.equal(bare(source$value(variable)), bare(values), tolerance = 1e-10))
  }
  if (!anyNA(rows) && all(mapply(is_same, variables, known))) source
}

bare <- function(values) if (is.factor(values)) as.character(values) else as.vector(unclass(values))

refuse_lost <- function(name, scope) {
  refuse(
    "data", "The ", scope$model, " keeps no copy of '", name, "', and its data has changed or ",
    "cannot be found. Give data = the table that it was fitted to, or fit it again."
  )
}
