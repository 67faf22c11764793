"""The default test: a wild bootstrap of what a panel of networks learns from the residuals."""

from functools import partial

from ..method import Method, Plan
from ..question import Question
from ..setup import Setup
from .algorithm import prepare


class Wild(Method):
    name = "wild"
    references = (
        "Wu, C. F. J. (1986). Jackknife, bootstrap and other resampling methods in regression "
        "analysis. Annals of Statistics, 14(4).",
    )

    def plan(self, setup: Setup, question: Question) -> Plan:
        return partial(prepare, question, setup.learner)

    def in_words(self, setup: Setup) -> str:
        cluster = setup.design.dataset.cluster
        statistic = (
            "The statistic combined parts of that network's derivative in the term."
            if setup.network
            else "The statistic combined least-squares fits of a line and a hyperbola in the term, "
            "which had 73% of the weight for association and 90% for nonlinearity, with what three "
            "small networks learnt of other curves and of interactions; the test of interaction "
            "used the networks alone."
        )
        return (
            "For each test a null model, a blend of an additive model and cross-fitted networks, "
            f"was fitted, and its residuals were searched for an effect of the term. {statistic} "
            "Its null distribution came from a wild bootstrap (Wu, 1986) of the residuals, with a "
            f"random sign for each {f'cluster ({cluster})' if cluster else 'row'}."
        )


WILD = Wild()
