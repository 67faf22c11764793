# What an object keeps, so that it shows the same numbers after saveRDS() and an upgrade.
#
# A pointer to Python does not outlive its process. So each object also holds plain values from
# which its Python object can be made again: a fit has its rows and seed, or the bytes of the file
# that it was loaded from, and a result has its tests as well. Another version would work out other
# estimates from the rows, so every answer that Python has given is kept too.

live <- function(object) list2env(list(python = object), parent = emptyenv())

# Python's answer about `.object`, which is asked for once. It comes with the warnings that it had.
answer <- function(.object, .name, ...) {
  request <- list(.name, ...)
  kept <- Find(function(each) identical(each$request, request), .object$live$answers)
  if (is.null(kept)) {
    kept <- c(list(request = request), outcome_about(.object, .name, ...))
    if (is.null(kept$error)) .object$live$answers <- c(.object$live$answers, list(kept))
  }
  signalled(kept)
}

outcome_about <- function(.object, .name, ...) {
  outcome <- python_outcome(.name, subject = python_object(.object), ...)
  outcome$warnings <- c(outcome$warnings, version_warning(.object))
  outcome
}

fit_of <- function(x) if (inherits(x, "nn_result")) x$fit else x

version_of <- function(x) fit_of(x)[["version"]] %||% "0.1.0"

# A file's bytes hold its estimates.
is_of_other_version <- function(x) {
  !inherits(x, c("nn_screen", "nn_audit")) && !is.raw(fit_of(x)$recipe) &&
    version_of(x) != own_version()
}

version_warning <- function(x) {
  if (is_of_other_version(x)) {
    paste0(
      "This object is of nnhyptest ", version_of(x), ", but these estimates are worked out anew ",
      "by ", own_version(), ". They may differ from those that it showed, and from its p-values. ",
      "For tests and estimates of one version, give it to nn_test()."
    )
  }
}

# For new tests, which must not stand beside another version's estimates.
renewed <- function(fit) {
  if (is_of_other_version(fit)) {
    anew <- new_fit(fit_from(fit$recipe), fit$recipe, fit$for_new_data, fit$call)
    fit[names(anew)] <- anew
  }
  fit
}

python_object <- function(x) {
  if (reticulate::py_is_null_xptr(x$live$python)) {
    # Its warnings were given when it was first made.
    x$live$python <- silently(revived(x))
  }
  x$live$python
}

revived <- function(x) {
  if (inherits(x, "nn_fit")) {
    revived_fit(x)
  } else if (!is.null(x$bytes)) {
    loaded_from(x$bytes)$python
  } else {
    python(
      "keeping.restored",
      fit = python_object(x$fit), findings = x$findings, is_mixed = is_of_other_version(x)
    )
  }
}

revived_fit <- function(fit) {
  is_first <- version_of(fit) == "0.1.0" && !is.raw(fit$recipe)
  about <- if (is_first) fit_of_first_version(fit$recipe) else fit_from(fit$recipe)
  if (about$nobs != fit$nobs || length(about$terms) != length(fit$term_names)) {
    refuse(
      "storage", "This version reads other rows or terms from the object's data than nnhyptest ",
      version_of(fit), " did. It still prints its tests. For more, fit the model again."
    )
  }
  about$python
}

# Version 0.1.0 took a response as it stood: -9 as a number, and levels in their factor's order.
# It took no rows as a series unasked.
fit_of_first_version <- function(recipe) {
  recipe$options$time <- recipe$options[["time"]] %||% FALSE
  as_it_stood <- function(name) {
    values <- recipe$data[[name]]
    if (is.factor(values) && recipe$options$family == "ordinal") {
      call("ordered", as.name(name), levels = levels(droplevels(values)))
    } else if (is.numeric(values)) {
      call("as.numeric", as.name(name))
    }
  }
  formula <- str2lang(recipe$formula)
  stated <- without_nulls(sapply(all.vars(formula[[2]]), as_it_stood, simplify = FALSE))
  about <- tryCatch(fit_from(recipe), nnhyptest_data_error = function(error) NULL)
  order <- if (is.symbol(formula[[2]]) && length(stated)) stated[[1]]$levels
  if (!is.null(about) && (is.null(order) || identical(order, about$levels))) {
    return(about)
  }
  formula[[2]] <- do.call(substitute, list(formula[[2]], stated))
  recipe$formula <- text_of(formula)
  fit_from(recipe)
}

fit_from <- function(recipe) {
  if (is.raw(recipe)) {
    return(loaded_from(recipe)$fit)
  }
  is_one <- is.data.frame(recipe$data)
  recipe$is_imputed <- !is_one
  data <- recipe$data
  recipe$data <- if (is_one) table_for_python(data) else lapply(data, table_for_python)
  do.call(python, c("calls.fit", recipe))
}

loaded_from <- function(bytes) {
  path <- tempfile()
  on.exit(unlink(path))
  writeBin(bytes, path)
  python("calls.load", path = path)
}
