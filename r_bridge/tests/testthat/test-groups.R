panel <- withr::with_seed(2, {
  data <- expand.grid(year = 2001:2012, firm = 1:30)
  own <- rnorm(30)[data$firm]
  data$x <- own + rnorm(360)
  data$z <- rnorm(360)
  data$w <- runif(360, 1, 2)
  data$y <- 0.5 * data$x + 0.3 * data$z + 2 * own + rnorm(360)
  data$count <- rpois(360, exp(0.3 * data$x + 0.3 * own))
  data$event <- rbinom(360, 1, plogis(data$x - own))
  data
})

test_that("feols gives its factors, weights and clusters", {
  model <- fixest::feols(y ~ x + z | firm + year, panel, weights = ~w, cluster = ~firm)
  fit <- quietly(nn_fit(model))
  expect_equal(fit$formula, "y ~ x + z | firm + year")
  expect_like(fit, coef(model), fixest::se(model))
  expect_equal(own_pvalues(model), fixest::pvalue(model), ignore_attr = TRUE)
  both <- quietly(nn_fit(fixest::feols(y ~ x | firm, panel, cluster = ~ firm + year)))
  expect_match(both$stated, 'cluster = c("firm", "year")', fixed = TRUE)
  expect_equal(quietly(nn_fit(y ~ x | firm, panel, cluster = ~ firm + year))$stated, both$stated)
  counts <- fixest::fepois(count ~ x | firm, panel, offset = ~ log(w), cluster = ~firm)
  expect_equal(seen(quietly(nn_fit(counts)))$offset, log(panel$w))
})

test_that("what fixest has and we lack is refused, and so is a table that has changed", {
  expect_refused(nn_fit(fixest::feols(y ~ 1 | firm | x ~ z, panel)), "instruments")
  expect_refused(nn_fit(fixest::feols(y ~ x | firm[z], panel)), "varying slopes")
  expect_refused(nn_fit(fixest::feols(y ~ x + i(year) | firm, panel)), "i()")
  data <- panel
  model <- fixest::feols(y ~ x | firm, data)
  data$x <- rev(data$x)
  expect_refused(nn_fit(model), "has changed")
  expect_equal(nobs(nn_fit(model, panel)), 360)
})

test_that("update() keeps absorbed factors, and a dot leaves them out", {
  fit <- nn_fit(y ~ . | firm, panel[c("y", "x", "z", "firm")])
  expect_equal(fit$term_names, c("x", "z"))
  expect_equal(update(fit, . ~ . - z)$formula, "y ~ x | firm")
  expect_equal(update(fit, . ~ . | . + year, data = panel)$formula, "y ~ x + z | firm + year")
  expect_equal(fitted(fit) + residuals(fit), panel$y, ignore_attr = TRUE)
  expect_null(seen(nn_fit(y ~ x | firm, panel, cluster = FALSE))$clusters)
})

test_that("lmer and a gam give their random effects", {
  model <- lme4::lmer(Reaction ~ Days + (Days | Subject), lme4::sleepstudy)
  fit <- quietly(nn_fit(model))
  expect_like(fit, lme4::fixef(model)[2], sqrt(vcov(model)[2, 2]))
  theirs <- as.data.frame(lme4::VarCorr(model))$sdcor[-3]
  expect_equal(nn_variance_components(fit)$sd, theirs, tolerance = 0.01)
  expect_named(fit$own_tests, "Days")
  smooths <- Reaction ~ Days + s(Subject, bs = "re") + s(Days, Subject, bs = "re")
  fit <- quietly(nn_fit(mgcv::gam(smooths, data = lme4::sleepstudy)))
  expect_equal(fit$formula, "Reaction ~ Days + (1 | Subject) + (0 + Days | Subject)")
  expect_equal(nobs(nn_fit(lme4::lmer(y ~ poly(x, 2) + (1 | firm), panel))), 360)
})

test_that("other families' random effects and GEE's groups are clusters", {
  fit <- nn_fit(lme4::glmer(event ~ x + (1 | firm), panel, binomial))
  expect_match(fit$notes, "averages over the population", all = FALSE)
  model <- geepack::geeglm(event ~ x, binomial, panel, id = firm)
  expect_like(nn_fit(model), coef(model)[2], sqrt(vcov(model)[2, 2]))
  expect_equal(quietly(nn_effects(model)), quietly(nn_effects(fit)))
  expect_equal(quietly(nn_fit(MASS::glm.nb(Days ~ Sex + Age, MASS::quine)))$family, "poisson")
})

test_that("clogit gives its matched sets", {
  withr::local_package("survival")
  model <- clogit(case ~ spontaneous + induced + strata(stratum), infert)
  expect_like(nn_fit(model), coef(model), sqrt(diag(vcov(model))))
  smaller <- update(nn_fit(model), . ~ . - induced)
  expect_equal(smaller$formula, "case ~ spontaneous + strata(stratum)")
})

test_that("a subpopulation keeps its design, from svyglm or from arguments", {
  utils::data("nhanes", package = "survey", envir = environment())
  design <- survey::svydesign(
    ~SDMVPSU,
    strata = ~SDMVSTRA, weights = ~WTMEC2YR, nest = TRUE, data = nhanes
  )
  few <- quote(race == 3 & agecat == "(59,Inf]")
  model <- survey::svyglm(HI_CHOL ~ RIAGENDR, eval(bquote(subset(design, .(few)))))
  fit <- quietly(nn_fit(model))
  stated <- quietly(eval(bquote(nn_fit(
    HI_CHOL ~ RIAGENDR, nhanes,
    weights = WTMEC2YR, strata = SDMVSTRA, cluster = SDMVPSU, subset = .(few)
  ))))
  expect_equal(quietly(nn_effects(fit)), quietly(nn_effects(stated)))
  expect_like(fit, coef(model)[2], sqrt(vcov(model)[2, 2]))
  expect_equal(names(fitted(fit)), names(fitted(model)))
})

test_that("svyglm gives its finite population and its replicates", {
  utils::data("api", package = "survey", envir = environment())
  design <- survey::svydesign(~1, strata = ~stype, weights = ~pw, fpc = ~fpc, data = apistrat)
  for (own in list(design, survey::as.svrepdesign(design))) {
    model <- survey::svyglm(api00 ~ ell, own)
    fit <- quietly(nn_fit(model))
    theirs <- subset(summary(quick_test(fit))$comparison, model == "svyglm")
    expect_equal(theirs$statistic, coef(summary(model))[2, 3], tolerance = 1e-3)
  }
  clustered <- survey::svydesign(~dnum, weights = ~pw, data = apiclus1)
  data <- cbind(apiclus1, rep = weights(survey::as.svrepdesign(clustered), "analysis"))
  given <- list(columns = "rep.*", type = "JK1")
  replicated <- quietly(nn_effects(api00 ~ ell, data = data, weights = pw, replicates = given))
  clustered <- quietly(nn_effects(api00 ~ ell, data = data, weights = pw, cluster = dnum))
  expect_equal(replicated$se, clustered$se, tolerance = 0.05)
})

test_that("mice's imputations are pooled as pool() does, and survive saveRDS()", {
  imputed <- mice::mice(mice::nhanes2, m = 5, seed = 1, printFlag = FALSE)
  models <- with(imputed, lm(chl ~ age + bmi))
  theirs <- summary(mice::pool(models))[-1, ]
  fit <- quietly(nn_fit(chl ~ age + bmi, imputed))
  expect_like(fit, theirs$estimate, theirs$std.error)
  expect_equal(seen(quietly(nn_fit(models)))$y, seen(fit)$y)
  expect_equal(nobs(quietly(nn_fit(chl ~ bmi, mice::complete(imputed, "long", TRUE)))), 25)
  expect_lt(df.residual(fit), 15)
  again <- unserialize(serialize(fit, NULL))
  expect_true(all(quietly(nn_means(again, "age"))$fmi > 0))
})
