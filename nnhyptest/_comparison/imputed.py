"""The classical tests of several imputations, pooled."""

from dataclasses import replace

import numpy as np

from .._base.messages import merged
from .._design import Design
from .._null import rubin
from .comparison import Comparison


def pooled_comparison(design: Design, each: list[Comparison]) -> Comparison:
    """One coefficient is pooled by Rubin's rules, and any other test by D2. The statistics and
    their degrees of freedom are means."""
    keys, numbers = ["hypothesis", "term", "model"], ["statistic", "df", "pvalue"]
    index = each[0].table.set_index(keys).index
    values = np.array([own.table.set_index(keys).reindex(index)[numbers] for own in each])
    shared = set.intersection(*(set(own.coefficients) for own in each))
    coefficients = {at: np.array([own.coefficients[at] for own in each]) for at in sorted(shared)}
    single = {
        design.terms[at].name: own.ravel() for at, own in coefficients.items() if own[0].size == 1
    }
    table = each[0].table.copy()
    table[numbers] = values.mean(axis=0)
    table["pvalue"] = [
        float(rubin.pooled_pvalues(single[term], pvalues))
        if model == "lm" and term in single and not np.isnan(pvalues).any()
        else rubin.pooled_test(pvalues, np.maximum(df.mean(), 1))
        for (_, term, model), (_, df, pvalues) in zip(index, values.transpose(1, 2, 0), strict=True)
    ]
    means = {at: own.mean(axis=0) for at, own in coefficients.items()}
    warnings = merged(warning for own in each for warning in own.warnings)
    return replace(each[0], table=table, warnings=warnings, coefficients=means)
