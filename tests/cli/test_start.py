"""What is loaded, and when."""

from support import python

from nnhyptest._cli import commands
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
