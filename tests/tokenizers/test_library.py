"""Tokenizers that go through the tokenizers library: in pieces where that is safe, else whole."""

import pickle
from unittest import mock

import lexcount
import oracles
import pytest
import vocabularies as v
from lexcount.errors import InputError
from lexcount.tokenizers.hugging_face import RustEncoder
from lexcount.tokenizers.safe_cuts import _DEEPSEEK


@pytest.fixture(autouse=True, scope="module")
def _nothing_is_native():
    """Several of these are, unless a detail such as an added token that strips spaces bars it."""
    with mock.patch("lexcount.tokenizers.hugging_face.subword_recipe", return_value=None):
        yield


def normalizers(*steps):
    steps = [{"type": step} if isinstance(step, str) else step for step in steps]
    return {"type": "Sequence", "normalizers": steps}


def metaspace(prepend, split):
    return {"type": "Metaspace", "replacement": "▁", "prepend_scheme": prepend, "split": split}


def replace(old, new, kind="String"):
    return {"type": "Replace", "pattern": {kind: old}, "content": new}


def marked(pre_tokenizer, normalizer=None, added=()):
    options = {"unk_token": "<unk>", "byte_fallback": True, "fuse_unk": True}
    return v.bpe_json(v.marked_vocabulary(), pre_tokenizer, normalizer, added, **options)


def dense(pre_tokenizer, normalizer=None, added=()):
    return v.bpe_json(v.dense_vocabulary(), pre_tokenizer, normalizer, added)


LLAMA_2 = normalizers({"type": "Prepend", "prepend": "▁"}, replace(" ", "▁"))
TIDY = normalizers(
    "NFKD",
    "StripAccents",
    "Lowercase",
    "Nmt",
    replace("''", '"'),
    {"type": "Strip", "strip_left": False, "strip_right": True},
    replace(" {2,}", "▁", "Regex"),
)
ADDED = [v.added_token("<m>"), v.added_token("the 1"), v.added_token("(r)", rstrip=True)]
ADDED += [v.added_token("<l>", lstrip=True), v.added_token("<n>", normalized=True)]
DEEPSEEK = v.byte_level(*map(v.split, [r"\p{N}{1,3}", "[一-龥぀-ゟ゠-ヿ]+", _DEEPSEEK]))

IN_PIECES = {
    "llama 2": lambda added: marked(None, LLAMA_2, added),
    "gemma": lambda added: marked(None, replace(" ", "▁"), added),
    "mistral": lambda added: marked(metaspace("first", False), None, added),
    "metaspace": lambda added: marked(metaspace("always", True), TIDY, added),
    "no prefix": lambda added: marked(metaspace("never", True), normalizers("NFKC"), added),
    "whitespace": lambda added: marked({"type": "Whitespace"}, normalizers("NFD"), added),
    "prefix space": lambda added: dense(v.BYTE_LEVEL | {"add_prefix_space": True}, None, added),
    "nfkc": lambda added: dense(v.BYTE_LEVEL, normalizers("NFKC", "Lowercase"), added),
    "deepseek": lambda added: dense(DEEPSEEK, normalizers(), added),
}
WHOLE = {
    "no pattern": lambda: dense(v.byte_level()),
    "unknown pattern": lambda: dense(v.byte_level(v.split(r"\w+ \w+"))),
    "replacing a space": lambda: dense(v.BYTE_LEVEL, replace("e a", "x")),
    "stripping": lambda: dense(
        v.BYTE_LEVEL, {"type": "Strip", "strip_left": True, "strip_right": True}
    ),
}


def pieces_seen(tokenizer, text):
    encode = RustEncoder.__call__
    with mock.patch.object(RustEncoder, "__call__", autospec=True, side_effect=encode) as spy:
        lexcount.count_texts([text], tokenizer=tokenizer)
    return [piece.strip() for call in spy.call_args_list for piece in call.args[1]]


@pytest.mark.parametrize("added", [[], ADDED], ids=["plain", "added"])
@pytest.mark.parametrize("name", IN_PIECES)
def test_each_distinct_piece_once(tmp_path, name, added):
    file = v.saved_json(tmp_path, IN_PIECES[name](added))
    tokenizer = lexcount.load_tokenizer(file)
    assert tokenizer.info.path == "tokenizers"
    assert pieces_seen(tokenizer, "sad " + "ada dad " * 10 + "ada") == ["sad", "ada", "dad"]
    texts = v.hard_texts(extra=[token["content"] for token in ADDED] + ["▁", "> a", "\u037a "])
    v.assert_same_ids(tokenizer, v.tokenizers_ids(file), texts, kernels=[""])


@pytest.mark.parametrize("name", WHOLE)
def test_whole_documents(tmp_path, name):
    file = v.saved_json(tmp_path, WHOLE[name]())
    tokenizer = lexcount.load_tokenizer(file)
    assert tokenizer.find_cut(b"one two\nthree four", 1) == -1
    v.assert_same_ids(tokenizer, v.tokenizers_ids(file), v.hard_texts(40, ["e a"]), kernels=[""])


@pytest.mark.parametrize("name", ["llama 2", "metaspace"])
@pytest.mark.parametrize("ending", ["end", "end ", "end\r\n"])
def test_a_file_is_one_document(tmp_path, name, ending):
    file = v.saved_json(tmp_path, IN_PIECES[name]([]))
    tokenizer, path = lexcount.load_tokenizer(file), tmp_path / "text.txt"
    text = " ada sat,  and\r\nthe dad é ate 中 the\n\nlast " * 5 + "a" * 30 + ending
    path.write_bytes(b"\xef\xbb\xbf" + text.encode())
    expected = oracles.table(v.tokenizers_ids(file)(text.replace("\r\n", "\n")))
    for chunk_bytes in (1, 2, 7, 1000):
        with oracles.tuned(chunk_bytes=chunk_bytes):
            for strip in (False, True):
                counts = lexcount.count(path, tokenizer=tokenizer, strip_gutenberg=strip)
                assert (oracles.rows(counts), counts.n_documents) == (expected, 1)


@pytest.fixture(scope="module")
def bert():
    return lexcount.load_tokenizer(v.hub_file("google-bert/bert-base-uncased"))


def test_groups_lists_and_documents(tmp_path, bert):
    path = tmp_path / "rows.jsonl"
    rows = ['{"g": "x", "text": ["un", "able"]}', '{"g": "y", "text": "Unaffable"}']
    path.write_text("\n".join([*rows, '{"g": "x", "text": "un un"}']))
    groups = lexcount.count(path, tokenizer=bert, by="g", documents=True)
    assert groups["x"].most_common() == [("un", 3), ("able", 1)]
    assert groups["x"].document_tokens.tolist() == [2, 2]
    assert groups["y"].types() == ["una", "##ffa", "##ble"]
    assert groups["y"].n_bytes == 9
    assert lexcount.read(path, tokenizer=bert, limit=3).counts.types() == ["un", "able", "una"]


def test_invalid_utf8_is_located_and_forgotten(tmp_path, bert):
    path = tmp_path / "bad.txt"
    path.write_bytes(b"some new \xff words")
    with pytest.raises(InputError, match=r"bad\.txt.* 9"):
        lexcount.count(path, tokenizer=bert, threads=1)
    path.write_bytes(b"some new words")
    assert lexcount.count(path, tokenizer=bert, threads=1).types() == ["some", "new", "words"]


def test_text_that_holds_the_divider(tmp_path):
    file = v.saved_json(tmp_path, IN_PIECES["llama 2"]([]))
    v.assert_same_ids(file, v.tokenizers_ids(file), ["a\U0010fffeb c", "\U0010fffe"], kernels=[""])


def test_pickling(bert):
    copy = pickle.loads(pickle.dumps(bert))
    assert copy.info == bert.info
    assert lexcount.count_texts(["Hello"], tokenizer=copy).ids.tolist() == [7592]


@pytest.mark.slow
def test_a_file_with_no_cut_may_be_large(tmp_path):
    path = tmp_path / "text.txt"
    path.write_text(("a" * 999 + " ") * 100_000 + "b")
    assert lexcount.count(path, tokenizer="regex:^a|b$").types() == ["a", "b"]
