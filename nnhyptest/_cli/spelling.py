"""Arguments and functions as the command line has them: as flags."""

import json
import shlex

from .._base.messages import spelt
from .._base.wording import Argument, Call, Spelling, Words
from .._design.sampling import ROLES

SAME = ("family", "cluster", "method", "adjust", "gam", "by", "id", "checkpoint", "exponentiate")
OF_MEANS = ("at", "times", "measure", "reference", "pairs", "scale")
OF_SURVEYS = ("subset", "fpc", "lonely")
FLAGS = {
    **{
        name: f"--{name}" for name in (*SAME, *ROLES, *OF_MEANS, "dispersion", "cause", *OF_SURVEYS)
    },
    "replicates": "--replicates",
    **{
        name: f"--{name.replace('_', '-')}"
        for name in ("sets", "min_maf", "max_maf", "max_missing")
    },
    "terms": "--term",
    "n_resamples": "--resamples",
    "stop_after": "--stop-after",
    "n_jobs": "--jobs",
    "rng": "--seed",
    "executor": "--scheduler",
}
CALLS = {
    **{
        name: f"--table {name}"
        for name in ("effects", "curve", "slopes", "importance", "means", "contrasts")
    },
    "test": "--hypothesis",
    "screen": "nnhyptest screen",
}


class Flags(Spelling):
    def argument(self, argument: Argument) -> str:
        value = json.loads(argument.value or "true")
        if argument.name == "cluster" and value is False:
            return "--independent"
        if argument.name == "replicates" and isinstance(value, dict):
            kind = f" --replicate-type {value['type']}" if "type" in value else ""
            return f"--replicates {shlex.quote(value['columns'])}{kind}"
        if (argument.name and argument.name not in FLAGS) or isinstance(value, dict):
            return f"{super().argument(argument)} in Python"
        flag = FLAGS.get(argument.name, "")
        if value is True:
            return flag
        values = value if isinstance(value, list) else [value]
        return " ".join(f"{flag} {shlex.quote(str(each))}".strip() for each in values)

    def call(self, call: Call) -> str:
        if call.function not in CALLS:
            return f"{super().call(call)} in Python"
        given = (self.argument(each) + " ..." * (not each.value) for each in call.arguments)
        return " ".join([CALLS[call.function], *given])

    def words(self, words: Words) -> str:
        return words.python if words.command_line is None else words.command_line


COMMAND_LINE = Flags()


def with_flags(said: object) -> str:
    return spelt(said, COMMAND_LINE)
