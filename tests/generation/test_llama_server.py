"""Sweeps through a real llama-server on loopback, with a tiny model."""

import json
import threading

import lexcount
import pytest
from lexcount.generation.llama.model import LanguageModel
from lexcount.generation.server import backend, discovery
from lexcount.generation.server.client import Client, Unavailable
from lexcount.generation.sweep.store import SweepStore
from llama_server import LlamaServer
from random_models import CHAT_TEMPLATE, letters, random_model
from sweeps import rows

SMALL = {"temperatures": [0.8, 1.5], "texts": 2, "length": 20}
CHATS = [
    "Hello a",
    {"messages": [{"role": "system", "content": "No"}, {"role": "user", "content": "a </s> I"}]},
]


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    """Mamba has no 16-bit cache, so any two builds of llama.cpp agree on its likeliest tokens."""
    folder = tmp_path_factory.mktemp("served")
    return random_model(folder, "F32", "mamba", vocabulary=letters(CHAT_TEMPLATE))


@pytest.fixture(scope="module")
def server(path):
    """Its defaults would make every text greedy, and full of one token."""
    hostile = ["--top-k", 1, "--min-p", 0.9, "--mirostat", 2, "--logit-bias", "270+50"]
    with LlamaServer(path, *hostile) as running:
        yield running


def test_a_sweep_goes_into_the_same_store(server, path, tmp_path):
    said = []
    done = lexcount.sweep(server.url, tmp_path, say=said.append, **SMALL)
    assert (done.texts, done.new_tokens, done.unverified) == (4, 80, ())
    assert "not reproducible" in said[0]
    texts = rows(tmp_path)
    assert [row["tokens"] for row in texts] == [20] * 4
    assert min(len(set(row["text"])) for row in texts) > 8
    manifest = json.loads((tmp_path / "sweep.json").read_text())
    assert (manifest["version"], manifest["model"]["file"]) == (2, path.name)
    (run,) = manifest["runs"]
    assert (run["reproducible"], run["concurrency"], run["request"]["top_k"]) == (False, 4, 0)
    assert [record.replaced for record in SweepStore(tmp_path).records()] == [True] * 4
    assert lexcount.sweep(f"{server.url}/v1/", tmp_path, **SMALL | {"texts": 3}).new_texts == 2
    with pytest.raises(lexcount.InputError, match="served by llama-server"):
        lexcount.sweep(path, tmp_path, **SMALL)


@pytest.mark.parametrize(
    "options",
    [
        {"prompts": CHATS, "dry": [0, 3], "presence_penalty": [0, 2], "frequency_penalty": [0, 1]},
        {"prompts": CHATS, "system": "Hi", "repeat_penalty": 3, "repeat_window": 4},
        {"prompts": CHATS, "typical": 0.3},
        {"prompts": CHATS, "typical": 0.3, "top_n_sigma": 2},
        {"prompts": CHATS, "typical": 0.5, "top_k": 30, "top_p": 0.9, "min_p": 0.1},
        {"prompts": CHATS, "xtc": 1, "xtc_threshold": 0.02},
        {"prompt": "book", "chat": True},
    ],
    ids=lambda options: "+".join(options),
)
def test_greedy_texts_are_those_of_a_local_sweep(server, path, tmp_path, options):
    if "prompt" in options:
        options = options | {"prompt": tmp_path / "book.txt"}
        options["prompt"].write_text("Hello a I! " * 3)
    options = options | {"temperatures": 0, "texts": 1, "length": 6}
    assert (
        lexcount.sweep(server.url, tmp_path / "served", concurrency=1, **options).unverified == ()
    )
    lexcount.sweep(path, tmp_path / "local", threads=1, gpu_layers=0, **options)
    served, local = (
        [(row["prompt_ids"], row["ids"], row["text"]) for row in rows(tmp_path / name)]
        for name in ("served", "local")
    )
    assert served == local


def test_a_random_first_token_is_an_ordinary_one(server, path, tmp_path):
    lexcount.sweep(server.url, tmp_path, temperatures=1, texts=300, length=2)
    with LanguageModel([path], gpu_layers=0) as model:
        openings = [row["prompt_ids"] for row in rows(tmp_path)]
        assert all(ids[:-1] == model.opening for ids in openings)
        assert all(model.spell(ids[-1:]).decode() for ids in openings)
    assert len({ids[-1] for ids in openings}) > 150


@pytest.fixture
def after_texts(monkeypatch):
    """after_texts(n, action) acts once, when n more texts are whole and before the next request."""

    def text(self, key, answer, real=backend.ServerBackend._text):
        if steps and (step := steps.pop(0)):
            step()
        return real(self, key, answer)

    steps = []
    monkeypatch.setattr(backend.ServerBackend, "_text", text)
    return lambda n, action: steps.extend([None] * (n - 1) + [action])


@pytest.mark.parametrize("slots", [4, 9], ids=["streamed", "unstreamed"])
def test_a_sweep_outlives_a_server_that_is_killed_and_restarted(path, tmp_path, after_texts, slots):
    options, before = {"temperatures": 1, "texts": 40, "length": 50}, []

    def kill():
        server.kill()
        before.append((tmp_path / "texts.jsonl").read_bytes())

    def restart_once_missed(sentence):
        if "Trying again" in sentence and not restart.ident:
            restart.start()

    with LlamaServer(path, slots=slots) as server:
        restart = threading.Timer(0.3, server.start)
        after_texts(20, kill)
        done = lexcount.sweep(server.url, tmp_path, say=restart_once_missed, **options)
        restart.join()
    assert 0 < before[0].count(b"\n") < 20
    assert (tmp_path / "texts.jsonl").read_bytes().startswith(before[0])
    assert [(row["index"], row["tokens"]) for row in rows(tmp_path)] == [(i, 50) for i in range(40)]
    assert (done.texts, done.new_tokens) == (40, 2000)


def test_a_sweep_gives_up_and_resumes_with_no_other_model(path, tmp_path, after_texts):
    """With one text at a time, the swap falls between two requests, and neither of them fails."""
    options = {"temperatures": 1, "texts": 12, "length": 20, "concurrency": 1}
    folder, other = tmp_path / "out", random_model(tmp_path, "Q8_0", vocabulary=letters(""))

    def swap():
        server.kill()
        server.model = other
        server.start()

    with LlamaServer(path) as server:
        after_texts(3, server.kill)
        with pytest.raises(lexcount.InputError, match=r"patience=2.*same command resumes"):
            lexcount.sweep(server.url, folder, patience=2, **options)
        assert len(rows(folder)) == 3
        server.start()
        after_texts(3, swap)
        with pytest.raises(lexcount.InputError, match="no longer has the model"):
            lexcount.sweep(server.url, folder, **options)
        with pytest.raises(lexcount.InputError, match=f"the model was {path.name}"):
            lexcount.sweep(server.url, folder, **options)
    assert len(rows(folder)) == 6
    with LlamaServer(path) as moved:
        lexcount.sweep(moved.url, folder, **options)
    assert [row["index"] for row in rows(folder)] == list(range(12))


def test_texts_that_take_too_long_to_wait_for_are_streamed(server, tmp_path, monkeypatch):
    def events(client, url, body, send=Client.events):
        streamed.append(body["stream"])
        if not body["stream"]:
            raise Unavailable("a proxy has timed out", 504)
        return send(client, url, body)

    streamed = []
    monkeypatch.setattr(Client, "events", events)
    monkeypatch.setattr(backend, "_LONG_SILENCE", 0)
    assert lexcount.sweep(server.url, tmp_path, concurrency=9, **SMALL).new_tokens == 80
    assert not streamed[0] and sum(streamed) == 4


def test_a_text_with_invalid_bytes_is_stored(tmp_path):
    path = random_model(tmp_path, vocabulary=letters("", with_bytes=True))
    with LlamaServer(path) as server:
        lexcount.sweep(server.url, tmp_path, temperatures=2, texts=2, length=60)
        lexcount.sweep(server.url, tmp_path, temperatures=2, texts=3, length=60, concurrency=9)
    assert [row["ids"] and len(row["ids"]) for row in rows(tmp_path)] == [None, None, 60]
    assert all(row["tokens"] == 60 and "\ufffd" in row["text"] for row in rows(tmp_path))


def test_slots_that_share_a_context_get_fewer_texts(tmp_path):
    """The texts are long enough to overlap, however late a busy machine sends their requests."""
    said, path = [], random_model(tmp_path, vocabulary=letters(""), context=4096)
    with LlamaServer(path, "--kv-unified", context=1024) as server:
        lexcount.sweep(server.url, tmp_path, temperatures=1, texts=4, length=1900, say=said.append)
    assert [row["tokens"] for row in rows(tmp_path)] == [1900] * 4
    assert any("going on with 2 texts" in message for message in said)


def test_what_the_server_cannot_do_is_refused(path, tmp_path, monkeypatch):
    def refused(message, **options):
        with pytest.raises(lexcount.LexcountError, match=message):
            lexcount.sweep(server.url, tmp_path, **SMALL | options)
        assert not list(tmp_path.glob("[!.]*"))

    with LlamaServer(path, "--api-key", "sesame", "--reverse-prompt", "zzz", context=256) as server:
        refused("wants a key; put it in LEXCOUNT_API_KEY")
        monkeypatch.setenv("LEXCOUNT_API_KEY", "sesame")
        refused("each slot of the server has a context of 256", length=300)
        refused("typical sampler goes wrong", typical=0.9, min_p=0.1)
        refused("used stop “.'zzz'.” in place of")


def test_openais_routes_alone_serve_a_sweep(server, tmp_path, monkeypatch):
    monkeypatch.setattr(
        discovery, "LlamaServer", lambda c, entry, _: discovery.OpenAiServer(c, entry)
    )
    done = lexcount.sweep(server.url, tmp_path, prompts=CHATS, **SMALL)
    assert "top_k" in done.unverified
    assert [row["tokens"] for row in rows(tmp_path)] == [20] * 8
    assert all(row["text"] for row in rows(tmp_path))
