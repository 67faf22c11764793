"""What many tests share."""

import hashlib
import os
import subprocess
import sys
import textwrap
import threading
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_info

import nnhyptest as nh
from nnhyptest._additive.leverage import Hat
from nnhyptest._base.columns import Columns
from nnhyptest._base.seeds import Key
from nnhyptest._design import Response
from nnhyptest._hypotheses import HYPOTHESES, questions
from nnhyptest._hypotheses.nulls import fit_null
from nnhyptest._null.reference import REFERENCES, Residuals, choose_reference
from nnhyptest._null.units import Units
from nnhyptest._running import checkpoint, remote

ROOT = Path(__file__).parents[1]
ENVIRONMENT = os.environ | {"PYTHONPATH": str(ROOT / "tests")}
DEMO = "Ozone ~ lin(Solar.R) + s(Wind) + s(Temp)"
# Put first in a script, this makes rpy2 look as if it were not installed.
WITHOUT_R = "import sys; sys.modules['rpy2'] = None\n"


def small(n=60, seed=0):
    """y depends on a, weakly on b, and on the factor g."""
    rng = np.random.default_rng(seed)
    a, b = rng.normal(size=(2, n)).round(3)
    g = np.array(["low", "mid", "top"], object)[np.arange(n) % 3]
    y = (0.4 * a + 0.2 * b**2 + 0.3 * (g == "top") + rng.normal(size=n)).round(3)
    return pd.DataFrame({"y": y, "a": a, "b": b, "g": g})


def normals():
    """Independent columns, of which a test makes its own response."""
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(400, 5)), columns=["a", "b", "c", "d", "noise"])
    return frame.assign(g=rng.choice(list("pqrs"), 400))


def fitted(formula, data, **options):
    return nh.fit(formula, data, **{"gam": "statsmodels", "rng": 1} | options)


def accepted(function, *arguments, **options):
    """Its value. A refusal is a failure of the test."""
    try:
        return function(*arguments, **options)
    except nh.NNHypTestError as error:
        raise AssertionError(f"Refused: {error}") from None


def heard(function, *arguments, **options):
    """Its value, and its warnings as one text."""
    with warnings.catch_warnings(record=True, action="always") as caught:
        value = accepted(function, *arguments, **options)
    return value, "\n".join(" ".join(str(each.message).split()) for each in caught)


def quick(formula, data, **options):
    """A result of few resamples."""
    return fitted(formula, data, **options).test(n_resamples=31, n_jobs=1, adjust="none")


def assert_same_tests(one, other):
    """Of two results that differ at most in their names, and by rounding."""
    logs = np.log([one.table.pvalue, other.table.pvalue])
    np.testing.assert_allclose(*logs, rtol=1e-3, atol=1e-3)  # networks train in single precision
    np.testing.assert_allclose(one.table.statistic, other.table.statistic, rtol=5e-3, atol=5e-3)


def views(result):
    """All that a user can ask of a result but its plots, as plain data."""
    fit, first = result.fit, result.table.iloc[0]
    frames = {"table": result.table, "slopes": fit.slopes(), "compare": fit.compare()}
    frames |= {"predict": fit.predict(), "derivatives": fit.derivatives()}
    frames |= {"effects": fit.effects(0.9), "importance": fit.importance()}
    if len(names := frames["slopes"].term) > 1:  # this is not saved, but worked out anew
        frames["by"] = fit.effects(terms=names[0], by=names[1]).round(5)
    frames["curve"] = fit.curve(frames["slopes"].term[0])
    return {
        "summary": str(result.summary()),
        "null": result.null_distribution(first.hypothesis, first.term).tolist(),
        **{name: frame.to_csv(lineterminator="\n") for name, frame in frames.items()},
    }


def pictures(result):
    from matplotlib import pyplot

    digests = []
    for figure in (result.plot("null"), result.fit.plot(), result.fit.plot("derivative")):
        figure.canvas.draw()
        digests.append(hashlib.sha256(figure.canvas.buffer_rgba()).hexdigest())
        pyplot.close(figure)
    return digests


def in_r(r, code, data):
    """The value of R code, in which `d` is this table's numbers and text."""
    from rpy2.robjects import FloatVector, StrVector

    columns = {
        name: FloatVector(own.astype(float))
        if own.dtype.kind in "biuf"
        else StrVector(own.astype(str))
        for name, own in data.items()
    }
    return r(f"function(d) {{ {code} }}")(r["data.frame"](**columns))


def thread_counts(_sample):
    """A task for a worker."""
    blas = {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}
    return blas | {sys.modules["torch"].get_num_threads()}


def command(script, *arguments):
    return [sys.executable, "-c", textwrap.dedent(script), *map(str, arguments)]


def python(script, *arguments, **environment):
    """Run a script in a new process, and return what it printed. `None` unsets a variable."""
    environment = {
        n: value for n, value in (ENVIRONMENT | environment).items() if value is not None
    }
    done = subprocess.run(
        command(script, *arguments), env=environment, capture_output=True, text=True, timeout=600
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def score_pvalue(fit, term, hypothesis="association"):
    """The asymptotic test's."""
    options = {"method": "asymptotic", "diagnostics": False, "n_jobs": 1}
    return fit.test(hypothesis, terms=term, **options).table.pvalue.item()


def least_squares(matrix, y, clusters=None):
    """The reference distribution of its residuals."""
    rows, factor = np.arange(len(y)), np.linalg.qr(matrix)[0]
    clusters = rows if clusters is None else clusters
    units = Units(clusters, clusters.max() < rows[-1], Key(0))
    hat = Hat(((Columns.of(factor), np.ones(len(y))),))
    residuals = Residuals.of(
        Response.gaussian(y), units, factor @ (y @ factor), hat, np.zeros(len(y), bool), 1.0
    )
    return choose_reference(REFERENCES, residuals)


def fitted_null(data, hypothesis="association", *, steps=None, **options):
    """The sample, the question about x1, and its null model, as both methods get them."""
    analysis = fitted("y ~ .", data, **options)._analysis
    analysis.steps = steps or analysis.steps
    (question,) = questions(analysis.design, hypothesis, "x1", HYPOTHESES)
    return analysis.sample, question, fit_null(analysis.sample, question)


def warnings_of(data, hypothesis="association", method="asymptotic", **options):
    """What a test of x1 warns of, as one text."""
    with warnings.catch_warnings(record=True, action="always") as caught:
        fitted("y ~ .", data, **options).test(hypothesis, terms="x1", method=method, n_jobs=1)
    return "\n".join(str(warning.message) for warning in caught)


def soon(function):
    """Calls `function` once a worker has begun on the tests."""
    begun = threading.Event()
    original = remote.Workers

    def watched(submit, result, *rest):
        def first(future):
            value = result(future)
            if not begun.is_set():
                begun.set()
                function()
            return value

        return original(submit, first, *rest)

    return watched


def n_kept(path):
    """Reads the file as it lies, without taking its lock."""
    if not path.exists():
        return 0
    with checkpoint.archive.reading(path, "checkpoint") as stored:
        return sum(stored["lengths"])
