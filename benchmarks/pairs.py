"""Level and power of the tests of the pair x1:x5, beside mgcv's ti(x1, x5). It can be resumed."""

from dataclasses import replace

import numpy as np
from scipy.special import expit

from nnhyptest._additive import mgcv_backend
from nnhyptest._additive.model import Component, working_model

from . import harness, methods
from .designs import Case

PAIR = "x1:x5"
_BASE = Case("interaction/correlated", "interaction", terms=PAIR)


def _with_third(size, *, closeness=0.0, shape=lambda x: x):
    """x1 interacts with x6, which is correlated with x5 at 0.6, or more if it is drawn closer."""

    def change(data, rng):
        third = (1 - closeness) * data.x6 + closeness * data.x5
        third = third / third.std()
        return data.assign(x6=third, y=data.y + size * data.x1 * shape(third))

    return change


def _binary(change):
    def binary(data, rng):
        data = change(data.assign(y=0.2 * data.x2 + 0.1 * data.x1**2 - 0.5), rng)
        return data.assign(y=rng.binomial(1, expit(2 * data.y)))

    return binary


def _counts(data, rng):
    mean = np.exp(0.5 + 0.3 * data.x2 + 0.3 * np.sin(data.x1) + 0.15 * data.x1 * data.x6)
    return data.assign(y=rng.poisson(mean * rng.gamma(2, 0.5, len(data))))


def _factors(data, rng):
    """x1 has three levels and x5 two, and x1's effect depends on x6."""
    level = np.digitize(data.x1, [-0.5, 0.6])
    y = data.y + 0.3 * (level == 2) * data.x6 + 0.2 * (data.x5 > 0.3)
    return data.assign(x1=np.array(list("abc"))[level], x5=1.0 * (data.x5 > 0.3), y=y)


def _rare_exposure(data, rng):
    events = rng.binomial(1, expit(0.5 * data.a + data.x1 - 3))
    return data.rename(columns={"a": "x5"}).assign(y=events)


def _product(size):
    return lambda data, rng: data.assign(y=data.y + size * data.x1 * data.x5)


def _own_slopes(data, rng):
    treated = 1.0 * (data.x1 > 0)
    return data.assign(x1=treated, y=data.y + 0.09 * treated * data.x5)


_FLAT = replace(_BASE, design="association/correlated")
NULLS = {
    "x1 interacts with a third, weakly": replace(_BASE, change=_with_third(0.06)),
    "the third is correlated at 0.9": replace(_BASE, change=_with_third(0.08, closeness=0.5)),
    "x1 interacts with a curve in that third": replace(
        _BASE, change=_with_third(0.15, closeness=0.5, shape=np.square)
    ),
    "unequal variances": replace(_BASE, design="interaction/heteroskedastic"),
    "binary, with a third": replace(_BASE, change=_binary(_with_third(0.2)), family="binomial"),
    "counts, with a third": replace(_BASE, change=_counts, family="poisson"),
    "two factors, with a third": replace(_FLAT, change=_factors),
    "a rare exposure and rare events": replace(
        _BASE, design="association/rare_event", change=_rare_exposure, family="binomial", n=600
    ),
    "clusters, with a third": replace(
        _BASE, design="association/clustered", change=_with_third(0.1)
    ),
}
_APART = replace(_BASE, design="interaction/independent")
ALTERNATIVES = {
    "a product": replace(_APART, change=_product(0.04)),
    "a product, correlated inputs": replace(_BASE, change=_product(0.08)),
    "a product, binary": replace(_APART, change=_binary(_product(0.14)), family="binomial"),
    "a slope for each of two groups": replace(
        _APART, design="association/independent", change=_own_slopes
    ),
}
CASES = NULLS | ALTERNATIVES


def ours(name, seed):
    return methods.our_pvalues(CASES[name].fit(seed), "interaction", PAIR)[:2]


def mgcv(cell, seed):
    """ti() of two numbers, and otherwise their product. It may be `guarded`, as ours is."""
    name, guarded = cell
    design = CASES[name].fit(seed)._analysis.design
    pair, model = [t for t in design.terms if t.name in PAIR.split(":")], working_model(design)
    positions = tuple(term.position for term in pair)
    kind = "ti" if all(term.can_curve for term in pair) else "product"
    component = Component(kind, positions, frozenset(positions), 5)
    thirds = [term.position for term in design.terms if guarded and term.position not in positions]
    products = [Component("product", (a, c), frozenset([a, c])) for a in positions for c in thirds]
    model = model.keeping([*model.components, *products, component]).standardised()
    return mgcv_backend.MgcvFit(model, large=True).test(component).pvalue


def main():
    parser = harness.parser(__doc__)
    parser.add_argument("--nulls", type=int, default=500)
    parser.add_argument("--others", type=int, default=400)
    parser.add_argument("--peers", type=int, default=50, help="and four times as many for power")
    options = parser.parse_args()
    cells = {}
    for name in CASES:
        is_null = name in NULLS
        cells[name, "ours"] = (ours, name, options.nulls if is_null else options.others)
        cells[name, "mgcv"] = (mgcv, (name, False), options.peers * (1 if is_null else 4))
        cells[name, "guarded"] = (mgcv, (name, True), 0 if is_null else 4 * options.peers)
    found = harness.run("pairs", cells, options)
    rows = [
        [
            name,
            "Level" if name in NULLS else "Power",
            *map(harness.rate, found[name, "ours"].T),
            *(harness.rate(found[name, who]) for who in ("mgcv", "guarded")),
        ]
        for name in CASES
        if len(found[name, "ours"])
    ]
    sizes = {
        who: harness.span([v for (_, w), v in found.items() if w == who])
        for who in ("ours", "mgcv")
    }
    footer = f"Data sets a design: {sizes['ours']}, and for mgcv {sizes['mgcv']}."
    header = ["Design", "Measure", "Default", "Asymptotic", "mgcv", "mgcv, adjusted"]
    harness.write_table(options.tables, "pairs", header, rows, footer)


if __name__ == "__main__":
    main()
