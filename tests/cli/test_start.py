"""What is loaded, and when."""

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from support import python

from nnhyptest._cli import commands, main
from nnhyptest._design.families import ALIASES, FAMILIES
from nnhyptest._hypotheses import HYPOTHESES, METHODS
from nnhyptest._hypotheses.multiplicity import ADJUSTMENTS

LOADED = """
    import sys
    from nnhyptest._cli import main

    main(sys.argv[1:], standalone_mode=False)
    print(*sys.modules)
"""


def test_the_flags_offer_all_that_the_package_has():
    assert (*FAMILIES, *ALIASES) == commands.FAMILIES
    assert tuple(METHODS) == commands.METHODS
    assert tuple(HYPOTHESES) == commands.HYPOTHESES
    assert tuple(ADJUSTMENTS) == commands.ADJUSTMENTS


def test_help_loads_no_large_library():
    loaded = set(python(LOADED, "test", "--help").split())
    assert "click" in loaded and not loaded & {"numpy", "pandas", "rpy2"}


def test_the_demo_loads_only_what_it_uses(r):
    loaded = set(python(LOADED, "demo").split())
    assert "rpy2" in loaded and not loaded & {"torch", "matplotlib", "statsmodels", "scipy.stats"}


@pytest.mark.parametrize(
    ("formula", "flags", "beside"),
    [
        ("Surv(t, e) ~ x + g", "--family cox", "coxph"),
        ("k ~ x + g", "--family ordinal", "polr"),
        ("k ~ x + g", "--family multinomial", "multinom"),
        ("e ~ x + g", "--family binomial --weights t --cluster unit", "svyglm"),
    ],
)
@pytest.mark.slow
def test_the_program_s_bare_r_fits_what_a_whole_one_does(r, formula, flags, beside, tmp_path):
    rng = np.random.default_rng(0)
    columns = {"t": rng.uniform(1, 3, 150), "e": rng.integers(2, size=150)}
    columns |= {"k": rng.integers(3, size=150), "x": rng.normal(size=150)}
    columns |= {"g": rng.choice(list("abc"), 150), "unit": np.arange(150) // 3}
    pd.DataFrame(columns).to_csv(file := tmp_path / "study.csv", index=False)
    arguments = ["test", str(file), formula, *flags.split(), "--method=asymptotic", "--seed=1"]
    alone = python("from nnhyptest._cli import program; program()", *arguments)
    assert beside in alone and alone == CliRunner().invoke(main, arguments).stdout
