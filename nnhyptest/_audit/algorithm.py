"""An audit's estimates and its test of support, and the fits in which its other test is made."""

from dataclasses import replace
from functools import partial

import numpy as np

from .._base.arrays import Array
from .._base.messages import Message
from .._design import Design, Response
from .._diagnostics import diagnostics
from .._estimates.analysis import Analysis
from .._hypotheses.simes import simes
from . import support
from .findings import ModelCurve
from .predictor import Predictor
from .reliance import curve_and_slope, reliance

# A model that leaves less than this share of what ours leave may have seen these rows.
TOO_GOOD = 0.25
Groups = list[tuple[int, ...]]


def relied_on(
    predictor: Predictor, analysis: Analysis, groups: Groups
) -> tuple[Array, list[ModelCurve]]:
    """``(groups, 2)``, the reliance and the slope; and the curve of each single term."""
    design, rows, curves = analysis.design, [], []
    for group in groups:
        first, *more = terms = [design.terms[at] for at in group]
        size = reliance(predictor, design, terms, analysis.sample.key.child("reliance", *group))
        slope = np.nan
        if not more and not first.block:
            values, slope = curve_and_slope(predictor, design, first)
            curves.append(ModelCurve(first.name, first.levels, values, first.kind == "date"))
        rows.append((size, slope))
    return np.array(rows), curves


def supported(
    predictor: Predictor,
    analysis: Analysis,
    groups: Groups,
    n_jobs: int | None,
    progress: bool | None,
) -> Array:
    """The model is called in this thread alone. Directions and a response's levels have equal
    shares."""
    sample, jobs = analysis.sample, []
    each = [tuple(analysis.design.terms[at] for at in group) for group in groups]
    analysis.on_threads([partial(sample.given_others, own) for own in each], n_jobs, progress)
    for group, terms in zip(groups, each, strict=True):
        parts = support.split(predictor, sample, terms, sample.key.child("donors", *group))
        for response, own in zip(predictor.responses, parts, strict=True):
            test = partial(support.pvalue, sample.with_response(response, terms), terms)
            jobs += [partial(test, direction) for direction in own]
    pvalues = analysis.on_threads(jobs, n_jobs, progress)
    return simes(np.reshape(pvalues, (len(groups), -1)))


def beside_model(predictor: Predictor, analysis: Analysis) -> list[Analysis]:
    """For each of its responses, a fit with the model as the offset."""
    found = []
    for response, link in zip(predictor.responses, predictor.links(predictor.fitted), strict=True):
        design = replace(analysis.design, response=replace(response, offset=link))
        own = Analysis(
            design, None, analysis.gam, analysis.gam_description, analysis.engines, analysis.seed
        )
        own.sample = replace(analysis.sample, design=design, shared=analysis.sample.fits_by_others)
        found.append(own)
    return found


def explained(predictor: Predictor, design: Design) -> float:
    """R-squared, or the share of the deviance."""
    links = predictor.links(predictor.fitted)
    if len(links) > 1:
        chances = np.take_along_axis(predictor.fitted, design.response.y.astype(int)[None], 0)[0]
        weights, levels = design.response.row_weights, design.response.y.astype(int)
        flat = (np.bincount(levels, weights) / weights.sum())[levels]
        return float(
            1 - weights @ np.log(chances.clip(0.5 / len(levels))) / (weights @ np.log(flat))
        )
    response: Response = predictor.responses[0]
    return float(1 - response.deviance(links[0]) / response.deviance(response.flat))


def about_model(share: float, analysis: Analysis) -> list[Message]:
    ours = max(0, *diagnostics.as_in_r(analysis.baselines.explained, analysis.design).values())
    if share < 0:
        return [
            Message(
                "model_fits_badly",
                "On these rows the model predicts worse than the response's mean does.",
                "Its inputs may have another order or scale, or it may predict another response.",
                "Pass a function of the table that gives this response's mean.",
            )
        ]
    if 1 - share >= TOO_GOOD * (1 - ours):
        return []
    return [
        Message(
            "not_held_out",
            "The model explains {share:.2f} of these rows, and ours at most {ours:.2f}.",
            "If it was trained on them, any term that it uses will seem supported.",
            "Use rows that it has not seen.",
            share=share,
            ours=ours,
        )
    ]
