import gc
import json
import warnings
import weakref

import lexcount
import numpy as np
import pytest
import reference
from lexcount import Text
from lexcount.parallel import using_threads

LAWS = ["menzerath", "recurrence", "correlation", "entropy", "information", "taylor", "network"]
RNG = np.random.default_rng(0)
POOR = {
    "empty": lambda: Text.from_tokens([]),
    "ten tokens": lambda: Text.from_tokens("a b c d e f g h i a".split()),  # noqa: SIM905
    "one type": lambda: Text.from_tokens(["a"] * 5000),
    "all but one": lambda: Text.from_tokens(["a"] * 5000 + ["b"]),
    "two in turn": lambda: Text.from_tokens(["a", "b"] * 2500),
    "two runs": lambda: Text.from_tokens(["a"] * 2500 + ["b"] * 2500),
    "loop": lambda: Text.from_tokens([f"w{i * i}" for i in range(50)] * 200),
    "all different": lambda: Text.from_tokens(f"w{i}" for i in range(5000)),
    "noise": lambda: Text.from_ids(RNG.integers(3000, size=5000)),
    "one token a document": lambda: Text.from_ids(RNG.zipf(1.5, 5000), np.arange(5001)),
    "empty documents": lambda: Text.from_ids(
        RNG.zipf(1.5, 5000), np.repeat(np.arange(0, 5001, 50), 2)
    ),
    "no letters": lambda: Text.from_tokens(map(str, RNG.zipf(1.5, 5000))),
    "empty tokens": lambda: Text.from_tokens(RNG.choice(["", " ", "\n"], 5000).tolist()),
}


@pytest.mark.parametrize("law", LAWS)
@pytest.mark.parametrize("name", POOR)
def test_poor_input_gives_a_result_or_a_reason(name, law):
    with warnings.catch_warnings():
        warnings.simplefilter("error", RuntimeWarning)
        try:
            result = getattr(lexcount, law)(POOR[name]())
        except lexcount.UnsupportedError as error:
            assert str(error)
        else:
            assert name not in ("empty", "ten tokens", "one type")
            json.dumps(result.to_dict(), allow_nan=False)
            assert "nan" not in repr(result).split()


@pytest.mark.parametrize("law", LAWS)
def test_results_are_seeded_described_and_drawn(moby, law):
    from matplotlib.figure import Figure

    results = []
    for threads in 1, 3:
        with using_threads(threads):
            results.append(getattr(lexcount, law)(moby.stretch(0, 40_000), seed=3))
    assert results[0].to_dict() == results[1].to_dict()
    section = results[0].section()
    assert section.verdict.endswith(".") and section.explanation and section.figures
    assert results[0].plot(Figure().subplots()).has_data()


@pytest.mark.parametrize("law", ["recurrence", "correlation", "entropy", "information", "network"])
def test_counts_have_no_order(moby, law):
    with pytest.raises(lexcount.LexcountError, match="order"):
        getattr(lexcount, law)(moby.counts)


def test_the_index_does_not_keep_a_text_alive(moby):
    text = moby.stretch(0, 5000)
    lexcount.taylor(text)
    ranks = weakref.ref(text.ranks)
    del text
    gc.collect()
    assert ranks() is None


@pytest.mark.parametrize("book, tokenizer", [("en-alice", "tekken"), ("zh-hongloumeng", "words")])
def test_every_law_runs_on_model_tokens_and_on_chinese(book, tokenizer):
    text = lexcount.read_texts([reference.book(book)[:150_000]], tokenizer=tokenizer)
    results = {law: getattr(lexcount, law)(text) for law in LAWS}
    assert results["menzerath"].level == ("words" if book == "en-alice" else "sentences")
    assert results["taylor"].alpha > 0.53 > results["taylor"].shuffled_alpha
    if tokenizer == "tekken":
        assert lexcount.recurrence(text, "Alice", replicas=9).word == " Alice"
