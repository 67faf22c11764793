# A formula and its values as Python takes them: text, and a table of the columns that it names.
#
# Python works out an expression itself where it gets R's values, because it then knows what the
# term is made of: x + I(x^2) is one term, and a + b + I(a * b) has an interaction. Any other
# expression crosses as a column of R's values. Either way the values are those that lm() would use.

# `roles` is a named list of role_column()s. `reserved` are columns that a dot leaves out.
translate <- function(formula, scope, roles, reserved = NULL) {
  reserved <- c(reserved, vapply(roles, function(role) role$name, ""))
  outline <- new_outline(scope, dot_columns(formula, scope, reserved))
  skeleton <- call("~", left_side(formula[[2]], outline), with_absorbed(formula[[3]], outline))
  leaves <- lapply(unname(outline$leaves), read_leaf, scope)
  used <- seq_along(leaves) %in% leaves_in_use(skeleton)

  coded <- Filter(function(leaf) !is.null(attr(leaf$values, "contrasts")), leaves[used])
  notes <- c(outline$notes, contrasts_note(vapply(coded, function(x) text_of(x$expression), "")))

  for (leaf in leaves[used]) check_dates(leaf$expression, scope$whole)
  check_events(outline$event, leaves[used], roles)
  by_r <- are_left_to_r(leaves, used, roles, scope)
  check_apart(leaves[used], by_r[used])
  env <- environment(formula) %||% globalenv()
  worked <- Filter(function(leaf) leaf$side %in% c("right", "aside"), leaves[by_r & used])
  computed <- lapply(worked, for_new_rows, scope, env)
  names(computed) <- vapply(worked, function(leaf) name_for(leaf$expression), "")
  leaves[by_r] <- lapply(leaves[by_r], as_own_column)
  columns <- columns_of(leaves)
  more <- setdiff(outline$more, names(columns))  # that a block's pattern matches
  columns[more] <- lapply(more, function(name) scope$value(as.name(name)))
  if (any(vapply(leaves, function(leaf) length(leaf$unknown) > 0, NA))) {
    # Python suggests the nearest name.
    others <- setdiff(scope$columns, c(names(columns), ""))
    columns[others] <- lapply(others, function(name) scope$value(as.name(name)))
  }
  design <- with_roles(columns, roles)
  list(
    text = filled(skeleton, vapply(leaves, function(leaf) leaf$text, "")),
    frame = as_frame(design$columns, scope),
    roles = design$names,
    notes = unique(notes),
    leaves = leaves[used],
    computed = computed,
    env = if (length(computed)) needed_from(env, computed, names(columns_of(worked)))
  )
}

# With its `values` in R, its `text` for Python, and the `columns` and `unknown` names in that text.
read_leaf <- function(leaf, scope) {
  found <- list2env(list(columns = list(), unknown = character()))
  if (is.null(leaf$values)) {
    plain <- with_plain_names(leaf$expression, scope, found)
    leaf["values"] <- list(scope$value(leaf$expression))
    if (!is.language(plain) && is.language(leaf$expression)) {
      refuse("data", "'", text_of(leaf$expression), "' is no column of the data, and has ",
             length(plain), " value", if (length(plain) > 1) "s", ", not one for each row.")
    }
  } else {
    plain <- leaf$expression
    found$columns[[text_of(plain)]] <- leaf$values
  }
  if (is.null(leaf$values)) check_valueless(leaf$expression, found, scope)
  text <- if (is.symbol(plain)) quoted(text_of(plain)) else text_of(plain)
  c(leaf, list(text = text, is_call = is.call(plain)), as.list(found))
}

# What R cannot work out is left to Python only if Python may do better.
check_valueless <- function(expression, found, scope) {
  if (!is.null(scope$model)) refuse_lost(text_of(expression), scope)
  is_pythons <- any(all.names(expression) %in% c("C", "Q", "between", "center", "standardize"))
  if (!is_pythons && !length(found$unknown) && !has_labels(found$columns)) {
    refuse("formula", text_of(expression), " cannot be worked out: ", scope$failure(expression))
  }
}

has_labels <- function(columns) any(vapply(columns, inherits, NA, "haven_labelled"))

quoted <- function(name) {
  is_bare <- grepl("^[A-Za-z][A-Za-z0-9._]*$", name, perl = TRUE) && make.names(name) == name
  mark <- if (grepl('"', name, fixed = TRUE)) "'" else '"'
  if (is_bare) {
    name
  } else if (grepl("`", name, fixed = TRUE)) {
    paste0("Q(", mark, name, mark, ")")
  } else {
    paste0("`", name, "`")
  }
}

# A variable, such as x or d$x, becomes the name of a column, and a constant becomes its value.
with_plain_names <- function(node, scope, found) {
  is_variable <- is.symbol(node) || function_of(node) %in% c("$", "[[", "[")
  if (!is_variable || identical(node, rlang::missing_arg())) {
    if (is.call(node)) node[-1] <- lapply(as.list(node)[-1], with_plain_names, scope, found)
    return(node)
  }
  name <- if (is.symbol(node)) text_of(node) else name_for(node)
  if (sum(scope$columns == name) > 1) {
    refuse("data", "Several columns are named '", name, "'. Rename all but one.")
  }
  if (!is.null(values <- scope$value(node))) {
    found$columns[[name]] <- values
    return(as.name(name))
  }
  constant <- scope$whole(node)
  if (is.atomic(constant) && !is.object(constant) && length(constant) %in% 1:100) {
    return(if (name %in% c("pi", "T", "F")) node else as.vector(constant))
  }
  found$unknown <- c(found$unknown, name)
  as.name(name)
}

columns_of <- function(leaves) {
  columns <- do.call(c, lapply(unname(leaves), function(leaf) leaf$columns)) %||% list()
  columns[!duplicated(names(columns))]
}

# Python knows labels and codes for missing values, of which R's functions know nothing.
is_in_doubt <- function(leaf, scope) {
  leaf$is_call && !is.null(leaf$values) && !all(is.na(leaf$values)) &&
    !(is.null(scope$model) && has_labels(leaf$columns))
}

are_complete <- function(leaves) {
  values <- Filter(is.atomic, without_nulls(lapply(leaves, function(each) each$values)))
  Reduce(`&`, lapply(values, function(each) !rowSums(as.matrix(is.na(each)))))
}

# Surv() reads its codes before any row is left out: where there is a 2, a 1 is censored.
check_events <- function(event, leaves, roles) {
  if (!is.numeric(event$whole) || !2 %in% unclass(event$whole) ||
        !all(unclass(event$whole) %in% c(1, 2, NA))) {
    return()
  }
  counted <- are_complete(c(leaves, roles))
  for (role in roles[intersect(c("weights", "frequency"), names(roles))]) {
    counted <- counted & !role$values %in% 0
  }
  if (any(counted) && !2 %in% unclass(event$values)[counted]) {
    refuse(
      "data", "These rows have no event: the data codes that as ", event$text, " = 2, which none ",
      "of them has. If 1 is the event here, write ", event$text, " == 1 in Surv()."
    )
  }
}

are_left_to_r <- function(leaves, used, roles, scope) {
  by_r <- vapply(leaves, is_in_doubt, NA, scope)
  if (!any(by_r)) {
    return(by_r)
  }
  known <- leaves[used & (by_r | !vapply(leaves, function(leaf) leaf$is_call, NA))]
  complete <- are_complete(c(known, roles))
  doubted <- stats::setNames(leaves[by_r], paste0(".value", which(by_r)))
  columns <- c(columns_of(doubted), lapply(doubted, function(leaf) leaf$values))
  design <- with_roles(columns, roles[names(roles) %in% c("weights", "frequency")])
  agree <- python(
    "expressions.agree",
    data = table_for_python(as_frame(design$columns, scope)[complete, , drop = FALSE]),
    texts = lapply(doubted, function(leaf) leaf$text),
    roles = design$names
  )
  replace(by_r, by_r, !agree)
}

as_own_column <- function(leaf) {
  name <- name_for(leaf$expression)
  leaf$columns <- stats::setNames(list(leaf$values), name)
  leaf$text <- quoted(name)
  leaf$unknown <- NULL
  leaf
}

# As a column, f(x) would seem free of x, and each would be tested with the other held fixed.
check_apart <- function(leaves, by_r) {
  on_right <- vapply(leaves, function(leaf) leaf$side == "right", NA)
  variables <- lapply(leaves, function(leaf) c(names(leaf$columns), leaf$unknown))
  for (i in which(by_r & on_right)) {
    shared <- intersect(variables[[i]], unlist(variables[setdiff(which(on_right), i)]))
    if (length(shared)) {
      refuse(
        "formula", text_of(leaves[[i]]$expression), " cannot be carried over beside other terms ",
        "in ", listed(shared), ", since none could be tested with the others held fixed. Name ",
        listed(shared), " alone, whose effect may have any shape. If the term does vary apart ",
        "from it, as a lag does, make it a column of the data."
      )
    }
  }
}

with_roles <- function(columns, roles) {
  names <- list()
  for (role in names(roles)) {
    name <- roles[[role]]$name
    if (name %in% names(columns) && !identical(columns[[name]], roles[[role]]$values)) {
      name <- make.unique(c(names(columns), name))[length(columns) + 1]
    }
    columns[[name]] <- roles[[role]]$values
    names[[role]] <- name
  }
  if (!is.null(names$crossed)) names$cluster <- list(names$cluster, names$crossed)
  list(columns = columns, names = names[setdiff(names(names), "crossed")])
}

as_frame <- function(columns, scope) {
  columns <- lapply(columns, if (is.null(scope$model)) as_r_reads else as_model_read)
  structure(columns, class = "data.frame", row.names = scope$labels)
}

# To R's models text is a factor, even if it spells numbers.
as_r_reads <- function(values) {
  is_text <- is.character(values) && NCOL(values) == 1 && !inherits(values, "haven_labelled")
  if (is_text) factor(as.vector(values)) else values
}

# A fitted model has taken labelled codes as numbers, and a blank as a level.
as_model_read <- function(values) {
  if (inherits(values, "haven_labelled")) values <- as.vector(unclass(values))
  values <- as_r_reads(values)
  if (is.factor(values)) attr(values, "levels") <- sub("^(\\s*)$", '"\\1"', levels(values))
  values
}
