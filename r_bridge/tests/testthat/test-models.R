library(survival)

test_that("a model gives its rows, weights and offsets", {
  data <- transform(trial, z = replace(z, 1:6, NA))
  model <- glm(count ~ log(x) + z + offset(log(t)), quasipoisson, data, w, g != "mid", offset = x)
  fit <- nn_fit(model)
  found <- seen(fit)
  expect_equal(found$y, unname(model$y))
  expect_equal(found$values$`log(x)`, model$model$`log(x)`)
  expect_equal(found$offset, model$offset)
  expect_equal(found$weights, unname(model$prior.weights))
  expect_equal(c(fit$family, fit$n_dropped), c("poisson", length(model$na.action)))
})

test_that("a model and its formula have the same p-values", {
  model <- glm(event ~ poly(x, 2) + g, binomial, trial, subset = z < 1.5)
  by_formula <- nn_fit(event ~ x + g, trial[trial$z < 1.5, ], "binomial", seed = 3)
  expect_identical(quick_test(model, seed = 3)$table, quick_test(by_formula)$table)
})

test_that("the weights of a proportion are its trials", {
  trials <- function(model) c(python_object(nn_fit(model))$`_analysis`$design$response$prior)
  data <- transform(trial, n = count + w)
  data$both <- cbind(data$count, data$w)
  expect_equal(trials(glm(count / n ~ x, binomial, data, weights = n)), data$n)
  expect_equal(trials(glm(cbind(count, n - count) ~ x, binomial, data)), data$n)
  expect_equal(trials(glm(both ~ x, binomial, data)), data$n)
})

test_that("a factor's first level is glm's failure, and a blank is a level", {
  model <- glm(g ~ x, binomial, trial)
  expect_equal(seen(nn_fit(model))$y, unname(model$y))
  expect_equal(nobs(nn_fit(lm(y ~ s, transform(trial, s = c("", "a", "b")[w])))), 80)
})

test_that("coxph gives its times, strata and clusters", {
  risk <- function(fit) python_object(fit)$`_analysis`$design$response$risk
  fit <- nn_fit(coxph(Surv(t, event + 1) ~ splines::ns(x, 2) + strata(g) + cluster(id), trial))
  expect_equal(seen(fit)$y, trial$event)
  expect_equal(seen(fit)$values$x, trial$x)
  expect_same_groups(seen(fit)$clusters, trial$id)
  expect_same_groups(as.vector(risk(fit)$strata), trial$g)

  times <- with(trial, Surv(t, t + x, event))
  fit <- nn_fit(coxph(times ~ z, trial, id = id, robust = TRUE))
  expect_equal(as.vector(risk(fit)$start), trial$t)
  expect_equal(as.vector(risk(fit)$stop), trial$t + trial$x)
  expect_same_groups(seen(fit)$clusters, trial$id)
})

test_that("svyglm gives its design", {
  data <- transform(trial, z = replace(z, 1:3, NA))
  design <- survey::svydesign(~id, strata = ~stratum, weights = ~t, data = data)
  fit <- quietly(nn_fit(survey::svyglm(y ~ poly(x, 2) + z, subset(design, id != 7))))
  kept <- data[data$id != 7 & !is.na(data$z), ]
  expect_equal(seen(fit)$values$x, kept$x)
  expect_equal(seen(fit)$weights, kept$t)
  expect_same_groups(seen(fit)$strata, kept$stratum)
  expect_same_groups(seen(fit)$clusters, kept$id)
  whole <- python_object(fit)$`_analysis`$design$dataset$sampling$whole
  expect_equal(unique(as.vector(whole$sizes)), 10) # the unit that the subset lacks still counts
  simple <- survey::svydesign(~1, weights = ~t, data = trial)
  expect_null(seen(nn_fit(survey::svyglm(event ~ x, simple, family = quasibinomial())))$clusters)
})

test_that("a model takes a cluster that it did not have", {
  model <- lm(y ~ x, trial, subset = z < 1)
  for (fit in list(nn_fit(model, cluster = id), nn_fit(model, cluster = trial$id[trial$z < 1]))) {
    expect_same_groups(seen(fit)$clusters, trial$id[trial$z < 1])
  }
  expect_refused(nn_fit(model, weights = w), "has its own weights")
})

test_that("a table that has changed since the fit is never used", {
  data <- trial
  logged <- lm(y ~ log(x) + z, data)
  curved <- lm(y ~ poly(x, 2), data)
  cox <- coxph(Surv(t, event) ~ x, data)
  data <- data[80:1, ]
  row.names(data) <- NULL
  expect_equal(seen(nn_fit(logged))$values$`log(x)`, log(trial$x))
  expect_refused(nn_fit(logged, cluster = id), "its data has changed")
  expect_refused(nn_fit(logged, cluster = "id"), "its data has changed")
  expect_refused(nn_fit(curved), "its data has changed")
  expect_refused(nn_fit(cox), "its data has changed")
  expect_equal(seen(nn_fit(curved, trial))$values$x, trial$x)
  expect_equal(seen(nn_fit(cox, trial))$values$x, trial$x)
})

test_that("a cluster goes with its own rows, or is refused, once the table has been sorted", {
  d <- original <- withr::with_seed(1, {
    id <- rep(1:30, each = 10)
    x <- rnorm(30)[id] + rnorm(300, sd = 0.3)
    data.frame(id, x, y = x + 2 * rnorm(30)[id] + rnorm(300), t = rexp(300))
  })
  models <- list(glm(y ~ x, data = d), lm(y ~ x, d), coxph(Surv(t) ~ x, d, model = TRUE))
  before <- d$id
  d <- d[order(d$y), ]
  after <- d$id
  for (model in models) {
    fits <- list(
      nn_fit(model, cluster = d$id), nn_fit(model, cluster = d[["id"]]),
      nn_fit(model, cluster = ~ d$id), nn_fit(model, cluster = original$id),
      nn_fit(model, cluster = paste(d$id)), nn_fit(model, cluster = id)
    )
    for (fit in fits) expect_same_groups(seen(fit)$clusters, original$id)
    expect_refused(nn_fit(model, cluster = before), "sorted or changed since the fit")
    expect_refused(nn_fit(model, cluster = after), "sorted or changed since the fit")
    expect_refused(nn_fit(model, cluster = "after"), "sorted or changed since the fit")
  }
  robust <- sqrt(sandwich::vcovCL(models[[1]], original$id, type = "HC3")["x", "x"])
  expect_gt(robust, 2 * sqrt(vcov(models[[1]])["x", "x"]))
  expect_equal(nn_effects(models[[1]], cluster = d$id, seed = 1)$se / robust, 1, tolerance = 0.3)

  row.names(d) <- NULL
  for (model in models) {
    expect_refused(nn_fit(model, cluster = d$id), "sorted or changed since the fit")
    expect_refused(nn_fit(model, time = d[["t"]]), "sorted or changed since the fit")
    expect_same_groups(seen(nn_fit(model, original, cluster = id))$clusters, original$id)
  }
  expect_same_groups(seen(nn_fit(models[[1]], cluster = id))$clusters, original$id)
})

test_that("a coxph is refused after any change of its columns, even one that leaves its fit", {
  changes <- list(
    list(Surv(t, event) ~ x + g, function(d) transform(d, g = factor(g, labels = rev(levels(g))))),
    list(Surv(t, event) ~ x, function(d) transform(d, x = x + 10)),
    list(Surv(t, event) ~ poly(x, 2), function(d) transform(d, x = 10 * x)),
    list(Surv(t, event) ~ x, function(d) transform(d, t = 365 * t))
  )
  for (change in changes) {
    data <- trial
    formula <- as.formula(deparse(change[[1]]))
    model <- coxph(formula, data)
    expect_equal(seen(nn_fit(model))$values$x, trial$x)
    data <- change[[2]](data)
    expect_refused(nn_fit(model), "its data has changed")
  }
})

test_that("offsets and strata are those that the model took as such", {
  models <- list(
    glm(count ~ x + stats::offset(log(t)), poisson, trial),
    mgcv::gam(count ~ s(x) + stats::offset(log(t)), poisson, trial),
    coxph(Surv(y + 9, event) ~ x + stats::offset(log(t)), trial)
  )
  for (model in models) {
    expect_true("stats::offset(log(t))" %in% names(coef(model)))
    found <- seen(nn_fit(model))
    expect_equal(unname(found$values), list(trial$x, log(trial$t)))
    expect_equal(found$offset, numeric(80))
  }
  model <- glm(count ~ x - offset(log(t)), poisson, trial)
  expect_equal(seen(nn_fit(model))$offset, model$offset)
  expect_length(seen(nn_fit(glm(count ~ x + strata(g), poisson, trial)))$levels[[2]], 3)

  expect_match(nn_fit(count ~ x + stats::offset(log(t)), trial, poisson)$notes, "is an offset here")
  expect_refused(nn_fit(count ~ x - offset(log(t)), trial, poisson), "cannot follow a minus")
})

test_that("an event's codes are settled before any row is left out", {
  data <- transform(trial, status = event + 1, gaps = replace(x, event == 1, NA))
  expect_equal(coxph(Surv(t, status) ~ x, data, subset = status == 1)$nevent, 0)
  expect_refused(nn_fit(Surv(t, status) ~ x, data, subset = status == 1), "no event")
  expect_refused(nn_fit(Surv(event = status, time = t) ~ gaps, data), "no event")
  expect_refused(nn_fit(Surv(t, t + x, status) ~ z, data, weights = 2 - status), "no event")
  expect_refused(nn_screen(Surv(t, status) ~ x, data, "z", subset = status == 1), "no event")
  expect_refused(nn_fit(coxph(Surv(t, status) ~ x, data, subset = status == 1)), "no event")
  expect_equal(unique(seen(nn_fit(Surv(t, status == 1) ~ x, data, subset = status == 1))$y), 1)
  expect_equal(unique(seen(nn_fit(Surv(t, status) ~ x, data, subset = status == 2))$y), 1)
})

test_that("a gam's smooths are read from what it has built", {
  with_size <- function(kk, kind) mgcv::gam(y ~ s(x, k = kk, bs = kind) + s(z), data = trial)
  read <- function(model) nn_fit(model)$formula
  gam <- function(formula, ...) mgcv::gam(formula, data = trial, ...)
  expect_no_error(read(with_size(5, "ps")))
  expect_equal(read(with_size(5, "ps")), 'y ~ s(x, k = 5, bs = "ps") + s(z)')
  expect_equal(read(gam(y ~ te(x, z, k = c(3, 5)))), "y ~ te(x, z, k = 5)")
  expect_equal(read(gam(y ~ ti(x) + ti(z) + ti(x, z, bs = "tp"))), "y ~ s(x) + s(z) + ti(x, z)")
  expect_equal(read(gam(y ~ s(x, z) + s(t, bs = "gp", fx = TRUE))), "y ~ te(x, z) + s(t)")
  expect_equal(read(gam(y ~ s(x, bs = "cc"))), 'y ~ s(x, bs = "cc")')
  # Its ends are not the data's, which Python's cycle would join.
  expect_equal(read(gam(y ~ s(x, bs = "cc"), knots = list(x = c(0, 4)))), "y ~ s(x)")
  expect_equal(nn_fit(y ~ te(x, z, k = c(3, 5)), trial)$formula, "y ~ te(x, z, k = 5)")
})

test_that("a model that was fitted inside a function is found", {
  fitted_within <- function(own) {
    list(lm(y ~ poly(x, 2), own), coxph(Surv(t, event) ~ x, own), mgcv::gam(y ~ s(x), data = own))
  }
  for (model in fitted_within(trial)) expect_equal(seen(nn_fit(model))$values$x, trial$x)
})

test_that("what cannot be carried over is refused by name", {
  gam <- mgcv::gam
  design <- function(...) survey::svydesign(~id, weights = ~t, data = trial, ...)
  totals <- data.frame(g = levels(trial$g), Freq = 1:3)
  models <- list(
    probit = glm(event ~ x, binomial("probit"), trial),
    inverse = glm(t ~ x, Gamma, trial),
    "'quasi'" = glm(count ~ x, quasi("log", "mu"), trial),
    intercept = lm(y ~ x - 1, trial),
    mlm = lm(cbind(y, z) ~ x, trial),
    rlm = MASS::rlm(y ~ x, trial),
    cloglog = MASS::polr(g ~ x, trial, method = "cloglog"),
    "'by'" = gam(y ~ s(x, by = g), data = trial),
    "smooths in a factor" = gam(y ~ s(x, g, bs = "fs", k = 4), data = trial),
    paraPen = gam(y ~ x + z, data = trial, paraPen = list(z = list(diag(1)))),
    "Cox PH" = gam(t ~ x, mgcv::cox.ph, trial, weights = event),
    "frailty(id)" = coxph(Surv(t, event) ~ x + frailty(id), trial),
    "tt =" = coxph(Surv(t, event) ~ tt(x), trial, tt = function(x, t, ...) x * t),
    breslow = coxph(Surv(w, event) ~ x, trial, ties = "breslow"),
    "post-stratification" = survey::svyglm(y ~ x, survey::postStratify(design(), ~g, totals)),
    "own weights" = survey::svyglm(y ~ x, design(), weights = w)
  )
  for (name in names(models)) expect_refused(nn_test(models[[name]]), name)
})

test_that("contrasts are set aside with a note, and no name claims them", {
  coded <- trial
  contrasts(coded$g) <- contr.sum(3)
  fits <- list(
    nn_fit(lm(y ~ C(g, base = 3), trial)), nn_fit(y ~ C(g, sum), trial), nn_fit(y ~ g, coded),
    nn_fit(lm(y ~ g, coded)), nn_fit(lm(y ~ g, trial, contrasts = list(g = "contr.sum")))
  )
  for (fit in fits) {
    expect_equal(sum(startsWith(fit$notes, "The contrasts of 'g'")), 1)
    expect_equal(seen(fit)$levels, list(g = levels(trial$g)))
  }
})

test_that("a table beside a model must be the model's", {
  model <- lm(y ~ x, trial)
  expect_equal(nobs(nn_fit(model, trial)), 80)
  expect_refused(nn_fit(model, trial[1:40, ]), "not the table that the model was fitted to")
  expect_refused(nn_effects(y ~ x, trial), "Name the table")
})
