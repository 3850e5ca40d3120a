"""Sweeps through mock servers on loopback: vLLM's ways, failures, redirects and the key."""

import json
import subprocess
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import lexcount
import pytest
from lexcount.generation.server import backend
from lexcount.generation.sweep.manifest import describe_origin
from sweeps import rows

KEY = "sk-secret-0123456789"
SMALL = {"temperatures": 0.7, "texts": 2, "length": 5, "prompts": ["Once"]}


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def reply(self, status, body, **headers):
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name.replace("_", "-"), value)
        self.end_headers()
        self.wfile.write(body if isinstance(body, bytes) else json.dumps(body).encode())

    def stream(self, n_tokens, finish="length", done=True):
        def choice(piece, reason=None):
            said = {"delta": {"content": piece}} if "chat" in self.path else {"text": piece}
            return {"choices": [said | {"finish_reason": reason}]}

        events = [choice(f" w{i}") for i in range(n_tokens)]
        if finish:
            events += [
                choice("", finish),
                {"choices": [], "usage": {"completion_tokens": n_tokens}},
            ]
        lines = [": ping", *(f"data: {json.dumps(e)}" for e in events), *["data: [DONE]"] * done]
        body = "".join(f"{line}\r\n\r\n" for line in lines).encode()
        self.reply(200, body, Content_Type="text/event-stream; charset=utf-8")

    def do_GET(self):
        self.server.keys.append(self.headers["Authorization"])
        if self.path != "/v1/models":
            return self.reply(404, {"detail": "Not Found"})
        self.reply(200, {"data": self.server.models})

    def do_POST(self):
        self.server.keys.append(self.headers["Authorization"])
        self.body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append((self.path, self.body))
        act = self.server.script.pop(0) if self.server.script else self.server.usual
        act(self)


@pytest.fixture
def serve(monkeypatch):
    """serve(*script) answers its first requests by the script's functions, then by `usual`."""
    monkeypatch.setattr(backend, "_FIRST_PAUSE", 0.001)
    monkeypatch.delenv("LEXCOUNT_API_KEY", raising=False)
    servers = []

    def serve(*script, owner="vllm", names=("org/model",), usual=whole):
        servers.append(server := ThreadingHTTPServer(("127.0.0.1", 0), Handler))
        server.models = [{"id": name, "owned_by": owner, "max_model_len": 100} for name in names]
        server.script, server.usual, server.requests, server.keys = list(script), usual, [], []
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        return server

    yield serve
    for server in servers:
        server.shutdown()
        server.server_close()


def whole(handler):
    handler.stream(handler.body["max_tokens"])


def status(code, message="no", **headers):
    return lambda handler: handler.reply(code, {"error": {"message": message}}, **headers)


def test_vllm_is_sent_every_setting_that_it_has(serve, tmp_path):
    server, chat = serve(), [{"role": "user", "content": "Hi"}]
    options = SMALL | {"texts": 1, "prompts": ["Once", {"messages": chat}], "concurrency": 1}
    done = lexcount.sweep(server.url, tmp_path, min_p=0.1, **options)
    (plain_route, plain), (chat_route, chatted) = server.requests
    assert (plain_route, chat_route) == ("/v1/completions", "/v1/chat/completions")
    first, second = rows(tmp_path)
    assert (chatted["messages"], second["messages"], first["prompt"]) == (chat, chat, "Once")
    assert plain == {
        **{"model": "org/model", "prompt": "Once", "seed": first["seed"], "temperature": 0.7},
        **{"top_k": -1, "top_p": 1, "min_p": 0.1, "repetition_penalty": 1},
        **{"presence_penalty": 0, "frequency_penalty": 0, "ignore_eos": True},
        **{"max_tokens": 5, "min_tokens": 5, "stream": True},
        "stream_options": {"include_usage": True},
    }
    assert first["text"] == second["text"] == " w0 w1 w2 w3 w4"
    assert {"temperature", "min_p", "top_k"} <= set(done.unverified)
    assert "did not confirm" in done.section().notes[0]
    assert "not verified" in describe_origin(json.loads((tmp_path / "sweep.json").read_text()))


def test_a_random_token_or_a_book_is_sent_as_text(serve, tmp_path):
    server, options = serve(), SMALL | {"prompts": None}
    lexcount.sweep(server.url, tmp_path / "random", **options)
    one, other = (body["prompt"] for _, body in server.requests)
    assert one != other and one.strip().isalpha()
    (tmp_path / "book.txt").write_text("Übermorgen, früh.")
    lexcount.sweep(
        server.url, tmp_path / "out", prompt=tmp_path / "book.txt", system="Hi", **options
    )
    assert [m["content"] for m in server.requests[-1][1]["messages"]] == ["Hi", "Übermorgen, früh."]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"xtc": [0, 0.5]}, "vLLM has no `xtc`"),
        ({"repeat_penalty": 1.1, "repeat_window": 9}, "no `repeat_window`"),
        ({"length": 100}, "context of 100"),
        ({"served_model": "other"}, "has no model “other”.*org/model"),
        ({"threads": 2}, "`threads` applies to a model file"),
        ({"fast": True}, "`fast` applies to a model file"),
        ({"concurrency": 0}, "`concurrency` must be"),
        ({"patience": float("nan")}, "`patience` must be"),
    ],
    ids=str,
)
def test_what_cannot_be_done_is_refused_before_any_text(serve, tmp_path, options, message):
    server = serve()
    with pytest.raises(lexcount.UsageError, match=message):
        lexcount.sweep(server.url, tmp_path / "out", **SMALL | options)
    assert not server.requests and not (tmp_path / "out").exists()


def test_a_wrong_path_is_named(serve, tmp_path):
    with pytest.raises(lexcount.UsageError, match="/api/v1/models answered with status 404"):
        lexcount.sweep(f"{serve().url}/api", tmp_path, **SMALL)


def test_one_of_several_models_must_be_named(serve, tmp_path):
    server = serve(names=["a", "b"])
    with pytest.raises(lexcount.UsageError, match="several models; `served_model`"):
        lexcount.sweep(server.url, tmp_path, **SMALL)
    lexcount.sweep(f"{server.url}/v1/chat/completions", tmp_path, served_model="b", **SMALL)
    assert server.requests[0][1]["model"] == "b"
    with pytest.raises(lexcount.InputError, match="the model was b, served by vLLM"):
        lexcount.sweep(server.url, tmp_path, served_model="a", **SMALL)


def test_a_strict_server_is_spared_only_fields_that_are_off(serve, tmp_path):
    def strict(handler):
        known = {"model", "prompt", "temperature", "top_p", "max_tokens", "stream", "seed"}
        if unknown := sorted(handler.body.keys() - known):
            return status(400, f"Unrecognized request argument supplied: {unknown[0]}")(handler)
        handler.reply(200, {"choices": [{"text": "a b \ud800", "finish_reason": "length"}]})

    server = serve(owner="someone", usual=strict)
    assert lexcount.sweep(server.url, tmp_path, top_p=0.9, **SMALL).new_tokens == 10
    assert server.requests[0][1].keys() >= {"typical_p", "repeat_penalty", "repetition_penalty"}
    assert rows(tmp_path)[0]["text"] == "a b \ufffd"
    assert "top_k" not in json.loads((tmp_path / "sweep.json").read_text())["runs"][0]["request"]
    with pytest.raises(lexcount.InputError, match="supplied: top_k"):
        lexcount.sweep(server.url, tmp_path, top_p=0.9, top_k=5, **SMALL)


def test_as_many_texts_are_asked_for_at_once_as_was_said(serve, tmp_path):
    def meet(handler):
        arrived.append(len(server.requests) - len(left))
        together.wait(timeout=20)
        left.append(None)
        whole(handler)

    together, arrived, left, server = threading.Barrier(3), [], [], serve(usual=meet)
    lexcount.sweep(server.url, tmp_path, concurrency=3, **SMALL | {"texts": 9})
    assert (max(arrived), len(arrived)) == (3, 9)


def test_failures_are_tried_again_with_the_same_request(serve, tmp_path):
    server = serve(
        status(500),
        status(503),
        status(429, Retry_After="0.3"),
        lambda handler: None,
        lambda handler: handler.stream(3, finish=None, done=False),
        lambda handler: handler.stream(3, finish="abort"),
        lambda handler: handler.reply(200, b"<html>"),
    )
    start = time.monotonic()
    done = lexcount.sweep(server.url, tmp_path, **SMALL | {"texts": 1})
    assert time.monotonic() - start > 0.3
    assert server.requests == [server.requests[0]] * 8
    assert ([row["text"] for row in rows(tmp_path)], done.new_tokens) == ([" w0 w1 w2 w3 w4"], 5)


@pytest.mark.parametrize(
    ("usual", "message", "n_requests"),
    [
        (status(400, "too \x1b[2Jlong"), r"the prompt “Once”.*400: “too \\x1b\[2Jlong”", 1),
        (status(500), "failed 8 times", 8),
        (status(429, Retry_After="9999"), "past `patience=300", 1),
        (lambda handler: handler.stream(2, "stop"), "ended a text early.*`allow_end`", 1),
        (lambda handler: handler.stream(2), "cut a text off after 2 of 5", 1),
        (lambda handler: handler.reply(200, {"choices": [3]}), "unknown form", 1),
    ],
)
def test_a_lasting_failure_stops_the_sweep_and_keeps_its_texts(
    serve, tmp_path, usual, message, n_requests
):
    server = serve(whole, usual=usual)
    with pytest.raises(lexcount.InputError, match=message):
        lexcount.sweep(server.url, tmp_path, concurrency=1, **SMALL)
    assert (len(rows(tmp_path)), len(server.requests)) == (1, 1 + n_requests)
    assert lexcount.sweep(serve().url, tmp_path, **SMALL).new_texts == 1


def test_a_silent_server_is_given_up(serve, tmp_path):
    server = serve(usual=lambda handler: time.sleep(1))
    with pytest.raises(lexcount.InputError, match=r"past `patience=0\.3`.*timed out"):
        lexcount.sweep(server.url, tmp_path, patience=0.3, **SMALL)


def test_a_refused_first_request_fixes_no_setting(serve, tmp_path):
    server = serve(usual=lambda handler: handler.stream(2, "stop"))
    with pytest.raises(lexcount.InputError, match="ended a text early"):
        lexcount.sweep(server.url, tmp_path, **SMALL)
    assert lexcount.sweep(server.url, tmp_path, allow_end=True, **SMALL).new_tokens == 4


@pytest.mark.parametrize("code", [301, 302, 307, 308])
def test_no_redirect_or_proxy_gets_the_key(serve, tmp_path, monkeypatch, code):
    other = serve()
    server = serve(usual=status(code, Location=f"{other.url}/v1/completions?key={KEY}"))
    for name, value in {"LEXCOUNT_API_KEY": KEY, "http_proxy": other.url, "no_proxy": ""}.items():
        monkeypatch.setenv(name, value)
    with pytest.raises(lexcount.InputError, match="redirects to") as error:
        lexcount.sweep(server.url, tmp_path, **SMALL)
    assert KEY not in str(error.value)
    assert (set(server.keys), other.keys) == ({f"Bearer {KEY}"}, [])


def test_a_key_meant_for_openai_is_not_sent(serve, tmp_path, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    lexcount.sweep((server := serve()).url, tmp_path, **SMALL)
    assert set(server.keys) == {None}


def test_the_key_is_neither_stored_nor_shown(serve, tmp_path, monkeypatch):
    server = serve(whole, status(503, f"busy, {KEY}"), status(400, f"bad: Bearer {KEY}"))
    monkeypatch.setenv("LEXCOUNT_API_KEY", f"{KEY}\n")
    (tmp_path / "prompts.txt").write_text("Once")
    options = (
        f"-o out --prompts prompts.txt --temperatures 1 --length 5 --concurrency 1 {server.url}"
    )
    command = [sys.executable, "-m", "lexcount", "sweep", *options.split()]
    failed, done = (subprocess.run(command, cwd=tmp_path, capture_output=True) for _ in range(2))
    assert b"busy, ***" in failed.stderr and b"Bearer ***" in failed.stderr
    assert (bool(failed.returncode), done.returncode) == (True, 0)
    stored = [path.read_bytes() for path in (tmp_path / "out").iterdir()]
    assert b"secret" not in b"".join(
        [failed.stdout, failed.stderr, done.stdout, done.stderr, *stored]
    )


@pytest.mark.parametrize(
    ("url", "key", "message"),
    [
        ("http://me:secret@127.0.0.1:{}", "", "no login or query"),
        ("http://127.0.0.1:{}/v1?key=secret", "", "no login or query"),
        ("http://127.0.0.1:{}x", "", "is written like"),
        ("http://127.0.0.1:{}/model.gguf", "", "download it"),
        ("http://127.0.0.1:{}", "secret\nmore", "line break"),
    ],
)
def test_a_bad_url_or_key_is_refused_unshown(serve, tmp_path, monkeypatch, url, key, message):
    server = serve()
    monkeypatch.setenv("LEXCOUNT_API_KEY", key)
    with pytest.raises(lexcount.UsageError, match=message) as error:
        lexcount.sweep(url.format(server.server_port), tmp_path, **SMALL)
    assert "secret" not in str(error.value) and not server.keys
