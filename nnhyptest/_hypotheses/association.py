"""The default test of association. The null: the mean of y is ``g(others)``."""

from functools import partial

import numpy as np

from .._analysis import Analysis
from .._learner import Learner
from .._null_model import Null, fit_null, given_others
from .._resampling import WildNull
from .._study import Study
from .question import Plan, Question
from .wild import WildTrial

# Shares of the level. A line is the commonest effect, and the one that other shares cost the most.
WEIGHTS = {"slope": 0.58, "bow": 0.15, "bend": 0.05, "tilt": 0.11, "rest": 0.08, "twist": 0.03}


def plan(analysis: Analysis, question: Question) -> Plan:
    return partial(prepare, question, analysis.learner)


def prepare(question: Question, learner: Learner | None, study: Study) -> WildTrial:
    terms = question.terms(study.design)
    blend = fit_null(study, Null.of(study, terms, "not at all"), study.target, question.key(study))
    x = given_others(study, terms)
    null = WildNull.of(study, blend).guarding(study, np.vstack([x.fitted, x.closer]))
    return WildTrial.of(study, question, learner, WEIGHTS, null, x.inputs - x.fitted)
