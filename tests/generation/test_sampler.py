"""The sampler, on SmolLM2's logits, against SciPy and llama.cpp's samplers."""

import ctypes

import numpy as np
import pytest
from lexcount import _core
from lexcount.generation.llama import runtime
from lexcount.generation.llama.decoder import Decoder
from lexcount.generation.sweep.protocol import Protocol, Sampling
from lexcount.generation.sweep.samplers import make_sampler
from scipy import special, stats

PROMPTS = ["The", "Once upon a time there was a", "def main(", "one, two, three, one, two,"]
PROMPTS += ["He said: a b c d. She said: a b c"]


@pytest.fixture(scope="module")
def cases(model):
    """(prompt's ids, logits), from flat to sharp."""
    prompts = [model.tokenize(prompt) for prompt in PROMPTS]
    with Decoder(model, len(prompts), 32) as decoder:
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


def kept_by_llama(model, sampling, logits, prompt):
    """By the chain that llama.cpp's own programs build, with XTC certain to act."""
    llama, breakers = runtime.llama(), (ctypes.c_char_p * 4)(b"\n", b":", b'"', b"*")
    vocabulary = llama.llama_model_get_vocab(model.handle)
    penalties = sampling.repeat_penalty, sampling.frequency_penalty, sampling.presence_penalty
    chain = llama.llama_sampler_chain_init(llama.llama_sampler_chain_default_params())
    for step in (
        llama.llama_sampler_init_penalties(len(logits), 64, *penalties),
        llama.llama_sampler_init_dry(vocabulary, sampling.dry, 1.75, 2, 64, breakers, 4),
        llama.llama_sampler_init_top_n_sigma(sampling.top_n_sigma),
        llama.llama_sampler_init_top_k(sampling.top_k),
        llama.llama_sampler_init_typical(sampling.typical, 0),
        llama.llama_sampler_init_top_p(sampling.top_p, 0),
        llama.llama_sampler_init_min_p(sampling.min_p, 0),
        llama.llama_sampler_init_xtc(bool(sampling.xtc), 0.1, 0, 0),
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
    first = (ctypes.addressof(array.data.contents) - table.ctypes.data) // table.itemsize
    kept = table[first : first + array.size]
    return sorted(kept["id"][kept["logit"] > -np.inf].tolist())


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
        *({"typical": p} for p in (0.2, 0.9, 0.99)),
        *({"top_n_sigma": n} for n in (0.5, 2)),
        {"xtc": 0.5},
        {"xtc": 1, "min_p": 0.02},
        {"typical": 0.8, "top_k": 2000, "top_p": 0.9, "min_p": 0.01, "xtc": 1},
        {"top_n_sigma": 3, "top_k": 20, "top_p": 0.9},
        {"min_p": 0.02, "dry": 4},
        {"min_p": 0.02, "presence_penalty": 2},
        {"min_p": 0.02, "frequency_penalty": -1.5},
        {"top_n_sigma": 3, "dry": 9, "frequency_penalty": 1, "repeat_penalty": 1.2},
    ],
    ids=str,
)
def test_filters_keep_the_tokens_that_llama_cpp_keeps(model, cases, settings):
    def kept(**settings):
        sampling = Sampling(temperature=1.7, **settings)
        return [make_sampler(sampling, 0, (), p, model=model).candidates(row) for p, row in cases]

    sampling, ours = Sampling(temperature=1.7, **settings), kept(**settings)
    assert ours == [kept_by_llama(model, sampling, logits, prompt) for prompt, logits in cases]
    for axis in settings.keys() & {
        "typical",
        "xtc",
        "dry",
        "presence_penalty",
        "frequency_penalty",
    }:
        assert ours != kept(**{k: v for k, v in settings.items() if k != axis})


def test_typical_is_not_upset_by_tokens_that_cannot_be_drawn(model, cases):
    """llama.cpp's keeps the wrong tokens once any has probability 0."""
    logits, sampling = cases[1][1], Sampling(typical=0.5)
    expected = kept_by_llama(model, sampling, logits, [])
    padded = np.append(logits, np.float32([50, -np.inf, -500]))
    assert make_sampler(sampling, 0, [len(logits)]).candidates(padded) == expected


def test_xtc_acts_as_often_as_it_is_told():
    logits = np.log(np.float32([0.5, 0.3, 0.15, 0.05]))
    drawn = draws(make_sampler(Sampling(xtc=0.3), 0), logits, 4000)
    mixture = 0.7 * np.array([0.5, 0.3, 0.15, 0.05]) + 0.3 * np.array([0, 0, 0.75, 0.25])
    assert stats.chisquare(np.bincount(drawn), 4000 * mixture).pvalue > 0.001


def test_the_penalty_forgets_what_has_left_its_window():
    logits, greedy = (
        np.array([5, 4.9, 4.8, 0], np.float32),
        Sampling(temperature=0, repeat_penalty=2),
    )
    assert draws(
        make_sampler(greedy, 0, protocol=Protocol(9, repeat_window=1)), logits, 4
    ).tolist() == [0, 1, 0, 1]
    assert draws(
        make_sampler(greedy, 0, protocol=Protocol(9, repeat_window=2)), logits, 4
    ).tolist() == [0, 1, 2, 0]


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
