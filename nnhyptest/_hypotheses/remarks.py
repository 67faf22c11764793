"""Warnings of what the fitted nulls of the default and the asymptotic test have shown."""

from .._base.text import listed
from .._design import Design
from .._design.columns import label
from .._design.families import TRIALS
from .._null.study import Study
from .nulls import Remarks, remarks
from .question import Question

FEWEST_CARRYING = 6  # with fewer signs, no two-sided p-value can be below 0.05


def about_nulls(study: Study, questions: list[Question]) -> list[str]:
    found = {question: remarks(study, question) for question in questions}
    return [*_about_outlying(study, found), *_about_doubt(found), *_about_few(study, found)]


def _about_outlying(study: Study, found: dict[Question, Remarks]) -> list[str]:
    rows = sorted({row for each in found.values() for row in each.outlying})
    labels = dict.fromkeys(question.label for question, each in found.items() if each.outlying)
    return about_outlying(study.design, rows, f"The tests of {listed(labels)}")


def about_outlying(design: Design, rows: list[int], tests: str) -> list[str]:
    if not rows:
        return []
    are_many = len(rows) > 1
    values = ", ".join(_number(value) for value in design.response.y[rows[:5]])
    is_log = design.dataset.formula.response.logarithm
    is_trials = design.family == TRIALS
    name = "the share of events" if is_trials else repr(design.response.name)
    if_real = "; if it is real, consider testing the logarithm of the response"
    if_real *= not (is_log or is_trials)
    return [
        f"{tests} hang on the row{'s' * are_many} "
        f"{listed(design.dataset.index[rows])}, where {name} is {values}: the "
        "null model misses no other row by nearly as much. Nothing was trimmed, so the tests keep "
        "their level but may lose much of their power. Correct a slip or a code for "
        f"missing{if_real}."
    ]


def _number(value: float) -> str:
    return label(value) if value % 1 == 0 and abs(value) < 1e9 else f"{value:.4g}"


def _about_doubt(found: dict[Question, Remarks]) -> list[str]:
    labels = dict.fromkeys(question.label for question, each in found.items() if each.is_in_doubt)
    if not labels:
        return []
    return [
        f"The null model is in doubt for {listed(labels)}: both the term and the response seem to "
        "follow rough functions of the other terms, and what it misses of both can pass for an "
        "effect. The test has guarded against that, at a cost in power, but distrust a p-value "
        "that is only just small. Add what they may share as a term (a district beside "
        "coordinates, a ratio, a product), transform skewed variables, or use more rows."
    ]


def _about_few(study: Study, found: dict[Question, Remarks]) -> list[str]:
    if study.comparisons[0].knows_variances:
        return []
    units = study.units.name
    return [
        f"The test of association for {question.label!r} rests in effect on about "
        f"{each.n_carrying:.0f} of the {units}, too few to tell an effect from their own variance. "
        "A large p-value says nothing, and a small one holds only if they vary no more than the "
        f"others do. So does its interval. A sound test needs more such {units}."
        for question, each in found.items()
        if question.hypothesis == "association" and each.n_carrying < FEWEST_CARRYING
    ]
