"""The default test of interaction. The null: y's linear predictor is ``s(x) + g(others)``."""

from functools import partial

from .._analysis import Analysis
from .._learner import Learner
from .._null_model import Null, fit_null, given_others
from .._resampling import WildNull
from .._study import Study
from .question import Plan, Question
from .wild import WildTrial

# Shares of the level.
WEIGHTS = {"tilt": 0.7, "rest": 0.18, "twist": 0.12}


def plan(analysis: Analysis, question: Question) -> Plan:
    return partial(prepare, question, analysis.learner)


def prepare(question: Question, learner: Learner | None, study: Study) -> WildTrial:
    terms = question.terms(study.design)
    blend = fit_null(study, Null.of(study, terms, "additively"), study.target, question.key(study))
    null, x = WildNull.of(study, blend), given_others(study, terms)
    return WildTrial.of(study, question, learner, WEIGHTS, null, x.inputs - x.fitted)
