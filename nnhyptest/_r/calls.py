"""The public interface, with tables as R gives and takes them. Objects go to R as handles."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from .._api import fit as fitting
from .._api.audit import Audit
from .._api.fit import Fit
from .._api.result import Result
from .._api.screen import Screen
from .._base.errors import ArgumentError, DataError
from .._base.text import counted
from .._design.table.columns import as_dates
from .._embedded_r.r_session import Handle
from .._engines.specification import MLP, NAM
from .._hypotheses.question import find_term
from .._null.units import Units
from .._views.summary.facts import call_of
from . import audits, keeping, screens
from .spelling import call_in_r, in_r, level_in_r, summary_in_r
from .tables import for_r, read_table, with_counts

OwnTests = dict[str, list[float]]  # as `own_tests` in R/own_tests.R gives them


def _network(kind: str, hidden: list[Any] | None = None, **settings: Any) -> MLP | NAM:
    """`hidden` is a list of candidates, each of which is a list of layers."""
    if hidden is not None:
        candidates = list(map(tuple, hidden))
        settings["hidden"] = candidates[0] if len(candidates) == 1 else candidates
    return (MLP if kind == "mlp" else NAM)(**settings)


def fit(
    formula: str,
    data: Any,
    options: dict[str, Any],
    notes: list[str],
    is_seeded: bool,
    n_omitted: float | None,
    is_imputed: bool,
) -> dict[str, Any]:
    """If `data` are the rows of a model fitted in R, that has dropped `n_omitted` others."""
    options = with_counts(options)
    if "network" in options:
        options["network"] = _network(**options["network"])
    tables = [read_table(each, notes) for each in data] if is_imputed else read_table(data, notes)
    analysis = fitting.fit(formula, tables, **options)._analysis
    if n_omitted is not None:
        design = analysis.design
        if lost := design.dataset.n_dropped:
            raise DataError(
                f"The model has {counted(lost, 'row')} that would be missing here. "
                f"{design.dataset.notes[-1]} Correct or remove them, and fit the model again."
            )
        dataset = replace(design.dataset, n_dropped=int(n_omitted))
        analysis = replace(analysis, design=replace(design, dataset=dataset))
    return _about_fit(Fit(analysis, is_seeded=is_seeded))


def _about_fit(fit: Fit) -> dict[str, Any]:
    design = fit._analysis.design
    return {
        "python": Handle(fit),
        "formula": design.dataset.formula.text,
        "family": design.family.name,
        "call": call_in_r(call_of(design)),
        "terms": tuple(term.name for term in design.terms),
        "nobs": fit.nobs,
        "n_dropped": design.dataset.n_dropped,
        "seed": fit._analysis.seed,
        "response": design.response.name,
        "levels": tuple(map(level_in_r, getattr(design.response, "levels", ()))),
        "notes": tuple(map(in_r, design.notes)),
    }


def _about_result(result: Result[Fit]) -> dict[str, Any]:
    findings = result._findings
    return {
        "python": Handle(result),
        "fit": _about_fit(result.fit),
        "table": for_r(result.table),
        "at_floor": [bool(outcome.is_at_floor) for outcome in findings.outcomes],
        "method": findings.settings.method,
        "adjust": findings.settings.adjust,
        "findings": keeping.described(findings),
    }


def test(fit: Fit, options: dict[str, Any]) -> dict[str, Any]:
    return _about_result(fit.test(**with_counts(options)))


def load(path: str) -> dict[str, Any]:
    found = fitting.load(path)
    if isinstance(found, Audit):
        return audits.about(found)
    return screens.about(found) if isinstance(found, Screen) else _about_result(found)


def save(saved: Result[Fit] | Screen | Audit, path: str, own_tests: OwnTests | None = None) -> None:
    if isinstance(saved, Result):
        _compare_with(saved.fit, own_tests)
    saved.save(path)


def _compare_with(fit: Fit, own_tests: OwnTests | None) -> None:
    if own_tests:
        fit._analysis.comparison = fit._analysis.comparison.with_users(own_tests)


def summary(result: Result[Fit], alpha: float, own_tests: OwnTests | None) -> dict[str, Any]:
    _compare_with(result.fit, own_tests)
    shown = summary_in_r(result.summary(alpha))
    analysis = result.fit._analysis
    named = analysis.comparison.table.replace({"model": {"lm": analysis.design.linear_name}})
    comparison = for_r(named)
    return {"text": repr(shown), "latex": shown.to_latex(), "comparison": comparison}


def table(fit: Fit, name: str, options: dict[str, Any]) -> dict[str, Any]:
    """Of `Fit`'s method of that name."""
    return for_r(getattr(fit, name)(**with_counts(options)))


def effects(fit: Fit, options: dict[str, Any]) -> dict[str, Any]:
    """The effects, with the level that each sets against the first."""
    found, design = fit.effects(**with_counts(options)), fit._analysis.design
    levels = []
    for name, contrast in zip(found["term"], found["contrast"], strict=True):
        own = find_term(design, name).levels
        levels.append(contrast.removesuffix(f" - {own[0]}") if own else "")
    return {"table": for_r(found.assign(level=levels)), "has_ratios": bool(design.ratio_name)}


def covariance(fit: Fit) -> dict[str, Any]:
    return {"correlations": fit._analysis.correlations}


def residual_df(fit: Fit) -> int:
    design = fit._analysis.design
    units, df = Units.of(design, 0), design.n_rows - design.n_inputs - 1
    df = min(df - design.response.n_absorbed, units.df)
    if count := len(fit._analysis.imputations):  # Barnard and Rubin's, of the least certain effect
        share = np.nan_to_num(fit.effects()["fmi"]).max()
        df = round(1 / (share**2 / (count - 1) + 1 / max(1, df * (1 - share))))
    return max(1, df)


def columns(fit: Fit) -> dict[str, Any]:
    """The formula's variables in the rows that were used, as they were read."""
    dataset, found = fit._analysis.design.dataset, {}
    for name, column in dataset.columns.items():
        found[name] = as_dates(column.values) if column.kind == "date" else column.values
        if column.levels:
            found[name] = np.array(list(map(level_in_r, column.levels)), object)[column.values]
    table = pd.DataFrame(found)
    if "frequency" in dataset.sampling.names:
        table = table[~dataset.index.duplicated()]
    levels = {n: tuple(map(level_in_r, c.levels)) for n, c in dataset.columns.items() if c.levels}
    rows = tuple(map(str, dataset.index[table.index]))
    return {"table": for_r(table), "rows": rows, "levels": levels}


def explained(fit: Fit) -> dict[str, float]:
    return fit._analysis.explained


def predict(fit: Fit, scale: str, data: Any = None) -> dict[str, Any]:
    found = fit.predict(None if data is None else read_table(data), scale)
    return _by_row(fit, found, are_fitted=data is None)


def fitted(fit: Fit) -> dict[str, Any]:
    """With the effects of any groups, so that the residuals are about these."""
    analysis, response = fit._analysis, fit._analysis.design.response
    if not response.has_groups or analysis.imputations:
        return predict(fit, "response")
    values = pd.Series(response.mean(analysis.fitted_network.fitted), analysis.design.dataset.index)
    return _by_row(fit, values, are_fitted=True)


def residuals(fit: Fit) -> dict[str, Any]:
    analysis = fit._analysis
    if len(analysis.parts) > 1:
        raise ArgumentError("A multinomial response has no one residual. See predict().")
    design = analysis.design
    values = design.response.deviance_residuals(analysis.fitted_network.fitted)
    return _by_row(fit, pd.Series(values, design.dataset.index), are_fitted=True)


def _by_row(fit: Fit, found: pd.Series | pd.DataFrame, are_fitted: bool) -> dict[str, Any]:
    """A row that `frequency` repeats comes once."""
    if are_fitted and "frequency" in fit._analysis.design.dataset.sampling.names:
        found = found[~found.index.duplicated()]
    levels = tuple(level_in_r(str(c)) for c in found.columns) if found.ndim == 2 else None
    return {"values": np.asarray(found), "rows": tuple(map(str, found.index)), "levels": levels}
