"""Runs a study's data sets on all cores, and keeps each result so that a study can be resumed."""

import argparse
import json
import multiprocessing
import platform
import re
import warnings
import zlib
from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
from tqdm import tqdm

from nnhyptest._base.threads import available_cores, single_threaded
from nnhyptest._engines import processor

ROOT = Path(__file__).parents[1]
BATCH = 25


def parser(description, seed=7):
    options = argparse.ArgumentParser(
        description=description, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    options.add_argument("--only", default="", help="run the cells that match this pattern")
    options.add_argument(
        "--seed", type=int, default=seed, help="of the data sets; lower ones served for tuning"
    )
    options.add_argument("--jobs", type=int, default=available_cores())
    options.add_argument("--runs", type=Path, default=ROOT / "benchmarks" / "runs")
    options.add_argument("--tables", type=Path, default=ROOT / "docs" / "tables")
    options.add_argument("--report", action="store_true", help="run nothing; tabulate what is kept")
    return options


def _batch(task):
    function, cell, seeds = task
    with warnings.catch_warnings(action="ignore"), single_threaded():
        return [function(cell, seed) for seed in seeds]


def run(name, cells, options):
    """Each cell's values, one for each data set.

    `cells` maps ``(design, what)`` to ``(function, argument, count)``. The seeds depend on
    --seed and the design alone, so every method meets the same data sets.
    """
    path = options.runs / f"{name}.seed{options.seed}.jsonl"
    path.parent.mkdir(parents=True, exist_ok=True)
    kept = defaultdict(dict)
    for line in path.read_text().splitlines() if path.exists() else []:
        if line.endswith("]"):  # a kill may have cut the last one short
            design, what, first, values = json.loads(line)
            kept[design, what] |= dict(enumerate(values, first))
    tasks = []
    for key, (function, argument, count) in cells.items():
        origin = (options.seed << 56) + (zlib.crc32(key[0].encode()) << 24)
        for first in range(0, count, BATCH):
            numbers = range(first, min(first + BATCH, count))
            wanted = re.search(options.only, " ".join(key)) and not options.report
            if wanted and numbers[-1] not in kept[key]:
                task = (function, argument, [origin + number for number in numbers])
                tasks.append((first / count, key, first, task))
    tasks.sort(key=lambda task: task[0])  # all cells advance together
    pool = ProcessPoolExecutor(options.jobs, multiprocessing.get_context("spawn"))
    try:
        results = tqdm(pool.map(_batch, [task for *_, task in tasks]), total=len(tasks))
        for (_, key, first, _), values in zip(tasks, results, strict=True):
            kept[key] |= dict(enumerate(values, first))
            with path.open("a") as file:
                file.write("\n" + json.dumps([*key, first, values]))
    finally:
        pool.shutdown(cancel_futures=True)
    return {
        key: np.array([value for number, value in sorted(kept[key].items()) if number < count])
        for key, (*_, count) in cells.items()
    }


def without_checks(fit):
    """The fit, whose estimates of x1 then skip their checks. Those change no number."""
    fit._analysis.known_warnings[0,] = ()
    return fit


def rate(pvalues, alpha=0.05):
    """The share that is rejected, with its Monte Carlo error."""
    if pvalues is None or np.isnan(pvalues).all():
        return ""
    return share(pvalues <= alpha)


def share(flags):
    mean = flags.mean()
    if mean in (0, 1):
        return f"{mean:.3f}"
    return f"{mean:.3f} ± {np.sqrt(mean * (1 - mean) / len(flags)):.3f}"


def fewest(cells):
    """The number of data sets that every cell has reached."""
    return min(map(len, cells))


def span(cells):
    """The numbers of data sets that the cells have reached."""
    return " to ".join(f"{count:,}" for count in sorted({fewest(cells), max(map(len, cells))}))


def sizes(cells):
    return f"Data sets a design: {fewest(cells):,}."


def write_table(folder, name, header, rows, footer=""):
    lines = [header, ["---"] * len(header), *rows]
    text = "".join(f"| {' | '.join(map(str, line))} |\n" for line in lines)
    text += f"\n{footer}\n" if footer else ""
    folder.mkdir(parents=True, exist_ok=True)
    (folder / f"{name}.md").write_text(text)
    print(text)


def hardware():
    architecture, name, _ = processor.target()
    return (
        f"{available_cores()} cores of an {architecture} processor ({name}, {processor.lanes()} "
        f"floats a vector), {platform.system()}, Python {platform.python_version()}"
    )
