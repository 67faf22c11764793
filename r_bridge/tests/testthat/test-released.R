# Each file holds an object that a release made, and what it showed there: see tools/keep_objects.R.
paths <- list.files(test_path("released"), "[.]rds$", recursive = TRUE, full.names = TRUE)

# The rows of a summary's first table of p-values, up to their verdicts.
pvalues_in <- function(text) {
  table <- sub(".*?Pr[(]assoc[)][^\n]*\n(.*?)\n---.*", "\\1", text)
  regmatches(table, gregexpr("[0-9][0-9.e-]*", table))[[1]]
}

for (path in paths) {
  test_that(paste(basename(dirname(path)), basename(path), "opens whole"), {
    kept <- readRDS(path)
    object <- kept$object
    shown <- kept$shown
    expect_equal(capture.output(print(object)), shown$printed)
    expect_identical(nobs(object), shown$nobs)
    if (!inherits(object, "nn_fit")) expect_identical(as.data.frame(object), shown$table)
    text <- quietly(summary(object))$text
    if (inherits(object, "nn_result")) expect_equal(pvalues_in(text), pvalues_in(shown$summary))

    if (inherits(object, "nn_screen")) {
      expect_identical(coef(object), shown$coef)
      nn_save(object, file <- withr::local_tempfile())
      expect_identical(nn_load(file)$table[names(shown$table)], shown$table)
    } else if (!is.null(object$bytes)) {
      expect_equal(quietly(nn_effects(object))[names(shown$effects)], shown$effects)
      expect_true(all(is.na(quietly(nn_effects(object))$pvalue)))
      expect_equal(quietly(confint(object, level = 0.9)), shown$confint)
      expect_equal(quietly(fitted(object)), shown$fitted)
      expect_equal(quietly(predict(object, kept$new_rows)), shown$predicted, tolerance = 1e-5)
    } else {
      # Version 0.1.0 kept no estimates in these. Two methods' estimates from the same rows and
      # model differ by less than either's error, and a flipped or misread response by far more.
      quietly(expect_warning(found <- coef(object), "worked out anew"))
      expect_named(found, names(shown$coef))
      errors <- pmax(quietly(nn_effects(object))$se, shown$effects$se)
      expect_lt(max(abs(found - shown$coef) / errors, na.rm = TRUE), 3)
      expect_equal(is.na(quietly(fitted(object))), is.na(shown$fitted))
      expect_equal(is.na(quietly(predict(object, kept$new_rows))), is.na(shown$predicted))
    }
  })
}
