"""The columns of a screen's outcomes. Files keep these numbers, so each keeps its meaning."""

from enum import IntEnum

from .._hypotheses import HYPOTHESES

# `LINE` is the p-value of the line alone. Each of the screen's hypotheses has a p-value at the end.
COUNT, REASON, FREQUENCY, MEMBERS, ESTIMATE, ERROR, LINE = range(7)
SHAPES = {hypothesis: LINE + 1 + at for at, hypothesis in enumerate(HYPOTHESES)}
PVALUES = LINE + 1 + len(SHAPES)


class Shape(IntEnum):
    """The kind of direction with the most evidence."""

    LINE = 0
    CURVE = 1
    UPPER_STEP = 2
    LOWER_STEP = 3
    INTERACTION = 4
    MEAN = 5
    VARIANCE = 6
    SINGLE = 7


def names_of_shapes(has_alleles: bool) -> dict[float, str]:
    names = {float(shape): shape.name.lower().replace("_", " ") for shape in Shape}
    steps = {float(Shape.UPPER_STEP): "recessive", float(Shape.LOWER_STEP): "dominant"}
    return names | {float(Shape.VARIANCE): "both signs"} | (steps if has_alleles else {})
