"""Times the default analysis and the demo against the last release, on one core of one machine.

The release takes an hour, so its analyses are timed once and kept under --runs. Times are
processor seconds of a process that is held to one core, so the other cores may do other work.
"""

import json
import os
import subprocess
import sys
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
