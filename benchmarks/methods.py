"""One p-value for one data set, by each method that a study compares."""

import numpy as np
import statsmodels.api as sm

from nnhyptest._additive import mgcv_backend
from nnhyptest._additive.model import own_components, working_model
from nnhyptest._additive.statsmodels_backend import statsmodels_family
from nnhyptest._comparison.comparison import with_curvature
from nnhyptest._hypotheses import HYPOTHESES, Resampled, questions
from nnhyptest._hypotheses.asymptotic import algorithm as asymptotic
from nnhyptest._hypotheses.simes import simes
from nnhyptest._hypotheses.wild import algorithm as wild_test
from nnhyptest._null.lines import lines
from nnhyptest._running.tasks import Stretch, resample


def network_pvalues(fit, hypothesis, terms, method="wild", n_resamples=39):
    """A test stops as soon as it can no longer reject at 0.05, which changes no verdict there."""
    settings = {"n_resamples": n_resamples, "stop_after": (n_resamples + 1) // 20, "n_jobs": 1}
    result = fit.test(hypothesis, terms=terms, method=method, diagnostics=False, **settings)
    return result.table.pvalue.tolist()


def our_pvalues(fit, hypothesis, terms):
    """From one null model: the default test's, the asymptotic test's, and that of ``lin(x)``.

    The default test stops as soon as its verdict at 0.05 is certain, and only that is right.
    """
    sample = fit._analysis.sample
    (question,) = questions(sample.design, hypothesis, terms, HYPOTHESES)
    computed, line = asymptotic.outcome(question, sample).pvalue, np.nan
    if hypothesis == "association":
        each = [lines(own, question.terms(own.design)).pvalue for own in sample.comparisons]
        line = float(simes(np.array(each)))
    return _default_pvalue(sample, question, fit._analysis.learner, computed), computed, line


def _default_pvalue(sample, question, learner, computed):
    share = 1 if learner else sum(wild_test.networks_shares(sample, question).values())
    if (share < 1 and (alone := 1 - (1 - computed) ** (1 / (1 - share))) <= 0.05) or not share:
        return alone
    n_resamples = 39 if learner else 999
    stop_after = max(1, int((1 - 0.95**share + 1e-9) * (n_resamples + 1)))
    width = sample.engines.of(learner and learner.network).width
    stretch = Stretch(range(n_resamples + 1), width, None, stop_after)
    resampler = wild_test.prepare(question, learner, sample)
    values = resample(sample, resampler, stretch)[: n_resamples + 1]
    wild = Resampled.counted(values[0], values[1:], stop_after, resampler.scores)
    return max(wild.pvalue, 0.051 * wild.stopped)


def gam_pvalue(fit, hypothesis, name):
    """As `Fit.compare` has it, but always by bam(), which is several times faster than gam()."""
    design = fit._analysis.design
    (term,) = (term for term in design.terms if term.name == name)
    model = working_model(design)
    (component,) = (
        component for component in model.components if component.terms == {term.position}
    )
    if hypothesis == "nonlinearity":
        model, component = with_curvature(design, model, [term]), own_components(design, term)[1]
    return mgcv_backend.MgcvFit(model.standardised(), large=True).test(component).pvalue


def lm_pvalue(fit, name):
    design = fit._analysis.design
    (term,) = (term for term in design.terms if term.name == name)
    family = statsmodels_family(design.family)
    model = sm.GLM(
        design.response.y, sm.add_constant(design.inputs.dense), family, design.response.offset
    ).fit()
    tested = np.eye(len(model.params))[np.add(term.columns, 1)]
    return float(model.wald_test(tested, use_f=design.family.is_least_squares, scalar=True).pvalue)
