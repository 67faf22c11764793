"""The network's predictions, in the form that each kind of response has."""

import numpy as np
import pandas as pd
from scipy import special

from .._design.design import Rows
from .._design.responses import Categories, Ordered
from .analysis import Analysis


def predictions(analysis: Analysis, rows: Rows, scale: str) -> pd.Series | pd.DataFrame:
    response = analysis.design.response
    links = {
        n: part.fitted_network.link(part.engines, rows)[0] for n, part in analysis.parts.items()
    }
    if isinstance(response, Categories):
        if scale == "link":
            return pd.DataFrame(links)
        log_odds = np.column_stack([np.zeros(len(rows.inputs)), *links.values()])
        return pd.DataFrame(special.softmax(log_odds, axis=1), columns=response.levels)
    eta, fitted = links[""], analysis.fitted_network.fitted
    if scale == "response":
        values = response.predicted(eta, fitted)
        if isinstance(response, Ordered):
            return pd.DataFrame(values, columns=response.levels)
        return pd.Series(values, name=response.name)
    if not response.has_means:  # its intercept means nothing
        eta = eta - np.average(fitted, weights=response.prior)
    return pd.Series(eta, name=response.name)
