import numpy as np
import pytest

from nnhyptest._base import columns
from nnhyptest._base.columns import Columns

ROWS = 700


@pytest.fixture(params=["side by side", "mixed", "levels alone", "numbers alone"])
def both(request, monkeypatch):
    """A matrix that is not written out, and the same as an array made without its help."""
    monkeypatch.setattr(columns, "SMALL", 0)
    monkeypatch.setattr(columns, "CHUNK", 1)
    rng = np.random.default_rng(1)
    x, z, (a, b) = (
        rng.normal(size=(ROWS, 3)),
        rng.normal(size=(ROWS, 2)),
        rng.integers(0, 11, (2, ROWS)),
    )
    of_a, of_b = (np.eye(11)[codes][:, 1:] for codes in (a, b))
    lazy = [x, Columns.of_levels(a, 11), z, Columns.of_levels(b, 11, 0.5)]
    plain = [x, of_a - of_a.mean(axis=0), z, 2 * (of_b - of_b.mean(axis=0))]
    kept = {"levels alone": slice(1, None, 2), "numbers alone": slice(0, None, 2)}
    own = kept.get(request.param, slice(None))
    found, expected = Columns.of(*lazy[own]), np.hstack(plain[own])
    if request.param == "mixed":
        weights = rng.normal(size=(25, 4))
        return Columns.of(found.times(weights), x[:, :1] ** 2), np.c_[
            expected @ weights, x[:, 0] ** 2
        ]
    return found, expected


def close(found, expected):
    np.testing.assert_allclose(found, expected, atol=1e-9)


@pytest.mark.parametrize("shape", [(), (0,), (1,), (40,)])
def test_products_on_either_side(both, shape):
    (matrix, array), rng = both, np.random.default_rng(2)
    right, left = rng.normal(size=(array.shape[1], *shape)), rng.normal(size=(*shape, ROWS))
    close(matrix @ right, array @ right)
    close(left @ matrix, left @ array)


def test_squares_and_cross_products(both):
    (matrix, array), weights = both, np.random.default_rng(2).random(ROWS)
    close(matrix.gram(weights), array.T * weights @ array)
    close(matrix.cross(matrix.take(np.arange(4)), weights), array.T * weights @ array[:, :4])
    close(matrix.squares(), (array**2).sum(axis=1))
    close(abs(matrix.triangle()), abs(np.linalg.qr(array, "r")))


def test_parts_in_any_order(both):
    matrix, array = both
    close(matrix[:, [4, 0, 1, 3]], array[:, [4, 0, 1, 3]])
    close(matrix[:, 3], array[:, 3])
    close(matrix.rows([5, 2]).dense, array[[5, 2]])
    weights = np.ones((2, array.shape[1]))
    close(matrix.minus(matrix.take(np.arange(2)), weights).dense, array - array[:, :2] @ weights)


def test_a_column_that_nearly_repeats_another_keeps_its_precision(both):
    matrix, array = both
    near = array[:, :1] + 1e-9 * np.random.default_rng(2).normal(size=(ROWS, 1))
    expected = np.linalg.qr(np.c_[array, near], "r")[-1, -1]
    assert abs(Columns.of(matrix, near).triangle()[-1, -1]) == pytest.approx(abs(expected), 1e-4)
