"""Sets of rare markers: the far tail with 3% cases, and power and speed beside SKAT-O.

It needs the R package SKAT, and can be resumed.
"""

import time

import numpy as np
from scipy import special

import nnhyptest as nh

from . import genomes, harness

ROWS, MARKERS, NULL_SETS, REAL_SETS = 5_000, 10, 2_000, 20
# The share of the causal markers that raise the risk, and the size of their effects.
EFFECTS = {"One sign": (1.0, 0.65), "Both signs": (0.5, 0.9)}
SKAT_O = """function(data, counts, size) {
  null <- SKAT::SKAT_Null_Model(y ~ pc1 + pc2 + pc3 + age + sex, data, "D", Adjustment = FALSE)
  sets <- split(seq_len(ncol(counts)), (seq_len(ncol(counts)) - 1) %/% size)
  vapply(sets, function(own) SKAT::SKAT(counts[, own], null, method = "SKATO")$p.value, 0)
}"""


def _rare(data, count, rng, structure):
    frequencies = np.exp(rng.uniform(np.log(0.001), np.log(0.02), count))
    return genomes.genotypes(data, count, rng, frequencies, structure)


def _ours(data, counts):
    names = np.arange(len(counts)).astype(str).reshape(-1, MARKERS)
    options = {"family": "binomial", "sets": dict(enumerate(names)), "n_jobs": 1, "progress": False}
    return nh.screen("y" + genomes.FORMULA, data, counts.T, **options).table.pvalue.tolist()


def _skat_o(data, counts):
    from rpy2 import robjects

    columns = {name: robjects.FloatVector(data[name]) for name in ["y", *genomes.COVARIATES]}
    matrix = robjects.r.matrix(robjects.IntVector(counts.ravel()), nrow=ROWS)
    start = time.process_time()
    pvalues = list(robjects.r(SKAT_O)(robjects.DataFrame(columns), matrix, MARKERS))
    return pvalues, time.process_time() - start


def null(_, seed):
    """Ancestry acts on the markers and on the response, through curves."""
    rng = np.random.default_rng(seed)
    data = genomes.people(ROWS, rng)
    data["y"] = genomes.cases(genomes.risk(data), 0.03, rng)
    counts = _rare(data, NULL_SETS * MARKERS, rng, 0.12)
    start = time.process_time()
    pvalues = _ours(data, counts)
    ours, few = time.process_time() - start, 30
    return [ours / NULL_SETS, _skat_o(data, counts[: few * MARKERS])[1] / few, *pvalues]


def power(name, seed):
    """Half of each set's markers act. Ancestry does not touch them, so SKAT-O's model is right."""
    rng, (raising, size) = np.random.default_rng(seed), EFFECTS[name]
    data = genomes.people(ROWS, rng)
    counts = _rare(data, REAL_SETS * MARKERS, rng, 0)
    effects = size * np.where(rng.random(len(counts)) < raising, 1, -1)
    eta = (effects * (np.arange(len(counts)) % 2)) @ counts + 0.3 * data.age.to_numpy()
    data["y"] = 1 * (rng.random(ROWS) < special.expit(eta - eta.mean() - 1))
    return [_ours(data, counts), _skat_o(data, counts)[0]]


def main():
    parser = harness.parser(__doc__)
    parser.add_argument("--powers", type=int, default=20, help="data sets, of 20 real sets each")
    options = parser.parse_args()
    cells = {(name, "power"): (power, name, options.powers) for name in EFFECTS}
    found = harness.run("sets", cells | {("Null", "tail"): (null, None, 10)}, options)
    (ours, theirs), pvalues = found["Null", "tail"][:, :2].mean(0), found["Null", "tail"][:, 2:]
    rows = [
        [f"Null sets below {level}, of {pvalues.size:,}", f"{(pvalues < level).sum():,}", ""]
        for level in (0.05, 0.001)
    ]
    for name in EFFECTS:
        each = found[name, "power"].swapaxes(0, 1).reshape(2, -1)
        label = f"{name}: power at 0.001, in {each.shape[1]} sets"
        rows.append([label, *(harness.rate(own, 0.001) for own in each)])
    rows.append(["Milliseconds for a null set", f"{1e3 * ours:.0f}", f"{1e3 * theirs:.0f}"])
    header = ["", "nnhyptest", "SKAT-O"]
    harness.write_table(options.tables, "sets", header, rows, f"On {harness.hardware()}.")


if __name__ == "__main__":
    main()
