"""All that opens earlier releases' files: each step turns one format's content into the next's.

The other modules here read only today's format. docs/format.md lists what each format changed.
"""

import ast
import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from .._base.errors import NNHypTestError
from .._base.messages import Message
from .._base.wording import Argument, Private, Text
from .._base.wording import Call as PublicCall
from .._design import make_design
from .._design.evaluation import as_value
from .._design.families import FAMILIES
from .._design.formula import Expression, Formula, Value, parse_formula
from .._design.formula.names import Token, find_column
from .._design.formula.scope import Scope
from .._design.formula.syntax import expand, read_side, sides
from .._design.formula.terms import collected
from .._design.formula.tree import COMPARISONS, Call, Constant, Name, Node, mapped
from .._null.units import Units
from .formulas import describe_terms
from .inputs import restore_column, restore_dataset
from .messages import describe_messages, describe_part

Content = dict[str, Any]
MISREAD = Message(
    "misread",
    "The release that saved this result misread its formula.",
    "It is shown as it was made, which is another model.",
    "Fit it again for what the formula says.",
)
# Format 3 kept a screen's warnings as text. Those with these words quote its rows or cells.
QUOTING_DATA = (
    *("were left out, since their", " hang on the row", " reaches ", " has the levels "),
    *("separates the response at", " has no event at ", " the response is always at one end"),
    *("In column ", " has dates such as ", " looks like times, ", " begins with ", " the text "),
)


def upgraded_result(stored: Content) -> Content:
    steps: list[Callable[[Content], None]] = [_result_to_2, _result_to_3, _result_to_4]
    for step in steps[stored["version"] - 1 :]:
        step(stored)
    if "dispersion" not in stored:
        stored["dispersion"] = _dispersion_about_the_network(stored)
    return stored


def upgraded_findings(run: Content) -> Content:
    """An R object keeps these alone, without a version. That of format 3 has `shows_slopes`."""
    if run.pop("shows_slopes", None) is not None:
        run["warnings"] = _messages(run["warnings"])
        for test in run["tests"]:  # its resamples had the whole level
            test["scores"] = np.array([1.0, 0.0])
    return run


def upgraded_screen(stored: Content) -> Content:
    if stored["version"] < 4:
        formula, mark, rest = stored["call"].removeprefix("nh.screen(").rpartition(', family="')
        formula = formula[1:-1] if formula[0] == '"' else ast.literal_eval(formula)
        given = [("", formula), *re.findall(r', (\w+)="(.*?)"(?=, \w+="|\)$)', mark + rest)]
        arguments = tuple(Argument.of(*each) for each in given)
        stored["call"] = describe_part(PublicCall("screen", arguments))
        stored["notes"] = [[note] for note in stored["notes"]]
        # It has no frequency or members, and neither the line's p-value nor the shapes.
        outcomes = stored["outcomes"].reshape(-1, 4 + len(stored["hypotheses"]))
        stored["outcomes"] = np.insert(outcomes, [2, 2, 4, 4, 4, 4], np.nan, axis=1)
        stored["warnings"] = describe_messages(map(_of_screen, stored["warnings"]))
    return stored


def _of_screen(text: str) -> Message:
    """Saved again, the screen is then without its data."""
    is_private = any(words in text for words in QUOTING_DATA)
    return Message("stored", Text.of(Private.sentence(text) if is_private else text))


def _messages(texts: list[str]) -> list[Content]:
    return describe_messages(Message("stored", Text.of(text)) for text in texts)


def _result_to_2(stored: Content) -> None:
    data = stored["data"]
    data |= {"reading": 1, "warnings": []}
    for column in data["columns"]:
        column |= {"ordered": False, "declared": []}


def _result_to_3(stored: Content) -> None:
    """Effects and curves are worked out when they are asked for."""
    stored["data"]["sampling"] = {"names": {}, "weights": None, "strata": None, "times": None}
    stored |= {"splines": [], "estimates": {"effects": [], "curves": [], "shares": []}}
    stored["run"]["shows_slopes"] = True
    for test in stored["run"]["tests"]:
        test["is_pair"] = False


def _result_to_4(stored: Content) -> None:
    data, comparison = stored["data"], stored["comparison"]
    data["sampling"] |= {"is_order_idle": False, "dispersion": None, "cause": None}
    data["sampling"] |= {"stated": {"cluster": data["cluster"]}, "crossed": None}
    data["sampling"] |= {"whole": _whole_strata(data), "replicates": None}
    data |= {"variance_components": None, "blocks": []}
    text, names = data["formula"], data["names"]
    reserved = [*filter(None, [data["cluster"]]), *data["sampling"]["names"].values()]
    for column in data["columns"]:
        column["date_order"] = ""
    if data.pop("reading") == 2:
        formula, was_misread = parse_formula(text, names, [], reserved), False
    else:
        values = {c["name"]: as_value(c["name"], restore_column(c)) for c in data["columns"]}
        formula, was_misread = _as_first_read(text, names, reserved, values)
    warnings = [w for w in data["warnings"] if not w.startswith("The release that saved this")]
    data["terms"], data["notes"] = describe_terms(formula), [[note] for note in data["notes"]]
    data["warnings"] = describe_messages([MISREAD] * was_misread) + _messages(warnings)
    comparison["warnings"] = _messages(comparison["warnings"])
    comparison |= {"is_quasi": False, "has_sandwich": False, "coefficients": []}
    stored["gam_warnings"] = _messages(stored["gam_warnings"])
    # The summary has what the checks of its terms found.
    terms = stored.get("outcomes", [stored])[0]["slopes"]["terms"]
    stored["checks"] = [{"terms": [position], "warnings": []} for position in terms]
    upgraded_findings(stored["run"])
    stored |= {"means": [], "interactions": [], "correlations": None, "imputations": []}
    df = _design_df(stored)
    for part in stored.get("outcomes", [stored]):
        slopes = np.reshape(part["slopes"]["values"], (-1, 2))
        part["slopes"]["values"] = np.insert(slopes, 2, df, axis=1)
        for row in (row for own in part["estimates"]["effects"] for row in own["rows"]):
            # It has no p-value, no doubt and no imputations.
            row["numbers"] = np.insert(row["numbers"], 3, [np.nan, 0, np.nan])
        for curve in part["estimates"]["curves"]:
            curve["imputed"] = None


def _whole_strata(data: Content) -> Content | None:
    """Its rows were the whole survey."""
    if (strata := data["sampling"]["strata"]) is None:
        return None
    if data["clusters"] is not None:
        strata = strata[np.unique(data["clusters"], return_index=True)[1]]
    sizes = np.bincount(strata)
    return {"sizes": sizes, "fractions": np.zeros(len(sizes)), "lonely": "fail"}


def _design_df(stored: Content) -> int:
    """Those of every slope: the units less the strata, the clusters less 1, or as in `lm`."""
    design = make_design(restore_dataset(stored["data"]), FAMILIES[stored["family"]])
    units = Units.of(design, 0)
    if units.survey:
        return units.df
    return max(1, units.count - 1 - (0 if units.are_clusters else design.n_inputs))


def _dispersion_about_the_network(stored: Content) -> Any:
    """Format 1 has none about the GAM."""
    design = make_design(restore_dataset(stored["data"]), FAMILIES[stored["family"]])
    fitted, n_fitted = stored["predictor"]["fitted"], design.n_inputs + 1
    return np.array([design.response.dispersion(fitted, n_fitted)])


def _as_first_read(
    text: str, names: Sequence[str], reserved: list[str], columns: Mapping[str, Value]
) -> tuple[Formula, bool]:
    """The formula as format 1 meant it, and whether it has another meaning now.

    That reading took the left side for a list of terms, a comparison outside I() for a term that
    ends at the next ``+``, every bare word for a column, and ``x == "2"`` for a match of Python's
    spelling of `x`. It kept ``I(a*b)`` apart from `a` and `b`, and ``C(x > 3)`` apart from `x`.
    """
    (left, right), scope = map(_made_explicit, sides(text)), Scope(names, [])
    on_left = [find_column(word, names, []) for kind, word in left if kind == "quoted"]
    # The left side had no intercept, so it may remove one.
    with_intercept = read_side(text, [*left, ("operator", "+"), ("number", "1")])
    ((response,),) = expand(text, with_intercept, scope, ())
    terms = expand(text, read_side(text, right), scope, [*reserved, *on_left])
    formula = collected(text, Expression.checked(response), terms)
    numeric = {p.expression.variables for p in formula.predictors if p.wrapper != "C"}
    predictors = (
        replace(
            p,
            expression=_matching_spelling(p.expression, columns),
            stands_alone=p.wrapper == "C"
            and p.expression.variables in numeric
            and not p.expression.variables[1:]
            and columns[p.expression.variables[0]].kind in ("number", "date", "duration"),
        )
        for p in formula.predictors
    )
    formula = replace(
        formula,
        response=_matching_spelling(formula.response, columns),
        predictors=tuple(predictors),
        offsets=tuple(_matching_spelling(offset, columns) for offset in formula.offsets),
    )
    with suppress(NNHypTestError):
        return formula, parse_formula(text, names, [], reserved) != formula
    return formula, True


def _made_explicit(side: list[Token]) -> list[Token]:
    """With every name in backticks, and I() around each operand that is a comparison."""
    found: list[Token] = []
    operand: list[Token] = []
    depth = 0
    for kind, word in [*side, ("operator", "+")]:
        sign = word if kind == "operator" else ""
        if depth or sign in ("", *COMPARISONS) or (sign == "(" and operand):
            depth += (sign == "(") - (sign == ")")
            operand.append(("quoted" if kind == "name" else kind, word))
            if not depth and sign in COMPARISONS:
                operand[:0] = [("function", "I"), ("operator", "(")]
                operand[-1] = ("compared", word)
            continue
        closing = [("operator", ")") for each, _ in operand if each == "compared"]
        found += [("operator" if each == "compared" else each, part) for each, part in operand]
        found += [*closing, (kind, word)]
        operand = []
    return found[:-1]


def _matching_spelling(expression: Expression, columns: Mapping[str, Value]) -> Expression:
    """With constants for the comparisons with text that no row could satisfy."""

    def changed(node: Node) -> Node:
        match node := mapped(changed, node):
            case Call("==" | "!=" as sign, [left, Constant(str() as text)]):
                value = replace(expression, tree=left).evaluate(columns)
                is_factor = value.has_levels and isinstance(left, Name)
                if text not in (value.levels if is_factor else value.values.astype(str)):
                    return Constant(sign == "!=")
                return node if is_factor else Call(sign, (left, Constant(float(text))))
        return node

    tree = changed(expression.tree)
    if tree == expression.tree:
        return expression
    old = replace(expression, tree=tree, key=f"first {expression.key}")
    with suppress(NNHypTestError):
        if (old.evaluate(columns).values == expression.evaluate(columns).values).all():
            return expression
    return old
