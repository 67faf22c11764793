"""R's functions that make factors. Their parameters are R's, with ``_`` for a dot."""

import itertools
import math
from dataclasses import replace

import numpy as np

from ..._base import limits
from ..._base.errors import DataError, FormulaError
from ..._base.text import counted, listed
from .values import FALSE, TRUE, Value, label


def _with_levels(x: Value, levels: list[str], labels: list[str] | None = None) -> Value:
    """Levels that are given one label are merged."""
    names = dict(zip(levels, labels or levels, strict=True))
    codes = {name: code for code, name in enumerate(dict.fromkeys(names.values()))}
    new = [codes[names[level]] if level in names else np.nan for level in x.levels]
    return replace(x, values=x.recoded(new), levels=tuple(codes))


def _labels(function: str, labels: Value, count: int) -> list[str]:
    texts = [label(text) for text in labels.constants().labels]
    if len(texts) != count:
        raise DataError(
            f"{function}() has {counted(len(texts), 'label')} for {counted(count, 'level')}. Give "
            "one for each."
        )
    return texts


def factor(
    x: Value,
    levels: Value | None = None,
    labels: Value | None = None,
    *,
    ordered: Value | None = None,
) -> Value:
    coded = x.as_factor()
    coded = replace(coded, levels=tuple(map(label, coded.levels)))
    if levels:
        wanted = list(levels.constants().labels)
        if absent := [level for level in coded.levels if level not in wanted]:
            raise DataError(
                f"{x.name!r} holds {listed(absent)}, which levels= leaves out. List every level, "
                "or drop those rows from the table."
            )
    else:
        seen = set(coded.values[: x.n_fitted or None])
        wanted = [level for code, level in enumerate(coded.levels) if code in seen]
        if unseen := [level for code, level in enumerate(coded.levels) if code not in seen]:
            raise DataError(
                f"{x.name!r} is {listed(unseen)} in the new data, a level that was not fitted. "
                f"Its levels are {listed(wanted)}."
            )
    coded = _with_levels(coded, wanted, _labels("factor", labels, len(wanted)) if labels else None)
    return replace(coded, kind="ordered" if ordered.number else "factor") if ordered else coded


def ordered(x: Value, levels: Value | None = None, labels: Value | None = None) -> Value:
    return factor(x, levels, labels, ordered=TRUE)


def relevel(x: Value, ref: Value) -> Value:
    """A number counts the levels, as in R."""
    coded = x if x.kind in ("factor", "ordered") else factor(x)
    levels, first = list(coded.levels), label(ref.text)
    if ref.kind == "number":
        if x is not coded:
            raise FormulaError(f"{x.name!r} is no factor yet. Quote its reference level.")
        first = levels[int(ref.number) - 1] if 1 <= ref.number <= len(levels) else ""
    if first not in levels:
        raise DataError(
            f"{x.name!r} has no level {ref.name}. Its levels are {listed(levels)}; name one in "
            "quotes."
        )
    rest = [level for level in levels if level != first]
    return replace(_with_levels(coded, [first, *rest]), kind="factor")


def treatment(reference: Value | None = None) -> Value:
    return replace(reference or Value.of(np.nan), kind="patsy's" + (reference or TRUE).kind)


def contr_treatment(n: Value | None = None, base: Value | None = None) -> Value:
    return Value(np.array([base.number if base else 1.0]), "R's")


def contrasted(
    x: Value, contr: Value | None = None, *, levels: Value | None = None, base: Value | None = None
) -> Value:
    """``C()``. R counts the levels from 1. patsy takes a level, or else counts them from 0."""
    coded = factor(x, levels)
    if contr and contr.kind.startswith("patsy's"):
        ref = replace(contr, kind=contr.kind.removeprefix("patsy's"))
        if np.isnan(ref.values).all():
            return coded
        if ref.has_levels or ref.text in coded.levels:
            return relevel(coded, Value.of(ref.text))
        position = ref.number + (1 if ref.number >= 0 else len(coded.levels) + 1)
        return relevel(coded, replace(Value.of(position), name=ref.text))
    if contr and contr.kind != "R's":
        raise FormulaError("C() takes one term and its reference level: C(g, Treatment('b')).")
    first = base or contr
    return relevel(coded, Value.of(first.number)) if first else coded


def interaction(*factors: Value, sep: Value | None = None, drop: Value = FALSE) -> Value:
    """The first factor's levels change fastest."""
    coded = [x if x.kind in ("factor", "ordered") else factor(x) for x in factors]
    sizes = [len(x.levels) for x in coded]
    if not coded or math.prod(sizes) > limits.LEVELS**2:
        raise DataError(f"interaction() takes factors of up to {limits.LEVELS} levels together.")
    codes = np.sum(
        np.broadcast_arrays(*(x.values * math.prod(sizes[:k]) for k, x in enumerate(coded))), axis=0
    )
    cells = itertools.product(*(x.levels for x in reversed(coded)))
    levels = [(sep.text if sep else ".").join(reversed(cell)) for cell in cells]
    whole = Value(codes, "factor", tuple(levels), max(x.n_fitted for x in factors), "interaction()")
    return factor(whole) if drop.number else _with_levels(whole, levels)


def cut(
    x: Value,
    breaks: Value,
    labels: Value | None = None,
    include_lowest: Value = FALSE,
    right: Value = TRUE,
    dig_lab: Value | None = None,
    ordered_result: Value = FALSE,
) -> Value:
    if x.kind == "date" and (breaks.kind != "date" or right is TRUE):
        raise FormulaError(f"cut() of dates is not offered. Compare: I({x.name} >= '2020-03-01').")
    edges = np.sort(breaks.constants().numbers)
    if len(edges) == 1 and 2 <= edges[0] <= limits.LEVELS:
        low, high = x.fitted.min(), x.fitted.max()
        edges = np.linspace(low, high, int(edges[0]) + 1)
        edges[[0, -1]] = low - (high - low) / 1000, high + (high - low) / 1000
    if len(edges) < 2 or not (np.diff(edges) > 0).all():
        raise DataError(
            f"cut() of {x.name!r} needs distinct breaks, or from 2 to {limits.LEVELS} intervals."
        )
    closed_right, count = bool(right.number), len(edges) - 1
    codes = np.searchsorted(edges, x.numbers, "left" if closed_right else "right") - 1.0
    if include_lowest.number:
        codes[x.numbers == edges[0 if closed_right else -1]] = 0 if closed_right else count - 1
    if outside := int(((codes < 0) | (codes >= count)).sum()):
        raise DataError(
            f"{x.name!r} is outside the breaks of cut() in {counted(outside, 'row')}. Widen them, "
            "as with -Inf and Inf, pass include.lowest=TRUE, or drop those rows."
        )
    if labels and labels.kind == "logical" and not labels.number:
        return Value(codes + 1)
    for digits in range(int(np.clip(dig_lab.number, 1, 17)) if dig_lab else 3, 18):
        ends = [f"{edge:.{digits}g}".replace("inf", "Inf") for edge in edges]
        if len(set(ends)) == len(ends):
            break
    names = [f"({a},{b}]" if closed_right else f"[{a},{b})" for a, b in itertools.pairwise(ends)]
    if include_lowest.number:
        at = 0 if closed_right else -1
        names[at] = f"[{names[at][1:-1]}]"
    coded = Value(codes, "ordered" if ordered_result.number else "factor", tuple(names))
    return _with_levels(coded, names, _labels("cut", labels, count) if labels else None)
