#' Fit a neural network, ready for testing
#'
#' `nn_fit()` reads a formula and a table, or a model that you have fitted, and checks them. Each
#' network is trained when it is first needed, so this is quick.
#'
#' @section The formula:
#' Every term on the right is an input of the network, which may learn any function of them. The
#' formula also states an additive *working model*, from which each test's null model starts.
#'
#' | Term | In the working model |
#' |---|---|
#' | `x`, `log(x)`, `poly(x, 2)`, `ns(x)` | A smooth, or a line if it has few values |
#' | `lin(x)` | A line |
#' | `s(x, k = 5, bs = "tp")` | A smooth; by default `k = 10` and `bs = "cr"` |
#' | `factor(g)`, or a factor, text or logical column | A factor |
#' | `a:b`, `a * b`, `te(a, b)`, `ti(a, b)` | An interaction, with both main effects |
#' | `offset(log(t))` | An offset |
#' | `strata(g)` | With `Surv()`, a baseline hazard for each group; with `binomial`, matched sets |
#' | `y ~ x \| firm + year` | Absorbed factors; with `binomial`, a conditional likelihood |
#' | `block("e*")`, `block(a, b, c)`, a matrix | Many columns as one term, under a ridge penalty |
#' | `(1 + t \| id)`, `s(id, bs = "re")` | Random effects, whose groups are the clusters |
#'
#' The response may be `Surv(time, event)`, `Surv(start, stop, event)` or
#' `cbind(events, failures)`. Terms of one variable, as in `x + I(x^2)`, are tested together. As in
#' [lm()], a term may use your own variables and functions.
#'
#' @section A fitted model:
#' An `lm`, `aov`, `glm`, `glm.nb`, `gam`, `bam`, `coxph`, `clogit`, `polr`, `svyglm`, `lmer`,
#' `glmer`, `feols`, `feglm` or `geeglm` gives its terms, rows, family, offset, groups and clusters
#' or design. So do the models that mice's `with()` has fitted to each imputation. Only a Gaussian
#' response keeps a mixed model's estimates: those of a `glmer` become averages over the population.
#' Weights carry over thus:
#'
#' | Model | Its weights become |
#' |---|---|
#' | `polr`, or a binomial or Poisson `glm`, on a table of factors with counts | `frequency` |
#' | A binomial model of a proportion | Its trials |
#' | Any other | `weights` |
#'
#' In a table of factors each row is a different cell, as from `as.data.frame(table(...))`. A note
#' says how whole-number weights were read. For the other reading, name them as `frequency` or
#' `weights`.
#'
#' `cluster`, `strata` and `time` may be added. If the model's table has been sorted or changed
#' since the fit, they must be its columns, since a loose vector could be in either order.
#'
#' What cannot be carried over is refused by name: another family or link, no intercept, crossed
#' random effects, a frailty, `tt()`, a smooth's `by`, ties other than Efron's, instruments, and a
#' survey's calibration unless it is in replicate weights.
#'
#' The summary has the model's own tests, as `yours`. Its other classical models are fitted anew,
#' one with a line and one with a smooth for each number.
#'
#' @param formula A formula, or a fitted model.
#' @param data A data frame, such as a tibble or a data table. Or multiple imputations, as
#'   mice's `mids` or a list of data frames, whose analyses are pooled. With a fitted model it is
#'   needed only if the model's own cannot be found.
#' @param family `"gaussian"`, `"binomial"`, `"poisson"`, `"gamma"` (with the log link), `"cox"`,
#'   `"ordinal"` or `"multinomial"`, or a [family] such as `binomial`. Counts and trials may be
#'   overdispersed. `Surv()` and `cbind()` set the family.
#' @param weights Sampling or precision weights, whose scale does not matter. For a binomial
#'   proportion they are its trials. This and the next four may each be a bare column, its name as
#'   text, a formula such as `~id`, or a vector.
#' @param frequency Counts of identical rows.
#' @param cluster Equal values mark rows that depend on each other, such as one subject's.
#'   `~firm + year` gives two that cross. By default they are the groups of any random effects, or
#'   of the first absorbed factor with ten levels that is no year or date; `FALSE` declines those.
#' @param strata A survey's strata.
#' @param time The order of a time series; with `cluster`, each cluster's own. Without either,
#'   rows that are clearly like their neighbours are taken as a series, unless this is `FALSE`.
#' @param offset An offset, on the link scale.
#' @param subset The rows to use, as in [lm()]. A survey keeps the design of its whole table.
#' @param na.action What to do with incomplete rows: [na.omit], [na.exclude], [na.fail] or a
#'   function of your own.
#' @param network [nn_mlp()] or [nn_nam()]. The default test then rests on its resamples alone.
#'   Leave it out for the networks with which that test was calibrated.
#' @param gam The library for additive models, `"mgcv"` or `"statsmodels"`.
#' @param engine What trains the networks: `"auto"`, `"fused"` or `"torch"`.
#' @param device `"cpu"` or `"cuda"`.
#' @param seed A whole number, which gives the results that Python's `rng` does. By default it is
#'   0, so the same call gives the same table. [set.seed()] has no effect on it.
#' @param dispersion Of counts or trials in independent rows: 1 trusts the Poisson or binomial
#'   variance, as [glm()] does. By default each row tells its own, which a table of few rows does
#'   poorly. A fitted `glm` does not set it.
#' @param cause With competing risks, the code in `Surv(time, status)` of the event whose hazard is
#'   tested. 0, or a word such as "censored", is censored, and all other codes compete.
#' @param fpc A column of the number of clusters in each stratum's population, or of the fraction
#'   that was sampled.
#' @param replicates Replicate weights, in place of strata and clusters: a list of their `columns`,
#'   as names with `*` for any text or as a matrix, and their `type`, `rho`, `scale` or `rscales` as
#'   for [survey::svrepdesign()].
#' @param lonely For a stratum with one cluster: `"fail"`, `"adjust"`, `"average"`, `"certainty"` or
#'   `"remove"`, as in the survey package.
#' @return An object of class `nn_fit`, which has these [methods][nn_fit-methods]. Errors have the
#'   class `nnhyptest_error`, and warnings `nnhyptest_warning`.
#' @seealso [nn_test()], [nn_effects()], [plot.nn_fit()]
#' @examples
#' fit <- nn_fit(Ozone ~ Wind + Temp, airquality, subset = Month > 5, seed = 1)
#' fit
#'
#' nn_fit(glm(breaks ~ wool + tension, poisson, warpbreaks))
#' @export
nn_fit <- function(formula, data = NULL, family = "gaussian", weights = NULL, frequency = NULL,
                   cluster = NULL, strata = NULL, time = NULL, offset = NULL, subset = NULL,
                   na.action = getOption("na.action"), network = NULL, gam = "mgcv",
                   engine = "auto", device = "cpu", seed = NULL, dispersion = NULL,
                   cause = NULL, fpc = NULL, replicates = NULL,
                   lonely = getOption("survey.lonely.psu", "fail")) {
  roles <- rlang::enquos(
    weights = weights, frequency = frequency, cluster = cluster, strata = strata, time = time,
    fpc = fpc
  )
  caller <- parent.frame()
  if (rlang::is_string(formula) || inherits(formula, "formula")) {
    formula <- as_formula(formula, caller)
    offset <- rlang::enquo(offset)
    subset <- rlang::enquo(subset)
    input <- of_imputations(as_imputations(data) %||% list(as_data(data)), function(table) {
      own <- formula_input(formula, table, roles, offset, subset, na.action)
      with_replicates(own, replicates, table)
    })
    input$family <- as_family(family)
  } else {
    own <- c("family", "offset", "subset", "na.action", "fpc", "replicates")
    check_class(formula)
    if (length(given <- intersect(names(match.call()), own))) {
      refuse("argument", "A fitted model has its own ", given[1], ". Change that in the model, ",
             "or give a formula.")
    }
    models <- if (inherits(formula, "mira")) formula$analyses else list(formula)
    input <- of_imputations(models, function(model) {
      model_input(model, as_data(data), roles, caller)
    })
  }
  if (!is.null(network) && !inherits(network, "nn_network")) {
    refuse("argument", "network must be nn_mlp() or nn_nam(), or be left out.")
  }
  options <- as_options(
    family = input$family, network = unclass(network), gam = gam, engine = engine,
    device = device, rng = as_seed(seed) %||% 0, dispersion = dispersion
  )
  options$cause <- as_options(cause = cause)$cause
  if (is_survey(input$roles)) options$lonely <- as_options(lonely = lonely)$lonely
  recipe <- list(
    formula = input$text, data = input$frame, options = c(without_nulls(options), input$roles),
    notes = as.list(input$notes), is_seeded = !is.null(seed), n_omitted = input$n_omitted
  )
  for_new_data <- input[intersect(c("computed", "env", "padding", "model"), names(input))]
  fit <- new_fit(fit_from(recipe), recipe, for_new_data, match.call())
  if (!is.null(input$model) && is.data.frame(input$frame)) {
    fit$own_tests <- tryCatch(
      own_tests(input$fitted, input$model_frame, fit$term_names),
      error = function(error) {
        caution("The model's own tests are left out of the summary: ", conditionMessage(error))
        NULL
      }
    )
  }
  # For update(). Its environment would go into a saved object.
  if (inherits(formula, "formula")) fit$written <- call("~", formula[[2]], formula[[3]])
  fit
}

# The input of the first, with all their frames if there are several.
of_imputations <- function(each, input_of) {
  inputs <- lapply(each, input_of)
  first <- inputs[[1]]
  if (length(inputs) > 1) {
    if (length(unique(lapply(inputs, function(own) own[c("text", "roles")]))) > 1) {
      refuse("data", "The imputations do not have the same terms. Make each term a column.")
    }
    first$frame <- lapply(inputs, function(own) own$frame)
  }
  first
}

as_formula <- function(formula, env) {
  if (is.character(formula)) {
    # Text is taken as a formula only if that is all it is, so that none of it runs on the way.
    parsed <- tryCatch(str2lang(formula), error = function(error) NULL)
    if (!rlang::is_call(parsed, "~")) {
      refuse("formula", deparse1(formula), " is not a formula, such as y ~ x1 + s(x2).")
    }
    formula <- stats::as.formula(parsed, env)
  }
  if (length(formula) != 3) refuse("formula", "The formula needs a response left of the '~'.")
  formula
}

as_family <- function(family) {
  if (is.function(family)) family <- family()
  if (identical(family, "Gamma")) family <- stats::Gamma()  # to glm(), that has the inverse link
  if (inherits(family, "family")) family_name(family) else family
}

as_seed <- function(seed) {
  if (!is.null(seed) && (!rlang::is_scalar_integerish(seed, finite = TRUE) || seed < 0)) {
    refuse("argument", "seed must be a whole number from 0 up, not ", deparse1(seed), ".")
  }
  seed
}

read_roles <- function(roles, data, scope) {
  roles <- with_crossed(roles, data)
  without_nulls(Map(role_column, names(roles), roles, MoreArgs = list(data, scope)))
}

# For Python: time = FALSE and cluster = FALSE, which name no column.
declined_roles <- function(roles, data) {
  is_declined <- function(role) isFALSE(evaluated(roles[[role]], data, role))
  list(time = FALSE, cluster = FALSE)[c(is_declined("time"), is_declined("cluster"))]
}

formula_input <- function(formula, data, roles, offset, subset, na.action, reserved = NULL) {
  scope <- formula_scope(formula, data, subset)
  inside <- NULL
  # Only a fit has an fpc. Its survey keeps the rows outside the subset, whose clusters count.
  if (!is.null(roles$fpc) && is_survey(Filter(Negate(rlang::quo_is_null), roles))) {
    if (!identical(scope$rows, seq_len(scope$n))) {
      values <- seq_len(scope$n) %in% scope$rows
      inside <- list(subset = as_role(rlang::quo_get_expr(subset), "subset", values))
      scope <- formula_scope(formula, data, NULL)
    }
  }
  if (!is.null(shift <- role_column("offset", offset, data, scope))) {
    # The argument may see variables that the formula does not, or be a vector without a name.
    written <- rlang::quo_get_expr(offset)
    if (!is.language(written) || !identical(scope$value(written), shift$values)) {
      written <- as.name(shift$name)
      value <- scope$value
      scope$value <- function(node) if (identical(node, written)) shift$values else value(node)
    }
    formula[[3]] <- call("+", formula[[3]], call("offset", written))
  }
  declined <- declined_roles(roles, data)
  roles <- c(read_roles(roles, data, scope), inside)
  input <- translate(formula, scope, roles, reserved)
  input$roles <- c(input$roles, declined)
  input$notes <- c(input$notes, formula_weights_note(roles, input$leaves, data, scope))
  input$scope <- scope

  # Python drops incomplete rows itself, and says which columns lost them.
  action <- match.fun(na.action %||% stats::na.omit)
  if (identical(action, stats::na.exclude)) {
    input$padding <- as.character(scope$labels)
  } else if (!identical(action, stats::na.omit)) {
    input$frame <- action(input$frame)
  }
  input
}

model_input <- function(model, data, roles, caller) {
  check_class(model)
  model <- as_classic(model, data)
  read <- read_model(model, data, roles, caller)
  scope <- read$scope
  if (!is.null(data) && !scope$is_whole) {
    refuse("data", "data is not the table that the model was fitted to. For other rows, fit the ",
           "model to them, or give a formula.")
  }
  declined <- declined_roles(roles, read$data)
  roles <- Filter(Negate(rlang::quo_is_null), roles[c("cluster", "strata", "time")])
  for (role in intersect(names(roles), names(read$roles))) {
    refuse("argument", "The model has its own ", role, ".")
  }
  input <- translate(read$formula, scope, c(read$roles, read_roles(roles, read$data, scope)))
  input$roles <- c(input$roles, declined)
  input$notes <- unique(c(input$notes, read$notes))
  if (inherits(read$omitted, "exclude")) {
    input$padding <- names(stats::naresid(read$omitted, stats::setNames(nm = scope$labels)))
  }
  input <- with_replicates(with_absent_units(input, read$absent), read$replicates, NULL)
  c(input, list(
    fitted = model, family = read$family, model = scope$model, model_frame = read$frame,
    n_omitted = length(read$omitted)
  ))
}

#' Networks of your own
#'
#' `nn_mlp()` is a fully connected network, whose defaults are those of Mandel and Barnett's paper.
#' `nn_nam()` is a neural additive model, a small network for each term, which cannot test for an
#' interaction. Several values of a setting ask for tuning on a validation split.
#'
#' @param hidden The units in each hidden layer. `c(20, 10)` is two layers, and `list(20, 10)` is
#'   two candidates of one layer. Each setting that is left out has the Python package's default.
#' @param activation `"sigmoid"`, `"tanh"` or `"silu"`.
#' @param optimizer `"sgd"` or `"adam"`.
#' @param epochs Passes over the data.
#' @param learning_rate The first epoch's rate, for standardised data.
#' @param decay The rate is multiplied by this after each epoch.
#' @param l2 The weight decay.
#' @param batch_size Rows in a step.
#' @return A specification for the `network` of [nn_fit()].
#' @examples
#' nn_fit(mpg ~ wt + hp, mtcars, network = nn_mlp(hidden = c(8, 4), epochs = 50))
#' @export
nn_mlp <- function(hidden = NULL, activation = NULL, optimizer = NULL, epochs = NULL,
                   learning_rate = NULL, decay = NULL, l2 = NULL, batch_size = NULL) {
  new_network("mlp", as.list(environment()))
}

#' @rdname nn_mlp
#' @export
nn_nam <- function(hidden = NULL, activation = NULL, optimizer = NULL, epochs = NULL,
                   learning_rate = NULL, decay = NULL, l2 = NULL, batch_size = NULL) {
  new_network("nam", as.list(environment()))
}

new_network <- function(kind, settings) {
  settings <- lapply(without_nulls(settings), unname)
  if (!is.null(hidden <- settings$hidden)) {
    settings$hidden <- lapply(if (is.list(hidden)) hidden else list(hidden), as.list)
  }
  structure(c(list(kind = kind), settings), class = "nn_network")
}
