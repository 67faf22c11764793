"""A Gaussian response with random effects. Their covariance sets the weights of every fit, as in
generalised least squares, and the clusters still give the variances."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import scipy
from scipy import linalg, sparse

from ..._base import limits
from ..._base.arrays import Array
from ..._base.bases import orthonormal
from ..._base.errors import DataError
from ..families import Training
from .response import GroupEffects, Response


class Effects(NamedTuple):
    """One random term."""

    group: str
    names: tuple[str, ...]
    codes: Array
    columns: Array  # (rows, names)


@dataclass(frozen=True)
class Layout:
    """Each cluster has `width` effects: those of each term's first level in it, then its second."""

    terms: tuple[Effects, ...]
    clusters: Array  # within which all terms' levels lie
    weights: Array

    @cached_property
    def _places(self) -> list[Array]:
        """Of each row's level, among those of its cluster."""
        ranks = (pd.Series(t.codes).groupby(self.clusters).rank("dense") for t in self.terms)
        return [own.to_numpy(int) - 1 for own in ranks]

    @cached_property
    def whitenings(self) -> list[Array]:
        """That make each term's columns orthonormal, so that the search is alike in any units."""
        roots = (np.linalg.qr(t.columns, mode="r") / len(t.columns) ** 0.5 for t in self.terms)
        return [np.linalg.pinv(root) for root in roots]

    @cached_property
    def width(self) -> int:
        own = zip(self._places, self.terms, strict=True)
        width = int(sum((places.max() + 1) * len(term.names) for places, term in own))
        if width > (most := min(limits.RANDOM_EFFECTS, int((limits.CELLS / self.count) ** 0.5))):
            raise DataError(
                f"One cluster has {width:,} random effects, and with {self.count:,} clusters the "
                f"limit is {most:,}. Leave out the inner groups: the outer ones give the variances."
            )
        return width

    @property
    def count(self) -> int:
        return int(self.clusters.max()) + 1

    @cached_property
    def matrix(self) -> Any:
        """``(rows, clusters times width)``."""
        values, columns, start = [], [], self.clusters * self.width
        for term, places, whitening in zip(self.terms, self._places, self.whitenings, strict=True):
            size = len(term.names)
            values.append(term.columns @ whitening)
            columns.append((start + places * size)[:, None] + np.arange(size))
            start = start + (places.max() + 1) * size
        data, indices = np.hstack(values), np.hstack(columns)
        starts, shape = (
            np.arange(len(data) + 1) * data.shape[1],
            (len(data), self.count * self.width),
        )
        return sparse.csr_array((data.ravel(), indices.ravel(), starts), shape)

    def sums(self, columns: Any) -> Array:
        """``(clusters, width, columns)``: their weighted products with the effects' columns."""
        found = (self.matrix.T * self.weights) @ columns
        return (found.toarray() if sparse.issparse(found) else found).reshape(
            self.count, self.width, -1
        )

    @cached_property
    def grams(self) -> Array:
        own = self.matrix
        return self.sums(
            sparse.csr_array(
                (own.data, own.indices % self.width, own.indptr), (own.shape[0], self.width)
            )
        )

    def roots(self, parameters: Array) -> list[Array]:
        """Of each term's covariance over the residual variance, for its whitened columns."""
        found = [np.tri(len(term.names)) for term in self.terms]
        ends = np.cumsum([int(root.sum()) for root in found])
        for root, own in zip(found, np.split(parameters, ends), strict=False):
            root[root > 0] = own
        return found

    def root(self, parameters: Array) -> Array:
        """The same for a whole cluster."""
        each = zip(self._places, self.roots(parameters), strict=True)
        return linalg.block_diag(*(np.kron(np.eye(at.max() + 1), root) for at, root in each))


def estimated(layout: Layout, y: Array, matrix: Array) -> Array:
    """By REML, with the mean in the span of `matrix`: the `Layout.roots`, and then the residual
    variance. That and the coefficients are profiled out, as in Bates et al. (2015)."""
    root = np.sqrt(layout.weights)[:, None]
    fixed = orthonormal(matrix * root)
    left = y * root[:, 0] - fixed @ (y * root[:, 0] @ fixed) / len(y)
    scale, df = left.std() or 1.0, max(1, len(y) - fixed.shape[1])
    columns = np.c_[fixed, left / scale]
    gram, sums = columns.T @ columns + 1e-9 * np.eye(columns.shape[1]), layout.sums(columns / root)

    def profile(parameters: Array) -> tuple[float, float]:
        own = layout.root(parameters)
        inner = np.linalg.cholesky(own.T @ layout.grams @ own + np.eye(layout.width))
        taken = (np.linalg.inv(inner) @ own.T @ sums).reshape(-1, len(gram))
        rest = gram - taken.T @ taken
        whole, lines = (np.linalg.slogdet(each)[1] for each in (rest, rest[:-1, :-1]))
        volumes = 2 * np.log(np.einsum("cii->ci", inner)).sum() + lines
        return float(volumes / df + whole - lines), float(np.exp(whole - lines) / df)

    start = np.concatenate(
        [np.eye(len(t.names))[np.tril_indices(len(t.names))] for t in layout.terms]
    )
    search = scipy.optimize.minimize(
        lambda parameters: profile(parameters)[0],
        start,
        method="BFGS",
        options={"gtol": 1e-6},
        jac="3-point",
    )
    return np.append(search.x, profile(search.x)[1] * scale**2)


@dataclass(frozen=True)
class RandomEffects(GroupEffects):
    """The best linear predictions of the effects. ``W (I - K)`` is the inverse covariance."""

    layout: Layout
    parameters: Array  # as `estimated` gives them

    @cached_property
    def _spectrum(self) -> tuple[Any, Array]:
        """Orthogonal columns of independent effects, and their weighted sums of squares."""
        layout, root = self.layout, self.layout.root(self.parameters[:-1])
        sizes, axes = np.linalg.eigh(root.T @ layout.grams @ root)
        places = np.arange(layout.count + 1)
        turned = layout.matrix @ sparse.bsr_array((root @ axes, places[:-1], places))
        return sparse.csr_array(turned), np.maximum(sizes.ravel(), 1e-12)

    def __call__(self, changes: Array) -> Array:
        return changes - self.power(changes, 1)

    def power(self, changes: Array, exponent: float) -> Array:
        columns, sizes = self._spectrum
        factors = np.expm1(-exponent * np.log1p(sizes)) / sizes
        sums = columns.T @ (changes * self.layout.weights).T
        return changes + (columns @ (factors[:, None] * sums)).T

    def components(self) -> pd.DataFrame:
        """Each effect's deviation, and its correlation with the first of its term."""
        layout, rows, residual = self.layout, list[Any](), self.parameters[-1]
        each = zip(layout.terms, layout.whitenings, layout.roots(self.parameters[:-1]), strict=True)
        for term, whitening, root in each:
            covariance = residual * (whitening @ root) @ (whitening @ root).T
            sd = np.sqrt(covariance.diagonal())
            correlations = covariance[0] / np.maximum(sd * sd[0], 1e-300)
            correlations[0] = np.nan
            rows += zip([term.group] * len(sd), term.names, sd**2, sd, correlations, strict=True)
        rows.append(("Residual", "", residual, np.sqrt(residual), np.nan))
        return pd.DataFrame(rows, columns=["group", "effect", "variance", "sd", "correlation"])


@dataclass(frozen=True)
class Mixed(Response):
    effects: RandomEffects = field(kw_only=True)

    has_groups = True

    def with_values(self, y: Array, prior: Array | None, replication: float = 1.0) -> Response:
        return replace(self, y=y, offset=np.zeros(len(y)), replication=replication)

    @property
    def start(self) -> Array:
        return self.offset + np.average(self.y - self.offset, weights=self.prior)

    def completed(self, eta: Array) -> Array:
        return eta + self.effects((self.y - eta)[None])[0]

    def profiling(self, eta: Array) -> RandomEffects:
        return self.effects

    def weights(self, eta: Array) -> Array:
        return self.effects.layout.weights

    def pearson(self, eta: Array) -> Array:
        """Whitened, and so independent if the covariance is right."""
        return np.sqrt(self.row_weights) * self.effects.power((self.y - eta)[None], 0.5)[0]

    def training(self, base: Array) -> Training:
        """On the marginal residuals. The predicted effects would take all that tells clusters
        apart, such as an arm's own slope."""
        return self.plain.training(base)

    def unit_deviances(self, eta: Array) -> Array:
        return self.pearson(eta) ** 2

    def deviance_residuals(self, eta: Array) -> Array:
        return self.plain.deviance_residuals(self.completed(eta))


def mixed(
    response: Response,
    terms: Sequence[Effects],
    matrix: Array,
    parameters: Array | None,
) -> Mixed:
    """`matrix` spans the mean. A saved result brings its `parameters`."""
    clusters = min((term.codes for term in terms), key=np.max)
    layout = Layout(tuple(terms), clusters, response.row_weights)
    if parameters is None:
        parameters = estimated(layout, response.y - response.offset, matrix)
    return Mixed(**response.fields, effects=RandomEffects(layout, parameters))
