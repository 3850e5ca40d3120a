"""URLs, against a server on the loopback interface that misbehaves as it is told."""

import gzip
import html
import http.server
import io
import json
import random
import threading
import zipfile
from urllib.parse import quote, unquote

import fsspec
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from lexcount import InputError
from lexcount.sources import expand
from lexcount.sources.bytes import urls, web
from reading import read, save

TEXT = " ".join(map(str, random.Random(0).choices(range(10_000), k=20_000)))
DATA = TEXT.encode()


class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        site = self.server
        site.requests.append((self.path, self.headers))
        fault = site.faults.pop(0) if site.faults else {}
        if fault.get("drop"):
            return
        body = fault.get("body", site.files.get(unquote(self.path.partition("?")[0])))
        status = fault.get("status", 404 if body is None else 200)
        headers = site.headers | fault.get("headers", {})
        wanted, body = self.headers["Range"], body or b""
        same = self.headers["If-Range"] == headers.get("ETag") or fault.get("careless")
        if wanted and status == 200 and site.knows_ranges and same:
            start = int(wanted.removeprefix("bytes=").rstrip("-")) + fault.get("shift", 0)
            headers["Content-Range"] = f"bytes {start}-{len(body) - 1}/{len(body)}"
            status, body = 206, body[start:]
        self.send_response(status)
        for name, value in ({"Content-Length": len(body)} | headers).items():
            if value is not None:
                self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body[: fault.get("cut")])

    def log_message(self, *_):
        pass


@pytest.fixture
def site(monkeypatch):
    monkeypatch.setenv("no_proxy", "*")
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.handle_error = lambda *_: None  # the client may hang up
        server.files, server.faults, server.requests = {"/a.txt": DATA}, [], []
        server.headers, server.knows_ranges, server.pauses = {"ETag": '"1"'}, True, []
        server.url = f"http://127.0.0.1:{server.server_port}"
        monkeypatch.setattr(web, "sleep", server.pauses.append)
        threading.Thread(target=server.serve_forever, args=[0.005]).start()
        yield server
        server.shutdown()


def zipped(files):
    with zipfile.ZipFile(data := io.BytesIO(), "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return data.getvalue()


def test_any_format_under_any_spelling(tmp_path, site):
    pq.write_table(pa.table({"text": [TEXT]}), table := io.BytesIO())
    row = json.dumps({"text": TEXT}).encode()
    files = {"a b.txt": DATA, "a.jsonl.gz": gzip.compress(row), "a.parquet": table.getvalue()}
    for name, content in (files | {"part-0": row, "a.zip": zipped({"a.jsonl": row})}).items():
        path, site.files[f"/{name}"] = save(tmp_path / name, content), content
        for url in f"{site.url}/{quote(name)}?token=secret", f"{site.url}/{name}", f"file://{path}":
            result = read(url, 10_000, by="file")
            assert (result.texts, result.file_bytes) == ([TEXT], len(content))
            assert "secret" not in result.labels[0]


@pytest.mark.parametrize("errors", ["strict", "skip"])
def test_failed_downloads_are_errors_that_keep_secrets(site, errors):
    with pytest.raises(InputError, match=r"gone\.txt: cannot be fetched: not found") as caught:
        read(f"{site.url.replace('//', '//me:secret@')}/gone.txt?token=secret", errors=errors)
    assert "secret" not in str(caught.value) and len(site.requests) == 1
    assert site.requests[0][1]["Authorization"].startswith("Basic ")
    with pytest.raises(InputError, match="cannot be fetched"):
        read("nosuchprotocol://a.txt", errors=errors)


@pytest.mark.parametrize("status", [201, 202, 204, 206, 300, 304, 401, 403])
def test_a_reply_that_is_not_the_file(site, status):
    site.faults = [{"status": status, "body": b"come back later" * (status not in (204, 304))}]
    with pytest.raises(InputError, match=f"the server answered {status}"):
        read(f"{site.url}/a.txt")


@pytest.mark.parametrize("length", [{}, {"Content-Length": None}])
def test_a_content_encoding_is_checked_to_its_end(site, length):
    site.headers = {"Content-Encoding": "gzip"} | length
    site.files = {"/a.txt": (packed := gzip.compress(DATA)), "/a.txt.gz": gzip.compress(packed)}
    assert read([f"{site.url}/a.txt", f"{site.url}/a.txt.gz"]).texts == [TEXT, TEXT]
    site.files["/a.txt"] = packed[: len(packed) // 2]
    with pytest.raises(InputError, match=r"a\.txt: the gzip data is truncated"):
        read(f"{site.url}/a.txt")


def test_a_busy_server_is_given_time(site):
    site.faults = [{"status": 503}, {"status": 502}, {"status": 429, "headers": {"Retry-After": 7}}]
    assert read(f"{site.url}/a.txt").texts == [TEXT]
    assert site.pauses == [0.25, 0.5, 7]


@pytest.mark.parametrize("fault", [{"status": 503}, {"drop": True}, {"cut": 0}])
def test_attempts_come_to_an_end(site, fault):
    site.faults = [fault] * 100
    with pytest.raises(InputError, match=r"a\.txt: cannot be fetched"):
        read(f"{site.url}/a.txt")
    assert site.pauses == [*web.PAUSES]


def test_dropped_connections_resume_by_range(site):
    """There are more cuts than attempts, since each attempt gets further."""
    site.faults = [{"cut": 5000}] * 12
    assert read(f"{site.url}/a.txt").texts == [TEXT]
    starts = [int((headers["Range"] or "bytes=0-")[6:-1]) for _, headers in site.requests]
    assert starts == [*range(0, 60_001, 5000)]


@pytest.mark.parametrize("headers", [{"ETag": '"1"'}, {"ETag": 'W/"1"'}, {}])
def test_a_server_without_ranges_starts_over(site, headers):
    site.knows_ranges, site.headers, site.faults = False, headers, [{"cut": 9000}, {"cut": 3000}]
    assert read(f"{site.url}/a.txt").texts == [TEXT]


@pytest.mark.parametrize(
    ("second", "message"),
    [
        ({"body": DATA[::-1], "headers": {"ETag": '"2"'}}, "changed"),
        ({"body": DATA[::-1], "headers": {"ETag": '"2"'}, "careless": True}, "changed"),
        ({"shift": 1}, "another part"),
    ],
)
def test_two_versions_are_never_blended(site, second, message):
    site.faults = [{"cut": 9000}, second]
    with pytest.raises(InputError, match=message):
        read(f"{site.url}/a.txt")


def test_a_signed_redirect_is_followed_unchanged(site):
    signed = "/a.txt?Key=a%2Fb%7Ec%3d&name=x%3B%20y%27%2A"
    site.faults = [{"status": 302, "headers": {"Location": signed}}]
    assert read(f"{site.url}/latest").texts == [TEXT]
    assert site.requests[1][0] == signed


def listing(*links):
    """As Apache writes one."""
    links = ["?C=N;O=D", "?C=M;O=A", "/", "https://elsewhere.invalid/d/x.txt", *links]
    return "".join(f'<a href="{html.escape(link, False)}">x</a>\n' for link in links).encode()


def test_a_glob_over_a_listing(site):
    names = ["a&b.txt", "a:b.txt", "café.txt", "it's.txt", "z z.txt"]
    links = ["a&b.txt", "./a:b.txt", "caf%c3%a9.txt", "it's.txt", "z%20z.txt", "/d/it's.txt"]
    site.headers = {"Content-Type": "text/html"}
    site.files = {f"/d/{name}": name.encode() for name in [*names, "sub/inner.txt"]}
    site.files["/d/"] = listing(*links, "sub/", "README.md", ".hidden")
    site.files["/d/sub/"] = listing("/d/", "inner.txt")
    assert read(f"{site.url}/d/*").texts == read(f"{site.url}/d/*.txt").texts == names
    assert sorted(read(f"{site.url}/d/**/*.txt").texts) == sorted([*names, "sub/inner.txt"])
    assert expand(f"{site.url}/d/s*/*") == [f"{site.url}/d/sub/inner.txt"]
    with pytest.raises(InputError, match="no files found"):
        expand(f"{site.url}/d/*.csv")


def test_a_version_for_checkpoints(site):
    first = urls.version_of(f"{site.url}/a.txt")
    site.headers = {"ETag": '"2"'}
    assert first and first != urls.version_of(f"{site.url}/a.txt")
    site.headers = {}
    assert urls.version_of(f"{site.url}/a.txt") is None


def test_chained_urls(tmp_path, site):
    data = zipped({"a.txt": "red", "d/b.txt": "fox", "c.jsonl": '{"text": "owl"}', "README": "x"})
    path, site.files["/a.zip"] = save(tmp_path / "a.zip", data), data
    assert read(f"zip://*.txt::{path}").texts == read(f"zip://a.txt::{path}").texts == ["red"]
    assert read(f"zip://::{path}").texts == ["red", "owl", "fox"]
    assert read(f"zip://**/*.txt::file://{path}").texts == ["red", "fox"]
    assert read(f"zip://*.jsonl::simplecache::{site.url}/a.zip").texts == ["owl"]
    assert read(f"simplecache::{site.url}/a.txt").texts == [TEXT]


def test_remote_folders_and_globs(tmp_path):
    root = f"memory://{tmp_path}"
    for name in ("b.txt", "a/z.txt", ".hidden", "_SUCCESS"):
        with fsspec.open(f"{root}/{name}", "w") as file:
            file.write(name)
    assert read(root).texts == ["a/z.txt", "b.txt"]
    assert read(f"{root}/*.txt").texts == read(f"{root}/?.txt").texts == ["b.txt"]
