"""llama-server, set to pure sampling with no end token."""

import json
import socket
import statistics
import subprocess
import tempfile
import time
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

FIRST_TOKEN = 1000
_DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))


class Server:
    """A llama-server that is running on this machine."""

    def __init__(self, port, sample_on_gpu):
        self._port, self._sample_on_gpu, self._opening = port, sample_on_gpu, []

    def write(self, slots, length):
        """Write a text in each of so many slots, and count the tokens."""
        return sum(answer["tokens_predicted"] for answer in self._complete_in(slots, length))

    def read(self, depth):
        """Keep the cache of a text of so many tokens, from which `rate` goes on."""
        self._opening = list(range(500, 500 + depth))
        self._post("completion", prompt=self._opening, n_predict=1, id_slot=0)
        self._post("slots/0?action=save", filename="opening")

    def rate(self, slots, steps):
        """Tokens a second over all slots by the server's own clock, so without HTTP."""
        for slot in range(slots):
            self._post(f"slots/{slot}?action=restore", filename="opening")
        timings = [answer["timings"] for answer in self._complete_in(slots, steps + 1)]
        assert all(timing["prompt_n"] == 1 for timing in timings), "it read the opening again"
        return slots * statistics.median(timing["predicted_per_second"] for timing in timings)

    def _complete_in(self, slots, length):
        def complete(slot):
            return self._post(
                "completion",
                prompt=[*self._opening, FIRST_TOKEN + slot],
                id_slot=slot,
                n_predict=length,
                samplers=["temperature"],
                temperature=1,
                ignore_eos=True,
                seed=slot,
                backend_sampling=self._sample_on_gpu,
            )

        with ThreadPoolExecutor(slots) as pool:
            return list(pool.map(complete, range(slots)))

    def _post(self, path, **request):
        url = f"http://127.0.0.1:{self._port}/{path}"
        with _DIRECT.open(url, json.dumps(request).encode()) as answer:
            return json.load(answer)


@contextmanager
def server(program, path, length, threads, slots, gpu=False, sample_on_gpu=False):
    """A `Server` with so many slots, each with a cache of its own for a text of `length` tokens."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    options = {
        "--model": path,
        "--host": "127.0.0.1",
        "--port": port,
        "--threads": threads,
        "--threads-http": slots + 1,
        "--parallel": slots,
        "--ctx-size": slots * (length + 8),
        "--flash-attn": "on",
        "--n-gpu-layers": 999 if gpu else 0,
        "--cache-ram": 0,
    }
    command = [program, "--no-kv-unified", *(str(x) for pair in options.items() for x in pair)]
    command += ["--backend-sampling"] * sample_on_gpu
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with (
        tempfile.TemporaryDirectory() as caches,
        subprocess.Popen([*command, "--slot-save-path", caches], **quiet) as process,
    ):
        try:
            _wait_until_healthy(process, port)
            running = Server(port, sample_on_gpu)
            running.write(slots, 2)  # to warm it up
            yield running
        finally:
            process.kill()


def _wait_until_healthy(process, port):
    while process.poll() is None:
        try:
            return _DIRECT.open(f"http://127.0.0.1:{port}/health").close()
        except OSError:
            time.sleep(0.1)
    raise RuntimeError(f"llama-server ended with status {process.returncode}")
