import codecs
import gzip
import io
import os
import pickle
import random
import sys
import threading

import numpy as np
import pytest
from lexcount import InputError, UsageError
from lexcount.sources import ReadOptions, plan, split
from lexcount.sources.batch import MAX_UNCUT_BYTES
from lexcount.sources.chunks import scratch
from reading import drain, find_cut, read, save

TEXT = "Call me Ishmael.\n\nВойна и мир,  naïve 吾輩は猫 😀\nlast line"
PADDING = "word " * 60_000  # makes a file too large to be read along with others


@pytest.mark.parametrize("chunk_bytes", [1, 2, 7, 64, 5000, 1 << 20])
@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_any_chunk_size_reads_as_python_does(tmp_path, chunk_bytes, pack):
    rng = random.Random(chunk_bytes)
    pieces = ["a", "word", " ", "  ", "\n", "\r", "\r\n", "é", "猫", "😀", "\ufeff"]
    for length in [0, 1, 2, 3, 10, 50, min(chunk_bytes * 200, 20_000)]:
        data = "".join(rng.choices(pieces, k=length)).encode()
        path = save(tmp_path / "a.txt", pack(data))
        result = read(path, chunk_bytes)
        assert result.texts == [io.TextIOWrapper(io.BytesIO(data), "utf-8-sig").read()]
        assert result.file_bytes == path.stat().st_size
        assert read(path, chunk_bytes, raw=True).texts == [data.decode()]


def test_a_large_file_is_cut_only_where_the_tokenizer_allows(tmp_path):
    text = "x" * 20_000 + " " + PADDING + "y" * 50_000
    (pieces,) = read(save(tmp_path / "a.txt", text), 1000).rows
    assert "".join(pieces) == text
    assert all(piece.startswith(" ") for piece in pieces[1:] if piece)
    assert len([piece for piece in pieces if piece]) > 290


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_a_bom_wins_and_line_ends_are_translated(tmp_path, encoding, newline):
    saved = "\ufeff" + (TEXT * 200).replace("\n", newline)
    path = save(tmp_path / "a.txt", saved.encode(encoding))
    assert read(path).texts == read(path, 50, encoding="latin-1").texts == [TEXT * 200]
    assert read(path, raw=True).texts == [saved]


@pytest.mark.parametrize("encoding", ["cp1251", "shift_jis", "gb18030", "iso2022_jp", "utf-16-be"])
def test_named_encodings(tmp_path, encoding):
    text = "Война и мир\n" * 2000
    assert read(save(tmp_path / "a", text.encode(encoding)), 1, encoding=encoding).texts == [text]


@pytest.mark.parametrize("encoding", ["base64", "no-such-thing", "a\0"])
def test_unknown_encodings(encoding):
    with pytest.raises(UsageError, match="unknown encoding"):
        ReadOptions(encoding=encoding)


@pytest.mark.parametrize("chunk_bytes", [100, 1 << 20])
@pytest.mark.parametrize("name", ["a.txt", "a.txt.gz"])
@pytest.mark.parametrize("strip", [False, True])
def test_invalid_utf8_is_placed_in_the_file(tmp_path, chunk_bytes, name, strip):
    good = codecs.BOM_UTF8 + b"header\r\n*** START OF X\r\n" + b"a line\r\n" * 1000 + b"caf"
    data = good + b"\xe9 noir\r\n"
    path = save(tmp_path / name, gzip.compress(data) if name.endswith("gz") else data)
    message = rf"{name}.*offset {len(good)}\b.*`encoding`.*cp1252.*`errors='replace'`"
    with pytest.raises(InputError, match=message):
        read(path, chunk_bytes, strip_gutenberg=strip)


@pytest.mark.parametrize("chunk_bytes", [100, 5000, 1 << 20])
@pytest.mark.parametrize("end", [b"\n", b"\r\n", b"\r"])
def test_invalid_utf8_names_its_line_where_the_file_cannot_be_read_again(
    tmp_path, chunk_bytes, end
):
    data = (b"a b c" + end) * 9000 + end * 1000 + b"caf\xe9 noir"
    with pytest.raises(InputError, match="in line 10001;"):
        read(save(tmp_path / "a.txt.gz", gzip.compress(data)), chunk_bytes)


def test_a_fault_in_another_encoding_is_placed_in_the_file(tmp_path):
    path = save(tmp_path / "a.txt", "猫 ".encode("shift_jis") * 3000 + b"\x81 ")
    with pytest.raises(InputError, match=r"SHIFT_JIS at byte offset 9000\b"):
        read(path, 1, encoding="shift_jis")


@pytest.mark.parametrize("chunk_bytes", [1, 1 << 20])
@pytest.mark.parametrize(
    ("data", "encoding", "faults"),
    [
        ("real \ufffd ".encode() + b"caf\xe9 \xf0\x9f\x98 \xff\xfe end\xc3", "utf-8", 5),
        ("\ufeffreal \ufffd \ud800 x".encode("utf-16-le", "surrogatepass") + b"!", "utf-16", 2),
        (b"a \x81 b \x8d", "cp1252", 2),
    ],
)
def test_replacements_are_counted(tmp_path, chunk_bytes, data, encoding, faults):
    result = read(save(tmp_path / "a", data), chunk_bytes, encoding=encoding, errors="replace")
    assert result.texts == [data.decode(encoding, "replace")]
    assert result.tallies == {"invalid characters replaced": faults}


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"])
@pytest.mark.parametrize("text", ["plain English\n", "Война и мир\n"])
def test_wide_text_without_a_bom_is_named_even_in_a_folder(tmp_path, encoding, text):
    save(tmp_path / "a.txt", text.encode(encoding))
    with pytest.raises(InputError, match=f"no BOM.*{encoding}"):
        read(tmp_path)


def test_a_stray_nul_is_text(tmp_path):
    assert read(save(tmp_path / "a.txt", "one\0two three")).texts == ["one\0two three"]


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_an_endless_word_is_refused(tmp_path, pack):
    path = save(tmp_path / "a.txt", pack(b"a" * (MAX_UNCUT_BYTES + (3 << 20))))
    (stream,) = plan(path).streams
    with pytest.raises(InputError, match=r"a\.txt.*16 MiB"):
        next(stream.jobs(lambda data, start: -1, 1 << 20))()


@pytest.mark.parametrize("options", [{}, {"encoding": "latin-1"}])
@pytest.mark.parametrize("text", ["a few words", PADDING], ids=["small", "large"])
def test_a_file_that_shrinks_is_an_error(tmp_path, options, text):
    path = save(tmp_path / "a.txt", text)
    streams = plan(path, ReadOptions(**options)).streams
    os.truncate(path, len(text) // 2)
    with pytest.raises(InputError, match=r"a\.txt.*shrank"):
        drain(streams, 1000)


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_standard_input(monkeypatch, pack):
    data = pack(TEXT.replace("\n", "\r\n").encode("utf-16"))
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(data)))
    assert read("-", 5).texts == [TEXT]


def test_a_named_pipe_is_read_once(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    threading.Thread(target=pipe.write_text, args=[PADDING], daemon=True).start()
    assert read(pipe, 10_000).texts == [PADDING]


@pytest.mark.parametrize("shard_bytes", [1000, 100_001])
def test_shards_pickle_and_add_up_to_the_file(tmp_path, shard_bytes):
    path = save(tmp_path / "a.txt", "\ufeff" + PADDING + TEXT)
    shards = pickle.loads(pickle.dumps(split(plan(path).streams, shard_bytes)))
    assert len(shards) > 2
    assert sum(shard.size for shard in shards) == path.stat().st_size
    assert drain(shards, 777).texts == [PADDING + TEXT]
    assert [*shards[0].jobs(find_cut, 777)][-1]().continues


@pytest.mark.parametrize("options", [{"strip_gutenberg": True}, {"encoding": "latin-1"}])
def test_what_must_be_read_in_order_is_not_split(tmp_path, options):
    streams = plan(save(tmp_path / "a.txt", PADDING), ReadOptions(**options)).streams
    assert split(streams, 1000) == streams


@pytest.mark.parametrize("offset", [0, 3, 63, (4 << 20) - 8])
def test_a_buffer_lies_in_its_cache_line_as_the_file_does(offset):
    for size in 1, 1000, 1125, 9 << 20:  # new, larger, nearly full, and too large to keep
        buffer = scratch(f"test {offset}", size, offset)
        assert len(buffer) == size
        assert np.asarray(buffer).ctypes.data % 64 == offset % 64
