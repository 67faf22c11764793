"""A new reference distribution is one class, and its place in `Steps.references`."""

import numpy as np
import pytest
import statsmodels.formula.api as smf
from scipy import stats
from support import fitted, normals, score_pvalue

from nnhyptest._null.reference import REFERENCES, Reference
from nnhyptest._null.sample import Steps
from nnhyptest._screening.null import SharedNull

DEVIATION = 3


class Normal(Reference):
    """Noise of a known `DEVIATION`."""

    row_variances = None

    @classmethod
    def of(cls, residuals, whitening):
        if residuals.response.family.is_least_squares:
            return cls(residuals, whitening, residuals.eta, residuals.weights)

    def pvalues(self, directions, scores, *, is_fitted=False):
        return stats.chi2.sf(scores**2 / self.variances(directions), 1)

    def joint_pvalue(self, directions, scores, *, is_fitted=False):
        covariance = self.pooled(directions.dense.T)
        return stats.chi2.sf(scores @ np.linalg.solve(covariance, scores), len(scores))

    def variances(self, directions):
        return np.diag(self.pooled(directions))

    def contributions(self, directions):
        return DEVIATION * directions

    def pooled(self, directions):
        return self.sandwich(directions)

    def draw(self, rng, count):
        return rng.normal(0, DEVIATION, (count, len(self.eta)))


DATA = normals().eval("y = 0.4 * a + noise")


def with_normal(formula, **options):
    fit = fitted(formula, DATA, **options)
    fit._analysis.steps = Steps(references=(Normal, *REFERENCES))
    return fit


def test_it_reaches_the_test_and_the_interval():
    fit, slope = with_normal("y ~ lin(a)"), smf.ols("y ~ a", DATA).fit().params["a"]
    error = DEVIATION / DATA.a.std(ddof=0) / np.sqrt(len(DATA))
    row, pvalue = fit.effects().iloc[0], 2 * stats.norm.sf(slope / error)
    assert [row.lower, row.upper] == pytest.approx(
        stats.norm.interval(0.95, slope, error), rel=0.01
    )
    assert [row.pvalue, score_pvalue(fit, "a")] == pytest.approx([pvalue] * 2, rel=0.01)
    assert fit.slopes().se[0] == pytest.approx(error, rel=0.01)


def test_it_reaches_the_default_test_and_the_band():
    ours, usual = with_normal("y ~ a + b"), fitted("y ~ a + b", DATA)
    pvalues = [
        f.test("association", terms="a", n_resamples=31).table.pvalue[0] for f in (ours, usual)
    ]
    assert pvalues[0] > 1e-4 and pvalues[1] < 1e-8
    assert ours.curve("a").se.median() > 2 * usual.curve("a").se.median()


def test_it_reaches_a_screen():
    null = SharedNull.of(with_normal("y ~ b")._analysis.sample)
    assert isinstance(null.noise.reference, Normal) and isinstance(null.plain.reference, Normal)


def test_one_that_does_not_suit_is_passed_over():
    formula, options = "I(y > 0) ~ a", {"family": "binomial"}
    assert (
        with_normal(formula, **options).effects().equals(fitted(formula, DATA, **options).effects())
    )
