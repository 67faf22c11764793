"""Effects, curves and shares as plain data; and the splines from which further ones can be had."""

from typing import Any

import numpy as np

from .._additive.curvatures import Kept
from .._estimates.analysis import Analysis
from .._estimates.bands import Curve
from .._estimates.curve_basis import CurveBasis
from .._estimates.effects import Effect
from .._means.estimand import Estimand, Means

NUMBERS = ("estimate", "se", "left", "pvalue", "doubt", "fmi")  # of an effect, before its limits


def describe_estimates(analysis: Analysis) -> dict[str, Any]:
    """All that have been worked out."""
    return {
        "effects": [
            {"term": term, "by": by, "rows": [_describe_effect(effect) for effect in own]}
            for (term, by), own in analysis.known_effects.items()
        ],
        "curves": [
            {"term": term, "by": by, **_describe_curve(curve)}
            for (term, by), curve in analysis.known_curves.items()
        ],
        "shares": [
            {"terms": key, "values": values} for key, values in analysis.known_shares.items()
        ],
    }


def describe_joint(analysis: Analysis) -> dict[str, Any]:
    """Those that have been worked out of what a multinomial response's outcomes share."""
    return {
        "means": [{"of": vars(key), **vars(own)} for key, own in analysis.known_means.items()],
        "interactions": [
            {"terms": key, "pvalue": np.array([pvalue])}
            for key, pvalue in analysis.known_interactions.items()
        ],
        "correlations": vars(analysis).get("correlations"),
    }


def restore_joint(stored: dict[str, Any], analysis: Analysis) -> None:
    for own in stored["means"]:
        key: Any = {
            name: tuple(x) if isinstance(x, list) else x for name, x in own.pop("of").items()
        }
        analysis.known_means[Estimand(**key)] = Means(**own)
    for own in stored["interactions"]:
        analysis.known_interactions[tuple(own["terms"])] = own["pvalue"].item()
    if stored["correlations"] is not None:
        analysis.correlations = stored["correlations"]


def describe_splines(analysis: Analysis) -> list[dict[str, Any]]:
    return [
        {"variable": at, "k": k, "bs": bs, "rows": rows, "matrix": matrix, "penalty": penalty}
        for (at, k, bs), (rows, matrix, penalty) in analysis.splines.items()
    ]


def restore_estimates(stored: dict[str, Any], analysis: Analysis) -> None:
    for own in stored["effects"]:
        analysis.known_effects[own["term"], own["by"]] = list(map(_restore_effect, own["rows"]))
    for own in stored["curves"]:
        analysis.known_curves[own["term"], own["by"]] = _restore_curve(own)
    for own in stored["shares"]:
        analysis.known_shares[tuple(own["terms"])] = own["values"]


def restore_splines(stored: list[dict[str, Any]], analysis: Analysis) -> None:
    for own in stored:
        kept = Kept(own["rows"], own["matrix"], own["penalty"])
        analysis.splines[own["variable"], own["k"], own["bs"]] = kept


def _describe_effect(effect: Effect) -> dict[str, Any]:
    numbers = np.append([getattr(effect, name) for name in NUMBERS], effect.limits)
    return {"contrast": effect.contrast, "group": effect.group, "numbers": numbers}


def _restore_effect(stored: dict[str, Any]) -> Effect:
    numbers, limits = np.split(stored["numbers"], [len(NUMBERS)])
    named = dict(zip(NUMBERS, numbers.tolist(), strict=True))
    return Effect(stored["contrast"], stored["group"], limits=limits.reshape(2, -1), **named)


def _describe_curve(curve: Curve) -> dict[str, Any]:
    basis = curve.basis
    return {
        "knots": basis.knots,
        "centre": basis.centre,
        "width": basis.width,
        "is_drawn_in": basis.is_compressed,
        "is_smooth": basis.is_smooth,
        "coefficients": curve.coefficients,
        "covariances": np.array([curve.sandwich, curve.pooled, curve.smoothing]),
        "df": curve.df,
        "working": curve.working,
        "imputed": curve.imputed,
    }


def _restore_curve(stored: dict[str, Any]) -> Curve:
    basis = CurveBasis(
        *(stored[k] for k in ("knots", "centre", "width", "is_drawn_in", "is_smooth"))
    )
    sandwich, pooled, smoothing = stored["covariances"]
    coefficients, df, working = stored["coefficients"], stored["df"], stored["working"]
    return Curve(basis, coefficients, sandwich, pooled, smoothing, df, working, stored["imputed"])
