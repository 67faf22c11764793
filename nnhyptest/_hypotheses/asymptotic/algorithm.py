"""The score tests, step by step. The numbers are those of docs/method.md."""

from collections import defaultdict

import numpy as np

from ..._null.sample import Sample
from ..nulls import fit_alone
from ..outcome import Computed
from ..question import Question
from ..simes import simes
from . import blocks
from .directions import SHARES
from .scoring import Scoring


def outcome(question: Question, sample: Sample) -> Computed:
    """A multinomial response's pairs of levels have equal shares."""
    if question.is_unreplicated(sample.design):
        return Computed.of(1.0)
    each = [combined(question, by_kind(own, question)) for own in sample.comparisons]
    return Computed.of(float(simes(np.array(each))))


def by_kind(sample: Sample, question: Question) -> dict[str, list[float]]:
    """The p-values of each kind of direction."""
    pvalues = defaultdict[str, list[float]](list)
    scoring = Scoring.fitted(sample, question)  # 1. Fit the null.
    if question.hypothesis == "association":  # 2. Test the effect.
        pvalues["effect"].append(scoring.line_pvalue(is_weighted=False))
        if question.is_of_lines(sample.design):
            return pvalues
        pvalues["line"].append(scoring.line_pvalue(is_weighted=True))
        if tested := [term.block for term in question.terms(sample.design) if term.block]:
            bare = fit_alone(sample, question, "not at all")
            for own in tested:
                for kind, pvalue in blocks.block_pvalues(sample, bare, own).items():
                    pvalues[kind].append(pvalue)
    for kind, block, n_passed_over in scoring.projected_directions():  # 3. Score further ones.
        pvalues[kind] += scoring.pvalues(block) + [1.0] * n_passed_over
        if question.is_pair and kind == "products" and (count := len(block[0])) > 1:
            pvalues[kind] += [scoring.joint_pvalue(block)] * count  # half goes to all at once
    return pvalues


def combined(question: Question, pvalues: dict[str, list[float]]) -> float:
    """4. Each kind's share is split evenly among its directions."""
    of_kinds = blocks.SHARES if "all_lines" in pvalues else SHARES[question.kind]
    shares = [of_kinds[kind] / len(own) for kind, own in pvalues.items() for _ in own]
    return float(simes(np.concatenate([*pvalues.values()]), np.array(shares))) if shares else 1.0
