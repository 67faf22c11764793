"""The simulations of Mandel and Barnett, by their tests and networks, beside the default test.

Interrupt it at any time: the same command goes on. For the paper's own numbers, add
--resamples 500 --data-sets 500.
"""

import json
from functools import cache

import numpy as np
from matplotlib.figure import Figure

import nnhyptest as nh
from nnhyptest._storage.inputs import describe_network, restore_network

from . import harness, methods

RATES, PENALTIES = [0.05, 0.1, 0.2], [1e-5, 1e-4, 1e-3]
HIDDEN = {
    "NN-1": [(20,), (40,)],
    "NN-2": [(20, 10), (30, 10)],
    "Table 1": [(40,)],
    "Correlation": [(30,)],
}
SIGNALS = {
    "linear": [0.24, 0.27, 0.30, 0.33, 0.36],
    "smooth": [0.24, 0.27, 0.30, 0.33, 0.36],
    "nonsmooth": [0.12, 0.24, 0.36, 0.48, 0.60],
}
GAM_ALPHA = 0.035  # the paper's threshold for the GAM
PILOT_SEED = 0
# Where we differ most from the paper: a cell, and a change to its tuned network.
RETRAINED = [
    (("smooth 0.3", "NN-1"), {"epochs": 1000, "decay": 0.998}),
    (("high_correlation", "Correlation"), {"l2": 1e-5}),
    (("high_correlation", "Correlation"), {"l2": 1e-2}),
]

# As published.
TABLE_1 = [0.05, 1.00, 1.00, 0.86, 0.94]
TABLE_2 = {
    "linear_null": {"NN-1": 0.030, "NN-2": 0.056, "LM": 0.056, "GAM": 0.048},
    "smooth_null": {"NN-1": 0.026, "NN-2": 0.024, "LM": 0.050, "GAM": 0.038},
    "nonsmooth_null": {"NN-1": 0.028, "NN-2": 0.026, "LM": 0.048, "GAM": 0.050},
    "nonsmooth_null_as_worded": {},
}
CORRELATION = {"no": (0, 0.05), "low": (0.13, 0.09), "high": (0.60, 0.32)}
STYLES = {
    "NN-1": ("#003f7f", "o", "-"),
    "NN-2": ("#56a0d3", "s", "-"),
    "LM": ("0.45", "v", ":"),
    "GAM": ("#e07b00", "D", "--"),
    "Default": ("black", "*", "-."),
}


@cache
def tuned(design, name):
    """Chosen once for each design, on a pilot data set at the middle signal."""
    data = nh.simulate(f"paper/{design}", signal=SIGNALS.get(design, [None] * 3)[2], rng=PILOT_SEED)
    candidates = nh.MLP(hidden=HIDDEN[name], learning_rate=RATES, l2=PENALTIES)
    fit = nh.fit("y ~ .", data, network=candidates, gam="statsmodels", rng=PILOT_SEED)
    return json.dumps(describe_network(fit._analysis.chosen))


def pvalue(cell, seed):
    design, signal, hypothesis, terms, method, network, n_resamples = cell
    data = nh.simulate(f"paper/{design}", signal=signal, rng=seed)
    fit = nh.fit("y ~ .", data, network=restore_network(json.loads(network)), rng=seed)
    if method == "LM":
        return methods.lm_pvalue(fit, terms)
    if method == "GAM":
        return methods.gam_pvalue(fit, hypothesis, terms)
    method = "wild" if method == "Default" else "permutation"
    return methods.network_pvalues(fit, hypothesis, terms, method, n_resamples)[0]


def all_cells(options):
    cells = {}

    def add(key, design, method, pilot, *, signal=None, hypothesis="association", term="x4"):
        network = tuned(pilot, method) if method in HIDDEN else "null"
        cell = (design, signal, hypothesis, term, method, network, options.resamples)
        cells[key] = (pvalue, cell, options.data_sets)

    for j in range(1, 6):
        for method in ("Table 1", "Default"):
            key, design = ("nonlinearity", f"{method} x{j}"), "nonlinearity"
            add(key, design, method, design, hypothesis="nonlinearity", term=f"x{j}")
    for method in STYLES:
        for design in TABLE_2:
            add((design, method), design, method, design.partition("_")[0])
        for design, signals in SIGNALS.items():
            for signal in signals:
                add((f"{design} {signal}", method), design, method, design, signal=signal)
    for level in CORRELATION:
        for method in ("Correlation", "Default"):
            design = f"{level}_correlation"
            add((design, method), design, method, design, term="x1")
    for key, change in RETRAINED:
        *before, network, n_resamples = cells[key][1]
        cell = (*before, json.dumps(json.loads(network) | change), n_resamples)
        cells[key[0], in_words(change)] = (pvalue, cell, options.data_sets)
    return cells


def in_words(change):
    return ", ".join(f"{name}={value}" for name, value in change.items())


def alpha(method):
    return GAM_ALPHA if method == "GAM" else 0.05


def draw(found, path):
    figure = Figure(figsize=(10, 3.6), layout="constrained")
    axes = figure.subplots(1, 3, sharey=True)
    for ax, (design, signals) in zip(axes, SIGNALS.items(), strict=True):
        for k, (method, (color, marker, line)) in enumerate(STYLES.items()):
            flags = [found[f"{design} {signal}", method] <= alpha(method) for signal in signals]
            power = np.array([f.mean() for f in flags])
            error = np.sqrt(power * (1 - power) / [len(f) for f in flags])
            x = np.add(signals, (k - 2) * 0.08 * (signals[1] - signals[0]))  # ties stay visible
            style = {"color": color, "marker": marker, "linestyle": line, "markersize": 5}
            ax.errorbar(x, power, error, label=method, linewidth=1.2, **style)
        ax.set(title=design.capitalize(), xlabel="Signal m", xticks=signals, ylim=(0, 1.04))
        ax.spines[["top", "right"]].set_visible(False)
    axes[0].set_ylabel("Power")
    axes[0].legend(frameon=False, loc="lower right")
    figure.savefig(path, dpi=110)


def main():
    parser = harness.parser(__doc__)
    parser.add_argument("--data-sets", type=int, default=200, help="for each point")
    parser.add_argument("--resamples", type=int, default=39)
    options = parser.parse_args()
    found = harness.run(f"paper{options.resamples}", all_cells(options), options)

    def rate(design, method):
        return harness.rate(found[design, method], alpha(method))

    def table(name, header, rows):
        harness.write_table(options.tables, f"paper_{name}", header, rows)

    effects = ["-x1 (the null)", "x2²", "-x3³", "sin 2x4", "-abs(x5)"]
    ours = [
        [rate("nonlinearity", f"{m} x{j}") for m in ("Table 1", "Default")] for j in range(1, 6)
    ]
    rows = [[e, f"{p:.2f}", *own] for e, p, own in zip(effects, TABLE_1, ours, strict=True)]
    table("table_1", ["Effect", "Published", "Algorithm 1 here", "Default"], rows)
    rows = [
        [
            design,
            method,
            f"{published[method]:.3f}" if method in published else "",
            rate(design, method),
        ]
        for design, published in TABLE_2.items()
        for method in STYLES
    ]
    table("table_2", ["Design", "Test", "Published", "Here"], rows)
    rows = [
        [design, signal, *(rate(f"{design} {signal}", method) for method in STYLES)]
        for design, signals in SIGNALS.items()
        for signal in signals
    ]
    table("figure_1", ["Design", "m", *STYLES], rows)
    rows = [
        [r, published, *(rate(f"{level}_correlation", m) for m in ("Correlation", "Default"))]
        for level, (r, published) in CORRELATION.items()
    ]
    table("correlation", ["Correlation", "Published", "Algorithm 2 here", "Default"], rows)
    pilots = [("nonlinearity", "Table 1"), *((d, n) for d in SIGNALS for n in ("NN-1", "NN-2"))]
    pilots += [(f"{level}_correlation", "Correlation") for level in CORRELATION]
    settings = ("hidden", "learning_rate", "l2")
    rows = [[*pilot, *(json.loads(tuned(*pilot))[s] for s in settings)] for pilot in pilots]
    table("networks", ["Design", "Network", "Units", "Rate", "L2"], rows)
    rows = [
        [key[0], f"`{in_words(change)}`", rate(*key), rate(key[0], in_words(change))]
        for key, change in RETRAINED
    ]
    table("training", ["Design", "Change", "As tuned", "Changed"], rows)
    if all(map(len, found.values())):
        draw(found, options.tables / "paper_figure_1.png")


if __name__ == "__main__":
    main()
