"""Own prompts: reading their file, their ids, and sweeps of several."""

import gzip
import json

import lexcount
import pytest
from lexcount.generation.sweep.prompt_file import read_prompts
from plain_llama import own_llama
from random_models import CHAT_TEMPLATE, letters, random_model
from sweeps import rows

SMALL = {"temperatures": [1, 2], "texts": 2, "length": 8, "threads": 1, "gpu_layers": 0}


def chat(**turns):
    return [{"role": role, "content": content} for role, content in turns.items()]


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return random_model(tmp_path_factory.mktemp("chat"), vocabulary=letters(CHAT_TEMPLATE))


@pytest.mark.parametrize(
    ("name", "data", "expected"),
    [
        ("a.txt", "\ufeffÉté \r\n\r\n {x} \r[1] b".encode(), ["Été", "{x}", "[1] b"]),
        ("a.txt", "Été\nb\n".encode("utf-16"), ["Été", "b"]),
        ("a.txt", b"[WP] A door\n", ["[WP] A door"]),
        ("a.txt", b'\n{"prompt": " a\\nb ", "id": 3}', [" a\nb "]),
        ("a.jsonl.gz", gzip.compress(b'{"prompt": "a", "messages": null}\n\n'), ["a"]),
        ("a", b'{"prompt": "a", "system": "b"}', [chat(system="b", user="a")]),
        ("a", json.dumps({"prompt": chat(user="a")}).encode(), [chat(user="a")]),
        ("a", json.dumps({"messages": chat(user=[{"text": "a"}])}).encode(), [chat(user="a")]),
    ],
    ids=range(8),
)
def test_files_are_read_as_people_save_them(tmp_path, name, data, expected):
    (tmp_path / name).write_bytes(data)
    assert read_prompts(tmp_path / name) == expected


@pytest.mark.parametrize(
    ("name", "data", "message"),
    [
        ("a.txt", " \n", "holds no prompt"),
        ("a.txt", "a\n\udce9", "line 2: not UTF-8 text; give its `encoding`"),
        ("a.csv", "prompt\na", "is a table"),
        ("a.txt", '[\n {"prompt": "a"}\n]', "line 1: not valid JSON Lines"),
        ("a.txt", '["a", "b"]', "one JSON object"),
        ("a.txt", '\n{"prompt": "a"}\nb', "line 3: not valid JSON"),
        ("a", '{"text": "a"}', "no field 'prompt' or 'messages' among .'text'"),
        ("a", '{"prompt": " "}', "the prompt is empty"),
        ("a", '{"prompt": 3}', "must be text"),
        ("a", '{"prompt": "\\ud83d"}', "surrogate"),
        ("a", '{"messages": "a"}', "must be a list"),
        ("a", '{"messages": [{"from": "human"}]}', "'role' and 'content'"),
        ("a", json.dumps({"messages": chat(human="a")}), "a role must be one of"),
        ("a", json.dumps({"messages": chat(user="a", assistant="b")}), "last message"),
        ("a", json.dumps({"messages": chat(user=[{"image_url": "a"}])}), "must be text"),
        ("a", json.dumps({"messages": chat(user="a"), "prompt": "a"}), "keep one"),
        pytest.param("a", "a\n" * 100_001, "more than the 100,000", id="many"),
    ],
)
def test_a_bad_file_is_named(tmp_path, name, data, message):
    (tmp_path / name).write_bytes(data.encode(errors="surrogateescape"))
    with pytest.raises(lexcount.InputError, match=message):
        read_prompts(tmp_path / name)


@pytest.mark.parametrize(
    ("options", "first", "second"),
    [
        ({}, "Hello a", "user: I</s>assistant: a</s>user: No</s>assistant:"),
        ({"chat": True}, "user: Hello a</s>assistant:", None),
        ({"system": "Hi"}, "system: Hi</s>user: Hello a</s>assistant:", None),
    ],
)
def test_every_prompt_is_written_at_every_setting(path, tmp_path, options, first, second):
    prompts = ["Hello a", {"messages": chat(user="I", assistant="a") + chat(user="No")}]
    prompts += [{"messages": chat(system="Own", user="a")}, "Hello a"]
    assert lexcount.sweep(path, tmp_path, prompts=prompts, **SMALL, **options).texts == 12
    texts, llama = rows(tmp_path), own_llama(path)
    assert [row["prompt_index"] for row in texts] == [0, 1, 2] * 4
    assert len({row["seed"] for row in texts}) == 12
    for row, text in zip(
        texts, (first, second, "system: Own</s>user: a</s>assistant:"), strict=False
    ):
        assert not text or row["prompt_ids"] == llama.tokenize(text.encode(), special=True)


def test_no_prompt_spells_a_control_token(path, tmp_path):
    said, prompts = [], ["a </s>", {"messages": chat(system="</s>", user="I </s> a")}]
    lexcount.sweep(path, tmp_path, prompts=prompts, say=said.append, **SMALL)
    bare, chatted, *_ = rows(tmp_path)
    assert (bare["prompt_ids"].count(2), chatted["prompt_ids"].count(2)) == (0, 2)
    assert "stays plain text" in said[0]


def test_a_template_that_drops_the_system_message_is_refused(tmp_path):
    path = random_model(tmp_path, vocabulary=letters("{{ messages[-1].content }}"))
    with pytest.raises(lexcount.InputError, match="leaves the system message out"):
        lexcount.sweep(path, tmp_path / "out", system="Hi", **SMALL)


def test_a_text_depends_on_its_own_prompt_alone(path, tmp_path):
    def texts(folder):
        return {
            (row["prompt"], row["temperature"], row["index"]): row["ids"] for row in rows(folder)
        }

    prompts = ["a", "Hello a I! Hello", "I a"]
    lexcount.sweep(path, tmp_path / "whole", prompts=prompts, **SMALL)
    lexcount.sweep(path, tmp_path / "parts", prompts=["I a"], batch=1, **SMALL)
    assert (
        lexcount.sweep(path, tmp_path / "parts", prompts=prompts, batch=3, **SMALL).new_texts == 8
    )
    assert texts(tmp_path / "parts") == texts(tmp_path / "whole")
    for options, message in [
        ({"prompts": ["a", "I a"]}, "the prompt “Hello a I! Hello” is missing or changed"),
        ({}, "3 own prompts, and `prompts` is not given"),
        ({"prompts": prompts, "system": "Hi"}, "`system` was none, not “Hi”. Repeat"),
    ]:
        with pytest.raises(lexcount.InputError, match=message):
            lexcount.sweep(path, tmp_path / "parts", **SMALL, **options)


def test_a_short_book_is_used_whole(path, tmp_path):
    (book := tmp_path / "short.txt").write_text("Hello a I!")
    assert lexcount.sweep(path, tmp_path / "out", prompt=book, **SMALL).texts == 4
    assert rows(tmp_path / "out")[0]["prompt_ids"] == own_llama(path).tokenize(b"Hello a I!")
    with pytest.raises(lexcount.UsageError, match="cannot both be given"):
        lexcount.sweep(path, tmp_path / "both", prompt=book, prompts=["a"], **SMALL)
    book.write_text("\n")
    with pytest.raises(lexcount.InputError, match="holds no text"):
        lexcount.sweep(path, tmp_path / "empty", prompt=book, **SMALL)


def test_a_prompt_too_long_for_the_context_is_named(path, tmp_path):
    with pytest.raises(lexcount.InputError, match=r"for the prompt “I I I .*shorten it"):
        lexcount.sweep(path, tmp_path, prompts=["a", "I " * 600], **SMALL)
