"""The default test: a wild bootstrap of what a panel of networks learns from the residuals."""

from functools import partial

from ..method import Plan
from ..question import Question
from ..residual_method import ResidualMethod, law_in_words, null_in_words
from ..setup import Setup
from .algorithm import prepare


class Wild(ResidualMethod):
    name = "wild"
    references = (
        "Liu, R. Y. (1988). Bootstrap procedures under some non-i.i.d. models. Annals of "
        "Statistics, 16(4).",
        "Wu, C. F. J. (1986). Jackknife, bootstrap and other resampling methods in regression "
        "analysis. Annals of Statistics, 14(4).",
    )

    def plan(self, setup: Setup, question: Question) -> Plan:
        return partial(prepare, question, setup.learner)

    def in_words(self, setup: Setup) -> str:
        statistic = (
            "The statistic combined parts of that network's derivative in the term."
            if setup.network
            else "The statistic combined least-squares fits of a line and a hyperbola in the term "
            "with what small networks learnt of other curves and of interactions. Least squares "
            "has 73% of the weight in a test of association, 90% in one of nonlinearity, and none "
            "in one of interaction."
        )
        if setup.study.is_large and not setup.network:
            statistic = statistic.replace(
                "what small networks learnt of", "untrained units' scores for"
            )
        return (
            f"{null_in_words(setup)} {statistic} Its null distribution came from a wild bootstrap "
            f"(Wu, 1986; Liu, 1988) of the residuals, which drew from {law_in_words(setup)}."
        )


WILD = Wild()
