"""Screens of genotypes beside PLINK 2, which must be on the path. Time them on an idle machine.

The files take 1.4 GB, and are kept under --runs.
"""

import argparse
import multiprocessing
import resource
import statistics
import time
import warnings
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np

import nnhyptest as nh

from . import genomes, harness

ROWS, MILLION, SOME = 5_000, 1_000_000, 50_000
BOUNDS = (1e-3, 1e-4, 1e-5, 5e-8)
FAMILIES = {"rare": "binomial", "even": "binomial", "normal": "gaussian", "lognormal": "gaussian"}
CENSORED = "Surv(time, event)"
FAMILIES[CENSORED] = "cox"
SPAWN = multiprocessing.get_context("spawn")


def study(folder, count, n_rows=ROWS):
    """The people, with a column for each response; and a .bed file of null markers."""
    rng = np.random.default_rng([4, count, n_rows])
    data = genomes.people(n_rows, rng)
    eta, noise = genomes.risk(data), rng.normal(size=n_rows)
    data["rare"], data["even"] = genomes.cases(eta, 0.03, rng), genomes.cases(eta, 0.5, rng)
    data["normal"], data["lognormal"] = eta + noise, np.exp(0.5 * eta + noise)
    times, ends = np.random.default_rng(5).exponential(size=(2, n_rows)) / [
        np.exp(eta),
        np.ones(n_rows),
    ]
    data["time"], data["event"] = np.minimum(times, ends), 1 * (times < ends)
    stem = folder / f"null_{count}_{n_rows}"
    if not stem.with_suffix(".bim").exists():
        genomes.null_markers(stem, data, count, rng)
    return data, stem.with_suffix(".bed")


def screened(bed, data, response, **options):
    """The p-values, and the seconds from the call to the table."""
    options = {"n_jobs": 1, "family": FAMILIES.get(response, "binomial"), **options}
    start = time.perf_counter()
    with warnings.catch_warnings(action="ignore"):
        screen = nh.screen(response + genomes.FORMULA, data, bed, id="IID", rng=1, **options)
    return screen.table["pvalue"], time.perf_counter() - start


def speed(folder):
    (data, bed), (few, few_bed) = study(folder, SOME), study(folder, SOME // 10)
    screened(few_bed, few, "rare")  # loads R and the kernels
    rows = []
    for name, response in (("3% cases", "rare"), ("50% cases", "even"), ("Normal", "normal")):
        ours = SOME / screened(bed, data, response)[1]
        theirs = SOME / genomes.plink(bed, data, response)[1]
        products = SOME // 10 / genomes.plink(few_bed, few, response, "interaction")[1]
        ratios = (f"{rate:,.0f} | {ours / rate:.2f}" for rate in (theirs, products))
        rows.append([name, f"{ours:,.0f}", *ratios])
    every = ("association", "nonlinearity", "interaction")
    rate = SOME // 10 / screened(few_bed, few, "rare", hypotheses=every)[1]
    binary, censored = (screened(bed, data, response)[1] for response in ("even", CENSORED))
    header = ["Response", "Ours", "`--glm`", "Ratio", "With `interaction`", "Ratio"]
    footer = (
        f"Markers a second, of {SOME:,}, and of a tenth as many with `interaction`. On that tenth, "
        f"all three of our hypotheses ran at {rate:,.0f} with 3% cases. Censored times take "
        f"{censored / binary:.1f} times as long as 50% cases."
    )
    return header, rows, footer


def _whole_run(folder, count, n_rows, response):
    """In a process of its own: the counts below each bound, the seconds, and the peak in GB."""
    data, bed = study(folder, 100)
    screened(bed, data, response)
    data, bed = study(folder, count, n_rows)
    start = time.process_time()
    pvalues = screened(bed, data, response)[0]
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    return _counts(pvalues), time.process_time() - start, peak


def _apart(*arguments):
    with ProcessPoolExecutor(1, SPAWN) as pool:
        return pool.submit(_whole_run, *arguments).result()


def _counts(pvalues):
    return [f"{(pvalues < bound).mean() * MILLION:,.0f}" for bound in BOUNDS]


def tail(folder):
    rows, costs = [["Expected", "", "", *(f"{MILLION * bound:,g}" for bound in BOUNDS)]], []
    names = {"rare": "3% cases", "lognormal": "Lognormal", "normal": "Normal", CENSORED: "Censored"}
    for response, name in names.items():
        count = MILLION if response == "rare" else 4 * SOME
        study(folder, count)
        counts, seconds, peak = _apart(folder, count, ROWS, response)
        rows.append([name, "Ours", f"{count:,}", *counts])
        costs.append(f"{seconds:.0f} s of one core and a peak of {peak:.2f} GB")
        if response in ("rare", "lognormal"):
            data, bed = study(folder, 4 * SOME)
            pvalues = genomes.plink(bed, data, response)[0]["P"]
            rows.append([name, "PLINK", f"{4 * SOME:,}", *_counts(pvalues)])
    header = ["Response", "Test", "Markers", *(f"Below {bound:g}" for bound in BOUNDS)]
    return header, rows, f"The counts are per million. Our first screen took {costs[0]}."


def size(folder):
    rows = []
    for count, n_rows in ((SOME, ROWS), (4 * SOME, ROWS), (SOME, 4 * ROWS)):
        study(folder, count, n_rows)
        _, seconds, peak = _apart(folder, count, n_rows, "rare")
        each = seconds / count / n_rows * 1e9
        rows.append([f"{count:,}", f"{n_rows:,}", f"{seconds:.1f}", f"{each:.0f}", f"{peak:.2f}"])
    return ["Markers", "Rows", "Processor, s", "ns a genotype", "Peak, GB"], rows, ""


def workers(folder):
    from distributed import Client

    (data, bed), (few, few_bed) = study(folder, 4 * SOME), study(folder, SOME // 10)
    screened(few_bed, few, "rare")
    makers = {
        "Threads": None,
        "Process pool": lambda count: ProcessPoolExecutor(count, SPAWN),
        "Dask": lambda count: Client(
            n_workers=count, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
        ),
    }
    rows = []
    for name, make in makers.items():
        times = []
        for count in (1, 2):
            if make is None:
                times.append(screened(bed, data, "rare", n_jobs=count)[1])
                continue
            with make(count) as executor:
                screened(few_bed, few, "rare", executor=executor, n_jobs=None)  # starts them
                times.append(screened(bed, data, "rare", executor=executor, n_jobs=None)[1])
        rows.append([name, *(f"{t:.1f}" for t in times), f"{times[0] / times[1]:.2f}"])
    return ["Workers", "One, s", "Two, s", "Ratio"], rows, f"{4 * SOME:,} markers."


def power(folder, n_sets=10, count=300):
    effects = {
        "Additive": lambda data: lambda copies: 0.3 * copies,
        "Recessive": lambda data: lambda copies: 0.7 * (copies == 2),
        "Interacting with age": lambda data: lambda copies: 0.34 * (copies - 0.6) * data["age"],
    }
    rows = []
    for number, (name, effect) in enumerate(effects.items()):
        shares = []
        for seed in range(n_sets):
            rng = np.random.default_rng([5, number, seed])
            data = genomes.people(ROWS, rng)
            eta = data[genomes.COVARIATES].to_numpy() @ np.full(5, 0.2)  # so PLINK's model is right
            data, markers = genomes.with_effect(
                data, "binomial", effect(data), 0.3, count, rng, eta
            )
            bed = genomes.write_plink(folder / "power", data, [markers])
            both = screened(bed, data, "y")[0], genomes.plink(bed, data, "y")[0]["P"]
            shares.append([(pvalues < 5e-8).mean() for pvalues in both])
        rows.append([name, *(_mean(own) for own in np.transpose(shares))])
    footer = f"{n_sets} responses with 20% cases, and {count} markers for each."
    return ["Marker", "Ours", "PLINK"], rows, footer


def _mean(shares):
    return f"{shares.mean():.3f} ± {statistics.stdev(shares) / len(shares) ** 0.5:.3f}"


TABLES = {each.__name__: each for each in (speed, size, workers, tail, power)}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=TABLES, nargs="+", default=list(TABLES))
    parser.add_argument("--runs", type=Path, default=harness.ROOT / "benchmarks" / "runs")
    parser.add_argument("--tables", type=Path, default=harness.ROOT / "docs" / "tables")
    options = parser.parse_args()
    options.runs.mkdir(parents=True, exist_ok=True)
    for name in options.only:
        header, rows, footer = TABLES[name](options.runs)
        footer += f" Measured on {harness.hardware()}." * (name != "power")
        harness.write_table(options.tables, f"screen_{name}", header, rows, footer.strip())


if __name__ == "__main__":
    main()
