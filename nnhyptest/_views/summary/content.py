"""What a summary says, before any layout."""

import math
from collections import Counter

import pandas as pd

from ..._base.messages import Note, merged
from ..._base.text import listed, wrapped
from ..._base.wording import Text, Words
from ..._comparison.comparison import USERS, tested_by_likelihood_ratio
from ..._design import Design
from ..._estimates.analysis import Analysis
from ..._hypotheses import Question
from ..._hypotheses.findings import Findings
from ..._hypotheses.multiplicity import ADJUSTMENTS
from ..._hypotheses.outcome import Outcome
from . import numbers
from .effects import about_effects, components_table, effects_table
from .facts import call_of, facts_of
from .tables import Column, Content, Table

HEADINGS = {"association": "Pr(assoc)", "nonlinearity": "Pr(nonlin)", "interaction": "Pr(inter)"}
POOL = Words(
    "pass the list of tables", r="pass mice's result as data", command_line="see --imputation"
)


def verdict(pvalues: dict[str, float], alpha: float, can_interact: bool) -> str:
    """In the order of the paper's section 2.3: nonlinearity first, and then association.

    A null that was not rejected is never said to hold.
    """
    found = {hypothesis for hypothesis, pvalue in pvalues.items() if pvalue <= alpha}
    if "interaction" in found:
        return "interacting"
    if "nonlinearity" in found:
        # An interaction also breaks the null of linearity.
        told_apart = "interaction" in pvalues or not can_interact
        return "nonlinear" if told_apart else "nonlinear or interacting"
    if "association" in found:
        return "assoc., no curve found" if "nonlinearity" in pvalues else "associated"
    if "association" in pvalues:
        return "no association found"
    return "no curve found" if "nonlinearity" in pvalues else "no interaction found"


def headline(outcomes: dict[str, Outcome], alpha: float, can_interact: bool) -> str:
    """A term's verdict, over its p-value for each hypothesis."""
    found = verdict({name: own.pvalue for name, own in outcomes.items()}, alpha, can_interact)
    pvalues = (
        f"{HEADINGS[name]} {numbers.pvalue(own.pvalue, at_floor=own.is_at_floor)}"
        for name, own in outcomes.items()
    )
    return "\n".join([found, *wrapped(", ".join(pvalues), 40)])


def summarise(analysis: Analysis, findings: Findings, alpha: float) -> Content:
    design = analysis.design
    at_floor = [outcome.is_at_floor for outcome in findings.outcomes]
    table = findings.table().assign(is_at_floor=at_floor).set_index(["hypothesis", "term"])
    pairs = [question for question in findings.questions if question.is_pair]
    subjects = {q.label: q for q in findings.questions if not q.is_pair}
    if all(_is_term(design, question) for question in subjects.values()):
        subjects = dict(sorted(subjects.items(), key=lambda item: item[1].positions))
    pvalues = {label: table.xs(label, level="term")["pvalue"] for label in subjects}
    verdicts = {
        label: verdict(own.to_dict(), alpha, can_interact=len(design.terms) > 1)
        for label, own in pvalues.items()
    }
    notes = list(design.notes)
    if design.dataset.n_dropped and not analysis.imputations:
        notes.append(Text("To keep incomplete rows, impute them and {how}.", how=POOL))
    alone = {q.positions[0]: pvalues[label] for label, q in subjects.items() if q.is_single(design)}
    tables, shown = [], list[str]()
    if alone:
        tables.append(effects_table(analysis, list(alone), alpha))
        notes += about_effects(analysis, alone, alpha, findings.settings.method)
        shown = [label for label, q in subjects.items() if _is_effect(analysis, q, pvalues[label])]
    tables += [_tests(table, verdicts, alpha, shown)] if subjects else []
    if pairs:
        labels = [pair.label for pair in pairs]
        tables.append(_pairs(table, labels, findings.settings.adjust, not subjects))
    if (components := analysis.variance_components) is not None:
        tables.append(components_table(components))
    notes += _about_partners(design, subjects, verdicts, pairs)
    for label, question in subjects.items():
        first, *more = (design.covariates[f] for t in question.terms(design) for f in t.covariates)
        if verdicts[label].startswith("nonlinear") and first.written.wrapper == "lin" and not more:
            notes.append(f"{first.name!r} is in lin(), but looks nonlinear: use s({first.name}).")
    if any(at_floor):
        notes.append(
            Text(
                "A p-value after <= is the least that these resamples can give. For smaller ones, "
                "raise {n_resamples=}."
            )
        )
    warnings = [*design.warnings, *findings.warnings, *analysis.comparison.warnings]
    of_terms = table[table.index.isin(subjects, "term")]
    tables += _beside_classical(analysis, of_terms, subjects, findings.settings.adjust)
    facts = facts_of(analysis, findings)
    return Content(call_of(design), tables, [*facts], notes, list(merged(warnings)))


def _is_term(design: Design, question: Question) -> bool:
    return [term.name for term in question.terms(design)] == [question.label]


def _is_effect(analysis: Analysis, question: Question, pvalues: pd.Series) -> bool:
    """Whether its test of association is its one effect's, as for ``lin(x)``."""
    if not question.is_single(analysis.design) or "association" not in pvalues:
        return False
    effects = analysis.effect_table(list(question.positions), None, 0.95, False)["pvalue"]
    return len(effects) == 1 and math.isclose(effects.iloc[0], pvalues["association"], rel_tol=1e-6)


def _pvalues(table: pd.DataFrame, hypothesis: str, labels: list[str], name: str) -> list[str]:
    rows = table.loc[hypothesis]
    return [
        numbers.pvalue(rows.at[label, name], at_floor=rows.at[label, "is_at_floor"])
        if label in rows.index
        else ""
        for label in labels
    ]


def _coded(table: pd.DataFrame, hypothesis: str, labels: list[str]) -> Column:
    codes = [numbers.code(p) for p in table.loc[hypothesis]["pvalue"].reindex(labels)]
    return Column(HEADINGS[hypothesis], _pvalues(table, hypothesis, labels, "pvalue"), codes=codes)


def _tests(table: pd.DataFrame, verdicts: dict[str, str], alpha: float, shown: list[str]) -> Table:
    """The terms that are `shown` have their p-value of association among the effects."""
    labels, table = list(verdicts), table[table.index.isin(verdicts, "term")]
    columns = [_coded(table, hypothesis, labels) for hypothesis in table.index.unique("hypothesis")]
    for column in (each for each in columns if each.heading == HEADINGS["association"]):
        for at in map(labels.index, shown):
            column.cells[at] = "as above"
    columns.append(Column(f"Verdict at {alpha:g}", list(verdicts.values()), is_text=True))
    title = "Terms (the p-values, and so the verdicts, are unadjusted)"
    return Table(title, labels, columns, (numbers.LEGEND,))


def _pairs(table: pd.DataFrame, labels: list[str], adjust: str, is_alone: bool) -> Table:
    columns, n_tests = [_coded(table, "interaction", labels)], len(table.loc["interaction"])
    title = "Pairs"
    if adjust != "none" and n_tests > 1:
        columns.append(
            Column("Adjusted", _pvalues(table, "interaction", labels, "pvalue_adjusted"))
        )
        title += f" (adjusted among {n_tests} tests of interaction, by {ADJUSTMENTS[adjust]})"
    return Table(title, labels, columns, (numbers.LEGEND,) * is_alone)


def _about_partners(
    design: Design, subjects: dict[str, Question], verdicts: dict[str, str], pairs: list[Question]
) -> list[Note]:
    paired = Counter(position for pair in pairs for position in pair.positions)
    names = [
        label
        for label, question in subjects.items()
        if verdicts[label] == "interacting"
        and _is_term(design, question)
        and paired[question.positions[0]] < len(design.terms) - 1
    ]
    if not names:
        return []
    if len(design.terms) == 2:
        return [
            Text(
                "With two terms, the partner of {name!r} is the other: see {effects(by=...)}.",
                name=names[0],
            )
        ]
    return [
        Text(
            "To find what {name!r} interacts with, test its pairs: "
            "{test('interaction', terms=pairs)}.{more}",
            name=names[0],
            pairs=f"{names[0]}:.",
            more=f" Likewise for {listed(names[1:])}." * (len(names) > 1),
        )
    ]


def _beside_classical(
    analysis: Analysis, table: pd.DataFrame, subjects: dict[str, Question], adjust: str
) -> list[Table]:
    design, labels, columns = analysis.design, list(subjects), []
    classical = analysis.comparison.table.set_index(["hypothesis", "model", "term"])["pvalue"]
    known, names = classical.to_dict(), {"lm": design.linear_name, "gam": "gam"}
    terms = [q.terms(design) for q in subjects.values()]
    for hypothesis in table.index.unique("hypothesis"):
        group, theirs = hypothesis.capitalize(), []
        for model, name in {USERS: USERS, **names}.items():
            found = [None if more else known.get((hypothesis, model, t.name)) for t, *more in terms]
            if any(value is not None for value in found):
                cells = ["" if value is None else numbers.pvalue(value) for value in found]
                theirs.append(Column(name, cells, group))
        ours = _pvalues(table, hypothesis, labels, "pvalue_adjusted")
        is_adjusted = adjust != "none" and len(table.loc[hypothesis]) > 1
        columns += [Column("adjusted", ours, group)] * is_adjusted + theirs
    if not columns:
        return []
    models, legend = " and ".join(names.values()), []
    if any(column.heading == USERS for column in columns):
        legend.append(
            f"Under '{USERS}' is your own model's test, with its own assumptions: that of its "
            f"smooth, or Wald's of all its coefficients in the term. {models} were fitted anew."
        )
    if "association" in table.index.unique("hypothesis"):
        tested = (subjects[label].terms(design) for label in table.loc["association"].index)
        legend += _about_kinds_of_test(analysis, {t.name for t, *more in tested if not more}, names)
    if analysis.comparison.is_quasi:
        legend.append(f"The counts are overdispersed, so {models} are fitted by quasi-likelihood.")
    if has_sandwich := analysis.comparison.has_sandwich:
        unit = "row" if design.groups is None or design.has_blocks else "cluster"
        legend.append(f"{design.linear_name} has Wald tests, with a sandwich by {unit}.")
    if design.linear_name == "lmer":
        legend.append("lmer has Wald tests that trust its covariance, on the clusters less one df.")
    if ignored := " and ".join(analysis.ignored_by_comparison):
        is_robust = design.linear_name.startswith(("svy", "cox")) and "time" not in ignored
        is_robust |= has_sandwich
        who = "gam ignores {}, so its" if is_robust else f"{models} ignore {{}}, so their"
        if not is_robust or classical.xs("gam", level="model").notna().any():
            legend.append(f"{who.format(ignored)} p-values may be far too small.")
    title = f"The p-values of {models}, unadjusted"
    if (headings := {column.heading for column in columns}) >= {"adjusted"}:
        title = f"Our p-values adjusted ({ADJUSTMENTS[adjust]})"
        if headings == {"adjusted"}:
            return [Table(title, labels, columns)]
        title += f", and those of {models} unadjusted"
    return [Table(title, labels, columns, tuple(legend))]


def _about_kinds_of_test(analysis: Analysis, shown: set[str], names: dict[str, str]) -> list[str]:
    """Which p-values are not those of R's ``summary()``."""
    models: dict[str, list[str]] = {}
    for model, terms in tested_by_likelihood_ratio(analysis.design, analysis.comparison).items():
        if own := listed(term.name for term in terms if term.name in shown):
            models.setdefault(own, []).append(names[model])
    return [
        f"For association, {' and '.join(who)} test{'s' * (len(who) == 1)} {own} by the likelihood "
        "ratio of nested models, as anova() does, and any other term by a Wald test, as summary() "
        "does."
        for own, who in models.items()
    ]
