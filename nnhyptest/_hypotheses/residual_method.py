"""What the default and the asymptotic test share: both look at one null model's residuals."""

from collections.abc import Callable
from functools import partial

from .._null.study import Study
from .method import Method
from .nulls import remarks
from .question import Question
from .remarks import about_nulls
from .setup import Setup


class ResidualMethod(Method):
    def groundwork(self, study: Study, questions: list[Question]) -> list[Callable[[], object]]:
        return [partial(remarks, study, question) for question in questions]

    def warnings(self, study: Study, questions: list[Question]) -> list[str]:
        return about_nulls(study, questions)


def null_in_words(setup: Setup) -> str:
    weighted = ", weighted by precision where their spread was clearly unequal,"
    return (
        "For each test a null model, a blend of an additive model and cross-fitted networks, was "
        f"fitted, and its residuals{weighted * setup.design.family.has_dispersion} were searched "
        "for an effect of the term."
    )


def law_in_words(setup: Setup) -> str:
    if cluster := setup.design.dataset.cluster:
        return (
            f"a random sign for each cluster ({cluster}), with an allowance for skew where the "
            "test rested on few, skewed residuals"
        )
    if setup.design.family.has_dispersion:
        return "a two-point law for each row, with its own variance and the residuals' skew"
    return "the Bernoulli law at the null model's probabilities"
