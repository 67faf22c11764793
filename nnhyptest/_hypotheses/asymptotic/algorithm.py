"""The score tests, step by step. The numbers are those of docs/method.md."""

from collections import defaultdict

import numpy as np

from ..._base.columns import Columns
from ..._base.threads import stop_if_cancelled
from ..._null.lines import lines
from ..._null.sample import Sample
from ..nulls import fit_alone, fit_null
from ..outcome import Computed
from ..question import Question
from ..simes import simes
from . import blocks
from .directions import SHARES, directions, projected
from .imputed import pooled_by_kind


def outcome(question: Question, sample: Sample) -> Computed:
    """A multinomial response's pairs of levels have equal shares."""
    if question.is_unreplicated(sample.design):
        return Computed.of(1.0)
    tests = pooled_by_kind if sample.imputations else by_kind
    each = [combined(question, tests(own, question)) for own in sample.comparisons]
    return Computed.of(float(simes(np.array(each))))


def by_kind(sample: Sample, question: Question) -> dict[str, list[float]]:
    """The p-values of each kind of direction."""
    null, pvalues = fit_null(sample, question), defaultdict[str, list[float]](list)  # 1. Fit.
    if question.hypothesis == "association":  # 2. Test the effect.
        found = lines(sample, question.terms(sample.design))
        pvalues["effect"].append(found.pvalue)
        if question.is_of_lines(sample.design):
            return pvalues
        pvalues["line"].append(found.efficient)
        if tested := [term.block for term in question.terms(sample.design) if term.block]:
            bare = fit_alone(sample, question, "not at all")
            for kind, pvalue in (
                i for b in tested for i in blocks.block_pvalues(sample, bare, b).items()
            ):
                pvalues[kind].append(pvalue)
    for kind, block, n_more in directions(sample, question, null):  # 3. Score further directions.
        stop_if_cancelled()
        left, are_left = projected(sample, null, block)
        if not len(scores := (left := left[are_left]) @ null.observed):
            continue
        pvalues[kind] += null.reference.pvalues(left, scores).tolist() + [1.0] * n_more
        if question.is_pair and kind == "products" and len(scores) > 1:
            # Half goes to all pairs of levels at once.
            joint = null.reference.joint_pvalue(Columns.of(left.T), scores)
            pvalues[kind] += [joint] * len(scores)
    return pvalues


def combined(question: Question, pvalues: dict[str, list[float]]) -> float:
    """4. Each kind's share is split evenly among its directions."""
    of_kinds = blocks.SHARES if "all_lines" in pvalues else SHARES[question.kind]
    shares = [of_kinds[kind] / len(own) for kind, own in pvalues.items() for _ in own]
    return float(simes(np.concatenate([*pvalues.values()]), np.array(shares))) if shares else 1.0
