"""Sizes past which a request is refused before it takes memory. See docs/limits.md."""

from .errors import ArgumentError, DataError
from .wording import Text

ROWS = 1_000_000
INPUTS = 1_000
CELLS = 20_000_000  # rows times network inputs
LEVELS = 2_000
RANDOM_EFFECTS = 400  # of one cluster
REPLICATES, IMPUTATIONS = 2_000, 200
SCREENED_LEVELS = 30  # of one candidate
SET_MEMBERS = 3_000
ORDERED_LEVELS, UNORDERED_LEVELS = 100, 12  # of a response
FORMULA_LENGTH = 50_000
FORMULA_NESTING = 20
FORMULA_CHAIN = 300  # depth of one term's tree, which is walked by recursion
FORMULA_TERMS = 2_000
INTERACTION_ORDER = 3
BASIS_SIZE = 50  # k of one smooth
COEFFICIENTS = 3_000  # of the additive model
BASIS_CELLS = 100_000_000  # rows times those coefficients
RESAMPLES = 9_999_999
WEIGHTS = 2_000_000  # of one network
ROW_VISITS = 200_000_000  # epochs times rows; the shuffles take four bytes a visit
SAVED_BYTES = 2**31
PANELS = 120  # of a new figure


def check_size(n_rows: int, n_inputs: int) -> None:
    if n_inputs > INPUTS:
        raise DataError(
            f"The formula makes {n_inputs:,} network inputs, counting factors' levels, and the "
            f"limit is {INPUTS:,}. Use fewer terms."
        )
    if n_rows * n_inputs > CELLS:
        raise DataError(
            f"{n_rows:,} rows by {n_inputs:,} network inputs pass the limit of "
            f"{CELLS:,} cells. Use fewer terms, or a random sample of the rows."
        )


def check_panels(count: int) -> None:
    if count > PANELS:
        raise ArgumentError(
            f"This plot has {count:,} panels, and the limit is {PANELS}.",
            Text("Choose with {terms=}."),
        )
