"""Logits from llama-cpp-python's own class, one text alone, and ours to set beside them."""

import numpy as np
from lexcount.generation.llama import runtime
from lexcount.generation.llama.decoder import Decoder


def own_llama(path, **options):
    threads = {"n_threads": 1, "n_threads_batch": 1}
    return runtime.llama().Llama(str(path), n_ctx=512, verbose=False, **threads, **options)


def own_logits(llama, prompt, tokens):
    """After the prompt and after each further token."""
    llama.reset()
    llama._ctx.kv_cache_clear()  # a recurrent state outlives the reset
    rows = []
    for part in (prompt, *([token] for token in tokens)):
        llama.eval(part)
        logits = runtime.llama().llama_get_logits_ith(llama.ctx, -1)
        rows.append(np.ctypeslib.as_array(logits, (llama.n_vocab(),)).copy())
    return np.array(rows)


def our_logits(model, prompt, tokens, batch, threads=1):
    """The same, for the last text of a batch whose others differ."""
    prompts = [[i + 1] * min(len(prompt), 2) for i in range(batch - 1)] + [prompt]
    with Decoder(model, batch, len(prompt) + len(tokens), threads) as decoder:
        first = decoder.start(prompts)[-1].copy()
        later = [decoder.step([*range(batch - 1), token])[-1].copy() for token in tokens]
    return np.array([first, *later])


def error(ours, theirs):
    """The mean difference, as a share of the spread of their logits."""
    return np.abs(ours - theirs).mean() / theirs.std()
