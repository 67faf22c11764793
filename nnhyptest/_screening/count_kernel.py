"""Sums of a table's rows by genotype, in one compiled pass that skips the commonest."""

import numpy as np

from .._base.arrays import Array
from .._engines.kernel_cache import cached_njit

MISSING = 3


_compiled = cached_njit(nogil=True, error_model="numpy", fastmath={"reassoc", "contract", "nsz"})


@_compiled
def _add_rows(total: Array, table: Array, rows: Array) -> None:
    """Four at a time, which stores a quarter as often."""
    whole = len(rows) - len(rows) % 4
    for at in range(0, whole, 4):
        a, b, c, d = table[rows[at]], table[rows[at + 1]], table[rows[at + 2]], table[rows[at + 3]]
        for j in range(len(total)):
            total[j] += a[j] + b[j] + c[j] + d[j]
    for row in rows[whole:]:
        for j in range(len(total)):
            total[j] += table[row, j]


@_compiled
def sums_by_count(values: Array, table: Array, more: Array) -> tuple[Array, Array, Array]:
    """``(candidates, 4)`` rows with 0, 1, 2 and no value, or all 0 if any has another;
    ``(candidates, 4, columns)``, their sums of the `table`, but 0 for the commonest of the three;
    and the sums of `more` over those with no value."""
    n_rows, n_candidates = len(table), len(values)
    counts = np.zeros((n_candidates, 4), np.intp)
    sums = np.zeros((n_candidates, 4, table.shape[1]), np.float32)
    of_missing = np.zeros((n_candidates, more.shape[1]), np.float32)
    others, rows = np.empty(n_rows + 1, np.uint32), np.empty((4, n_rows), np.uint32)
    for at in range(n_candidates):
        x, zeros, ones, twos, missing = values[at], 0, 0, 0, 0
        for i in range(n_rows):
            zeros, ones, twos = zeros + (x[i] == 0), ones + (x[i] == 1), twos + (x[i] == 2)
            missing += x[i] != x[i]
        if zeros + ones + twos + missing < n_rows:
            continue
        skipped = np.float32(0 if zeros >= max(ones, twos) else 1 if ones >= twos else 2)
        count, own = np.uint64(0), counts[at]
        for i in range(n_rows):
            others[count] = i
            count += np.uint64(x[i] != skipped)
        for i in others[:count]:
            kind = MISSING if x[i] != x[i] else int(x[i])
            rows[kind, own[kind]] = i
            own[kind] += 1
        for kind in range(4):
            _add_rows(sums[at, kind], table, rows[kind, : own[kind]])
        _add_rows(of_missing[at], more, rows[MISSING, :missing])
        own[int(skipped)] = n_rows - count
    return counts, sums, of_missing
