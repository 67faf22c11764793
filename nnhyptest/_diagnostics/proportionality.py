"""A warning where hazards are far from proportional, by Grambsch and Therneau's score test."""

import numpy as np
from scipy import special

from .._base.arrays import Array
from .._base.bases import ranks
from .._base.messages import Message
from .._design.responses import Censored
from .._null.sample import Sample

# A term's log hazard ratio, for two deviations or between levels, changes by the first from the
# earliest event to the latest; and the second bounds the chance of as much in some term.
FAR, RARELY = 0.5, 0.01


def about_hazards(sample: Sample, eta: Array) -> list[Message]:
    response = sample.design.response
    if not isinstance(response, Censored):
        return []
    risk, hazards, changing = response.risk, response.profiling(eta), []
    times = ranks(risk.stop[risk.events]) / len(risk.events)
    weights = response.row_weights[risk.events]
    for term in sample.design.single_terms:
        lines = sample.lines(term).T / (1 if term.levels[2:] else 2)
        means = hazards.means(lines)
        variances = np.maximum(hazards.means(lines**2) - means**2, 1e-12)
        information = weights[:, None] * variances
        late = times[:, None] - times @ information / information.sum(axis=0)
        scores = weights @ (late * (lines[risk.events] - means))
        tiny = np.finfo(float).tiny
        chi_squares = scores**2 / np.maximum(weights @ (late**2 * information), tiny)
        pvalues = special.chdtrc(1, chi_squares) * len(scores) * len(sample.design.terms)
        is_far = abs(scores) > FAR * (late**2 * information).sum(axis=0)
        if (is_far & (pvalues < RARELY)).any():
            changing.append(term.name)
    if not changing:
        return []
    return [
        Message(
            "hazards_not_proportional",
            "The hazards are far from proportional in {terms}.",
            "Tests and effects are of an average over time, in which effects can cancel.",
            "Analyse early and late follow-up apart, or adjust by strata().",
            terms=changing,
        )
    ]
