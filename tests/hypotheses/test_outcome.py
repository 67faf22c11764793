"""P-values that are counted from resamples, and may stop early."""

import numpy as np
import pytest

from nnhyptest._hypotheses.outcome import Resampled


@pytest.fixture(scope="module")
def null_outcomes():
    """Under the null, the data's statistic is exchangeable with its resamples'."""
    values = np.random.default_rng(1).random((20_000, 1000))
    return [Resampled.counted(row[0], row[1:], 50) for row in values]


@pytest.mark.parametrize("alpha", [0.001, 0.01, 0.05, 0.1, 0.25, 0.5])
def test_stopped_pvalues_keep_their_level(alpha, null_outcomes):
    """Four standard errors: correct code fails 1 time in 16,000."""
    level = np.mean([outcome.pvalue <= alpha for outcome in null_outcomes])
    assert level == pytest.approx(alpha, abs=4 * np.sqrt(alpha * (1 - alpha) / 20_000))


def test_a_null_term_costs_a_fifth(null_outcomes):
    assert np.mean([len(o.resampled) for o in null_outcomes]) == pytest.approx(200, rel=0.05)


@pytest.mark.parametrize("truth", [0.02, 0.3])
def test_the_monte_carlo_error_is_the_spread_of_the_pvalue(truth):
    draws = np.random.default_rng(2).random((2000, 999))
    outcomes = [Resampled.counted(1 - truth, row, 50) for row in draws]
    spread = np.std([outcome.pvalue for outcome in outcomes])
    assert np.mean([outcome.pvalue_se for outcome in outcomes]) == pytest.approx(spread, rel=0.12)
