"""The sampler, on SmolLM2's logits, against SciPy and llama.cpp's samplers."""

import ctypes

import numpy as np
import pytest
from lexcount import _core
from lexcount.generation.llama import runtime
from lexcount.generation.llama.decoder import Decoder
from lexcount.generation.sweep.protocol import Sampling
from lexcount.generation.sweep.writer import make_sampler
from scipy import special, stats

PROMPTS = ["The", "Once upon a time there was a", "def main(", "one, two, three, one, two,"]


@pytest.fixture(scope="module")
def cases(model):
    """(prompt's ids, logits), from flat to sharp."""
    prompts = [model.tokenize(prompt) for prompt in PROMPTS]
    with Decoder(model, len(prompts), 16) as decoder:
        return list(zip(prompts, decoder.start(prompts).copy(), strict=True))


def draws(sampler, logits, n):
    return np.array([_core.draw_each([sampler], logits[None])[0] for _ in range(n)])


def chi_squared_p(drawn, probabilities):
    """Tokens are pooled, likeliest first, into bins of about equal weight."""
    order = np.argsort(-probabilities)
    before = np.cumsum(probabilities[order]) - probabilities[order]
    bins = np.empty(len(order), int)
    bins[order] = np.unique(np.minimum(before * 50, 49).astype(int), return_inverse=True)[1]
    expected = np.bincount(bins, probabilities) * len(drawn)
    return stats.chisquare(np.bincount(bins[drawn], minlength=len(expected)), expected).pvalue


@pytest.mark.parametrize("temperature", [0.5, 1.0, 2.5])
def test_draws_follow_the_softmax(cases, temperature):
    logits = cases[1][1]
    drawn = draws(make_sampler(Sampling(temperature=temperature), 1), logits, 8000)
    assert chi_squared_p(drawn, special.softmax(logits.astype(float) / temperature)) > 0.001
    assert chi_squared_p(drawn, special.softmax(logits.astype(float) / temperature / 1.1)) < 1e-6


def test_truncated_draws_follow_the_softmax_of_what_is_kept(cases):
    logits = cases[0][1]
    kept = np.where(logits >= np.sort(logits)[-50], logits.astype(float), -np.inf)
    drawn = draws(make_sampler(Sampling(temperature=0.7, top_k=50), 2), logits, 5000)
    assert np.isfinite(kept[drawn]).all()
    assert chi_squared_p(drawn, special.softmax(kept / 0.7)) > 0.001


def kept_by_llama(sampling, logits, prompt):
    llama = runtime.llama()
    chain = llama.llama_sampler_chain_init(llama.llama_sampler_chain_default_params())
    for step in (
        llama.llama_sampler_init_penalties(len(logits), 64, sampling.repeat_penalty, 0, 0),
        llama.llama_sampler_init_top_k(sampling.top_k),
        llama.llama_sampler_init_top_p(sampling.top_p, 1),
        llama.llama_sampler_init_min_p(sampling.min_p, 1),
        llama.llama_sampler_init_temp(sampling.temperature),
    ):
        llama.llama_sampler_chain_add(chain, step)
    for token in prompt:
        llama.llama_sampler_accept(chain, token)
    table = np.zeros(len(logits), [("id", "i4"), ("logit", "f4"), ("p", "f4")])
    table["id"], table["logit"] = range(len(logits)), logits
    pointer = table.ctypes.data_as(llama.llama_token_data_p)
    array = llama.llama_token_data_array(pointer, len(logits), -1, False)
    llama.llama_sampler_apply(chain, ctypes.byref(array))
    llama.llama_sampler_free(chain)
    return sorted(table["id"][: array.size].tolist())


@pytest.mark.parametrize(
    "settings",
    [
        {},
        *({"top_k": k} for k in (1, 50, 3000, 10**6)),
        *({"top_p": p} for p in (0.01, 0.5, 0.9, 0.95)),
        *({"min_p": p} for p in (1e-4, 0.05, 1)),
        {"top_k": 40, "top_p": 0.95, "min_p": 0.05},
        {"top_p": 0.9, "min_p": 0.01},
        {"top_k": 3, "repeat_penalty": 1.5},
        {"min_p": 0.1, "repeat_penalty": 0.7},
    ],
    ids=str,
)
def test_filters_keep_the_tokens_that_llama_cpp_keeps(cases, settings):
    sampling = Sampling(temperature=1.7, **settings)
    for prompt, logits in cases:
        ours = make_sampler(sampling, 0, prompt=prompt).candidates(logits)
        assert ours == kept_by_llama(sampling, logits, prompt)


def test_the_penalty_forgets_what_has_left_its_window():
    logits, greedy = (
        np.array([5, 4.9, 4.8, 0], np.float32),
        Sampling(temperature=0, repeat_penalty=2),
    )
    assert draws(make_sampler(greedy, 0, repeat_window=1), logits, 4).tolist() == [0, 1, 0, 1]
    assert draws(make_sampler(greedy, 0, repeat_window=2), logits, 4).tolist() == [0, 1, 2, 0]


@pytest.mark.parametrize("temperature", [0, 1e-30, 1, 1e30])
def test_banned_tokens_are_never_drawn(temperature):
    logits = np.array([90, 0, -np.inf, 80, 1], np.float32)
    drawn = draws(make_sampler(Sampling(temperature=temperature), 0, banned=[0, 3]), logits, 200)
    assert set(drawn) == ({4} if temperature < 1 else {1, 4})


def test_threads_change_no_draw_and_the_logits_are_left_as_they_were():
    logits = np.random.default_rng(0).normal(0, 3, (16, 150_000)).astype(np.float32)
    before, sampling = logits.copy(), Sampling(repeat_penalty=1.5)

    def drawn(threads):
        samplers = [make_sampler(sampling, i, [logits[i].argmax()], [3, 3]) for i in range(16)]
        return [_core.draw_each(samplers, logits, threads) for _ in range(3)]

    assert drawn(1) == drawn(4)
    np.testing.assert_array_equal(logits, before)
    logits[9, 9] = np.nan
    with pytest.raises(ValueError, match="not numbers"):
        drawn(4)


def test_entropy_and_surprisal_are_those_of_scipy(cases):
    logits = cases[0][1][:-7]  # no whole number of blocks
    sampler = make_sampler(Sampling(temperature=1.3), 0)
    drawn = draws(sampler, logits, 20)
    expected = []
    for temperature in (1.3, 1):
        p = special.softmax(logits.astype(float) / temperature)
        expected += [20 * stats.entropy(p, base=2), -np.log2(p[drawn]).sum()]
    assert sampler.information() == pytest.approx(expected, rel=1e-5)


@pytest.mark.parametrize("bad", [np.nan, -np.nan, np.inf])
def test_logits_that_are_no_numbers_are_refused(bad):
    with pytest.raises(ValueError, match="not numbers"):
        draws(make_sampler(Sampling(), 0), np.array([1, bad, 2], np.float32), 1)
