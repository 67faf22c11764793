"""A saved result: the data, the findings, and all that the summary, plots and predictions need."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from .._comparison.comparison import COLUMNS, Comparison
from .._design import Design, make_design
from .._design.families import FAMILIES
from .._diagnostics.diagnostics import Baselines
from .._engines import Engines
from .._engines.network import Network
from .._engines.settings import ACTIVATIONS
from .._estimates.analysis import Analysis
from .._estimates.fitted_network import FittedNetwork
from .._estimates.imputed import analysis_of_all
from .._hypotheses.findings import Findings
from .._null.soft_clip import SoftClip
from . import archive
from .estimates import (
    describe_estimates,
    describe_joint,
    describe_splines,
    restore_estimates,
    restore_joint,
    restore_splines,
)
from .findings import describe_findings, restore_findings
from .inputs import describe_dataset, describe_network, restore_dataset, restore_network
from .messages import describe_messages, restore_messages
from .migrations import upgraded_result

MODELS = ("network", "lm", "gam")
# With more terms than the first, only the tested terms' slopes and effects are worked out to save.
# With more than the second, curves and shares are saved only if they have been asked for.
ALL_SLOPES, ALL_CURVES = 50, 12


def save_result(path: Path, analysis: Analysis, findings: Findings) -> None:
    design, comparison = analysis.design, analysis.comparison
    positions = list(range(len(design.single_terms)))
    if len(positions) > ALL_SLOPES:
        positions = sorted({q.positions[0] for q in findings.questions if q.is_single(design)})
    parts = [_describe_part(part, positions) for part in analysis.parts.values()]
    is_papers = findings.settings.method == "permutation"
    content = {
        "data": describe_dataset(design),
        "family": design.family.name,
        "seed": analysis.seed,
        "gam": analysis.gam,
        "gam_description": analysis.gam_description,
        "engine": analysis.engines.name,
        "network": describe_network(analysis.chosen),
        "paper_network": describe_network(analysis.paper_network) if is_papers else None,
        **_describe_fit(analysis),
        **describe_joint(analysis),
        **(parts[0] if "" in analysis.parts else {"outcomes": parts}),
        "splines": describe_splines(analysis),
        "comparison": {
            "keys": comparison.table[COLUMNS[:3]].to_numpy().tolist(),
            "values": comparison.table[COLUMNS[3:]].to_numpy(),
            "warnings": describe_messages(comparison.warnings),
            "is_quasi": comparison.is_quasi,
            "has_sandwich": comparison.has_sandwich,
            "coefficients": [
                {"term": term, "values": own} for term, own in comparison.coefficients.items()
            ],
        },
        "imputations": [
            {
                "data": describe_dataset(own.design),
                "splines": describe_splines(own),
                "predictors": [
                    _describe_fitted(part.fitted_network) for part in own.parts.values()
                ],
            }
            for own in analysis.imputations[1:]
        ],
        "run": describe_findings(findings),
    }
    archive.write(path, "result", content)


def load_result(path: Path) -> tuple[Analysis, Findings]:
    with archive.reading(path, "result") as content:
        stored = upgraded_result(content)
        design, *others = (
            make_design(restore_dataset(own["data"]), FAMILIES[stored["family"]])
            for own in (stored, *stored["imputations"])
        )
        network = restore_network(stored["network"])
        comparison = stored["comparison"]
        table = pd.DataFrame(comparison["keys"], columns=COLUMNS[:3])
        table[COLUMNS[3:]] = comparison["values"]
        engines, gam = Engines(stored["engine"]), (stored["gam"], stored["gam_description"])
        analysis = analysis_of_all([design, *others], network, *gam, engines, stored["seed"])
        analysis.chosen = network
        analysis.comparison = Comparison(
            table,
            restore_messages(comparison["warnings"]),
            comparison["is_quasi"],
            comparison["has_sandwich"],
            {own["term"]: own["values"] for own in comparison["coefficients"]},
        )
        restore_splines(stored["splines"], analysis)
        for part, own in zip(
            analysis.parts.values(), stored.get("outcomes", [stored]), strict=True
        ):
            _restore_part(own, part)
        _restore_imputations(stored["imputations"], analysis)
        _restore_fit(stored, analysis)
        restore_joint(stored, analysis)
        if paper_network := restore_network(stored["paper_network"]):
            analysis.paper_network = paper_network
        return analysis, restore_findings(stored["run"])


def _describe_part(analysis: Analysis, positions: list[int]) -> dict[str, Any]:
    analysis.effects(positions)
    if len(analysis.design.terms) <= ALL_CURVES:
        analysis.curves(positions)
        analysis.shares((term.position,) for term in analysis.design.terms)
    return {
        "predictor": _describe_fitted(analysis.fitted_network),
        "gam_curves": analysis.gam_curves,
        "slopes": {"terms": positions, "values": analysis.slopes(positions)},
        "estimates": describe_estimates(analysis),
    }


def _restore_imputations(stored: list[dict[str, Any]], analysis: Analysis) -> None:
    """The first is the analysis' own."""
    for own, imputation in zip(stored, analysis.imputations[1:], strict=True):
        restore_splines(own["splines"], imputation)
        for part, fitted in zip(imputation.parts.values(), own["predictors"], strict=True):
            part.fitted_network = _restore_fitted(fitted, part.design)
    for part in analysis.parts.values() if stored else ():
        part.imputations[0].fitted_network = part.fitted_network


def _describe_fit(analysis: Analysis) -> dict[str, Any]:
    return {
        "explained": np.array([analysis.explained[model] for model in MODELS]),
        "dispersion": np.array([analysis.baselines.dispersion]),
        "gam_warnings": describe_messages(analysis.baselines.warnings),
        "checks": [
            {"terms": terms, "warnings": describe_messages(found)}
            for terms, found in analysis.known_warnings.items()
        ],
    }


def _restore_fit(stored: dict[str, Any], analysis: Analysis) -> None:
    (spread,) = stored["dispersion"].tolist()
    analysis.explained = dict(zip(MODELS, stored["explained"].tolist(), strict=True))
    analysis.baselines = Baselines(
        analysis.explained, spread, restore_messages(stored["gam_warnings"])
    )
    for check in stored["checks"]:
        analysis.known_warnings[tuple(check["terms"])] = restore_messages(check["warnings"])


def _restore_part(stored: dict[str, Any], analysis: Analysis) -> None:
    slopes = stored["slopes"]
    analysis.fitted_network = _restore_fitted(stored["predictor"], analysis.design)
    analysis.gam_curves = stored["gam_curves"]
    analysis.known_slopes = dict(zip(slopes["terms"], slopes["values"], strict=True))
    restore_estimates(stored["estimates"], analysis)


def _describe_fitted(fitted: FittedNetwork) -> dict[str, Any]:
    network, layout = fitted.network, None
    if isinstance(network, Network):
        layout = {"sizes": network.sizes, "activation": network.activation, "free": network.free}
    clip = fitted.soft_clip
    return {
        "network": layout,
        "weights": fitted.weights,
        "scale": fitted.scale,
        "line": fitted.line,
        "taming": clip
        and {
            "median": clip.median,
            "spread": clip.spread,
            "centre": clip.centre,
            "scale": clip.scale,
        },
        "fitted": fitted.fitted,
        "held_out": fitted.held_out,
    }


def _restore_fitted(stored: dict[str, Any], design: Design) -> FittedNetwork:
    layout, network = stored["network"], None
    if layout:
        sizes, free = tuple(layout["sizes"]), layout["free"]
        # The fused kernel checks no bounds.
        shapes = {free.shape, stored["weights"].shape[1:], (Network.count_weights(sizes),)}
        fits = len(sizes) > 1 and min(sizes) > 0 and sizes[0] == design.n_inputs
        if len(shapes) > 1 or not fits or layout["activation"] not in ACTIVATIONS:
            raise ValueError("the network's weights do not suit its layout")
        network = Network(sizes, layout["activation"], np.zeros_like(free), free)
    clip = stored["taming"]
    return FittedNetwork(
        network,
        stored["weights"],
        stored["scale"],
        stored["line"],
        clip and SoftClip(clip["median"], clip["spread"], clip["centre"], clip["scale"]),
        stored["fitted"],
        stored["held_out"],
    )
