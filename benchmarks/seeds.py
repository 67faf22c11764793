"""How often two seeds give different verdicts on borderline data, at 999 resamples.

The designs are alternatives of middling power, so many p-values lie near 0.05. It can be resumed.
"""

import nnhyptest as nh

from . import harness, methods

DESIGNS = [
    "association/line_correlated",
    "association/product",
    "association/product_correlated",
    "nonlinearity/square_correlated",
    "interaction/product_correlated",
]


def pvalues(design, seed):
    data, hypothesis = nh.simulate(design, rng=seed), design.partition("/")[0]
    fits = (nh.fit("y ~ .", data, rng=2 * seed + k) for k in range(2))
    return [methods.network_pvalues(fit, hypothesis, "x1", n_resamples=999)[0] for fit in fits]


def main():
    parser = harness.parser(__doc__)
    parser.add_argument("--data-sets", type=int, default=100)
    options = parser.parse_args()
    cells = {(design, "seeds"): (pvalues, design, options.data_sets) for design in DESIGNS}
    found, rows = harness.run("seeds", cells, options), []
    for (design, _), values in found.items():
        if len(values):
            first, second = (values <= 0.05).T
            rows.append([design, f"{(values <= 0.05).mean():.2f}", harness.share(first != second)])
    header = ["Design", "Power", "Verdicts differ"]
    harness.write_table(options.tables, "seeds", header, rows, harness.sizes(found.values()))


if __name__ == "__main__":
    main()
