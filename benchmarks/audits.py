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

ROWS, INPUTS = 400, ["a", "b", "real", "proxy"]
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


def audited(name, seed):
    rng, seed = np.random.default_rng(seed), seed % 2**32
    train, held = rows(rng), rows(rng)
    model, terms = MODELS[name](seed).fit(train[INPUTS], train.y), ["proxy", "real", "unused"]
    ours = nh.audit(model, "y ~ .", held, terms=terms, method="asymptotic", rng=seed, n_jobs=1)
    peer = CFI(model, imputation_model_continuous=RidgeCV(), n_permutations=20, random_state=seed)
    peer.fit_importance(held[INPUTS], held.y)
    default = methods.our_pvalues(nh.fit("y ~ .", held, rng=seed), "association", ["real"])[0]
    (proxy, real, _), theirs = ours.table.pvalue_supported, np.ravel(peer.pvalues_)
    return [proxy, theirs[3], real, theirs[2], default, ours.table.pvalue_missed.iloc[2]]


def main():
    parser = harness.parser(__doc__)
    parser.add_argument("--data-sets", type=int, default=500)
    options = parser.parse_args()
    cells = {(name, "audit"): (audited, name, options.data_sets) for name in MODELS}
    found = harness.run("audits", cells, options)
    table = [[name, *map(harness.rate, own.T)] for (name, _), own in found.items()]
    header = ["Model", "Proxy: audit", "Proxy: CFI", "Real: audit", "Real: CFI"]
    header += ["Real: default test", "Idle, called missed"]
    harness.write_table(options.tables, "audits", header, table, harness.sizes(found.values()))


if __name__ == "__main__":
    main()
