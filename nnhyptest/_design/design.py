"""The design: the response, the network's standardised inputs, and each term's columns."""

from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from .._base import limits
from .._base.arrays import Array
from .._base.columns import Columns
from .._base.errors import ArgumentError, DataError
from .._base.messages import Message, Note, merged
from .._base.text import listed
from .._base.wording import Private, Text
from .aliasing import aliases_of
from .composites import CompositeEffect, read_composite
from .dataset import Dataset
from .dispersion import trusting
from .evaluation import coded, evaluated
from .families import TRIALS, Family
from .far_values import about_far_values
from .formula import Interaction
from .grouped_responses import about_absorbed, absorbing, varies_within, with_random_effects
from .independence import independent_groups, tells_apart
from .offsets import about_offsets
from .responses import Absorbed, Censored, Conditional, Mixed, Response, read_response
from .table.columns import Column, about_levels
from .terms import (
    Covariate,
    Term,
    block_covariate,
    chain_rule,
    grouped,
    read_covariate,
    standardised,
)
from .working_model import fitted_to_rows

SURVEY_NAMES = {"lm": "svyglm", "glm": "svyglm", "coxph": "svycoxph", "polr": "svyolr"}
FIXEST_NAMES = {"lm": "feols", "glm": "feglm"}


@dataclass(frozen=True)
class Rows:
    """Data to predict for. Of the rows in `index`, the arrays hold those that are `complete`."""

    inputs: Columns
    offset: Array
    tangents: list[Array]
    index: pd.Index
    complete: Array
    minor: Array  # (rows, any number): the blocks' components that are no inputs


@dataclass(frozen=True)
class Design:
    dataset: Dataset
    response: Response
    inputs: Columns  # less `centre` and over `scale`
    centre: Array
    scale: Array
    covariates: tuple[Covariate, ...]
    interactions: tuple[Interaction, ...]
    terms: tuple[Term, ...]
    largest_k: int
    notes: tuple[Note, ...]
    warnings: tuple[Message, ...]
    composites: tuple[CompositeEffect, ...] = ()
    groups: Array | None = None  # of each row, where the rows are not independent
    has_blocks: bool = False  # whether those are blocks of time
    # (columns, any number): the combinations of `inputs` that are 0, each column at length 1.
    aliases: Array = field(default_factory=lambda: np.empty((0, 0)))
    absorbed: frozenset[int] = frozenset()  # the positions of the terms that the groups determine

    @property
    def n_rows(self) -> int:
        return len(self.response.y)

    @property
    def n_inputs(self) -> int:
        return self.inputs.shape[1]

    @property
    def family(self) -> Family:
        return self.response.family

    @property
    def single_terms(self) -> tuple[Term, ...]:
        """Those that have an effect and a curve: all but the blocks."""
        return tuple(term for term in self.terms if not term.block)

    @property
    def has_block_terms(self) -> bool:
        return bool(self.dataset.blocks)

    @property
    def needs_own_gam(self) -> bool:
        """Since mgcv and statsmodels are given no groups or blocks."""
        return self.response.has_groups or self.has_block_terms

    @property
    def ratio_name(self) -> str:
        """Of the exponential of an effect, if that means anything."""
        is_logged = self.dataset.formula.response.logarithm == "natural"
        return self.family.ratio_name or "ratio of geometric means" * is_logged

    @property
    def weights_are_trials(self) -> bool:
        return self.family == TRIALS and not self.dataset.formula.parts

    @property
    def is_survey(self) -> bool:
        sampling = self.dataset.sampling
        has_weights = sampling.weights is not None and not self.weights_are_trials
        return (has_weights and not self.response.has_groups) or sampling.is_survey

    @property
    def linear_name(self) -> str:
        """Of R's function for the classical model."""
        name, response = self.family.linear_name, self.response
        if isinstance(response, Absorbed):
            return "clogit" if isinstance(response, Conditional) else FIXEST_NAMES[name]
        if isinstance(response, Mixed):
            return "lmer"
        return SURVEY_NAMES.get(name, name) if self.is_survey else name

    def bends_within(self, term: Term) -> bool:
        """Whether absorbed factors leave anything of its curves."""
        bent = np.hypot(1, term.standardised)
        return bool(varies_within(self.response, Columns.of(bent[:, None])).all())

    def aliased_levels(self, term: Term) -> list[str]:
        """Those whose contrast with its first level the other terms take up."""
        own = zip(term.levels[1:], term.columns, strict=False)
        return [level for level, column in own if self.aliases[column].any()]

    def is_unreplicated(self, term: Term) -> bool:
        """Each level lies in one cluster, so its effect cannot be told from that one's noise."""
        return tells_apart(term, self.groups)

    def other_columns(self, terms: tuple[Term, ...]) -> list[int]:
        taken = {column for term in terms for column in term.columns}
        return [column for column in range(self.n_inputs) if column not in taken]

    def rows(self, frame: pd.DataFrame | None = None) -> Rows:
        """New data, or else the fitted rows, encoded as the fitted rows were."""
        blocks = [term.block for term in self.terms if term.block]
        if frame is None:
            tangents = [term.tangent for term in self.terms]
            everything = np.ones(self.n_rows, bool)
            minor = [np.empty((self.n_rows, 0)), *(b.scores[:, b.n_leading :] for b in blocks)]
            given = self.inputs, self.response.offset, tangents, self.dataset.index, everything
            return Rows(*given, np.hstack(minor))
        columns, values, complete = self.dataset.like(frame)
        parts = [np.hsplit(b.at(own), [b.n_leading]) for b, own in zip(blocks, values, strict=True)]
        single = (f.encoded(self._new_values(f, columns)) for f in self.covariates if not f.block)
        raw = np.hstack([*single, *(leading for leading, _ in parts)])
        fitted = self.dataset.columns
        tangents = [
            _tangent([self.covariates[f] for f in term.covariates], columns, fitted, self.scale)
            for term in self.terms
        ]
        offset, minor = _offset(self.dataset, columns, len(raw)), [own for _, own in parts]
        inputs, minor = Columns.of((raw - self.centre) / self.scale), [raw[:, :0], *minor]
        return Rows(inputs, offset, tangents, frame.index, complete, np.hstack(minor))

    def _new_values(self, covariate: Covariate, columns: dict[str, Column]) -> Array:
        expression = covariate.written.coding or covariate.written.expression
        if expression.column and columns[expression.column].kind == "factor":
            return columns[expression.column].values
        value = evaluated(expression, columns, self.dataset.columns)
        if not covariate.levels:
            return value.values
        positions, levels = coded(value)
        codes = pd.Index(covariate.levels).get_indexer(levels)[positions]
        if (codes < 0).any():
            raise DataError(
                f"{covariate.name!r} is {levels[positions[codes < 0][0]]!r} in the new data, a "
                f"level that was not fitted. Its levels are {listed(covariate.levels)}."
            )
        return codes


def make_design(dataset: Dataset, family: Family) -> Design:
    n_rows = len(dataset.index)
    response, notes = read_response(dataset, family, _offset(dataset, dataset.columns, n_rows))
    response = absorbing(trusting(response, dataset), dataset)
    notes, family = [*dataset.notes, *notes], response.family
    if dataset.sampling.times is not None and isinstance(response, Censored):
        raise ArgumentError(
            Text(
                "{time=} cannot be used with a Surv() response, which has its own times. For "
                "several rows of one subject, write Surv(start, stop, event) and pass {cluster=}."
            )
        )
    covariates: list[Covariate] = []
    n_inputs = 0
    for predictor in dataset.formula.predictors:
        covariates.append(read_covariate(predictor, dataset.columns, n_inputs))
        n_inputs += len(covariates[-1].columns)
    for block, values in zip(dataset.formula.blocks, dataset.blocks, strict=True):
        covariates.append(block_covariate(block, values, n_inputs))
        n_inputs += len(covariates[-1].columns)
    looks_up = not response.is_profiled and not dataset.formula.random
    limits.check_size(n_rows, sum(f.n_seen if looks_up else len(f.columns) for f in covariates))
    composites = [read_composite(c, dataset, notes) for c in dataset.formula.composites]
    notes += _about_counted_levels(dataset)

    groups = grouped(covariates, dataset.columns)
    for position in (f for _, members in groups if len(members) > 1 for f in members):
        # In x + I(x**2) the user has stated the curve, and smooths of both would be the same.
        if covariates[position].written.wrapper != "s":
            covariates[position] = replace(covariates[position], k=0)
    covariates, interactions, largest_k = fitted_to_rows(
        n_rows - response.n_absorbed,
        covariates,
        list(dataset.formula.interactions),
        len(composites),
        notes,
    )

    each = [covariate.standardised() for covariate in covariates]
    inputs = Columns.of(np.empty((n_rows, 0)), *(own for own, _ in each))
    centre, scale = np.hstack([np.empty((2, 0)), *(own for _, own in each)])
    aliases = aliases_of(
        Columns.of(inputs, *(standardised(c.values)[:, None] for c in composites)),
        [*(f.name for f in covariates for _ in f.columns), *(c.name for c in composites)],
    )

    terms = []
    for position, (name, members) in enumerate(groups):
        own = [covariates[member] for member in members]
        values = own[0].values if len(own) == 1 else dataset.columns[name].values
        terms.append(
            Term(
                name,
                position,
                tuple(members),
                tuple(column for covariate in own for column in covariate.columns),
                values,
                own[0].levels if len(own) == 1 else (),
                own[0].n_distinct if len(own) == 1 else len(np.unique(values)),
                _tangent(own, dataset.columns, dataset.columns, scale),
                dataset.columns[name].kind if name in dataset.columns else "",
                own[0].block,
            )
        )
    _check_names(terms)
    notes += _about_aliases(terms, aliases)
    _check_strata(response, terms)
    more = [composite.values for composite in composites]
    response = with_random_effects(response, dataset, covariates, interactions, more, notes)
    are_left = varies_within(response, inputs)
    absorbed = [term for term in terms if not are_left[list(term.columns)].any()]
    units, has_blocks, about_units = independent_groups(dataset, terms)
    if unreplicated := [term.name for term in terms if tells_apart(term, units)]:
        unit = "block of time" if has_blocks else "cluster"
        notes.append(
            f"Each level of {listed(unreplicated)} lies in one {unit}, so its effect cannot be "
            "told from noise. It is adjusted for, but its own p-values are 1."
        )
    warnings = [warning for f in covariates for warning in about_levels(f.name, f.levels)]
    single = [term for term in terms if not term.block]
    warnings += [warning for term in single for warning in about_far_values(term, dataset.index)]
    warnings += [warning for term in single for warning in response.about_term(term)]
    warnings += about_offsets(dataset, family) + about_absorbed(dataset, response, absorbed)
    return Design(
        dataset,
        response,
        inputs,
        centre,
        scale,
        tuple(covariates),
        tuple(interactions),
        tuple(terms),
        largest_k,
        tuple(notes),
        merged([*dataset.warnings, *warnings, *about_units]),
        tuple(composites),
        units,
        has_blocks,
        aliases[:n_inputs],
        frozenset(term.position for term in absorbed),
    )


def _offset(dataset: Dataset, columns: dict[str, Column], n_rows: int) -> Array:
    parts = (evaluated(offset, columns, dataset.columns) for offset in dataset.formula.offsets)
    return sum((part.numbers for part in parts), np.zeros(n_rows))


def _about_counted_levels(dataset: Dataset) -> list[Text]:
    expressions = (*dataset.formula.left_expressions, *dataset.formula.right_expressions)
    names = dict.fromkeys(name for each in expressions for name in each.counted_columns)
    return [
        Text(
            "As a number, {name!r} counts its {it} from 1, as in R.",
            name=name,
            it=Private.of("level", levels),
        )
        for name in names
        if (levels := dataset.columns[name].declared) and not {*levels} <= {"False", "True"}
    ]


def _tangent(
    covariates: list[Covariate], columns: dict[str, Column], fitted: dict[str, Column], scale: Array
) -> Array:
    if covariates[0].block:
        return np.empty((0, 0))
    variable = covariates[0].written.expression.variables[0]
    values = columns[variable].values
    own_scale = scale[[column for covariate in covariates for column in covariate.columns]]
    if len(covariates) == 1:
        return np.broadcast_to(1 / own_scale, (len(values), len(own_scale)))
    return chain_rule(covariates, variable, values, fitted) / own_scale


def _about_aliases(terms: list[Term], aliases: Array) -> list[str]:
    if not (names := [term.name for term in terms if aliases[list(term.columns)].any()]):
        return []
    return [
        f"Some levels of {listed(names)} hold the same rows. Each term is tested for what it adds "
        "to the others, as by drop1(), and a contrast that they cannot tell apart is NA. If all "
        "are, relevel() to a level that is not shared."
    ]


def _check_names(terms: list[Term]) -> None:
    names = pd.Index([term.name for term in terms])
    if names.has_duplicates:
        raise DataError(
            f"Two terms would be named {names[names.duplicated()][0]!r}. Rename that column."
        )


def _check_strata(response: Response, terms: list[Term]) -> None:
    if not isinstance(response, Censored) or not (strata := response.risk.strata).any():
        return
    firsts = np.unique(strata, return_index=True)[1]
    if fixed := [term.name for term in terms if (term.values[firsts][strata] == term.values).all()]:
        raise DataError(
            f"{listed(fixed)} does not vary within any of the strata(), whose baseline hazards "
            "take up all its effect. Remove it from the terms, or from the strata."
        )
