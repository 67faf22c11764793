"""How often the 95% intervals of effects, curves and importance hold the truth."""

from dataclasses import replace

import numpy as np
import statsmodels.api as sm
from rpy2 import robjects

from nnhyptest._additive.statsmodels_backend import statsmodels_family

from . import harness
from .truths import BINARY, LINEAR, SETTINGS, SHAPES, SPARSE, line

EFFECTS = SETTINGS | LINEAR | SPARSE
_WAVE, _SQUARE = SHAPES["a wave"], SHAPES["a square"]
CURVES = {name: replace(SETTINGS["correlated inputs"], shape=f) for name, f in SHAPES.items()}
CURVES |= {
    f"binary, {name}": replace(BINARY, shape=SHAPES[name]) for name in ("a square", "a wave")
}
RIGHT_FOR_MGCV = list(CURVES)
CURVES |= {
    f"a plateau, {name}": replace(truth, shape=SHAPES["a plateau"])
    for name, truth in SETTINGS.items()
    if name not in ("correlated inputs", "binary", "binary, in 50 clusters")
}
CURVES["a line, rare events"] = replace(BINARY, rest=lambda x: 0.5 * x[0] - 3.2)
SHARES = {
    f"{size}, {name}": replace(SETTINGS[name], shape=shape)
    for name in ("correlated inputs", "x1 and y share a product", "binary", "50 clusters")
    for size, shape in (("none", line(0)), ("a wave", _WAVE))
}
SHARES |= {
    "a faint line, correlated inputs": replace(SETTINGS["correlated inputs"], shape=line(0.15)),
    "a steep line, correlated inputs": replace(SETTINGS["correlated inputs"], shape=line(1.5)),
    "a square, noise that grows with abs(x1)": replace(
        SETTINGS["noise that grows with abs(x1)"], shape=_SQUARE
    ),
    "rare exposure and event": SPARSE["rare exposure and event, log odds ratio 1.5"],
}
# The band of Marra and Wood's posterior, by its largest standardised draw.
_SIMULTANEOUS = """function(model, x1) {
  data <- model$model[rep(1, length(x1)), ]
  data$x1 <- x1
  own <- model$smooth[[1]]$first.para:model$smooth[[1]]$last.para
  rows <- mgcv::predict.gam(model, data, type = "lpmatrix")[, own]
  covariance <- stats::vcov(model, unconditional = TRUE)[own, own]
  se <- sqrt(rowSums(rows %*% covariance * rows))
  set.seed(1)
  draws <- rows %*% t(mgcv::rmvn(2000, 0 * own, covariance))
  c(rows %*% stats::coef(model)[own], se * stats::quantile(apply(abs(draws / se), 2, max), 0.95))
}"""


def effect(name, seed):
    """Whether ours holds the truth, its width, and glm's."""
    truth = EFFECTS[name]
    fit = truth.fit(seed)
    ours, design = fit.effects(terms="x1").iloc[-1], fit._analysis.design
    family, column = statsmodels_family(design.family), design.terms[0].columns[-1]
    glm = sm.GLM(design.response.y, sm.add_constant(design.inputs.dense), family).fit()
    theirs = np.ptp(glm.conf_int()[1 + column]) / design.scale[column]
    return [float(ours.lower <= truth.effect <= ours.upper), ours.upper - ours.lower, theirs]


def _true_curve(name, fit, values):
    shape = CURVES[name].shape
    return shape(values) - shape(fit._analysis.design.terms[0].values).mean()


def band(name, seed):
    """Whether it holds the whole curve, its mean width, and the pointwise band's coverage."""
    fit = CURVES[name].fit(seed)
    whole, each = fit.curve("x1"), fit.curve("x1", simultaneous=False)
    truth = _true_curve(name, fit, whole.value)
    holds = [(own.lower <= truth) & (truth <= own.upper) for own in (whole, each)]
    return [float(holds[0].all()), (whole.upper - whole.lower).mean(), holds[1].mean()]


def derivative(name, seed):
    """Whether its band holds the whole derivative, and the pointwise band's coverage."""
    fit, shape = CURVES[name].fit(seed), CURVES[name].shape
    bands = [fit.curve("x1", derivative=True, simultaneous=each) for each in (True, False)]
    truth = (shape(bands[0].value + 1e-6) - shape(bands[0].value - 1e-6)) / 2e-6
    whole, each = ((own.lower <= truth) & (truth <= own.upper) for own in bands)
    return [float(whole.all()), each.mean()]


def mgcv_band(name, seed):
    fit = CURVES[name].fit(seed)
    x1 = fit._analysis.design.terms[0].values
    values = np.linspace(x1.min(), x1.max(), 100)
    found = robjects.r(_SIMULTANEOUS)(fit.gam_model(), robjects.FloatVector(values))
    estimate, margin = np.reshape(found, (2, -1))
    holds = abs(estimate - _true_curve(name, fit, values)) <= margin
    return [float(holds.all()), 2 * margin.mean()]


def importance(name, seed):
    return SHARES[name].fit(seed).importance(terms="x1").iloc[0, 1:].tolist()


def _effect_row(name, found):
    holds, ours, theirs = found[name, "effect"].T
    is_right = name in LINEAR or "and event, log" in name
    return [name, harness.share(holds), f"{np.median(ours / theirs):.2f}" * is_right]


def _band_row(name, found):
    holds, widths, pointwise = found[name, "band"].T
    theirs = ["", ""]
    if len(peer := found.get((name, "mgcv"), [])):
        theirs = [harness.share(peer[:, 0]), f"{np.median(widths[: len(peer)] / peer[:, 1]):.2f}"]
    return [name, harness.share(holds), f"{pointwise.mean():.3f}", *theirs]


def _derivative_row(name, found):
    whole, pointwise = found[name, "derivative"].T
    return [name, harness.share(whole), f"{pointwise.mean():.3f}"]


def _importance_row(name, found):
    truth, (share, lower, upper) = SHARES[name].share(), found[name, "importance"].T
    holds = harness.share((lower <= truth) & (truth <= upper))
    return [name, f"{truth:.3f}", f"{share.mean():.3f}", holds, f"{(upper - lower).mean():.3f}"]


TABLES = {
    "effect": (EFFECTS, effect, _effect_row, ["Coverage", "Width over glm's"]),
    "band": (
        CURVES,
        band,
        _band_row,
        ["Whole curve", "Pointwise", "mgcv, whole curve", "Width over mgcv's"],
    ),
    "derivative": (RIGHT_FOR_MGCV, derivative, _derivative_row, ["Whole curve", "Pointwise"]),
    "importance": (
        SHARES,
        importance,
        _importance_row,
        ["Truth", "Mean estimate", "Coverage", "Width"],
    ),
}


def main():
    parser = harness.parser(__doc__)
    parser.add_argument("--data-sets", type=int, default=500)
    parser.add_argument("--peers", type=int, default=100)
    options = parser.parse_args()
    cells = {
        (name, kind): (function, name, options.data_sets)
        for kind, (cases, function, *_) in TABLES.items()
        for name in cases
    }
    cells |= {(name, "mgcv"): (mgcv_band, name, options.peers) for name in RIGHT_FOR_MGCV}
    found = harness.run("intervals", cells, options)
    for kind, (cases, _, row, header) in TABLES.items():
        if done := [name for name in cases if len(found[name, kind])]:
            footer = f"Data sets a design: {harness.span([found[name, kind] for name in done])}"
            footer += f", and for mgcv {options.peers}." if kind == "band" else "."
            rows = [row(name, found) for name in done]
            harness.write_table(options.tables, f"{kind}s", ["Design", *header], rows, footer)


if __name__ == "__main__":
    main()
