"""How the user's names are set: as plain text, and in fonts that have their characters."""

from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from typing import Any

import matplotlib
from matplotlib import font_manager
from matplotlib.ft2font import FT2Font

_UNREADABLE = (OSError, RuntimeError, ValueError)


def plain(*texts: str) -> dict[str, Any]:
    """Keywords for a label. The user's own font comes first, and others fill in what it lacks."""
    options: dict[str, Any] = {"parse_math": False, "usetex": False}
    letters = frozenset(letter for text in texts for letter in text if not letter.isascii())
    own = font_manager.findfont(font_manager.FontProperties())
    if missing := letters - _covered(own, letters):
        fallbacks = _fallbacks(missing, len(font_manager.fontManager.ttflist))
        options["fontfamily"] = [*matplotlib.rcParams["font.family"], *fallbacks]
    return options


def _covered(path: str, letters: frozenset[str]) -> frozenset[str]:
    try:
        font = FT2Font(path)
    except _UNREADABLE:
        return frozenset()
    return frozenset(letter for letter in letters if font.get_char_index(ord(letter)))


@cache
def _fallbacks(missing: frozenset[str], _n_fonts: int) -> tuple[str, ...]:
    """Font families, the fullest first. The number of fonts renews the cache when one is added."""
    found: dict[str, frozenset[str]] = {}
    for name, path in _installed():
        if name not in found and (covered := _covered(path, missing)):
            found[name] = covered
            if covered == missing:
                break
    families = []
    for name in sorted(found, key=lambda name: -len(found[name])):
        if found[name] & missing:
            families.append(name)
            missing -= found[name]
    return tuple(families)


def _installed() -> Iterator[tuple[str, str]]:
    """Each font's family and file. matplotlib lists them once, and misses any installed since."""
    manager = font_manager.fontManager
    yield from _in_order(manager.ttflist)
    n_known, known = len(manager.ttflist), {font.fname for font in manager.ttflist}
    for path in sorted(set(font_manager.findSystemFonts()) - known):
        with suppress(*_UNREADABLE):
            manager.addfont(path)
    yield from _in_order(manager.ttflist[n_known:])


def _in_order(fonts: list[font_manager.FontEntry]) -> list[tuple[str, str]]:
    """Upright, regular and sans-serif first. "Last Resort" has a mere box for every character."""
    ranked = sorted(
        (font.style != "normal", font.weight != 400, "Serif" in font.name, font.name, font.fname)
        for font in fonts
        if "lastresort" not in font.name.lower().replace(" ", "")
    )
    return [(name, path) for *_, name, path in ranked]
