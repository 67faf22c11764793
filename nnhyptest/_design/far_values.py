"""Values that lie so far from a predictor's others that they are likely to be slips or codes."""

import numpy as np
import pandas as pd

from .._base.text import counted, listed
from .columns import label
from .terms import Term

GAP = 20  # times as far from the median as the next value; a lognormal's tail seldom has that
MOST_FAR = 0.05  # of the rows
FEWEST_VALUES = 5  # among fewer, one that stands apart is just a level


def about_far_values(term: Term, index: pd.Index) -> list[str]:
    if term.levels:
        return []
    distances = abs(term.values / 2 - np.median(term.values) / 2)
    order = np.argsort(-distances, kind="stable")
    furthest = distances[order[: 2 + int(MOST_FAR * len(order))]]
    (gaps,) = np.nonzero(furthest[:-1] / GAP > furthest[1:])
    if not len(gaps) or len(np.unique(term.values[order[gaps[-1] + 1 :]])) < FEWEST_VALUES:
        return []
    far = np.sort(order[: gaps[-1] + 1])
    rows = f"the row {listed(index[far])}"
    if len(far) > 1:
        rows = f"{counted(len(far), 'row')} ({listed(index[far], 3)})"
    extreme = term.values[order[0]]
    value = label(extreme) if extreme % 1 == 0 and abs(extreme) < 1e9 else f"{extreme:.4g}"
    return [
        f"{term.name!r} reaches {value} in {rows}, over {GAP} times as far from its median as any "
        "other value. Its slope, its test of nonlinearity and the classical models hang on that. "
        "If it is a slip or a code for missing, correct it; if it is real, transform the term."
    ]
