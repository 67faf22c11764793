# What Python needs to call R safely.

# Call the function `name`, and return its warnings, and any error or interruption, as values.
guarded <- function(name, arguments) {
  warnings <- character()
  keep <- function(condition) {
    warnings <<- c(warnings, conditionMessage(condition))
    invokeRestart("muffleWarning")
  }
  outcome <- tryCatch(
    withCallingHandlers(
      list(value = do.call(name, arguments, quote = TRUE)),
      warning = keep,
      message = function(condition) invokeRestart("muffleMessage")
    ),
    error = function(condition) list(error = conditionMessage(condition)),
    interrupt = function(condition) list(error = "interrupted", interrupted = 1)
  )
  c(outcome, list(warnings = unique(warnings)))
}

versions <- function() {
  found <- requireNamespace("mgcv", quietly = TRUE)
  c(as.character(getRversion()), if (found) as.character(utils::packageVersion("mgcv")) else "")
}
