"""The checks of a fit's assumptions. Tests, estimates and screens all make them here."""

from collections.abc import Iterable
from functools import partial

from .._base.arrays import Array
from .._base.messages import Message, merged
from .._base.threads import single_threaded
from .._design.order import residuals
from .._diagnostics import diagnostics
from .._hypotheses import METHODS, Method, Question
from .analysis import Analysis


def of_model(analysis: Analysis) -> list[Message]:
    """Whatever is asked of it."""
    with single_threaded():
        baselines = analysis.baselines
    shares = diagnostics.as_in_r(baselines.explained, analysis.design)
    return [*baselines.warnings, *diagnostics.about_explained(shares)]


def of_network(analysis: Analysis) -> list[Message]:
    """That behind the predictions."""
    shares = diagnostics.as_in_r(analysis.explained, analysis.design)
    return diagnostics.about_fit(shares, analysis.network is not None)


def of_tests(
    analysis: Analysis,
    method: Method,
    questions: list[Question],
    n_jobs: int | None,
    progress: bool | None,
) -> tuple[Message, ...]:
    found = _of_questions(analysis, method, questions, n_jobs, progress and None)
    return merged([*of_model(analysis), *found, *of_network(analysis)])


def of_estimates(analysis: Analysis, groups: Iterable[tuple[int, ...]]) -> tuple[Message, ...]:
    """Those of the tests of association of the terms at these positions, whose nulls they share."""
    groups, terms, known = list(groups), analysis.design.terms, analysis.known_warnings
    new = [
        Question("association", " + ".join(terms[p].name for p in group), group)
        for group in groups
        if group not in known
    ]
    if new:
        _of_questions(analysis, METHODS["asymptotic"], new, None, None)
    return merged([*of_model(analysis), *(each for group in groups for each in known[group])])


def of_terms(analysis: Analysis, groups: dict[str, tuple[int, ...]]) -> list[Message]:
    """Those that need no null model of the response."""
    sample, terms = analysis.sample, analysis.design.terms
    fits = {n: sample.given_others(tuple(terms[at] for at in own)) for n, own in groups.items()}
    left = ((name, x.inputs - x.held_out) for name, x in fits.items())
    with single_threaded():
        serial = diagnostics.serial_correlation(next(iter(analysis.parts.values())).sample)
    return diagnostics.about_determined(fits) + diagnostics.about_order(serial, left)


def of_screen(analysis: Analysis, candidates: Iterable[tuple[str, Array]]) -> list[Message]:
    """A screen's table gives the reason for each candidate that cannot be tested."""
    sample, inputs = next(iter(analysis.parts.values())).sample, analysis.design.inputs
    left = ((name, residuals(values, inputs)) for name, values in candidates)
    with single_threaded():
        found = diagnostics.about_order(diagnostics.serial_correlation(sample), left)
    return [*of_model(analysis), *found]


def _of_questions(
    analysis: Analysis,
    method: Method,
    questions: list[Question],
    n_jobs: int | None,
    progress: bool | None,
) -> list[Message]:
    sample, design = analysis.sample, analysis.design
    subjects = {
        q: {t.name: (t,) for t in q.terms(design)} if q.is_pair else {q.label: q.terms(design)}
        for q in questions
    }
    groups = {label: group for own in subjects.values() for label, group in own.items()}
    jobs = [partial(sample.given_others, group) for group in groups.values()]
    _, *fits = analysis.on_threads([lambda: analysis.explained, *jobs], n_jobs, progress)
    analysis.on_threads(method.groundwork(sample, questions), n_jobs, progress)
    given_others, first = dict(zip(groups, fits, strict=True)), next(iter(analysis.parts.values()))
    found: list[Message] = []
    with single_threaded():
        serial = diagnostics.serial_correlation(first.sample, first.fitted_network.held_out)
        for question, own in subjects.items():
            each = {label: given_others[label] for label in own}
            messages = (
                *diagnostics.about_determined(each),
                *diagnostics.about_order(
                    serial, ((k, x.inputs - x.held_out) for k, x in each.items())
                ),
                *method.warnings(sample, question),
            )
            if question.hypothesis == "association" and method.shares_nulls_with_estimates:
                analysis.known_warnings[question.positions] = messages
            found += messages
        return [*found, *method.warnings_of_model(sample)]
