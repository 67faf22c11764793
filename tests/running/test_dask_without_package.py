import subprocess

import pytest
from distributed import Client
from support import command, fitted, small

import nnhyptest as nh

BARE_CLUSTER = """
    import sys
    sys.modules["nnhyptest"] = None
    from distributed import LocalCluster

    options = {"host": "127.0.0.1", "protocol": "tcp", "dashboard_address": None}
    with LocalCluster(n_workers=1, processes=False, **options) as cluster:
        print(cluster.scheduler_address, flush=True)
        sys.stdin.read()
"""


def test_a_scheduler_or_a_worker_without_the_package(monkeypatch):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    fit = fitted("y ~ a", small())
    with (
        subprocess.Popen(command(BARE_CLUSTER), **pipes) as cluster,
        Client(cluster.stdout.readline().strip()) as client,
    ):
        with pytest.raises(nh.NNHypTestError, match="not installed on the Dask scheduler"):
            fit.test(executor=client)
        monkeypatch.setattr(client, "run_on_scheduler", lambda function: True)
        with pytest.raises(nh.NNHypTestError, match="not installed on the Dask workers"):
            fit.test(executor=client)
