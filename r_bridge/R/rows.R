# Where a formula's values come from: a table and an environment, or a fitted model.
#
# Either gives a "scope", a list of:
#   labels    the names of the rows that were chosen
#   columns   what a dot stands for
#   value()   an expression's values in those rows, or NULL if it has no value for each row
#   whole()   its value before any rows are chosen, or NULL if it cannot be had
#   take()    the chosen rows of a vector that the user gave, or NULL if it has the wrong length
#   again()   the expression that gives its values for new data
# That of a table also has the `rows` that were chosen, of `n`, and failure(), which says why an
# expression has no value. That of a model has the `model`'s class and `env`, a gam's `smooths`, and
# is_special(), which says whether it took a term as an offset or as strata. Its take() also needs
# the quosure that gave the vector, and its role.

rows_of <- function(value, rows) {
  if (length(dim(value)) == 2) value[rows, , drop = FALSE] else value[rows]
}

attempt <- function(expression, data, env) {
  tryCatch(suppressWarnings(eval(expression, data, env)), error = function(error) NULL)
}

# mice's and mitools' objects, or a list of tables, as that list. NULL for anything else.
as_imputations <- function(data) {
  if (inherits(data, "mids")) data <- mice::complete(data, "all")
  if (is.data.frame(data) && length(unique(data[[".imp"]])) > 1) {
    data <- data[data$.imp != 0, ]
    data <- split(data[setdiff(names(data), c(".imp", ".id"))], data$.imp, drop = TRUE)
  }
  if (inherits(data, "imputationList")) data <- data$imputations
  is_list <- is.list(data) && !is.data.frame(data)
  if (is_list && length(data) && all(vapply(data, is.data.frame, NA))) {
    unname(unclass(data))
  }
}

as_data <- function(data, name = "data") {
  if (is.null(data) || is.list(data) || is.environment(data)) {
    if (inherits(data, c("survey.design", "svyrep.design"))) {
      refuse("argument", name, " is a survey's design. Fit svyglm() to it, and test that model.")
    }
    return(data)
  }
  if (length(dim(data)) < 2) {
    refuse("data", name, " must be a data frame, not ", class(data)[1], ".",
           if (is.character(data)) " Read the file first, as with read.csv().")
  }
  as.data.frame(data)
}

# A scope of the `rows` of `data`, which has `n` in all.
data_scope <- function(data, env, n, rows, labels) {
  whole <- function(expression) attempt(expression, data, env)
  take <- function(value, ...) {
    if (!is.null(value) && !is.function(value) && NROW(value) == n) rows_of(value, rows)
  }
  list(
    labels = labels,
    n = n,
    rows = rows,
    columns = if (is.list(data)) names(data),
    value = function(expression) take(whole(expression)),
    whole = whole,
    take = take,
    again = function(expression) stats::makepredictcall(whole(expression), expression),
    failure = function(expression) {
      tryCatch(
        paste("its length is", NROW(eval(expression, data, env)), "and the data has", n, "rows."),
        error = conditionMessage
      )
    }
  )
}

formula_scope <- function(formula, data, subset) {
  env <- environment(formula) %||% globalenv()
  if (is.data.frame(data)) {
    labels <- attr(data, "row.names")
  } else {
    parts <- c(list(formula[[2]]), lapply(all.vars(formula), as.name))
    first <- Find(Negate(is.null), lapply(parts, attempt, data, env))
    if (is.null(first) || is.function(first)) {
      refuse("data", "The formula's variables were not found. Give data = the table that has them.")
    }
    labels <- seq_len(NROW(first))
  }
  rows <- chosen_rows(evaluated(subset, data, "subset"), labels)
  if (rlang::is_quosure(subset)) {
    value_of <- function(part) attempt(part, data, rlang::quo_get_env(subset))
    check_dates(rlang::quo_get_expr(subset), value_of)
  }
  chosen <- if (anyDuplicated(rows)) make.unique(as.character(labels[rows])) else labels[rows]
  data_scope(data, env, length(labels), rows, chosen)
}

# An argument such as `subset`, which may name the columns of `data`.
evaluated <- function(quosure, data, name) {
  mask <- if (is.list(data)) as.list(data)[nzchar(names(data)) & !duplicated(names(data))]
  if (is.environment(data)) mask <- as.list(data)
  tryCatch(rlang::eval_tidy(quosure, mask), error = function(error) {
    refuse("argument", name, " cannot be worked out: ", conditionMessage(error))
  })
}

comparing <- c("<", "<=", ">", ">=", "==", "!=", "%in%", "between", "pmin", "pmax")

# R counts a date from 1970, so `day > 2008` is a comparison with 1975.
check_dates <- function(node, value_of) {
  if (!is.call(node)) {
    return()
  }
  parts <- Filter(function(part) !identical(part, rlang::missing_arg()), as.list(node)[-1])
  if (function_of(node) %in% comparing) {
    values <- lapply(parts, value_of)
    dates <- parts[vapply(values, inherits, NA, c("Date", "POSIXt"))]
    is_bare <- function(part, value) is.numeric(value) && function_of(part) != "as.numeric"
    numbers <- parts[as.logical(Map(is_bare, parts, values))]
    if (length(dates) && length(numbers)) {
      date <- text_of(dates[[1]])
      refuse(
        "formula", "'", date, "' is a date, but is compared with the number ",
        text_of(numbers[[1]]), ". Write a date, as in as.Date(\"2008-01-01\"). For the time since ",
        "1970, write as.numeric(", date, ")."
      )
    }
  }
  lapply(parts, check_dates, value_of)
}

chosen_rows <- function(subset, labels) {
  everything <- seq_along(labels)
  if (is.null(subset)) {
    return(everything)
  }
  if (is.logical(subset) && length(subset) %in% c(1, length(labels))) {
    return(everything[subset & !is.na(subset)])
  }
  rows <- if (is.character(subset)) match(subset, labels) else if (is.numeric(subset)) {
    tryCatch(everything[subset], error = function(error) NULL)
  }
  if (is.null(rows) || anyNA(rows)) {
    refuse(
      "argument", "subset must be TRUE or FALSE for each of the ", length(labels), " rows, or ",
      "hold their numbers or names."
    )
  }
  rows
}

# `cluster = ~a + b`, or two names, as two roles.
with_crossed <- function(roles, data) {
  given <- if (!is.null(roles$cluster)) evaluated(roles$cluster, data, "cluster")
  if (rlang::is_formula(given, lhs = FALSE) && rlang::is_call(given[[2]], "+", 2)) {
    sides <- as.list(given[[2]])[-1]
    each <- lapply(sides, rlang::new_formula, lhs = NULL, env = environment(given))
  } else if (is.character(given) && length(given) == 2) {
    each <- as.list(given)
  } else {
    return(roles)
  }
  where <- rlang::quo_get_env(roles$cluster)
  roles[c("cluster", "crossed")] <- lapply(each, rlang::new_quosure, where)
  roles
}

# The name and values of a column for `role`, from a bare name, text, a formula or a vector.
role_column <- function(role, quosure, data, scope) {
  given <- evaluated(quosure, data, role)
  if (is.null(given) || (role %in% c("time", "cluster") && isFALSE(given))) {
    return(NULL)
  }
  expression <- rlang::quo_get_expr(quosure)
  if (rlang::is_string(given) || rlang::is_formula(given, lhs = FALSE)) {
    expression <- if (is.character(given)) as.name(given) else given[[2]]
    if (role %in% c("cluster", "strata") && rlang::is_call(expression, c("+", ":", "*", "^"))) {
      refuse("argument", role, " takes one variable", if (role == "cluster") ", or a sum of two",
             ". For the combinations of two, write ", role, " = interaction(a, b).")
    }
    # sandwich's ~id may be a variable beside the model's table, like any other vector.
    env <- if (is.character(given)) scope$env else environment(given)
    values <- if (is.null(scope$model)) {
      scope$value(expression)
    } else if (!is.null(found <- attempt(expression, data, env))) {
      scope$take(found, rlang::new_quosure(expression, env), role)
    }
    if (is.null(values)) {
      refuse("data", role, " names '", text_of(expression), "', which is not a column of the data.")
    }
  } else {
    values <- scope$take(given, quosure, role) %||% refuse(
      "argument", role, " has ", NROW(given), " values, and must have one for each row of the data."
    )
  }
  as_role(expression, role, values)
}

as_role <- function(expression, role, values) {
  written <- if (is.language(expression)) expression
  list(name = name_for(expression, role), values = values, written = written)
}

name_for <- function(expression, otherwise) {
  if (is.language(expression)) gsub("`", "", text_of(expression), fixed = TRUE) else otherwise
}
