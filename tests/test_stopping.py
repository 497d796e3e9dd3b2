"""Ctrl-C, a failure and the time limit each end all the work that is under way."""

import os
import signal
import sys
import threading
import time
from pathlib import Path

import numpy as np
import pytest

from rulebit_device import stopping, tools
from rulebit_device.machine import Machine
from rulebit_device.stopping import on_every_core
from rulebit_device.toolchain import find_toolchain
from rulebit_trainer.errors import DeviceError

# All this work would last for ever, so only its being stopped ends a test before this limit does.
PATIENCE = 20


@pytest.fixture(autouse=True)
def nothing_is_left_running(monkeypatch):
    monkeypatch.setattr(stopping, "TIMEOUT", PATIENCE)
    threads, start = set(threading.enumerate()), time.monotonic()
    yield
    assert {each for each in threading.enumerate() if not each.daemon} <= threads
    assert time.monotonic() - start < PATIENCE


@pytest.fixture(scope="module")
def spinning(tmp_path_factory):
    source = tmp_path_factory.mktemp("spin") / "f.c"
    source.write_text("int f(const volatile int *x) { while (*x); return 0; }")
    toolchain = find_toolchain("cortex-m0plus")
    machine = Machine(toolchain, toolchain.build([source], ["f"]))
    machine.count("f", np.zeros(1, np.int32))
    return machine


def ctrl_c_when(is_ready):
    """To this process alone, as a notebook or a supervisor may send it."""

    def press():
        while not is_ready():
            time.sleep(0.01)
        time.sleep(0.1)
        os.kill(os.getpid(), signal.SIGINT)

    threading.Thread(target=press, daemon=True).start()


def tool_with_a_child(pids, deaf=False):
    script = "trap '' TERM; " * deaf + 'sleep 999 & echo $$ $! >> "$0"; wait'
    return tools.run("Waiting", ["sh", "-c", script, pids])


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().split()[2] not in "ZX"
    except OSError:
        return False


def assert_all_end(pids):
    while any(map(is_running, pids.read_text().split())):  # one that has closed its files is about to
        assert time.time() < pids.stat().st_mtime + PATIENCE


on_threads = pytest.mark.parametrize(
    "start",
    [lambda work: work(0), lambda work: on_every_core("Work", work, range(99))],
    ids=["alone", "pool"],
)
on_linux = pytest.mark.skipif(sys.platform != "linux", reason="needs /proc")


@on_threads
@pytest.mark.parametrize("method", ["call", "count"])
def test_ctrl_c_stops_an_emulated_core(start, method, spinning):
    began = threading.Event()
    with pytest.raises(KeyboardInterrupt):
        ctrl_c_when(began.is_set)
        start(lambda _: (began.set(), getattr(spinning, method)("f", np.ones(1, np.int32))))


@on_linux
@on_threads
@pytest.mark.parametrize("deaf", [False, True])
def test_ctrl_c_leaves_no_tool_and_no_child_of_one(start, deaf, tmp_path):
    pids = tmp_path / "pids"
    with pytest.raises(KeyboardInterrupt):
        ctrl_c_when(pids.exists)
        start(lambda _: tool_with_a_child(pids, deaf))
    assert_all_end(pids)


@on_linux
def test_a_failed_batch_ends_the_others(tmp_path, monkeypatch):
    monkeypatch.setattr("rulebit_trainer.workers.thread_count", lambda jobs: 2)
    pids = tmp_path / "pids"
    failing = ["sh", "-c", 'until [ -s "$0" ]; do sleep 0.01; done; false', pids]
    with pytest.raises(DeviceError, match="Checking failed"):
        on_every_core(
            "Work", lambda job: tool_with_a_child(pids) if job else tools.run("Checking", failing), range(9)
        )
    assert_all_end(pids)


def test_a_hang_is_a_device_error(spinning, tmp_path, monkeypatch):
    monkeypatch.setattr(stopping, "TIMEOUT", 0.1)
    with pytest.raises(DeviceError, match="f on cortex-m0plus did not end within"):
        spinning.count("f", np.ones(1, np.int32))
    with pytest.raises(DeviceError, match="Waiting did not end within"):
        tool_with_a_child(tmp_path / "pids")
