"""The paper's tests: Algorithms 1 and 2 of Mandel and Barnett (2024)."""

from ..._base.errors import ArgumentError
from ..._engines.specification import Specification
from ..._null.study import Study
from ..method import Method, Plan
from ..question import Question
from ..setup import Setup
from . import association, nonlinearity
from .assumptions import about_assumptions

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
                f"method='permutation' cannot be used with {roles[0]}=: it takes all rows to be "
                "alike. Use method='wild'."
            )
        if not design.family.is_glm or design.response.prior is not None:
            kind = design.family.name if not design.family.is_glm else "cbind()"
            raise ArgumentError(
                f"method='permutation' has no test for a {kind} response, which the paper does not "
                "treat. Use method='wild'."
            )
        if design.dataset.cluster is not None:
            raise ArgumentError(
                "method='permutation' cannot be used with cluster=: permuting rows breaks their "
                "dependence. Use method='wild'."
            )

    def network(self, setup: Setup) -> Specification:
        return setup.paper_network

    def warnings(self, study: Study, questions: list[Question]) -> list[str]:
        return about_assumptions(study, questions)


PERMUTATION = Permutation()
