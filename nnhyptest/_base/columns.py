"""A model matrix that is never written out if it is large.

A factor's columns are a look-up in a small table, taking or joining columns copies none, and linear
combinations of them stay as their weights. A small matrix is one plain array.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations_with_replacement, groupby, pairwise
from typing import Any, NamedTuple

import numpy as np
from scipy import linalg, sparse

from .arrays import Array

SMALL = 2**20  # cells
CHUNK, FEWEST_IN_A_CHUNK = 2**17, 256  # cells, which stay in the processor's cache; and rows
SHORT_WIDTH = 64  # a table is short if so many of its columns are small
FEW_LEVELS = 8  # whose columns are as fast as a look-up
WELL_APART = 1e-3  # of a column's length, left by those before it


class Piece(NamedTuple):
    """The rows `codes` of the `table`, or else all of it."""

    table: Array
    codes: Array | None = None

    def at(self, rows: Any = slice(None)) -> Array:
        return self.table[rows if self.codes is None else self.codes[rows]]


@dataclass(frozen=True, eq=False)
class Columns:
    """``(rows, columns)``: the `pieces` side by side, times any `mixing`."""

    pieces: tuple[Piece, ...]
    mixing: Array | None = None
    __array_ufunc__ = None  # so that an array times it comes to `__rmatmul__`

    @classmethod
    def of(cls, *parts: "Array | Columns") -> "Columns":
        each = [part if isinstance(part, Columns) else cls((Piece(part),)) for part in parts]
        first, *more = each = [own for own in each if own.shape[1]] or each[:1]
        if not more:
            return first
        if len(first) * sum(own.shape[1] for own in each) <= SMALL:
            return cls.of(np.hstack([own.dense for own in each]))
        pieces = tuple(piece for own in each for piece in own.pieces)
        if _is_short(first):  # then many pieces cost more than their copy
            pieces = tuple(_runs_joined(pieces))
        if all(own.mixing is None for own in each):
            return cls(pieces)
        return cls(pieces, linalg.block_diag(*(own._mixed(np.eye(own._width)) for own in each)))

    @classmethod
    def of_levels(cls, codes: Array, count: int, scale: float = 1.0) -> "Columns":
        """The centred indicators of all levels but the first, over `scale`."""
        codes = codes.astype(np.intp)
        table = (np.eye(count) - np.bincount(codes, minlength=count) / len(codes))[:, 1:] / scale
        if count <= FEW_LEVELS or len(codes) * count <= SMALL // 4:
            return cls.of(table.T.take(codes, axis=1).T)
        return cls((Piece(table, codes),))

    def __len__(self) -> int:
        table, codes = self.pieces[0]
        return len(table if codes is None else codes)

    @cached_property
    def shape(self) -> tuple[int, int]:
        return len(self), self._width if self.mixing is None else self.mixing.shape[1]

    @property
    def is_written_out(self) -> bool:
        return self.mixing is None and not self._looked_up

    @property
    def dense(self) -> Array:
        if len(self.pieces) == 1 and self.is_written_out:
            return self.pieces[0].table
        if self.mixing is not None:
            return self @ np.eye(self.shape[1])
        return np.hstack([piece.at() for piece in self.pieces])

    def __getitem__(self, at: tuple[slice, Any]) -> Array:
        """``[:, columns]``, written out."""
        columns = np.arange(self.shape[1])[at[1]]
        found = self.take(np.atleast_1d(columns)).dense
        return found if columns.ndim else found[:, 0]

    def take(self, columns: Array) -> "Columns":
        if self.mixing is not None:
            return Columns(self.pieces, self.mixing[:, columns])
        if not len(columns):
            return Columns.of(np.empty((len(self), 0), self.pieces[0].table.dtype))
        is_cheap = _is_short(self) or len(self) * len(columns) <= SMALL
        if len(self.pieces) == 1 and self.is_written_out and is_cheap:
            return Columns.of(self.pieces[0].table[:, columns])
        owners, parts = np.searchsorted(self._edges, columns, "right") - 1, []
        for own in np.split(columns, np.flatnonzero(np.diff(owners)) + 1):
            owner = np.searchsorted(self._edges, own[0], "right") - 1
            (table, codes), own = self.pieces[owner], own - self._edges[owner]
            if codes is None:
                runs = np.split(own, np.flatnonzero(np.diff(own) != 1) + 1)
                parts += [Columns.of(table[:, run[0] : run[-1] + 1]) for run in runs]
            else:
                parts.append(Columns((Piece(table[:, own], codes),)))
        return Columns.of(*parts)

    def rows(self, which: Any) -> "Columns":
        def some(table: Array, codes: Array | None) -> Piece:
            return Piece(table[which]) if codes is None else Piece(table, codes[which])

        return Columns(tuple(some(*piece) for piece in self.pieces), self.mixing)

    def times(self, weights: Array) -> "Columns":
        if len(self) * max(weights.shape) <= SMALL:
            return Columns.of(self @ weights)
        return Columns(self.pieces, self._unmixed(weights))

    def minus(self, other: "Columns", weights: Array) -> "Columns":
        """``self - other @ weights``, written out only if these are."""
        if self.is_written_out:
            return Columns.of(self.dense - other @ weights)
        return Columns.of(self, other).times(np.vstack([np.eye(self.shape[1]), -weights]))

    def __matmul__(self, weights: Array) -> Array:
        of_plain, of_levels = self._spread(self._unmixed(weights))
        if len(self.pieces) == 1 and not of_levels:
            return (of_plain.T @ self.pieces[0].table.T).T
        found = np.empty((*weights.shape[1:], len(self)))
        for rows, parts in self._chunks(weights[:1].size):
            own = sum(
                (of_plain[at].T @ part.T for at, part in parts), np.zeros(found[..., rows].shape)
            )
            for codes, values in of_levels:
                own += values.T.take(codes[rows], axis=-1)
            found[..., rows] = own
        return found.T

    def __rmatmul__(self, functions: Array) -> Array:
        if len(self.pieces) == 1 and not self._looked_up:
            return self._mixed(functions @ self.pieces[0].table)
        found = np.zeros((*functions.shape[:-1], self._width))
        for rows, parts in self._chunks(functions.size // len(self)):
            for at, part in parts:
                found[..., self._plain[at]] += functions[..., rows] @ part
        for at, table, codes in self._looked_up:
            found[..., at] = level_sums(functions, codes, len(table)) @ table
        return self._mixed(found)

    def gram(self, weights: Array | None = None) -> Array:
        """``X' W X``, for weights of 0 or more."""
        weights = np.ones(len(self)) if weights is None else weights
        plain, root, found = self._plain, np.sqrt(weights), np.zeros((self._width,) * 2)
        sums = [np.zeros((len(plain), len(table))) for _, table, _ in self._looked_up]
        among = 0.0
        for rows, chunk in self._joined(root):
            among += chunk @ chunk.T
            by_row = np.ascontiguousarray(chunk.T) if sums else chunk
            for own, (_, table, codes) in zip(sums, self._looked_up, strict=True):
                members = root[rows], codes[rows], np.arange(len(by_row) + 1)
                own += (sparse.csc_array(members, (len(table), len(by_row))) @ by_row).T
        found[np.ix_(plain, plain)] = among
        for own, (at, table, _) in zip(sums, self._looked_up, strict=True):
            found[plain, at] = own @ table
            found[at, plain] = found[plain, at].T
        for (at, a, of_a), (to, b, of_b) in combinations_with_replacement(self._looked_up, 2):
            cells = np.bincount(of_a * len(b) + of_b, weights, len(a) * len(b))
            found[at, to] = a.T @ cells.reshape(len(a), -1) @ b
            found[to, at] = found[at, to].T
        return self._mixed(self._mixed(found).T)

    def cross(self, other: "Columns", weights: Array) -> Array:
        """``X' W other``."""
        if other.is_written_out:
            return ((other.dense.T * weights) @ self).T
        return Columns.of(self, other).gram(weights)[: self.shape[1], self.shape[1] :]

    def squares(self) -> Array:
        """Each row's sum of them."""
        if len(self.pieces) == 1 and self.is_written_out:
            return np.einsum("ij,ij->i", self.dense, self.dense)
        of_plain, of_levels = self._spread(self._unmixed(np.eye(self.shape[1])))
        among, found = of_plain @ of_plain.T, np.empty(len(self))
        between = [(codes, 2 * of_plain @ values.T) for codes, values in of_levels]
        for rows, chunk in self._joined():
            own = among @ chunk
            for codes, values in between:
                own += values.take(codes[rows], axis=1)
            found[rows] = np.einsum("ij,ij->j", own, chunk)
        for first, second in combinations_with_replacement(of_levels, 2):
            found += (1 if first is second else 2) * (first[1] @ second[1].T)[first[0], second[0]]
        return np.maximum(found, 0)

    def triangle(self) -> Array:
        """The R of its QR decomposition, from the Gram matrix where that loses no precision."""
        if len(self) * self.shape[1] > SMALL:
            found, failed = linalg.lapack.dpotrf(gram := self.gram())
            if not failed and (found.diagonal() ** 2 > WELL_APART**2 * gram.diagonal()).all():
                return found
        found = np.empty((0, width := self.shape[1]))
        step = max(SMALL // (width + 1), 4 * width)
        for at in range(0, len(self), step):
            found = np.linalg.qr(np.vstack([found, self.rows(slice(at, at + step)).dense]), "r")
        return found

    @cached_property
    def _edges(self) -> Array:
        return np.cumsum([0, *(piece.table.shape[1] for piece in self.pieces)])

    @cached_property
    def _width(self) -> int:
        return sum(piece.table.shape[1] for piece in self.pieces)

    @cached_property
    def _looked_up(self) -> list[tuple[slice, Array, Array]]:
        if all(piece.codes is None for piece in self.pieces):
            return []
        each = zip(pairwise(self._edges), self.pieces, strict=True)
        return [(slice(*ends), table, codes) for ends, (table, codes) in each if codes is not None]

    @cached_property
    def _plain(self) -> Array:
        """The positions of the other pieces' columns."""
        are_plain = np.ones(self._width, bool)
        for at, *_ in self._looked_up:
            are_plain[at] = False
        return np.flatnonzero(are_plain)

    @cached_property
    def _tables(self) -> list[tuple[slice, Array]]:
        """Those pieces, each with its place among those columns."""
        tables = [table for table, codes in self.pieces if codes is None]
        edges = np.cumsum([0, *(table.shape[1] for table in tables)])
        return [(slice(*ends), table) for ends, table in zip(pairwise(edges), tables, strict=True)]

    def _joined(self, factors: Array | None = None) -> Iterator[tuple[slice, Array]]:
        """``(those columns, some rows)`` at a time, times the rows' `factors`."""
        step = max(FEWEST_IN_A_CHUNK, CHUNK // max(len(self._plain), FEW_LEVELS))
        for rows in (slice(at, min(at + step, len(self))) for at in range(0, len(self), step)):
            chunk = np.empty((len(self._plain), rows.stop - rows.start))
            for at, table in self._tables:
                np.multiply(table[rows].T, 1.0 if factors is None else factors[rows], chunk[at])
            yield rows, chunk

    def _chunks(self, count: int) -> Iterator[tuple[slice, list[tuple[slice, Array]]]]:
        """For a product with `count` vectors. With many, it pays to join the pieces first."""
        if count * len(self._tables) > 2 * len(self._plain):
            yield from ((rows, [(slice(None), chunk.T)]) for rows, chunk in self._joined())
            return
        step = max(FEWEST_IN_A_CHUNK, CHUNK // max(count, FEW_LEVELS))
        for rows in (slice(at, at + step) for at in range(0, len(self), step)):
            yield rows, [(at, table[rows]) for at, table in self._tables]

    def _spread(self, weights: Array) -> tuple[Array, list[tuple[Array, Array]]]:
        """The plain columns' weights; and each look-up's codes, with its levels' values."""
        of_levels = [(codes, table @ weights[at]) for at, table, codes in self._looked_up]
        return weights[self._plain] if of_levels else weights, of_levels

    def _unmixed(self, weights: Array) -> Array:
        return weights if self.mixing is None else self.mixing @ weights

    def _mixed(self, sums: Array) -> Array:
        return sums if self.mixing is None else sums @ self.mixing


def _is_short(columns: Columns) -> bool:
    return len(columns) * SHORT_WIDTH <= SMALL


def _runs_joined(pieces: tuple[Piece, ...]) -> Iterator[Piece]:
    for are_plain, run in groupby(pieces, lambda piece: piece.codes is None):
        each = list(run)
        yield from [Piece(np.hstack([p.table for p in each], dtype=float))] if are_plain else each


def to_keep(table: Array) -> Array:
    """By columns, and if large in single precision: for a basis, any near it is as good."""
    return np.asfortranarray(table, np.float32 if table.size > SMALL // 2 else None)


def level_sums(functions: Array, codes: Array, count: int) -> Array:
    """From ``(..., rows)`` to ``(..., levels)``."""
    each = [np.bincount(codes, own, count) for own in functions.reshape(-1, len(codes))]
    return np.reshape(each, (*functions.shape[:-1], count))
