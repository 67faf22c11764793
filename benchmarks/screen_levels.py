"""The level of screens, in each family and design, and for markers with a strong linear effect."""

import numpy as np

import nnhyptest as nh

from . import harness
from .screen_designs import COUNT, LINEAR, NULLS

HYPOTHESES = ["association", "nonlinearity", "interaction"]
BOUNDS = (0.05, 0.001)


def counted(name, seed):
    """``(hypotheses, 3)``: the candidates tested, and those below each bound."""
    formula, data, candidates, options = (NULLS | LINEAR)[name](np.random.default_rng(seed))
    asked = HYPOTHESES[name in LINEAR :]
    table = nh.screen(
        formula, data, candidates, hypotheses=asked, rng=seed, n_jobs=1, **options
    ).table
    each = (table.loc[table["hypothesis"] == own, "pvalue"].dropna() for own in HYPOTHESES)
    return [[len(p), *(int((p <= bound).sum()) for bound in BOUNDS)] for p in each]


def cell(counts):
    tested, *found = counts.sum(axis=0)
    return f"{found[0] / tested:.3f}, {found[1] / tested:.4f}" if tested else ""


def main():
    parser = harness.parser(__doc__)
    parser.add_argument("--sets", type=int, default=20)
    options = parser.parse_args()
    cells = {(name, "screen"): (counted, name, options.sets) for name in NULLS | LINEAR}
    found = harness.run("screen_levels", cells, options)
    rows = [
        [name, *(cell(counts[:, k]) for k in range(3))]
        for (name, _), counts in found.items()
        if len(counts)
    ]
    footer = (
        f"Shares of p-values up to 0.05 and 0.001, in {harness.span(list(found.values()))} data "
        f"sets of {COUNT} candidates each."
    )
    header = ["Design", *map(str.capitalize, HYPOTHESES)]
    harness.write_table(options.tables, "screen_levels", header, rows, footer)


if __name__ == "__main__":
    main()
