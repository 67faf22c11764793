# The R objects, and their files.

new_fit <- function(about, recipe, for_new_data = NULL, call = NULL) {
  fields <- about[c("formula", "family", "terms", "seed", "notes", "response")]
  names(fields)[3] <- "term_names"  # terms() would take `terms` for its own
  structure(class = "nn_fit", c(fields, list(
    nobs = as.integer(about$nobs), n_dropped = as.integer(about$n_dropped), call = call,
    stated = about$call, recipe = recipe, for_new_data = for_new_data, live = live(about$python),
    version = own_version()
  )))
}

new_result <- function(about, fit, bytes = NULL) {
  structure(class = "nn_result", list(
    table = as_table(about$table), fit = fit, method = about$method, adjust = about$adjust,
    at_floor = unlist(about$at_floor), findings = about$findings, bytes = bytes,
    live = live(about$python)
  ))
}

# The fit of a result, or a new one of a model or formula, whose variables may be in `.caller`.
as_fit <- function(.object, .caller, ..., .call = NULL) {
  given <- rlang::names2(rlang::enquos(...))
  if (length(unknown <- setdiff(given, names(formals(nn_fit))))) {
    refuse("argument", "Unused argument: ", listed(sub("^$", "unnamed", unknown)), ".",
           if ("rng" %in% unknown) " The seed is seed =.")
  }
  if (inherits(.object, c("nn_fit", "nn_result"))) {
    if (length(given)) {
      refuse("argument", "A fit's ", given[1], " cannot be changed. Give that to nn_fit().")
    }
    return(fit_of(.object))
  }
  place <- list2env(list(.object = .object), parent = .caller)
  fit <- eval(quote(function(...) nnhyptest::nn_fit(.object, ...)), place)(...)
  fit["call"] <- list(.call)
  fit
}

#' Save and load results, for R and Python alike
#'
#' The file is that of Python's `save()` and `nnhyptest.load()`. A result's holds the rows that
#' were analysed, so share it as you would the data. Opening one runs no code from it.
#'
#' [saveRDS()] works too, and is quicker. An object that is read back keeps its p-values, and all
#' that it had shown but predictions for new rows. It works out anything else from its rows and
#' seed, with a warning if the package's version has changed. A file of `nn_save()` has the
#' estimates and the network whether or not they were shown.
#'
#' @param x A result of [nn_test()], [nn_screen()] or [nn_audit()].
#' @param path The file. One that exists is replaced only once the new one is complete.
#' @return `nn_save()` returns `x` invisibly, and `nn_load()` the result.
#' @examples
#' result <- nn_test(lm(dist ~ speed, cars), method = "asymptotic", seed = 1)
#' path <- tempfile(fileext = ".nnh")
#' nn_save(result, path)
#' nn_load(path)
#' @export
nn_save <- function(x, path) {
  if (!inherits(x, c("nn_result", "nn_screen", "nn_audit"))) {
    refuse("argument", "nn_save() takes a result of nn_test(), nn_screen() or nn_audit(). For a ",
           "fit alone, use saveRDS().")
  }
  signalled(outcome_about(x, "calls.save", path = as_path(path), own_tests = fit_of(x)$own_tests))
  invisible(x)
}

#' @rdname nn_save
#' @export
nn_load <- function(path) {
  about <- python("calls.load", path = as_path(path))
  bytes <- readBin(path, "raw", file.size(path))
  if (!is.null(about$outcomes)) {
    return(new_audit(about, bytes))
  }
  if (is.null(about$fit)) {
    return(new_screen(about, bytes))
  }
  new_result(about, new_fit(about$fit, bytes), bytes)
}

as_path <- function(path) {
  if (!rlang::is_string(path) || !nzchar(path)) refuse("argument", "A file is named by one text.")
  path.expand(as.character(path))
}
