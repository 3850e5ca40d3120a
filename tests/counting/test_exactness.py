"""Every count and first position equals the oracle's, however the engine is set up."""

import random

import lexcount
import oracles
import pytest
import reference
import unicodedata2 as ucd
from lexcount import _core
from oracles import random_text, rows, table, tuned

ORACLES = {
    "tekken": oracles.tekken,
    "words": oracles.words,
    "whitespace": lambda text: oracles.normalised(text).split(),
    "characters": lambda text: list(oracles.normalised(text)),
}
BOOKS = ["en-alice", "en-beagle", "en-moby-dick", "en-tom-sawyer", "en-ulysses", "en-war-and-peace"]
BOOKS += ["en-tom-sawyer-utf8", "en-moby-dick-utf8", "en-critique-of-pure-reason", "es-iliada"]
BOOKS += ["fr-iliade", "de-tom-sawyer", "de-kritik-der-reinen-vernunft", "ru-voyna-i-mir-1"]
UNSPACED_BOOKS = ["zh-hongloumeng", "ja-wagahai-wa-neko"]


def texts_for(tokenizer, seeds, length=300):
    return [random_text(seed, length, unspaced=tokenizer != "words") for seed in seeds]


def tokens_of(tokenizer, texts):
    return [token for text in texts for token in ORACLES[tokenizer](text)]


def sequence(text):
    types = text.counts.types()
    return [types[r] for r in text.ranks.tolist()] if text.counts.ids is None else text.ids.tolist()


@pytest.mark.parametrize("kernel", _core.kernels())
@pytest.mark.parametrize("tokenizer", ORACLES)
def test_random_text(tokenizer, kernel):
    texts = texts_for(tokenizer, range(1500), 150)
    with tuned(kernel=kernel):
        counts = lexcount.count_texts(texts, tokenizer=tokenizer)
        read = lexcount.read_texts(texts, tokenizer=tokenizer)
    found, offsets = sequence(read), read.document_offsets
    for text, start, stop in zip(texts, offsets, offsets[1:], strict=False):
        assert found[start:stop] == ORACLES[tokenizer](text), ascii(text)
    assert rows(counts) == table(found)


@pytest.mark.parametrize("tokenizer", ORACLES)
def test_no_token_spans_two_documents(tokenizer):
    whole = "".join(texts_for(tokenizer, range(150), 100))
    texts = [whole[start : start + 1 + start % 6] for start in range(0, len(whole), 5)] + [""]
    counts = lexcount.count_texts(texts, tokenizer=tokenizer)
    assert rows(counts) == table(tokens_of(tokenizer, texts))
    assert (counts.n_documents, counts.n_bytes) == (len(texts), len("".join(texts).encode()))


@pytest.mark.parametrize(
    "sizes",
    [
        {"chunk_bytes": 1},
        {"chunk_bytes": 61, "window_bytes": 5},
        {"window_bytes": 1},
        {"chunk_bytes": 500, "window_bytes": 57, "cache_bytes": 0},
        {
            "chunk_bytes": 999,
            "cache_bytes": 4000,
            "held_bytes": 0,
            "working_bytes": 300,
            "table_bytes": 0,
        },
    ],
    ids=lambda sizes: ",".join(f"{name[:-6]}={size}" for name, size in sizes.items()),
)
@pytest.mark.parametrize("threads", [1, 5])
@pytest.mark.parametrize("tokenizer", ORACLES)
def test_sizes_and_threads_change_nothing(tmp_path, tokenizer, threads, sizes):
    seeds = range(8 if sizes.get("chunk_bytes") == 1 else 200)
    path = tmp_path / "text.txt"
    path.write_bytes(
        ("Text " * 3 + "".join(texts_for(tokenizer, seeds, 40)).replace("\0", "")).encode()
    )
    expected = ORACLES[tokenizer](path.read_text("utf-8"))
    with tuned(threads=threads, **sizes):
        counts, text = lexcount.count_and_read(path, tokenizer=tokenizer, strip_gutenberg=False)
    assert rows(counts) == table(expected)
    assert sequence(text) == expected


@pytest.mark.parametrize("tokenizer", ["tekken", "whitespace", "characters"])
def test_every_character(tokenizer):
    """Python's own lower-casing predates Unicode 16, so this leaves case alone."""
    chars = [c for c in map(chr, range(0x110000)) if ucd.category(c) not in ("Cs", "Co", "Cn")]
    if tokenizer == "tekken":
        text = "".join(f"a{c}A{c}b {c}1{c}!" for c in chars if not "\U00020100" < c < "\U00032300")
        expected = oracles.tekken(text)
    else:
        text = " ".join(f"{c}{ucd.normalize('NFD', c)}\u0323" for c in chars)
        text, split = text, str.split if tokenizer == "whitespace" else list
        expected = split(oracles.normalised(text, keep_case=True))
    counts = lexcount.count_texts([text], tokenizer=tokenizer, keep_case=tokenizer != "tekken")
    assert rows(counts) == table(expected)


def test_lower_case_of_every_character():
    import unicodedata

    chars = [
        c for c in map(chr, range(0x20000)) if unicodedata.category(c) not in ("Cs", "Co", "Cn")
    ]
    # U+1171E stopped being a non-spacing mark in Unicode 16.
    text = " ".join(f"{c} aΣ{c}a {c}Σ" for c in chars if c != "\U0001171e")
    counts = lexcount.count_texts([text], tokenizer="whitespace")
    assert rows(counts) == table(oracles.normalised(text).split())
    assert lexcount.count_texts(["\ua7cb \U00010d50"]).types() == ["\u0264", "\U00010d70"]


@pytest.mark.parametrize("book", BOOKS + UNSPACED_BOOKS)
def test_reference_books(book):
    path, encoding = reference.book_path(book), reference.book_encodings()[book]
    expected = reference.expected()["books"].get(book, {})
    for tokenizer in ["tekken"] + ["words"] * (book in BOOKS):
        counts = lexcount.count(path, tokenizer=tokenizer, encoding=encoding, strip_gutenberg=True)
        assert rows(counts) == table(ORACLES[tokenizer](reference.book(book)))
        key = "ascii_words" if tokenizer == "words" and encoding == "ascii" else tokenizer
        if key in expected:
            assert (counts.n_tokens, counts.n_types) == (expected[key]["N"], expected[key]["V"])


@pytest.mark.parametrize("word", ["a\xad\r\n'b", "«a»—b…„c“", "א”ב a”b", "a–\u0301b"])
def test_a_word_at_every_place_in_a_block(word):
    texts = [f"{' ' * lead}{word} c" for lead in range(120)]
    read = lexcount.read_texts(texts, raw=True)
    assert sequence(read) == [found for text in texts for found in oracles.words(text)]


@pytest.mark.parametrize("kernel", _core.kernels())
def test_pieces_that_differ_only_late_or_in_size(kernel):
    """A small table holds pieces of up to twelve bytes, once a window has some thousands."""
    rng = random.Random(0)
    pieces = ["a" * n + last for n in range(20) for last in ("a", "b", "\0", "\0\0")]
    pieces += ["".join(rng.choices("ab\0", k=rng.randrange(1, 15))) for _ in range(20_000)]
    chosen = rng.choices(pieces[:80], k=40_000) + rng.choices(pieces, k=40_000)
    rng.shuffle(chosen)
    with tuned(kernel=kernel):
        counts = lexcount.count_texts([" ".join(chosen)], tokenizer="whitespace")
    assert rows(counts) == table(chosen)


@pytest.mark.parametrize("times", [2**24, 2**24 + 1])
def test_a_piece_whose_narrow_count_wraps(times):
    counts = lexcount.count_texts(["b " + "a " * times + "c"], threads=1)
    assert counts.most_common() == [("a", times), ("b", 1), ("c", 1)]
    assert counts.first_positions.tolist() == [1, 0, times + 1]


@pytest.mark.parametrize("length", [127, 128, 129, 256, 700])
def test_positions_after_a_piece_of_many_tokens(length):
    text = "".join(f"{'é' * (length - 1)} {letter} " for letter in "abc") * 2 + "d"
    assert rows(lexcount.count_texts([text], tokenizer="characters")) == table(list(text))
