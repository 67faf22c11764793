"""The data of the demo. Its credit is in `data/README.md`."""

from importlib.resources import files

import pandas as pd

DEMO_FORMULA = "Ozone ~ lin(Solar.R) + s(Wind) + s(Temp)"


def airquality() -> pd.DataFrame:
    """Daily air quality in New York, May to September 1973, as in R's ``datasets``.

    The data is the New York State Department of Conservation's (ozone) and the National Weather
    Service's (weather).

    Returns
    -------
    pandas.DataFrame
        153 days of ``Ozone`` (ppb), ``Solar.R`` (langleys), ``Wind`` (mph), ``Temp`` (degrees
        Fahrenheit), ``Month`` and ``Day``. The first two have missing values.

    Examples
    --------
    >>> import nnhyptest as nh
    >>> nh.airquality().shape
    (153, 6)
    """
    with files(__package__).joinpath("data", "airquality.csv").open("rb") as source:
        return pd.read_csv(source)
