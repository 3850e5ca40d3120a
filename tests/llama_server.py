"""A real llama-server on loopback, for tests and benchmarks."""

import functools
import os
import shutil
import socket
import subprocess
import time
import urllib.request

from lexcount.machine import cache_folder
from reference import unavailable

_PACKAGE = "llama.cpp=9222=cpu*"
DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))


@functools.cache
def program():
    """LLAMA_SERVER, or one on the PATH, or else conda-forge's, which is installed once."""
    if found := os.environ.get("LLAMA_SERVER") or shutil.which("llama-server"):
        return found
    folder = cache_folder() / "llama.cpp"
    if not (path := folder / "bin/llama-server").exists():
        if not shutil.which("micromamba"):
            unavailable("no llama-server: set LLAMA_SERVER to one, or install micromamba")
        command = ["micromamba", "create", "-qy", "-p", folder, "-c", "conda-forge", _PACKAGE]
        if (done := subprocess.run(command, capture_output=True, text=True)).returncode:
            unavailable(f"micromamba cannot install {_PACKAGE}: {done.stderr[-500:]}")
    return path


class LlamaServer:
    """It runs within a `with` block, and keeps its port when it is killed and started again."""

    def __init__(self, model, *options, slots=4, context=512, threads=1):
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
            port = probe.getsockname()[1]
        self.url, self.model = f"http://127.0.0.1:{port}", model
        self._options = ["--host", "127.0.0.1", "--port", port, "--threads", threads]
        self._options += ["--parallel", slots, "--ctx-size", slots * context, *options]
        self._options += ["--threads-http", slots + 4, "--cache-ram", 0, "--fit", "off"]

    def start(self):
        command = map(str, [program(), "--model", self.model, *self._options])
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        self._process = subprocess.Popen(list(command), **quiet)
        deadline = time.monotonic() + 120
        while self._process.poll() is None and time.monotonic() < deadline:
            try:
                DIRECT.open(f"{self.url}/health", timeout=10).close()
                return self
            except OSError:
                time.sleep(0.05)
        self.kill()
        raise RuntimeError(f"llama-server did not start: status {self._process.returncode}")

    def kill(self):
        self._process.kill()
        self._process.wait()

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        self.kill()
