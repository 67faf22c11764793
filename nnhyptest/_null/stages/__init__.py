"""What improves on the additive model, in order. A new stage is a file here, and its place below.

An additive model alone misses interactions among the other inputs, and a test would credit them to
the tested one. A network alone fits smooth additive effects less well.
"""

from .deep_network import DEEP_NETWORK
from .forward_selection import FORWARD_SELECTION
from .shallow_network import SHALLOW_NETWORK

STAGES = (FORWARD_SELECTION, SHALLOW_NETWORK, DEEP_NETWORK)

__all__ = ["DEEP_NETWORK", "FORWARD_SELECTION", "SHALLOW_NETWORK", "STAGES"]
