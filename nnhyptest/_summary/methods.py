"""A paragraph for the methods section of a paper."""

from .._analysis import Analysis
from .._findings import Findings
from .._pvalues import ADJUSTMENTS
from .._text import counted
from .content import network_in_words

REFERENCES = (
    "Mandel, F. and Barnett, I. (2024). Permutation-based hypothesis testing for neural networks. "
    "Proceedings of the AAAI Conference on Artificial Intelligence, 38(13), 14306-14314.",
    "Besag, J. and Clifford, P. (1991). Sequential Monte Carlo p-values. Biometrika, 78(2).",
    "Wood, S. N. (2013). On p-values for smooth components of an extended generalized additive "
    "model. Biometrika.",
)


def methods_paragraph(analysis: Analysis, findings: Findings) -> str:
    design, settings = analysis.design, findings.settings
    *first, last = dict.fromkeys(question.hypothesis for question in findings.questions)
    hypotheses = f"{', '.join(first)} and {last}" if first else last
    cluster = design.dataset.cluster
    resampling = (
        "Null distributions came from retraining on permuted data, by their Algorithms 1 and 2."
        if settings.method == "permutation"
        else "Null distributions came from a wild bootstrap: the out-of-fold residuals of a null "
        "model, a blend of an additive model and a network, were given a random sign for each "
        f"{f'cluster ({cluster})' if cluster else 'row'}, and the networks were retrained."
    )
    resamples = f"Each test used {counted(settings.n_resamples, 'resample')}"
    if settings.stop_after and settings.stop_after < settings.n_resamples:
        resamples += (
            f", or stopped once {settings.stop_after:,} were as extreme as the data (Besag and "
            "Clifford, 1991)"
        )
    adjustment = "P-values were not adjusted for multiplicity."
    if settings.adjust != "none":
        name = ADJUSTMENTS[settings.adjust]
        adjustment = (
            "Verdicts rest on unadjusted p-values; those adjusted within each hypothesis by the "
            f"{name} method are also given."
        )
    smooths = "the test of Wood (2013)" if analysis.gam == "mgcv" else "Wald tests"
    return (
        f"We tested {hypotheses} in the {design.family.name} model "
        f"{' '.join(design.dataset.formula.text.split())} on {design.n_rows:,} complete rows "
        f"({design.dataset.n_dropped:,} dropped), with statistics of a neural network's partial "
        f"derivatives (Mandel and Barnett, 2024), in nnhyptest {findings.version} with the seed "
        f"{analysis.seed}. The networks were {network_in_words(analysis, settings.method)}. "
        f"{resampling} {resamples}. {adjustment} The additive model for comparison was fitted by "
        f"REML in {analysis.gam_description}, with {smooths} for its smooths."
    )
