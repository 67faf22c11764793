# The shape of an R formula, as Python's formula language has it. No value is looked at here.
#
# Each expression that has a value for each row is a "leaf". It is put aside, and a placeholder
# stands for it until columns.R has decided whether R or Python works it out.

crossings <- c("+", "-", "*", "/", ":", "^", "%in%")
splines <- c("poly", "polym", "ns", "bs", "nsk", "pspline", "rcs", "pol")
smooths <- c("s", "te", "ti", "lin")
not_offered <- c(
  frailty = "For rows that depend on each other, give cluster =.",
  cluster = "Give it as an argument: cluster =.",
  Error = "For rows that depend on each other, give cluster =.",
  ridge = "Name its variables as terms.",
  tt = "For a covariate that changes with time, write Surv(start, stop, event).",
  t2 = "Write te(a, b) for a smooth of two."
)

function_of <- function(node) {
  if (!is.call(node)) {
    return("")
  }
  head <- node[[1]]
  if (rlang::is_call(head, c("::", ":::"))) head <- head[[3]]
  if (is.symbol(head)) as.character(head) else ""
}

new_outline <- function(scope, dot) {
  list2env(list(scope = scope, dot = dot, leaves = list(), notes = character()))
}

# `side` is "left", "right", "group" beside a bar, or "aside" for an offset. `values` are given if
# no expression has them.
leaf <- function(outline, expression, side, values = NULL) {
  key <- paste(side, text_of(expression))
  outline$leaves[[key]] <- list(expression = expression, side = side, values = values)
  as.name(paste0(".leaf", match(key, names(outline$leaves)), "."))
}

# Without recursion along a sum, which may have thousands of terms.
right_side <- function(node, outline) {
  steps <- list()
  while (function_of(node) %in% crossings && length(node) == 3 && !is_condition(node)) {
    steps <- c(list(node), steps)
    node <- node[[2]]
  }
  found <- one_term(node, outline)
  for (step in steps) {
    check_sign(step, outline)
    found <- call(function_of(step), found, right_side(step[[3]], outline))
  }
  found
}

# lm() would add that offset, and Python would leave it out.
check_sign <- function(step, outline) {
  is_minus <- function_of(step) == "-" && function_of(step[[3]]) == "offset"
  if (is_minus && is.null(outline$scope$model)) {
    refuse("formula", "An offset cannot follow a minus. Leave ", text_of(step[[3]]), " out, or ",
           "add it with the minus inside.")
  }
}

is_condition <- function(node) function_of(node) == "%in%" && !is.symbol(node[[3]])

# The name of a term's function, or "" if a fitted model took the term as a mere covariate.
meaning_of <- function(node, scope) {
  name <- function_of(node)
  if (is.null(scope$model)) {
    name
  } else if (name %in% c("offset", "strata")) {
    if (scope$is_special(node)) name else ""
  } else if (name %in% c(smooths, "t2")) {
    if (name != "lin" && length(scope$smooths)) "fitted smooth" else ""
  } else {
    name
  }
}

one_term <- function(node, outline) {
  name <- meaning_of(node, outline$scope)
  family <- sub("^frailty[.].*", "frailty", name)
  if (family %in% names(not_offered)) {
    refuse("formula", text_of(node), " cannot be carried over. ", not_offered[[family]])
  }
  if (identical(node, quote(.))) {
    return(dot_terms(outline))
  }
  if (is.numeric(node)) {
    return(node)
  }
  if (name == "(" && is_bar(node[[2]])) {
    return(random_term(node[[2]], outline))
  }
  if (name %in% c("(", "-", "+")) {
    return(call(name, right_side(node[[2]], outline)))
  }
  if (name == "block" || is_matrix_term(node, outline$scope)) {
    return(block_term(node, outline))
  }
  if (name %in% splines) {
    return(spline_term(node, outline))
  }
  if (name %in% smooths) {
    return(smooth_term(node, outline))
  }
  switch(name,
    offset = offset_term(node, outline),
    `fitted smooth` = fitted_smooth(node, outline),
    strata = strata_term(node, outline),
    C = coded_term(node, outline),
    leaf(outline, node, "right")
  )
}

offset_term <- function(node, outline) {
  if (!is.symbol(node[[1]])) {
    outline$notes <- c(outline$notes, paste(
      text_of(node), "is an offset here, though glm() would give it a coefficient."
    ))
  }
  call("offset", leaf(outline, node[[2]], "aside"))
}

dot_terms <- function(outline) {
  if (!length(outline$dot)) {
    refuse("formula", "The dot stands for the other columns of data, and there are none.")
  }
  terms <- lapply(outline$dot, function(name) leaf(outline, as.name(name), "right"))
  Reduce(function(a, b) call("+", a, b), terms)
}

# A network finds the shape by itself, so a basis of a variable is that variable.
spline_term <- function(node, outline) {
  arguments <- as.list(node)[-1]
  variables <- arguments[rlang::names2(arguments) == "x"]
  variables <- c(variables, arguments[rlang::names2(arguments) == ""])
  if (!length(variables)) refuse("formula", text_of(node), " names no variable.")
  # Only poly() takes several, and its second argument may be the degree.
  is_variable <- vapply(variables, function(each) {
    startsWith(function_of(node), "poly") && length(outline$scope$whole(each)) != 1 &&
      !is.numeric(each)
  }, NA)
  variables <- unname(variables[is_variable | seq_along(variables) == 1])
  names <- vapply(variables, text_of, "")
  outline$notes <- c(outline$notes, paste0(
    text_of(node), " is tested as ", listed(names), ", whose effect may have any shape."
  ))
  Reduce(function(a, b) call("*", a, b), lapply(variables, leaf, outline = outline, side = "right"))
}

# Python knows which options it offers, and refuses the others by name.
smooth_term <- function(node, outline) {
  arguments <- as.list(node)[-1]
  options <- rlang::names2(arguments)
  for (i in seq_along(arguments)) {
    arguments[[i]] <- if (!nzchar(options[i])) {
      leaf(outline, arguments[[i]], "right")
    } else if (options[i] %in% c("k", "bs")) {
      unique(outline$scope$whole(arguments[[i]])) %||% arguments[[i]]
    } else {
      TRUE
    }
  }
  if (is.numeric(k <- arguments[["k"]])) {
    # One size serves every margin. NA and -1 are mgcv's words for its default.
    arguments[["k"]] <- if (any(k > 0, na.rm = TRUE)) max(k, na.rm = TRUE)
  }
  as.call(c(as.name(function_of(node)), arguments))
}

bases <- c(
  tprs.smooth = "tp", ts.smooth = "ts", cr.smooth = "cr", cs.smooth = "cs", pspline.smooth = "ps",
  cyclic.smooth = "cc"
)
largest_k <- 50

# From what the gam has built, since the variables that gave its options may be gone. A basis only
# starts the null model here, so one that Python lacks is left to its default.
fitted_smooth <- function(node, outline) {
  options <- rlang::names2(as.list(node)[-1])
  variables <- as.list(node)[-1][!nzchar(options)]
  is_own <- function(smooth) {
    startsWith(smooth$label, paste0(function_of(node), "(")) &&
      identical(lapply(smooth$term, str2lang), unname(variables))
  }
  smooth <- Find(is_own, outline$scope$smooths)
  margins <- smooth$margin %||% list(smooth)
  values <- lapply(variables, outline$scope$value)
  if (inherits(smooth, "random.effect") && smooth$by == "NA") {
    return(random_smooth(node, unname(variables), values, outline))
  }
  check_smooth(node, smooth, margins, values)

  arguments <- lapply(unname(variables), leaf, outline = outline, side = "right")
  if ("k" %in% options && length(margins) == length(variables)) {
    sizes <- vapply(margins, function(margin) margin$bs.dim, 1)
    arguments$k <- min(max(3, sizes), largest_k)
  }
  if (length(variables) > 1) {
    return(as.call(c(if (function_of(node) == "ti") quote(ti) else quote(te), arguments)))
  }
  basis <- unname(bases[class(margins[[1]])[1]])
  # Python's cycle joins the least value to the greatest, as January to December.
  is_wider <- identical(basis, "cc") && !are_equal(range(margins[[1]]$xp), range(values[[1]]))
  if ("bs" %in% options && !is.na(basis) && !is_wider) arguments$bs <- basis
  as.call(c(quote(s), arguments))
}

check_smooth <- function(node, smooth, margins, values) {
  is_random <- vapply(margins, inherits, NA, c("random.effect", "mrf.smooth"))
  remedy <- if (is.null(smooth)) {
    "The gam has no such smooth."
  } else if (smooth$by != "NA") {
    "In place of 'by', write a product such as x:g."
  } else if (any(is_random, vapply(values, is.factor, NA))) {
    'Of smooths in a factor, only s(id, bs = "re") and s(id, x, bs = "re") are offered.'
  }
  if (!is.null(remedy)) refuse("formula", text_of(node), " cannot be carried over. ", remedy)
}

# R's C(g, base = 3) is the factor g with other contrasts, which its name would still claim.
coded_term <- function(node, outline) {
  if (length(node) > 2 && !is.null(attr(outline$scope$value(node), "contrasts"))) {
    node <- node[[2]]
    outline$notes <- c(outline$notes, contrasts_note(text_of(node)))
  }
  leaf(outline, node, "right")
}

contrasts_note <- function(names) {
  paste0("The contrasts of '", names, "' change no test, and are not used: each level's effect is ",
         "against the first. relevel() chooses that.", recycle0 = TRUE)
}

strata_term <- function(node, outline) {
  groups <- as.list(node)[-1]
  has_options <- any(rlang::names2(groups) %in% c("na.group", "shortlabel", "sep"))
  if (has_options || !are_at_hand(groups, outline$scope)) groups <- list(node)
  as.call(c(quote(strata), lapply(unname(groups), leaf, outline = outline, side = "aside")))
}

# Whether the parts of a term serve in its place: they have values, or it has none either.
are_at_hand <- function(parts, scope) {
  is.null(scope$model) || !any(vapply(parts, function(part) is.null(scope$value(part)), NA))
}

left_side <- function(node, outline) {
  whole <- outline$scope$value(node)
  has_causes <- function_of(node) == "Surv" && is.null(outline$scope$model)
  types <- c("right", "counting", if (has_causes) c("mright", "mcounting"))
  if (inherits(whole, "Surv") && !attr(whole, "type") %in% types) {
    refuse("formula", text_of(node), " has censoring of the type '", attr(whole, "type"), "'. ",
           "Only right-censored times and (start, stop] intervals are offered. For ",
           "competing risks, give nn_fit() a formula with Surv(time, status), and cause =.")
  }
  if (function_of(node) %in% c("Surv", "cbind")) {
    parts <- as.list(node)[-1]
    if (function_of(node) == "cbind") parts <- unname(parts)
    is_part <- !rlang::names2(parts) %in% c("type", "origin")
    if (are_at_hand(parts[is_part], outline$scope)) {
      if (function_of(node) == "Surv") outline$event <- event_of(parts[is_part], outline$scope)
      parts[is_part] <- lapply(parts[is_part], leaf, outline = outline, side = "left")
      return(as.call(c(as.name(function_of(node)), parts)))
    }
  }
  if (NCOL(whole) <= 1) {
    return(leaf(outline, node, "left"))
  }
  parts <- lapply(seq_len(ncol(whole)), function(j) {
    name <- paste0(name_for(node, "response"), "[, ", j, "]")
    leaf(outline, as.name(name), "left", unclass(as.matrix(whole))[, j])
  })
  as.call(c(if (inherits(whole, "Surv")) quote(Surv) else quote(cbind), parts))
}

event_of <- function(parts, scope) {
  as_given <- function(time = NULL, time2 = NULL, event = NULL, ...) event %||% time2
  if (!is.null(event <- do.call(as_given, parts, quote = TRUE))) {
    list(text = text_of(event), whole = scope$whole(event), values = scope$value(event))
  }
}

# The columns that a dot stands for, as in Python: not those of the response or the design.
dot_columns <- function(formula, scope, reserved) {
  if (!"." %in% all.vars(formula[[3]])) {
    return(NULL)
  }
  terms <- stats::terms(without_absorbed(formula), allowDotAsName = TRUE)
  variables <- as.list(attr(terms, "variables"))[-1]
  is_aside <- vapply(variables, function_of, "") %in% c("offset", "strata")
  reserved <- c(reserved, all.vars(formula[[2]]), unlist(lapply(variables[is_aside], all.vars)))
  reserved <- c(reserved, group_variables(formula[[3]]), block_variables(variables, scope$columns))
  setdiff(scope$columns, c(reserved, "", "...1", "rownames"))
}

# The numbers of the leaves that stay in the model, as `id` does not in `. - id`.
leaves_in_use <- function(skeleton) {
  used <- tryCatch(error = function(error) all.vars(skeleton), {
    terms <- stats::terms(stats::as.formula(without_absorbed(skeleton)))
    variables <- as.list(attr(terms, "variables"))[-1]
    crossed <- if (length(attr(terms, "factors"))) which(rowSums(attr(terms, "factors")) > 0)
    unlist(lapply(variables[c(1, attr(terms, "offset"), crossed)], all.vars))
  })
  used <- c(used, all.vars(absorbed_of(skeleton)))
  as.integer(gsub("[^0-9]", "", grep("^[.]leaf", unique(used), value = TRUE)))
}

# The text of `skeleton`, with these texts in place of its leaves.
filled <- function(skeleton, texts) {
  text <- text_of(skeleton)
  places <- gregexpr("[.]leaf[0-9]+[.]", text)
  numbers <- as.integer(gsub("[^0-9]", "", regmatches(text, places)[[1]]))
  regmatches(text, places) <- list(texts[numbers])
  text
}
