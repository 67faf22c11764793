"""Past a limit comes a quick, clear refusal. The process has a cap on its memory and its time."""

import json
import sys

import pytest
from support import ROOT, python

from nnhyptest._base import limits

SCRIPT = """
import json, resource, sys, zipfile
import numpy as np, pandas as pd, support, nnhyptest as nh
from support import fitted

D, rng = support.small(), np.random.default_rng(0)
fitted("y ~ a", D).test(n_resamples=1, n_jobs=1)


def table(rows, columns):
    values = rng.integers(99, size=(rows, columns + 1), dtype=np.int8)
    return pd.DataFrame(values, columns=["y", *(f"x{j}" for j in range(columns))])


def bomb():
    with zipfile.ZipFile(sys.argv[1], "w") as archive:
        archive.writestr("nnhyptest.json", "{}")
        archive.filelist[0].file_size = 2**31 + 1
    nh.load(sys.argv[1])


levels = pd.DataFrame({"y": rng.normal(size=9000), "g": np.arange(9000) % 201})
levels = levels.assign(h=rng.integers(150, size=9000), k=rng.integers(150, size=9000))
cases = {
    "ROWS": lambda: fitted("y ~ .", table(1_000_001, 1)),
    "INPUTS": lambda: fitted("y ~ .", table(2000, 1001)),
    "CELLS": lambda: fitted("y ~ .", table(500_000, 41)),
    "CELLS, by frequencies": lambda: fitted(
        "y ~ .", table(200, 500).astype(float).assign(f=4_000), frequency="f"
    ),
    "LEVELS": lambda: fitted("y ~ C(g)", levels.assign(g=levels.index % 2001)),
    "RANDOM_EFFECTS": lambda: fitted(
        "y ~ h + (1 | a/g)", levels.assign(a=levels.index % 6, g=levels.index % 3000)
    ),
    "REPLICATES": lambda: fitted(
        "y ~ x0", table(9, 2001) + 1, weights="y", replicates={"columns": "x*", "type": "JK1"}
    ),
    "IMPUTATIONS": lambda: fitted("y ~ a", [D] * 201),
    "ORDERED_LEVELS": lambda: fitted("g ~ y", levels, family="ordinal"),
    "UNORDERED_LEVELS": lambda: fitted("g ~ y", levels, family="multinomial"),
    "PANELS": lambda: fitted("y ~ .", table(500, 121)).plot(),
    "FORMULA_LENGTH": lambda: fitted("y ~ a" + " + a" * 10**6, D),
    "FORMULA_NESTING": lambda: fitted("y ~ " + "(" * 5000 + "a" + ")" * 5000, D),
    "FORMULA_CHAIN": lambda: fitted("y ~ I(a" + " + b" * 5000 + ")", D),
    "FORMULA_TERMS": lambda: fitted("y ~ .**30", table(100, 60)),
    "INTERACTION_ORDER": lambda: fitted("y ~ x0:x1:x2:x3", table(100, 4)),
    "BASIS_SIZE": lambda: fitted("y ~ s(a, k=1000000)", D),
    "COEFFICIENTS": lambda: fitted("y ~ C(h) * C(k)", pd.concat([levels] * 3)),
    "RESAMPLES": lambda: fitted("y ~ a", D).test(n_resamples=10**12),
    "WEIGHTS": lambda: fitted("y ~ a", D, network=nh.MLP(hidden=(90_000, 90_000))),
    "ROW_VISITS": lambda: fitted("y ~ .", table(5000, 1), network=nh.MLP(epochs=10**6)).predict(),
    "SET_MEMBERS": lambda: nh.screen(
        "y ~ 1", table(50, 0), rng.random((50, 3001)), sets={"all": range(3001)}
    ),
    "SAVED_BYTES": bomb,
}
used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (used + 2**30,) * 2)
resource.setrlimit(resource.RLIMIT_CPU, (int(sum(resource.getrusage(0)[:2])) + 60,) * 2)
messages = {}
for name, case in cases.items():
    try:
        case()
    except nh.NNHypTestError as error:
        messages[name] = str(error)
print(json.dumps(messages))
"""
LIMITS = {name: value for name, value in vars(limits).items() if name.isupper()}


@pytest.mark.skipif(sys.platform != "linux", reason="The cap on memory is Linux's.")
@pytest.mark.slow
def test_each_refusal_names_its_limit(tmp_path):
    messages = json.loads(python(SCRIPT, tmp_path / "bomb", OMP_NUM_THREADS="1"))
    assert f"{limits.CELLS:,}" in messages.pop("CELLS, by frequencies")
    assert set(messages) == set(LIMITS) - {"BASIS_CELLS", "SCREENED_LEVELS"}  # lowers k; gives NA
    for name, message in messages.items():
        assert f"{LIMITS[name]:,}" in message, message


@pytest.mark.parametrize("name", LIMITS)
def test_the_manual_states_it(name):
    assert f"| {LIMITS[name]:,}" in (ROOT / "docs" / "limits.md").read_text()
