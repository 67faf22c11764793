"""The summary's call, and its lines on the rows, the fit and the method."""

from ..._base.text import counted
from ..._base.wording import Argument, Call
from ..._design import Design
from ..._design.blocks import MOST_COMPONENTS
from ..._design.formula import name_of
from ..._design.groups import codes_of
from ..._design.responses import Absorbed, Censored, Conditional, Mixed
from ..._engines.specification import TorchNetwork
from ..._estimates.analysis import Analysis
from ..._hypotheses import METHODS
from ..._hypotheses.findings import Findings
from ..._hypotheses.outcome import Resampled
from ..._null.units import Units, effective_count
from . import numbers

STOP_AFTER = 50  # by default


def call_of(design: Design, function: str = "fit") -> Call:
    dataset = design.dataset
    given: dict[str, object] = {
        "family": design.family.name,
        **dataset.sampling.names,
        **dataset.sampling.stated,
    }
    if cause := dataset.sampling.cause:
        given["cause"] = int(cause) if cause.isdecimal() and cause == str(int(cause)) else cause
    if dispersion := dataset.sampling.dispersion:
        given["dispersion"] = int(dispersion) if dispersion.is_integer() else dispersion
    arguments = [Argument.of(name, value) for name, value in given.items() if value is not None]
    arguments += [Argument.of("time", False)] * dataset.sampling.is_order_idle
    return Call(function, (Argument.of("", " ".join(dataset.formula.text.split())), *arguments))


def about_data(design: Design) -> list[str]:
    dataset, family = design.dataset, design.family
    rows = f"Rows: {design.n_rows:,} used, {dataset.n_dropped:,} dropped for missing values"
    if dataset.clusters is not None and not dataset.sampling.replicates:
        rows += f"; {counted(dataset.clusters.max() + 1, 'cluster')}"
    if crossed := dataset.sampling.crossed:
        rows += f" of {dataset.cluster}, crossed with {crossed.codes.max() + 1:,} of {crossed.name}"
    if isinstance(design.response, Censored):
        rows += f"; {counted(int(design.response.y.sum()), 'event')}"
        if design.response.competing is not None:
            rows += f" and {design.response.competing.sum():,} competing"
        if design.response.risk.strata.any():
            rows += f"; {design.response.risk.strata.max() + 1:,} baseline hazards"
    scale = (
        f"Curves and interactions are tested on the {family.link_words or family.link_name} scale"
    )
    return [*[scale] * (not family.is_least_squares), rows, *about_sampling(design)]


def about_sampling(design: Design) -> list[str]:
    """How the weights and the design were read."""
    sampling, lines = design.dataset.sampling, []
    names = sampling.names
    if design.weights_are_trials:
        lines.append(f"Weights: {names['weights']}, read as each proportion's trials")
    elif sampling.weights is not None:
        lines.append(
            f"Weights: {names['weights']}, read as sampling or precision weights, and not as "
            f"counts of rows; as uneven as {effective_count(sampling.weights):,.0f} equal ones"
        )
    if sampling.dispersion:
        lines.append(f"Dispersion: taken to be {sampling.dispersion:g}")
    if "frequency" in names:
        lines.append(f"Frequencies: each row counts {names['frequency']} times")
    lines += _about_survey(design) + _about_groups(design)
    lines += [
        f"Block: {term.name}, {counted(len(own.centre), 'column')} of rank {own.scores.shape[1]:,}"
        f"{' or more' * (own.scores.shape[1] == MOST_COMPONENTS)}; the networks see "
        f"{counted(own.n_leading, 'component')}"
        for term in design.terms
        if (own := term.block)
    ]
    if design.has_blocks and design.groups is not None:
        blocks = counted(design.groups.max() + 1, "block")
        order = names.get("time", "the rows")
        lines.append(f"Time: an autoregression in the order of {order}, and {blocks}")
    elif "time" in names:
        lines.append("Time: each cluster is one unit, whatever the dependence within it")
    return lines


def _about_survey(design: Design) -> list[str]:
    sampling, lines = design.dataset.sampling, []
    df = f"{Units.of(design, 0).df:,} degrees of freedom" if sampling.is_survey else ""
    if sampling.replicates:
        lines.append(f"Replicate weights: {len(sampling.replicates.scales):,}; {df}")
    if not (whole := sampling.whole):
        return lines
    if name := sampling.names.get("strata"):
        lines.append(f"Strata: {len(whole.sizes):,} of {name}; {df}")
    if whole.lonely != "fail" and (count := (whole.sizes == 1).sum()):
        lines.append(f"Strata with one cluster: {count:,}, taken by the rule {whole.lonely!r}")
    if name := sampling.names.get("fpc"):
        ends = dict.fromkeys(
            f"{100 * f:.3g}%" for f in (whole.fractions.min(), whole.fractions.max())
        )
        lines.append(f"Finite population: by {name}, {' to '.join(ends)} was sampled")
    return lines


def _about_groups(design: Design) -> list[str]:
    formula, response = design.dataset.formula, design.response
    if isinstance(response, Mixed):
        return ["Random effects: generalised least squares, with a sandwich by cluster"]
    if not formula.absorbed:
        return []
    counts = (codes_of(factor, design.dataset.columns).max() + 1 for factor in formula.absorbed)
    each = (f"{name_of(f)} ({n:,} levels)" for f, n in zip(formula.absorbed, counts, strict=True))
    how = "Conditional on the events in" if isinstance(response, Conditional) else "Absorbed"
    return [f"{how}: {', '.join(each)}"]


def about_imputations(analysis: Analysis) -> list[str]:
    count = len(analysis.imputations)
    line = f"Imputations: {count}, pooled by Rubin's rules; the residuals and fit are the first's"
    return [line] * bool(count)


def network_in_words(analysis: Analysis, method: str) -> str:
    network = METHODS[method].network(analysis)
    if network is None:
        unused = ", since yours serves only the predictions and plots" * bool(analysis.network)
        return METHODS[method].own_networks + unused
    settings = ", ".join(f"{name}={value!r}" for name, value in network._settings().items())
    kind = "your own module " if isinstance(network, TorchNetwork) else type(network).__name__
    return f"{kind}({settings})"


def _tests_in_words(findings: Findings) -> str:
    settings, outcomes = findings.settings, findings.outcomes
    resampled = [outcome for outcome in outcomes if isinstance(outcome, Resampled)]
    if not resampled:
        return "score tests, no resamples"
    resamples = counted(settings.n_resamples, "resample")
    if settings.may_stop:
        resamples = f"up to {resamples}"
        if settings.stop_after != STOP_AFTER:
            resamples += f" (stopping at {settings.stop_after:,} as extreme)"
    has_scores = any(outcome.scores.share for outcome in resampled)
    return "score tests, joined with networks on " * has_scores + resamples


def _machine(findings: Findings) -> str:
    engine, _, device = findings.engine.partition(" engine on ")
    return f"run {'by torch ' * (engine == 'torch')}on {device}"


def facts_of(analysis: Analysis, findings: Findings) -> list[str]:
    design, settings = analysis.design, findings.settings
    measure = "R-squared" if design.family.is_least_squares else "deviance explained"
    if isinstance(design.response, Censored):
        measure = "explained randomness"
    measure += " within groups" * isinstance(design.response, Absorbed)
    measure += " given the random effects" * isinstance(design.response, Mixed)
    names = {"network": "network", "lm": design.linear_name, "gam": "gam"}
    shares = [
        f"{names[model]} {f'{share:.3f}' if share > -10 else '< -10' if share < 0 else 'NA'}"
        for model, share in analysis.explained.items()
    ]
    residuals = "Residuals" if design.family.is_least_squares else "Deviance residuals"
    quartiles = [numbers.number(value) or "NA" for value in analysis.residual_quartiles]
    network = f"Network: {network_in_words(analysis, settings.method)}; {_machine(findings)}"
    is_usual = analysis.network is None and settings.method != "permutation"
    gam = f"{analysis.gam_description}; tests of smooths by Wood (2013)"
    if analysis.gam == "statsmodels":
        gam = f"{analysis.gam_description}, not mgcv; Wald tests of smooths, not Wood (2013)"
    if design.needs_own_gam:
        same = "groups" if design.response.has_groups else "blocks"
        gam = f"the package's own REML, with the same {same}; Wald tests of smooths"
    return [
        *about_data(design),
        *about_imputations(analysis),
        f"{residuals} (min, quartiles, max): {', '.join(quartiles)}",
        f"Out-of-fold {measure}: {', '.join(shares)}",
        f"Method: {settings.method}, seed {analysis.seed}; {_tests_in_words(findings)}",
        *[network] * (not is_usual or _machine(findings) != "run on cpu"),
        f"GAM: {gam}",
    ]
