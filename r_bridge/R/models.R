# What a fitted model says: its formula, its family, its rows and their weights.

# The function that fits each class of model that can be carried over.
fitter_of <- function(kind) {
  switch(kind,
    lm = stats::lm, aov = stats::aov, glm = stats::glm, gam = mgcv::gam, bam = mgcv::bam,
    polr = MASS::polr, svyglm = , svrepglm = survey::svyglm, negbin = MASS::glm.nb,
    coxph = , coxph.penal = , coxph.null = , clogit = survival::coxph
  )
}

links <- c(
  gaussian = "identity", binomial = "logit", quasibinomial = "logit",
  poisson = "log", quasipoisson = "log", Gamma = "log"
)
# Arguments that state a part of the model for which there is nothing here.
lost_arguments <- c(
  paraPen = "Write a random effect as s(id, bs = \"re\").",
  H = "Fit the model without it.",
  rho = "Fit the model without it, and give time =.",
  tt = "For a covariate that changes with time, write Surv(start, stop, event).",
  istate = "Models of several states are not offered."
)
smoothing_arguments <- c("sp", "min.sp", "select", "gamma", "knots")

# `data` is where the user says that the variables are, and `caller` where else they may be.
# `quosures` are the user's arguments for the roles.
read_model <- function(model, data, quosures, caller) {
  check_arguments(model)
  family <- model_family(model)
  if (isTRUE(model[["nevent"]] == 0)) refuse("data", "The model's rows have no event.")
  formula <- model[["written"]] %||%
    stats::formula(if (inherits(model, "gam")) model else stats::terms(model))
  if (is.list(formula)) refuse("formula", "A gam of several formulas cannot be carried over.")
  env <- environment(formula) %||% caller
  if (inherits(model, "gam")) env <- caller  # mgcv has put the global one in its place
  present <- data %||% present_data(model, env, caller)
  data <- data %||% kept_data(model) %||% present
  frame <- model$model %||% refitted_frame(model, formula, data, env)
  response <- frame[[1]]
  if (family == "ordinal") frame[[1]] <- as.ordered(response)  # polr() takes the levels' order
  scope <- model_scope(model, frame, data, present, env)

  absorbed <- if (inherits(model, c("feols", "feglm"))) absorbed_of(formula)
  if (!is.null(absorbed)) formula <- without_absorbed(formula)
  formula[[3]] <- with_offsets(formula[[3]], model, frame)
  if (!is.null(absorbed)) formula[[3]] <- call("|", formula[[3]], absorbed)
  if (inherits(model, "clogit")) formula[[2]] <- formula[[2]][[3]]  # from Surv(1, case)
  if (family == "binomial" && nlevels(response) > 2) {
    formula[[2]] <- call("!=", formula[[2]], levels(response)[1])  # as glm() reads it
  }
  if (family == "ordinal" && !is.ordered(response) && is.call(formula[[2]])) {
    formula[[2]] <- call("as.ordered", formula[[2]])
  }
  if (family == "cox") check_ties(model, frame)
  design <- model_design(model, frame, quosures, data, scope)
  list(
    formula = formula, family = family, data = data, scope = scope, roles = design$roles,
    absent = design$absent, replicates = design$replicates,
    frame = frame, notes = c(design$notes, model_notes(model)),
    omitted = model$na.action %||% attr(frame, "na.action")
  )
}

model_notes <- function(model) {
  smoothing <- intersect(names(model$call), smoothing_arguments)
  is_usual <- function(own) is.character(own) && own %in% c("contr.treatment", "contr.poly")
  coded <- names(Filter(Negate(is_usual), model$contrasts))
  c(
    if (length(smoothing)) {
      paste0("The gam's ", listed(smoothing), " set its own smoothing, which is chosen anew here.")
    },
    if (inherits(model, "geeglm") && model$corstr != "independence") {
      paste0("The working correlation, ", model$corstr, ", is not used: its groups are clusters.")
    },
    if (is_negative_binomial(model[["family"]])) {
      "The negative binomial is taken as poisson, whose tests allow for any overdispersion."
    },
    contrasts_note(coded[!startsWith(as.character(coded), "C(")])
  )
}

is_negative_binomial <- function(family) {
  is.list(family) && startsWith(tolower(family$family[1]), "negative binomial")
}

is_proportion <- function(model, response) {
  is.numeric(response) && NCOL(response) == 1 && any(response > 0 & response < 1) &&
    inherits(model, c("glm", "glmer", "feglm")) && endsWith(model$family$family, "binomial")
}

# A subclass may hold anything, such as a penalty or a random effect, so only these are known.
check_class <- function(model) {
  kind <- class(model)[1]
  if (kind == "gam" && !inherits(model, "glm")) kind <- "gamm"
  if (inherits(model, "merMod") || kind %in% c("fixest", "geeglm", "mira") ||
        !is.null(fitter_of(kind))) {
    return()
  }
  remedy <- switch(kind,
    mlm = "Test one response at a time.",
    multinom = 'Use nn_fit() with family = "multinomial".',
    coxphms = "Models of several states are not offered. Test one cause at a time.",
    mipo = "Give the models that were pooled, from with().",
    fixest_multi = "Test one of its models at a time.",
    svycoxph = ,
    svyolr = "Use nn_fit() with weights =, strata = and cluster =.",
    aovlist = , gamm = , lme = ,
    glmmTMB = "Use nn_fit() with a formula such as y ~ x + (1 | id).",
    if (is.data.frame(model)) "The formula comes first, and the data second." else
      "Give a formula, or one of the models in ?nn_fit."
  )
  refuse("argument", "An object of class '", kind, "' cannot be carried over. ", remedy)
}

check_arguments <- function(model) {
  given <- names(without_nulls(as.list(model$call)))
  for (name in intersect(given, names(lost_arguments))) {
    refuse("argument", "The model's ", name, " = cannot be carried over. ", lost_arguments[[name]])
  }
}

model_family <- function(model) {
  if (inherits(model, "coxph")) {
    return(if (inherits(model, "clogit")) "binomial" else "cox")
  }
  if (inherits(model, "polr")) {
    if (model$method != "logistic") {
      refuse("argument", "polr's method '", model$method, "' cannot be carried over. Only ",
             'method = "logistic" is offered.')
    }
    return("ordinal")
  }
  if (is.list(model[["family"]])) family_name(model$family) else "gaussian"
}

# Of one of R's family objects.
family_name <- function(family) {
  name <- if (is_negative_binomial(family)) "poisson" else family$family[1]
  if (!name %in% names(links)) {
    refuse("argument", "The family '", name, "' cannot be carried over. Those offered are ",
           "gaussian, binomial, poisson, their quasi forms, and Gamma with the log link. The ",
           "tests of each allow for a variance other than the family's.")
  }
  if (family$link != links[[name]]) {
    refuse("argument", "The link '", family$link, "' cannot be carried over: whether an effect ",
           "is linear depends on it. Use family = ", name, '(link = "', links[[name]], '").')
  }
  tolower(sub("^quasi", "", name))
}

check_ties <- function(model, frame) {
  times <- unclass(frame[[1]])
  if (model$method == "efron" || !attr(frame[[1]], "type") %in% c("right", "counting")) {
    return()
  }
  strata <- frame[attr(stats::terms(model), "specials")$strata]
  events <- cbind(strata, times[, ncol(times) - 1])[times[, ncol(times)] == 1, , drop = FALSE]
  if (anyDuplicated(events)) {
    refuse("argument", "coxph's ties = \"", model$method, "\" cannot be carried over, and some ",
           'events are tied. Fit the model with ties = "efron".')
  }
}

offset_expression <- function(model) {
  if (is.language(model$call$offset)) model$call$offset else quote(`(offset)`)
}

# R keeps an offset wherever it stands, even after a minus.
with_offsets <- function(right, model, frame) {
  terms <- attr(frame, "terms")
  offsets <- as.list(attr(terms, "variables"))[-1][attr(terms, "offset")]
  if (!is.null(frame[["(offset)"]])) offsets <- c(offsets, call("offset", offset_expression(model)))
  node <- right
  added <- character()
  while (rlang::is_call(node, "+", 2)) {
    added <- c(added, text_of(node[[3]]))
    node <- node[[2]]
  }
  is_lacking <- !vapply(offsets, text_of, "") %in% c(added, text_of(node))
  if (!is.null(frame[["(offset)"]])) is_lacking[length(offsets)] <- TRUE
  Reduce(function(a, b) call("+", a, b), offsets[is_lacking], right)
}

model_design <- function(model, frame, quosures, data, scope) {
  column <- function(argument) {
    values <- frame[[paste0("(", argument, ")")]]
    if (!is.null(values)) as_role(model$call[[argument]], argument, values)
  }
  weights <- column("weights")
  chosen <- chosen_role(model, frame, weights, quosures, data, scope)
  if (inherits(model, "svyglm")) {
    return(survey_design(model, frame))
  }
  design <- if (any(weights$values != 1)) model_weights(model, frame, weights, chosen, data, scope)
  # coxph() takes its subjects as clusters where it gives a robust variance.
  cluster <- column("cluster") %||% if (!is.null(model$naive.var)) column("id")
  if (inherits(model, "geeglm")) cluster <- as_role(model$call$id, "id", model$id)
  clusters <- model[["clusters"]] %||% without_nulls(list(cluster = cluster))
  list(roles = c(design$roles, clusters), notes = design$notes)
}
