"""Families whose likelihood is not a sum over rows of one mean. `responses/` works those out."""

import numpy as np

from ..._base.arrays import Array
from ..._base.text import listed
from ..terms import Term
from .binomial import Binomial
from .poisson import Poisson


class Cox(Poisson):
    """Given the baseline hazard, each row's event is a Poisson count."""

    name, r_name, ratio_name, linear_name = "cox", "cox.ph", "hazard ratio", "coxph"
    link_words = "log hazard"
    has_dispersion, knows_variances, is_glm = False, True, False

    def about_term(self, term: Term, y: Array) -> list[str]:
        if not term.levels:
            return []
        counts = np.bincount(term.values, y)
        if not (empty := [name for name, n in zip(term.levels, counts, strict=True) if not n]):
            return []
        return [
            f"{term.name!r} has no event at {listed(empty)}, so a hazard ratio is 0 or infinite. "
            "Distrust the coxph and gam p-values, or merge rare levels."
        ]


class _OfLevels(Binomial):
    knows_variances, is_glm, has_levels = False, False, True

    def is_turned(self, y: Array) -> bool:
        return False

    def is_separated(self, y: Array, eta: Array) -> bool:
        return False


class Ordinal(_OfLevels):
    name, r_name, linear_name, link_words = "ordinal", "ocat", "polr", "cumulative logit"

    def about_term(self, term: Term, y: Array) -> list[str]:
        if not term.levels:
            return []
        means = np.bincount(term.values, y) / np.bincount(term.values)
        if not (pure := [n for n, m in zip(term.levels, means, strict=True) if m in (0, y.max())]):
            return []
        return [
            f"At {listed(pure)} of {term.name!r} the response is always at one end, so an odds "
            "ratio is 0 or infinite. Distrust the polr and gam p-values, or merge rare levels."
        ]


class Multinomial(_OfLevels):
    name, linear_name, ratio_name = "multinomial", "multinom", "relative risk ratio"

    def about_term(self, term: Term, y: Array) -> list[str]:
        n_cells = len(term.levels) * (y.max() + 1)
        if not term.levels or len(np.unique(term.values + len(term.levels) * y)) == n_cells:
            return []
        return [
            f"Some level of {term.name!r} lacks one of the outcomes, so a ratio is 0 or infinite. "
            "Distrust the multinom and gam p-values, or merge rare levels."
        ]


COX, ORDINAL, MULTINOMIAL = Cox(), Ordinal(), Multinomial()
