"""Arguments, functions and values as the R package has them."""

import json
from dataclasses import replace
from typing import Any

from .._base.messages import spelt
from .._base.wording import Argument, Call, Spelling, Words
from .._views.summary import Summary

ARGUMENTS = {"rng": "seed"}
FUNCTIONS = {"MLP": "nn_mlp", "NAM": "nn_nam", "predict": "predict", "plot": "plot"}
_TRUTHS = {"True": "TRUE", "False": "FALSE", "True - False": "TRUE - FALSE"}
_TRUTHS |= {
    "True / False": "TRUE / FALSE",
    "False - True": "FALSE - TRUE",
    "False / True": "FALSE / TRUE",
}


def _value(value: Any) -> str:
    if isinstance(value, dict):
        return f"list({', '.join(f'{name} = {_value(own)}' for name, own in value.items())})"
    if isinstance(value, list):
        return f"c({', '.join(map(_value, value))})"
    if value is None or isinstance(value, bool):
        return "NULL" if value is None else _TRUTHS[str(value)]
    return json.dumps(value, ensure_ascii=False)


class InR(Spelling):
    def argument(self, argument: Argument) -> str:
        name = ARGUMENTS.get(argument.name, argument.name)
        if not argument.value:
            return name + "=" * (not argument.is_bare)
        return f"{name} = " * bool(name) + _value(json.loads(argument.value))

    def call(self, call: Call) -> str:
        """A method of a fit takes that first."""
        given = [self.argument(a) if a.value else f"{a.name} = ..." for a in call.arguments]
        function = FUNCTIONS.get(call.function, f"nn_{call.function}")
        return f"{function}({', '.join(['fit', *given] if given else [])})"

    def words(self, words: Words) -> str:
        return words.python if words.r is None else words.r


R = InR()


def in_r(said: object) -> str:
    return spelt(said, R)


def level_in_r(label: str) -> str:
    """A level, or the contrast of two."""
    return _TRUTHS.get(label, label)


def call_in_r(call: Call) -> str:
    """Of `fit`, `screen` or `audit`, whose formula has no quotes in R."""
    formula, *given = call.arguments
    first = ["model"] * (call.function == "audit") + [json.loads(formula.value)]
    return f"nn_{call.function}({', '.join([*first, *map(R.argument, given)])})"


def summary_in_r(summary: Summary) -> Summary:
    content = summary._content
    tables = [
        replace(t, columns=[replace(c, cells=list(map(level_in_r, c.cells))) for c in t.columns])
        for t in content.tables
    ]
    return Summary(replace(content, tables=tables, spelling=R, spelt_call=call_in_r(content.call)))
