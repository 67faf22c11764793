"""The paper's tests: Algorithms 1 and 2 of Mandel and Barnett (2024)."""

from ..._base.errors import ArgumentError
from ..._base.messages import Message
from ..._base.wording import Argument, Text
from ..._design.order import DECLINE
from ..._engines.specification import Specification
from ..._null.sample import Sample
from ..method import Method, Plan
from ..question import Question
from ..setup import Setup
from . import association, nonlinearity
from .assumptions import USE_WILD, about_dependence, about_spread

THIS = Argument.of("method", "permutation")
_PLANS = {"association": association.plan, "nonlinearity": nonlinearity.plan}


class Permutation(Method):
    name = "permutation"
    hypotheses = tuple(_PLANS)

    def plan(self, setup: Setup, question: Question) -> Plan:
        return _PLANS[question.hypothesis](setup, question)

    def in_words(self, setup: Setup) -> str:
        return (
            "The statistics were those of a neural network's partial derivatives, and their null "
            "distributions came from retraining it on permuted data, by Algorithms 1 and 2 of "
            "Mandel and Barnett (2024)."
        )

    def check(self, setup: Setup) -> None:
        design = setup.design
        if roles := sorted(design.dataset.sampling.names.keys() - {"frequency"}):
            raise ArgumentError(
                THIS,
                Text(
                    "cannot be used with {it}: it takes all rows to be alike.",
                    it=Argument(roles[0]),
                ),
                USE_WILD,
            )
        if design.needs_own_gam or setup.sample.imputations:
            raise ArgumentError(
                THIS,
                "has no test for groups, blocks or imputations, which the paper does not treat.",
                USE_WILD,
            )
        if design.has_blocks:
            raise ArgumentError(
                THIS,
                "cannot be used on a series, and these rows are clearly like their neighbours.",
                USE_WILD,
                Text("If they are independent, {decline}.", decline=DECLINE),
            )
        if not design.family.is_glm or design.response.prior is not None:
            kind = design.family.name if not design.family.is_glm else "cbind()"
            raise ArgumentError(
                THIS,
                f"has no test for a {kind} response, which the paper does not treat.",
                USE_WILD,
            )
        if design.dataset.cluster is not None:
            raise ArgumentError(
                THIS,
                Text("cannot be used with {cluster=}: permuting rows breaks their dependence."),
                USE_WILD,
            )

    def network(self, setup: Setup) -> Specification:
        return setup.paper_network

    def warnings(self, sample: Sample, question: Question) -> list[Message]:
        return about_dependence(sample, question)

    def warnings_of_model(self, sample: Sample) -> list[Message]:
        return about_spread(sample)


PERMUTATION = Permutation()
