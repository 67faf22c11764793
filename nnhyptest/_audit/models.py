"""A user's trained model, as a function of a table's rows. Nothing here changes it."""

import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
import pandas as pd

from .._base.arrays import Array
from .._base.errors import ArgumentError, DataError
from .._base.text import listed, shortened
from .._base.wording import Text

ROWS_AT_ONCE = 4_096


class Model(Protocol):
    @property
    def description(self) -> str: ...

    @property
    def classes(self) -> Sequence[Any]:
        """Of its outputs, if it names them."""

    def outputs(self, columns: Sequence[str], donors: Array) -> Array:
        """``(rows, any number)``, had each row its donor's values in these `columns`."""

    def derivatives(self, column: str, means: Callable[[Any], Any]) -> Array | None:
        """Of the `means` of its outputs at each row, if it can give them exactly."""


def is_module(model: Any) -> bool:
    return "torch" in sys.modules and isinstance(model, sys.modules["torch"].nn.Module)


def named_inputs(model: Any) -> list[str] | None:
    """As scikit-learn and the libraries that follow it keep them."""
    names = getattr(model, "feature_names_in_", None)
    if names is None or list(names) == [f"Column_{at}" for at in range(len(names))]:
        return None  # LightGBM makes those up
    return list(map(str, names))


def takes_an_array(model: Any) -> bool:
    return is_module(model) or (hasattr(model, "n_features_in_") and not named_inputs(model))


@dataclass(frozen=True)
class TableModel:
    """Anything with ``predict_proba`` or ``predict``, or a function."""

    model: Any
    table: pd.DataFrame  # of its inputs

    @property
    def description(self) -> str:
        name = getattr(self.model, "__name__", type(self.model).__name__)
        order = f", given the columns {listed(self.table.columns, 12)}, in that order"
        return name + order * takes_an_array(self.model)

    @property
    def classes(self) -> Sequence[Any]:
        return list(getattr(self.model, "classes_", ()))

    def outputs(self, columns: Sequence[str], donors: Array) -> Array:
        moved = {n: self.table[n].array[donors] for n in columns if n in self.table}
        table = self.table.copy()  # which a function may write to
        for name, values in moved.items():
            table[name] = values
        try:
            found = self._called(table)
        except Exception as error:
            raise DataError(
                f"The model failed on the columns {listed(table.columns, 8)}: "
                f"{shortened(' '.join(str(error).split()), 200).rstrip('.')}.",
                Text("If it is trained, name its own in {inputs=}, or pass a function."),
            ) from error
        return as_numbers(found, len(table))

    def _called(self, table: pd.DataFrame) -> Any:
        model = self.model
        function = getattr(model, "predict_proba", None) or getattr(model, "predict", model)
        return function(table.to_numpy() if takes_an_array(model) else table)

    def derivatives(self, column: str, means: Callable[[Any], Any]) -> Array | None:
        return None


class TorchModel(TableModel):
    """It is called in evaluation mode, on its own device and in its own precision."""

    @contextmanager
    def _evaluating(self, table: pd.DataFrame) -> Iterator[Sequence[Any]]:
        import torch

        own = (*self.model.parameters(), *self.model.buffers(), torch.empty(0))
        like = next(each for each in own if each.is_floating_point())
        inputs = torch.tensor(table.to_numpy(float), dtype=like.dtype, device=like.device)
        modes = [(module, module.training) for module in self.model.modules()]
        try:
            for module, _ in modes:
                module.training = False
            yield inputs.split(ROWS_AT_ONCE)
        finally:
            for module, mode in modes:
                module.training = mode

    def _called(self, table: pd.DataFrame) -> Any:
        import torch

        with torch.no_grad(), self._evaluating(table) as batches:
            return np.concatenate([self.model(rows).cpu().double().numpy() for rows in batches])

    def derivatives(self, column: str, means: Callable[[Any], Any]) -> Array | None:
        import torch

        if column not in self.table:
            return None
        found = []
        with torch.enable_grad(), self._evaluating(self.table) as batches:
            for rows in (each.clone().requires_grad_() for each in batches):
                total = means(self.model(rows).reshape(len(rows), -1)).sum()
                if not total.requires_grad:  # it steps, or leaves torch on the way
                    return None
                (gradient,) = torch.autograd.grad(total, rows, materialize_grads=True)
                found.append(gradient[:, self.table.columns.get_loc(column)].cpu().double().numpy())
        return np.concatenate(found)


def as_numbers(outputs: Any, n_rows: int) -> Array:
    outputs = outputs.detach().cpu() if hasattr(outputs, "detach") else outputs
    try:
        values = np.asarray(outputs, float)
    except (TypeError, ValueError):
        raise DataError("The model must give numbers: for classes, their probabilities.") from None
    if values.shape[:1] != (n_rows,) or values.ndim > 2:
        raise DataError(f"The model gave the shape {values.shape} for {n_rows:,} rows.")
    if not np.isfinite(values).all():
        raise DataError("The model gave missing or infinite predictions.")
    return values.reshape(n_rows, -1)


def model_of(model: Any, table: pd.DataFrame) -> TableModel:
    if not (callable(model) or hasattr(model, "predict") or hasattr(model, "predict_proba")):
        raise ArgumentError(
            "The model must be a torch module, have predict_proba() or predict(), or be a function "
            f"of a table. This is a {type(model).__name__}."
        )
    return (TorchModel if is_module(model) else TableModel)(model, table)
