"""WARC and WET, with warcio as an independent writer and reader."""

import gzip
import io
import zlib

import brotli
import lexcount
import pytest
from lexcount import InputError
from reading import read, save
from warcio import ArchiveIterator, WARCWriter


def record(kind, body, content_type="text/plain", **headers):
    fields = {"WARC-Type": kind, "Content-Type": content_type, "Content-Length": len(body)}
    fields |= {name.replace("_", "-"): value for name, value in headers.items()}
    head = "".join(f"{name}: {value}\r\n" for name, value in fields.items())
    return f"WARC/1.0\r\n{head}\r\n".encode() + body + b"\r\n\r\n"


def response(body, headers="Content-Type: text/html", status="200 OK"):
    reply = f"HTTP/1.1 {status}\r\n{headers}\r\n\r\n".encode() + body
    return record("response", reply, "application/http; msgtype=response")


WET = (
    record("warcinfo", b"software: none", "application/warc-fields")
    + record("conversion", b"red fox", WARC_Target_URI="a", WARC_Language="eng")
    + record("conversion", "hibou\r\n\r\nWARC/1.0 é".encode(), WARC_Target_URI="b")
)


@pytest.mark.parametrize("name", ["a.wet", "a.warc.wet.gz", "part-0", "a.txt"])
def test_each_record_is_a_document(tmp_path, name):
    path = save(tmp_path / name, gzip.compress(WET) if name.endswith("gz") else WET)
    found = read(path)
    assert found.texts == ["red fox", "hibou\r\n\r\nWARC/1.0 é"]
    assert found.file_bytes == path.stat().st_size and not +found.tallies
    assert lexcount.count(path, format="text")["warc"] == 11


def test_headers_are_fields(tmp_path):
    path = save(tmp_path / "a.wet", WET)
    assert read(path, by="WARC-Language").labels == ["eng", "(none)"]
    assert read(path, where="warc-target-uri=a").texts == ["red fox"]
    assert read(path, field="url").texts == ["a", "b"]
    with pytest.raises(InputError, match=r"no row has the field 'lang'.*WARC-Target-URI"):
        read(path, by="lang")


def test_bare_line_feeds(tmp_path):
    path = save(tmp_path / "a.wet", record("conversion", b"red fox").replace(b"\r", b"") * 2)
    assert read(path).texts == ["red fox"] * 2


PAGE = "<script>x</script><p>café</p>fox".encode()
HTML = "Content-Type: text/html"
ZIPPED = gzip.compress(PAGE)
RESPONSES = {
    "plain": response(PAGE),
    "charset": response(PAGE.decode().encode("latin-1"), f'{HTML}; charset="ISO-8859-1"'),
    "meta": response(b"<meta charset=latin1>" + PAGE.decode().encode("latin-1")),
    "mark": response(PAGE.decode().encode("utf-16"), f"{HTML}; charset=latin1"),
    "gzip in chunks": response(
        b"%x\r\n%s\r\n0\r\n\r\n" % (len(ZIPPED), ZIPPED),
        f"{HTML}\r\nContent-Encoding: gzip\r\nTransfer-Encoding: chunked",
    ),
    "deflate": response(zlib.compress(PAGE), f"{HTML}\r\nContent-Encoding: deflate"),
    "brotli": response(brotli.compress(PAGE), f"{HTML}\r\nContent-Encoding: br"),
    "stored decoded": response(
        PAGE, f"{HTML}\r\nContent-Encoding: br\r\nTransfer-Encoding: chunked"
    ),
    "resource": record("resource", PAGE, "text/html"),
}


@pytest.mark.parametrize("kind", RESPONSES)
def test_a_page_gives_its_text_and_the_rest_is_tallied(tmp_path, kind):
    others = (
        record("request", b"GET / HTTP/1.1\r\n\r\n", "application/http; msgtype=request")
        + response(b"<p>not found", status="404 Not Found")
        + response(b"\x89PNG\0\0\0\0", "Content-Type: image/png")
    )
    found = read(save(tmp_path / "a.warc", others + RESPONSES[kind] + others))
    assert found.texts == ["café\nfox"] and found.tallies.total() == 6


def test_what_warcio_writes_and_reads(tmp_path):
    writer = WARCWriter(stored := io.BytesIO(), gzip=True)
    for number in range(200):
        body = io.BytesIO(f"é {number} ".encode() * number)
        writer.write_record(writer.create_warc_record("a", "conversion", body, None, "text/plain"))
    stored.seek(0)
    expected = [each.content_stream().read().decode() for each in ArchiveIterator(stored)]
    for size in (1, 1 << 20):
        assert read(save(tmp_path / "a.gz", stored.getvalue()), size).texts == expected


def test_a_file_cut_anywhere_in_a_record_is_refused(tmp_path):
    for last in (record("conversion", b"red\n\nfox"), response(PAGE), record("metadata", b"abc")):
        for size in range(1, len(last) - 4):
            with pytest.raises(InputError, match=r"cut short|not valid WARC"):
                read(save(tmp_path / "a.warc", WET + last[:size]))
    with pytest.raises(InputError, match="gzip data is truncated"):
        read(save(tmp_path / "a.warc.gz", gzip.compress(WET * 2000)[:-9]))


def test_bad_records_are_named_and_can_be_passed(tmp_path):
    zipped = f"{HTML}\r\nContent-Encoding: gzip"
    faults = [
        (response(b"caf\xe9"), "not valid UTF-8", "replace", ["caf\ufffd"]),
        (response(ZIPPED[:10] + b"\xff" * 40, zipped), "cannot be decompressed", "replace", []),
        (response(gzip.compress(b"a " * 4_000_000), zipped), "100 times its size", "skip", []),
    ]
    for bad, message, errors, texts in faults:
        path = save(tmp_path / "a.warc", WET + bad)
        with pytest.raises(InputError, match=f"record at byte {len(WET)}: .*{message}.*{errors}"):
            read(path)
        found = read(path, errors=errors)
        assert found.texts[2:] == texts and found.tallies.total() >= 1
