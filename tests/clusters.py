"""A real Dask scheduler and worker processes, which listen on 127.0.0.1 alone."""

import json
import os
import subprocess
import sys
import time
from contextlib import contextmanager

_LOOPBACK = ["--host=127.0.0.1", "--no-dashboard", "--dashboard-address=127.0.0.1:0"]
# Left to find its own address, Dask would ask the way to a public one. Here that is an error.
_LAUNCH = """
import sys, distributed.utils as utils
def only_loopback(host, *_, **__):
    assert host == "127.0.0.1", host
    return host
utils._get_ip = only_loopback
__import__(f"distributed.cli.dask_{sys.argv[1]}", fromlist="main").main(sys.argv[2:])
"""


class LoopbackCluster:
    def __init__(self, folder):
        self.folder, self.workers = folder, []
        file = folder / "scheduler.json"
        self.scheduler = self._start("scheduler", "--port=0", f"--scheduler-file={file}")
        self._file = file

    def _start(self, kind, *arguments):
        command = [sys.executable, "-c", _LAUNCH, kind, *_LOOPBACK, *arguments]
        environment = os.environ | {"no_proxy": "*"}
        with open(self.folder / "log", "ab") as log:
            return subprocess.Popen(command, cwd=self.folder, stderr=log, env=environment)

    @property
    def address(self):
        while not (self._file.exists() and self._file.read_text().endswith("}")):
            assert self.scheduler.poll() is None, (self.folder / "log").read_text()
            time.sleep(0.05)
        return json.loads(self._file.read_text())["address"]

    def add_worker(self):
        own = ["--nthreads=1", "--no-nanny", f"--local-directory={self.folder}"]
        self.workers.append(self._start("worker", self.address, *own))

    def stop(self):
        for process in (*self.workers, self.scheduler):
            process.kill()
            process.wait()


@contextmanager
def loopback_cluster(folder, n_workers):
    """Yields (the cluster, a client of it)."""
    from distributed import Client

    cluster = LoopbackCluster(folder)
    try:
        for _ in range(n_workers):
            cluster.add_worker()
        with Client(cluster.address, set_as_default=False, timeout=300) as client:
            client.wait_for_workers(n_workers, timeout=600)
            yield cluster, client
    finally:
        cluster.stop()
