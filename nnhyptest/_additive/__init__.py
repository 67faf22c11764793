"""Additive models, by mgcv or by statsmodels."""

from .._base.errors import BackendError, check_choice
from .model import Backend


def choose_backend(gam: str) -> Backend:
    check_choice("gam", gam, ("auto", "mgcv", "statsmodels"))
    if gam != "statsmodels":
        from .mgcv_backend import Mgcv

        try:
            return Mgcv()
        except BackendError:
            if gam == "mgcv":
                raise
    from .statsmodels_backend import Statsmodels

    return Statsmodels()
