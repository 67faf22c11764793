"""The formula's left side, checked against the family."""

from collections.abc import Callable

import numpy as np

from ..._base import limits
from ..._base.arrays import Array
from ..._base.errors import DataError, FormulaError
from ..._base.messages import Note
from ..._base.text import counted
from ..._base.wording import Argument, Text
from ..dataset import Dataset
from ..evaluation import coded, evaluated
from ..families import BINOMIAL, COX, GAUSSIAN, MULTINOMIAL, ORDINAL, TRIALS, Family, Observed
from ..formula import Expression, Value
from ..groups import family_of
from ..table.columns import label
from ..terms import is_constant
from .censored import Censored
from .events import Events, read_events
from .levels import Categories, Ordered
from .response import Response
from .risk_sets import RiskSets


def read_response(dataset: Dataset, family: Family, offset: Array) -> tuple[Response, list[Note]]:
    """The checked response, and notes on how it was read. The Gaussian family is only a default."""
    formula = dataset.formula
    if formula.left_function:
        wanted = family_of(formula, family)
        if family not in (wanted, GAUSSIAN):
            raise FormulaError(
                f"{formula.left_function}() is a response of",
                Argument.of("family", wanted.name),
                f"and not of {family.name!r}. Leave the family out.",
            )
        family = wanted
    elif family == COX:
        raise FormulaError(Text("{family='cox'} needs a response such as Surv(time, event)."))
    if formula.strata and family != COX:
        raise FormulaError(
            Text("strata() needs a Surv() response, or for matched sets {family='binomial'}."),
            "To compare rows within groups, absorb them: y ~ x | g.",
            Text("For a survey's strata, which adjust for nothing, pass {strata=}."),
        )
    readers: dict[Family, Callable[[Dataset, Family, Array], tuple[Response, list[Note]]]]
    readers = {COX: _censored, ORDINAL: _levels, MULTINOMIAL: _levels}
    has_trials = formula.left_function == "cbind" or (family == BINOMIAL and _is_share(dataset))
    return (_trials if has_trials else readers.get(family, _plain))(dataset, family, offset)


def _value(dataset: Dataset, expression: Expression) -> Value:
    return evaluated(expression, dataset.columns, dataset.columns)


def _observed(dataset: Dataset) -> Observed:
    expression = dataset.formula.response
    name, column = expression.name, dataset.columns.get(expression.column or "")
    value = _value(dataset, expression)
    values, is_factor = value.values, value.has_levels
    if column and column.kind == "factor":
        values, labels, is_factor = column.values.astype(float), list(column.levels), True
    elif is_factor:
        codes, levels = coded(value)
        values, labels = codes.astype(float), list(levels)
    else:
        labels = [label(value) for value in np.unique(values)[:1000]]
    if is_constant(values):
        raise DataError(
            f"The response {name!r} is {labels[0]!r} in all "
            f"{counted(len(values), 'complete row')}, so there is nothing to explain."
        )
    return Observed(name, values, labels, is_factor)


def _plain(dataset: Dataset, family: Family, offset: Array) -> tuple[Response, list[Note]]:
    observed = _observed(dataset)
    values, event, notes = family.read(observed)
    return Response(values, family, offset, observed.name, event, dataset.sampling.prior), notes


def _is_share(dataset: Dataset) -> bool:
    """With `weights`, which are then its trials."""
    if dataset.sampling.weights is None:
        return False
    values = _value(dataset, dataset.formula.response).values
    return bool(((values > 0) & (values < 1)).any())


def _trials(dataset: Dataset, family: Family, offset: Array) -> tuple[Response, list[Note]]:
    formula, sampling, notes = dataset.formula, dataset.sampling, list[Note]()
    name, prior = formula.response.name, sampling.prior
    if formula.parts:
        events, failures = (_value(dataset, part).numbers for part in formula.parts)
    else:
        assert sampling.weights is not None
        shares, prior = _value(dataset, formula.response).numbers, None
        events, failures = shares * sampling.weights, (1 - shares) * sampling.weights
    if count := int(((events < 0) | (failures < 0)).sum()):
        raise DataError(
            f"The response {name!r} gives fewer than 0 events or failures in "
            f"{counted(count, 'row')}. Write cbind(events, trials - events), or give a proportion",
            Text("from 0 to 1 with its trials as {weights=}."),
        )
    if not events.any() or not failures.any():
        which = "failure" if events.any() else "event"
        raise DataError(f"The response {name!r} has no {which}, so there is nothing to explain.")
    trials = events + failures
    if (
        abs(np.r_[events, trials] - np.r_[events, trials].round()) > 1e-3 * np.r_[trials, trials]
    ).any():
        notes.append(f"The events and trials of {name!r} are not all whole numbers.")
    if count := int((trials == 0).sum()):
        notes.append(f"Rows without a trial have no say: {count:,}.")
    shares = np.divide(events, trials, out=np.zeros(len(trials)), where=trials > 0)
    if (trials == 1).all() and np.isin(shares, (0, 1)).all():
        return Response(shares, BINOMIAL, offset, name, "", prior), notes
    return Response(
        shares, TRIALS, offset, name, "", trials * (1 if prior is None else prior)
    ), notes


def _levels(dataset: Dataset, family: Family, offset: Array) -> tuple[Response, list[Note]]:
    observed = _observed(dataset)
    name, levels, prior = observed.name, tuple(observed.labels), dataset.sampling.prior
    most = limits.ORDERED_LEVELS if family == ORDINAL else limits.UNORDERED_LEVELS
    if len(levels) > most:
        raise DataError(
            f"The response {name!r} has more than {most} values, the limit for",
            Text(
                "{family=kind}. Merge some, or for a measurement use {family='gaussian'}.",
                kind=family.name,
            ),
        )
    codes = np.unique(observed.values, return_inverse=True)[1].astype(float)
    if family == MULTINOMIAL:
        if dataset.formula.offsets:
            raise FormulaError(
                "A multinomial response has several log-odds, and takes no offset()."
            )
        note = f"Each outcome of {name!r} is set against {levels[0]!r}."
        return Categories(codes, family, offset, name, "", prior, levels=levels), [note]
    order = " < ".join(levels) if observed.is_factor else "that of its numbers"
    note = f"The order of {name!r} is {order}."
    return Ordered(codes, family, offset, name, "", prior, levels=levels), [note]


def _censored(dataset: Dataset, family: Family, offset: Array) -> tuple[Response, list[Note]]:
    formula = dataset.formula
    clocks, marks = formula.parts[:-1] or formula.parts, formula.parts[1:][-1:]
    times = [_value(dataset, clock).numbers for clock in clocks]
    start, stop = times[0] if len(times) > 1 else None, times[-1]
    if start is None and (count := int((stop < 0).sum())):
        raise DataError(
            f"The time {clocks[0].name!r} is negative in {counted(count, 'row')}. Correct them; a "
            "code for a missing time must be left empty."
        )
    if start is not None and (count := int((stop <= start).sum())):
        raise DataError(
            f"In {counted(count, 'row')}, first {dataset.index[np.argmax(stop <= start)]!r}, "
            f"{clocks[1].name!r} is not after {clocks[0].name!r}, so there is no time at risk. "
            "Correct or drop them."
        )
    everyone = Events(np.ones(len(stop), bool), None, [])
    is_event, competing, notes = read_events(dataset, marks[0]) if marks else everyone
    if not is_event.any():
        raise DataError(f"{formula.response.name} has no event, so there is nothing to explain.")
    groups = [coded(_value(dataset, each))[0] for each in formula.strata] or [0 * is_event]
    strata = np.unique(groups, axis=1, return_inverse=True)[1].ravel()
    risk = RiskSets.of(start, stop, is_event, strata)
    if (risk.sums(np.ones((len(stop), 1))) < 1.5).all():
        raise DataError("No event has another row at risk beside it, so nothing can be compared.")
    prior, name = dataset.sampling.prior, formula.response.name
    response = Censored(
        1.0 * is_event, family, offset, name, "", prior, risk=risk, competing=competing
    )
    return response, notes
