"""Markers on X and Y, whose genotypes differ between the sexes, and so are tested given sex."""

import re
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from .._base.arrays import Array
from .._base.messages import Message, Note
from .._base.text import counted
from .._design import Column, Design, make_design
from .._design.families import FAMILIES
from .._design.formula import Expression, WrittenCovariate
from .._design.formula.tree import Name
from .._design.responses import Censored
from .outcomes import REASON
from .reasons import Reason
from .sets import SetSource
from .sources import GenotypeSource, Source
from .sources.genotypes import FEMALE, MALE, UNKNOWN

SEX = "sex in the .fam file"
NOTHING_LEFT = 1e-6  # of its variance, by the covariates' lines
_NAME_OF_SEX = re.compile(r"(?:.*[\W_])?(?:sex|gender|male|female)(?:[\W_\d].*)?", re.I)


@dataclass(frozen=True)
class Plan:
    """Each of the `parts` has some of the candidates, their design, and their positions in all."""

    parts: list[tuple[Source, Design, Array]]
    lack_sex: Array  # of each candidate
    notes: list[Note] = field(default_factory=list)
    warnings: list[Message] = field(default_factory=list)

    def joined(self, outcomes: list[Array]) -> Array:
        """Those of the parts, in the order of the candidates."""
        found = np.vstack(outcomes)[np.argsort(np.concatenate([own for *_, own in self.parts]))]
        found[self.lack_sex, REASON] = Reason.NO_SEX
        return found


def of_sets(plan: Plan, sets: SetSource) -> Plan:
    """A set has the design of the last part in which it has a member."""
    (first, design, _), *others = plan.parts
    none, parts = np.zeros(len(sets.labels), bool), []
    if not others:
        parts = [(replace(sets, source=first), design, np.arange(len(none)))]
    for _, other, places in others:
        need_it = np.array([np.isin(own, places).any() for own in sets.members])
        each = ((~need_it, design), (need_it, other))
        parts = [(sets.only(own), d, np.flatnonzero(own)) for own, d in each if own.any()]
    return Plan(list(parts), none, plan.notes, plan.warnings)


def planned(source: Source, design: Design, rows: Array) -> Plan:
    """`rows` are those of the source, for each of the design's."""
    places, none = np.arange(len(source.labels)), np.zeros(len(source.labels), bool)
    if not isinstance(source, GenotypeSource) or not (are_linked := source.need_sex).any():
        return Plan([(source, design, places)], none)
    sexes = source.sexes[rows]
    if (sexes == UNKNOWN).all():
        return _without_sexes(source, design)
    note = "As in PLINK 2, markers on X and Y are tested given the .fam file's sex, and those on Y"
    note += " in males alone."
    if count := int((sexes == UNKNOWN).sum()):
        note += f" Both lack the {counted(count, 'row')} of unknown sex."
    if _is_determined(sexes, design):
        return Plan([(source, design, places)], none, [note])
    parts = [(~are_linked, design), (are_linked, _with_sex(design, sexes))]
    return Plan([(source.only(own), d, places[own]) for own, d in parts if own.any()], none, [note])


def _without_sexes(source: GenotypeSource, design: Design) -> Plan:
    """X can still be tested if the formula has the sex, as its names suggest."""
    places, lack_sex, notes, warnings = np.arange(len(source.labels)), source.need_sex, [], []
    formula = design.dataset.formula
    given = (*formula.right_variables, *(n for each in formula.strata for n in each.variables))
    if name := next(filter(_NAME_OF_SEX.fullmatch, given), None):
        source = replace(source, linkage=np.where(source.linkage == "X", "", source.linkage))
        lack_sex = source.need_sex
        notes.append(f"The .fam file has no sexes, so on X {name!r} is taken to hold them.")
    if lack_sex.any():
        warnings.append(
            Message(
                "no_sexes",
                "The .fam file has no sexes, without which X and Y give false positives.",
                "Not tested: {markers} there.",
                "Fill in its fifth column, as with plink2's --update-sex.",
                markers=counted(int(lack_sex.sum()), "marker"),
            )
        )
    return Plan([(source, design, places)], lack_sex, list[Note](notes), warnings)


def _is_determined(sexes: Array, design: Design) -> bool:
    """By the covariates or the baseline hazards, among those whose sex is known."""
    is_known, response = sexes != UNKNOWN, design.response
    strata = response.risk.strata if isinstance(response, Censored) else np.zeros(len(sexes))
    columns = pd.DataFrame(np.c_[sexes == MALE, design.inputs.dense][is_known])
    centred = (columns - columns.groupby(strata[is_known]).transform("mean")).to_numpy()
    males, inputs = centred[:, 0], centred[:, 1:]
    left = males - inputs @ np.linalg.lstsq(inputs, males)[0]
    return bool(left @ left <= NOTHING_LEFT * (males @ males))


def _with_sex(design: Design, sexes: Array) -> Design:
    dataset, values = design.dataset, np.select([sexes == MALE, sexes == FEMALE], [1, 0], 0.5)
    sex = WrittenCovariate(Expression.checked(Name(SEX)), "lin")
    formula = replace(dataset.formula, predictors=(*dataset.formula.predictors, sex))
    columns = dataset.columns | {SEX: Column(values, "number")}
    family = FAMILIES[design.family.name]
    return make_design(replace(dataset, formula=formula, columns=columns), family)
