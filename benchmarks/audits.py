"""How often an audit supports an idle proxy and a real effect, beside hidimstat's CFI.

A model is trained on 400 rows and audited on 400 more. It can be resumed.
"""

import numpy as np
import pandas as pd
from hidimstat import CFI
from sklearn.ensemble import HistGradientBoostingRegressor, RandomForestRegressor
from sklearn.linear_model import RidgeCV
from sklearn.neural_network import MLPRegressor

import nnhyptest as nh

from . import harness, methods

ROWS, PEERS, INPUTS = 400, 200, ["a", "b", "real", "proxy"]
MODELS = {
    "Network": lambda seed: MLPRegressor(
        hidden_layer_sizes=(16,), solver="lbfgs", alpha=1, max_iter=100, random_state=seed
    ),
    "Forest": lambda seed: RandomForestRegressor(
        30, min_samples_leaf=5, max_features=2, random_state=seed
    ),
    "Boosting": lambda seed: HistGradientBoostingRegressor(max_iter=40, random_state=seed),
}


def rows(rng):
    """The proxy is a noisy curve of `a`. No model is given `unused`, which is idle too."""
    a, b, real, unused = (rng.normal(size=(4, ROWS)) + 0.7 * rng.normal(size=ROWS)) / 1.22
    proxy = a + 0.5 * np.sin(2 * a) + 0.5 * rng.normal(size=ROWS)
    y = a + np.sin(2 * a) + 0.5 * b**2 + 0.18 * real + rng.normal(size=ROWS)
    return pd.DataFrame({"y": y, "a": a, "b": b, "real": real, "proxy": proxy, "unused": unused})


def audited(_, seed):
    """The default test, and each model's five p-values. The models take turns at `unused`."""
    rng, seed = np.random.default_rng(seed), seed % 2**32
    train, held = rows(rng), rows(rng)
    default = methods.our_pvalues(nh.fit("y ~ .", held, rng=seed), "association", ["real"])[0]
    found = [default]
    for turn, make in enumerate(MODELS.values()):
        model, terms = make(seed).fit(train[INPUTS], train.y), ["proxy", "real"]
        terms += ["unused"] * (turn == seed % len(MODELS))
        how = {"terms": terms, "method": "asymptotic", "rng": seed, "n_jobs": 1}
        ours, theirs = nh.audit(model, "y ~ .", held, **how).table, [np.nan] * len(INPUTS)
        if seed % 2**24 < PEERS:
            how = {"imputation_model_continuous": RidgeCV(), "n_permutations": 20}
            (peer := CFI(model, random_state=seed, **how)).fit_importance(held[INPUTS], held.y)
            theirs = np.ravel(peer.pvalues_)
        proxy, real, *_ = ours.pvalue_supported
        found += [proxy, theirs[3], real, theirs[2], [*ours.pvalue_missed, np.nan][2]]
    return found


def main():
    parser = harness.parser(__doc__, seed=10)
    parser.add_argument("--data-sets", type=int, default=500)
    options = parser.parse_args()
    cells = {("correlated inputs", "audit"): (audited, None, options.data_sets)}
    (found,) = harness.run("audits", cells, options).values()
    each = zip(MODELS, np.split(found.T[1:], len(MODELS)), strict=True)
    table = [[name, *(harness.rate(p[~np.isnan(p)]) for p in own)] for name, own in each]
    header = ["Model", "Proxy: audit", "Proxy: CFI", "Real: audit", "Real: CFI"]
    footer = (
        f"The default test finds the real effect in {harness.rate(found[:, 0])} of the same "
        f"{len(found):,} data sets. CFI has the first {PEERS}, and the last column a third."
    )
    harness.write_table(options.tables, "audits", [*header, "Idle, called missed"], table, footer)


if __name__ == "__main__":
    main()
