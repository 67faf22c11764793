"""Audits of a model that the user has trained."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from .._additive import choose_backend
from .._audit import algorithm
from .._audit.findings import Audited
from .._audit.models import Model, model_of, named_inputs, takes_an_array
from .._audit.predictor import Predictor
from .._audit.reliance import variables_of
from .._base.errors import ArgumentError, DataError, check_choice, check_probability, warn
from .._base.messages import Message, merged
from .._base.seeds import as_seed
from .._base.text import counted, suggestion
from .._base.wording import Text
from .._design import Design, in_order, make_design, read_dataset
from .._design.families import MULTINOMIAL
from .._design.formula import find_column
from .._design.table.tables import with_index_columns
from .._engines import Engines
from .._estimates import checks
from .._estimates.outcomes import analysis_of
from .._hypotheses import Question
from .._hypotheses.findings import Settings
from .._hypotheses.question import as_list, groups_of
from .._hypotheses.simes import simes
from .._running import run_tests
from .._storage.archive import as_path
from .._storage.audits import save_audit
from .._views.summary import Summary
from .._views.summary.audits import facts_of_audit, predicted, summarise_audit
from .._views.summary.facts import call_of
from .._views.summary.html import frame_as_html
from .arguments import checked_jobs, family_named
from .estimates import as_table

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def audit(
    model: Any,
    formula: str,
    held_out: Any,
    *,
    family: str = "gaussian",
    terms: str | Iterable[str] | Mapping[str, Iterable[str]] | None = None,
    inputs: Sequence[str] | None = None,
    scale: str | None = None,
    weights: str | None = None,
    cluster: str | None = None,
    method: str = "wild",
    adjust: str | None = "holm",
    gam: str = "auto",
    rng: int | np.random.Generator | None = None,
    n_jobs: int | None = None,
    progress: bool | None = None,
) -> "Audit":
    """What a trained model relies on, whether new rows support that, and what it has missed.

    The model is only called. It is never trained, changed, copied or saved.

    Parameters
    ----------
    model : torch module, estimator or function
        Anything with ``predict_proba`` or ``predict``, such as a scikit-learn pipeline, or a
        function of a DataFrame. A torch module runs in evaluation mode, on its own device.
    formula : str
        The response and the terms, as for :func:`fit`. Name all the model's inputs, and any other
        column that it may have missed.
    held_out : table
        Rows that the model was not trained or tuned on.
    family : {"gaussian", "binomial", "multinomial", "poisson", "gamma"}
        A model with ``predict_proba`` sets it by its classes.
    terms : list of str, or dict, optional
        The terms to audit, or a dict from a label to terms that go together.
    inputs : list of str, optional
        The columns that the model takes, in its order. By default, those whose names it keeps. A
        torch module or an estimator without any gets the formula's, and anything else every column
        but the response.
    scale : {"response", "link"}, optional
        Whether it gives probabilities and means, or logits and logarithms. By default that is told
        from their values, and the summary says which.
    method : {"wild", "asymptotic"}
        Of the test of what it has missed.
    weights, cluster, gam, rng, adjust, n_jobs, progress
        As for :func:`fit` and :meth:`Fit.test`.

    Returns
    -------
    Audit

    Examples
    --------
    >>> import nnhyptest as nh
    >>> def model(table):
    ...     return 2 * table["Temp"] - 114
    >>> audit = nh.audit(model, "Ozone ~ Temp + Wind", nh.airquality(), method="asymptotic")
    >>> audit.table[["term", "slope"]].round(1)
       term  slope
    0  Temp    2.0
    1  Wind    0.0
    >>> (audit.table.pvalue_missed < 0.05).tolist()
    [True, True]
    """
    if not isinstance(formula, str):
        raise ArgumentError("An audit takes the model, then a formula, and then the held-out rows.")
    frame = as_table(held_out)
    if family == "gaussian" and hasattr(model, "predict_proba"):
        family = "multinomial" if len(getattr(model, "classes_", ())) > 2 else "binomial"

    def model_for(design: Design, rows: Any, warnings: list[Message]) -> Model:
        names = _inputs(model, inputs, design, frame, warnings)
        return model_of(model, with_index_columns(frame, names).iloc[rows][names])

    roles = {"weights": weights, "cluster": cluster}
    given = family, terms, scale, method, adjust, gam, rng, n_jobs, progress
    return audited(model_for, formula, frame, roles, *given)


def audited(
    model_for: Callable[[Design, Any, list[Message]], Model],
    formula: str,
    frame: pd.DataFrame,
    roles: dict[str, Any],
    family: str,
    terms: Any,
    scale: str | None,
    method: str,
    adjust: str | None,
    gam: str,
    rng: int | np.random.Generator | None,
    n_jobs: int | None,
    progress: bool | None,
) -> "Audit":
    """`model_for` gives the model of a design's rows, from their positions."""
    check_choice("method", method, ("wild", "asymptotic"))
    check_choice("scale", scale or "link", ("response", "link"))
    settings, n_jobs = Settings.checked(method, 999, 50, adjust), checked_jobs(n_jobs)
    design, rows = _design_of(formula, frame, family, roles)
    groups, notes, warnings = groups_of(design, terms), [*design.dataset.notes], [*design.warnings]
    predictor = Predictor.of(model_for(design, rows, warnings), design, scale, notes)
    backend, positions = choose_backend(gam), list(groups.values())
    analysis = analysis_of(design, None, backend.name, backend.description, Engines(), as_seed(rng))

    numbers, curves = algorithm.relied_on(predictor, analysis, positions)
    supported = algorithm.supported(predictor, analysis, positions, n_jobs, progress)
    asked = [Question("association", *group) for group in groups.items()]
    missed = [
        [each.pvalue for each in run_tests(own, asked, settings, n_jobs=n_jobs, progress=progress)]
        for own in algorithm.beside_model(predictor, analysis)
    ]
    share = algorithm.explained(predictor, design)
    warnings += [*algorithm.about_model(share, analysis), *checks.of_terms(analysis, groups)]
    warn(*warnings)
    numbers = np.c_[numbers, supported, simes(np.transpose(missed))]
    found = tuple(groups), numbers, tuple(curves), predicted(design), settings.adjust, design.n_rows
    facts = facts_of_audit(analysis, predictor.model.description, share, method)
    said = call_of(design, "audit"), tuple(facts), tuple(notes), merged(warnings)
    return Audit(Audited(*found, *said))


def _design_of(
    formula: str, frame: pd.DataFrame, family: str, roles: dict[str, Any]
) -> tuple[Design, Any]:
    """And the positions of its rows."""
    kind, named = family_named(family), with_index_columns(frame, [*frame.index.names])
    dataset = read_dataset(formula, named.reset_index(drop=True), family=kind, **roles)
    rows, own = dataset.index.to_numpy(), dataset.formula
    design = in_order(make_design(replace(dataset, index=frame.index[rows]), kind))
    if not (design.family.is_glm or design.family == MULTINOMIAL):
        raise ArgumentError(f"An audit is of numbers or classes, and not of {design.family.name}.")
    if own.offsets or own.absorbed or own.random:
        raise ArgumentError(
            Text("An audit's formula has no offset or groups. For dependent rows, pass {cluster=}.")
        )
    return design, rows


def _inputs(
    model: Any, given: Any, design: Design, frame: pd.DataFrame, warnings: list[Message]
) -> list[str]:
    columns, in_terms = list(design.dataset.names), variables_of(design, design.terms)
    names = named_inputs(model) if given is None else as_list(given, "inputs")
    if names is None:
        left = {n for each in design.dataset.formula.left_expressions for n in each.variables}
        return in_terms if takes_an_array(model) else [n for n in frame if n not in left]
    for name in (name for name in names if given is None and name not in columns):
        hint = suggestion(name, columns, "columns")
        raise DataError(f"The model takes {name!r}, which the held-out rows lack. {hint}")
    names = [find_column(str(name), columns, []) for name in names]
    if others := [name for name in names if name not in in_terms]:
        warnings.append(
            Message(
                "unnamed_inputs",
                "The model takes {terms}, which the formula lacks.",
                "A term that only stands in for {it|them} will seem supported.",
                "Name every input, or write '.'.",
                terms=others,
            )
        )
    return names


class Audit:
    """What :func:`audit` returns."""

    def __init__(self, audited: Audited) -> None:
        self._audited = audited

    def __repr__(self) -> str:
        return (
            f"<Audit of {counted(len(self._audited.terms), 'term')} in {counted(self.nobs, 'row')}>"
        )

    def _repr_html_(self) -> str:
        return frame_as_html(self.table)

    @property
    def nobs(self) -> int:
        """The number of rows used."""
        return self._audited.n_rows

    @property
    def table(self) -> pd.DataFrame:
        """A row for each term or group.

        ``reliance`` is the root mean square change in the prediction along it, and exactly 0 if the
        model ignores it. ``slope`` is the prediction's mean derivative, or its change between two
        levels. A small ``pvalue_supported`` says that the model's use of it predicts these rows,
        beyond any function of the other terms. A small ``pvalue_missed`` says that the model's
        errors still depend on it. Each has an adjusted twin.
        """
        return self._audited.table()

    def summary(self, alpha: float = 0.05) -> Summary:
        """The table with a verdict for each term, and how well the model predicts.

        Parameters
        ----------
        alpha : float
            The level of the verdicts, which use the unadjusted p-values.

        Returns
        -------
        Summary
        """
        check_probability("alpha", alpha)
        return Summary(summarise_audit(self._audited, alpha))

    def plot(
        self,
        kind: str = "reliance",
        *,
        terms: str | Iterable[str] | None = None,
        alpha: float = 0.05,
        ax: Any = None,
    ) -> "Figure":
        """Plot the audit.

        Parameters
        ----------
        kind : {"reliance", "curves"}
            Each term's reliance beside its verdict; or the model's curve in each single term, which
            is its accumulated local effect.
        terms : str or list of str, optional
            The terms to show.
        alpha : float
            The level of the verdicts.
        ax : matplotlib Axes, or several, optional
            Where to draw, one for each plot.

        Returns
        -------
        matplotlib.figure.Figure
        """
        from .._views.plots import plot_model_curves, plot_reliance

        check_choice("kind", kind, ("reliance", "curves"))
        check_probability("alpha", alpha)
        known = self._audited.terms
        shown = list(known) if terms is None else as_list(terms, "terms")
        for name in shown:
            check_choice("A term", name, known)
        plot = plot_reliance if kind == "reliance" else plot_model_curves
        return plot(self._audited, shown, alpha, ax)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write one file, which :func:`load` opens. It holds neither the model nor the rows, though
        its curves have up to 21 quantiles of each term.

        Parameters
        ----------
        path : str or path
            The file. One that exists is replaced only once the new one is complete.
        """
        save_audit(as_path(path), self._audited)
