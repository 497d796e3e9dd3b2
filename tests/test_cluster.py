import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import partial

import pandas as pd
import pytest
from distributed import versions
from joblib import parallel_config

from command import PUMP, run, run_json
from dask_cluster import DaskCluster, documented, free_port, until
from rulebit import RuleClassifier
from rulebit_trainer import cluster as cluster_module
from rulebit_trainer.errors import DeviceError, InputError
from rulebit_trainer.model_file import to_json
from rulebit_trainer.options import parse_flash
from rulebit_trainer.workers import on_cluster, run_all


@pytest.fixture(scope="module")
def started(tmp_path_factory):
    with closing(DaskCluster(tmp_path_factory.mktemp("dask"))) as cluster:
        yield cluster


@pytest.fixture
def cluster(started, tmp_path, monkeypatch):
    """Two workers, and a working folder with a short version of the example."""
    started.scale_to(2)
    (tmp_path / "examples").mkdir()
    pd.read_csv(PUMP).head(20).to_csv(tmp_path / "examples" / "pump.csv", index=False)
    monkeypatch.chdir(tmp_path)
    return started


def fitted(**settings):
    table = pd.read_csv(PUMP).head(600)
    return to_json(RuleClassifier(**settings).fit(table.drop(columns="state"), table["state"]).model_)


def test_the_documented_training_gives_the_bytes_of_one_process(cluster, tmp_path):
    arguments = documented("rulebit train", cluster.port)
    run(*arguments[:-2], "--jobs", 1)
    alone = (tmp_path / "out" / "pump.json").read_bytes()
    run(*arguments)
    assert (tmp_path / "out" / "pump.json").read_bytes() == alone


def test_the_documented_comparison_gives_the_figures_of_one_process(cluster):
    arguments = documented("rulebit compare", cluster.port)
    shared, alone = (
        pd.DataFrame(run_json(*each)["learners"]).drop(columns="seconds")
        for each in (arguments, ["compare", arguments[1], "--flash", 256])
    )
    assert shared.budget.tolist() == [256] * 8 + [512] * 8
    pd.testing.assert_frame_equal(shared[:8], alone)


@pytest.mark.parametrize("learner", ["sigdirect", "cmr"])
def test_other_learners_give_the_same_bytes(cluster, learner):
    assert fitted(learner=learner, scheduler=cluster.address) == fitted(learner=learner, n_jobs=1)


def test_a_worker_killed_in_the_middle_of_a_task_changes_nothing(cluster):
    with ThreadPoolExecutor(1) as background:
        training = background.submit(fitted, flash=512, scheduler=cluster.address)
        cluster.kill(until(lambda: cluster.busy_workers("_climb"))[0])
        assert not training.done()
        assert training.result(timeout=120) == fitted(flash=512, n_jobs=1)
    assert len(cluster.client.nthreads()) == 1


def test_a_task_that_fails_on_a_worker_fails_here(cluster):
    with on_cluster(cluster.address), pytest.raises(InputError, match="number of bytes"):
        run_all([partial(parse_flash, "2k"), partial(parse_flash, "much")], 1)


@pytest.mark.filterwarnings("ignore:Mismatched versions")
def test_a_cluster_with_other_versions_is_refused(cluster, monkeypatch):
    real = versions.get_package_info
    monkeypatch.setattr(versions, "get_package_info", lambda names: real(names) | {"numba": "0.0"})
    with pytest.raises(DeviceError, match=r"Install numba 0\.0 on the scheduler, which has \d"):
        fitted(scheduler=cluster.address)


def test_ctrl_c_stops_the_tasks_on_the_workers(cluster):
    script = (
        "import sys, time, functools; from rulebit_trainer.workers import *\n"
        "def endless():\n    while True: stop_if_abandoned(); time.sleep(0.01)\n"
        "with on_cluster(sys.argv[1]): run_all([functools.partial(endless)] * 2, 1)"
    )
    with subprocess.Popen(
        [sys.executable, "-c", script, cluster.address], stderr=subprocess.DEVNULL
    ) as client:
        until(lambda: len(cluster.busy_workers("endless")) == 2)
        client.send_signal(signal.SIGINT)
    with on_cluster(cluster.address):  # both workers have one thread, which must be free again
        assert run_all([partial(parse_flash, "1k")] * 2, 1) == [1024, 1024]


def test_a_task_that_kills_its_workers_ends_in_an_error(cluster):
    cluster.client.run_on_scheduler(lambda dask_scheduler: setattr(dask_scheduler, "allowed_failures", 1))
    with on_cluster(cluster.address), pytest.raises(DeviceError, match="died on one task"):
        run_all([partial(os._exit, 1)], 1)


def test_a_cluster_with_no_worker_or_a_dead_scheduler_is_an_error(tmp_path, monkeypatch):
    monkeypatch.setattr(cluster_module, "PATIENCE", 2)
    with closing(DaskCluster(tmp_path)) as own:
        with pytest.raises(DeviceError, match="no worker"):
            fitted(scheduler=own.address)
        own.scale_to(1)
        with on_cluster(own.address), pytest.raises(DeviceError, match="Lost the cluster"):
            run_all([partial(os.kill, own.scheduler_id, signal.SIGKILL)], 1)


def test_a_wrong_address_is_an_error(monkeypatch, tmp_path):
    monkeypatch.setattr(cluster_module, "PATIENCE", 0.2)
    train = "train", PUMP, "-o", tmp_path / "model.json", "--scheduler"
    assert "No Dask scheduler answers" in run(*train, f"tcp://127.0.0.1:{free_port()}", code=1).stderr
    assert "no scheduler's address" in run(*train, "tcp://127.0.0.1:port", code=2).stderr
    assert not list(tmp_path.iterdir())


def test_a_joblib_backend_with_processes_gives_the_same_bytes():
    with parallel_config(backend="loky"):
        assert fitted(learner="cmr", n_jobs=2) == fitted(learner="cmr", n_jobs=1)
