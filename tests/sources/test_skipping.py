"""`errors="skip"` gets past damaged files, lists them, and counts nothing of them."""

import gzip
import io
import shutil
import sys
import tarfile
import zipfile

import lexcount
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from lexcount import InputError
from lexcount.counting import dispatch, read_corpus
from processes import run, summary
from reading import save

ROWS = "".join(f'{{"text": "lost {n}"}}\n' for n in range(100_000)).encode()
TEXT = " ".join(f"lost {n}" for n in range(200_000)).encode()


def cut(data):
    """Its damage shows only after batches of it were counted."""
    return gzip.compress(data, 1)[:-100]


def parquet_with_a_bad_page():
    table = pa.table({"text": [f"lost {n} " * 100_000 for n in range(6)]})
    settings = {"row_group_size": 1, "compression": "none", "write_page_checksum": True}
    pq.write_table(table, data := io.BytesIO(), **settings)
    return data.getvalue().replace(b"lost 4 lost", b"lost 4 last", 1)


def tarred(files):
    with tarfile.open(fileobj=(data := io.BytesIO()), mode="w") as archive:
        for name, content in files.items():
            info = tarfile.TarInfo(name)
            info.size = len(content)
            archive.addfile(info, io.BytesIO(content))
    return data.getvalue()


DAMAGED = {
    "rows.jsonl.gz": lambda: cut(ROWS),
    "text.gz": lambda: cut(TEXT),
    "small.txt": lambda: gzip.compress(b"lost " * 1_000_000)[:-9],
    "early.jsonl.gz": lambda: b"\x1f\x8b\x08",
    "pointer.txt": lambda: b"version https://git-lfs.github.com/spec/v1\n",
    "page.parquet": parquet_with_a_bad_page,
    "footer.parquet": lambda: parquet_with_a_bad_page()[:-10],
    "cut.tar": lambda: tarred({"a.txt": TEXT, "b.txt": TEXT})[:-20_000],
    "cut.zip": lambda: b"PK\3\4" + bytes(100),
    "word.txt": lambda: b"lost " * 300_000 + b"a" * 5_000_000,
}


def facts(counts):
    return counts.most_common(), counts.n_documents, counts.n_bytes


@pytest.fixture
def folder(tmp_path):
    save(tmp_path / "d/a.txt", "red fox")
    return save(tmp_path / "d/z.jsonl", '{"text": "red owl"}').parent


@pytest.mark.parametrize("name", DAMAGED)
def test_nothing_of_a_damaged_file_is_counted(folder, name):
    clean = lexcount.count(folder)
    save(folder / name, DAMAGED[name]())
    with pytest.raises(InputError, match=name):
        lexcount.count(folder, errors="replace")
    counts = lexcount.count(folder, errors="skip", documents=True)
    assert facts(counts) == facts(clean) and counts.document_tokens.tolist() == [2, 2]
    assert counts.reading.formats == {"jsonl": 1, "text": 1}
    assert name in counts.notes[0] and counts.notes[1:] == ("damaged files skipped: 1",)
    assert len(lexcount.count(folder, errors="skip", by="file")) == 2


def test_the_laws_read_the_same_tokens(folder):
    save(folder / "m.gz", cut(TEXT))
    corpus = read_corpus(folder, errors="skip")
    assert corpus.counts.n_tokens == len(corpus.sample.text.ranks) == 4


@pytest.mark.parametrize(("damage", "n_counts"), [(b"\x1f\x8b\x08", 1), (cut(ROWS), 2)], ids="12")
def test_a_thousand_shards_are_counted_at_most_twice(tmp_path, monkeypatch, damage, n_counts):
    good = gzip.compress(b'{"text": "red fox"}')
    for number in range(1000):
        save(tmp_path / f"{number}.jsonl.gz", damage if number in (7, 500) else good)
    calls, count_here = [], dispatch.count_here
    monkeypatch.setattr(dispatch, "count_here", lambda *a: calls.append(1) or count_here(*a))
    counts = lexcount.count(tmp_path, errors="skip")
    assert (counts.most_common(), len(calls)) == ([("red", 998), ("fox", 998)], n_counts)
    names = [message.partition(":")[0] for message in counts.reading.damaged]
    assert names == [f"{tmp_path}/500.jsonl.gz", f"{tmp_path}/7.jsonl.gz"]


def test_damaged_members_leave_the_rest_of_their_archive(tmp_path):
    files = {"a.txt": b"red", "b.gz": cut(TEXT), "c.txt": b"fox", "d": DAMAGED["word.txt"]()}
    with zipfile.ZipFile(data := io.BytesIO(), "w") as archive:
        for name, content in (files | {"e.txt": b"a bad checksum"}).items():
            archive.writestr(name, content)
    save(tmp_path / "a.zip", data.getvalue().replace(b"a bad", b"A bad"))
    save(tmp_path / "b.tar", tarred(files))
    counts = lexcount.count(tmp_path, errors="skip")
    assert counts.most_common() == [("red", 2), ("fox", 2)] and len(counts.reading.damaged) == 5


def test_a_checkpoint_neither_keeps_nor_forgets_the_damage(tmp_path, folder, caplog):
    clean = lexcount.count(folder)
    save(folder / "m.jsonl.gz", cut(ROWS))
    options = {"errors": "skip", "checkpoint": tmp_path / "kept", "shard_size": 10}
    for _ in range(2):
        counts = lexcount.count(folder, **options)
        assert facts(counts) == facts(clean) and len(counts.reading.damaged) == 1
    assert "not used" not in caplog.text
    save(folder / "m.jsonl.gz", gzip.compress(b'{"text": "mended"}'))
    counts = lexcount.count(folder, **options)
    assert "not used" in caplog.text
    assert (counts.n_tokens, counts.notes) == (5, ())


def test_a_damaged_documents_file_of_a_checkpoint_is_counted_again(tmp_path, folder):
    options = {"documents": True, "checkpoint": tmp_path / "kept"}
    lexcount.count(folder, **options)
    (path,) = (path for path in (tmp_path / "kept").glob(".shard-*"))
    for at in range(0, len(data := path.read_bytes()), 9):
        path.write_bytes(data[:at] + bytes([data[at] ^ 1]) + data[at + 1 :])
        counts = lexcount.count(folder, **options)
        assert [*counts.document_tokens, *counts.document_types] == [2] * 4


@pytest.mark.parametrize("total", [b'"documents": 2', b'"bytes": 14', b'"file_bytes": 26'])
def test_a_flipped_bit_in_saved_totals_is_refused(tmp_path, folder, total):
    lexcount.count(folder).save(path := tmp_path / "a.parquet")
    assert total in path.read_bytes()
    save(path, path.read_bytes().replace(total, total[:-1] + bytes([total[-1] ^ 1])))
    with pytest.raises(InputError, match="totals do not match their checksum"):
        lexcount.load(path)


def test_what_is_not_skipped(tmp_path, folder, monkeypatch):
    with pytest.raises(InputError, match="no row has the field"):
        lexcount.count(folder, errors="skip", field="body")
    with pytest.raises(InputError, match="truncated"):  # nothing would be left
        lexcount.count(bad := save(tmp_path / "a.gz", cut(TEXT)), errors="skip")
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(b"red fox")))
    with pytest.raises(InputError, match=r"truncated.*standard input cannot be"):
        lexcount.count(["-", bad], errors="skip")


def test_what_only_reading_shows(tmp_path):
    with pytest.raises(InputError, match=r"no text files found.*a\.png"):
        lexcount.count(save(tmp_path / "a.tar", tarred({"a.png": b"\x89PNG"})))
    with pytest.raises(lexcount.UsageError, match="no field 'body'"):
        lexcount.count(save(tmp_path / "a.tar", tarred({"a.txt": b"red"})), field="body")


def test_the_summary_says_what_was_read_and_passed_over(tmp_path, folder):
    shutil.copy(folder / "z.jsonl", folder / "part-0")
    save(folder / "README.md", "notes")
    save(folder / "m.gz", b"\x1f\x8b\x08")
    done = run("count", "d", "--errors=skip", "-o", "counts.parquet", cwd=tmp_path)
    assert (
        "Read 1 file as JSON, 1 file as JSON Lines, 1 file as text; passed over 2\n" in done.stdout
    )
    assert "d/README.md" in done.stderr and "d/m.gz" in done.stderr
    saved = summary("count", tmp_path / "counts.parquet")
    assert saved["formats"] == {"json": 1, "jsonl": 1, "text": 1}
    assert saved["skipped"] == ["d/README.md: a README file"]
    assert saved["damaged"] == ["d/m.gz: the gzip data is truncated"]
