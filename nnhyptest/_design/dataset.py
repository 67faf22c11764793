"""The complete rows of the columns that a formula uses. A saved result holds this."""

from collections import Counter
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from .._base import limits
from .._base.arrays import Array
from .._base.errors import DataError, FormulaError
from .._base.messages import Message, Note
from .._base.text import counted, listed
from .._base.wording import Text
from .blocks import holds_vectors, read_numbers
from .copies import about_copies
from .families import GAUSSIAN, MULTINOMIAL, ORDINAL, Family
from .formula import Formula, find_column, names_in, parse_formula
from .groups import conditioned, informative, with_treatments
from .orders import with_order
from .plink_codes import plink_missing
from .sampling import Sampling, kept_rows
from .slips import about_ranges, check_dates
from .stated import Stated, read_sampling
from .subsets import chosen_rows, variables_in
from .table import converted, value_labels
from .table.annotations import annotation_of
from .table.columns import Column, about_digits, about_levels, about_text, is_missing, read_column
from .table.missing_codes import check_codes, check_ordinal
from .table.tables import with_index_columns

_UNITS = {"date": "a date, read as days since 1970", "duration": "a duration, read as days"}
NAMED_COLUMNS = 12  # of those that dropped rows


@dataclass(frozen=True)
class Dataset:
    formula: Formula
    names: tuple[str, ...]  # of all the table's columns, against which the formula was read
    columns: dict[str, Column]
    index: pd.Index
    n_dropped: int
    cluster: str | None
    clusters: Array | None  # numbered from 0 in order of appearance
    notes: tuple[Note, ...]
    warnings: tuple[Message, ...] = ()
    sampling: Sampling = field(default_factory=Sampling)
    variance_components: Array | None = None  # of random effects, as a saved result has them
    blocks: tuple[Array, ...] = ()  # the ``(rows, columns)`` of each of the formula's

    def like(self, frame: pd.DataFrame) -> tuple[dict[str, Column], list[Array], Array]:
        """The right-hand side's columns and blocks from new data, in its rows that are complete;
        and which those are."""
        frame = with_index_columns(frame, self.formula.right_variables)
        names, series = list(frame.columns), {}
        for name in self.formula.right_variables:
            series[name], labels = _cells(frame, find_column(name, names, []), [])
            if set(value_labels.level_names(labels).values()) & set(self.columns[name].levels):
                series[name] = value_labels.named(series[name], labels)
        missing = [is_missing(name, s, self.columns[name].levels) for name, s in series.items()]
        blocks = _blocks(self.formula, frame, [])
        complete = ~np.any(missing + [np.isnan(own).any(axis=1) for own in blocks], axis=0)
        if not complete.any():
            raise DataError("The new data has no row with a value for every predictor.")
        columns = {name: self._matched(name, s[complete]) for name, s in series.items()}
        return columns, [own[complete] for own in blocks], complete

    def _matched(self, name: str, series: pd.Series) -> Column:
        known = self.columns[name]
        new = read_column(name, series, as_factor=bool(known.levels), date_order=known.date_order)
        if new.kind != known.kind:
            raise DataError(
                f"Column {name!r} was fitted as a {known.kind}, but is a {new.kind} in the new "
                "data. Convert it."
            )
        if unseen := [level for level in new.levels if level not in known.levels]:
            raise DataError(
                f"Column {name!r} has {listed(unseen)} in the new data, a level that was not "
                f"fitted. Its levels are {listed(known.levels)}."
            )
        if known.kind != "factor":
            return new
        positions = np.array([known.levels.index(level) for level in new.levels])
        return Column(positions[new.values], "factor", known.levels, known.ordered)


def read_dataset(
    text: str,
    frame: pd.DataFrame,
    cluster: object = None,
    *,
    family: Family = GAUSSIAN,
    needs_predictors: bool = True,
    has_plink_codes: bool = False,
    subset: object = None,
    **given: object,
) -> Dataset:
    """`given` are the other arguments that state the design.

    What is refused here may be in a saved result of an earlier release, which must still open.
    """
    clusters = cluster if isinstance(cluster, list | tuple) else [cluster]
    in_subset = variables_in(subset, frame)
    frame = with_index_columns(frame, [*names_in(text), *clusters, *in_subset, *given.values()])
    names, whole = tuple(frame.columns), annotation_of(frame, None)
    notes, warnings = list(whole.notes), list(whole.warnings)
    stated = Stated.of(names, notes, cluster, **given)
    roles, reserved = stated.roles, [*stated.columns, *stated.replicate_columns]
    vectors = {name for name, cells in frame.items() if holds_vectors(cells)}
    aside = reserved + [str(subset)] * isinstance(subset, str)
    formula = parse_formula(text, names, notes, aside, vectors)
    if needs_predictors and not formula.predictors and not formula.blocks:
        raise FormulaError("The formula has no predictor. Name one right of the '~'.")
    expressions = (*formula.left_expressions, *formula.right_expressions)
    variables = list(dict.fromkeys(name for each in expressions for name in each.variables))

    # Rows go first: a transformation, or a factor's levels, must see only those that stay.
    series, codes = {}, {}
    for name in dict.fromkeys([*variables, *stated.columns]):
        series[name], labels = _cells(frame, name, notes)
        warnings += annotation_of(frame, name).warnings
        if labels and series[name].dtype.kind in "iuf":
            codes[name] = series[name].to_numpy(float, na_value=np.nan), labels
        is_levels = family.has_levels and name == formula.response.column
        if labels and is_levels and {*value_labels.occurring(series[name])} <= {*labels}:
            series[name] = value_labels.named(series[name], labels).cat.as_ordered()
        elif labels and name in variables:
            series[name] = value_labels.read_labelled(
                name, series[name], labels, formula, notes, warnings
            )
    missing = {name: is_missing(name, cells) for name, cells in series.items()}
    for name in variables if has_plink_codes else ():
        missing[name] = missing[name] | plink_missing(
            name, series[name], formula, family, notes, warnings
        )
    blocks = _blocks(formula, frame, notes)
    for block, values in zip(formula.blocks, blocks, strict=True):
        missing[block.name] = np.isnan(values).any(axis=1)
    chosen = chosen_rows(subset, frame, lambda name: _cells(frame, name, [])[0], notes)
    missing = {name: rows & chosen for name, rows in missing.items()}
    complete = chosen & ~np.any(list(missing.values()), axis=0)
    if not complete.any():
        raise DataError(_no_rows({name: rows[chosen] for name, rows in missing.items()}))
    _check_events(formula, series, chosen)
    rows, factors = kept_rows(roles, series, complete, notes), formula.factor_variables
    if family == MULTINOMIAL:
        factors.add(formula.response.column)
    if "frequency" in roles:  # before the table is expanded
        used = {name for each in formula.predictors for name in each.expression.variables}
        limits.check_size(len(rows), max(len(used), len(formula.predictors)))

    def read(rows: Array) -> tuple[dict[str, pd.Series], dict[str, Column]]:
        kept = {name: cells.iloc[rows] for name, cells in series.items()}
        return kept, {n: read_column(n, kept[n], as_factor=n in factors) for n in variables}

    kept, columns = read(rows)
    formula = with_treatments(formula, columns, notes) if formula.absorbed else formula
    if (formula := conditioned(formula, family, columns, notes)).absorbed:
        kept, columns = read(rows := rows[informative(formula, family, columns, notes)])
    labelled = {name: (values[rows], labels) for name, (values, labels) in codes.items()}
    warnings += [*check_codes(formula, columns, labelled), *about_ranges(formula, names)]
    for expression in expressions:
        check_dates(expression, columns)
    if family == ORDINAL and not formula.parts:
        columns = with_order(formula.response, columns)
        check_ordinal(formula, columns, labelled)
    if not formula.parts and not formula.response.states_levels:
        for name in formula.response.variables:
            warnings += about_levels(name, columns[name].levels, is_response=True)
    unstated = {p.expression.column for p in formula.predictors if p.wrapper in ("bare", "implied")}
    for name, column in columns.items():
        if name in unstated and not whole.is_untyped:
            notes += about_digits(name, kept[name], column)
        if column.kind in _UNITS:
            notes.append(f"{name!r} is {_UNITS[column.kind]}.")
        if name not in factors:
            warnings += converted.about_categories(name, series[name])
            warnings += about_text(name, kept[name], column)
    if n_dropped := int((chosen & ~complete).sum()):
        notes += [_who_dropped(missing), *_about_rows_that_r_keeps(formula, reserved, missing)]
    series |= {name: frame[name] for name in stated.replicate_columns}
    sampling, units = read_sampling(stated, formula, series, rows, columns, notes)
    if isinstance(subset, str):
        sampling = replace(sampling, stated=sampling.stated | {"subset": subset})
    cluster, codes_of_units = units or (None, None)
    if "frequency" not in roles and not blocks:
        warnings += about_copies(columns, codes_of_units)
    said, index = (tuple(notes), tuple(warnings)), frame.index[rows]
    return Dataset(
        formula,
        names,
        columns,
        index,
        n_dropped,
        cluster,
        codes_of_units,
        *said,
        sampling,
        blocks=tuple(own[rows] for own in blocks),
    )


def with_missing_values(frame: pd.DataFrame, names: list[str]) -> pd.DataFrame:
    """These columns, in which the codes that their file declares as missing are missing."""
    table = frame[names]
    coded = [name for name in names if annotation_of(frame, name).missing]
    return table.assign(**{name: _cells(frame, name, [])[0] for name in coded})


def _blocks(formula: Formula, frame: pd.DataFrame, notes: list[Note]) -> list[Array]:
    names, known = (
        list(frame.columns),
        {name for name, n in Counter(frame.columns).items() if n == 1},
    )

    def cells(name: str) -> pd.Series:
        own = frame[name := name if name in known else find_column(name, names, notes)]
        return own if holds_vectors(own) else _cells(frame, name, notes)[0]

    return [read_numbers(own, {n: cells(n) for n in own.columns}) for own in formula.blocks]


def _check_events(formula: Formula, series: dict[str, pd.Series], chosen: Array) -> None:
    """Among 1 and 2, the former is censored, also where a subset has no other."""
    name = formula.parts[-1].column if formula.left_function == "Surv" else None
    if not (name and formula.parts[1:]) or (status := series[name]).dtype.kind not in "iuf":
        return
    if status.min() == status[chosen].max() == 1 < status.max():
        raise DataError(Text("No row of the {subset=} has an event, so nothing can be tested."))


def _cells(frame: pd.DataFrame, name: str, notes: list[Note]) -> tuple[pd.Series, dict[Any, str]]:
    """A column whose codes for missing values are missing values, and its value labels."""
    annotation, series = annotation_of(frame, name), frame[name]
    if annotation.refusal:
        raise DataError(annotation.refusal)
    notes += annotation.notes
    labels = frame.attrs.get("variable_value_labels", {}).get(name, {})  # from pandas.read_spss
    if (codes := converted.spss_codes(series, labels)) is not None:
        return codes, labels
    series = converted.restored(name, series, notes)
    series = value_labels.without_missing_codes(name, series, annotation.missing, notes)
    return series, annotation.labels


def _who_dropped(missing: dict[str, Array]) -> str:
    counts = {name: int(rows.sum()) for name, rows in missing.items() if rows.any()}
    most = sorted(counts, key=lambda name: -counts[name])
    parts = [f"{name!r} ({counts[name]:,})" for name in most[:NAMED_COLUMNS]]
    if rest := most[NAMED_COLUMNS:]:
        parts.append(counted(len(rest), "more column"))
    return f"Rows were dropped for missing values in {', '.join(parts)}."


def _about_rows_that_r_keeps(
    formula: Formula, reserved: list[str], missing: dict[str, Array]
) -> list[str]:
    """R drops a row for a missing term, and not for a missing variable."""
    expressions = (*formula.left_expressions, *formula.right_expressions)
    needed = {
        *reserved,
        *(b.name for b in formula.blocks),
        *(name for each in expressions for name in each.indispensable),
    }
    lost_in_r = np.any([rows for name, rows in missing.items() if name in needed], axis=0)
    spared = {name: kept for name, rows in missing.items() if (kept := rows & ~lost_in_r).any()}
    if not spared:
        return []
    count = int(np.any(list(spared.values()), axis=0).sum())
    terms = dict.fromkeys(each.name for each in expressions if spared.keys() & each.variables)
    return [
        f"R may keep up to {count:,} of the dropped rows, since {listed(terms)} can have a value "
        "where a variable is missing. To keep them, work that out as a column of the table."
    ]


def _no_rows(missing: dict[str, Array]) -> str:
    name = max(missing, key=lambda name: missing[name].sum())
    if not len(missing[name]):
        return "The data has no rows."
    return (
        f"No row has a value for every variable: column {name!r} is missing in "
        f"{missing[name].sum():,} of {counted(len(missing[name]), 'row')}. Leave it out, or fill "
        "it in."
    )
