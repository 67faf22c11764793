"""Simulated genotypes in PLINK's files, with ancestry that acts nonlinearly on all."""

import subprocess
import time
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import optimize, special

COVARIATES = ["pc1", "pc2", "pc3", "age", "sex"]
FORMULA = " ~ " + " + ".join(COVARIATES)
AT_ONCE = 256
CODES = np.array([3, 2, 0], np.uint8)  # of 0, 1 and 2 copies of the first allele


def people(n_rows, rng):
    columns = {name: rng.normal(size=n_rows) for name in COVARIATES}
    columns["sex"] = rng.integers(2, size=n_rows)
    return pd.DataFrame({"IID": [f"p{k}" for k in range(n_rows)], **columns})


def ancestry(data):
    """``(functions, rows)`` that both markers and responses follow, each standardised."""
    a, b, c = data[COVARIATES[:3]].to_numpy().T
    shapes = np.array([a, b, np.hypot(1, 2 * a), np.tanh(a * b), np.sin(2 * c), a + b > 1])
    return (shapes - shapes.mean(axis=1, keepdims=True)) / shapes.std(axis=1, keepdims=True)


def risk(data):
    of_ancestry = np.array([0.3, -0.2, 0.35, 0.3, 0.25, 0.2]) @ ancestry(data)
    return of_ancestry + 0.3 * data["age"].to_numpy() + 0.3 * data["sex"].to_numpy()


def cases(eta, share, rng):
    level = optimize.brentq(lambda c: special.expit(eta + c).mean() - share, -30, 30)
    return (rng.random(len(eta)) < special.expit(eta + level)).astype(int)


def genotypes(data, count, rng, frequencies=None, structure=0.12):
    """``(markers, rows)``. The frequencies are even in their logarithm, from 0.5% to 50%."""
    if frequencies is None:
        frequencies = np.exp(rng.uniform(np.log(0.005), np.log(0.5), count))
    shapes = ancestry(data).astype(np.float32)
    chances = rng.normal(0, structure, (count, len(shapes))).astype(np.float32) @ shapes
    chances += special.logit(frequencies * np.ones(count)).astype(np.float32)[:, None]
    chances = 1 / (1 + np.exp(-chances))
    draws = rng.random(chances.shape, np.float32)
    return (draws < chances * chances).view(np.uint8) + (draws < chances * (2 - chances))


def packed(counts):
    codes = np.pad(CODES[counts], ((0, 0), (0, -counts.shape[1] % 4))).view("<u4")
    return (codes | codes >> 6 | codes >> 12 | codes >> 18).astype(np.uint8).tobytes()


def write_plink(stem, data, blocks):
    """`blocks` are ``(markers, rows)`` counts. Returns the path of the .bed file."""
    count, bed = 0, Path(f"{stem}.bed")
    with bed.open("wb") as file:
        file.write(b"\x6c\x1b\x01")
        for block in blocks:
            file.write(packed(block))
            count += len(block)
    Path(f"{stem}.fam").write_text("".join(f"0 {name} 0 0 0 -9\n" for name in data["IID"]))
    lines = (f"{1 + 22 * k // count}\tm{k}\t0\t{100 * k + 1}\tA\tG\n" for k in range(count))
    Path(f"{stem}.bim").write_text("".join(lines))
    return bed


def null_markers(stem, data, count, rng):
    sizes = np.diff([*range(0, count, AT_ONCE), count])
    return write_plink(stem, data, (genotypes(data, size, rng) for size in sizes))


def given_response(likelihoods, count, frequency, rng):
    """Markers that each have the effect whose `likelihoods` of y, for 0, 1 and 2 copies, these are.

    They are drawn from their law given y, so one response serves any number of them.
    """
    prior = np.array([(1 - frequency) ** 2, 2 * frequency * (1 - frequency), frequency**2])
    posterior = np.cumsum(prior[:, None] * likelihoods, axis=0)
    draws = rng.random((count, likelihoods.shape[1])) * posterior[2]
    return (draws > posterior[0]).view(np.uint8) + (draws > posterior[1])


def with_effect(data, family, effect, frequency, count, rng, eta=None, share=0.2):
    """The data with y, and markers whose three genotypes add ``effect(genotype)`` to its link."""
    eta = risk(data) if eta is None else eta
    links = np.array([eta + effect(copies) for copies in range(3)])
    own = rng.binomial(2, frequency, len(data)), np.arange(len(data))
    if family == "binomial":
        level = optimize.brentq(lambda c: special.expit(links[own] + c).mean() - share, -30, 30)
        chances = special.expit(links + level)
        y = 1 * (rng.random(len(data)) < chances[own])
        likelihoods = np.where(y, chances, 1 - chances)
    else:
        y = links[own] + rng.normal(size=len(data))
        likelihoods = np.exp(-((y - links) ** 2) / 2)
    return data.assign(y=y), given_response(likelihoods, count, frequency, rng)


def plink(bed, data, response, *modifiers):
    """``plink2 --glm`` on one thread: the table of its additive test, and its seconds."""
    stem, values = bed.with_suffix(""), data[response]
    is_binary = set(values) == {0, 1}
    people = data.assign(FID=0, Y=values + is_binary)[["FID", "IID", "Y", *COVARIATES]]
    people.to_csv(f"{stem}.people", sep="\t", index=False)
    command = ["plink2", "--bfile", stem, "--out", f"{stem}.glm", "--threads", 1, "--memory", 4000]
    command += ["--pheno", f"{stem}.people", "--pheno-name", "Y", "--covar", f"{stem}.people"]
    command += ["--covar-name", *COVARIATES, "--glm", "hide-covar", *modifiers]
    start = time.perf_counter()
    subprocess.run(list(map(str, command)), check=True, capture_output=True)
    seconds, kind = time.perf_counter() - start, "logistic.hybrid" if is_binary else "linear"
    table = pd.read_csv(f"{stem}.glm.Y.glm.{kind}", sep="\t", usecols=["TEST", "P"])
    return table[table["TEST"] == "ADD"], seconds
