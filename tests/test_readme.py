"""The README's example runs, and prints what the README shows."""

import re
import runpy

import pytest
from click.testing import CliRunner
from support import ROOT

import nnhyptest as nh
from nnhyptest._cli import main

TOOL = runpy.run_path(str(ROOT / "docs" / "readme.py"))
README = (ROOT / "README.md").read_text()
BLOCKS = dict(zip(("python", "text"), TOOL["EXAMPLE"].findall(README)[0], strict=True))
NUMBER = r"(?<![\w.])-?\d+(?:\.\d+)?(?:e-\d+)?(?!\w)"
STALE = "The README is stale: run `make readme`."


def lines(summary):
    """Each line's words and numbers. The versions of R and mgcv may be any."""
    for line in re.sub(r"\d+\.\d+\.\d+", "", summary).splitlines():
        yield re.findall(r"[A-Za-z]{2,}", line), [float(n) for n in re.findall(NUMBER, line)]


def test_the_example_and_the_demo_print_the_summary_shown(r, capsys):
    """Processors round differently. That moves an estimate in its third or fourth digit, and can
    carry a resample or two across the data's statistic: 0.002, or thrice that when adjusted."""
    exec(BLOCKS["python"], {})
    printed = capsys.readouterr().out
    assert CliRunner().invoke(main, ["demo"]).stdout == printed
    for (words, ours), (shown_words, shown) in zip(
        lines(printed), lines(BLOCKS["text"]), strict=True
    ):
        assert words == shown_words, STALE
        are_pvalues = words[:1] in (["Solar"], ["Wind"], ["Temp"]) and "unit" not in words
        tolerance = {"rel": 0.05, "abs": 0.006} if are_pvalues else {"rel": 0.015}
        assert ours == pytest.approx(shown, **tolerance), STALE
    for lm in ("0.011", "1.5e-06", "2.4e-09"):
        assert lm in printed and lm in BLOCKS["text"]


def test_the_figures_are_those_of_the_manuals_tables():
    assert TOOL["FIGURES"].search(README)[0] == TOOL["figures"](), STALE


@pytest.mark.slow
@pytest.mark.parametrize("page", TOOL["pages"](), ids=lambda page: page.stem)
def test_each_guide_prints_what_it_shows(page, r):
    names = {}
    for code, shown in TOOL["EXAMPLE"].findall(page.read_text()):
        for ours, theirs in zip(lines(TOOL["printed"](code, names)), lines(shown), strict=True):
            assert ours[0] == theirs[0], STALE
            assert ours[1] == pytest.approx(theirs[1], rel=0.1, abs=0.03), STALE


def test_the_version_is_the_same_everywhere():
    assert f"\nversion: {nh.__version__}\n" in (ROOT / "CITATION.cff").read_text()
    assert f"\nVersion: {nh.__version__}\n" in (ROOT / "r_bridge" / "DESCRIPTION").read_text()
    assert f"\n## {nh.__version__}\n" in (ROOT / "CHANGELOG.md").read_text()
