"""What the user has chosen to see: terms, pairs, groups and points."""

import math
import numbers
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

from .._base.arrays import Array
from .._base.errors import ArgumentError, warn
from .._base.limits import check_panels
from .._base.messages import Message
from .._base.text import listed
from .._base.wording import Text
from .._design import Design, Term
from .._design.table.columns import as_dates, label
from .._estimates.axes import Axis
from .._hypotheses.question import as_list, find_term, term_or_pairs

NEAR_THE_ROWS = 0.02  # of their range


def terms_by(design: Design, terms: Any, by: Any) -> tuple[list[Term], Term | None]:
    within = None if by is None else find_term(design, by)
    shown = [term for term in design.single_terms if term is not within]
    if terms is not None:
        shown = [find_term(design, name) for name in as_list(terms, "terms")]
    check_single([*shown, *filter(None, [within])] if shown else design.terms)
    if within and (not shown or any(term is within for term in shown)):
        raise ArgumentError(
            f"{within.name!r} cannot be shown within its own groups.",
            Text("Give {by=} another term."),
        )
    return shown, within


def check_single(terms: Iterable[Term]) -> None:
    for term in (term for term in terms if term.block):
        raise ArgumentError(
            f"{term.name!r} is a block, which has no one effect, curve or value.",
            Text("{importance()} gives its share."),
        )


def subgroups_of(design: Design, terms: Any, by: Any) -> tuple[list[Term], list[Term]]:
    within = {term.position: term for term in (find_term(design, x) for x in as_list(by, "by"))}
    if terms is None:
        terms = [term.name for term in design.single_terms if term.position not in within] or by
    shown = [terms_by(design, terms, each.name)[0] for each in within.values()]
    return shown[0], list(within.values())


def axis_by(design: Design, name: Any, by: Any) -> tuple[Axis, Term | None]:
    """A term's name gives its own units. That of a variable in a logarithm gives that one's."""
    if not isinstance(name, str) or not isinstance(by, str | None):
        raise ArgumentError(Text("Name one term here, and at most one for {by=}."))
    axis = None
    if name not in {term.name for term in design.terms}:
        axes = (Axis.of(design, term) for term in design.single_terms)
        axis = next((each for each in axes if each.shown.name == name), None)
    (term,), within = terms_by(design, [axis.term.name if axis else name], by)
    return axis or Axis(design, term, term), within


def pairs_named(design: Design, terms: Any, by: Any) -> list[tuple[Term, ...]]:
    if by is not None:
        raise ArgumentError(
            Text("A surface takes no {by=}. Name both terms, as in {terms=pair}.", pair="a:b")
        )
    if terms is None and len(design.single_terms) == 2:
        return [design.single_terms]
    names = [] if terms is None else as_list(terms, "terms")
    found = [each for name in names for each in term_or_pairs(design, name)]
    check_single(term for each in found for term in each)
    if list(map(len, found)) == [1, 1] and found[0][0] is not found[1][0]:
        return [found[0] + found[1]]
    if set(map(len, found)) != {2}:
        raise ArgumentError(
            Text("A surface is of a pair of terms. Name it, as in {terms=pair}.", pair="a:b")
        )
    check_panels(len(found))
    return found


def listed_values(given: Any, name: str) -> list[Any]:
    return as_list(
        given.tolist() if isinstance(given, np.ndarray) and not given.ndim else given, name
    )


def one_value(axis: Axis, reference: Any) -> Array:
    if len(values := values_of(axis, reference)) > 1:
        raise ArgumentError(Text("{reference=} must be one value."))
    return values


def values_of(axis: Axis, at: Any) -> Array:
    """`points_of` the axis as it is shown, with a warning of any beyond the rows."""
    term, points = axis.shown, points_of(axis.shown, at)
    if not np.isfinite(on_term := axis.to_term(points)).all():
        raise ArgumentError(f"{axis.term.name} is undefined at some of these values.")
    low, high = axis.term.values.min(), axis.term.values.max()
    if max(low - on_term.min(), on_term.max() - high) > NEAR_THE_ROWS * (high - low):
        warn(
            Message(
                "extrapolation",
                "The rows have {terms} from {span}.",
                "Beyond that the curve only goes on straight, and its band means little.",
                terms=[term.name],
                span=_span(term),
            )
        )
    return points


def _span(term: Term) -> str:
    ends = np.array([term.values.min(), term.values.max()])
    shown = as_dates(ends).astype(str) if term.kind == "date" else ends
    return (" to " if term.can_curve else " and ").join(map(label, shown))


def points_of(term: Term, at: Any) -> Array:
    """`at` as values of the term, or positions of its levels."""
    given = listed_values(at, "at")
    if term.levels:
        labels = [label(value) for value in given]
        if unknown := [each for each in labels if each not in term.levels]:
            raise ArgumentError(
                f"{term.name!r} has no level {listed(unknown)}. It has {listed(term.levels, 8)}."
            )
        return np.array([term.levels.index(each) for each in labels])
    if term.kind == "date":
        given = _days(term, given)
    if not all(isinstance(value, numbers.Real) and math.isfinite(value) for value in given):
        raise ArgumentError(f"at must hold finite numbers, since {term.name!r} is a number.")
    if not term.can_curve and not np.isin(given, term.values).all():
        raise ArgumentError(
            f"{term.name!r} has only the values {_span(term)}, so at can hold no other."
        )
    return np.array(given, float)


def _days(term: Term, given: list[Any]) -> list[float]:
    """A bare number could be a year or a count of days, and is refused."""
    if not any(isinstance(value, numbers.Real) for value in given):
        with suppress(TypeError, ValueError):
            dates = pd.to_datetime(given, format="ISO8601", utc=True)
            return list((dates - pd.Timestamp(0, tz="UTC")) / pd.Timedelta(days=1))
    raise ArgumentError(f"at must hold dates, such as '2020-12-31', since {term.name!r} is one.")
