"""A real Dask cluster on loopback, started with the commands in docs/cluster.md."""

import shlex
import socket
import subprocess
import sys
import time

from distributed import Client

from needs import ROOT

PAGE = (ROOT / "docs" / "cluster.md").read_text()


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def documented(start, port):
    """The arguments of the page's command that starts so."""
    (line,) = (line for line in PAGE.splitlines() if line.startswith(start))
    return shlex.split(line.replace("8786", str(port)))[1:]


def until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.01)
    return result


class DaskCluster:
    def __init__(self, folder):
        self.port, self._folder = free_port(), folder
        self.address = f"tcp://127.0.0.1:{self.port}"
        self._processes = {"scheduler": self._start("dask scheduler")}
        self.scheduler_id = self._processes["scheduler"].pid
        self.client = Client(self.address, timeout=60, set_as_default=False)

    def _start(self, command, *more):
        arguments = [sys.executable, "-m", "dask", *documented(command, self.port), *more]
        return subprocess.Popen(arguments, cwd=self._folder, stderr=subprocess.DEVNULL)

    def scale_to(self, count):
        for _ in range(count - len(self.client.nthreads())):
            name = f"worker-{len(self._processes)}"
            # With no nanny, a killed worker stays dead.
            self._processes[name] = self._start("dask worker", "--no-nanny", "--nthreads=1", f"--name={name}")
        self.client.wait_for_workers(count, 60)

    def busy_workers(self, function):
        """The names of the workers that are inside `function` now."""
        stacks = self.client.call_stack()
        workers = self.client.scheduler_info()["workers"]
        return [
            workers[address]["name"] for address, its in stacks.items() if f"in {function}\\n" in str(its)
        ]

    def kill(self, name):
        self._processes[name].kill()
        self._processes[name].wait()

    def close(self):
        self.client.close()
        for name in self._processes:
            self.kill(name)
