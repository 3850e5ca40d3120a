"""llama-server, set to pure sampling with no end token."""

import json
import statistics
import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

from llama_server import DIRECT, LlamaServer

FIRST_TOKEN = 1000


class Server:
    """A llama-server that is running on this machine."""

    def __init__(self, url, sample_on_gpu):
        self._url, self._sample_on_gpu, self._opening = url, sample_on_gpu, []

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
        with DIRECT.open(f"{self._url}/{path}", json.dumps(request).encode()) as answer:
            return json.load(answer)


@contextmanager
def server(path, length, threads, slots, gpu=False, sample_on_gpu=False):
    """A `Server` with so many slots, each with a cache of its own for a text of `length` tokens."""
    options = ["--no-kv-unified", "--flash-attn", "on", "--n-gpu-layers", 999 if gpu else 0]
    options += ["--backend-sampling"] * sample_on_gpu
    with tempfile.TemporaryDirectory() as caches:
        options += ["--slot-save-path", caches]
        with LlamaServer(path, *options, slots=slots, context=length + 8, threads=threads) as own:
            running = Server(own.url, sample_on_gpu)
            running.write(slots, 2)  # to warm it up
            yield running
