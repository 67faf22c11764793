"""What the R package in `r_bridge/` calls. Its version must be this package's."""

import warnings
from collections.abc import Callable
from typing import Any

from .._base.errors import NNHypTestError, NNHypTestWarning
from .._embedded_r import r_session
from .._embedded_r.r_host import Host, to_host
from . import audits, calls, expressions, keeping, panels, screens
from .spelling import in_r

MODULES = {
    module.__name__.rpartition(".")[2]: module
    for module in (audits, calls, expressions, keeping, panels, screens)
}


def sources() -> list[str]:
    """The files of the R functions that Python calls."""
    return [str(path) for path in r_session.sources()]


def attach(guarded: Callable[[str, Any], Any]) -> None:
    r_session.use_host(Host(guarded))


def run(name: str, arguments: dict[str, Any]) -> Any:
    """Call a function such as "calls.fit". Its warnings and our errors come back as values.

    The argument "subject", if there is one, is the function's first: a fit, a result or a screen.
    """
    module, function = name.split(".")
    subject = [arguments.pop("subject")] if "subject" in arguments else []
    outcome: dict[str, Any] = {}
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", NNHypTestWarning)
        try:
            outcome["value"] = getattr(MODULES[module], function)(*subject, **arguments)
        except NNHypTestError as error:
            outcome["error"] = in_r(error)
            outcome["kind"] = type(error).__name__.removesuffix("Error").lower()
    outcome["warnings"] = tuple(dict.fromkeys(in_r(warning.message) for warning in caught))
    return to_host(outcome)
