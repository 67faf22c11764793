"""What a screen's summary says."""

from typing import Any

import numpy as np
import pandas as pd

from ..._base.messages import Note
from ..._base.text import counted, shortened
from ..._base.wording import Text
from ..._design import Design
from ..._design.responses import Categories
from ..._hypotheses.multiplicity import ADJUSTMENTS
from ..._screening.filters import Filters
from ..._screening.findings import Screened
from ..._screening.sets import SetSource
from ..._screening.sources import Source
from . import numbers
from .content import HEADINGS
from .effects import subject_of
from .facts import about_data
from .tables import Column, Content, Table

ALPHA = 0.05
INFLATED, ENOUGH = 1.1, 200  # an inflation factor, and the candidates from which to remark on it
FEWEST = 20  # candidates whose median says anything
ERROR_OF_INFLATION = 2.33  # times the root of the number of independent candidates


def facts_of_screen(design: Design, source: Source, seed: int, filters: Filters) -> list[str]:
    has_sets, is_genetic = isinstance(source, SetSource), "chromosome" in source.labels
    facts = [*about_data(design), f"Candidates: {'sets ' * has_sets}from {source.description}"]
    if set_apart := [f"{n} {v:g}" for n, v in vars(filters).items() if v != getattr(Filters, n)]:
        facts.append(f"Filters: {', '.join(set_apart)}")
    if not isinstance(design.response, Categories):
        ratio = design.family.ratio_name or "odds ratio" * design.family.has_levels
        step = "one unit more; in a factor of two levels, for the second"
        if has_sets:
            step = f"one more in the set's mean{' count of minor alleles' * is_genetic}"
        elif is_genetic:
            step = "one more copy of the allele"
        measure = f"the change in{' the logarithm of' * bool(ratio)}"
        facts.append(f"Estimate: {measure} {subject_of(design)}, for {step}")
    return [*facts, f"Method: asymptotic, each candidate given the covariates, seed {seed}"]


def about_relatives(design: Design, is_genetic: bool) -> Note:
    if design.groups is not None:
        return (
            "This is no mixed model. It allows for dependence within a cluster, and for none "
            f"between clusters{', such as that of distant relatives' * is_genetic}."
        )
    return Text(
        "This is no mixed model, and it took the rows to be independent. {who} need {cluster=}"
        "{how}; without it p-values can be far too small.",
        who="Relatives" if is_genetic else "Rows of one subject or family",
        how=", with a label for each family" * is_genetic,
    )


def summarise_screen(screened: Screened, top: int) -> Content:
    tables, facts, notes = [], list[Note](screened.facts), list(screened.notes)
    for hypothesis, inflation in screened.inflation.items():
        table = screened.table_of(hypothesis)
        if count := int(table["pvalue"].notna().sum()):
            tables.append(_top(table.nsmallest(min(top, count), "pvalue"), screened.adjust))
        of_lines = screened.inflation_of_lines if hypothesis == "association" else np.nan
        facts.append(_counts(table, inflation, of_lines, screened.adjust))
        bound = max(INFLATED, 1 + 3 * ERROR_OF_INFLATION / max(count, 1) ** 0.5)
        if count >= ENOUGH and (inflation > bound or of_lines > bound):
            causes = "relatives, and ancestry" if "chromosome" in table else "clusters, and a cause"
            notes.append(
                f"The p-values of {hypothesis} are small throughout. Many real effects do that, "
                f"but so do {causes} or a batch that the covariates lack. Look at the QQ plot."
            )
    return Content(screened.call, tables, facts, notes, list(screened.warnings))


def _top(table: pd.DataFrame, adjust: str) -> Table:
    def column(heading: str, name: str, written: Any = str, is_text: bool = False) -> Column:
        return Column(heading, list(map(written, table[name])), is_text=is_text)

    hypothesis, columns = table["hypothesis"].iloc[0], []
    if "chromosome" in table:
        columns += [column("Chr", "chromosome", is_text=True), column("Position", "position")]
    if "allele" in table:
        columns.append(column("Allele", "allele", lambda text: shortened(text, 9), is_text=True))
    if "frequency" in table:
        columns.append(column("Freq.", "frequency", lambda value: numbers.number(value, 2)))
    columns.append(column("Size", "n_markers") if "n_markers" in table else column("n", "n"))
    if table["estimate"].notna().any():
        for heading, name in (("Estimate", "estimate"), ("Std. Error", "se")):
            columns.append(column(heading, name, lambda value: numbers.number(value, 3)))
    columns.append(column(HEADINGS[hypothesis], "pvalue", _pvalue))
    title = f"The top candidates by {hypothesis}"
    if adjust != "none":
        columns.append(column("Adjusted", "pvalue_adjusted", _pvalue))
        title += f" (adjusted by {ADJUSTMENTS[adjust]})"
    if hypothesis == "association" and table["shape"].any():
        columns.append(column("Shape", "shape", is_text=True))
    return Table(title, table["term"].tolist(), columns)


def _pvalue(value: float) -> str:
    """Genetics reads p-values far below R's usual bound."""
    return numbers.pvalue(value, smallest=1e-290)


def _counts(table: pd.DataFrame, inflation: float, of_lines: float, adjust: str) -> str:
    found = int((table["pvalue_adjusted"] <= ALPHA).sum())
    text = (
        f"{table['hypothesis'].iloc[0].capitalize()}: "
        f"{counted(int(table['pvalue'].notna().sum()), 'candidate')} tested, {found:,} with "
        f"{'a' if adjust == 'none' else 'an adjusted'} p-value of at most {ALPHA}"
    )
    if np.isfinite(inflation) and table["pvalue"].count() >= FEWEST:
        text += f"; inflation factor {inflation:.3f}"
        text += f" ({of_lines:.3f} for the lines alone)" * bool(np.isfinite(of_lines))
    reasons = table["note"][table["pvalue"].isna()].value_counts()
    untested = ", ".join(f"{count:,} ({reason})" for reason, count in reasons.items())
    return text + f"; not tested: {untested}" * bool(untested)
