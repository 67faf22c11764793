"""The README's example runs, and prints what the README shows."""

import re

from support import ROOT, python

import nnhyptest as nh

BLOCKS = dict(re.findall(r"```(\w+)\n(.*?)```", (ROOT / "README.md").read_text(), re.DOTALL))


def test_the_example_prints_the_summary_shown(r):
    """The words must match. Numbers depend on the processor, but those of lm do not."""
    printed = python(BLOCKS["python"])
    words = (re.findall(r"[A-Za-z]{2,}", text) for text in (printed, BLOCKS["text"]))
    assert next(words) == next(words)
    for lm in ("0.011", "1.5e-06", "2.4e-09"):
        assert lm in printed and lm in BLOCKS["text"]


def test_the_version_is_the_same_everywhere():
    assert f"\nversion: {nh.__version__}\n" in (ROOT / "CITATION.cff").read_text()
    assert (ROOT / ".ci" / "released").read_text().split()[1] == nh.__version__
