"""Functions of the other terms along which a null model's error would pass for an effect."""

from typing import NamedTuple

import numpy as np

from .._base.arrays import Array
from .._base.bases import products
from .._design import Term
from . import misspecification
from .misspecification import degree
from .null_model import NullFit, most_relevant
from .sample import GivenOthers, Sample
from .units import effective_count

SHARE = 0.5  # rough functions for each independent unit; a test loses as much of its information
UNITS_FOR_A_PRODUCT = 8  # a pair's test takes at most one product for so many units


class Controls(NamedTuple):
    """A score loses the share `strength` of its part along these ``(functions, rows)``."""

    functions: Array
    strength: Array | float = 1.0


def along_fit(fit: NullFit, x: GivenOthers) -> list[Controls]:
    """x's fit by the others. Undersmoothed fits hold some of x's noise, and so cost power."""
    roughness = degree(fit.gains.on_additive)
    return [Controls(x.expected(fit.gains)), Controls(x.undersmoothed, roughness * x.strengths)]


def of_blocks(sample: Sample, terms: tuple[Term, ...], x: GivenOthers) -> list[Controls]:
    """A ridge shrinks a block's effect on both the response and x, and what it leaves of the two
    would pass for an effect. So as far as x can be predicted, a score loses the components."""
    strength, most = degree(x.explained * sample.units.count), int(SHARE * sample.units.count)
    tested = {term.position for term in terms}
    blocks = [t.block for t in sample.design.terms if t.block and t.position not in tested]
    return [Controls(b.scores.T[b.n_leading : most // len(blocks)], strength) for b in blocks]


def rough(sample: Sample, fit: NullFit, x: GivenOthers, others: Array) -> Controls:
    """Many functions of the `others`, chosen without a look at the term."""
    strength = misspecification.doubt(fit.gains, x.gains) * sample.steps.protects
    if not strength or others.shape[1] < 2:
        return Controls(others.T[:0], 0.0)
    fitted, scores = fit.fitted - fit.response.offset, fit.response.scores(fit.held_out)
    few = most_relevant(others, fitted, scores, misspecification.MOST_INPUTS)
    count = max(1, int(SHARE * min(sample.units.count, effective_count(fit.gam.weights))))
    return Controls(misspecification.rough_functions(others[:, few], count), strength)


def of_pair(sample: Sample, a: GivenOthers, b: GivenOthers, others: Array) -> Controls:
    """Products of a or b with what may stand in for its partner, the closest first."""
    most, found = max(2, sample.units.count // UNITS_FOR_A_PRODUCT), []
    for own, partner in ((a, b), (b, a)):
        correlations = abs(partner.inputs @ others).max(axis=0) / (others.std(axis=0) + 1e-6)
        closest = others.T[np.argsort(-correlations, kind="stable")]
        stand_ins = np.vstack([partner.fitted, closest])[:most]
        found.append(products(stand_ins, own.inputs[:most])[: most // 2])
    return Controls(np.vstack(found))
