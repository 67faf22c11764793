"""The response as the fits see it. Censored times and levels are kinds of their own."""

from .censored import Censored
from .levels import Categories, Ordered
from .reading import read_response
from .response import Absorber, Response, unabsorbed

__all__ = [
    "Absorber",
    "Categories",
    "Censored",
    "Ordered",
    "Response",
    "read_response",
    "unabsorbed",
]
