"""Level and power with a factor of 30 levels, and the power for x²z in a long table.

It can be resumed.
"""

import numpy as np
import pandas as pd

import nnhyptest as nh

from . import harness, methods

ROWS, LEVELS = 600, 30


def _bins(values, rng):
    noisy = values / values.std() + 0.7 * rng.normal(size=len(values))
    return pd.qcut(noisy, LEVELS, labels=False)


# The hypothesis, the term, what the factor follows, and the mean. u has a normal for each level.
DESIGNS = {
    "Idle, and follows a curve of the mean": (
        *("association", "g"),
        lambda a, b: np.sin(2 * a),
        lambda a, b, u: np.sin(2 * a) + b,
    ),
    "Idle, and follows a bent product of the mean": (
        *("association", "g"),
        lambda a, b: np.tanh(a * b),
        lambda a, b, u: 1.5 * np.tanh(a * b) + a,
    ),
    "Idle for interaction, beside a product": (
        *("interaction", "g"),
        lambda a, b: a,
        lambda a, b, u: 0.5 * u + 0.5 * a * b,
    ),
    "Each level has a mean": ("association", "g", lambda a, b: a, lambda a, b, u: a + 0.22 * u),
    "Each level has a slope": (
        "interaction",
        "g",
        lambda a, b: a,
        lambda a, b, u: a + 0.35 * u * b,
    ),
}


def with_factor(name, seed):
    rng, (hypothesis, term, followed, mean) = np.random.default_rng(seed), DESIGNS[name]
    a, b, noise = rng.normal(size=(3, ROWS))
    g = _bins(followed(a, b), rng)
    data = pd.DataFrame(
        {"y": mean(a, b, rng.normal(size=LEVELS)[g]) + noise, "a": a, "b": b, "g": g}
    )
    fit = nh.fit("y ~ a + b + C(g)", data, rng=seed % 2**32)
    return methods.our_pvalues(fit, hypothesis, [term])[0]


def squared_product(n_rows, seed):
    """Its strength falls with the root of the rows, so that each size has the same information."""
    x, z, w, noise = np.random.default_rng(seed).normal(size=(4, n_rows))
    y = np.sin(z) + w + 3.2 / n_rows**0.5 * (x**2 - 1) * z + noise
    fit = nh.fit("y ~ .", pd.DataFrame({"y": y, "x": x, "z": z, "w": w}), rng=seed % 2**32)
    return methods.our_pvalues(fit, "interaction", ["x"])[0]


def main():
    parser = harness.parser(__doc__)
    parser.add_argument("--data-sets", type=int, default=500)
    parser.add_argument("--powers", type=int, default=400, help="data sets where the null is false")
    parser.add_argument("--long", type=int, default=400, help="data sets of 20,000 rows")
    options = parser.parse_args()
    cells = {
        (name, "test"): (with_factor, name, options.data_sets if "Idle" in name else options.powers)
        for name in DESIGNS
    }
    for n_rows, count in ((1_000, options.powers), (20_000, options.long)):
        cells[f"No factor: x²z, in {n_rows:,} rows", "test"] = squared_product, n_rows, count
    found = harness.run("many_levels", cells, options).items()
    rows = [[name, len(own), harness.rate(own)] for (name, _), own in found]
    harness.write_table(
        options.tables, "many_levels", ["Design", "Data sets", "Default test"], rows
    )


if __name__ == "__main__":
    main()
