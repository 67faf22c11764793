"""A table with a column of each class that R's users put in formulas."""

import numpy as np
import pandas as pd

from nnhyptest._design import make_design, read_dataset
from nnhyptest._design.families import FAMILIES


def _table(n=120):
    rng = np.random.default_rng(11)
    x, z = rng.normal(size=(2, n)).round(2)
    a, b, pre = rng.uniform(1, 6, (3, n)).round(2)
    day = pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.permutation(n), unit="D")
    return pd.DataFrame(
        {
            "y": (x + rng.normal(size=n)).round(3),
            **{"x": x, "z": z, "a": a, "b": b, "pre": pre},
            "post": (pre + rng.uniform(0, 2, n)).round(2),
            "age": rng.integers(18, 91, n),
            "code": rng.integers(1, 4, n),
            "p": rng.uniform(0.05, 0.95, n).round(3),
            "flag": rng.random(n) < 0.4,
            "g": pd.Categorical(rng.choice(["a", "b", "c"], n), ["c", "a", "b"]),
            "sex": rng.choice(["F", "M"], n).astype(object),
            "site": rng.choice(["east", "north", "west"], n).astype(object),
            "dose": pd.Categorical(rng.choice(["5", "10", "40"], n), ["5", "10", "20", "40"]),
            "grade": pd.Categorical(rng.choice(list("dba"), n), list("dcba"), ordered=True),
            "day": day,
            "start": day - pd.to_timedelta(rng.integers(1, 300, n), unit="D"),
            "Solar.R": rng.integers(7, 335, n),
            "my var": rng.normal(size=n).round(2),
        }
    )


DATA = _table()


def design_of(formula, data=DATA, family="gaussian"):
    return make_design(read_dataset(formula, data), FAMILIES[family])
