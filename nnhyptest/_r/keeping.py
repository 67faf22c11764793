"""A result's findings as plain values that R keeps, so that `saveRDS` loses no test.

A saved file would do, but saving works out every estimate, which takes longer than the tests.
"""

from dataclasses import asdict
from json import dumps, loads
from typing import Any

import numpy as np

from .._additive.r_session import Handle
from .._api.fit import Fit
from .._api.result import result_of
from .._hypotheses import Computed, Outcome, Question, Resampled
from .._hypotheses.findings import Findings, Settings


def described(findings: Findings) -> dict[str, Any]:
    tests = [
        [q.hypothesis, q.label, q.positions, q.is_pair, getattr(outcome, "stopped", None)]
        for q, outcome in zip(findings.questions, findings.outcomes, strict=True)
    ]
    run = [findings.engine, findings.version, findings.warnings]
    return {
        "document": dumps([asdict(findings.settings), run, tests], default=np.generic.item),
        "numbers": [
            o.as_array() if isinstance(o, Computed) else np.append(o.statistic, o.resampled)
            for o in findings.outcomes
        ],
    }


def restored(fit: Fit, document: str, numbers: list[Any]) -> Handle:
    settings, (engine, version, warnings), tests = loads(document)
    questions, outcomes = [], list[Outcome]()
    for (hypothesis, label, positions, is_pair, stopped), own in zip(tests, numbers, strict=True):
        questions.append(Question(hypothesis, label, tuple(positions), is_pair))
        first, *rest = np.atleast_1d(own).tolist()
        is_computed = stopped is None
        outcomes.append(
            Computed(first, *rest) if is_computed else Resampled(first, np.array(rest), stopped)
        )
    findings = Findings(
        Settings.checked(**settings), questions, outcomes, engine, version, tuple(warnings)
    )
    return Handle(result_of(fit, findings))
