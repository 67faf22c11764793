"""Time for each network in a whole `Fit.test` call, beside a plain torch loop and scikit-learn.

The network is the paper's: 500 rows, 5 inputs, 40 sigmoid units, 150 epochs of SGD. Run this on an
idle machine.
"""

import argparse
import time
import warnings
from collections import defaultdict
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import torch
from sklearn.neural_network import MLPRegressor

import nnhyptest as nh
from nnhyptest._base.threads import single_threaded

from . import harness

DATA = nh.simulate("paper/nonlinearity", rng=1)
VALUES = ((DATA - DATA.mean()) / DATA.std()).to_numpy(np.float32)
NETWORKS = {
    "40 units, batch 32": nh.MLP(batch_size=32),
    "40 units, batch 4": nh.MLP(batch_size=4),
    "20 and 10 units, batch 32": nh.MLP(hidden=(20, 10), batch_size=32),
}
HYPOTHESES = ("association", "nonlinearity")
ONE_THREAD, TWO_THREADS = "fused, one thread", "fused, two threads"


def seconds(function):
    start = time.perf_counter()
    function()
    return time.perf_counter() - start


def module(network, n_inputs=5):
    layers = []
    for units in network.hidden:
        layers += [torch.nn.Linear(n_inputs, units), torch.nn.Sigmoid()]
        n_inputs = units
    return torch.nn.Sequential(*layers, torch.nn.Linear(n_inputs, 1))


@single_threaded()
def torch_loop(network):
    x, y = torch.from_numpy(VALUES[:, :-1].copy()), torch.from_numpy(VALUES[:, -1:].copy())
    model = module(network)
    optimizer = torch.optim.SGD(model.parameters(), network.learning_rate)
    for _ in range(network.epochs):
        for rows in torch.randperm(len(x)).split(network.batch_size):
            optimizer.zero_grad()
            (torch.nn.functional.mse_loss(model(x[rows]), y[rows]) / 2).backward()
            optimizer.step()
        optimizer.param_groups[0]["lr"] *= network.decay


@single_threaded()
def scikit_learn(network):
    options = {"solver": "sgd", "momentum": 0, "n_iter_no_change": network.epochs}
    options |= {"batch_size": network.batch_size, "learning_rate_init": network.learning_rate}
    model = MLPRegressor(hidden_layer_sizes=network.hidden, activation="logistic", **options)
    model.set_params(max_iter=network.epochs).fit(VALUES[:, :-1], VALUES[:, -1])


def papers_test(network, hypothesis, n_resamples, n_jobs, options):
    """The fit is new each time, so the null model and the diagnostics are in the time."""
    fit = nh.fit("y ~ .", DATA, network=network, rng=1, **options)
    how = {"method": "permutation", "stop_after": None, "progress": False, "n_jobs": n_jobs}
    fit.test(hypothesis, terms="x1", n_resamples=n_resamples, **how)


def default_tests(n_jobs):
    nh.fit("y ~ .", DATA, rng=1).test(n_jobs=n_jobs, progress=False)


def calls(network, is_main):
    """For each path and hypothesis, a call and the number of networks that it trains."""
    paths = {
        "torch engine": (network, 999 if is_main else 255, 1, {"engine": "torch"}),
        ONE_THREAD: (network, 999, 1, {}),
        TWO_THREADS: (network, 999, 2, {}),
    }
    if is_main:
        own = nh.TorchNetwork(partial(module, network), **_training(network))
        paths["your own module"] = (own, 127, 1, {})
    if torch.cuda.is_available():
        paths["GPU, torch engine"] = (network, 9_999, 1, {"device": "cuda"})
        paths["GPU, Triton"] = (network, 99_999, 1, {"device": "cuda", "engine": "fused"})
    found = {("scikit-learn's MLPRegressor", None): (partial(scikit_learn, network), 1)}
    for hypothesis in HYPOTHESES:
        for path, (own, n_resamples, *more) in paths.items():
            call = partial(papers_test, own, hypothesis, n_resamples, *more)
            found[path, hypothesis] = call, n_resamples + 1
    return found


def beside_the_loop(network, timed, rounds):
    """For each call, ``(2, rounds)``: its seconds a network, and the loop's just around it.

    A shared machine's pace drifts, so only neighbours in time can be compared.
    """
    loop = partial(torch_loop, network)
    found, before = defaultdict(list), seconds(loop)
    for _ in range(rounds):
        for key, (call, count) in timed.items():
            own, after = seconds(call) / count, seconds(loop)
            found[key].append((own, (before + after) / 2))
            before = after
    return {key: np.transpose(pairs) for key, pairs in found.items()}


def figure(values):
    """The median, and the range if there are several."""
    low, median, high = np.quantile(values, [0, 0.5, 1])
    digits = 0 if median >= 10 else 2
    spread = f" ({low:.{digits}f}-{high:.{digits}f})" if len(values) > 1 else ""
    return f"{median:.{digits}f}{spread}"


def rows_of(name, times):
    loops = np.concatenate([loop for _, loop in times.values()])
    yield [name, "plain torch loop", figure(1000 * loops), "1"]
    for path in dict.fromkeys(path for path, _ in times):
        pairs = [pair for (own_path, _), pair in times.items() if own_path == path]
        milliseconds = ", ".join(figure([1000 * np.median(own)]) for own, _ in pairs)
        yield [name, path, milliseconds, ", ".join(figure(loop / own) for own, loop in pairs)]


def default_analysis(network, options):
    timed = {threads: (partial(default_tests, threads), 1) for threads in (1, 2)}
    found = beside_the_loop(network, timed, options.rounds).items()
    rows = [[threads, figure(own), figure(own / loop)] for threads, (own, loop) in found]
    header = ["Threads", "Fit and ten tests, s", "Networks of the plain loop in that time"]
    footer = f"Measured on {harness.hardware()}."
    harness.write_table(options.tables, "default_speed", header, rows, footer)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tables", type=Path, default=harness.ROOT / "docs" / "tables")
    parser.add_argument("--rounds", type=int, default=5, help="for the first network")
    parser.add_argument("--default", action="store_true", help="time the default analysis instead")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    nh.fit("y ~ .", DATA, rng=1).test(n_resamples=15)  # compiles the kernel, and starts R
    torch_loop(replace(nh.MLP(), epochs=1))
    (name, network), *others = NETWORKS.items()
    if options.default:
        return default_analysis(network, options)
    times = beside_the_loop(network, calls(network, is_main=True), options.rounds)
    rows = list(rows_of(name, times))
    for name, other in others:
        rows += rows_of(name, beside_the_loop(other, calls(other, is_main=False), 1))
    threads = [figure(times[ONE_THREAD, h][0] / times[TWO_THREADS, h][0]) for h in HYPOTHESES]
    footer = (
        f"On the first network, two threads are {' and '.join(threads)} times as fast as one. "
        f"Measured on {harness.hardware()}."
    )
    header = ["Network", "Path", "ms a network", "Times as fast as the loop"]
    harness.write_table(options.tables, "speed", header, rows, footer)


def _training(network):
    return {k: v for k, v in vars(network).items() if k not in ("hidden", "activation")}


if __name__ == "__main__":
    main()
