"""Level and power of the default test, beside the paper's tests, mgcv and lm.

Interrupt it at any time: the same command goes on. A null design that comes out above 0.07 is run
once more, on four times as many fresh data sets, and that figure stands.
"""

import numpy as np

import nnhyptest as nh

from . import harness, methods
from .designs import ALTERNATIVES, CASES, NULLS, STRESSES

MOST_LEVEL = 0.07
METHODS = {
    "wild": "Default",
    "in full": "With 999",
    "permutation": "Paper",
    "mgcv": "mgcv",
    "lm": "lm",
}


def pvalue(cell, seed):
    case, method = CASES[cell[0]], cell[1]
    fit = case.fit(seed, nh.MLP() if method == "permutation" else None)
    if method == "mgcv":
        return methods.gam_pvalue(fit, case.hypothesis, case.terms)
    if method == "lm":
        return methods.lm_pvalue(fit, case.terms)
    if method == "in full":
        return methods.network_pvalues(fit, case.hypothesis, case.terms, n_resamples=999)[0]
    return methods.network_pvalues(fit, case.hypothesis, case.terms, method)[0]


def applies(name, method):
    case = CASES[name]
    if method == "wild":
        return True
    if method == "in full":  # slow, so only where mgcv's lead is widest
        return name in ALTERNATIVES and name.startswith(("association/line", "nonlinearity"))
    if case.hypothesis == "interaction" or case.gam != "mgcv" or not isinstance(case.terms, str):
        return False
    if name in NULLS and (case.n != 500 or case.n_inputs):
        return False  # the same design at another size
    if method == "permutation":
        return "clustered" not in (case.design or "")
    return method == "mgcv" or case.hypothesis == "association"


def main():
    parser = harness.parser(__doc__)
    parser.add_argument("--nulls", type=int, default=1000, help="data sets for a null design")
    parser.add_argument("--others", type=int, default=400, help="for an alternative")
    parser.add_argument("--stresses", type=int, default=200, help="for a design built to break it")
    parser.add_argument("--peers", type=int, default=100, help="for the other methods")
    options = parser.parse_args()

    def count(name, method):
        if name in ALTERNATIVES and method != "permutation":
            return options.others
        if method != "wild":
            return options.peers
        return options.nulls if name in NULLS else options.stresses

    cells = {
        (name, method): (pvalue, (name, method), count(name, method))
        for name in CASES
        for method in METHODS
        if applies(name, method)
    }
    found = harness.run("calibration", cells, options)
    levels = {name: found[name, "wild"] for name in NULLS if len(found[name, "wild"])}
    again = {
        (f"{name}, again", "wild"): (pvalue, (name, "wild"), 4 * options.nulls)
        for name, values in levels.items()
        if len(values) == options.nulls and np.mean(values <= 0.05) > MOST_LEVEL
    }
    found |= harness.run("calibration", again, options)

    def row(name, shown):
        rates = [harness.rate(found.get((name, method))) for method in shown]
        if len(repeated := found.get((f"{name}, again", "wild"), [])):
            first = np.mean(levels[name] <= 0.05)
            rates[0] = f"{harness.rate(repeated)} (of {len(repeated):,}; first {first:.3f})"
        return [name, *rates]

    def write(table, names, remark=""):
        shown = {m: METHODS[m] for m in METHODS if any((name, m) in cells for name in names)}
        rows = [row(name, shown) for name in names]
        counts = ", ".join(
            f"{label}: {harness.fewest(found[n, m] for n in names if (n, m) in found):,}"
            for m, label in shown.items()
        )
        footer = f"{remark}Data sets a design. {counts}."
        harness.write_table(options.tables, table, ["Design", *shown.values()], rows, footer)

    standing = (found.get((f"{name}, again", "wild"), values) for name, values in levels.items())
    rates = [np.mean(values <= 0.05) for values in standing if len(values)] or [np.nan]
    remark = (
        f"Over these {len(rates)} designs the default test's level is {np.mean(rates):.3f} on "
        f"average, and from {min(rates):.3f} to {max(rates):.3f}. "
    )
    write("level", sorted(NULLS, key=lambda name: NULLS[name].hypothesis), remark)
    write("power", ALTERNATIVES)
    write("stress", STRESSES)


if __name__ == "__main__":
    main()
