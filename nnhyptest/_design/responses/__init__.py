"""The response as the fits see it. Censored times, levels and groups make kinds of their own."""

from .absorbed import Absorbed
from .censored import Censored
from .conditional import Conditional
from .levels import Categories, Ordered
from .mixed import Mixed
from .reading import read_response
from .response import GroupEffects, Profiling, Response, profiled, whitened

__all__ = [
    "Absorbed",
    "Categories",
    "Censored",
    "Conditional",
    "GroupEffects",
    "Mixed",
    "Ordered",
    "Profiling",
    "Response",
    "profiled",
    "read_response",
    "whitened",
]
