"""The test without resampling: a score for each hidden unit, with a saddlepoint tail."""

from functools import partial

from ..method import Plan
from ..question import Question
from ..residual_method import ResidualMethod, law_in_words, null_in_words
from ..setup import Setup
from .algorithm import outcome


class Asymptotic(ResidualMethod):
    name = "asymptotic"
    resamples = False
    own_networks = "scores of untrained units"
    references = (
        "Barndorff-Nielsen, O. E. (1986). Inference on full or partial parameters based on the "
        "standardized signed log likelihood ratio. Biometrika, 73(2).",
        "Lee, T.-H., White, H. and Granger, C. W. J. (1993). Testing for neglected nonlinearity in "
        "time series models. Journal of Econometrics, 56(3).",
        "Liu, Y. and Xie, J. (2020). Cauchy combination test. Journal of the American Statistical "
        "Association, 115(529).",
    )

    def plan(self, setup: Setup, question: Question) -> Plan:
        return partial(outcome, question)

    def network(self, setup: Setup) -> None:
        return None

    def in_words(self, setup: Setup) -> str:
        return (
            f"{null_in_words(setup)} Score tests were taken along a line, a hyperbola, untrained "
            "hidden units (Lee, White and Granger, 1993) and products with the other terms, as far "
            "as each hypothesis excludes them. Each score's tail was a saddlepoint approximation "
            f"(Barndorff-Nielsen, 1986) under {law_in_words(setup)}. The p-values were joined by a "
            "weighted Cauchy combination (Liu and Xie, 2020), and no resamples were drawn."
        )


ASYMPTOTIC = Asymptotic()
