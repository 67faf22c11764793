# What Python has made of a fit's data. Fitting trains nothing, so this is quick.
seen <- function(fit) {
  design <- python_object(fit)$`_analysis`$design
  plain <- function(values) if (!is.null(values)) as.vector(values)
  terms <- design$terms
  names(terms) <- vapply(terms, function(term) term$name, "")
  list(
    values = lapply(terms, function(term) plain(term$values)),
    levels = lapply(terms, function(term) unlist(term$levels)),
    y = plain(design$response$y),
    offset = plain(design$response$offset),
    weights = plain(design$dataset$sampling$weights),
    strata = plain(design$dataset$sampling$strata),
    clusters = plain(design$dataset$clusters),
    roles = names(design$dataset$sampling$names)
  )
}

quietly <- function(code) suppressWarnings(code, classes = "nnhyptest_warning")

role_of <- function(...) seen(quietly(nn_fit(...)))$roles
notes_of <- function(...) paste(quietly(nn_fit(...))$notes, collapse = " ")
own_pvalues <- function(model) vapply(quietly(nn_fit(model))$own_tests, function(x) x[[3]], 1)

quick_test <- function(...) {
  quietly(nn_test(..., method = "asymptotic", diagnostics = FALSE, progress = FALSE))
}

screened <- function(...) quietly(nn_screen(..., seed = 1, progress = FALSE))

expect_refused <- function(code, pattern) {
  testthat::expect_error(code, pattern, fixed = TRUE, class = "nnhyptest_error")
}

expect_same_groups <- function(ours, theirs) {
  testthat::expect_equal(match(ours, unique(ours)), match(theirs, unique(theirs)))
}

trial <- withr::with_seed(1, {
  n <- 80
  x <- stats::runif(n, 1, 3)
  data.frame(
    y = x^2 + stats::rnorm(n), x = x, z = stats::rnorm(n),
    g = factor(sample(c("low", "mid", "high"), n, TRUE), c("low", "mid", "high")),
    event = stats::rbinom(n, 1, stats::plogis(2 * x - 4)), count = stats::rpois(n, x),
    t = stats::rexp(n, x), w = sample(3, n, TRUE), id = rep(1:40, 2), stratum = rep(1:4, n / 4)
  )
})

# One analysis for all the tests that only look at it.
delayedAssign("tested", quietly(
  nn_test(lm(y ~ x + g, trial), seed = 1, n_resamples = 99, progress = FALSE)
))

python_here <- function() reticulate::py_config()$python

# A new R process, in which Python is that of this one.
in_new_r <- function(code, ..., env = NULL) {
  env <- c(RETICULATE_PYTHON = python_here(), PYTHON_SESSION_INITIALIZED = NA, env)
  callr::r(code, list(...), env = env[!duplicated(names(env), fromLast = TRUE)], timeout = 300)
}

# The text that a plot writes on R's device.
words_of <- function(code) {
  path <- withr::local_tempfile()
  withr::with_pdf(path, compress = FALSE, useKerning = FALSE, {
    before <- par("mfrow", "mar", "cex")
    force(code)
    testthat::expect_equal(par("mfrow", "mar", "cex"), before)
  })
  paste(grep("Tj$", readLines(path, warn = FALSE), value = TRUE, useBytes = TRUE), collapse = " ")
}

# Within half of the model's standard error, and with an error within a quarter of its.
expect_like <- function(fit, estimates, errors) {
  ours <- quietly(nn_effects(fit))
  testthat::expect_lt(max(abs(ours$estimate - estimates) / errors), 0.5)
  testthat::expect_lt(max(abs(ours$se / errors - 1)), 0.25)
}
