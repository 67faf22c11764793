"""Level and power for a block, on the designs of Zhang and others (ICML 2025), and on more.

It can be resumed. `--time` times a wide block beside a plain torch loop instead.
"""

import numpy as np
import pandas as pd
from scipy import stats

import nnhyptest as nh
from nnhyptest._base.threads import single_threaded

from . import harness, methods, speed

# Each has h(W), and the best published rate.
PUBLISHED = {
    "0": (lambda w: 0, ""),
    "0.2 (W1 + W2) / √2": (lambda w: 0.2 * w[:, :2].sum(axis=1) / 2**0.5, 0.99),
    "0.04 ΣW": (lambda w: 0.04 * w.sum(axis=1), "1.00"),
    "0.25 (W1 + … + W5)² / 5": (lambda w: 0.25 * w[:, :5].sum(axis=1) ** 2 / 5, 0.81),
    "0.25 (W1 + … + W12)² / 12": (lambda w: 0.25 * w[:, :12].sum(axis=1) ** 2 / 12, 0.65),
}


def _pvalues(data, formula, term, tested, seed):
    """The default test's, and that of the F test of the `tested` columns."""
    fit = nh.fit(formula, data, rng=seed % 2**32)
    every = data.drop(columns="y").assign(one=1.0)
    fits = (np.linalg.lstsq(x, data.y) for x in (every.drop(columns=tested), every))
    without, within = (own[1][0] for own in fits)
    df = len(data) - every.shape[1]
    classical = stats.f.sf((without - within) / len(tested) / (within / df), len(tested), df)
    return [methods.our_pvalues(fit, "association", [term])[0], classical]


def published(name, seed):
    rng, places = np.random.default_rng(seed), np.arange(50)
    columns = rng.multivariate_normal(0 * places, 0.3 ** abs(places - places[:, None]), 400)
    z, w = pd.DataFrame(columns[:, :25]).add_prefix("z"), pd.DataFrame(columns[:, 25:])
    y = z.z0 + z.z1 + PUBLISHED[name][0](columns[:, 25:]) + 0.5 * rng.normal(size=400)
    data = pd.concat([z, w := w.add_prefix("w")], axis=1).assign(y=y)
    return _pvalues(data, 'y ~ block("z*") + block("w*")', "w*", list(w), seed)


def embedding(rng, n_rows=400, width=100):
    """Columns with ten common factors; and a dense signal in them, of variance 1."""
    columns = rng.normal(size=(n_rows, 10)) @ rng.normal(0, 0.3, (10, width))
    columns += rng.normal(size=(n_rows, width))
    signal = columns @ rng.normal(size=width)
    return pd.DataFrame(columns).add_prefix("e"), signal / signal.std()


# Each has the term that is tested, and y from x, the block's signal and noise.
OTHERS = {
    "An idle block, unequal variances": ("e*", lambda x, _, e: np.sin(x) + e * np.exp(0.4 * x)),
    "An idle covariate that follows the block": ("x", lambda _, signal, e: signal + e),
    "A dense linear signal": ("e*", lambda x, signal, e: x + 0.4 * signal + e),
}


def other(name, seed):
    rng, (term, response) = np.random.default_rng(seed), OTHERS[name]
    block, signal = embedding(rng)
    x = (signal + rng.normal(size=len(block))) / 2**0.5
    data = block.assign(x=x, y=response(x, signal, rng.normal(size=len(block))))
    return _pvalues(data, 'y ~ x + block("e*")', term, ["x"] if term == "x" else list(block), seed)


@single_threaded()
def timed(tables):
    rng, network = np.random.default_rng(1), nh.MLP(batch_size=32)
    block, signal = embedding(rng, 2_000, 384)
    data = block.assign(x=signal + rng.normal(size=2_000), y=signal + rng.normal(size=2_000))
    jobs = (
        lambda: nh.fit('y ~ x + block("e*")', data).summary(n_jobs=1, progress=False),
        lambda: speed.torch_loop(network),
    )
    ours, loop = np.min([[speed.seconds(job) for job in jobs] for _ in range(2)], axis=0)
    header = ["384 columns by 2,000 rows, s", "One network in a torch loop, s", "Ratio"]
    row = [f"{ours:.1f}", f"{loop:.2f}", f"{ours / loop:.1f}"]
    harness.write_table(tables, "block_speed", header, [row], f"On {harness.hardware()}.")


def main():
    parser = harness.parser(__doc__, seed=9)
    parser.add_argument("--data-sets", type=int, default=500)
    parser.add_argument("--powers", type=int, default=400, help="data sets where the null is false")
    parser.add_argument("--time", action="store_true")
    options = parser.parse_args()
    if options.time:
        return timed(options.tables)
    cells = {
        (name, "test"): (
            published if name in PUBLISHED else other,
            name,
            options.data_sets if name == "0" or "idle" in name else options.powers,
        )
        for name in (*PUBLISHED, *OTHERS)
    }
    rows = [
        [name, len(own), *map(harness.rate, own.T), PUBLISHED.get(name, [""])[-1]]
        for (name, _), own in harness.run("blocks", cells, options).items()
    ]
    header = ["h(W), or the design", "Data sets", "Default test", "F test", "Best published"]
    harness.write_table(options.tables, "blocks", header, rows)


if __name__ == "__main__":
    main()
