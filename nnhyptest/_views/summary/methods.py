"""A paragraph for the methods section of a paper, and the works that it cites."""

from ..._base.text import counted
from ..._estimates.analysis import Analysis
from ..._hypotheses import METHODS
from ..._hypotheses.findings import Findings
from ..._hypotheses.multiplicity import ADJUSTMENTS
from ..._hypotheses.outcome import Outcome, Resampled
from .facts import about_imputations, about_sampling, network_in_words

PAPER = (
    "Mandel, F. and Barnett, I. (2024). Permutation-based hypothesis testing for neural networks. "
    "Proceedings of the AAAI Conference on Artificial Intelligence, 38(13), 14306-14314."
)
STOPPING = "Besag, J. and Clifford, P. (1991). Sequential Monte Carlo p-values. Biometrika, 78(2)."
SMOOTHS = (
    "Wood, S. N. (2013). On p-values for smooth components of an extended generalized additive "
    "model. Biometrika, 100(1)."
)


def references(analysis: Analysis, findings: Findings) -> list[str]:
    cited = [PAPER, *METHODS[findings.settings.method].references]
    may_stop = findings.settings.may_stop and _has_resamples(findings)
    by_mgcv = analysis.gam == "mgcv" and not analysis.design.needs_own_gam
    return sorted(cited + [STOPPING] * may_stop + [SMOOTHS] * by_mgcv)


def methods_paragraph(analysis: Analysis, findings: Findings) -> str:
    design, settings = analysis.design, findings.settings
    *first, last = dict.fromkeys(question.hypothesis for question in findings.questions)
    hypotheses = f"{', '.join(first)} and {last}" if first else last
    method, network = METHODS[settings.method], ""
    if method.network(analysis):
        network = f"The network was {network_in_words(analysis, settings.method)}. "
    adjustment = "P-values were not adjusted for multiplicity."
    if settings.adjust != "none":
        name = ADJUSTMENTS[settings.adjust]
        adjustment = (
            "Verdicts rest on unadjusted p-values; those adjusted within each hypothesis by the "
            f"{name} method are also given."
        )
    smooths = "the test of Wood (2013)" if analysis.gam == "mgcv" else "Wald tests"
    library = analysis.gam_description
    stated = about_sampling(design) + about_imputations(analysis)
    if design.needs_own_gam:
        smooths, library = "Wald tests", "nnhyptest"
    return (
        f"We tested {hypotheses} in the {design.family.name} model "
        f"{' '.join(design.dataset.formula.text.split())}, with the {design.family.link_name} "
        f"link, on {design.n_rows:,} complete rows ({design.dataset.n_dropped:,} dropped). "
        f"{''.join(f'{line}. ' for line in stated)}We used "
        f"nnhyptest {findings.version}, which builds "
        f"on Mandel and Barnett (2024), and the seed {analysis.seed}. {network}"
        f"{method.in_words(analysis)} {_resamples(findings)}{adjustment} "
        f"{_estimates(findings)}The additive model for comparison was fitted by REML in "
        f"{library}, with {smooths} for its smooths."
    )


def source_of_pvalue(outcome: Outcome) -> str:
    """Two short lines that say how a p-value follows from its resamples, if it does."""
    if not isinstance(outcome, Resampled):
        return "from the score tests"
    count = f"{outcome.n_extreme:,} of {counted(outcome.n_resamples, 'resample')} as large"
    if not outcome.is_counted:
        return f"from the score tests; the networks\nhad {count}"
    if share := outcome.scores.share:
        return f"from {count};\nthe networks have {1 - share:.0%} of the level"
    return f"from {count}"


def _estimates(findings: Findings) -> str:
    pairs = "The null of a pair allowed each of its terms to interact with any other. " * any(
        question.is_pair for question in findings.questions
    )
    return pairs + (
        "Effects and curves were estimated in a partially linear model, beside a null model of the "
        "other terms; an effect's interval inverts its score test, and a curve's band is "
        "simultaneous. "
    )


def _has_resamples(findings: Findings) -> bool:
    return any(outcome.n_resamples for outcome in findings.outcomes)


def _resamples(findings: Findings) -> str:
    settings = findings.settings
    if not _has_resamples(findings):
        return ""
    used = f"Each test of networks used {counted(settings.n_resamples, 'resample')}"
    if not settings.may_stop:
        return f"{used}. "
    has_scores = any(isinstance(o, Resampled) and o.scores.share for o in findings.outcomes)
    return (
        f"{used}, or stopped once {settings.stop_after:,} were as extreme as the data (Besag and "
        f"Clifford, 1991){' or more could not change its p-value' * has_scores}. "
    )
