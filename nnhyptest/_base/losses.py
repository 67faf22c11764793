"""The losses that every engine can train on. Each family states its own in terms of one of them."""

from typing import Literal, get_args

Loss = Literal["squared", "logistic", "poisson"]
LOSSES = get_args(Loss)

# A separated fit has infinite log-odds. Clipping them keeps weights and deviances finite.
LINK_BOUND = 30.0
