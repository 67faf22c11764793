"""Tables on their way from R and to it."""

from typing import Any

import numpy as np
import pandas as pd

from .._additive.r_frames import described_frame
from .._additive.r_host import from_host
from .spelling import level_in_r

_OF_LEVELS = ("contrast", "by", "value", "outcome", "level")


def read_table(described: dict[str, Any]) -> pd.DataFrame:
    return described_frame(from_host(described))


def for_r(table: pd.DataFrame) -> dict[str, Any]:
    """What `as_table` in `R/crossing.R` makes a data.frame of."""
    kinds, columns = [], []
    for name, column in table.items():
        values: Any
        if column.dtype.kind == "M":
            kind, values = "time", (column - pd.Timestamp(0)) / pd.Timedelta(seconds=1)
        elif column.dtype.kind in "iuf":
            kind = "double" if column.dtype.kind == "f" else "integer"
            values = column.to_numpy(float, na_value=np.nan)
        else:
            spelt = level_in_r if name in _OF_LEVELS else str
            kind, values = "character", tuple(None if pd.isna(c) else spelt(str(c)) for c in column)
        kinds.append(kind)
        columns.append(values)
    return {"names": tuple(map(str, table.columns)), "kinds": tuple(kinds), "columns": columns}
