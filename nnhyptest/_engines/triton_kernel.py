"""The GPU kernel: a whole training run for one network of one hidden layer in each program.

The weights, and Adam's moments, stay in registers from the first step to the last. Sizes are
padded to powers of two, and padding is masked out. Triton reads a kernel's annotations as its
types, so only the compile-time arguments have them.
"""

import triton
import triton.language as tl

from .._base.losses import LINK_BOUND
from .network import ADAM_MOMENTS

BOUND = tl.constexpr(LINK_BOUND)
BETA1, BETA2 = tl.constexpr(ADAM_MOMENTS[0]), tl.constexpr(ADAM_MOMENTS[1])


@triton.jit
def _activated(z, ACTIVATION: tl.constexpr):
    """The units' outputs and slopes."""
    if ACTIVATION == "tanh":
        value = 2 * tl.sigmoid(2 * tl.maximum(z, -BOUND, tl.PropagateNan.ALL)) - 1
        slope = 1 - value * value
    else:
        gate = tl.sigmoid(tl.maximum(z, -BOUND, tl.PropagateNan.ALL))
        if ACTIVATION == "sigmoid":
            value, slope = gate, gate * (1 - gate)
        else:
            value = z * gate
            slope = value - value * gate + gate
    return value, slope


@triton.jit
def _stepped(weights, gradient, first, second, rate, epsilon, ADAM: tl.constexpr):
    if ADAM:
        first = BETA1 * first + (1 - BETA1) * gradient
        second = BETA2 * second + (1 - BETA2) * gradient * gradient
        gradient = first / (tl.sqrt(second) + epsilon)
    return weights - rate * gradient, first, second


@triton.jit
def train(
    trained,  # (replicates, weights): the starting weights, and then the result
    free,  # (weights,)
    inputs,  # (rows, inputs)
    is_permuted,  # (inputs,)
    permutations,  # (replicates, rows), read only for permuted columns
    by_row,  # (3, replicates, rows): targets, weights and offsets
    by_replicate,  # (2, replicates): L2, and the factor of the rate
    orders,  # (epochs, rows)
    rates,  # (steps,)
    epsilons,  # (steps,)
    n_replicates,
    n_rows,
    n_steps,
    batch_size,
    N_INPUTS: tl.constexpr,
    N_UNITS: tl.constexpr,
    INPUTS: tl.constexpr,  # padded, with room for the constant that the biases multiply
    UNITS: tl.constexpr,
    TILE: tl.constexpr,  # rows at a time
    PERMUTES: tl.constexpr,
    ACTIVATION: tl.constexpr,
    LOSS: tl.constexpr,
    ADAM: tl.constexpr,
):
    replicate = tl.program_id(0).to(tl.int64)
    column, unit, place = tl.arange(0, INPUTS), tl.arange(0, UNITS), tl.arange(0, TILE)
    is_input, is_unit, in_line = column < N_INPUTS, unit < N_UNITS, column <= N_INPUTS

    # Places in `Network`'s flat vector. The skip connection and the output's bias form one line.
    in_hidden = in_line[:, None] & is_unit[None, :]
    hidden_at = unit[None, :] * (N_INPUTS + 1) + column[:, None]
    output_at = N_UNITS * (N_INPUTS + 1) + unit
    line_at = N_UNITS * (N_INPUTS + 2) + tl.where(is_input, column + 1, 0)
    own = trained + replicate * (N_UNITS * (N_INPUTS + 2) + 1 + N_INPUTS)
    hidden = tl.load(own + hidden_at, in_hidden, 0.0)
    output = tl.load(own + output_at, is_unit, 0.0)
    line = tl.load(own + line_at, in_line, 0.0)

    l2, scale = tl.load(by_replicate + replicate), tl.load(by_replicate + n_replicates + replicate)
    hidden_scale = scale * tl.load(free + hidden_at, in_hidden, 0.0)
    output_scale = scale * tl.load(free + output_at, is_unit, 0.0)
    line_scale = scale * tl.load(free + line_at, in_line, 0.0)
    hidden_l2 = tl.where(is_input, l2, 0.0)[:, None]
    hidden_1, hidden_2 = tl.zeros_like(hidden), tl.zeros_like(hidden)
    output_1, output_2 = tl.zeros_like(output), tl.zeros_like(output)
    line_1, line_2 = tl.zeros_like(line), tl.zeros_like(line)
    moves = tl.load(is_permuted + column, is_input, 0) != 0
    fields, field_size = by_row + replicate * n_rows, (replicate * 0 + n_replicates) * n_rows
    per_epoch = tl.cdiv(n_rows, batch_size)

    step = 0
    while step < n_steps:
        start = step % per_epoch * batch_size
        count = tl.minimum(batch_size, n_rows - start)
        order = orders + step // per_epoch * n_rows + start
        hidden_g, output_g, line_g = hidden_l2 * hidden, l2 * output, tl.zeros_like(line)
        at = 0
        while at < count:
            # A short tile is filled with its last row, at no weight.
            row = tl.load(order + tl.minimum(at + place, count - 1))
            source = row[:, None]
            if PERMUTES:
                moved = tl.load(permutations + replicate * n_rows + row)
                source = tl.where(moves[None, :], moved[:, None], row[:, None])
            x = tl.load(inputs + source * N_INPUTS + column[None, :], is_input[None, :], 0.0)
            x = tl.where(column[None, :] == N_INPUTS, 1.0, x)
            value, slope = _activated(tl.dot(x, hidden, input_precision="ieee"), ACTIVATION)
            mean = tl.sum(value * output[None, :], 1) + tl.sum(x * line[None, :], 1)
            mean += tl.load(fields + 2 * field_size + row)
            if LOSS != "squared":
                mean = tl.exp(tl.clamp(mean, -BOUND, BOUND, tl.PropagateNan.ALL))
                if LOSS == "logistic":
                    mean = mean / (1 + mean)
            weight = tl.where(at + place < count, tl.load(fields + field_size + row), 0.0) / count
            error = ((mean - tl.load(fields + row)) * weight)[:, None]
            delta = error * output[None, :] * slope
            hidden_g += tl.dot(tl.trans(x), delta, input_precision="ieee")
            output_g += tl.sum(error * value, 0)
            line_g += tl.sum(error * x, 0)
            at += TILE
        rate, epsilon = tl.load(rates + step), tl.load(epsilons + step)
        hidden, hidden_1, hidden_2 = _stepped(
            hidden, hidden_g, hidden_1, hidden_2, rate * hidden_scale, epsilon, ADAM
        )
        output, output_1, output_2 = _stepped(
            output, output_g, output_1, output_2, rate * output_scale, epsilon, ADAM
        )
        line, line_1, line_2 = _stepped(
            line, line_g, line_1, line_2, rate * line_scale, epsilon, ADAM
        )
        step += 1
    tl.store(own + hidden_at, hidden, in_hidden)
    tl.store(own + output_at, output, is_unit)
    tl.store(own + line_at, line, in_line)
