#' Screen many candidates
#'
#' Tests each of many candidates, such as genetic markers, given covariates that all of them share.
#' The covariates may have effects of any shape. The test is the asymptotic one of [nn_test()].
#' This is no mixed model: relatives need `cluster`.
#'
#' @inheritParams nn_fit
#' @inheritParams nn_test
#' @param formula The response and the shared covariates, as in [nn_fit()]. Write `y ~ 1` for none.
#' @param data A data frame.
#' @param cluster Equal values mark rows that depend on each other, such as one family's.
#' @param subset The rows to use, as in [lm()].
#' @param candidates The names of columns of `data`; a data frame or matrix; or the path of a
#'   Parquet file or folder, or of a `.bed`, `.pgen` or `.bgen` file.
#'   A candidate's missing values drop no row for any other.
#' @param hypotheses Any of `"association"`, `"nonlinearity"` and `"interaction"`.
#' @param id The column on which rows are matched: against the candidates' column of that name,
#'   or else their row names, or PLINK's IID. For several, give their names, as in
#'   `c("FID", "IID")`. A file needs it. Without it, rows pair by position, unless the row names or
#'   columns show that they do not go together.
#' @param sets Sets such as genes, which are then what is tested: a named list of candidates' names
#'   or of regions such as `"7:1200-5400"`, a data frame of sets and their members, or a file.
#' @param min_maf,max_maf,max_missing Leave out the markers whose minor allele's frequency lies
#'   beyond the first two, and any candidate that a larger share of the rows lacks.
#' @param ... For `plot()`, arguments of [plot.default()].
#' @return An object of class `nn_screen`. `as.data.frame()` has a row for each `hypothesis` and
#'   candidate `term`, with `n`, `estimate`, `se`, `pvalue`, `pvalue_adjusted`, and a `note` that
#'   says why a p-value is missing. `pvalue_line` tests the line alone, and `shape` has the most
#'   evidence. Markers have their alleles and `frequency`, and sets `n_markers`.
#'   `tidy()` has the same under broom's names. Its `inflation` is
#'   the genomic-control factor of each hypothesis.
#' @examples
#' set.seed(1)
#' people <- data.frame(age = runif(200, 20, 80))
#' markers <- matrix(rbinom(200 * 20, 2, 0.3), 200, dimnames = list(NULL, paste0("rs", 1:20)))
#' people$y <- sin(people$age / 10) + markers[, "rs7"] + rnorm(200)
#'
#' screen <- nn_screen(y ~ age, people, markers)
#' summary(screen)
#' plot(screen)
#' @export
nn_screen <- function(formula, data, candidates, ..., hypotheses = "association", adjust = "BH",
                      id = NULL, family = "gaussian", weights = NULL, frequency = NULL,
                      cluster = NULL, strata = NULL, time = NULL, offset = NULL, subset = NULL,
                      na.action = getOption("na.action"), dispersion = NULL, gam = "mgcv",
                      seed = NULL, checkpoint = NULL, n_jobs = NULL, executor = NULL,
                      progress = interactive(), sets = NULL, min_maf = 0, max_maf = 0.5,
                      max_missing = 1) {
  refuse_dots(...)
  if (!rlang::is_string(formula) && !inherits(formula, "formula")) {
    refuse("argument", "A screen takes a formula, such as y ~ age + sex, and then the data.")
  }
  data <- as_data(data)
  roles <- rlang::enquos(
    weights = weights, frequency = frequency, cluster = cluster, strata = strata, time = time,
    id = id
  )
  id <- id_names(roles$id, data)
  if (length(id)) roles$id <- NULL
  is_text <- is.character(candidates) && is.null(dim(candidates))
  is_path <- is_text && length(candidates) == 1 && !candidates %in% names(data) &&
    (grepl("/|[.](bed|pgen|bgen|parquet)$", candidates) ||
       any(file.exists(paste0(candidates, c("", ".bed", ".pgen", ".bgen")))))
  input <- formula_input(
    as_formula(formula, parent.frame()), data, roles, rlang::enquo(offset), rlang::enquo(subset),
    na.action, reserved = c(if (is_text) candidates, id)
  )
  id <- id %||% input$roles$id
  input$roles$id <- NULL
  kept <- match(row.names(input$frame), input$scope$labels)
  by_position <- list(rows = to_python(input$scope$rows[kept]))
  given <- if (is_path) list(path = as_path(candidates))
  if (is_text && !is_path) {
    given <- c(candidates_for_python(named_columns(data, candidates)), by_position)
  } else if (length(id)) {
    input$roles$id <- as.list(id)
    input$frame <- with_other_columns(input, id, kept)
  } else if (!is_path) {
    given <- c(by_position, list(beside = table_for_python(whole_table(data, input$scope$n))))
  }
  if (!is_text) given <- c(candidates_for_python(candidates), given)
  options <- as_options(
    hypotheses = as_hypotheses(hypotheses), adjust = as_adjustment(adjust),
    family = as_family(family), dispersion = dispersion, gam = gam, n_jobs = n_jobs,
    executor = executor, checkpoint = if (!is.null(checkpoint)) as_path(checkpoint),
    progress = flag(progress, "progress"), rng = as_seed(seed),
    sets = as_sets(sets), min_maf = min_maf, max_maf = max_maf, max_missing = max_missing
  )
  about <- python(
    "screens.screen",
    formula = input$text, data = table_for_python(input$frame), candidates = given,
    options = c(options, input$roles), notes = as.list(input$notes)
  )
  path <- tempfile()
  on.exit(unlink(path))
  python("calls.save", subject = about$python, path = path)
  # As its file has it, so that saveRDS() too keeps no identifier or value that a warning quotes.
  screen <- nn_load(path)
  screen$live <- live(about$python)
  screen
}

as_sets <- function(sets) {
  if (is.null(sets) || (rlang::is_string(sets) && is.null(names(sets)))) {
    return(if (!is.null(sets)) as_path(sets))
  }
  if (is.data.frame(sets) && ncol(sets) == 2) {
    sets <- split(sets[[2]], factor(sets[[1]], unique(sets[[1]])))
  }
  if (is.data.frame(sets) || !rlang::is_dictionaryish(sets)) {
    refuse("argument", "sets must be a list with a name for each, a data frame of sets and their ",
           "members, or a file.")
  }
  lapply(sets, function(members) as.list(as.character(members)))
}

named_columns <- function(data, names) {
  if (length(unknown <- setdiff(names, names(data)))) {
    refuse("data", "The data has no column ", listed(utils::head(unknown, 5)), ", which ",
           "candidates names.")
  }
  as.data.frame(data)[unique(names)]
}

# The names that `id` gives in quotes. No table of so few rows could be screened.
id_names <- function(quosure, data) {
  given <- evaluated(quosure, data, "id")
  if (is.character(given) && length(given) %in% 1:5) given
}

# Python decides which columns identify a row, as PLINK's FID does unasked.
with_other_columns <- function(input, id, kept) {
  names <- setdiff(c(id, input$scope$columns), c(names(input$frame), ""))
  others <- lapply(stats::setNames(nm = names), function(name) input$scope$value(as.name(name)))
  others <- lapply(Filter(is.atomic, without_nulls(others)), rows_of, kept)
  as_frame(c(input$frame, others), list(labels = attr(input$frame, "row.names")))
}

# Before any row or column is left out, for Python to check against the candidates.
whole_table <- function(data, n) {
  if (is.data.frame(data)) {
    return(data)
  }
  as_frame(Filter(function(values) NROW(values) == n, as.list(data)), list(labels = seq_len(n)))
}

candidates_for_python <- function(candidates) {
  if (length(dim(candidates)) != 2) {
    refuse("argument", "candidates must be names of columns, a data frame, a matrix or the path ",
           "of a file, not ", class(candidates)[1], ".")
  }
  if (!is.data.frame(candidates)) candidates <- as.matrix(candidates)
  labels <- attr(candidates, "row.names") %||% rownames(candidates) %||% seq_len(nrow(candidates))
  if (!is.numeric(candidates) && !is.logical(candidates)) candidates <- as.data.frame(candidates)
  columns <- if (is.data.frame(candidates)) as.list(candidates) else list()
  given <- list(table = table_for_python(as_frame(columns, list(labels = labels))))
  if (is.matrix(candidates)) {
    given$names <- to_python(colnames(candidates) %||% paste0("V", seq_len(ncol(candidates))))
    given$has_row_names <- !is.null(rownames(candidates))
    given$matrix <- array(as.double(candidates), dim(candidates))
  }
  given
}

new_screen <- function(about, bytes) {
  structure(class = "nn_screen", list(
    table = as_table(about$table), nobs = as.integer(about$nobs),
    inflation = unlist(about$inflation), bytes = bytes, live = live(about$python),
    text = python("screens.summary", found = about$python, top = 10)$text
  ))
}

#' @export
print.nn_screen <- function(x, ...) {
  writeLines(x$text)
  invisible(x)
}

#' @rdname nn_screen
#' @param object,x A screen.
#' @param top How many candidates to show for each hypothesis.
#' @export
summary.nn_screen <- function(object, top = 10, ...) {
  refuse_dots(...)
  found <- python("screens.summary", found = python_object(object), top = top)
  new_summary(found, tests = object$table, inflation = object$inflation)
}

#' @export
as.data.frame.nn_screen <- function(x, row.names = NULL, optional = FALSE, ...) x$table

#' @export
coef.nn_screen <- function(object, ...) {
  table <- object$table[!duplicated(object$table$term), ]
  stats::setNames(table$estimate, table$term)
}

#' @export
nobs.nn_screen <- function(object, ...) object$nobs

#' @export
tidy.nn_screen <- function(x, ...) {
  table <- x$table
  ours <- match(c("se", "pvalue", "pvalue_adjusted"), names(table))
  names(table)[ours] <- c("std.error", "p.value", "adj.p.value")
  as_tibble(table)
}

#' @export
glance.nn_screen <- function(x, ...) {
  inflation <- as.list(round(x$inflation, 3))
  names(inflation) <- paste0("inflation.", names(inflation))
  as_tibble(data.frame(inflation, n.candidates = length(unique(x$table$term)), nobs = x$nobs))
}

#' @rdname nn_screen
#' @param kind `"manhattan"` for each p-value in the candidates' order, or along the genome, with
#'   Bonferroni's line at 0.05; or `"qq"` for the p-values against those expected under the null.
#' @export
plot.nn_screen <- function(x, kind = "manhattan", ...) {
  draw <- switch(one_of(kind, c("manhattan", "qq"), "kind"),
    manhattan = draw_manhattan,
    qq = draw_quantiles
  )
  table <- x$table
  table$height <- -log10(pmax(table$pvalue, 1e-300))
  if (all(is.na(table$height))) refuse("data", "No candidate has a p-value: see its note.")
  theirs <- list(...)
  draw_panels(unique(table$hypothesis[!is.na(table$height)]), function(hypothesis) {
    ours <- list(main = paste("Tests of", hypothesis), font.main = 1, cex.main = 1,
                 mgp = c(2.1, 0.7, 0))
    draw(table[table$hypothesis == hypothesis, ], x$inflation[[hypothesis]], ours, theirs)
  })
  invisible(x)
}

# Of points that would cover each other, one.
are_apart <- function(x, y) {
  cell <- function(values) round(1500 * values / max(abs(values), 1e-300, na.rm = TRUE))
  !duplicated(cell(x) * 1e4 + cell(y))
}

draw_manhattan <- function(table, inflation, ours, theirs) {
  is_placed <- !is.null(table$chromosome) && !anyNA(table$position) && any(table$position > 0)
  chromosomes <- if (is_placed) unique(table$chromosome) else ""
  group <- if (is_placed) match(table$chromosome, chromosomes) else rep(1, nrow(table))
  x <- if (is_placed) as.numeric(table$position) else seq_len(nrow(table))
  if (is_placed) x <- x + cumsum(c(0, 1.03 * tapply(x, group, max)))[group]
  line <- -log10(0.05 / sum(!is.na(table$height)))
  open_plot(c(ours, list(
    xlim = range(x), ylim = c(0, 1.08 * max(line, table$height, na.rm = TRUE)),
    xaxt = if (is_placed) "n" else "s", xlab = if (is_placed) "Chromosome" else "Candidate",
    ylab = quote(-log[10](p))
  )), theirs)
  if (is_placed) graphics::axis(1, tapply(x, group, function(own) mean(range(own))), chromosomes)
  graphics::abline(h = line, lty = "dashed", col = "grey20")
  shown <- are_apart(x, table$height)
  shades <- colours[c(5, 1)][group %% 2 + 1]
  graphics::points(x[shown], table$height[shown], pch = 16, cex = 0.7, col = shades[shown])
  # A name that would touch a better one's is left out.
  best <- utils::head(order(-table$height), min(40, sum(table$height > line, na.rm = TRUE)))
  names <- shortened(table$term[best], 20)
  widths <- 1.1 * graphics::strwidth(names, cex = 0.8)
  named <- integer()
  for (i in seq_along(best)) {
    gaps <- abs(table$height[best[named]] - table$height[best[i]])
    are_level <- is_placed | gaps < 1.5 * graphics::strheight("A", cex = 0.8)
    are_near <- abs(x[best[named]] - x[best[i]]) < (widths[named] + widths[i]) / 2
    if (length(named) < 8 && !any(are_level & are_near)) named <- c(named, i)
  }
  for (i in named) {
    graphics::text(x[best[i]], table$height[best[i]], names[i], pos = 3, cex = 0.8, xpd = NA)
  }
}

draw_quantiles <- function(table, inflation, ours, theirs) {
  observed <- sort(table$height, decreasing = TRUE)
  count <- length(observed)
  expected <- -log10(seq_len(count) / (count + 1))
  ranks <- unique(round(count^seq(0, 1, length.out = 200)))
  band <- lapply(c(0.025, 0.975), function(p) -log10(stats::qbeta(p, ranks, count + 1 - ranks)))
  ours$main <- paste0(ours$main, "; inflation ", format(round(inflation, 2), nsmall = 2))
  open_plot(c(ours, list(
    xlim = c(0, expected[1]), ylim = c(0, max(observed, band[[1]])),
    xlab = quote("Expected" ~ -log[10](p)), ylab = quote("Observed" ~ -log[10](p))
  )), theirs)
  graphics::polygon(
    expected[c(ranks, rev(ranks))], c(band[[1]], rev(band[[2]])), col = "grey88", border = NA
  )
  graphics::abline(0, 1, col = "grey20")
  shown <- are_apart(expected, observed)
  graphics::points(expected[shown], observed[shown], pch = 16, cex = 0.7, col = colours[1])
}
