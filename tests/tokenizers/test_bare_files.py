"""vocab.txt, vocab.json with merges.txt, and rank files, which do not say how text is split."""

import base64
import json
import shutil

import lexcount
import pytest
import subword_vocabularies as s
import vocabularies as v
from lexcount.errors import InputError
from lexcount.tokenizers.rules import QWEN2, RULES

BERT, GPT2 = "google-bert/bert-base-uncased", "openai-community/gpt2"


def identity(tokenizer):
    return lexcount.load_tokenizer(tokenizer).info.identity


def types(text, tokenizer):
    return lexcount.count_texts([text], tokenizer=tokenizer).types()


def copied(folder, repository, *names):
    return [shutil.copy(v.hub_file(repository, name), folder / name) for name in names]


def test_berts_vocab_txt_is_its_tokenizer_json(tmp_path):
    (file,), expected = copied(tmp_path, BERT, "vocab.txt"), identity(v.hub_file(BERT))
    with pytest.raises(InputError, match=f"write uncased:{file} if it does, or cased:{file} if"):
        identity(file)
    assert identity(f"uncased:{file}") == expected != identity(f"cased:{file}")
    copied(tmp_path, BERT, "tokenizer_config.json")
    assert identity(tmp_path) == expected


@pytest.mark.parametrize(("encoding", "newline"), [("utf-8", "\n"), ("utf-8-sig", "\r\n")])
def test_the_settings_beside_a_vocab_txt(tmp_path, encoding, newline):
    file, settings = tmp_path / "vocab.txt", tmp_path / "tokenizer_config.json"
    file.write_text("?!\n\u2028\n\ne\nE\né\n##e\n中\n##中\n", encoding, newline=newline)
    for changes, expected in [
        ({}, ["e", "中"]),
        ({"do_lower_case": False}, ["E", "?!", "中"]),
        ({"strip_accents": False}, ["e", "é", "中"]),
        ({"tokenize_chinese_chars": False}, ["e", "##中"]),
        ({"added_tokens_decoder": {"8": {"content": "E É"}}}, ["E É", "中"]),
    ]:
        options = {"do_lower_case": True, "unk_token": {"content": "?!"}} | changes
        settings.write_text(json.dumps(options), encoding)
        assert types("E É中", file) == expected
    assert lexcount.count_texts(["e"], tokenizer=file).ids.tolist() == [3]

    settings.write_text('{"unk_token": "?!", "tokenizer_class": "BertJapaneseTokenizer"}')
    with pytest.raises(InputError, match="cannot follow its tokenizer_class"):
        identity(file)
    settings.write_text("{}", "utf-16")
    with pytest.raises(InputError, match=r"tokenizer_config\.json beside it is not UTF-8"):
        identity(file)
    settings.write_text('{"unk_token": "?!", "added_tokens_decoder": {"99": {"content": "x"}}}')
    with pytest.raises(InputError, match="do not follow on"):
        identity(f"cased:{file}")
    with pytest.raises(InputError, match="write one of cased, uncased"):
        identity(f"bert:{file}")
    settings.write_text("[")
    with pytest.raises(InputError, match="beside it is damaged"):
        identity(file)


def test_gpt2s_vocab_json_is_its_tokenizer_json(tmp_path):
    (file,) = copied(tmp_path, GPT2, "vocab.json")
    with pytest.raises(InputError, match=r"needs its merges\.txt"):
        identity(file)
    (merges,) = copied(tmp_path, GPT2, "merges.txt")
    assert identity(tmp_path) == identity(v.hub_file(GPT2))
    with pytest.raises(InputError, match=r"name the vocab\.json"):
        identity(merges)
    lines = merges.read_bytes().splitlines(keepends=True)
    for kept in 0, 20_000, -1:
        merges.write_bytes(b"".join(lines[:kept]))
        with pytest.raises(InputError, match="cut short"):
            identity(f"gpt2:{file}")


def test_other_merges_need_a_family(tmp_path):
    tokens, merges = v.dense_vocabulary()
    file = tmp_path / "vocab.json"
    file.write_text(json.dumps({token: number for number, token in enumerate(tokens)}))
    (tmp_path / "merges.txt").write_text("".join(f"{a} {b}\r\n" for a, b in merges), "utf-8")
    with pytest.raises(InputError, match=f"write FAMILY:{file}, .*gpt2, cl100k"):
        identity(file)
    pattern = next(pattern for pattern, rule in RULES.items() if rule == QWEN2)
    described = v.bpe_json((tokens, merges), v.byte_level(v.split(pattern)), {"type": "NFC"})
    assert identity(f"qwen2:{file}") == identity(v.saved_json(tmp_path, described))
    (tmp_path / "tokenizer_config.json").write_text('{"tokenizer_class": "Qwen2Tokenizer"}')
    assert identity(file) == identity(tmp_path / "tokenizer.json")
    (tmp_path / "added_tokens.json").write_text(json.dumps({"\t\t\t": len(tokens)}))
    assert types("a\t\t\t", file) == ["a", "\t\t\t"]


def test_published_rank_files_are_known():
    file = v.packaged(*v.RANK_FILES["llama3"][:2])
    assert identity(file) == identity(v.encoding("llama3"))


@pytest.mark.parametrize(
    ("family", "name"), [("gpt2", "r50k_base"), ("cl100k", "cl100k_base"), ("o200k", "o200k_base")]
)
def test_other_rank_files_need_a_family(tmp_path, family, name):
    ranks, file = v.dense_ranks(), tmp_path / "mine.tiktoken"
    lines = [b"%s %d\r\n" % (base64.b64encode(token), rank) for token, rank in ranks.items()]
    file.write_bytes(b"".join(lines) + b"\n")
    for named in file, f"cased:{file}":
        with pytest.raises(InputError, match=f"write FAMILY:{file},"):
            identity(named)
    judge = v.new_encoding(v.openai_pattern(name), ranks).encode_ordinary
    v.assert_same_ids(lexcount.load_tokenizer(f"{family}:{file}"), judge, v.hard_texts(20), [""])
    file.write_bytes(b"".join(lines)[:-8])
    with pytest.raises(InputError, match=f"line {len(lines):,} is not"):
        identity(f"{family}:{file}")


def test_a_family_is_never_ignored(tmp_path):
    with pytest.raises(InputError, match="leave out gpt2:"):
        identity(f"gpt2:{s.mistral_file()}")
    (tmp_path / "book.txt").write_text("Call me Ishmael.")
    with pytest.raises(InputError, match="neither GGUF"):
        identity(f"cased:{tmp_path}/book.txt")


def test_a_repository_with_no_tokenizer_json(monkeypatch):
    import huggingface_hub as hub

    def download(repository, name, revision):
        if name not in ("vocab.txt", "tokenizer_config.json"):
            raise hub.errors.EntryNotFoundError("404")
        return asked.append(name) or str(files[name])

    files = {name: v.hub_file(BERT, name) for name in ("vocab.txt", "tokenizer_config.json")}
    expected, asked = identity(v.hub_file(BERT)), []
    monkeypatch.setattr(hub, "hf_hub_download", download)
    assert identity(f"hf:{BERT}") == expected
    assert asked == list(files)
