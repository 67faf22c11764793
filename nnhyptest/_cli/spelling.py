"""Messages name Python's arguments. On the command line they must name its flags."""

import re
from dataclasses import replace

from .._design.sampling import ROLES
from .._views.summary import Summary

FLAGS = {
    **{
        name: f"--{name}" for name in ("family", "cluster", "method", "adjust", "gam", "by", *ROLES)
    },
    "checkpoint": "--checkpoint",
    "n_resamples": "--resamples",
    "stop_after": "--stop-after",
    "n_jobs": "--jobs",
    "rng": "--seed",
    "executor": "--scheduler",
}
CALLS = {
    r"test\('interaction', terms=('[^']*')\)": r"--hypothesis interaction --term \1",
    r"\bsee curve\(\)": "see --table curve",
    r"\bsee effects\(by=\.\.\.\)": "see --table effects --by TERM",
    r"^exponentiate=True": "--exponentiate",
}
_ARGUMENT = re.compile(
    rf"""(?<![\w.-])(?:
      (?P<name>{"|".join(FLAGS)})=(?!=)(?P<value>'[^']*'|\d+)?
    | (?P<bare>n_resamples|stop_after|n_jobs)(?=\ must\ be|[,.](?:\s|$))
    | (?P<flagless>terms=\{{[^}}]*\}})
    | '[^']*' | "[^"]*"  # the user's own text, which stays as it is
    )""",
    re.VERBOSE,
)


def with_flags(message: object) -> str:
    text = str(message)
    for call, flags in CALLS.items():
        text = re.sub(call, flags, text)
    return _ARGUMENT.sub(_respelt, text)


def _respelt(match: re.Match[str]) -> str:
    if match["flagless"]:
        return f"{match[0]} in Python"
    if not (name := match["name"] or match["bare"]):
        return match[0]
    value = re.sub(r"^'([\w.]+)'$", r"\1", match["value"] or "")
    return f"{FLAGS[name]} {value}".rstrip()


def summary_with_flags(summary: Summary) -> Summary:
    content = summary._content
    notes, warnings = (list(map(with_flags, each)) for each in (content.notes, content.warnings))
    return Summary(replace(content, notes=notes, warnings=warnings))
