import numpy as np
from support import fitted_null

import nnhyptest as nh
from nnhyptest._base.columns import Columns
from nnhyptest._null.projection import Projection


def test_it_leaves_what_weighted_least_squares_leaves():
    rng = np.random.default_rng(0)
    matrix, y, weights = rng.normal(size=(60, 5)), rng.normal(size=60), rng.uniform(1, 2, 60)
    own, root, none = matrix[:, :3], np.sqrt(weights), Columns.of(np.empty((60, 0)))
    inverse = np.linalg.inv((own.T * weights) @ own)
    first = Projection(weights, np.arange(3), none, inverse, none, np.empty(0), np.empty(0), None)
    further = first.also_off(basis := Columns.of(matrix), Columns.of(matrix[:, 3:]), ridge=1e-9)
    for projection, columns in ((first, own), (further, matrix)):
        left = y - columns @ np.linalg.lstsq(columns * root[:, None], y * root)[0]
        np.testing.assert_allclose(projection.of_directions(basis, y[None])[0], left, atol=1e-7)
        np.testing.assert_allclose(
            projection(basis, weights * y[None])[0], weights * left, atol=1e-7
        )


def test_among_collinear_inputs_draws_need_it_to_be_like_the_residuals():
    """The fit has taken the residuals' score along x1, and a draw still has one."""
    data = nh.simulate("association/collinear", rng=1)
    sample, _, null = fitted_null(data)
    x, draws = data.x1.to_numpy(), null.reference.draw(np.random.default_rng(0), 200)
    projected = null.projection(sample.basis.matrix, draws)
    assert max(abs(null.observed @ x), (projected @ x).std()) < 0.1 * (draws @ x).std()
