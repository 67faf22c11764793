"""One self-contained page: the summary, the plots, and a paragraph of methods."""

import base64
import io
from html import escape
from typing import Any

from matplotlib import pyplot
from matplotlib.figure import Figure

from .._api.fit import Fit
from .._api.result import Result
from .._api.screen import Screen
from .._base import limits
from .._design.responses import Censored, Conditional
from .._hypotheses.question import find_term
from .._means.survival import has_recurrences
from .._views.plots.contents import mean_name
from .._views.plots.layout import STYLES
from .._views.summary.effects import importance_table, means_table
from .._views.summary.html import table_as_html
from .._views.summary.methods import methods_paragraph, references
from .outputs import summary_with_flags

MOST_TERMS = 30  # with a panel of their own
MOST_SURFACES, MOST_MEANS = 6, 3
STYLE = """\
body { font: 16px/1.45 system-ui, sans-serif; max-width: 62em; margin: 2em auto; padding: 0 1em; }
img { max-width: 100%; height: auto; }
figure { margin: 2em 0; }
figcaption { color: #444; }
p { overflow-wrap: anywhere; }"""


def report(result: Result, by: tuple[str, ...] = ()) -> str:
    fit, analysis, table = result.fit, result.fit._analysis, result.table
    labels = list(table.sort_values("pvalue", kind="stable")["term"].unique()[:MOST_TERMS])
    tested = {p for q in result._findings.questions if q.label in labels for p in q.positions}
    shared = [term for term in analysis.design.terms if term.position in tested]
    shared = shared[: min(MOST_TERMS, limits.PANELS // len(analysis.parts))]
    terms = [term.name for term in shared if not term.block]
    some = ""
    if len(labels) < table["term"].nunique():
        some = f" Shown are the {MOST_TERMS} terms with the least p-values."
    within = [find_term(analysis.design, name).name for name in by]
    drawn = [name for name in terms if name not in within]
    shown: Any = {"terms": drawn, "by": within[0]} if drawn and by else {"terms": terms}
    forest = shown | {"by": within} if drawn and by else shown
    figures = [_figure(result.plot("overview"), "The unadjusted p-value of each test.")]
    figures += (
        []
        if not terms
        else [
            _figure(fit.plot("forest", **forest), f"Each term's effect, given the others.{some}"),
            _figure(fit.plot(**shown), f"Each term's curve, with its simultaneous 95% band.{some}"),
            _figure(
                fit.plot("derivative", **shown),
                f"Each curve's derivative, which is flat where the effect is linear.{some}",
            ),
        ]
    )
    is_pair = [question.is_pair for question in result._findings.questions]
    pairs = table[is_pair].query("pvalue <= 0.05").nsmallest(MOST_SURFACES, "pvalue")
    if len(pairs) and not (analysis.imputations or analysis.design.has_block_terms):
        caption = "The joint effect of the pairs with the least p-values, of those up to 0.05."
        figures.append(_figure(fit.plot("surface", terms=pairs["term"]), caption))
    if table["n_resamples"][table["term"].isin(labels)].any():
        caption = f"The networks' statistic on the resamples and on the data, in each test.{some}"
        figures.append(_figure(result.plot("null", terms=labels), caption))
    cited = references(analysis, result._findings)
    return _page(
        f"Neural-network tests for {analysis.design.response.name}",
        summary_with_flags(result.summary()).to_html(),
        *_means(fit, drawn),
        "<h2>Importance</h2>",
        table_as_html(importance_table(fit.importance(terms=[term.name for term in shared]))),
        "<h2>Plots</h2>",
        *figures,
        f"<h2>Methods</h2>\n<p>{escape(methods_paragraph(analysis, result._findings))}</p>",
        f"<h2>References</h2>\n<ul>{''.join(f'<li>{escape(r)}</li>' for r in cited)}</ul>",
    )


def _means(fit: Fit, names: list[str]) -> list[str]:
    """Of the first few factors. Censored times have curves, and a table of restricted means."""
    design, parts = fit._analysis.design, ["<h2>Adjusted means</h2>"]
    terms = (find_term(design, name) for name in names)
    factors = [t.name for t in terms if not t.can_curve and t.n_distinct <= len(STYLES)]
    if isinstance(design.response, Conditional):
        return []
    if not factors or len(getattr(design.response, "levels", ())) > limits.UNORDERED_LEVELS:
        return []
    is_timed = isinstance(design.response, Censored)
    if is_timed and has_recurrences(design):
        return []
    measure: Any = {"measure": "rmst"} if is_timed else {}
    for name in factors[:MOST_MEANS]:
        table = fit.means(name, **measure)
        what = f"{mean_name(design, measure.get('measure'))}, by {name}"
        what += f", up to the time {table['time'].iloc[0]:g}" if is_timed else ""
        parts.append(table_as_html(means_table(what, table)))
        parts.append(table_as_html(means_table("Differences", fit.contrasts(name, **measure))))
        if is_timed:
            shown = "survival" if design.dataset.sampling.cause is None else "incidence"
            caption = f"Adjusted curves by {name}, with pointwise 95% bands."
            parts.append(_figure(fit.plot("means", terms=name, measure=shown), caption))
    return parts


def screen_report(screen: Screen) -> str:
    return _page(
        "A screen of candidates",
        summary_with_flags(screen.summary(MOST_TERMS)).to_html(),
        "<h2>Plots</h2>",
        _figure(screen.plot("manhattan"), "Each candidate's unadjusted p-value."),
        _figure(screen.plot("qq"), "The same p-values, against those of no effect."),
    )


def _page(title: str, *body: str) -> str:
    title = escape(title)
    lines = [
        '<!doctype html>\n<html lang="en">\n<head>\n<meta charset="utf-8">',
        '<meta name="viewport" content="width=device-width, initial-scale=1">',
        f"<title>{title}</title>\n<style>\n{STYLE}\n</style>\n</head>\n<body>\n<h1>{title}</h1>",
        *body,
        "</body>\n</html>\n",
    ]
    return "\n".join(lines)


def _figure(figure: Figure, caption: str) -> str:
    image = io.BytesIO()
    figure.savefig(image, format="png", dpi=130)
    pyplot.close(figure)
    source = f"data:image/png;base64,{base64.b64encode(image.getvalue()).decode()}"
    width, caption = round(figure.get_figwidth() * 96), escape(caption)
    return (
        f'<figure><img src="{source}" width="{width}" alt="{caption}">'
        f"<figcaption>{caption}</figcaption></figure>"
    )
