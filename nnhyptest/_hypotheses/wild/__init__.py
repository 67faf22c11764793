"""The default test: the score tests, and a wild bootstrap of networks' derivatives."""

from functools import partial

from ..._base.errors import ArgumentError
from ..._base.wording import Text
from ..method import Plan
from ..question import Question
from ..residual_method import NULL_IN_WORDS, SCORES_REFERENCES, ResidualMethod, scores_in_words
from ..setup import Setup
from .algorithm import prepare


class Wild(ResidualMethod):
    name = "wild"
    references = (
        *SCORES_REFERENCES,
        "Liu, R. Y. (1988). Bootstrap procedures under some non-i.i.d. models. Annals of "
        "Statistics, 16(4).",
        "Wu, C. F. J. (1986). Jackknife, bootstrap and other resampling methods in regression "
        "analysis. Annals of Statistics, 14(4).",
    )

    def plan(self, setup: Setup, question: Question) -> Plan:
        return partial(prepare, question, setup.learner)

    def check(self, setup: Setup) -> None:
        if setup.network and not setup.sample.can_resample:
            raise ArgumentError(
                Text(
                    "With {network=} the test rests on resamples, which two-way clusters, "
                    "replicate weights and imputations do not have. Leave it out."
                )
            )

    def in_words(self, setup: Setup) -> str:
        resampled = "were referred to a wild bootstrap (Wu, 1986; Liu, 1988) of the residuals"
        if setup.network:
            return f"{NULL_IN_WORDS} Parts of that network's derivative in the term {resampled}."
        networks = (
            f" The derivatives of small networks, trained on what the lines leave, {resampled}. "
            "They had 5% to 15% of the level, by Šidák's rule, and none for a stated line."
        )
        networks *= setup.sample.trains_on_residuals
        return f"{NULL_IN_WORDS} {scores_in_words(setup)}{networks}"


WILD = Wild()
