"""Messages name Python's functions and arguments. In R they must name R's."""

import re
from dataclasses import replace

from .._views.summary.tables import Content

_TEXT = r"(?<!\w)'[^']*'|\"[^\"]*\""
_PHRASES = {
    r"test\('interaction', terms='(?P<pair>[^']*)'\)": (
        r'nn_test(fit, "interaction", terms = "\g<pair>")'
    ),
    r"(?P<function>curve|effects|importance)\(by=\.\.\.\)": r"nn_\g<function>(fit, by = ...)",
    r"(?P<function>curve|effects|importance|screen)\(\)": r"nn_\g<function>()",
    r"rng=(?=\d)": "seed = ",
    r"(?P<name>\w+)='(?P<value>[^'\"\\]*)'": r'\g<name> = "\g<value>"',
    r"(?P<name>\w+)=\[(?P<values>[^]]*)\]": r"\g<name> = c(\g<values>)",
    r"(?P<name>\w+)=True\b": r"\g<name> = TRUE",
    r"(?P<name>\w+)=False\b": r"\g<name> = FALSE",
    r"(?P<name>\w+)=None\b": r"\g<name> = NULL",
    r"(?P<name>\w+)=(?=\d)": r"\g<name> = ",
    r"(?:terms=)?\{'(?P<label>\w+)': \[(?P<members>[^]]*)\]\}": (
        r"terms = list(\g<label> = c(\g<members>))"
    ),
    r"= True\b": "= TRUE",
    r"against False\b": "against FALSE",
    r"a dict\b": "a named list",
    r"rng\b": "seed",
    r"(?P<base>\w+)\*\*(?=\d)": r"\g<base>^",
    r"pandas\.to_datetime": "as.Date()",
    r"an ordered categorical": "an ordered factor",
    r"an MLP\b": "nn_mlp()",
    r"pip install 'nnhyptest\[files\]'": (
        'reticulate::py_install(c("bed-reader", "pyarrow"), pip = TRUE)'
    ),
}
_COMPILED = [(re.compile(pattern), spelt) for pattern, spelt in _PHRASES.items()]
_ANY = re.compile(
    "|".join(rf"(?<![\w.])(?:{re.sub(r'[(][?]P<[a-z]+>', '(?:', each)})" for each in _PHRASES)
    + f"|{_TEXT}"  # the user's own text, which stays as it is
)
_TRUTHS = {"True": "TRUE", "False": "FALSE", "True - False": "TRUE - FALSE"}


def in_r(message: object) -> str:
    def respelt(found: re.Match[str]) -> str:
        for pattern, spelt in _COMPILED:
            if own := pattern.match(found.string, found.start()):
                return own.expand(spelt)
        return found[0]

    return _ANY.sub(respelt, str(message))


def level_in_r(label: str) -> str:
    """A level, or the contrast of two."""
    return _TRUTHS.get(label, label)


def call_in_r(call: str) -> str:
    """From such as ``nh.fit("y ~ x", family="gaussian")``."""
    start, mark, arguments = call.rpartition(', family="')
    function, _, formula = start.removeprefix("nh.").partition("(")
    arguments = re.sub(r'(, \w+)="', r'\1 = "', mark + arguments)
    return f"nn_{function}({formula[1:-1]}{arguments}"


def content_in_r(content: Content) -> Content:
    tables = [
        replace(
            table,
            columns=[replace(c, cells=list(map(level_in_r, c.cells))) for c in table.columns],
            legend=tuple(map(in_r, table.legend)),
        )
        for table in content.tables
    ]
    notes, warnings = (list(map(in_r, each)) for each in (content.notes, content.warnings))
    call = call_in_r(content.call)
    return replace(content, call=call, tables=tables, notes=notes, warnings=warnings)
