"""Times the default analysis and the demo against the last release, on one core of one machine.

The release takes an hour, so its analyses are timed once and kept under --runs. Times are
processor seconds of a process that is held to one core, so the other cores may do other work.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from . import harness

SIZES = [(2_000, 200), (50_000, 20)]
ANALYSIS = """
import json, os, sys, time, warnings
n_rows, n_terms, core = map(int, sys.argv[1:])
os.sched_setaffinity(0, {core})
import nnhyptest as nh
warnings.simplefilter("ignore")
small = nh.simulate("paper/linear", n=50, rng=0)
str(nh.fit("y ~ .", small, rng=0).test(n_resamples=1, progress=False).summary())
data = nh.simulate("paper/nonlinearity", n=n_rows, n_inputs=n_terms, rng=1)
start = time.process_time()
result = nh.fit("y ~ .", data, rng=1).test(progress=False)
tested = time.process_time()
str(result.summary())
print(json.dumps([tested - start, time.process_time() - tested]))
"""


def checked_out(commit, folder):
    archive = subprocess.check_output(["git", "archive", commit], cwd=harness.ROOT)
    subprocess.run(["tar", "-x", "-C", folder], input=archive, check=True)
    return Path(folder)


def python(tree, *arguments):
    """Python's output, with the package of this tree."""
    environment = os.environ | {"PYTHONPATH": str(tree)}
    command = [sys.executable, *map(str, arguments)]
    return subprocess.check_output(command, cwd=tree, env=environment, stderr=subprocess.DEVNULL)


def analysis(tree, size, core, kept=None):
    """The seconds of the fit with its tests, and of the summary."""
    if kept and kept.exists():
        return json.loads(kept.read_text())
    times = json.loads(python(tree, "-c", ANALYSIS, *size, core))
    if kept:
        kept.parent.mkdir(parents=True, exist_ok=True)
        kept.write_text(json.dumps(times))
    return times


def analyses(released, commit, options):
    for size in SIZES:
        kept = options.runs / f"{commit}.{size[0]}x{size[1]}.json"
        old, new = (
            analysis(released, size, options.core, kept),
            analysis(harness.ROOT, size, options.core),
        )
        times = (f"{tests:,.0f} + {summary:,.0f}" for tests, summary in (old, new))
        yield [f"{size[0]:,}", size[1], *times, f"{sum(old) / sum(new):.1f}"]


def commands(released, rounds=5):
    """Wall time on all cores, so this needs an idle machine. The first round fills the caches."""
    for command in ("demo", "--help"):
        times = {released: [], harness.ROOT: []}
        for _ in range(rounds + 1):
            for tree, found in times.items():
                start = time.perf_counter()
                python(tree, "-m", "nnhyptest", command)
                found.append(time.perf_counter() - start)
        old, new = (statistics.median(found[1:]) for found in times.values())
        yield [f"`nnhyptest {command}`", f"{old:.2f}", f"{new:.2f}", f"{old / new:.1f}"]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--only", choices=["largest", "start_up"], nargs="+", default=["largest", "start_up"]
    )
    parser.add_argument("--core", type=int, default=0)
    parser.add_argument("--runs", type=Path, default=harness.ROOT / "benchmarks" / "runs")
    parser.add_argument("--tables", type=Path, default=harness.ROOT / "docs" / "tables")
    options = parser.parse_args()
    commit = (harness.ROOT / ".ci" / "released").read_text().split()[0]
    both, machine = [f"{commit}, s", "Now, s", "Ratio"], f"Measured on {harness.hardware()}."
    with tempfile.TemporaryDirectory() as folder:
        released = checked_out(commit, folder)
        if "largest" in options.only:
            rows = list(analyses(released, commit, options))
            footer = f"The fit with its tests, plus the summary, held to one core. {machine}"
            harness.write_table(options.tables, "largest", ["Rows", "Terms", *both], rows, footer)
        if "start_up" in options.only:
            rows, footer = list(commands(released)), f"Medians of five turns each. {machine}"
            harness.write_table(options.tables, "start_up", ["Command", *both], rows, footer)


if __name__ == "__main__":
    main()
