"""A response, given the groups that its formula absorbs or takes as random."""

from collections.abc import Sequence

import numpy as np

from .._base.arrays import Array
from .._base.bases import hats, products, ranks
from .._base.columns import Columns
from .._base.errors import DataError
from .._base.messages import Message, Note
from .._base.text import counted, listed
from .._base.wording import Text
from .dataset import Dataset
from .evaluation import coded, evaluated
from .families import TRIALS
from .formula import Interaction, RandomTerm, name_of
from .groups import codes_of, is_nested
from .responses import Absorbed, Conditional, Response
from .responses.absorbed import Factors
from .responses.mixed import Effects, mixed
from .terms import Covariate, Term, standardised

NOTHING_WITHIN = 1e-9  # of a column's variance
# The mean about which variance components are estimated has so many knots for each smooth.
MOST_KNOTS, UNITS_FOR_A_KNOT = 6, 10


def absorbing(response: Response, dataset: Dataset) -> Response:
    if not dataset.formula.absorbed:
        return response
    codes = (codes_of(factor, dataset.columns) for factor in dataset.formula.absorbed)
    kept: list[Array] = []
    for own in sorted(codes, key=lambda own: -own.max()):
        if not any(is_nested(finer, own) for finer in kept):
            kept.append(own)
    grouped = Absorbed(**response.fields, factors=Factors(tuple(kept)))
    if not varies_within(grouped, Columns.of(response.y[:, None])).all():
        raise DataError(
            f"The response {response.name!r} is the same within each of the absorbed groups, so "
            "there is nothing to explain."
        )
    if response.family.link_name != "logit":
        return grouped
    prior, trials = dataset.sampling.prior, np.ones(len(response.y))
    if response.family == TRIALS:
        prior = prior if dataset.formula.parts else None
        trials = response.row_weights / (1 if prior is None else prior)
    if prior is not None and varies_within(grouped, Columns.of(prior[:, None])).any():
        raise DataError(
            Text("A conditional likelihood weighs whole groups, and {weights=} varies within them.")
        )
    return Conditional(**response.fields, factors=grouped.factors, trials=trials)


def varies_within(response: Response, matrix: Columns) -> Array:
    """Whether absorbed factors leave anything of each column."""
    if not isinstance(response, Absorbed):
        return np.ones(matrix.shape[1], bool)
    columns = matrix.dense.T
    scaled = columns / np.maximum(abs(columns).max(axis=1, keepdims=True), 1e-300)
    left = response.with_values(response.y, None).whitened(scaled, response.offset)
    return left.var(axis=1) > NOTHING_WITHIN * scaled.var(axis=1)


def about_absorbed(dataset: Dataset, response: Response, terms: Sequence[Term]) -> list[Message]:
    """Of these terms, which the groups determine."""
    absorbed = dataset.formula.absorbed
    return [
        Message(
            "absorbed",
            "The groups of {factors} determine {terms}.",
            "So {it has|they have} no effect or test of association, but may modify other effects.",
            "To compare across groups, write (1 | {first})." * response.has_means,
            terms=[term.name],
            factors=" + ".join(map(name_of, absorbed)),
            first=name_of(absorbed[0]),
        )
        for term in terms
    ]


def with_random_effects(
    response: Response,
    dataset: Dataset,
    covariates: Sequence[Covariate],
    interactions: Sequence[Interaction],
    more: Sequence[Array],
    notes: list[Note],
) -> Response:
    """`more` are further columns of the mean."""
    if not (random := dataset.formula.random):
        return response
    if not response.family.is_least_squares:
        notes.append(_about_averages(response, name_of(random[0].group)))
        return response
    terms = [_effects(term, dataset) for term in random]
    clusters = min((term.codes for term in terms), key=np.max)
    outer = [own.name for own in covariates if is_nested(clusters, own.values)]
    if outer and (slopes := [slope.name for slope in dataset.formula.slopes]):
        notes.append(
            Text(
                "With random slopes, the effect of {outer} is mostly that where the groups differ "
                "least, as in lmer. {contrasts()} averages over all rows, and {effects(by=slope)} "
                "shows the change.",
                outer=listed(outer),
                slope=slopes[0],
            )
        )
    columns = [np.ones((1, len(clusters))), *_shapes(covariates, clusters)]
    for interaction in interactions:
        product = columns[0]
        for member in interaction.members:
            product = products(product, _lines(covariates[member]))
        columns.append(product)
    matrix = np.vstack([*columns, *map(standardised, more)]).T
    return mixed(response, terms, matrix, dataset.variance_components)


def _about_averages(response: Response, group: str) -> Note:
    note = (
        f"For a {response.family.name} response the random effects only name the clusters. The "
        "effects are averages over the population, as GEE's are, and dropout must not depend on "
        "the response."
    )
    if response.family.link_name == "logit":
        note += " A mixed model's odds ratios are those within one group, and lie farther from 1."
    if not response.family.has_levels:
        note += f" For the effects within groups, write y ~ x | {group}."
    return note


def _effects(term: RandomTerm, dataset: Dataset) -> Effects:
    codes, group = codes_of(term.group, dataset.columns), name_of(term.group)
    names, columns = (
        ["(Intercept)"] * term.has_intercept,
        [np.ones(len(codes))] * term.has_intercept,
    )
    for slope in term.slopes:
        value = evaluated(slope, dataset.columns, dataset.columns)
        if not value.has_levels:
            names, columns = [*names, slope.name], [*columns, value.values]
            continue
        positions, levels = coded(value)
        own = range(bool(names), len(levels))
        names += [f"{slope.name}[{levels[at]}]" for at in own]
        columns += [1.0 * (positions == at) for at in own]
    if (count := (codes.max() + 1) * len(names)) >= len(codes):
        raise DataError(
            f"{counted(len(codes), 'row')} cannot tell {count:,} random effects of {group!r} from "
            f"the noise. Leave out {listed(names[1:]) or 'that term'}."
        )
    return Effects(group, tuple(names), codes, np.column_stack(columns))


def _lines(covariate: Covariate) -> Array:
    values = covariate.values if covariate.levels else standardised(covariate.values)
    return covariate.encoded(values).T


def _shapes(covariates: Sequence[Covariate], clusters: Array) -> list[Array]:
    """A curve that was missed would pass for noise. A cluster's own terms have fewer units."""
    found = list(map(_lines, covariates))
    smooths = [own for own in covariates if own.k]
    are_outer = [is_nested(clusters, own.values) for own in smooths]
    for own, is_outer in zip(smooths, are_outer, strict=True):
        units = clusters.max() + 1 if is_outer else len(clusters) - clusters.max()
        knots = min(MOST_KNOTS, own.k, units // (UNITS_FOR_A_KNOT * are_outer.count(is_outer)))
        places = ranks(own.values) / len(clusters) + (own.values - own.values.min()) / np.ptp(
            own.values
        )
        found += (
            [hats((places - places.min()) / np.ptp(places), knots).T[1:-1]] if knots > 2 else []
        )
    return found
