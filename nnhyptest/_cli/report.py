"""One self-contained page: the summary, the plots, and a paragraph of methods."""

import base64
import io
from html import escape

from matplotlib import pyplot
from matplotlib.figure import Figure

from .._api.result import Result
from .._views.summary.methods import methods_paragraph, references

MOST_TERMS = 30  # with a panel of their own
STYLE = """\
body { font: 16px/1.45 system-ui, sans-serif; max-width: 62em; margin: 2em auto; padding: 0 1em; }
img { max-width: 100%; height: auto; }
figure { margin: 2em 0; }
figcaption { color: #444; }
p { overflow-wrap: anywhere; }"""


def report(result: Result) -> str:
    analysis, table = result.fit._analysis, result.table
    labels = list(table.sort_values("pvalue", kind="stable")["term"].unique()[:MOST_TERMS])
    tested = {p for q in result._findings.questions if q.label in labels for p in q.positions}
    terms = [term.name for term in analysis.design.terms if term.position in tested][:MOST_TERMS]
    some = ""
    if len(labels) < table["term"].nunique():
        some = f" Shown are the {MOST_TERMS} terms with the least p-values."
    figures = [
        _figure(result.plot("overview"), "The unadjusted p-value of each test."),
        _figure(
            result.fit.plot(terms=terms),
            f"Each term's effect in the network and in the GAM, over the partial residuals.{some}",
        ),
        _figure(
            result.fit.plot("derivative", terms=terms),
            "The network's derivative at each row. Its mean is flat if the effect is linear, and "
            f"scatter about the mean suggests an interaction.{some}",
        ),
    ]
    if table["n_resamples"].any():
        caption = f"Each test's statistic on the resamples and on the data.{some}"
        figures.append(_figure(result.plot(terms=labels), caption))
    cited = references(analysis, result._findings)
    title = escape(f"Neural-network tests for {analysis.design.response.name}")
    lines = [
        '<!doctype html>\n<html lang="en">\n<head>\n<meta charset="utf-8">',
        '<meta name="viewport" content="width=device-width, initial-scale=1">',
        f"<title>{title}</title>\n<style>\n{STYLE}\n</style>\n</head>\n<body>\n<h1>{title}</h1>",
        result.summary().to_html(),
        "<h2>Plots</h2>",
        *figures,
        f"<h2>Methods</h2>\n<p>{escape(methods_paragraph(analysis, result._findings))}</p>",
        f"<h2>References</h2>\n<ul>{''.join(f'<li>{escape(r)}</li>' for r in cited)}</ul>",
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
