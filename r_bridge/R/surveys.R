# A survey's whole design, from svyglm() or from arguments.

is_survey <- function(roles) any(c("strata", "fpc") %in% names(roles))

# `absent` are the strata of the sampled units that have no row in the model.
survey_design <- function(model, frame) {
  design <- model$survey.design
  check_survey(model, design, frame[[1]])
  rows <- match(row.names(frame), row.names(design$variables))
  if (anyNA(rows)) refuse("data", "The rows of the svyglm are not those of its design.")
  weights <- if (inherits(design, "svyrep.design")) unlist(design$pweights) else 1 / design$prob
  roles <- list(weights = list(name = "weights", values = unname(weights[rows])))
  if (inherits(design, "svyrep.design")) {
    columns <- as.matrix(stats::weights(design, "analysis"))[rows, , drop = FALSE]
    replicates <- list(columns = unname(columns), scale = design$scale, rscales = design$rscales)
    return(list(roles = roles, replicates = replicates))
  }
  strata <- design$strata[[1]][rows]
  clusters <- design$cluster[[1]][rows]
  if (design$has.strata) roles$strata <- list(name = names(design$strata)[1], values = strata)
  is_first <- !duplicated(data.frame(strata, clusters))
  if (!all(is_first)) roles$cluster <- list(name = names(design$cluster)[1], values = clusters)
  population <- design$fpc$popsize
  has_stages <- NCOL(population) > 1 && any(is.finite(population[, 1]))
  if (!is.null(population) && !has_stages) {
    fractions <- unname(design$fpc$sampsize[rows, 1] / population[rows, 1])
    if (any(fractions > 0)) roles$fpc <- list(name = "fpc", values = pmax(fractions, 1e-12))
  }
  firsts <- which(!duplicated(strata))
  present <- tabulate(match(strata[is_first], strata[firsts]))
  list(
    roles = roles,
    absent = if (is_survey(roles)) rep(firsts, design$fpc$sampsize[rows[firsts], 1] - present),
    notes = if (has_stages) {
      "The finite-population corrections of several stages are left out, which is conservative."
    }
  )
}

check_survey <- function(model, design, response) {
  lost <- c(
    if (!inherits(design, c("survey.design2", "svyrep.design"))) {
      paste0("class '", class(design)[1], "'")
    },
    if (!is.null(design$postStrata)) "calibration or post-stratification",
    if (!isFALSE(design$pps %||% FALSE)) "sampling without replacement (pps =)"
  )
  if (length(lost)) {
    refuse("argument", "The design's ", lost[1], " cannot be carried over. State a design of ",
           "weights, strata, ids and fpc alone, or calibrate one from as.svrepdesign().")
  }
  own <- model$call$weights
  if (!is.null(own) && !identical(own, quote(.survey.prob.weights))) {
    refuse("argument", "svyglm's own weights = cannot be carried over beside the design's.")
  }
  if (is_proportion(model, response)) {
    refuse("argument", "A proportion as svyglm's response cannot be carried over, since its ",
           "weights would be read as trials. Write cbind(events, failures).")
  }
}

# With a row outside the subset for each absent unit, a copy of one of its stratum's `rows`.
with_absent_units <- function(input, rows) {
  if (!length(rows)) {
    return(input)
  }
  n <- nrow(input$frame)
  labels <- make.unique(c(row.names(input$frame), rep("absent", length(rows))))
  frame <- input$frame[c(seq_len(n), rows), , drop = FALSE]
  if (!is.null(name <- input$roles$cluster)) {
    codes <- match(frame[[name]], unique(frame[[name]]))
    input$roles$cluster <- name <- if (name %in% all.vars(str2lang(input$text))) "unit" else name
    frame[[name]] <- c(codes[seq_len(n)], -seq_along(rows))
  }
  input$roles$subset <- make.unique(c(names(frame), "subpopulation"))[ncol(frame) + 1]
  frame[[input$roles$subset]] <- seq_len(nrow(frame)) <= n
  input$frame <- `row.names<-`(frame, labels)
  input
}

# `replicates$columns` are names or patterns of the columns of `data`, or else the weights.
with_replicates <- function(input, replicates, data) {
  if (is.null(replicates)) {
    return(input)
  }
  if (!is.list(replicates) || is.null(columns <- replicates[["columns"]])) {
    refuse("argument", 'replicates must be a list, such as list(columns = "rep*", type = "BRR").')
  }
  if (is.character(columns)) {
    found <- lapply(columns, function(name) {
      if (name %in% names(data)) name else grep(utils::glob2rx(name), names(data), value = TRUE)
    })
    if (!all(lengths(found))) {
      refuse("data", "The data has no column ", listed(columns[!lengths(found)]), ".")
    }
    values <- as.list(data)[unique(unlist(found))]
  } else {
    values <- as.list(as.data.frame(columns))
    names(values) <- paste0("replicate.", seq_along(values))
    columns <- "replicate.*"
  }
  if (!is.null(input$scope)) {
    kept <- match(row.names(input$frame), input$scope$labels)
    values <- lapply(values, function(own) {
      input$scope$take(own)[kept] %||% refuse("data", "The replicates must have the data's rows.")
    })
  }
  input$frame[names(values)] <- values
  replicates$columns <- if (length(columns) > 1) as.list(columns) else columns
  input$roles$replicates <- replicates
  input
}
