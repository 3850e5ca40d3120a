"""Sweeps of SmolLM2: the protocol, reproducibility, and surviving a kill."""

import base64
import json
import re
import signal
import subprocess
import sys
import time

import lexcount
import pytest
import reference
from lexcount.generation.llama.model import LanguageModel
from random_models import random_model
from sweeps import rows

SMALL = {"temperatures": "0.8,1.6", "texts": 3, "length": 12, "gpu_layers": 0}


def lexcount_command(*arguments):
    return [sys.executable, "-m", "lexcount", *map(str, arguments)]


@pytest.fixture(scope="module")
def plain(base_path, tmp_path_factory):
    folder = tmp_path_factory.mktemp("plain")
    lexcount.sweep(base_path, folder, threads=1, **SMALL)
    return folder


def test_texts_follow_the_protocol(plain, model):
    texts = rows(plain)
    assert [(t["temperature"], t["index"]) for t in texts] == [
        (temperature, index) for temperature in (0.8, 1.6) for index in range(3)
    ]
    assert len({tuple(text["prompt_ids"]) for text in texts}) == 6
    for text in texts:
        assert (len(text["prompt_ids"]), len(text["ids"])) == (1, 12)
        assert base64.b64decode(text["bytes"]) == model.spell(text["ids"])
        assert (text["top_k"], text["top_p"], text["min_p"], text["repeat_penalty"]) == (0, 1, 0, 1)
    assert max(t["entropy"] for t in texts[:3]) < min(t["entropy"] for t in texts[3:])


def test_the_report_and_the_counter_read_a_sweep(plain):
    (curve,) = lexcount.report_sweeps(plain).to_dict()["sweeps"]
    assert [(point["temperature"], point["texts"]) for point in curve["temperatures"]] == [
        (0.8, 3),
        (1.6, 3),
    ]
    assert curve["temperatures"][0]["entropy"] == pytest.approx(
        sum(text["entropy"] for text in rows(plain)[:3]) / 3
    )
    assert lexcount.count(plain / "texts.jsonl").n_documents == 6


@pytest.mark.parametrize(("batch", "workers"), [(1, 1), (2, 3), (4, 2)])
def test_a_seed_gives_the_same_texts_in_any_layout(plain, base_path, tmp_path, batch, workers):
    lexcount.sweep(base_path, tmp_path, batch=batch, workers=workers, threads=1, **SMALL)
    assert rows(tmp_path) == rows(plain)


def test_another_seed_gives_other_texts(plain, base_path, tmp_path):
    lexcount.sweep(base_path, tmp_path, seed=1, threads=1, **SMALL)
    assert all(a["ids"] != b["ids"] for a, b in zip(rows(tmp_path), rows(plain), strict=True))


@pytest.mark.skipif(sys.platform == "win32", reason="sends POSIX signals")
@pytest.mark.parametrize(("name", "status"), [("SIGKILL", -9), ("SIGINT", 130)])
def test_an_interrupted_sweep_resumes_to_the_same_texts(plain, base_path, tmp_path, name, status):
    options = ["--temperatures", "0.8,1.6", "--length", 12, "--gpu-layers", 0, "--threads", 1]
    command = lexcount_command("sweep", base_path, "-o", tmp_path, *options)
    texts = tmp_path / "texts.jsonl"
    with subprocess.Popen(
        [*command, "--texts", "500", "--batch", "1"],
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        while process.poll() is None and not (texts.exists() and b"\n" in texts.read_bytes()):
            time.sleep(0.01)
        finished = texts.read_bytes().rpartition(b"\n")[0]
        process.send_signal(getattr(signal, name))
        assert b"Traceback" not in process.stderr.read()
    assert process.returncode == status
    resumed = subprocess.run([*command, "--texts", "3", "--json"], capture_output=True, check=True)
    assert json.loads(resumed.stdout)["new_texts"] < 6
    assert texts.read_bytes().startswith(finished)
    assert [row for row in rows(tmp_path) if row["index"] < 3] == rows(plain)


def test_a_book_prompt_is_one_stretch_however_the_book_was_saved(base_path, model, tmp_path):
    book = reference.book("en-tom-sawyer")
    (tmp_path / "windows.txt").write_bytes(book.replace("\n", "\r\n").encode("utf-16"))
    (tmp_path / "plain.txt").write_bytes(book.encode())
    options = SMALL | {"prompt_tokens": 60, "length": 3, "threads": 1}
    lexcount.sweep(base_path, tmp_path / "out", prompt=tmp_path / "plain.txt", **options)
    (prompt,) = {tuple(text["prompt_ids"]) for text in rows(tmp_path / "out")}
    assert len(prompt) == 60
    assert book.index(model.spell(prompt).decode()) > 1000
    again = lexcount.sweep(base_path, tmp_path / "out", prompt=tmp_path / "windows.txt", **options)
    assert again.new_texts == 0
    with pytest.raises(lexcount.InputError, match="the prompt was 60 tokens of plain"):
        lexcount.sweep(base_path, tmp_path / "out", **options)


def test_chat_answers_end_only_when_allowed(instruct_path, tmp_path):
    (tmp_path / "hello.txt").write_text("Hello!")
    options = {"prompt": tmp_path / "hello.txt", "prompt_tokens": 2, "chat": True, "threads": 1}
    options |= SMALL | {"temperatures": 0.7, "texts": 5, "length": 30}
    lexcount.sweep(instruct_path, tmp_path / "banned", **options)
    lexcount.sweep(instruct_path, tmp_path / "allowed", allow_end=True, **options)
    with LanguageModel([instruct_path]) as model:
        ends = set(model.end_tokens)
        prompt = model.tokenize(model.chat([{"role": "user", "content": "Hello!"}]), special=True)
    pairs = list(zip(rows(tmp_path / "banned"), rows(tmp_path / "allowed"), strict=True))
    assert any(len(allowed["ids"]) < 30 for _, allowed in pairs)
    for banned, allowed in pairs:
        assert banned["prompt_ids"] == prompt
        assert len(banned["ids"]) == 30
        assert not ends & {*banned["ids"], *allowed["ids"][:-1]}
        assert len(allowed["ids"]) == 30 or allowed["ids"][-1] in ends


def test_fast_mode_writes_texts_and_is_recorded(tiny_path, tmp_path):
    assert lexcount.sweep(tiny_path, tmp_path, fast=True, threads=1, **SMALL).new_tokens == 72
    with pytest.raises(lexcount.InputError, match="`fast` was on, not off"):
        lexcount.sweep(tiny_path, tmp_path, **SMALL)


def test_fast_mode_holds_repacked_weights_once(tmp_path):
    path = random_model(tmp_path, "Q4_0")
    with LanguageModel([path], gpu_layers=0, fast=True) as model:
        sizes = re.findall(r"model buffer size = +([\d.]+) MiB", model.loading_log)
    assert sum(map(float, sizes)) == pytest.approx(path.stat().st_size / 2**20, rel=0.1)


def test_a_search_resumes_along_the_same_path(tiny_path, tmp_path):
    options = {"temperatures": "0.1,0.3,1", "texts": 7, "length": 500, "search": True, "threads": 1}
    first = lexcount.sweep(tiny_path, tmp_path, **options)
    whole, lines = rows(tmp_path), (tmp_path / "texts.jsonl").read_bytes().splitlines(True)
    assert first.texts == 7
    (tmp_path / "texts.jsonl").write_bytes(b"".join(lines[:4]))
    second = lexcount.sweep(tiny_path, tmp_path, batch=1, **options)
    assert (second.new_texts, second.found, rows(tmp_path)) == (3, first.found, whole)


def test_throughput_covers_batches_workers_and_depths(tiny_path):
    result = lexcount.model_throughput(
        tiny_path, depths=[8, 2000], batches=[4], threads=1, gpu_layers=0
    )
    assert [(rate.depth, rate.batch) for rate in result.rates] == [
        (8, 1),
        (8, 4),
        (478, 1),
        (478, 4),
    ]
    assert result.best == max(result.rates[2:], key=lambda rate: rate.tokens_per_second)
    assert f"`workers=1` `batch={result.best.batch}`" in repr(result)
