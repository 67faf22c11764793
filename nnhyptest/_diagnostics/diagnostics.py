"""How well the models fit, and warnings where a test's assumptions look broken."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from .._additive.basis import Basis, build_basis
from .._additive.model import working_model
from .._base.arrays import Array
from .._base.messages import Message
from .._base.text import joined
from .._design import Design
from .._design.offsets import is_too_wide, possible_exposures, wants_logarithm
from .._design.order import is_order_open
from .._design.responses import Mixed
from .._null.sample import GivenOthers, Sample
from .proportionality import about_hazards

DETERMINED = 0.95  # R-squared of a term given the others: a variance inflation of 20
# A network fits badly if it explains this much less than lm or gam, and leaves this multiple.
SHORTFALL, EXCESS = 0.1, 1.3
# Terms of pure noise explain about -1 over the rows for each coefficient, and that is above this.
FAR_BELOW_ZERO = -0.5
# Of the deviance, in dispersions, that an offset's logarithm must save: five standard errors.
BETTER_LOGGED = 25
# Rows are taken to follow each other above this z-score. It matters for a term if its lag-1
# correlation times the residuals' is above the second, which adds a fifth to a slope's variance.
SERIAL_Z, SERIAL_PRODUCT = 3.0, 0.1


@dataclass(frozen=True)
class Baselines:
    """`explained` is out of fold, for "lm" and "gam". `dispersion` is about the GAM."""

    explained: dict[str, float]
    dispersion: float
    warnings: tuple[Message, ...]


def explained(sample: Sample, eta: Array) -> float:
    """R-squared, or the share of the deviance explained."""
    response = sample.design.response
    flat = sample.basis.of([]).fit(response).eta
    with np.errstate(all="ignore"):
        return float(-np.expm1(response.log_ratio(response.deviance(eta), response.deviance(flat))))


def baselines(sample: Sample) -> Baselines:
    design, basis, response = (
        sample.design,
        sample.basis.of(sample.components),
        sample.design.response,
    )
    shares, warnings = {}, []
    lines = basis.unpenalised()
    if design.has_block_terms:
        lines = build_basis(working_model(design).linear())
    for name, own in (("lm", lines), ("gam", basis)):
        fit = own.fit(response)
        shares[name] = explained(sample, fit.out_of_fold(sample.units.folds))
        separated = name == "lm" and _is_separated(design, fit.eta)
        if separated and not any(warning.kind == "separation" for warning in design.warnings):
            warnings.append(
                Message(
                    "joint_separation",
                    "Together, {terms} separate the response completely.",
                    "Some ratios are infinite: distrust estimates, and all tests but ours of "
                    "association.",
                    "Use fewer terms.",
                    terms=[term.name for term in design.terms],
                )
            )
    # The GAM's own degrees of freedom: what the penalty leaves of each coefficient.
    n_fitted = len(fit.coefficients) - np.diag(fit.inverse) @ fit.penalty
    warnings += _about_offsets(design, basis, fit.eta) + about_hazards(sample, fit.eta)
    return Baselines(shares, response.dispersion(fit.eta, n_fitted), tuple(warnings))


def _is_separated(design: Design, eta: Array) -> bool:
    """Whether the lines' fit shows that the best one is infinite."""
    response, values = design.response, eta - design.response.offset
    if not np.ptp(values):
        return False
    if not (is_weighted := response.row_weights > 0).all():
        response, values = replace(response, y=response.y[is_weighted]), values[is_weighted]
    return bool(response.separation(values))


def _about_offsets(design: Design, basis: Basis, eta: Array) -> list[Message]:
    """Where the GAM, whose fit is `eta`, does far better with an offset's logarithm."""
    warnings, response = [], design.response
    for name, values in possible_exposures(design.dataset, design.family).items():
        if is_too_wide(values) or not values.all():
            continue
        logged = replace(response, offset=response.offset - values + np.log(values))
        other = basis.fit(logged).eta
        dispersion = logged.dispersion(other, len(basis.unpenalised().penalty))
        if response.deviance(eta) - logged.deviance(other) > BETTER_LOGGED * dispersion:
            warnings.append(wants_logarithm(name, "fits far worse than its logarithm does"))
    return warnings


def ignored_by_comparison(design: Design, dispersion: float) -> list[str]:
    """What this data has that `gam` assumes away."""
    ignored = ["the survey's design"] * design.is_survey
    if design.dataset.sampling.times is not None:
        ignored.append("the dependence in time")
    is_modelled = isinstance(design.response, Mixed) or design.dataset.sampling.replicates
    if design.dataset.clusters is not None and not is_modelled:
        ignored.append("the clusters")
    is_trusted = design.dataset.sampling.dispersion is not None
    if design.response.is_overdispersed(dispersion) and not (design.is_survey or is_trusted):
        whose = "a Poisson's" if design.family.link_name == "log" else "a binomial's"
        ignored.append(f"the counts' overdispersion ({dispersion:.1f} times {whose} variance)")
    return ignored


def as_in_r(shares: dict[str, float], design: Design) -> dict[str, float]:
    """With "glm" for "lm" where that is the model's name."""
    return {design.linear_name if m == "lm" else m: share for m, share in shares.items()}


def about_explained(shares: dict[str, float]) -> list[Message]:
    """Where a model predicts new rows far worse than the response's mean does."""
    if not (worse := [model for model, share in shares.items() if share < FAR_BELOW_ZERO]):
        return []
    return [
        Message(
            "worse_than_the_mean",
            "Out of fold, the mean of the response predicts far better than {models}.",
            "Distrust the slopes and curves.",
            "Look for a few rows with far values, or too many terms for the rows or events.",
            models=joined(worse),
        )
    ]


def about_fit(shares: dict[str, float], is_users: bool) -> list[Message]:
    others = [model for model in shares if model != "network"]
    network, best = shares["network"], max(shares[model] for model in others)
    if not np.isfinite(network):
        return [
            Message(
                "network_diverged",
                "The network diverged.",
                "Its predictions mean nothing.",
                "Give it a lower {learning_rate=}.",
            )
        ]
    if network > best - SHORTFALL or 1 - network < EXCESS * (1 - best):
        return []
    remedy = "Transform skewed variables."
    if is_users:
        remedy = (
            "Train it longer, tune it as with {learning_rate=[0.01, 0.1]}, or leave {network=} out."
        )
    return [
        Message(
            "network_fits_badly",
            "The network fits badly: out of fold it explains {network:.2f}, and {others} "
            "{best:.2f}.",
            "Distrust its predictions.",
            remedy,
            network=network,
            others=" or ".join(others),
            best=best,
        )
    ]


def about_determined(fits: dict[str, GivenOthers]) -> list[Message]:
    return [
        Message(
            "determined",
            "{terms} {is|are} nearly determined by the other terms.",
            "Tests have little power.",
            "Test them together, with {terms=group}; to drop one changes what the others mean.",
            terms={label: f"R-squared {share:.3f}"},
            group={"label": ["a", "b"]},
        )
        for label, fit in fits.items()
        if (share := fit.explained) > DETERMINED
    ]


def serial_correlation(sample: Sample, *others: Array) -> float:
    """A time series, or clusters that were not named. `others` are fits beside the GAM's."""
    design = sample.design
    if not is_order_open(design):
        return 0
    gam = sample.basis.of(sample.components).fit(design.response).eta
    # What only one of the models leaves is its lack of fit, in rows sorted by an input.
    with np.errstate(all="ignore"):
        serial = [_lag_one(design.response.scores(eta)) for eta in (gam, *others)]
    correlation, z = np.min(serial, axis=0)
    return correlation if z > SERIAL_Z else 0


def about_order(correlation: float, residuals: Iterable[tuple[str, Array]]) -> list[Message]:
    """`residuals` are those of each term, given the others."""
    alike = []
    for label, own in residuals if correlation else ():
        likeness, z = _lag_one(own)
        alike += [label] * bool(z > SERIAL_Z and likeness * correlation > SERIAL_PRODUCT)
    if not alike:
        return []
    return [
        Message(
            "neighbours_alike",
            "Neighbouring rows are alike in their residuals and in {terms}.",
            "Unless they were only sorted, p-values are too small.",
            "For repeated measures pass {cluster=}, and for a series {time=}.",
            terms=alike,
        )
    ]


def _lag_one(residuals: Array) -> tuple[float, float]:
    """The correlation of each row with the next, and a z-score that allows unequal variances."""
    products, tiny = residuals[..., 1:] * residuals[..., :-1], np.finfo(float).tiny
    sizes = (residuals**2).sum(), np.sqrt((products**2).sum())
    return products.sum() / max(sizes[0], tiny), products.sum() / max(sizes[1], tiny)
