"""A model's outputs as means of the response: one, or a probability for each of its levels."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import special

from .._base.arrays import Array
from .._base.errors import DataError
from .._base.messages import Note
from .._base.text import counted
from .._base.wording import Text
from .._design import Design, Response
from .._design.families import BINOMIAL
from .._design.formula import label
from .._design.responses import Categories
from .models import Model


@dataclass(frozen=True)
class Predictor:
    model: Model
    responses: tuple[Response, ...]  # itself, or each of its levels against the rest
    columns: Array  # of the outputs, for each of those
    is_link: bool  # whether the outputs are logits or logarithms
    fitted: Array  # (responses, rows), at the rows as they are

    @classmethod
    def of(cls, model: Model, design: Design, scale: str | None, notes: list[Note]) -> "Predictor":
        response, rows = design.response, np.arange(design.n_rows)
        outputs = model.outputs((), rows)
        if not np.allclose(outputs, model.outputs((), rows), 1e-6, 1e-9 * abs(outputs).max()):
            raise DataError(
                "The model gave other predictions for the same rows. Fix its seed, or turn off its "
                "dropout."
            )
        responses, columns = _responses(response), _columns(model, design, outputs.shape[1])
        is_link = _is_link(response, outputs, scale)
        if scale is None and not response.family.is_least_squares:
            kinds = ("probabilities", "logits") if _are_classes(response) else ("means", "logs")
            notes.append(f"The model's outputs are read as {kinds[is_link]}.")
        found = cls(model, responses, columns, is_link, outputs)
        return replace(found, fitted=found._means(outputs))

    def moved(self, columns: Sequence[str], donors: Array) -> Array:
        """``(responses, rows)``, had each row its donor's values in these `columns`."""
        return self._means(self.model.outputs(columns, donors))

    def links(self, means: Array) -> Array:
        """A forest gives probabilities of 0, which these rows could not tell from a small one."""
        family, least = self.responses[0].family, 0.5 / means.shape[-1]
        if family.link_name == "logit":
            return special.logit(means.clip(least, 1 - least))
        if family.link_name == "log":
            return np.log(np.maximum(means, least * self.responses[0].y.mean()))
        return means

    def derivatives(self, column: str) -> Array | None:
        def means(outputs: Any) -> Any:
            if self.is_link and not _are_classes(self.responses[0]):
                outputs = outputs.exp()
            elif self.is_link:
                outputs = outputs.softmax(1) if outputs.shape[1] > 1 else outputs.sigmoid()
            return outputs[:, int(self.columns[0])]

        return self.model.derivatives(column, means)

    def _means(self, outputs: Array) -> Array:
        if self.is_link and outputs.shape[1] > 1:
            outputs = special.softmax(outputs, axis=1)
        elif self.is_link:
            outputs = self.responses[0].family.mean(outputs)
        return outputs.T[self.columns]


def _are_classes(response: Response) -> bool:
    return response.family.link_name == "logit"


def _responses(response: Response) -> tuple[Response, ...]:
    if not isinstance(response, Categories):
        return (response,)
    return tuple(
        replace(response.plain, y=1.0 * (response.y == at), family=BINOMIAL, name=level)
        for at, level in enumerate(response.levels)
    )


def _columns(model: Model, design: Design, count: int) -> Array:
    """By the model's own names of its classes where those are the response's, and else in order."""
    response = design.response
    levels = list(getattr(response, "levels", ()))
    if count not in ([len(levels)] if levels else [1, 2] if _are_classes(response) else [1]):
        raise DataError(
            f"The model gives {counted(count, 'number')} for each row, and {response.name!r} as a "
            f"{response.family.name} response needs {len(levels) or 1}.",
            Text("Check {family=}, and that these rows have every class."),
        )
    names = list(map(label, model.classes))
    wanted = levels or _events(design)
    if wanted and len(names) == count and {*wanted} <= {*names}:
        return np.array([names.index(level) for level in wanted])
    return np.arange(count) if levels else np.array([count - 1])


def _events(design: Design) -> list[str]:
    """The one value of the response's column that is an event, as "No" is in ``y == "No"``."""
    dataset = design.dataset
    names = {name for each in dataset.formula.left_expressions for name in each.variables}
    if len(names) > 1 or not _are_classes(design.response):
        return []
    column = dataset.columns[names.pop()]
    values = np.unique(column.values[design.response.y == 1])
    return [
        column.levels[int(v)] if column.levels else label(v) for v in values if len(values) == 1
    ]


def _is_link(response: Response, outputs: Array, scale: str | None) -> bool:
    if scale == "link" or response.family.is_least_squares:
        return not response.family.is_least_squares
    are_means = outputs.min() >= 0
    if _are_classes(response):
        add_up = outputs.shape[1] == 1 or np.allclose(outputs.sum(axis=1), 1, atol=1e-2)
        are_means &= outputs.max() <= 1 and add_up
        if scale is None and outputs.shape[1] == 1 and np.isin(outputs, (0, 1)).all():
            raise DataError(
                "The model gives only 0 and 1, and an audit needs probabilities.",
                Text("If those are its probabilities, pass {scale='response'}."),
            )
        if scale is None:
            return not are_means
    elif scale is None:  # whichever is nearer to the response's mean
        mean = np.average(response.y, weights=response.prior)
        logs = (
            special.logsumexp(outputs) - np.log(outputs.size),
            np.log(max(outputs.mean(), 1e-300)),
        )
        return bool(abs(logs[0] - np.log(mean)) < abs(logs[1] - np.log(mean)))
    if _are_classes(response) and not are_means:
        raise DataError(Text("With {scale='response'}, the model must give probabilities."))
    return False
