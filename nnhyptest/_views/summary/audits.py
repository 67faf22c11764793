"""What an audit's summary says."""

from ..._audit.findings import Audited
from ..._design import Design
from ..._design.responses import Categories
from ..._estimates.analysis import Analysis
from ..._hypotheses.multiplicity import ADJUSTMENTS
from . import numbers
from .facts import about_data
from .tables import Column, Content, Table

TESTS = {"pvalue_supported": "Pr(supported)", "pvalue_missed": "Pr(missed)"}


def predicted(design: Design) -> tuple[str, ...]:
    response = design.response
    if isinstance(response, Categories):
        return response.levels
    if design.family.link_name == "logit":
        return (f"the probability of {response.event or 'an event'}",)
    return (response.name,)


def facts_of_audit(analysis: Analysis, model: str, share: float, method: str) -> list[str]:
    design = analysis.design
    measure = "R-squared" if design.family.is_least_squares else "Deviance explained"
    return [
        f"Model: {model}",
        *about_data(design)[not design.family.is_least_squares :],
        f"{measure}: the model {share:.3f}; a GAM of these rows, out of fold, "
        f"{analysis.baselines.explained['gam']:.3f}",
        f"Method: {method}, seed {analysis.seed}",
    ]


def summarise_audit(audited: Audited, alpha: float) -> Content:
    table, names = audited.table(), list(audited.terms)
    columns = [
        Column(name.capitalize(), [numbers.number(value, 3) for value in table[name]])
        for name in ("reliance", "slope")
        if table[name].notna().any()
    ]
    columns += [
        Column(text, list(map(numbers.pvalue, table[name]))) for name, text in TESTS.items()
    ]
    columns.append(Column(f"Verdict at {alpha:g}", audited.verdicts(alpha), is_text=True))
    what = "the levels' probabilities" if audited.outcomes[1:] else audited.outcomes[0]
    legend = (
        f"Reliance is the root mean square change in {what} along a term. Supported: the model's "
        "use of it predicts these rows, given the other terms. Missed: its errors depend on it.",
    )
    tables = [Table("The model's terms (the p-values are unadjusted)", names, columns, legend)]
    if audited.adjust != "none" and names[1:]:
        cells = {t: list(map(numbers.pvalue, table[f"{n}_adjusted"])) for n, t in TESTS.items()}
        title = f"The p-values adjusted ({ADJUSTMENTS[audited.adjust]})"
        tables.append(Table(title, names, [Column(*own) for own in cells.items()]))
    said = [*audited.facts], [*audited.notes], [*audited.warnings]
    return Content(audited.call, tables, *said)  # type: ignore[arg-type]
