test_that("each type's NA drops its row, and no other value does", {
  columns <- list(
    double = trial$x, integer = trial$count, logical = trial$z > 0, factor = trial$g,
    text = c("NA", "01", "1")[trial$w], date = as.Date("2020-01-01") + 1:80,
    time = as.POSIXct("2020-01-01", "Asia/Tokyo") + 3600 * (1:80),
    duration = as.difftime(trial$t, units = "weeks"), big = bit64::as.integer64(2^40 + 1:80)
  )
  expected <- list(
    trial$x, trial$count, 1 * (trial$z > 0), as.integer(trial$g) - 1, c(2, 0, 1)[trial$w],
    18262 + 1:80, as.numeric(columns$time) / 86400, 7 * trial$t, 2^40 + 1:80
  )
  for (i in seq_along(columns)) {
    data <- trial["y"]
    data$v <- columns[[i]]
    data$v[c(2, 5)] <- NA
    fit <- quietly(nn_fit(y ~ v, data))
    expect_equal(seen(fit)$values$v, expected[[i]][-c(2, 5)], label = names(columns)[i])
  }
})

test_that("factors keep their order", {
  expect_equal(seen(nn_fit(y ~ g, trial))$levels$g, c("low", "mid", "high"))
  fit <- nn_fit(g ~ x, transform(trial, g = as.ordered(g)), "ordinal")
  expect_match(fit$notes, "low < mid < high", all = FALSE)
})

test_that("labelled columns keep their labels and their codes for missing values", {
  data <- trial["y"]
  data$arm <- haven::labelled(trial$w, c(placebo = 1, low = 2, high = 3))
  data$age <- haven::labelled_spss(replace(trial$x, 1:4, 99), c(refused = 99), na_values = 99)
  found <- seen(nn_fit(y ~ arm + log(age), data))
  expect_equal(found$levels$arm, c("placebo", "low", "high"))
  expect_equal(found$values$`log(age)`, log(trial$x[-(1:4)]))
  # lm() has taken the codes as numbers.
  expect_equal(seen(nn_fit(lm(y ~ arm, data)))$values$arm, trial$w)
})

test_that("tibbles and data tables are data frames, and are left as they were", {
  expected <- seen(nn_fit(y ~ x + g, trial, weights = w, subset = z < 1))
  for (data in list(tibble::as_tibble(trial), data.table::as.data.table(trial))) {
    before <- data.table::copy(data)
    expect_equal(seen(nn_fit(y ~ x + g, data, weights = w, subset = z < 1)), expected)
    expect_identical(data, before)
  }
})

test_that("names and levels stay text, in any alphabet and encoding", {
  skip_if_not(l10n_info()$`UTF-8`)
  latin1 <- function(text) iconv(text, "UTF-8", "latin1")
  names <- c("\u5e74\u9f62", latin1("gr\u00f6\u00dfe"), "stop('ran'); a`b", "Q1: dose")
  data <- stats::setNames(trial[c("y", "x", "z", "t", "g")], c("y", names))
  levels(data[[5]]) <- latin1(c("\u00e9lev\u00e9", "bas", "\u00e0 part"))
  fit <- nn_fit(lm(y ~ ., data))
  expect_equal(fit$term_names, enc2utf8(names))
  expect_equal(seen(fit)$levels[[4]], enc2utf8(levels(data[[5]])))
  expect_equal(quick_test(fit, "association", terms = names[1])$table$term, names[1])
})

test_that("a column that cannot cross is refused by name, if it is used", {
  data <- trial
  data$both <- cbind(trial$x, trial$z)
  data$cells <- as.list(trial$x)
  expect_equal(nobs(nn_fit(y ~ x, data)), 80)
  expect_equal(nobs(nn_fit(y ~ both, data)), 80)
  expect_refused(nn_fit(y ~ cells, data), "'cells' is of R's type 'list'")
  expect_refused(nn_fit(y ~ x, cbind(trial, x = 1:80)), "Several columns are named 'x'")
})
