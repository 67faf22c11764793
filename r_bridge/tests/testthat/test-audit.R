test_that("an audit of lm has its slopes, and finds what it missed", {
  model <- lm(mag ~ stations + long, quakes[1:500, ])
  held <- quakes[501:800, ]
  audit <- quietly(nn_audit(model, mag ~ stations + long + depth, held, method = "asymptotic"))
  table <- as.data.frame(audit)
  expect_equal(table$slope, unname(c(coef(model)[-1], 0)))
  expect_equal(table$reliance[1], coef(model)[[2]] * sd(held$stations), tolerance = 0.1)
  expect_lt(table$pvalue_supported[1], 1e-6)
  expect_lt(table$pvalue_missed[3], 0.01)
  expect_output(print(summary(audit)), "ignored, but it matters")
  path <- withr::local_tempfile()
  nn_save(audit, path)
  expect_equal(as.data.frame(nn_load(path)), table)
  withr::local_pdf(NULL)
  expect_identical(plot(audit), audit)
  expect_identical(plot(audit, "curves"), audit)
})

test_that("a glm is audited by its probabilities", {
  model <- glm(event ~ x, binomial, trial)
  audit <- quietly(nn_audit(model, event ~ x + z, trial, method = "asymptotic"))
  slope <- mean(coef(model)[[2]] * stats::dlogis(predict(model)))
  expect_equal(as.data.frame(audit)$slope, c(slope, 0), tolerance = 0.02)
})

test_that("a matrix and block() are the same term", {
  data <- data.frame(y = trial$y, z = trial$z, e1 = trial$x, e2 = trial$t, e3 = trial$count)
  pvalues <- function(formula) {
    as.data.frame(quick_test(formula, data = data, hypotheses = "association"))$pvalue
  }
  expected <- pvalues(y ~ z + block("e*"))
  expect_length(expected, 2)
  expect_lt(expected[2], 1e-4)
  expect_equal(pvalues(y ~ z + block(e1, e2, e3)), expected)
  data$m <- as.matrix(data[3:5])
  expect_equal(pvalues(y ~ z + m), expected)
})

test_that("a screen takes sets", {
  sets <- list(real = c("x", "z"), idle = c("w", "id"))
  table <- as.data.frame(screened(y ~ 1, trial, c("x", "z", "w", "id"), sets = sets))
  expect_equal(table$term, names(sets))
  expect_equal(table$pvalue < 0.001, c(TRUE, FALSE))
})
