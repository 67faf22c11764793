"""Level and coverage for grouped and incomplete data, beside R's fixest and the complete rows.

It can be resumed. `--scaling` times a long panel instead.
"""

import resource
import time

import numpy as np
import pandas as pd

import nnhyptest as nh

from . import harness, methods
from .grouped_designs import DESIGNS, EFFECTS, INCOMPLETE, MAIN, PANELS

PEERS = 200


def _fit(design, seed, effect, *more):
    return nh.fit(**design(np.random.default_rng(seed), effect, *more), rng=seed % 2**32)


def _default(fit, hypothesis="association"):
    return methods.our_pvalues(fit, hypothesis, ["x1"])


def level(name, seed):
    """The default test of association, and the effect's own test."""
    default, _, line = _default(_fit(DESIGNS[name], seed, 0.0))
    return [default, line]


def shapes(name, seed):
    """The default tests of nonlinearity and of interaction, beside a line."""
    fit = _fit(DESIGNS[name], seed, EFFECTS[name][1] if name in EFFECTS else 0.5)
    can_curve = fit._analysis.design.terms[0].can_curve
    return [
        _default(fit, "nonlinearity")[0] if can_curve else np.nan,
        _default(fit, "interaction")[0],
    ]


def covered(name, seed):
    design, effect = EFFECTS[name]
    fit = harness.without_checks(_fit(design, seed, effect))
    row, powers = fit.effects(terms="x1").iloc[0], [np.nan] * 2
    if name in INCOMPLETE:
        powers = [_default(own)[0] for own in (fit, _fit(design, seed, effect, False))]
    return [float(row.lower <= effect <= row.upper), row.estimate, *powers]


def fixest(name, seed):
    """With lines, and clusters by the first factor."""
    from rpy2 import robjects

    given = PANELS[name](np.random.default_rng(seed), 0.0)
    columns = {name: robjects.FloatVector(values) for name, values in given["data"].items()}
    pvalue = robjects.r(
        "function(f, d) fixest::pvalue(fixest::feols(as.formula(f), d, cluster = ~id))[['x1']]"
    )
    return pvalue(given["formula"], robjects.DataFrame(columns))[0]


def scaling(tables):
    """Ten rows a group, and three terms: the default tests and their summary, on one thread."""
    rows, rng = [], np.random.default_rng(1)
    for count in (2_000, 20_000, 50_000, 200_000):
        ids = np.arange(count) // 10
        own = rng.standard_normal(count // 10)[ids]
        x1, a, b = own + rng.standard_normal((3, count))
        y = own + 0.1 * x1 + np.sin(a) + rng.standard_normal(count)
        data = pd.DataFrame(
            {"y": y, "x1": x1, "a": a, "b": b, "id": ids, "time": np.arange(count) % 10}
        )
        seconds = []
        for groups in ("| id + time", "+ (1 | id)"):
            start = time.process_time()
            nh.fit(f"y ~ x1 + a + b {groups}", data).summary(n_jobs=1, progress=False)
            seconds.append(f"{time.process_time() - start:.1f}")
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
        rows.append([f"{count:,}", f"{count // 10:,}", *seconds, f"{peak:.2f}"])
    header = ["Rows", "Groups", "Absorbed, s", "Random, s", "Peak memory, GB"]
    harness.write_table(tables, "grouped_speed", header, rows[1:], f"On {harness.hardware()}.")


def main():
    parser = harness.parser(__doc__)
    parser.add_argument("--data-sets", type=int, default=500)
    parser.add_argument("--shapes", type=int, default=50, help="data sets for the other nulls")
    parser.add_argument("--others", type=int, default=100, help="for the other designs")
    parser.add_argument("--scaling", action="store_true")
    options = parser.parse_args()
    if options.scaling:
        return scaling(options.tables)
    counts = {name: options.data_sets if name in MAIN else options.others for name in DESIGNS}
    cells = {(name, "level"): (level, name, counts[name]) for name in DESIGNS}
    cells |= {(name, "coverage"): (covered, name, counts[name]) for name in EFFECTS}
    cells |= {(name, "fixest"): (fixest, name, PEERS) for name in PANELS}
    cells |= {(name, "shapes"): (shapes, name, options.shapes) for name in DESIGNS}
    found, rows = harness.run("grouped", cells, options), []
    for name in (name for name in DESIGNS if len(found[name, "level"])):
        default, line = found[name, "level"].T
        coverage = found[name, "coverage"].reshape(-1, 4)[:, 0] if name in EFFECTS else line > 0.05
        others = [
            f"{(p <= 0.05).mean():.3f}" * (not np.isnan(p).all())
            for p in found[name, "shapes"].reshape(-1, 2).T
        ]
        peer = harness.rate(found.get((name, "fixest")))
        rows.append(
            [name, len(default), harness.rate(default), harness.share(coverage), *others, peer]
        )
    header = [
        "Design",
        "Data sets",
        "Association",
        "Coverage",
        "Nonlinearity",
        "Interaction",
        "fixest",
    ]
    reached = harness.span([found[name, "shapes"] for name in DESIGNS])
    footer = f"Data sets for nonlinearity and interaction: {reached}; for fixest: {PEERS}."
    harness.write_table(options.tables, "grouped", header, rows, footer)
    if done := {name: own for name in INCOMPLETE if len(own := found[name, "coverage"])}:
        rows = [[name, len(own), *map(harness.rate, own.T[2:])] for name, own in done.items()]
        header = ["Design", "Data sets", "Pooled", "Complete rows"]
        harness.write_table(options.tables, "imputed", header, rows)


if __name__ == "__main__":
    main()
