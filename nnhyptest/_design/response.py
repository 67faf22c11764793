"""The response, checked against its family."""

from dataclasses import dataclass, replace

import numpy as np

from .._base.arrays import Array
from .._base.errors import DataError
from .._base.text import counted
from .columns import label
from .dataset import Dataset
from .evaluation import coded, evaluated
from .families import GAUSSIAN, Family, Observed
from .terms import is_constant


@dataclass(frozen=True)
class Response:
    """Values to be modelled: those of the formula's left side, or any others."""

    y: Array
    family: Family
    offset: Array
    name: str = ""
    event: str = ""  # in words, if the values are 1 for an event and else 0

    @classmethod
    def gaussian(cls, y: Array) -> "Response":
        return cls(y, GAUSSIAN, np.zeros(len(y)))

    def oriented(self) -> "Response":
        y, offset = self.family.oriented(self.y, self.offset)
        return replace(self, y=y, offset=offset)

    @property
    def sign(self) -> int:
        """Of this response's linear predictor in that of the `oriented` one."""
        return -1 if self.family.is_turned(self.y) else 1

    @property
    def flat(self) -> Array:
        """The linear predictor that gives every row the mean."""
        return self.family.link(np.full(len(self.y), self.y.mean()))

    def deviance(self, eta: Array) -> Array:
        return self.family.deviance(self.y, eta)

    def unit_deviances(self, eta: Array) -> Array:
        return self.family.unit_deviance(self.y, self.family.mean(eta))

    def scores(self, eta: Array) -> Array:
        return self.family.scores(self.y, self.family.mean(eta))

    def weights(self, eta: Array) -> Array:
        return np.maximum(self.family.working_weights(self.family.mean(eta)), 1e-10)

    def deviance_residuals(self, eta: Array) -> Array:
        mean = self.family.mean(eta)
        sizes = np.sqrt(np.maximum(self.family.unit_deviance(self.y, mean), 0))
        return np.sign(self.y - mean) * sizes

    def dispersion(self, eta: Array, n_fitted: float) -> float:
        """Pearson's estimate: the variance about this fit, as a multiple of the family's."""
        with np.errstate(all="ignore"):
            return float((self.pearson(eta) ** 2).sum() / max(1, len(self.y) - n_fitted))

    def is_overdispersed(self, dispersion: float) -> bool:
        """Beyond what `glm` assumes, by more than a tenth and four standard errors."""
        may_be = self.family.fixes_dispersion and self.family.has_dispersion
        return may_be and dispersion > 1.1 + 4 * np.sqrt(2 / len(self.y))

    def pearson(self, eta: Array) -> Array:
        return self.scores(eta) / np.sqrt(self.weights(eta))


def read_response(dataset: Dataset, family: Family, offset: Array) -> tuple[Response, list[str]]:
    """The checked response, and notes on how it was read."""
    expression = dataset.formula.response
    name, column = expression.name, dataset.columns.get(expression.column or "")
    value = evaluated(expression, dataset.columns, dataset.columns)
    values, is_factor = value.values, value.has_levels
    if column and column.kind == "factor":
        values, labels, is_factor = column.values.astype(float), list(column.levels), True
    elif is_factor:
        codes, levels = coded(value)
        values, labels = codes.astype(float), list(levels)
    else:
        labels = [label(value) for value in np.unique(values)[:1000]]
    if is_constant(values):
        raise DataError(
            f"The response {name!r} is {labels[0]!r} in all "
            f"{counted(len(values), 'complete row')}, so there is nothing to explain."
        )
    values, event, notes = family.read(Observed(name, values, labels, is_factor))
    return Response(values, family, offset, name, event), notes
