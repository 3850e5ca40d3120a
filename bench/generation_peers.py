"""The usual ways to get many texts from a GGUF model, set to pure sampling with no end token."""

import json
import socket
import subprocess
import time
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

FIRST_TOKEN = 1000
_DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def completion_loop(path, length, threads):
    """A function that writes one text with `create_completion`, and returns its token count."""
    from llama_cpp import Llama

    llama = Llama(
        str(path), n_ctx=length + 8, n_threads=threads, n_threads_batch=threads, verbose=False
    )

    def write():
        # An end token may cut it short, which only spares it the dearer late tokens.
        total, seed = 0, 0
        while total < length:
            llama.reset()
            answer = llama.create_completion(
                [FIRST_TOKEN + seed],
                max_tokens=length,
                temperature=1,
                top_k=0,
                top_p=1,
                min_p=0,
                seed=(seed := seed + 1),
            )
            total += answer["usage"]["completion_tokens"]
        return total

    return write


@contextmanager
def server(program, path, length, threads, slots, gpu=False, sample_on_gpu=False):
    """A function that fills every slot of a running llama-server once, and counts the tokens."""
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

    def complete(seed, length):
        request = {
            "prompt": [FIRST_TOKEN + seed],
            "n_predict": length,
            "samplers": ["temperature"],
            "temperature": 1,
            "ignore_eos": True,
            "seed": seed,
            "backend_sampling": sample_on_gpu,
        }
        url = f"http://127.0.0.1:{port}/completion"
        with _DIRECT.open(url, json.dumps(request).encode()) as answer:
            return json.load(answer)["tokens_predicted"]

    def write(length=length):
        with ThreadPoolExecutor(slots) as pool:
            return sum(pool.map(complete, range(slots), [length] * slots))

    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(command, **quiet) as process:
        try:
            _wait_until_healthy(process, port)
            write(4)  # to warm it up
            yield write
        finally:
            process.kill()


def _wait_until_healthy(process, port):
    while process.poll() is None:
        try:
            return _DIRECT.open(f"http://127.0.0.1:{port}/health").close()
        except OSError:
            time.sleep(0.1)
    raise RuntimeError(f"llama-server ended with status {process.returncode}")
