"""Level and power with 50 inputs and 500 rows, with the work shared as in any large table, and not.

Unshared, each test fits its own null model of all the terms, and trains networks on the residuals.
"""

import numpy as np

import nnhyptest as nh
from nnhyptest._null.sample import Steps

from . import harness, methods


def _simulated(name):
    return lambda seed: nh.simulate(name, n_inputs=50, rng=seed)


def _ridge(seed):
    data = nh.simulate("association/independent", n_inputs=50, rng=seed)
    shared = abs(data.x2 + data.x3 + data.x4) / np.sqrt(3)
    return data.assign(x1=data.x1 + shared, y=data.y + 0.3 * shared)


DESIGNS = {
    "association/product_of_others": ("Level", _simulated("association/product_of_others")),
    "x1 and y share abs(x2 + x3 + x4)": ("Level", _ridge),
    "association/line_correlated": ("Power", _simulated("association/line_correlated")),
    "association/product": ("Power", _simulated("association/product")),
}
SETS = {("Level", True): 500, ("Power", True): 400, ("Level", False): 100, ("Power", False): 200}


def pvalues(cell, seed):
    fit = nh.fit("y ~ .", DESIGNS[cell[0]][1](seed), rng=seed)
    fit._analysis.steps = Steps(shares=cell[1])
    return methods.our_pvalues(fit, "association", "x1")[:2]


def main():
    parser = harness.parser(__doc__)
    parser.add_argument("--most", type=int, default=500, help="data sets a design")
    options = parser.parse_args()
    cells = {
        (name, way): (pvalues, (name, shares), min(options.most, SETS[figure, shares]))
        for name, (figure, _) in DESIGNS.items()
        for way, shares in (("shared", True), ("apart", False))
    }
    found = {key: own.reshape(-1, 2) for key, own in harness.run("wide", cells, options).items()}
    rows = [
        [
            name,
            figure,
            *(harness.rate(found[name, way][:, k]) for k in (0, 1) for way in ("shared", "apart")),
        ]
        for name, (figure, _) in DESIGNS.items()
    ]
    header = ["Design", "Figure", "Default", "Unshared", "Asymptotic", "Unshared"]
    sizes = (harness.span([found[name, way] for name in DESIGNS]) for way in ("shared", "apart"))
    footer = "Data sets a design: {}, and unshared, the first {}.".format(*sizes)
    harness.write_table(options.tables, "wide", header, rows, footer)


if __name__ == "__main__":
    main()
