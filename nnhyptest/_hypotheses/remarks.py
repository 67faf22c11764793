"""Warnings of what the fitted nulls of the default and the asymptotic test have shown."""

from collections.abc import Iterable

from .._base.messages import Message
from .._base.wording import Private
from .._design import Design
from .._design.families import TRIALS
from .._null.lines import lines
from .._null.sample import Sample
from .nulls import fit_null
from .question import Question

FEWEST_UNITS = 4  # with fewer, Student's t has hardly any degrees of freedom
ALPHA = 0.05


def about_null(sample: Sample, question: Question) -> list[Message]:
    each, label = sample.comparisons, question.label
    nulls = [fit_null(own, question) for own in each]
    warnings = about_outlying(sample.design, nulls[0].outlying)
    if question.hypothesis != "association" or question.is_unreplicated(sample.design):
        return warnings
    if sample.design.absorbed.issuperset(question.positions):  # asked for its estimates
        return warnings
    effects = [lines(own, question.terms(own.design)) for own in each]
    if any(own.without_rough <= ALPHA < own.pvalue / 2 for own in effects):
        warnings.append(
            Message(
                "null_in_doubt",
                "The effect of {terms} vanishes under a more flexible adjustment for the other "
                "terms.",
                "The tests and intervals make that adjustment.",
                "Add any shared cause as a term.",
                terms=[label],
            )
        )
    n_effective = max(null.n_effective for null in nulls)
    if n_effective < FEWEST_UNITS and not each[0].knows_variances:
        warnings.append(
            Message(
                "few_units",
                "The test and interval of {terms} rest in effect on too few {units}.",
                "They hold only if those vary little more than the others do.",
                "A sound test needs more such {units}.",
                terms={label: f"about {n_effective:.0f} of {sample.units.count:,}"},
                units=sample.units.name,
            )
        )
    return warnings


def about_outlying(design: Design, rows: Iterable[int]) -> list[Message]:
    if not (rows := list(rows)):
        return []
    is_trials = design.family == TRIALS
    may_be_logged = not (design.dataset.formula.response.logarithm or is_trials)
    values, name = Private.values(design.response.y[rows]), design.response.name
    return [
        Message(
            "outlying_response",
            "{what} {terms} is outlying in {rows}.",
            "Effects take it as it is, and the tests also look past it.",
            "Correct a slip or a code for missing{otherwise}.",
            terms={name: values},
            rows=design.dataset.index[rows],
            what="The share of events" if is_trials else "The response",
            otherwise=", or consider its logarithm" * may_be_logged,
        )
    ]
