# The values that a model was fitted to. Its frame has each term's, but x is lost in poly(x, 2), and
# the table that had it may have changed since. So it counts only if it gives the same frame.

as_rows <- function(found) {
  data <- Find(function(each) is.list(each) || is.environment(each) || is.matrix(each), found)
  if (is.matrix(data)) as.data.frame(data) else data
}

# The table that the model's call names, as it is now.
present_data <- function(model, env, caller) {
  as_rows(lapply(list(env, caller), function(place) attempt(model$call$data, NULL, place)))
}

# The copy that the model keeps, if any.
kept_data <- function(model) {
  if (inherits(model, "svyglm")) model$survey.design$variables else as_rows(list(model[["data"]]))
}

# coxph() keeps no frame, unless it is asked to.
refitted_frame <- function(model, formula, data, env) {
  call <- model$call
  call[[1]] <- fitter_of(class(model)[1])
  call$formula <- formula
  call$data <- data
  call$model <- TRUE
  again <- attempt(call, NULL, env)
  # The likelihood alone would miss other labels, another origin, or other units inside a basis.
  marks <- function(fit) {
    parts <- c(
      "coefficients", "loglik", "var", "deviance", "residuals", "means", "y", "weights", "offset",
      "xlevels", "lev"
    )
    list(unname(unclass(fit)[parts]), as.list(attr(fit$terms, "predvars")))
  }
  if (is.null(again) || !isTRUE(all.equal(marks(again), marks(model), check.attributes = FALSE))) {
    refuse(
      "data", "The model keeps no copy of its rows, and its data has changed or cannot be found. ",
      "Give data = the table that it was fitted to, or fit it again with model = TRUE."
    )
  }
  again$model
}

# `present` is the table that the user now has, where `data` is the model's copy of it.
model_scope <- function(model, frame, data, present, env) {
  terms <- attr(frame, "terms")
  variables <- as.list(attr(terms, "variables"))[-1]
  known <- as.list(frame)[seq_along(variables)]
  for_new_data <- as.list(attr(terms, "predvars") %||% attr(terms, "variables"))[-1]
  source_in <- source_finder(for_new_data, known, row.names(frame), env)
  source <- source_in(data)

  # As the model read them: to glm(), stats::offset(t) and strata(g) are covariates.
  offsets <- attr(terms, "offset")
  specials <- c(
    variables[c(offsets, attr(terms, "specials")$strata)], call("offset", offset_expression(model))
  )
  variables[offsets] <- lapply(variables[offsets], function(term) term[[2]])
  for_new_data[offsets] <- variables[offsets]
  names(known) <- names(for_new_data) <- vapply(variables, text_of, "")
  known[[text_of(offset_expression(model))]] <- frame[["(offset)"]]

  scope <- list(
    model = class(model)[1],
    env = env,
    labels = attr(frame, "row.names"),
    value = function(expression) {
      known[[text_of(expression)]] %||% if (!is.null(source)) source$value(expression)
    },
    # A variable of a table that has changed must not pass for a constant.
    whole = function(expression) {
      value <- attempt(expression, data, env)
      if (!is.null(source) || length(value) < min(nrow(frame), 5)) value
    },
    again = function(expression) for_new_data[[text_of(expression)]] %||% expression,
    is_whole = !is.null(source),
    is_special = function(node) text_of(node) %in% vapply(specials, text_of, ""),
    smooths = model[["smooth"]]
  )
  tables <- list(data = data, present = present, response = variables[[1]], env = env)
  scope$take <- function(value, quosure, role) {
    in_models_order(value, quosure, role, tables, source_in, scope)
  }
  scope
}

# A function that gives the scope of the model's rows in a table, or NULL if it lacks them.
source_finder <- function(variables, known, labels, env) {
  force(variables)
  force(known)
  function(data) {
    response <- attempt(variables[[1]], data, env)
    everything <- if (is.data.frame(data)) row.names(data) else rownames(as.matrix(response %||% 0))
    if (is.null(everything) || anyDuplicated(everything)) everything <- seq_len(NROW(response))
    rows <- match(labels, everything)
    # A row that `subset` takes twice is named as "7.1".
    rows[is.na(rows)] <- match(sub("[.][0-9]+$", "", labels[is.na(rows)]), everything)
    source <- data_scope(data, env, length(everything), rows, labels)
    is_same <- function(variable, values) {
      own <- source$value(variable)  # lme4 makes a factor of its groups' numbers
      are_equal(if (is.factor(values)) as.character(own) else own, values)
    }
    if (!anyNA(rows) && all(mapply(is_same, variables, known))) source
  }
}

are_equal <- function(ours, theirs) isTRUE(all.equal(bare(ours), bare(theirs), tolerance = 1e-10))

bare <- function(values) if (is.factor(values)) as.character(values) else as.vector(unclass(values))

# The names in an expression, but for those after a `$`.
names_in <- function(node) {
  if (!is.call(node)) {
    return(if (is.symbol(node)) setdiff(as.character(node), ""))
  }
  parts <- if (function_of(node) %in% c("$", "@")) node[2] else node[-1]
  unique(unlist(lapply(as.list(parts), names_in)))
}

# A vector such as d$id has the order that d has now, which need not be that of the fit. So each
# table that it comes from must hold the model's rows. One from no table has no order to check, and
# is taken only while the model's table is still as it was.
in_models_order <- function(value, quosure, role, tables, source_in, scope) {
  expression <- rlang::quo_squash(quosure)
  names <- names_in(expression)
  columns <- intersect(names, if (is.list(tables$data)) names(tables$data))
  others <- lapply(setdiff(names, columns), get0, rlang::quo_get_env(quosure))
  is_kin <- function(other) is.data.frame(other) && all(all.vars(tables$response) %in% names(other))
  sources <- lapply(c(if (length(columns)) list(tables$data), Filter(is_kin, others)), source_in)
  if (length(columns) && is.null(sources[[1]])) refuse_lost(columns[1], scope)

  is_vector <- function(other) NROW(other) == NROW(value) && !is_kin(other)
  is_loose <- !length(sources) || any(vapply(others, is_vector, NA))
  if (is_loose && !is.null(attempt(tables$response, tables$present, tables$env))) {
    sources <- c(sources, list(source_in(tables$present)))
  }
  rows <- unique(lapply(sources, function(source) source$rows))
  taken <- if (length(sources) && !is.null(sources[[1]])) sources[[1]]$take(value)
  is_shuffled <- any(vapply(rows, is.unsorted, NA)) && (is_loose || is.null(taken))
  if (any(vapply(sources, is.null, NA)) || length(rows) > 1 || is_shuffled) {
    refuse(
      "data", "The ", scope$model, "'s table has been sorted or changed since the fit, so the ",
      "values of ", role, " may not go with its rows. Name a column of that table, as in ", role,
      " = id, or fit the model again."
    )
  }
  if (!length(sources) && !is.null(own <- source_in(tables$data))) taken <- own$take(value)
  taken %||% if (NROW(value) == length(scope$labels)) value
}

refuse_lost <- function(name, scope) {
  refuse(
    "data", "The ", scope$model, " keeps no copy of '", name, "', and its data has changed or ",
    "cannot be found. Give data = the table that it was fitted to, or fit it again."
  )
}
