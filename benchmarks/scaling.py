"""Time and peak memory as rows, terms, resamples and workers grow. Run this on an idle machine.

Each row of a table is measured in a process of its own, whose peak includes Python, R and numba.
"""

import argparse
import multiprocessing
import resource
import sys
import time
import warnings
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import nnhyptest as nh

from . import harness

SPAWN = multiprocessing.get_context("spawn")


def _data(n_rows, n_terms):
    """Five terms have an effect, and the rest none."""
    warnings.simplefilter("ignore")
    nh.fit("y ~ .", nh.simulate("paper/linear", n=50, rng=0), rng=0).test(n_resamples=1)  # warms up
    return nh.simulate("paper/nonlinearity", n=n_rows, n_inputs=n_terms, rng=1)


def peak():
    most = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return f"{most / (1e9 if sys.platform == 'darwin' else 1e6):.2f}"


def default_analysis(n_rows, n_terms):
    data, start = _data(n_rows, n_terms), time.perf_counter()
    result = nh.fit("y ~ .", data, rng=1).test(progress=False)
    tested = time.perf_counter()
    str(result.summary(progress=False))
    times = (f"{t:.1f}" for t in (tested - start, time.perf_counter() - tested))
    return [f"{n_rows:,}", n_terms, f"{result.table.n_resamples.mean():.0f}", *times, peak()]


def papers_test(n_rows, n_terms, n_resamples):
    fit = nh.fit("y ~ .", _data(n_rows, n_terms), network=nh.MLP(batch_size=32), rng=1)
    options = {"terms": "x1", "method": "permutation", "stop_after": None, "progress": False}
    fit.test("association", n_resamples=1, **options)  # the diagnostics, which are made once
    start = time.perf_counter()
    fit.test("association", n_resamples=n_resamples, **options)
    each = 1000 * (time.perf_counter() - start) / (n_resamples + 1)
    return [f"{n_rows:,}", n_terms, n_resamples, f"{each:.1f}", peak()]


def workers(kind):
    from distributed import Client

    data, times = _data(500, 5), []
    for count in (1, 2):
        if kind == "Dask":
            executor = Client(
                n_workers=count, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
            )
        else:
            executor = ProcessPoolExecutor(count, SPAWN)
        with executor:
            for n_resamples in (199, 4999):  # the first run warms the workers up
                start = time.perf_counter()
                fit = nh.fit("y ~ .", data, rng=1)
                options = {"n_resamples": n_resamples, "stop_after": None, "progress": False}
                fit.test(executor=executor, **options)
            times.append(time.perf_counter() - start)
    return [kind, *(f"{t:.1f}" for t in times), f"{times[0] / times[1]:.2f}"]


def apart(function, *arguments):
    with ProcessPoolExecutor(1, SPAWN) as pool:
        row = pool.submit(function, *arguments).result()
    print(row, file=sys.stderr)
    return row


SIZES = [(500, 5), (5_000, 5), (2_000, 50), (2_000, 200), (100_000, 10), (1_000_000, 10)]
PAPERS = [(500, 5, 959), (5_000, 5, 191), (50_000, 5, 63), (50_000, 20, 31), (50_000, 20, 127)]
ANALYSIS = ["Rows", "Terms", "Mean resamples", "Fit and tests, s", "Summary, s", "Peak, GB"]
TABLES = {
    "scaling": (ANALYSIS, lambda: [apart(default_analysis, *size) for size in SIZES]),
    "scaling_paper": (
        ["Rows", "Inputs", "Resamples", "ms a network", "Peak, GB"],
        lambda: [apart(papers_test, *size) for size in PAPERS],
    ),
    "workers": (
        ["Executor", "One worker, s", "Two workers, s", "Ratio"],
        lambda: [apart(workers, kind) for kind in ("Process pool", "Dask")],
    ),
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=TABLES, nargs="+", default=list(TABLES))
    parser.add_argument("--tables", type=Path, default=harness.ROOT / "docs" / "tables")
    options = parser.parse_args()
    for name in options.only:
        header, rows = TABLES[name]
        footer = f"Measured on {harness.hardware()}."
        harness.write_table(options.tables, name, header, rows(), footer)


if __name__ == "__main__":
    main()
