test_that("terms have the values that lm() gives them", {
  data <- transform(trial, y = replace(y, order(-x)[1:15], NA))
  cutoff <- 2
  half <- function(v) v / 2
  sqrt <- function(v) v^3
  terms <- c(
    "log(x)", "I(x > cutoff)", "half(x)", "sqrt(x)", "scale(x)", "I(x > median(x))", "cut(x, 3)",
    "rank(x)", "data$x", 'data[["x"]]', "factor(w)", 'relevel(g, "mid")', "as.numeric(g)"
  )
  for (term in terms) {
    formula <- reformulate(c(term, "z"), "y")
    expected <- model.frame(formula, data, drop.unused.levels = TRUE)[[2]]
    expected <- as.vector(if (is.factor(expected)) as.integer(expected) - 1 else expected + 0)
    expect_equal(seen(quietly(nn_fit(formula, data)))$values[[1]], expected, label = term)
    expect_equal(seen(quietly(nn_fit(lm(formula, data))))$values[[1]], expected, label = term)
  }
})

test_that("what Python can work out stays in the formula, where a saved result has it too", {
  fit <- nn_fit(lm(log(t) ~ sqrt(x) + factor(w) + I(z > 0) + cut(count, c(-1, 1, 99)), trial))
  expect_named(fit$recipe$data, c("t", "x", "w", "z", "count"))
})

test_that("a row stays if its term has a value, as in R", {
  data <- transform(trial, x = replace(x, 1:9, NA))
  fit <- nn_fit(y ~ ifelse(is.na(x), 0, x) + z, data)
  expect_equal(seen(fit)$values[[1]], replace(data$x, 1:9, 0))
})

test_that("terms of one variable go together, or are refused", {
  for (term in c("x + I(x^2)", "poly(x, 2)", "splines::ns(x, df = 3)", "poly(x, degree = 2):g")) {
    values <- seen(nn_fit(lm(reformulate(c(term, "g"), "y"), trial)))$values
    expect_setequal(names(values), c("x", "g"))
    expect_equal(values$x, trial$x)
  }
  expect_named(seen(nn_fit(y ~ poly(x, z, degree = 2), trial))$values, c("x", "z"))
  own <- function(v) v^2
  expect_refused(nn_fit(y ~ x + own(x), trial), "own(x) cannot be carried over beside")
  expect_named(seen(nn_fit(y ~ . - x + own(x), trial[1:3]))$values, c("z", "own(x)"))
})

test_that("a dot leaves out the response and the design, however many columns it takes", {
  fit <- nn_fit(count ~ . + offset(log(t)), trial[c("count", "x", "z", "t", "id")], cluster = id)
  expect_equal(fit$term_names, c("x", "z"))
  wide <- as.data.frame(withr::with_seed(1, matrix(rnorm(400 * 301), 400)))
  expect_equal(nn_fit(V1 ~ ., wide)$term_names, names(wide)[-1])
})

test_that("a formula needs no table, and may be text", {
  y <- trial$y
  dose <- trial$x
  expect_equal(seen(nn_fit(y ~ dose))$values$dose, dose)
  expect_equal(seen(nn_fit("y ~ dose"))$y, y)
  expect_refused(nn_fit("stop('ran')", trial), "is not a formula")
})

test_that("a role may be a name, text, a formula or a vector", {
  ids <- trial$id
  inside <- function(own) nn_fit(y ~ x, trial, cluster = own, subset = z < 1)
  fits <- list(
    nn_fit(y ~ x, trial, cluster = id, subset = z < 1), inside("id"), inside(~id), inside(ids)
  )
  for (fit in fits) expect_same_groups(seen(fit)$clusters, ids[trial$z < 1])
  expect_equal(seen(nn_fit(y ~ x, trial, weights = 1 / x))$weights, 1 / trial$x)
  expect_equal(seen(nn_fit(count ~ x, trial, poisson, offset = log(t)))$offset, log(trial$t))
  expect_equal(seen(do.call(nn_fit, list(y ~ x, trial, offset = trial$z)))$offset, trial$z)
  expect_refused(nn_fit(y ~ x, trial, weights = 1:3), "weights has 3 values")
  expect_refused(nn_fit(y ~ x, trial, cluster = "who"), "'who', which is not a column")
  expect_refused(nn_fit(y ~ x, trial, cluster = ~ id:w), "takes one variable")
})

test_that("subset and na.action work as in lm()", {
  data <- transform(trial, z = replace(z, 3:5, NA))
  for (rows in list(data$z > -1, -(1:10), c(1:60, 1:2), as.character(11:70))) {
    fit <- nn_fit(y ~ x + z, data, subset = rows)
    expect_equal(seen(fit)$y, lm(y ~ x + z, data, subset = rows)$model$y)
  }
  expect_error(nn_fit(y ~ z, data, na.action = na.fail), "missing values")
  expect_refused(nn_fit(y ~ z, data, subset = c(TRUE, FALSE)), "subset must be")
})

test_that("mistakes are R conditions, in R's spelling", {
  expect_error(nn_fit(y ~ cuont, trial), "Did you mean 'count'", class = "nnhyptest_data_error")
  expect_error(
    nn_fit(y ~ x + (1 | id) + (1 | g), trial), "crossed",
    class = "nnhyptest_formula_error"
  )
  expect_refused(nn_fit(yy ~ x, trial), "no column 'yy'")
  expect_refused(nn_fit(y ~ absent(x), trial), 'could not find function "absent"')
  expect_refused(nn_fit(y ~ diff(x), trial), "its length is 79")
  expect_refused(nn_fit(y ~ x^2, trial), "I(x^2)")
  expect_refused(nn_fit(y ~ x, trial, "cox"), 'family = "cox" needs')
  expect_refused(nn_fit(y ~ x, trial, seed = 1.5), "seed must be")
  expect_refused(nn_fit(trial, y ~ x), "The formula comes first")
  expect_refused(nn_test(y ~ x, trial), "Name the table")
  expect_refused(nn_test(tested, seed = 2), "seed cannot be changed")
  expect_refused(nn_test(tested, resamples = 9), "Unused argument: 'resamples'")
  expect_refused(nn_test(tested, terms = NA_character_), "must not be NA")
  expect_refused(nn_effects(tested, exponentiate = TRUE), "exponentiate = TRUE gives ratios")
  expect_warning(nn_fit(y ~ x, trial, cluster = id %% 10), "clusters", class = "nnhyptest_warning")
})
