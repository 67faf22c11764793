"""Time and memory of a fit, an asymptotic test and an effect of censored times, by their number."""

import multiprocessing
import resource
import time
import warnings
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace

from . import harness
from .study_designs import COX, normal_inputs

ROWS = (12_500, 25_000, 100_000)


def _analyse(n_rows):
    fit = replace(COX, inputs=lambda rng: normal_inputs(5, n_rows, rng)).fit(1)
    fit.test("association", terms="x1", method="asymptotic", n_jobs=1)
    fit.effects(terms="x1")


def measured(n_rows):
    """Seconds of the processor, and megabytes of peak memory, beyond a small first run's."""
    warnings.simplefilter("ignore")
    _analyse(400)
    start, before = time.process_time(), resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    _analyse(n_rows)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return time.process_time() - start, (peak - before) / 1024


def main():
    options = harness.parser(__doc__).parse_args()
    with ProcessPoolExecutor(
        1, multiprocessing.get_context("spawn"), max_tasks_per_child=1
    ) as pool:
        found = list(pool.map(measured, ROWS))
    rows = [[f"{n:,}", f"{s:.1f}", f"{mb:.0f}"] for n, (s, mb) in zip(ROWS, found, strict=True)]
    header = ["Rows", "Seconds of one thread", "Further memory, MB"]
    harness.write_table(options.tables, "censored", header, rows, f"On {harness.hardware()}.")


if __name__ == "__main__":
    main()
