"""A network trained once for each fold, so that every row has a prediction that never saw it."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from .._additive.leverage import LEVERAGE_CAP
from .._additive.reml import AdditiveFit
from .._base.arrays import Array
from .._base.seeds import Key
from .._design import Response
from .._engines import Engines
from .._engines.network import Inputs, Network, Schedule, Task
from .units import N_FOLDS, Units

EPOCHS, RATE, DECAY = 100, 0.03, 0.97
BLEND_WEIGHTS = np.linspace(0, 1, 41)
REFERENCE_ROWS = 500  # at which the settings here and of the learners were calibrated
LONG_ROWS = 20_000  # from here on a table is large, and its epochs fall faster
FEWEST_EPOCHS = 6
MOST_DILUTION = 4.0
SPLIT_ROWS, MOST_SPLITS = 1_000, 4  # splits times rows; with more rows one split is steady enough


@dataclass(frozen=True)
class Shape:
    """A network's layers, and the candidates for its L2."""

    hidden: tuple[int, ...]
    activation: str
    l2: tuple[float, ...]


def schedule(n_rows: int, epochs: int, rate: float, decay: float, l2: float, key: Key) -> Schedule:
    """Adam's settings for `n_rows`, from those for `REFERENCE_ROWS`.

    Few rows get smaller batches, to keep the number of steps. Many rows get larger batches and
    fewer epochs, with the same total decay, and less L2, as a fixed prior would give them.
    """
    size = n_rows / REFERENCE_ROWS
    batch = 4 * max(1, round(8 * min(size, size**0.5)))
    fewer = round(epochs / max(1, size) ** 0.3 / max(1, n_rows / LONG_ROWS) ** 0.4)
    fewer = max(fewer, min(epochs, FEWEST_EPOCHS))
    return Schedule("adam", fewer, rate, decay ** (epochs / fewer), l2 / max(1, size), batch, key)


@dataclass(frozen=True)
class CrossFit:
    """A network for each fold, on top of that fold's linear fit. All is on the link scale."""

    network: Network
    weights: Array  # (folds, weights)
    scale: float  # of the networks' output
    linear: Array  # (folds, columns), the linear fits' coefficients
    fitted: Array  # the mean of the folds' predictions
    candidates: Array  # (L2s, rows), the same for each L2
    held_out: Array
    linear_fitted: Array
    linear_held_out: Array

    @property
    def added(self) -> Array:
        """``(2, rows)``: what the networks add to the lines, in sample and out of fold."""
        return np.array([self.fitted - self.linear_fitted, self.held_out - self.linear_held_out])


def cross_fit(
    shape: Shape,
    inputs: Array,
    mask: Array | None,
    response: Response,
    lines: AdditiveFit,
    units: Units,
    engines: Engines,
    key: Key,
    n_splits: int = 1,
) -> CrossFit:
    """Train on each fold's complement, and average over splits before any choice is made.

    Starting from the fit `lines` spends the network on what a line cannot do, however steep it is.
    `mask` says which unit sees which input. Each L2 gets a weight by its likelihood out of fold.
    """
    given = shape, inputs, mask, response, lines, units, engines
    splits = [
        _split(*given, key.child(split) if split else key, split) for split in range(n_splits)
    ]
    networks, scales, trained, linear, of_lines, of_l2s = zip(*splits, strict=True)
    base, fits = np.mean(of_lines, axis=0), np.mean(of_l2s, axis=0)
    deviances = np.array([response.deviance(eta) for eta in fits[1]])
    shares = special.softmax(-scaled(response, deviances - deviances.min(), deviances.min()) / 2)
    fitted, held_out = shares @ fits
    weights = np.vstack([each[deviances.argmin()] for each in trained])
    return CrossFit(
        networks[0], weights, scales[0], np.vstack(linear), fitted, fits[0], held_out, *base
    )


def _split(
    shape: Shape,
    inputs: Array,
    mask: Array | None,
    response: Response,
    lines: AdditiveFit,
    units: Units,
    engines: Engines,
    key: Key,
    split: int,
) -> tuple[Network, float, Array, Array, Array, Array]:
    """It ends with the lines' fits and each L2's, both in sample and out of fold."""
    y, folds = response.y, units.split(split)
    linear = lines.without_folds(folds)
    base = near((lines.matrix @ linear.T).T + response.offset, lines)
    loss, targets, offset, scale, weights = response.training(base)
    task = Task(Inputs(inputs), targets, loss, units.training_weights(split) * weights, offset)
    sizes, masks = (inputs.shape[1], *shape.hidden), None if mask is None else [mask]
    network = Network.drawn(sizes, shape.activation, key.child("start"), masks=masks, skip=True)
    engine, n_l2 = engines.of(network), len(shape.l2)
    targets, weights, offset = (np.tile(values, (n_l2, 1)) for values in task.by_row())
    l2 = np.repeat(shape.l2, N_FOLDS)
    trained = engine.train(
        network,
        schedule(len(y), EPOCHS, RATE, DECAY, 1.0, key.child("shuffles")),
        Task(task.inputs, targets, loss, weights, offset, l2_scale=l2),
    )
    trained[~np.isfinite(trained).all(axis=1)] = 0  # leaves that fold its linear fit
    output = engine.evaluate(network, trained, task.inputs)[0].reshape(n_l2, N_FOLDS, -1)
    if response.n_absorbed:
        scale *= _dilution(response, output.mean(axis=(0, 1), dtype=float), lines.eta)
    predictions = base + scale * output
    rows = np.arange(len(y))
    fits = np.array([predictions.mean(axis=1), predictions[:, folds, rows]])
    of_lines = np.array([base.mean(axis=0), base[folds, rows]])
    return network, scale, trained.reshape(n_l2, N_FOLDS, -1), linear, of_lines, fits


def _dilution(response: Response, output: Array, eta: Array) -> float:
    """Fixed effects take part of any curve, so a network that learns what they leave finds it
    flatter. This multiple of its `output` fits best beside them."""
    weights = response.plain.weights(response.completed(eta))
    output = output - np.average(output, weights=weights)
    whole, within = weights @ output**2, response.information(output, eta)
    return min(MOST_DILUTION, float(whole / within)) if within > 0 else 1.0


def n_splits(n_rows: int) -> int:
    return min(MOST_SPLITS, -(-SPLIT_ROWS // n_rows))


def scaled(response: Response, change: Array, deviance: float) -> Array:
    """A `change` in that `deviance`, over the dispersion: twice a log likelihood ratio."""
    if not response.family.has_dispersion:
        return change / response.replication
    return change * response.df / response.replication / max(deviance, np.finfo(float).tiny ** 0.5)


def best_weight(response: Response, start: Array, step: Array) -> float:
    """The ``w`` from 0 to 1 at which ``start + w * step`` has the least deviance."""
    losses = [response.deviance(start + w * step) for w in BLEND_WEIGHTS]
    return float(BLEND_WEIGHTS[np.argmin(losses)])


def near(held_out: Array, fit: AdditiveFit) -> Array:
    """Keep an extrapolation to a far row from swamping every other row's error."""
    typical = np.sqrt(fit.weights @ fit.residuals**2 / fit.weights.sum())
    reach = np.maximum(np.abs(fit.residuals) * LEVERAGE_CAP / (1 - LEVERAGE_CAP), 3 * typical)
    return np.clip(held_out, fit.eta - reach, fit.eta + reach)
