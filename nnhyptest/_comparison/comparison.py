"""The classical tests of the same terms, by `lm` or `glm` and the GAM; and the former's effects."""

import itertools
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from .._additive.basis_fit import OwnFits
from .._additive.model import (
    Backend,
    Component,
    Fitted,
    Fitter,
    Model,
    NotConvergedError,
    Test,
    Variable,
    identified,
    own_components,
    working_model,
)
from .._base.arrays import Array
from .._base.errors import BackendError
from .._base.messages import Message, merged, relayed
from .._base.text import counted, shortened
from .._design import Design, Term
from .._design.responses import Absorbed, Censored

COLUMNS = ["hypothesis", "term", "model", "statistic", "df", "pvalue"]
USERS = "yours"
UNKNOWN = Test(np.nan, np.nan, np.nan)
# Past this many terms, or rows times terms, one model with a curvature for every term serves all
# the tests of nonlinearity.
SEPARATE_TERMS, SEPARATE_CELLS = 10, 50_000
MOST_WORK = 5e9  # of `Model.work`
MOST_CELLS = 10_000_000  # of a model matrix that mgcv or statsmodels would write out
# Counts are overdispersed above this dispersion, if Pearson's test has a p-value below the second.
DISPERSED, DISPERSED_PVALUE = 1.1, 0.05


@dataclass(frozen=True)
class Comparison:
    table: pd.DataFrame
    warnings: tuple[Message, ...]
    is_quasi: bool = False  # whether both models estimate a dispersion that R's family would fix
    has_sandwich: bool = False  # whether the classical model's variance is that between clusters
    # By a term's position, the classical model's ``(outcomes, contrasts)`` on the link scale.
    coefficients: dict[int, Array] = field(default_factory=dict)

    def with_users(self, tests: dict[str, list[float]]) -> "Comparison":
        """With each term's statistic, df and p-value in a model that the user has fitted."""
        rows = [("association", term, USERS, *map(float, test)) for term, test in tests.items()]
        tables = [self.table[self.table["model"] != USERS], pd.DataFrame(rows, columns=COLUMNS)]
        return replace(self, table=pd.concat(tables, ignore_index=True))


@dataclass(frozen=True)
class Attempt:
    """A fit, or else the reason why there is none among the `warnings`.

    If it was `given_up`, a model of the same terms would take as long to fail.
    """

    model: Model
    fit: Fitted | None
    warnings: tuple[Message, ...]
    given_up: bool = False


def written_model(design: Design, backend: Backend | OwnFits) -> Model:
    """statsmodels has no ``te()``, and takes it as ``s(a) + s(b) + ti(a, b)``."""
    model = working_model(design, as_written=backend.name == "mgcv")
    return _quasi(model) if _is_overdispersed(design, backend) else model


def _quasi(model: Model) -> Model:
    return replace(model, response=replace(model.response, family=model.family.quasi()))


def _is_overdispersed(design: Design, backend: Backend | OwnFits) -> bool:
    """About lines, and also about curves: a curve is no overdispersion."""
    family, response, model = design.family, design.response, working_model(design)
    if not (family.fixes_dispersion and family.has_dispersion) or design.is_survey:
        return False
    if trusted := design.dataset.sampling.dispersion:
        return trusted != 1

    def is_dispersed(own: Model) -> bool:
        fit = OwnFits(backend.spline).fit(own.standardised())
        dispersion, df = response.dispersion(fit.eta, response.size - fit.df_left), fit.df_left
        return dispersion > DISPERSED and special.chdtrc(df, dispersion * df) < DISPERSED_PVALUE

    return is_dispersed(_lm(model)) and is_dispersed(model)


def _has_sandwich(design: Design) -> bool:
    """Of our own making. R's models of surveys and of censored times have theirs."""
    if design.response.has_groups:
        return isinstance(design.response, Absorbed)
    is_clustered = design.groups is not None and not design.has_blocks
    return is_clustered and not design.is_survey and not isinstance(design.response, Censored)


def _affordable(design: Design, backend: Backend) -> Backend | OwnFits:
    bending = [term for term in design.terms if term.can_curve and design.largest_k >= 3]
    model = with_curvature(design, working_model(design), bending)
    if model.work > MOST_WORK or model.size * design.n_rows > MOST_CELLS or design.needs_own_gam:
        return OwnFits(backend.spline)
    return backend


def written_gam(design: Design, backend: Backend) -> Attempt:
    """The model of `Fit.gam_model`, behind the tests of association and the plotted curves."""
    fitter = _affordable(design, backend)
    model = written_model(design, fitter)
    y = design.response.y
    n_events = min((y > y.min()).sum(), (y < y.max()).sum())
    if isinstance(design.response, Censored):
        n_events = int(y.sum())
    if not design.family.is_least_squares and n_events <= len(design.terms):
        reason = (
            f"The response differs from its usual value in {counted(n_events, 'row')}, too few "
            f"for {counted(len(design.terms), 'term')}."
        )
        return _failed("gam", model, reason, given_up=True)
    return _attempt("gam", model, fitter)


def _attempt(name: str, model: Model, backend: Fitter) -> Attempt:
    uncentred = {variable for component in _uncentred(model) for variable in component.variables}
    try:
        fit = backend.fit(model.standardised(uncentred), bounded=True)
    except NotConvergedError as error:
        reason = f"{error} Smooths may fit the response exactly: try lin()."
        return _failed(name, model, reason, given_up=True)
    except (BackendError, ValueError) as error:
        return _failed(name, model, str(error))
    return Attempt(model, fit, tuple(relayed(f"In the {name} for comparison", fit.warnings)))


def _failed(name: str, model: Model, reason: str, given_up: bool = False) -> Attempt:
    warning = Message(
        "no_comparison",
        "The {name} for comparison could not be fitted, so its tests are NA.",
        "{reason}",
        name=name,
        reason=shortened(" ".join(reason.split()), 140),
    )
    return Attempt(model, None, (warning,), given_up)


def _uncentred(model: Model) -> list[Component]:
    """Products like ``a:b:c`` without ``a:b``, whose meaning centring would change."""
    present = {frozenset(component.variables) for component in model.components}
    return [
        component
        for component in model.components
        if component.kind == "product"
        and not present.issuperset(map(frozenset, itertools.combinations(component.variables, 2)))
    ]


def _lm(model: Model) -> Model:
    """The linear model. Its fit centres all variables, so such products are multiplied out."""
    model = model.linear()
    variables, components = list(model.variables), list(model.components)
    for component in _uncentred(model):
        members = [variables[at] for at in component.variables]
        if not any(member.levels for member in members):
            components[components.index(component)] = Component(
                "line", (len(variables),), component.terms
            )
            values = np.prod([member.values for member in members], axis=0)
            variables.append(Variable(":".join(member.name for member in members), values))
    return replace(model, variables=tuple(variables), components=tuple(components))


def _key(model: Model) -> object:
    return model.components, tuple(variable.levels for variable in model.variables)


class _Fits:
    """The fits behind one column. Each is made once, and none after one has been given up."""

    def __init__(self, name: str, backend: Fitter, full_model: Model, first: Attempt) -> None:
        self.name, self.backend, self.full_model = name, backend, full_model
        self.kept = {_key(first.model): first.fit}
        self.warnings, self.given_up = list(first.warnings), first.given_up

    def of(self, model: Model, *, keep: bool = False) -> Fitted | None:
        if _key(model) in self.kept or self.given_up:
            return self.kept.get(_key(model))
        attempt = _attempt(self.name, model, self.backend)
        self.warnings += attempt.warnings
        self.given_up = attempt.given_up
        if keep:
            self.kept[_key(model)] = attempt.fit
        return attempt.fit


def compare(design: Design, backend: Backend, gam: Attempt) -> Comparison:
    """`gam` is the `written_gam`."""
    return compare_outcomes(design, backend, [(design, gam)])


def compare_outcomes(
    design: Design, backend: Backend, gams: list[tuple[Design, Attempt]]
) -> Comparison:
    """Of several outcomes' `gams`, each term has the least p-value, times their number."""
    is_quasi = gams[0][1].model.family.fixes_dispersion != gams[0][0].family.fixes_dispersion
    lines = _lines(design, backend, is_quasi)
    rows, warnings = _tests_of_lines(design, lines), lines.warnings
    coefficients = {
        term.position: own
        for term in design.terms
        if (own := _coefficients(design, lines, term)) is not None
    }
    each = [_of_smooths(own, backend, gam) for own, gam in gams]
    for tests in zip(*(own for own, _ in each), strict=True):
        *least, pvalue = min(tests, key=lambda row: np.nan_to_num(row[-1], nan=-1))
        rows.append((*least, min(pvalue * len(gams), 1)))
    order = {term.name: term.position for term in design.terms}
    rows.sort(key=lambda row: (row[0], order[row[1]]))
    table = pd.DataFrame(rows, columns=COLUMNS).astype(dict.fromkeys(COLUMNS[3:], float))
    warnings += [warning for _, own in each for warning in own]
    return Comparison(table, merged(warnings), is_quasi, _has_sandwich(design), coefficients)


def of_lines(
    design: Design, backend: Backend, is_quasi: bool = False
) -> tuple[list[tuple[Any, ...]], list[Message]]:
    """The rows of the classical model, and its warnings."""
    lines = _lines(design, backend, is_quasi)
    return _tests_of_lines(design, lines), lines.warnings


def _lines(design: Design, backend: Backend, is_quasi: bool) -> _Fits:
    name, fitter = design.linear_name, _classical(design, backend)
    model = _lm(working_model(design))
    model = _quasi(model) if is_quasi else model
    return _Fits(name, fitter, model, _attempt(name, identified(design, model), fitter))


def _tests_of_lines(design: Design, lines: _Fits) -> list[tuple[Any, ...]]:
    return [("association", t.name, "lm", *_association(design, lines, t)) for t in design.terms]


def _coefficients(design: Design, lines: _Fits, term: Term) -> Array | None:
    """Per unit, or of each level against the first.

    A term that the model has more than once, as in ``x + I(x^2)`` or ``x * z``, has none.
    """
    model = identified(design, lines.full_model, term)
    own, *more = (each for each in model.components if term.position in each.terms)
    fit: Any = (
        None
        if more or term.block or term.position in design.absorbed
        else lines.of(model, keep=True)
    )
    if fit is None:
        return None
    found = fit.coefficients_of(own)
    if not term.levels:
        return found / term.scale
    fitted = pd.DataFrame(found, columns=model.variables[own.variables[0]].levels[1:])
    fitted = fitted.drop(columns=design.aliased_levels(term), errors="ignore")
    return fitted.reindex(columns=term.levels[1:]).to_numpy()


def _classical(design: Design, backend: Backend) -> Any:
    """statsmodels takes a second to load, so it is imported only where it is needed."""
    is_large = design.linear_name == "glm" and design.n_rows * design.n_inputs > MOST_CELLS
    if (design.linear_name == "lm" or is_large) and not _has_sandwich(design):
        return OwnFits(backend.spline)
    from .._additive.classical import Classical, Clustered, Grouped
    from .._additive.statsmodels_backend import Statsmodels

    if design.response.has_groups:
        return Grouped(design, uses_r=False)
    if _has_sandwich(design):
        return Clustered(design, uses_r=False)
    is_glm = design.linear_name == "glm"
    return Statsmodels() if is_glm else Classical(design, uses_r=backend.name == "mgcv")


def _of_smooths(
    design: Design, backend: Backend, gam: Attempt
) -> tuple[list[tuple[Any, ...]], list[Message]]:
    smooths = _Fits("gam", _affordable(design, backend), gam.model, gam)
    apart = replace(identified(design, working_model(design)), response=gam.model.response)
    if smooths.backend is not backend and not design.needs_own_gam:
        smooths.warnings.append(
            Message(
                "own_gam",
                "{name} would be slow on so large a table.",
                "So the gam for comparison was fitted by the package's own REML, and its tests of "
                "smooths only approximate Wood's.",
                name=backend.name,
            )
        )
    rows = [("association", t.name, "gam", *_association(design, smooths, t)) for t in design.terms]
    bending = [term for term in design.terms if term.can_curve and design.largest_k >= 3]
    few = len(bending) <= SEPARATE_TERMS and len(bending) * design.n_rows <= SEPARATE_CELLS
    for terms in [[term] for term in bending] if few else [bending]:
        fit = smooths.of(with_curvature(design, apart, terms))
        for term in terms:
            is_known = term.position not in design.absorbed
            test = fit.test(own_components(design, term)[1]) if fit and is_known else UNKNOWN
            rows.append(("nonlinearity", term.name, "gam", *test))
    return rows, smooths.warnings


def _association(design: Design, fits: _Fits, term: Term) -> Test:
    """The test of the term's one component, or else of all that it is part of, by nested models."""
    if term.position in design.absorbed:
        return UNKNOWN
    model = fits.full_model
    own = [component for component in model.components if term.position in component.terms]
    is_nested = _needs_nested_models(fits.name, model, term)
    if any(component.kind == "te" for component in own):
        # A te() holds its other members' components too, and those must stay.
        model = replace(working_model(design), response=model.response)
    if not (fit := fits.of(model := identified(design, model, term), keep=True)):
        return UNKNOWN
    if not is_nested:
        return fit.test(own[0])
    smaller = fits.of(model.without(term))
    return fit.against(smaller) if smaller else UNKNOWN


def _needs_nested_models(name: str, model: Model, term: Term) -> bool:
    own = [component for component in model.components if term.position in component.terms]
    # As drop1() does, a glm tests a factor by its likelihood ratio.
    by_ratio = name == "glm" and len(term.levels) > 2
    return by_ratio or len(own) != 1 or own[0].kind == "te"


def tested_by_likelihood_ratio(design: Design, comparison: Comparison) -> dict[str, list[Term]]:
    """For "lm" and "gam", the terms whose test of association is not of Wald's kind.

    In a least-squares `lm` the two kinds are one test, and other classical models have only Wald's.
    """
    model = working_model(design)
    models = {
        "lm": ("" if comparison.has_sandwich else design.linear_name, _lm(model)),
        "gam": ("gam", model),
    }
    return {
        key: [
            t for t in design.terms if name in ("glm", "gam") and _needs_nested_models(name, own, t)
        ]
        for key, (name, own) in models.items()
    }


def with_curvature(design: Design, model: Model, terms: list[Term]) -> Model:
    """With ``x + s(x, m = c(2, 0))`` as each of these terms' own component."""
    own = [frozenset([term.position]) for term in terms]
    kept = [component for component in model.components if component.terms not in own]
    return model.keeping(
        kept + [component for term in terms for component in own_components(design, term)]
    )
