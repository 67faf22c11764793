"""How well the models fit, and warnings where a test's assumptions look broken."""

from dataclasses import dataclass

import numpy as np

from ._arrays import Array
from ._design import Design, Term
from ._null_model import given_others
from ._study import Study, Target
from ._text import listed

DETERMINED = 0.95  # R-squared of a term given the others: a variance inflation of 20
# A network fits badly if it explains this much less than lm or gam, and leaves this multiple.
SHORTFALL, EXCESS = 0.1, 1.3
# An out-of-fold R-squared is taken as real above the first plus the second over the rows. By chance
# that happens to about 1 input in 500.
NOTICEABLE = (0.01, 8.0)
# Terms of pure noise explain about -1 over the rows for each coefficient, and that is above this.
FAR_BELOW_ZERO = -0.5
# Rows are taken to follow each other above this z-score. It matters for a term if its lag-1
# correlation times the residuals' is above the second, which adds a fifth to a slope's variance.
SERIAL_Z, SERIAL_PRODUCT = 3.0, 0.1


@dataclass(frozen=True)
class Baselines:
    """`explained` is out of fold, for "lm" and "gam". `dispersion` is about the GAM."""

    explained: dict[str, float]
    dispersion: float
    warnings: tuple[str, ...]


def explained(target: Target, eta: Array, study: Study) -> float:
    """R-squared, or the share of the deviance explained."""
    flat = study.fit_additive(np.array([0]), target).eta
    with np.errstate(all="ignore"):
        deviance, total = (target.family.deviance(target.y, values) for values in (eta, flat))
        return float(1 - deviance / total)


def baselines(study: Study) -> Baselines:
    design, basis = study.design, study.basis
    target, columns = Target(design.y, design.family, design.offset), basis.columns(study.effects)
    shares, warnings = {}, []
    for name, own in (("lm", columns[basis.penalty[columns] == 0]), ("gam", columns)):
        fit = study.fit_additive(own, target)
        shares[name] = explained(target, fit.out_of_fold(study.folds), study)
        separated = design.family.name == "binomial" and ((fit.eta > 0) == design.y).all()
        if name == "lm" and separated and not any("separates" in w for w in design.warnings):
            warnings.append(
                f"Together, {listed(term.name for term in design.terms)} separate the response "
                "completely, so the log-odds are infinite. Distrust the glm and gam p-values, and "
                "the tests of nonlinearity and interaction."
            )
    # The GAM's own degrees of freedom: what the penalty leaves of each coefficient.
    n_fitted = len(fit.coefficients) - np.diag(fit.inverse) @ fit.penalty
    return Baselines(shares, dispersion(design, fit.eta, n_fitted), tuple(warnings))


def dispersion(design: Design, eta: Array, n_fitted: float) -> float:
    """Pearson's estimate: the variance about this fit, as a multiple of the family's."""
    with np.errstate(all="ignore"):
        mean = design.family.mean(eta)
        squares = (design.y - mean) ** 2 / np.maximum(design.family.variance(mean), 1e-10)
        return float(squares.sum() / max(1, design.n_rows - n_fitted))


def _is_overdispersed(design: Design, dispersion: float) -> bool:
    """By more than a tenth and four standard errors."""
    return design.family.is_count and dispersion > 1.1 + 4 * np.sqrt(2 / design.n_rows)


def ignored_by_comparison(design: Design, dispersion: float) -> list[str]:
    """What this data has that `lm`, `glm` and `gam` assume away."""
    ignored = []
    if design.dataset.clusters is not None:
        ignored.append("the clusters")
    if _is_overdispersed(design, dispersion):
        ignored.append(f"the counts' overdispersion ({dispersion:.1f} times a Poisson's variance)")
    return ignored


def about_explained(shares: dict[str, float]) -> list[str]:
    """Where a model predicts new rows far worse than the response's mean does."""
    if not (worse := [model for model, share in shares.items() if share < FAR_BELOW_ZERO]):
        return []
    return [
        f"Out of fold, the mean of the response predicts far better than {listed(worse)} (the "
        f"share explained is below {FAR_BELOW_ZERO}). Look for a few rows with far values, or too "
        "many terms and levels for the rows or events. Until then, distrust the slopes and curves."
    ]


def residual_quantiles(design: Design, eta: Array) -> Array:
    """The five quartiles of the deviance residuals."""
    y, family = design.y, design.family
    with np.errstate(all="ignore"):  # a user's network may have diverged
        mean = family.mean(eta)
        residuals = np.sign(y - mean) * np.sqrt(np.maximum(family.unit_deviance(y, mean), 0))
        return np.quantile(residuals, np.linspace(0, 1, 5))


def about_fit(shares: dict[str, float], is_users: bool) -> list[str]:
    network, best = shares["network"], max(shares["lm"], shares["gam"])
    if not np.isfinite(network):
        return ["The network diverged. Give it a lower learning_rate."]
    if network > best - SHORTFALL or 1 - network < EXCESS * (1 - best):
        return []
    remedy = (
        "Train it longer or tune it, as with learning_rate=[0.01, 0.1] and l2=[1e-4, 1e-2], or "
        "leave network= out."
        if is_users
        else "The default tests lean on the GAM where it is better, but prefer the GAM's curves "
        "and predictions, or transform skewed variables."
    )
    return [
        f"The network fits badly: out of fold it explains {network:.2f}, where lm or gam explains "
        f"{best:.2f}. {remedy}"
    ]


def predictability(study: Study, terms: tuple[Term, ...]) -> float:
    """The out-of-fold R-squared of these terms' inputs, given the other terms."""
    x, _, held_out, _ = given_others(study, terms)
    return float(1 - ((x - held_out) ** 2).mean() / x.var(axis=1).mean())


def about_determined(predictable: dict[str, float]) -> list[str]:
    return [
        f"{label!r} is nearly determined by the other terms (R-squared {share:.3f}), so no test "
        "of it can have much power. Drop a term that repeats it, or test them jointly with "
        "terms={'label': [...]}."
        for label, share in predictable.items()
        if share > DETERMINED
    ]


def about_order(study: Study, groups: dict[str, tuple[Term, ...]], held_out: Array) -> list[str]:
    """A time series, or clusters that were not named. `held_out` is the network's fit."""
    design, steps = study.design, np.diff(study.design.y)
    if design.dataset.clusters is not None or (steps >= 0).all() or (steps <= 0).all():
        return []
    target = Target(design.y, design.family, design.offset)
    gam = study.fit_additive(study.basis.columns(study.effects), target).eta
    # What only one of the two models leaves is its lack of fit, in rows sorted by an input.
    with np.errstate(all="ignore"):
        serial = [_lag_one(design.y - design.family.mean(eta)) for eta in (gam, held_out)]
    correlation, z = np.min(serial, axis=0)
    if not z > SERIAL_Z:
        return []
    fits = {label: given_others(study, terms) for label, terms in groups.items()}
    along = [
        label
        for label, x in fits.items()
        if _lag_one(x.inputs - x.held_out)[0] * correlation > SERIAL_PRODUCT
    ]
    if not along:
        return []
    return [
        f"Neighbouring rows are alike, in their residuals (correlation {correlation:.2f}) and in "
        f"{listed(along)}. If they are repeated measures or a time series, those p-values are too "
        "small: pass cluster= a column of the subjects, or of long blocks of time."
    ]


def _lag_one(residuals: Array) -> tuple[float, float]:
    """The correlation of each row with the next, and a z-score that allows unequal variances."""
    products, tiny = residuals[..., 1:] * residuals[..., :-1], np.finfo(float).tiny
    sizes = (residuals**2).sum(), np.sqrt((products**2).sum())
    return products.sum() / max(sizes[0], tiny), products.sum() / max(sizes[1], tiny)


def about_permutation(study: Study, predictable: dict[str, float]) -> list[str]:
    """Where the paper's tests give false positives."""
    target, warnings = study.target, []
    noticeable = NOTICEABLE[0] + NOTICEABLE[1] / len(target.y)
    if dependent := [label for label, share in predictable.items() if share > noticeable]:
        warnings.append(
            f"{listed(dependent)} can be predicted from the other terms (R-squared up to "
            f"{max(predictable.values()):.2f}), and permuting an input then gives false positives."
        )
    columns = study.basis.columns(study.effects)
    mean = target.family.mean(study.fit_additive(columns, target).held_out(None))
    pearson = (target.y - mean) / np.sqrt(np.maximum(target.family.variance(mean), 1e-10))
    if target.family.is_gaussian and pearson.std() > 1e-6 * target.y.std():
        size = Target.gaussian(np.sqrt(abs(pearson)))
        if explained(size, study.fit_additive(columns, size).held_out(None), study) > noticeable:
            warnings.append(
                "The residuals' spread depends on the inputs, and permutation then gives false "
                "positives."
            )
    dispersion = np.mean(pearson**2)
    if _is_overdispersed(study.design, dispersion):
        warnings.append(
            f"The counts are overdispersed ({dispersion:.1f} times a Poisson's variance), and "
            "Poisson draws then give false positives."
        )
    return [f"{warning} Use method='wild'." for warning in warnings]
