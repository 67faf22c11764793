"""The fitted model, and its tests."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace
from typing import Any, Literal

import numpy as np

from .._additive import choose_backend
from .._base.errors import ArgumentError, check_probability, warn
from .._base.seeds import as_seed
from .._base.text import counted
from .._base.wording import Text
from .._design import Design, in_order, make_design, read_dataset
from .._design.dispersion import with_dispersion
from .._design.imputations import of_imputations
from .._design.responses.events import with_cause
from .._design.stacked import numbering_of, unstacked
from .._engines import Engines
from .._engines.specification import MLP, NAM, TorchNetwork, as_specification
from .._estimates import checks
from .._estimates.analysis import Analysis
from .._estimates.imputed import analysis_of_all
from .._hypotheses import METHODS, Question, questions
from .._hypotheses.findings import Findings, Settings, about_divergence, about_resamples
from .._running import checkpoint as checkpoints
from .._running import run_tests
from .._storage import audits, screens
from .._storage.archive import as_path, is_of_kind
from .._storage.results import load_result
from .._version import __version__
from .._views.summary import Summary
from .arguments import checked_jobs, family_named, refuse
from .audit import Audit
from .estimates import as_table
from .plots import Plots
from .result import Result
from .screen import Screen


def fit(
    formula: str,
    data: Any,
    *,
    family: str = "gaussian",
    network: MLP | NAM | TorchNetwork | Callable[[int], Any] | None = None,
    weights: str | None = None,
    frequency: str | None = None,
    cluster: str | Sequence[str] | Literal[False] | None = None,
    strata: str | None = None,
    subset: Any = None,
    fpc: str | None = None,
    replicates: Mapping[str, Any] | None = None,
    lonely: str = "fail",
    time: str | Literal[False] | None = None,
    dispersion: float | None = None,
    cause: str | float | None = None,
    gam: str = "auto",
    engine: str = "auto",
    device: str = "cpu",
    rng: int | np.random.Generator | None = None,
    **refused: Any,
) -> "Fit":
    """Fit a network to a table, ready for testing.

    The formula and the data are checked here. Each network is trained when it is first needed.

    Parameters
    ----------
    formula : str
        Such as ``"y ~ lin(a) + s(b) + C(g)"``. Every term on the right is an input of the network.
        ``y ~ x | firm + year`` absorbs factors, and ``y ~ x + (1 + t | id)`` has random effects.
    data : table, or list of tables
        A pandas DataFrame, a dict of columns, a polars or Arrow table, or an R ``data.frame``.
        Rows that lack one of the formula's variables are dropped. A list holds multiple
        imputations of one table, whose tests and estimates are pooled. So does a table that
        stacks them, with their numbers in a column such as mice's ``.imp``.
    family : {"gaussian", "binomial", "poisson", "gamma", "cox", "ordinal", "multinomial"}
        The response's kind, in any letter case. Counts and trials may be overdispersed, so
        "quasipoisson" and "quasibinomial" are other names. A response in ``Surv()`` or ``cbind()``
        sets the family.
    network : MLP, NAM, TorchNetwork or callable, optional
        The network to use for everything but the null model and the asymptotic test. The default
        test then rests on its resamples alone. A callable maps the number of inputs to a
        ``torch.nn.Module``. Leave it out for the networks that the test was calibrated with.
    weights : str, optional
        A column of sampling or precision weights, whose scale does not matter. As in R, they are
        the trials if the family is "binomial" and some responses lie strictly between 0 and 1.
    frequency : str, optional
        A column that counts identical rows. The tests and intervals are of that many rows.
    cluster : str, list of two, or False, optional
        A column whose equal values mark dependent rows, such as those of one subject; or two that
        cross, such as firm and year. By default the groups of any random effects, or else of the
        first absorbed factor with ten levels that is no year or date. False declines the latter.
    strata : str, optional
        A column of a survey's strata. Clusters are nested in them, so their labels may repeat.
    subset : str or sequence of bool, optional
        The rows to analyse: a logical column, or a condition such as ``"age >= 65"``. A survey
        keeps the design of its whole table.
    fpc : str, optional
        A column for the finite-population correction: the number of clusters in the stratum's
        population, or the fraction of them that was sampled.
    replicates : dict, optional
        Replicate weights, in place of strata and clusters. "columns" names them, with ``*`` for
        any text. Their "type" is "BRR", "Fay" (with "rho"), "JK1", "JK2", "JKn" (with "rscales"),
        "bootstrap" or "ACS"; or else give their "scale". All are as in R's ``svrepdesign``.
    lonely : {"fail", "adjust", "average", "certainty", "remove"}
        For a stratum with one cluster in the whole table, as R's ``survey.lonely.psu``.
    time : str or False, optional
        A column that orders a time series; with `cluster`, each cluster's own. Without either, rows
        that are clearly like their neighbours are taken as a series, unless this is False.
    dispersion : float, optional
        Of counts or trials in independent rows: 1 trusts the Poisson or binomial variance, as
        ``glm`` does. By default each row tells its own, which a table of few rows does poorly.
    cause : str or number, optional
        With competing risks, the code in ``Surv(time, status)`` of the event whose hazard is
        tested. 0, or a word such as "censored", is censored, and all other codes compete.
    gam : {"auto", "mgcv", "statsmodels"}
        The library for additive models. "auto" is mgcv where R works.
    engine : {"auto", "fused", "torch"}
        What trains the networks. "auto" is the fastest that is known to suit the device.
    device : str
        "cpu", "cuda" or "cuda:N".
    rng : int or numpy.random.Generator, optional
        The seed of the folds, networks and resamples. By default 0, so a call has one answer.

    Returns
    -------
    Fit

    Examples
    --------
    >>> import nnhyptest as nh
    >>> fit = nh.fit("Ozone ~ lin(Solar.R) + s(Wind) + s(Temp)", nh.airquality(), rng=1)
    >>> fit.nobs
    111
    """
    refuse("fit", refused)
    kind = family_named(family)
    seed, specification = as_seed(rng), as_specification(network)
    engines = Engines(engine, str(device))
    engines.check()
    if isinstance(specification, TorchNetwork) and engine == "fused":
        raise ArgumentError(
            Text("{engine='fused'} cannot train a torch module. Use {engine='auto'}.")
        )
    roles: Any = {"weights": weights, "frequency": frequency, "strata": strata, "time": time}
    roles |= {"subset": subset, "fpc": fpc, "replicates": replicates, "lonely": lonely}

    def design_of(table: Any) -> Design:
        dataset = read_dataset(formula, as_table(table), cluster, family=kind, **roles)
        return in_order(make_design(with_cause(with_dispersion(dataset, dispersion), cause), kind))

    if not isinstance(data, list | tuple):
        data = as_table(data)
        if name := numbering_of(data, [formula, subset, cluster]):
            data = unstacked(data, name)
    designs = (
        of_imputations(data, design_of) if isinstance(data, list | tuple) else [design_of(data)]
    )
    backend = choose_backend(gam)
    settings = specification, backend.name, backend.description, engines, seed
    analysis = analysis_of_all(designs, *settings)
    warn(*analysis.design.warnings)
    if specification and analysis.design.has_block_terms:
        raise ArgumentError(Text("{network=} cannot be used with a block. Leave it out."))
    if specification and len(specification._candidates()) == 1:
        _ = analysis.learner  # a network that cannot be built is refused now
    return Fit(analysis, is_seeded=rng is not None)


def load(path: str | os.PathLike[str]) -> Any:
    """Open a saved result, screen or audit. This needs no R, and runs no code from the file.

    Parameters
    ----------
    path : str or path
        The file.

    Returns
    -------
    Result, Screen or Audit
        With the table, summary, plots and any predictions of the one that was saved.
    """
    if is_of_kind(file := as_path(path), screens.KIND):
        return Screen(screens.load_screen(file))
    if is_of_kind(file, audits.KIND):
        return Audit(audits.load_audit(file))
    analysis, findings = load_result(file)
    warn(*(each for each in analysis.design.warnings if each.kind == "misread"))
    return Result(Fit(analysis, is_seeded=True), findings)


class Fit(Plots):
    """What :func:`fit` returns."""

    def __init__(self, analysis: Analysis, *, is_seeded: bool) -> None:
        self._analysis, self._is_seeded = analysis, is_seeded

    def __repr__(self) -> str:
        design = self._analysis.design
        return (
            f"<Fit of {design.dataset.formula.text!r}: {design.family.name}, "
            f"{counted(self.nobs, 'row')}, {counted(len(design.terms), 'term')}>"
        )

    def test(
        self,
        hypotheses: str | Iterable[str] = ("association", "nonlinearity"),
        *,
        terms: str | Iterable[str] | Mapping[str, Iterable[str]] | None = None,
        method: str = "wild",
        n_resamples: int = 999,
        stop_after: int | None = 50,
        adjust: str | None = "holm",
        checkpoint: str | os.PathLike[str] | None = None,
        n_jobs: int | None = None,
        executor: Any = None,
        progress: bool | None = None,
        diagnostics: bool = True,
    ) -> "Result[Fit]":
        """Test each term, given all the others.

        With ``x`` the term and ``g`` any function, the null hypotheses are that the response's
        mean, on the link scale, is ``g(others)`` for association, ``b x + g(others)`` for
        nonlinearity, and ``s(x) + g(others)`` for interaction.

        Parameters
        ----------
        hypotheses : str or list of str
            Of "association", "nonlinearity" and "interaction". A factor or a term of two values
            gets no test of nonlinearity.
        terms : list of str, or dict, optional
            The terms to test, or a dict from a label to terms that are tested jointly. For
            interaction, ``"a:b"`` is a pair, whose null is that the mean is a function without
            ``a`` plus one without ``b``; ``"a:."`` is each pair with ``a``, and ``".:."`` all.
        method : {"wild", "asymptotic", "permutation"}
            The default test, which joins score tests with networks' derivatives; the score tests
            alone, which need no resamples; or the paper's Algorithms 1 and 2, which give false
            positives on correlated predictors and unequal variances.
        n_resamples : int
            The most resamples for one test. The default test needs them only for what its networks
            alone can see, and with 999 that gives p-values down to about 0.01. The association of
            ``lin(x)`` takes none, nor does a large table. With `network` or the paper's tests, no
            p-value is below ``1 / (n_resamples + 1)``.
        stop_after : int or None
            Stop a test once this many resamples are as extreme as the data, or sooner if more
            could not change its p-value. `None` runs all.
        adjust : {"holm", "bh", "none"}
            The adjustment for multiplicity within each hypothesis. "bh" is Benjamini-Hochberg.
        checkpoint : str or path, optional
            A file that keeps the progress. The same call goes on from it, and one with more
            resamples extends it. A fit without a seed takes the checkpoint's. A test without
            resamples is kept once it is finished.
        n_jobs : int, optional
            Threads. By default, every core that the process may use.
        executor : optional
            A spawned process pool or a Dask client, to do the work in place of threads.
        progress : bool, optional
            Whether to show a bar. By default a long run shows one in a terminal or a notebook.
        diagnostics : bool
            Whether to look for broken assumptions, and warn of them. `False` saves their time in a
            simulation, and changes no p-value.

        Returns
        -------
        Result

        Examples
        --------
        >>> import nnhyptest as nh
        >>> data = nh.simulate("paper/nonlinearity", rng=1)
        >>> result = nh.fit("y ~ .", data, rng=1).test("nonlinearity", terms=["x2"])
        >>> bool(result.table.pvalue[0] < 1e-6)
        True
        """
        settings, tested = Settings.checked(method, n_resamples, stop_after, adjust), self
        asked = questions(self._analysis.design, hypotheses, terms, METHODS[method].hypotheses)
        METHODS[method].check(self._analysis)
        self._check_questions(asked)
        n_jobs = checked_jobs(n_jobs, executor)
        with ExitStack() as stack:
            kept = None
            if checkpoint is not None:
                kept = stack.enter_context(checkpoints.opened(as_path(checkpoint)))
                if not self._is_seeded and kept.seed not in (None, self._analysis.seed):
                    tested = Fit(replace(self._analysis, seed=kept.seed), is_seeded=False)
                kept.claim(tested._analysis, checkpoints.work_of_tests(asked, settings))
            analysis = tested._analysis
            is_all_resampled = METHODS[method].network(analysis) is not None
            before = about_resamples(settings, asked) if is_all_resampled else []
            warn(*before)
            options = {"n_jobs": n_jobs, "executor": executor, "progress": progress}
            outcomes = run_tests(analysis, asked, settings, checkpoint=kept, **options)
        after = about_divergence(asked, outcomes)
        if diagnostics:
            after += checks.of_tests(analysis, METHODS[method], asked, n_jobs, progress)
        warn(*after)
        engine = analysis.engines.in_words(analysis.network)
        findings = Findings(settings, asked, outcomes, engine, __version__, (*before, *after))
        return Result(tested, findings)

    def summary(
        self, alpha: float = 0.05, *, n_jobs: int | None = None, progress: bool | None = None
    ) -> Summary:
        """The summary of the default tests: short for ``test().summary()``.

        Parameters
        ----------
        alpha, n_jobs, progress
            As for :meth:`Result.summary`.

        Returns
        -------
        Summary
        """
        check_probability("alpha", alpha)
        result = self.test(n_jobs=n_jobs, progress=progress)
        return result.summary(alpha, n_jobs=n_jobs, progress=progress)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Save the default tests and the estimates: short for ``test().save(path)``.

        Parameters
        ----------
        path : str or path
            As for :meth:`Result.save`. :func:`load` gives a :class:`Result`.
        """
        self.test().save(path)

    def _check_questions(self, asked: list[Question]) -> None:
        design = self._analysis.design
        if self._analysis.imputations and any(t.block for q in asked for t in q.terms(design)):
            raise ArgumentError(
                Text("A block's test is not pooled over imputations. Name the others in {terms=}.")
            )
        is_additive = isinstance(self._analysis.network, NAM)
        if is_additive and any(question.hypothesis == "interaction" for question in asked):
            raise ArgumentError(
                Text(
                    "A NAM is additive, so it cannot see an interaction. Use {MLP()}, or leave "
                    "{network=} out."
                )
            )
