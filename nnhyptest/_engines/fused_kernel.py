"""The numba kernel: a whole training run for one network in each SIMD lane.

The inputs, the hidden units and the output are numbered together as *nodes*, from the bottom up.
`layers[k]` is the first node of layer ``k``. For each node, `nodes` holds the span of nodes that it
reads, an origin such that the weight on node ``s`` is at ``origin + s``, and the place of its bias.
The row after the output's describes the skip connection. `values`, `slopes` and `deltas` hold a
tile for each node: its output, SiLU's derivative, and the loss's derivative.

Hidden units come in fours that read the same span, so that each tile is loaded once for all four.
"""

from typing import Any

from numba import njit

from .._base.arrays import Array
from .._base.losses import LINK_BOUND
from .kernel_cache import cached_njit
from .network import ADAM_MOMENTS
from .simd import (
    ROWS,
    add_products,
    as_tile,
    as_vector,
    clamp,
    exp,
    flush_denormals,
    restore_denormals,
    sqrt,
    store,
    tile,
    vector,
)

Work = tuple[Array, Array, Array]  # `values`, `slopes` and `deltas`

SIGMOID, TANH, SILU = range(3)
SQUARED, LOGISTIC, POISSON = range(3)
FIRST, END, ORIGIN, BIAS = range(4)  # columns of `nodes`
TARGET, WEIGHT, OFFSET, N_FIELDS = range(4)  # a row's vectors in `table`; permuted columns follow

# tanh(x) is within 2e-5 of x P(x^2) / Q(x^2), with x clamped: a minimax fit on [0, 6].
P0, P1, P2 = 18381.74, 2100.57616, 27.2607174
Q0, Q1, Q2 = 18382.32893, 8226.16186, 320.080431
TANH_BOUND = 6.0
BETA1, BETA2 = ADAM_MOMENTS

# Nothing here allocates, and without reference counting an array argument costs nothing.
_OPTIONS = {"nogil": True, "_nrt": False, "error_model": "numpy"}
_inlined = njit(forceinline=True, **_OPTIONS)
_cached = cached_njit(**_OPTIONS)


@_inlined
def _tanh(z: Any) -> Any:
    x = clamp(z, -TANH_BOUND, TANH_BOUND)
    s = x * x
    return x * ((P2 * s + P1) * s + P0) / (((s + Q2) * s + Q1) * s + Q0)


@_inlined
def _centred_sigmoid(z: Any) -> Any:
    """``tanh(z / 2) / 2``, with the halves folded into the coefficients."""
    x = clamp(z, -2 * TANH_BOUND, 2 * TANH_BOUND)
    s = x * x
    return x * ((P2 * s + 4 * P1) * s + 16 * P0) / (((s + 4 * Q2) * s + 16 * Q1) * s + 64 * Q0)


@_inlined
def _activate(z: Any, node: int, activation: int, values: Array, slopes: Array) -> None:
    if activation == SIGMOID:
        value = _centred_sigmoid(z) + 0.5
    elif activation == TANH:
        value = _tanh(z)
    else:
        gate = _centred_sigmoid(z) + 0.5
        value = z * gate
        store(slopes, node, value - value * gate + gate)
    store(values, node, value)


@_inlined
def _slope(value: Any, node: int, activation: int, slopes: Array) -> Any:
    """Worked out again where that is cheap, which keeps a run within the first-level cache."""
    if activation == SILU:
        return tile(slopes, node)
    return 1.0 - value * value if activation == TANH else value - value * value


@_inlined
def _forward(
    layers: Array, nodes: Array, activation: int, weights: Array, values: Array, slopes: Array
) -> Any:
    """The output for the tile of rows whose inputs are in `values`."""
    for layer in range(1, len(layers) - 1):
        stride = layers[layer] - layers[layer - 1] + 1
        for node in range(layers[layer], layers[layer + 1], 4):
            at = nodes[node, BIAS]
            a = as_tile(vector(weights, at))
            b = as_tile(vector(weights, at + stride))
            c = as_tile(vector(weights, at + 2 * stride))
            d = as_tile(vector(weights, at + 3 * stride))
            origin = nodes[node, ORIGIN]
            for source in range(nodes[node, FIRST], nodes[node, END]):
                x, at = tile(values, source), origin + source
                a = a + vector(weights, at) * x
                b = b + vector(weights, at + stride) * x
                c = c + vector(weights, at + 2 * stride) * x
                d = d + vector(weights, at + 3 * stride) * x
            _activate(a, node, activation, values, slopes)
            _activate(b, node + 1, activation, values, slopes)
            _activate(c, node + 2, activation, values, slopes)
            _activate(d, node + 3, activation, values, slopes)
    output = layers[-1]
    total = as_tile(vector(weights, nodes[output, BIAS]))
    for node in (output + 1, output):
        origin = nodes[node, ORIGIN]
        for source in range(nodes[node, FIRST], nodes[node, END]):
            total = total + vector(weights, origin + source) * tile(values, source)
    return total


@_inlined
def _from_above(
    node: int, first: int, end: int, nodes: Array, weights: Array, deltas: Array
) -> Any:
    """The loss's derivative in the output of `node`, by way of the nodes `first` to `end`."""
    total = vector(weights, nodes[first, ORIGIN] + node) * tile(deltas, first)
    for above in range(first + 1, end):
        total = total + vector(weights, nodes[above, ORIGIN] + node) * tile(deltas, above)
    return total


@_inlined
def _add(gradients: Array, at: int, delta: Any, x: Any) -> None:
    store(gradients, at, add_products(vector(gradients, at), delta, x))


@_inlined
def _add_four(gradients: Array, at: int, stride: int, deltas: Any, x: Any) -> None:
    _add(gradients, at, deltas[0], x)
    _add(gradients, at + stride, deltas[1], x)
    _add(gradients, at + 2 * stride, deltas[2], x)
    _add(gradients, at + 3 * stride, deltas[3], x)


@_inlined
def _add_gradients(
    four: Any, node: int, stride: int, nodes: Array, values: Array, gradients: Array
) -> None:
    origin = nodes[node, ORIGIN]
    for source in range(nodes[node, FIRST], nodes[node, END]):
        _add_four(gradients, origin + source, stride, four, tile(values, source))
    _add_four(gradients, nodes[node, BIAS], stride, four, as_tile(1.0))


@_inlined
def _top_delta(
    error: Any,
    node: int,
    origin: int,
    activation: int,
    weights: Array,
    work: Work,
    gradients: Array,
    learning: bool,
) -> Any:
    value = tile(work[0], node)
    if learning:
        _add(gradients, origin + node, error, value)
    return error * vector(weights, origin + node) * _slope(value, node, activation, work[1])


@_inlined
def _backward(
    error: Any,
    graph: tuple[Array, Array, int],
    weights: Array,
    work: Work,
    gradients: Array,
    learning: bool,
) -> None:
    """Pass the loss's derivative in the output down, and if `learning`, add to the gradients."""
    (layers, nodes, activation), (values, slopes, deltas) = graph, work
    output = layers[-1]
    if learning:
        _add(gradients, nodes[output, BIAS], error, as_tile(1.0))
        origin = nodes[output + 1, ORIGIN]
        for source in range(nodes[output + 1, FIRST], nodes[output + 1, END]):
            _add(gradients, origin + source, error, tile(values, source))
    origin, stride = nodes[output, ORIGIN], layers[-2] - layers[-3] + 1
    for node in range(layers[-2], output, 4):
        four = (
            _top_delta(error, node, origin, activation, weights, work, gradients, learning),
            _top_delta(error, node + 1, origin, activation, weights, work, gradients, learning),
            _top_delta(error, node + 2, origin, activation, weights, work, gradients, learning),
            _top_delta(error, node + 3, origin, activation, weights, work, gradients, learning),
        )
        if len(layers) > 3 or not learning:
            store(deltas, node, four[0])
            store(deltas, node + 1, four[1])
            store(deltas, node + 2, four[2])
            store(deltas, node + 3, four[3])
        if learning:
            _add_gradients(four, node, stride, nodes, values, gradients)
    for layer in range(len(layers) - 3, 0, -1):
        for node in range(layers[layer], layers[layer + 1]):
            delta = _from_above(node, layers[layer + 1], layers[layer + 2], nodes, weights, deltas)
            store(deltas, node, delta * _slope(tile(values, node), node, activation, slopes))
        if learning:
            stride = layers[layer] - layers[layer - 1] + 1
            for node in range(layers[layer], layers[layer + 1], 4):
                four = (
                    tile(deltas, node),
                    tile(deltas, node + 1),
                    tile(deltas, node + 2),
                    tile(deltas, node + 3),
                )
                _add_gradients(four, node, stride, nodes, values, gradients)


@_inlined
def _place_row(place: int, row: int, data: tuple[Array, Array, Array], values: Array) -> None:
    inputs, permuted, table = data
    for column in range(inputs.shape[1]):
        store(values, column * ROWS + place, as_vector(inputs[row, column]))
    for k in range(len(permuted)):
        store(
            values, permuted[k] * ROWS + place, vector(table, row * table.shape[1] + N_FIELDS + k)
        )


@_cached
def train(
    layers: Array,
    nodes: Array,
    activation: int,
    loss: int,
    data: tuple[Array, Array, Array],
    orders: Array,
    batch_size: int,
    first_step: int,
    rates: Array,
    epsilons: Array,
    adam: bool,
    spans: Array,
    settings: Array,
    state: tuple[Array, Array, Array, Array],
    work: Work,
    fields: Array,
) -> None:
    """Take ``len(rates)`` steps, changing `state` in place.

    Each row of `spans` is a run of free weights: its first, its end, and whether L2 acts on it.
    `settings` holds two vectors, L2 and the factor of the rate.
    """
    mode = flush_denormals()
    weights, gradients, first_moment, second_moment = state
    values, slopes, _ = work
    table = data[2]
    n_rows = orders.shape[1]
    per_epoch = (n_rows + batch_size - 1) // batch_size
    for step in range(len(rates)):
        epoch, batch = divmod(first_step + step, per_epoch)
        start = batch * batch_size
        end = min(start + batch_size, n_rows)
        share = 1.0 / (end - start)
        for at in range(start, end, ROWS):
            for place in range(ROWS):
                # A short tile is filled with its last row, at no weight.
                row = orders[epoch, min(at + place, end - 1)]
                _place_row(place, row, data, values)
                origin = row * table.shape[1]
                weight = vector(table, origin + WEIGHT) * (share if at + place < end else 0.0)
                store(fields, WEIGHT * ROWS + place, weight)
                store(fields, TARGET * ROWS + place, vector(table, origin + TARGET))
                store(fields, OFFSET * ROWS + place, vector(table, origin + OFFSET))
            mean = _forward(layers, nodes, activation, weights, values, slopes)
            mean = mean + tile(fields, OFFSET)
            if loss != SQUARED:
                mean = exp(clamp(mean, -LINK_BOUND, LINK_BOUND))
                if loss == LOGISTIC:
                    mean = mean / (1.0 + mean)
            error = (mean - tile(fields, TARGET)) * tile(fields, WEIGHT)
            _backward(error, (layers, nodes, activation), weights, work, gradients, True)

        rate = vector(settings, 1) * rates[step]
        for span in range(len(spans)):
            l2 = vector(settings, 0) * spans[span, 2]
            if adam:
                for at in range(spans[span, 0], spans[span, 1]):
                    gradient = vector(gradients, at) + l2 * vector(weights, at)
                    first = BETA1 * vector(first_moment, at) + (1 - BETA1) * gradient
                    second = BETA2 * vector(second_moment, at) + (1 - BETA2) * gradient * gradient
                    change = rate * first / (sqrt(second) + epsilons[step])
                    store(first_moment, at, first)
                    store(second_moment, at, second)
                    store(weights, at, vector(weights, at) - change)
                    store(gradients, at, as_vector(0.0))
            else:
                for at in range(spans[span, 0], spans[span, 1]):
                    weight = vector(weights, at)
                    store(weights, at, weight - rate * (vector(gradients, at) + l2 * weight))
                    store(gradients, at, as_vector(0.0))
    restore_denormals(mode)


@_cached
def evaluate(
    layers: Array,
    nodes: Array,
    activation: int,
    data: tuple[Array, Array, Array],
    start: int,
    end: int,
    columns: Array,
    weights: Array,
    work: Work,
    out: Array,
) -> None:
    """Fill rows `start` to `end` of `out`, ``(1 + columns, rows padded to tiles, lanes)``."""
    values, slopes, deltas = work
    skip = nodes[layers[-1] + 1, ORIGIN]
    tiles = out.shape[1] // ROWS
    for at in range(start, end, ROWS):
        for place in range(ROWS):
            _place_row(place, min(at + place, end - 1), data, values)
        store(out, at // ROWS, _forward(layers, nodes, activation, weights, values, slopes))
        if len(columns):
            _backward(as_tile(1.0), (layers, nodes, activation), weights, work, weights, False)
        for k in range(len(columns)):
            derivative = _from_above(columns[k], layers[1], layers[2], nodes, weights, deltas)
            store(
                out, (k + 1) * tiles + at // ROWS, derivative + vector(weights, skip + columns[k])
            )
