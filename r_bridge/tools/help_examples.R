# Test every model that the examples of R's help pages fit, and count the outcomes.
#   Rscript r_bridge/tools/help_examples.R [topic ...]

library(nnhyptest)
library(mgcv)
library(survival)

packages <- c(lm = "stats", glm = "stats", gam = "mgcv", coxph = "survival")
topics <- if (length(commandArgs(TRUE))) commandArgs(TRUE) else names(packages)
grDevices::pdf(NULL)

outcome_of <- function(model, place) {
  testing <- quote(nn_test(model, method = "asymptotic", seed = 1))
  tryCatch(
    {
      result <- suppressWarnings(eval(testing, list(model = model), place))
      stopifnot(nobs(result) == NROW(model$residuals), is.finite(as.data.frame(result)$pvalue))
      c("result", result$fit$stated)
    },
    nnhyptest_error = function(error) c("refusal", conditionMessage(error)),
    error = function(error) c("neither", conditionMessage(error))
  )
}

outcomes <- NULL
for (topic in topics) {
  place <- new.env(parent = globalenv())
  # Each model is tested as soon as it is fitted, as a user would.
  place[[topic]] <- function(...) {
    fitting <- sys.call()
    fitting[[1]] <- call("::", as.name(packages[[topic]]), as.name(topic))
    model <- eval(fitting, parent.frame())
    if (inherits(model, topic)) {
      outcome <- outcome_of(model, parent.frame())
      message(outcome[1], ": ", substr(deparse1(sys.call()), 1, 110), "\n    ", outcome[2])
      outcomes <<- rbind(outcomes, data.frame(topic, outcome = outcome[1]))
    }
    model
  }
  code <- utils::example(
    topic, packages[[topic]],
    character.only = TRUE, give.lines = TRUE, run.donttest = TRUE
  )
  utils::capture.output(for (line in parse(text = code)) eval(line, place))
}
outcomes$outcome <- factor(outcomes$outcome, c("result", "refusal", "neither"))
print(stats::addmargins(table(outcomes), 1))
