"""`regex:PATTERN` against the regex package on the whole normalised text."""

import pickle

import lexcount
import oracles
import pytest
import regex
import vocabularies as v
from lexcount.errors import InputError, UsageError

BY_WORD = [r"\w+", r"[A-Z]\w*", r"(\w)\1*", r"\b\p{L}{2,3}\b", r"\d*", r"(?<!')[^\s.]+(?=\S)|'"]
BY_LINE = [r"\w+ \w+", r"[^\r\n]{1,5}", r"[\w ]+"]
BY_SPACE = [r"[^ ]+"]
WHOLE = [r".+", r"^\w+|\w$", r"(?m)^.", r"\w\s+\w", r"\X", r"(?V1)[\w--\d]+", r"\w(?!\W)", r"\G.."]


def matches(pattern, text, keep_case=False):
    flags = 0 if keep_case else regex.IGNORECASE
    found = regex.finditer(pattern, oracles.normalised(text, keep_case), flags)
    return [match[0] for match in found if match[0]]


@pytest.mark.parametrize("keep_case", [False, True])
@pytest.mark.parametrize("pattern", BY_WORD + BY_LINE + BY_SPACE + WHOLE)
def test_random_text(pattern, keep_case):
    texts = v.hard_texts(30)
    expected = [matches(pattern, text, keep_case) for text in texts]
    tokenizer = lexcount.load_tokenizer(f"regex:{pattern}", keep_case=keep_case)
    assert (tokenizer.find_cut(b"one two\nthree four", 1) == -1) == (pattern in WHOLE)
    for sizes in ({}, {"window_bytes": 1, "cache_bytes": 5000, "chunk_bytes": 61}):
        with oracles.tuned(**sizes):
            counts = lexcount.count_texts(texts, tokenizer=tokenizer, documents=True)
        assert oracles.rows(counts) == oracles.table([token for row in expected for token in row])
        assert counts.document_tokens.tolist() == [len(row) for row in expected]


@pytest.mark.parametrize("pattern", [BY_WORD[0], BY_LINE[0], BY_SPACE[0], WHOLE[1]])
def test_a_file_in_order(tmp_path, pattern):
    text, path = "It’s ÉTÉ here\r\nand the\u0301re,\r\n\r\nso to say " * 4, tmp_path / "text.txt"
    path.write_bytes(text.encode())
    tokenizer = pickle.loads(pickle.dumps(lexcount.load_tokenizer(f"regex:{pattern}")))
    with oracles.tuned(chunk_bytes=1):
        read = lexcount.read(path, tokenizer=tokenizer, strip_gutenberg=False)
    types = read.counts.types()
    assert [types[rank] for rank in read.ranks] == matches(pattern, text.replace("\r\n", "\n"))
    path.write_bytes(b"one tw\xffo")
    with pytest.raises(InputError, match=r"text\.txt.* 6"):
        lexcount.count(path, tokenizer=tokenizer)


@pytest.mark.parametrize(
    "pattern",
    ["", "(", "[a", r"\p{Nonsense}", "a{9999999999}", "(a{9000}){9000}", "(?r)a", "(" * 5000],
)
def test_bad_patterns(pattern):
    with pytest.raises(UsageError, match="pattern") as caught:
        lexcount.load_tokenizer(f"regex:{pattern}")
    assert "\n" not in str(caught.value)


@pytest.mark.parametrize("pattern", [r"(a|aa)+\1\1b", r"(a|aa)+\1\1$"])
def test_a_catastrophic_pattern_gives_up(monkeypatch, pattern):
    monkeypatch.setattr("lexcount.tokenizers.patterns.GRACE_SECONDS", 0.1)
    with pytest.raises(InputError, match="backtracks"):
        lexcount.count_texts(["a" * 200 + "!b"], tokenizer=f"regex:{pattern}")


def test_case_is_part_of_the_identity():
    lowered = lexcount.load_tokenizer(r"regex:\w+")
    assert (
        lowered.info.identity != lexcount.load_tokenizer(r"regex:\w+", keep_case=True).info.identity
    )
    with pytest.raises(UsageError, match="keep_case"):
        lexcount.count_texts(["A"], tokenizer=lowered, keep_case=True)
