"""Zip and tar are read as the folder that they would unpack to."""

import gzip
import io
import pickle
import random
import subprocess
import sys
import tarfile
import zipfile

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from lexcount import InputError
from lexcount.sources import plan, split
from lexcount.sources.bytes import archives
from reading import drain, read, save

if sys.version_info >= (3, 14):
    zstd_zipfile = zipfile
else:
    from backports.zstd import zipfile as zstd_zipfile

LONG = " ".join(map(str, random.Random(0).choices(range(10_000), k=70_000)))


def zipped(files, method=zipfile.ZIP_DEFLATED, module=zipfile):
    with module.ZipFile(data := io.BytesIO(), "w", method) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return data.getvalue()


def tarred(files, mode="w", **settings):
    with tarfile.open(fileobj=(data := io.BytesIO()), mode=mode, **settings) as archive:
        for name, content in files.items():
            content = content.encode() if isinstance(content, str) else content
            info = tarfile.TarInfo(name)
            info.size = len(content)
            archive.addfile(info, io.BytesIO(content))
    return data.getvalue()


def parquet(text):
    pq.write_table(pa.table({"text": [text]}), data := io.BytesIO())
    return data.getvalue()


PACKERS = {
    "a.zip": zipped,
    "stored.zip": lambda files: zipped(files, zipfile.ZIP_STORED),
    "bzip2.zip": lambda files: zipped(files, zipfile.ZIP_BZIP2),
    "lzma.zip": lambda files: zipped(files, zipfile.ZIP_LZMA),
    "zstd.zip": lambda files: zipped(files, 93, zstd_zipfile),
    "a.tar": tarred,
    "gnu.tar": lambda files: tarred(files, format=tarfile.GNU_FORMAT),
    "a.tgz": lambda files: tarred(files, "w:gz", compresslevel=1),
    "a.tar.zst": lambda files: pa.compress(tarred(files), "zstd", asbytes=True),
    "nameless": tarred,
}
FILES = {
    ".git/config": "hidden",
    "README.md": "not data",
    "__MACOSX/a.txt": "not data",
    "a.txt": "\ufeffred\r\nfox",
    "b/café " + "x" * 120 + ".txt": "blue owl",
    "b/empty": "",
    "c.jsonl.gz": gzip.compress(b'{"text": "one"}\n{"text": "two"}\n'),
    "d.png": b"\x89PNG",
    "e.txt": LONG,
    "f": '{"text": "three"}\n',
    "g.txt": "wide".encode("utf-16"),
    "h.parquet": parquet("four"),
    "i.zip": zipped({"j.txt": "five"}),
    "k.txt": "[not JSON]",
}
TEXTS = ["red\nfox", "blue owl", "", "one", "two", LONG, "three", "wide", "four", "five"]
TEXTS += ["[not JSON]"]
each_kind = pytest.mark.parametrize("name", ["a.zip", "a.tar", "a.tgz"])


@pytest.mark.parametrize("name", PACKERS)
def test_an_archive_is_its_folder(tmp_path, name):
    for member, content in FILES.items():
        save(tmp_path / "folder" / member, content)
    path = save(tmp_path / name, PACKERS[name](FILES))
    folder, result = read(tmp_path / "folder", by="file"), read(path, 50_000, by="file")
    assert result.texts == folder.texts == read(path).texts == TEXTS
    assert result.labels == [label.replace("/folder/", f"/{name}/") for label in folder.labels]
    assert result.formats == folder.formats == {"text": 7, "jsonl": 1, "json": 1, "parquet": 1}
    assert result.file_bytes == read(path).file_bytes == path.stat().st_size
    assert all(f"{name}/{skipped}" in result.told for skipped in ("README.md", "d.png", "__MACOSX"))
    shards = pickle.loads(pickle.dumps(split(plan(path).streams, 1000)))
    assert drain(shards).texts == TEXTS


@each_kind
def test_from_a_pipe(monkeypatch, name):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(data := PACKERS[name](FILES))))
    result = read("-")
    assert (result.texts, result.file_bytes) == (TEXTS, len(data))


@pytest.mark.parametrize("command", ["tar -cf a.tar .", "tar --format=v7 -cf a.tar ."])
def test_what_tar_writes(tmp_path, command):
    folder = save(tmp_path / "d/a.txt", "red fox").parent
    (folder / "hard.txt").hardlink_to(folder / "a.txt")
    (folder / "soft.txt").symlink_to(save(tmp_path / "outside.txt", "never read"))
    subprocess.run(command.replace("a.tar", "../a.tar").split(), cwd=folder, check=True)
    assert read(tmp_path / "a.tar").texts == ["red fox"]


def test_joined_tars_and_repeated_names(tmp_path):
    joined = tarred({"a": "red"}) + tarred({"b": "fox", "./a": "red"})
    result = read(save(tmp_path / "a.tar", joined))
    assert result.texts == ["red", "fox"] and "a second of that name" in result.told


@each_kind
def test_members_have_fields_of_their_own(tmp_path, name):
    files = {"lang=en/a.txt": "red", "lang=fr/b.txt": "café".encode("cp1252"), "lang=fr/c": "é"}
    path = save(tmp_path / name, PACKERS[name](files))
    table = save(tmp_path / "t.csv", f"file,kind,encoding\nb.txt,x,cp1252\n{name},y,\n")
    result = read(path, metadata=table, by=["lang", "kind"])
    assert (result.texts, result.labels) == (["red", "café", "é"], ["en / y", "fr / x", "fr / y"])
    assert read(path, metadata=table, where="kind=x").texts == ["café"]
    assert read(path, where="lang=en").texts == ["red"]
    with pytest.raises(InputError, match=rf"{name}/lang=fr/b\.txt: not valid UTF-8"):
        read(path)


@each_kind
@pytest.mark.parametrize("folder", ["", "a/"])
def test_an_archive_beside_its_own_files_is_passed_over(tmp_path, name, folder):
    save(tmp_path / name, PACKERS[name]({"d/x.txt": "red"}))
    save(tmp_path / folder / "d/x.txt", "red")
    result = read(tmp_path)
    assert result.texts == ["red"] and "unpacked beside it" in result.told
    save(tmp_path / folder / "d/x.txt", "other")
    assert sorted(read(tmp_path).texts) == ["other", "red"]


@pytest.mark.parametrize(
    ("name", "member", "converter"),
    [
        ("a.epub", "META-INF/container.xml", "EPUB.*pandoc"),
        ("a.docx", "word/document.xml", "Word.*pandoc"),
        ("a.xlsx", "[Content_Types].xml", "soffice"),
        ("renamed.zip", "mimetype", "pandoc"),
    ],
)
def test_documents_stay_refused(tmp_path, name, member, converter):
    with pytest.raises(InputError, match=converter):
        read(save(tmp_path / name, zipped({member: "x", "chapter.txt": "words"})))


def test_a_pdf_names_a_converter(tmp_path):
    with pytest.raises(InputError, match="pdftotext"):
        read(save(tmp_path / "a.pdf", "%PDF-1.4\n"))


@each_kind
def test_a_cut_anywhere_is_an_error(tmp_path, name):
    data = PACKERS[name]({"a.txt": "red fox " * 80, "b.txt": "blue owl"})
    end = 3072 if name == "a.tar" else len(data)  # zeros follow its first block of them
    for size in {*range(0, end, 37), *range(0, end, 512)}:
        save(tmp_path / name, data[:size])
        with pytest.raises(InputError, match=r"truncated|corrupt"):
            read(tmp_path)


@each_kind
def test_any_changed_byte_gives_an_error_or_harms_no_text(tmp_path, name):
    data, rng = PACKERS[name]({"a.txt": "red fox", "b.txt": "blue owl"}), random.Random(0)
    # Tar has no checksum of a member's content, only of its header.
    for at in [*range(1024, 1536, 3)] if name == "a.tar" else range(len(data)):
        changed = bytearray(data)
        changed[at] ^= rng.randrange(1, 256)
        try:
            result = read(save(tmp_path / name, changed))
        except InputError:
            continue
        assert sorted(result.texts) == ["blue owl", "red fox"], at


def test_an_encrypted_member(tmp_path):
    data = bytearray(zipped({"a.txt": "red fox"}))
    data[data.index(b"PK\1\2") + 8] |= 1
    with pytest.raises(InputError, match=r"a\.txt: it is encrypted"):
        read(save(tmp_path / "a.zip", data))


@each_kind
def test_the_limit_of_nesting(tmp_path, name):
    data = b"red fox"
    for _ in range(archives.MAX_NESTING):
        data = PACKERS[name]({"inner": data})
    assert read(save(tmp_path / name, data)).texts == ["red fox"]
    with pytest.raises(InputError, match="nest in it deeper than the limit of 3"):
        read(save(tmp_path / name, PACKERS[name]({"inner": data})))


WORDS = b"a b " * (1 << 18)
BOMBS = {
    "flat.zip": lambda: zipped({"a": WORDS * 4}),
    "nested.zip": lambda: zipped(dict.fromkeys("abcdefgh", zipped({"a": WORDS}))),
    "member.zip": lambda: zipped({"a.gz": gzip.compress(WORDS) * 100}),
    "member.tar": lambda: tarred({"a.gz": gzip.compress(WORDS) * 100}),
    "flat.tgz": lambda: tarred({"a": WORDS * 8}, "w:gz"),
    "skipped.tgz": lambda: tarred({"a": bytes(8 << 20)}, "w:gz"),
    "padding.tgz": lambda: gzip.compress(tarred({"a": "b"}) + bytes(8 << 20)),
    "empties.tgz": lambda: gzip.compress(tarred({"a": ""})[:512] * 3000 + bytes(1024)),
}


@pytest.mark.parametrize("name", BOMBS)
def test_the_limit_of_expansion(tmp_path, monkeypatch, name):
    monkeypatch.setattr(archives, "FREE_BYTES", 1 << 20)
    with pytest.raises(InputError, match=f"{name}: it unpacks to more than the limit"):
        read(save(tmp_path / name, BOMBS[name]()))


def test_a_zip_that_lies_about_a_size(tmp_path):
    data = bytearray(zipped({"a": WORDS}))
    at = data.index(b"PK\1\2") + 24
    data[at : at + 4] = (8).to_bytes(4, "little")
    with pytest.raises(InputError, match="size or checksum"):
        read(save(tmp_path / "a.zip", data))


def tar_header(size, kind=tarfile.REGTYPE):
    info = tarfile.TarInfo("a")
    info.size, info.type = size, kind
    return info.tobuf(tarfile.GNU_FORMAT)


@pytest.mark.skipif(sys.platform != "linux", reason="the caps are Linux's")
@pytest.mark.parametrize("kind", [tarfile.REGTYPE, tarfile.GNUTYPE_LONGNAME, tarfile.XHDTYPE])
def test_a_real_bomb_is_refused_under_caps_on_memory_and_time(tmp_path, kind):
    data = gzip.compress(tar_header(8 << 30, kind)) + gzip.compress(WORDS * 8) * 1024
    script = (
        "import resource as r, lexcount.cli; r.setrlimit(r.RLIMIT_DATA, (1 << 30,) * 2);"
        "r.setrlimit(r.RLIMIT_CPU, (20, 20)); lexcount.cli.main()"
    )
    command = [sys.executable, "-c", script, "count", save(tmp_path / "a.tgz", data), "--threads=2"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 1
    assert ("more than the limit" if kind == tarfile.REGTYPE else "longer than") in done.stderr


@pytest.mark.parametrize("pack", [zipped, tarred])
@pytest.mark.parametrize(
    "files",
    [
        {f"hub/blobs/{'a' * 64}": "red fox", "hub/snapshots/r/a.txt": "red fox"},
        {"datasets--a--b/refs/main": "r", "datasets--a--b/snapshots/r/a.txt": "red fox"},
        {"old.txt": "old", "_delta_log/01.json": '{"remove": {"path": "old.txt"}}'},
        {"d/data-00000-of-00001.arrow": "", "d/data-00000-of-00002.arrow": ""},
    ],
    ids=["hub", "hub without links", "delta", "saved"],
)
def test_a_layout_that_would_count_twice_must_be_unpacked(tmp_path, pack, files):
    files = {name: content or parquet("red fox") for name, content in files.items()}
    with pytest.raises(InputError, match="unpack it and count the folder"):
        read(save(tmp_path / "packed", pack(files)))


@pytest.mark.parametrize("pack", [zipped, tarred])
def test_a_layout_of_one_version_is_read(tmp_path, pack):
    files = {"_delta_log/00.json": '{"add": {"path": "a.txt"}}', "blobs/a.txt": "red fox"}
    assert read(save(tmp_path / "packed", pack(files))).texts == ["red fox"]
