"""A saved result: the data, the findings, and all that the summary, plots and predictions need."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from .._analysis import Analysis
from .._comparison import COLUMNS, Comparison
from .._design import Design, make_design
from .._diagnostics import Baselines, dispersion
from .._engines import Engines
from .._engines.network import Network
from .._families import FAMILIES
from .._findings import Findings, Settings
from .._hypotheses import Question
from .._networks import ACTIVATIONS
from .._predictor import Predictor
from .._pvalues import Outcome
from .._study import Taming
from . import archive
from .inputs import describe_dataset, describe_network, restore_dataset, restore_network

MODELS = ("network", "lm", "gam")
SETTINGS = ("method", "n_resamples", "stop_after", "adjust")
ALL_SLOPES = 50  # with more terms than this, only the tested terms' slopes are worked out to save


def save_result(path: Path, analysis: Analysis, findings: Findings) -> None:
    design, comparison = analysis.design, analysis.comparison
    positions = list(range(len(design.terms)))
    if len(positions) > ALL_SLOPES:
        positions = sorted({q.positions[0] for q in findings.questions if not q.positions[1:]})
    is_papers = findings.settings.method == "permutation"
    content = {
        "data": describe_dataset(design.dataset),
        "family": design.family.name,
        "seed": analysis.seed,
        "gam": analysis.gam,
        "gam_description": analysis.gam_description,
        "engine": analysis.engines.name,
        "network": describe_network(analysis.chosen),
        "paper_network": describe_network(analysis.paper_network) if is_papers else None,
        "predictor": _describe_predictor(analysis.predictor),
        "explained": np.array([analysis.explained[model] for model in MODELS]),
        "gam_curves": analysis.gam_curves,
        "dispersion": np.array([analysis.baselines.dispersion]),
        "gam_warnings": analysis.baselines.warnings,
        "slopes": {"terms": positions, "values": analysis.slopes(positions)},
        "comparison": {
            "keys": comparison.table[COLUMNS[:3]].to_numpy().tolist(),
            "values": comparison.table[COLUMNS[3:]].to_numpy(),
            "warnings": comparison.warnings,
        },
        "run": {
            "settings": {
                "method": findings.settings.method,
                "n_resamples": findings.settings.n_resamples,
                "stop_after": findings.settings.stop_after,
                "adjust": findings.settings.adjust,
            },
            "engine": findings.engine,
            "package_version": findings.version,
            "warnings": findings.warnings,
            "tests": [
                {
                    "hypothesis": q.hypothesis,
                    "label": q.label,
                    "positions": q.positions,
                    "statistics": np.append(o.statistic, o.resampled),
                    "stopped": o.stopped,
                }
                for q, o in zip(findings.questions, findings.outcomes, strict=True)
            ],
        },
    }
    archive.write(path, "result", content)


def load_result(path: Path) -> tuple[Analysis, Findings]:
    with archive.reading(path, "result") as stored:
        design = make_design(restore_dataset(stored["data"]), FAMILIES[stored["family"]])
        network, run = restore_network(stored["network"]), stored["run"]
        explained = dict(zip(MODELS, stored["explained"].tolist(), strict=True))
        comparison, slopes = stored["comparison"], stored["slopes"]
        table = pd.DataFrame(comparison["keys"], columns=COLUMNS[:3])
        table[COLUMNS[3:]] = comparison["values"]
        predictor = _restore_predictor(stored["predictor"], design)
        if "dispersion" in stored:
            (spread,) = stored["dispersion"].tolist()
        else:  # the first release saved no GAM's, and the network's is at hand
            spread = dispersion(design, predictor.fitted, design.inputs.shape[1] + 1)
        known = {
            "predictor": predictor,
            "explained": explained,
            "baselines": Baselines(explained, spread, tuple(stored["gam_warnings"])),
            "gam_curves": stored["gam_curves"],
            "slopes": dict(zip(slopes["terms"], slopes["values"], strict=True)),
            "comparison": Comparison(table, tuple(comparison["warnings"])),
            "chosen": network,
        }
        if stored["paper_network"]:
            known["paper_network"] = restore_network(stored["paper_network"])
        engines, gam = Engines(stored["engine"]), (stored["gam"], stored["gam_description"])
        tests = run["tests"]
        findings = Findings(
            Settings.checked(*(run["settings"][key] for key in SETTINGS)),
            [Question(t["hypothesis"], t["label"], tuple(t["positions"])) for t in tests],
            [Outcome(float(t["statistics"][0]), t["statistics"][1:], t["stopped"]) for t in tests],
            run["engine"],
            run["package_version"],
            tuple(run["warnings"]),
        )
        return Analysis(design, network, *gam, engines, stored["seed"], known), findings


def _describe_predictor(predictor: Predictor) -> dict[str, Any]:
    network, layout = predictor.network, None
    if isinstance(network, Network):
        layout = {"sizes": network.sizes, "activation": network.activation, "free": network.free}
    clip = predictor.taming
    return {
        "network": layout,
        "weights": predictor.weights,
        "scale": predictor.scale,
        "line": predictor.line,
        "taming": clip
        and {
            "median": clip.median,
            "spread": clip.spread,
            "centre": clip.centre,
            "scale": clip.scale,
        },
        "fitted": predictor.fitted,
        "held_out": predictor.held_out,
    }


def _restore_predictor(stored: dict[str, Any], design: Design) -> Predictor:
    layout, network = stored["network"], None
    if layout:
        sizes, free = tuple(layout["sizes"]), layout["free"]
        # The fused kernel checks no bounds.
        shapes = {free.shape, stored["weights"].shape[1:], (Network.count_weights(sizes),)}
        fits = len(sizes) > 1 and min(sizes) > 0 and sizes[0] == design.inputs.shape[1]
        if len(shapes) > 1 or not fits or layout["activation"] not in ACTIVATIONS:
            raise ValueError("the network's weights do not suit its layout")
        network = Network(sizes, layout["activation"], np.zeros_like(free), free)
    clip = stored["taming"]
    return Predictor(
        network,
        stored["weights"],
        stored["scale"],
        stored["line"],
        clip and Taming(clip["median"], clip["spread"], clip["centre"], clip["scale"]),
        stored["fitted"],
        stored["held_out"],
    )
