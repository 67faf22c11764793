"""The summary's table of effects, and why an interval may differ from a verdict."""

import numpy as np
import pandas as pd

from ..._base.arrays import Array
from ..._base.messages import Note
from ..._base.text import listed, shortened
from ..._base.wording import Text
from ..._design import Design
from ..._design.responses import Categories, Censored, Ordered
from ..._design.table.columns import label
from ..._estimates.analysis import Analysis
from ..._hypotheses import METHODS
from . import numbers
from .tables import Column, Table

LITTLE_LEFT = 0.05  # of a term's variance, by the other terms
NOTICEABLE = 0.25  # a degree of doubt
FAR_APART = 2  # of our standard errors, between an effect and the classical model's


def effects_table(analysis: Analysis, positions: list[int], alpha: float) -> Table:
    design, ratio = analysis.design, analysis.design.family.ratio_name
    table = analysis.effect_table(positions, None, 1 - alpha, bool(ratio))
    rows = table[["estimate", "lower", "upper"]].to_numpy()
    estimates, lower, upper = map(
        list, zip(*(numbers.interval(a, b, c, bool(ratio)) for a, b, c in rows), strict=True)
    )
    columns = [
        Column(
            "Contrast",
            [
                shortened(contrast_in_words(design, *row), 40)
                for row in table[["term", "contrast"]].to_numpy()
            ],
            is_text=True,
        ),
        Column(ratio.capitalize() or "Estimate", estimates),
        Column(f"{50 * alpha:g} %", lower),
        Column(f"{100 - 50 * alpha:g} %", upper),
    ]
    if not ratio:
        columns.insert(2, Column("Std. Error", [numbers.number(se) or "NA" for se in table["se"]]))
    if table["pvalue"].notna().any():
        pvalues, codes = (list(map(f, table["pvalue"])) for f in (numbers.pvalue, numbers.code))
        columns.append(Column("P-value", pvalues, codes=codes))
    classical, legend = classical_effects(analysis, positions), []
    if "fmi" in table:
        columns.append(Column("FMI", [f"{v:.2f}".replace("nan", "NA") for v in table["fmi"]]))
        legend.append("FMI is the fraction of missing information.")
    title = f"Effects on {subject_of(design)}, each given the other terms"
    if not np.isnan(classical).all():
        with np.errstate(over="ignore"):
            pairs = zip(np.exp(classical) if ratio else classical, rows, strict=True)
        cells = [numbers.beside(value, ours[1], ours[2], bool(ratio)) for value, ours in pairs]
        columns.append(Column(name := design.linear_name, cells))
        title += f", beside {name}'s"
        legend += [f"{name}'s is blank where no one coefficient is that contrast."] * ("" in cells)
    return Table(title, table["term"].tolist(), _outcomes(table) + columns, tuple(legend))


def classical_effects(analysis: Analysis, positions: list[int]) -> Array:
    """On the link scale, for each row of these terms' table of effects. NaN where it has none."""
    design, known = analysis.design, analysis.comparison.coefficients
    shapes = {
        at: (len(analysis.parts), max(1, len(design.terms[at].levels) - 1)) for at in positions
    }
    return np.hstack([known.get(at, np.full(shapes[at], np.nan)) for at in positions]).ravel()


def subject_of(design: Design) -> str:
    response = design.response
    if isinstance(response, Categories):
        return f"the odds of each outcome against {response.name} = {response.levels[0]}"
    if isinstance(response, Ordered):
        return f"the odds of a higher {response.name}"
    if isinstance(response, Censored):
        return "the hazard"
    is_odds = response.event and design.family.link_name == "logit"
    return f"the odds that {response.event}" if is_odds else response.name


def _outcomes(table: pd.DataFrame) -> list[Column]:
    if "outcome" not in table:
        return []
    return [Column("Outcome", [shortened(name, 24) for name in table["outcome"]], is_text=True)]


def contrast_in_words(design: Design, name: str, contrast: str) -> str:
    """Two levels stand as a ratio where the family's effects are shown as ratios."""
    (term,) = (term for term in design.terms if term.name == name)
    sign = "/" if design.family.ratio_name else "-"
    if term.levels:
        return f"{contrast.removesuffix(f' - {term.levels[0]}')} {sign} {term.levels[0]}"
    if term.kind in ("date", "duration"):
        return "per day"
    if term.n_distinct == 2 and np.ptp(term.values) == 1:
        return f"{label(term.values.max())} {sign} {label(term.values.min())}"
    return contrast


def means_table(title: str, table: pd.DataFrame, is_ratio: bool = False) -> Table:
    """Of `Fit.means` or `Fit.contrasts`."""
    rows = table[["estimate", "lower", "upper"]].to_numpy()
    cells = zip(*(numbers.interval(a, b, c, is_ratio) for a, b, c in rows), strict=True)
    headings = ("Ratio" if is_ratio else "Estimate", "2.5 %", "97.5 %")
    columns = [Column(text, list(own)) for text, own in zip(headings, cells, strict=True)]
    for name, heading in (("pvalue", "P-value"), ("pvalue_adjusted", "Holm")):
        columns += (
            [Column(heading, list(map(numbers.pvalue, table[name])))] if name in table else []
        )
    return Table(title, list(map(label, table.iloc[:, 0])), _outcomes(table) + columns)


def components_table(table: pd.DataFrame) -> Table:
    """Of `Fit.variance_components`."""
    columns = [
        Column("Effect", table["effect"].tolist(), is_text=True),
        Column("Variance", list(map(numbers.number, table["variance"]))),
        Column("Std. Dev.", list(map(numbers.number, table["sd"]))),
    ]
    if table["correlation"].notna().any():
        cells = [f"{value:.2f}".replace("nan", "") for value in table["correlation"]]
        columns.append(Column("Corr.", cells))
    return Table("Variance components", table["group"].tolist(), columns)


def importance_table(table: pd.DataFrame) -> Table:
    """Of `Fit.importance` at 0.95."""
    headings = {"share": "Share", "lower": "2.5 %", "upper": "97.5 %"}
    columns = [Column(text, [f"{v:.3f}" for v in table[name]]) for name, text in headings.items()]
    title = "Each term's share of what the other terms leave unexplained, out of fold"
    return Table(title, table["term"].tolist(), _outcomes(table) + columns)


def about_effects(
    analysis: Analysis, pvalues: dict[int, pd.Series], alpha: float, method: str
) -> list[Note]:
    """Notes on the terms at these positions. Each has its p-values by hypothesis."""
    design, terms_of = analysis.design, dict[str, list[str]]()
    has_scores = METHODS[method].network(analysis) is None
    estimable = (p for p in pvalues if p not in design.absorbed)
    for position in (p for p in estimable if not design.is_unreplicated(design.terms[p])):
        table = analysis.effect_table([position], None, 1 - alpha, False)
        own = [e for part in analysis.parts.values() for e in part.effects([position])[position]]
        term, left = design.terms[position], min(effect.left for effect in own)
        verdict = _about_verdict(table, pvalues[position], alpha, has_scores)
        reasons = [_about_data(table, left), verdict]
        if max(effect.doubt for effect in own) > NOTICEABLE:
            reasons.append(
                "The response and {names} both depend on the other terms non-additively. "
                "Adjusting for that widens the intervals."
            )
        gaps = abs(classical_effects(analysis, [position]) - table["estimate"])
        if (gaps > FAR_APART * table["se"])[np.isfinite(table["upper"] - table["lower"])].any():
            reasons.append(
                "For {names}, {classical}'s estimate is over two standard errors from ours. That "
                "model takes effects to be straight and to add up, and ours does not."
            )
        for reason in filter(None, reasons):
            terms_of.setdefault(reason, []).append(term.name)
    nothing = 1 if design.family.ratio_name else 0
    return [
        Text(reason, names=listed(names, 8), nothing=nothing, classical=design.linear_name)
        for reason, names in terms_of.items()
    ]


def _about_data(table: pd.DataFrame, left: float) -> str:
    if table["estimate"].isna().any():
        return "There is nothing to estimate an effect of {names} from, given the other terms."
    if np.isinf(table[["lower", "upper"]]).any(axis=None):
        return (
            "The data sets no bound on an effect of {names}, on one side or both, as where a level "
            "has no events. Report any finite limit, and not the estimate."
        )
    if left < LITTLE_LEFT:
        return (
            f"The other terms leave under {LITTLE_LEFT:.0%} of the variance of {{names}}. Its "
            "effect and its tests rest on that little, and on how the other terms are fitted."
        )
    return ""


def _about_verdict(table: pd.DataFrame, pvalues: pd.Series, alpha: float, has_scores: bool) -> str:
    found = set(pvalues.index[pvalues <= alpha])
    if table["estimate"].isna().all():
        return ""
    if not ((table["lower"] > 0) | (table["upper"] < 0)).any():
        return _why_no_average(len(table), found) if found else ""
    if "association" in pvalues and "association" not in found:
        return (
            "For {names}, an interval excludes {nothing} though the test of association does not "
            "reject. The interval "
        ) + (
            "is of one contrast alone, while the test also pays for looking at curves, "
            "interactions and any other levels."
            if has_scores
            else "inverts a score test, while this test resamples a network."
        )
    if "nonlinearity" in found:
        return (
            "The effect per unit of {names} is an average over a slope that changes: see {curve()}."
        )
    return ""


def _why_no_average(n_rows: int, found: set[str]) -> str:
    start = "For {names}, a test rejects though the interval holds {nothing}. "
    if "nonlinearity" in found:
        return start + "The slope changes, and its rises and falls can cancel: see {curve()}."
    if "interaction" in found:
        return start + "The effect depends on another term, and can cancel: see {effects(by=...)}."
    if n_rows > 1:
        return (
            start + "It compares all levels, and the intervals each with the first: see {curve()}."
        )
    return (
        start + "The interval is of the average alone. The test also sees curves and "
        "interactions, and may give precise rows more weight."
    )
