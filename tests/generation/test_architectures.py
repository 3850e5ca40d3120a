"""Dense, sliding-window, mixture-of-experts, recurrent and hybrid models, with random weights."""

import sys

import lexcount
import numpy as np
import pytest
from lexcount.generation.llama.decoder import Decoder, check_kernels
from lexcount.generation.llama.model import LanguageModel
from lexcount.generation.sweep.store import SweepStore
from plain_llama import error, our_logits, own_llama, own_logits
from processes import peak_of
from random_models import ARCHITECTURES, WINDOW, random_model


@pytest.fixture(scope="module", params=ARCHITECTURES)
def path(request, tmp_path_factory):
    return random_model(tmp_path_factory.mktemp("model"), "Q8_0", request.param, context=8192)


def test_logits_are_llama_cpps(path):
    prompt, tokens = [5, 6, 7], range(20, 20 + 2 * WINDOW)
    with LanguageModel([path], gpu_layers=0) as model:
        assert check_kernels(model, 4, 1) is None
        ours = our_logits(model, prompt, tokens, batch=5)
    llama = own_llama(path)
    assert error(ours, own_logits(llama, prompt, tokens)) < 0.02
    assert error(ours, own_logits(llama, [5, 6, 8], reversed(tokens))) > 0.5


def test_texts_are_the_same_in_any_batch(path, tmp_path):
    def texts(batch):
        options = {"temperatures": 2, "texts": 9, "length": 60, "allow_end": True, "gpu_layers": 0}
        lexcount.sweep(path, tmp_path / str(batch), batch=batch, threads=1, **options)
        return SweepStore(tmp_path / str(batch)).records()

    assert texts(1) == texts(4) == texts(9)


def test_catching_up_gives_the_bits_that_steps_give(path):
    long, short = (np.random.default_rng(0).integers(300, size=n).tolist() for n in (270, 3))
    with LanguageModel([path], gpu_layers=0) as model, Decoder(model, 3, 300) as decoder:
        decoder.start([[5, 6]] * 3)
        decoder.catch_up([long, short])
        for tokens, logits in zip([long, short, []], decoder.step([9, 9, 9]), strict=True):
            np.testing.assert_array_equal(logits, our_logits(model, [5, 6], [*tokens, 9], 1)[-1])


# A cache is cleared when it is made, so the first tokens show the whole of it.
BEGIN_A_SWEEP = """
import sys, lexcount
def stop(progress):
    if progress.done: sys.exit()
lexcount.sweep(
    *sys.argv[1:], temperatures=1, texts=100, length=8000, memory="200M", threads=1, gpu_layers=0,
    progress=stop,
)
"""


def test_a_sweep_keeps_within_its_memory_and_is_not_refused(path, tmp_path):
    peak, _ = peak_of(sys.executable, "-c", BEGIN_A_SWEEP, path, tmp_path)
    assert peak <= 200 << 20
    assert SweepStore(tmp_path).manifest()["runs"][0]["batch"] >= 4
