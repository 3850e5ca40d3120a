import gzip
import io
import os
import pickle
import random
import zipfile

import pytest
from lexcount import InputError, UsageError
from lexcount.sources import ReadOptions, expand, plan, split
from reading import drain, read, save


def archives():
    zipped = io.BytesIO()
    with zipfile.ZipFile(zipped, "w") as archive:
        archive.writestr("word/document.xml", "some words")
    return {"a.docx": zipped.getvalue()}


BINARIES = archives() | {
    "a.pdf": b"%PDF-1.4\nonly ASCII here",
    "a.doc": b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1",
    "a.rtf": rb"{\rtf1\ansi words}",
    "image.txt": b"\x89PNG\r\n\x1a\n",
    "a.jpg": b"\xff\xd8\xff\xe0",
    "noise": random.Random(0).randbytes(5000),
    "zeros": bytes(5000),
}


@pytest.fixture
def crowd(tmp_path):
    """More files than are looked into beforehand."""
    return [
        save(tmp_path / "crowd" / f"{i // 50}" / f"{i:03}.txt", f"file {i}\r\n") for i in range(300)
    ]


def test_arguments_keep_their_order_and_folders_are_sorted(tmp_path):
    names = ["d/b.txt", "d/a/z.txt", "d/c.txt", "first[1].txt", "d/.hidden", "d/.git/config"]
    for name in names:
        save(tmp_path / name, name)
    in_folder = ["d/a/z.txt", "d/b.txt", "d/c.txt"]
    assert read([tmp_path / "first[1].txt", tmp_path / "d"]).texts == ["first[1].txt", *in_folder]
    for pattern in ["d/**", "d/*", "d/**/*.txt"]:
        assert expand(f"{tmp_path}/{pattern}") == [str(tmp_path / name) for name in in_folder]
    assert read(tmp_path / "d/.hidden").texts == ["d/.hidden"]


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("gone.txt", "No such file"),
        ("*.txt", "no files"),
        ("", "no files"),
        ("\x1b[2J", "no files"),
    ],
)
def test_nothing_to_read(tmp_path, name, message):
    with pytest.raises(InputError, match=message) as caught:
        plan(tmp_path / name)
    assert str(caught.value).isprintable()


@pytest.mark.parametrize("sources", [[], 5, [["a"]], ["-", "-"], "a\0b"])
def test_not_sources(sources):
    with pytest.raises(UsageError):
        plan(sources)


def test_links_and_special_files(tmp_path):
    folder = save(tmp_path / "d/a.txt", "a").parent
    (folder / "elsewhere").symlink_to(save(tmp_path / "e/b.txt", "b").parent)
    (folder / "loop").symlink_to(folder)
    (folder / "broken").symlink_to("gone")
    os.mkfifo(folder / "pipe")
    result = read(folder)
    assert result.texts == ["a", "b"]
    assert [note.split(":")[0].rpartition("/")[2] for note in result.notes] == [
        "loop",
        "broken",
        "pipe",
    ]


@pytest.mark.parametrize("name", BINARIES)
@pytest.mark.parametrize("options", [{}, {"errors": "replace"}, {"encoding": "latin-1"}])
def test_a_binary_file_is_refused_if_named_and_else_listed(tmp_path, name, options):
    path = save(tmp_path / name, BINARIES[name])
    with pytest.raises(InputError, match=f"{name}.*not text"):
        read(path, **options)
    with pytest.raises(InputError, match=f"no text files.*{name}"):
        read(tmp_path, **options)
    save(tmp_path / "z.txt", "words")
    result = read(tmp_path, **options)
    assert result.texts == ["words"]
    assert len(result.notes) == 1 and name in result.notes[0]


@pytest.mark.parametrize("chunk_bytes", [100, 1 << 20])
def test_unusual_files_in_a_crowd(tmp_path, crowd, chunk_bytes):
    expected = [f"file {i}\n" for i in range(300)]
    save(crowd[0], gzip.compress(b"file 0\n"))
    save(crowd[7], "file 7\r".encode("utf-16"))
    save(crowd[8], "\ufefffile 8\n")
    expected[100], expected[299] = "long " * 60_000, ""
    save(crowd[100], expected[100])
    save(crowd[299], "")
    for name, content in BINARIES.items():
        save(crowd[120].parent / name, content)
    streams = pickle.loads(pickle.dumps((planned := plan(tmp_path)).streams))
    result = drain(split(streams, 70_000), chunk_bytes)
    assert result.texts == expected
    assert result.file_bytes == sum(path.stat().st_size for path in crowd)
    listed = " ".join([*planned.notes.skipped, *result.tallies, *result.notes])
    assert all(name in listed for name in BINARIES)
    assert set(map(str, crowd)) <= set(planned.paths)


def test_small_files_share_batches(tmp_path, crowd):
    result = read(tmp_path, by="file")
    assert result.batches == 1
    assert result.labels == [*map(str, crowd)]


def test_advice_on_mixed_encodings_is_per_file(tmp_path, crowd):
    save(crowd[77], b"one\r\ncaf\xe9")
    with pytest.raises(
        InputError, match=r"077\.txt.*offset 8, in line 2\b.*'encoding' column.*`metadata`"
    ):
        read(tmp_path)
    result = read(tmp_path, errors="replace")
    assert result.texts[76:79] == ["file 76\n", "one\ncaf\ufffd", "file 78\n"]
    assert result.tallies == {"invalid characters replaced": 1}


@pytest.mark.parametrize("delimiter", ",;\t")
def test_metadata_gives_encodings_and_groups(tmp_path, delimiter):
    save(tmp_path / "fr/a.txt", "café".encode("latin-1"))
    save(tmp_path / "ru/a.txt", "мир".encode("cp1251"))
    save(tmp_path / "ru/b.txt", "война".encode("utf-16"))
    save(tmp_path / "z.txt", "naïve")
    rows = [
        "File,language,encoding",
        "fr/a.txt,fr,latin-1",
        "ru\\a.txt,ru,cp1251",
        "b.txt,ru,koi8-r",
    ]
    table = save(tmp_path / "table.csv", "\ufeff" + "\r\n".join(rows).replace(",", delimiter))
    result = read(tmp_path, metadata=table, by="language")
    assert result.texts == ["café", "мир", "война", "naïve"]
    assert result.labels == ["fr", "ru", "ru", "(none)"]
    assert "z.txt" in result.notes[0]


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("name,language\na.txt,en", "column 'file'"),
        ("file,encoding\na.txt,klingon", "unknown encoding 'klingon' for a.txt"),
        ("file,language\na.txt,en\n./a.txt,fr", "two rows disagree"),
    ],
)
def test_bad_metadata(tmp_path, table, message):
    options = ReadOptions(metadata=save(tmp_path / "table.csv", table))
    with pytest.raises(InputError, match=message):
        plan(save(tmp_path / "a.txt", "a"), options)


def test_text_files_have_no_fields(tmp_path):
    with pytest.raises(UsageError, match=r"no field 'language'.*`metadata`"):
        read(save(tmp_path / "a.txt", "a"), by="language")


def test_a_name_that_is_not_unicode(tmp_path):
    save(tmp_path / os.fsdecode(b"caf\xe9.txt"), "words")
    result = read(tmp_path, by="file")
    assert (result.texts, result.labels) == (["words"], [f"{tmp_path}/caf\\xe9.txt"])
