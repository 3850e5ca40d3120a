"""One rule says what a source is, wherever its bytes come from."""

import gzip
import io
import json
import sys
import zipfile

import lexcount
import pytest
from lexcount import InputError, UsageError
from reading import read, save

ROW = '{"text": "red fox"}\n'
LFS = f"version https://git-lfs.github.com/spec/v1\noid sha256:{'ab' * 32}\nsize 123456\n"
PAGE = "<!DOCTYPE html>\n<html><head><title>404</title></head><body>Not found</body></html>"
WAYS = ["file", "txt", "compressed", "pipe", "url", "member", "crowd"]


@pytest.fixture(params=WAYS)
def source(request, tmp_path, monkeypatch):
    """Gives the same bytes in each way, under a name that tells nothing."""

    def make(content):
        data, way = content.encode() if isinstance(content, str) else content, request.param
        if way == "pipe":
            monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(data)))
            return "-"
        if way == "member":
            with zipfile.ZipFile(path := tmp_path / "a.zip", "w") as archive:
                archive.writestr("part-00000", data)
            return path
        if way == "crowd":  # too many to be looked into beforehand
            monkeypatch.setattr("lexcount.sources.planning._FEW_FILES", 0)
        path = tmp_path / ("a.txt" if way == "txt" else "part-00000")
        save(path, gzip.compress(data) if way == "compressed" else data)
        return f"file://{path}" if way == "url" else path

    return make


@pytest.mark.parametrize(
    "content",
    [
        ROW,
        "\ufeff\r\n  " + ROW,
        ROW.encode("utf-16"),
        '{"id": 1}\n' + ROW,
        "{}\n" + ROW,
        "null\n" + ROW,
        json.dumps({"id": "x" * 10_000}) + "\n" + ROW,
        json.dumps({"text": "red fox"}, indent=2),
        json.dumps([{"text": "red fox"}], indent=2),
        '["red fox"]',
    ],
    ids=range(10),
)
def test_json_under_any_name(source, content):
    assert read(source(content)).texts == ["red fox"]


def test_json_without_the_field_lists_its_fields(source):
    with pytest.raises(InputError, match="the fields are: body, score"):
        read(source('{"body": "red fox", "score": 3}\n'))
    assert read(source(ROW), format="text").texts == [ROW]


@pytest.mark.parametrize("first", ['{"text": "cut\n', 'the tail of a row"}\n'])
def test_json_whose_first_row_is_damaged(source, first):
    with pytest.raises(InputError, match="line 1"):
        read(source(first + ROW * 2))
    assert read(source(first + ROW * 2), errors="replace").texts == ["red fox"] * 2


@pytest.mark.parametrize(
    "prose",
    [
        "[Illustration]\n\nIt was a dark night.",
        '["Hello," he said.]\n',
        "[1] A footnote.",
        "{Transcriber's note}\nWords.",
        '{"title": "A post"}\n\nIt was a dark night.\n',
        'Send this:\n{"text": "a"}\nand wait.\n',
        '"Red fox."\n"Blue owl."\n',
        "version 2 of the text",
        "WEBVTT is a format of subtitles.\nIt has cues.\n",
        "WARC/1.0 is a format of archives.\n",
    ],
)
def test_prose_stays_text(source, prose):
    result = read(source(prose))
    assert (result.texts, result.formats) == ([prose], {"text": 1})


@pytest.mark.parametrize("delimiter", "\t,;")
def test_a_table_under_another_name(source, delimiter):
    table = "id,text\n1,red fox\n".replace(",", delimiter)
    assert read(source(table), field="text").texts == ["red fox"]


def test_json_lines_named_as_a_table(tmp_path):
    assert read(save(tmp_path / "a.csv", ROW)).texts == ["red fox"]


@pytest.mark.parametrize("field", ["text", "body"])
def test_a_field_needs_a_source_with_rows(tmp_path, field):
    save(tmp_path / "a.txt", "red fox")
    save(tmp_path / "b.txt", "blue owl")
    with pytest.raises(UsageError, match=f"no rows, and so no field '{field}'"):
        read(tmp_path, field=field)
    save(tmp_path / "c", json.dumps({field: "cat"}))
    assert read(tmp_path, field=field).texts == ["red fox", "blue owl", "cat"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (LFS, "Git LFS pointer.*git lfs pull"),
        ('<mediawiki xmlns="http://www.mediawiki.org/xml/export-0.11/">', "wikiextractor"),
        ('<?xml version="1.0"?>\n<mediawiki>\n<page>', "wikiextractor"),
    ],
)
def test_what_only_stands_for_text(source, content, message):
    with pytest.raises(InputError, match=message):
        read(source(content))
    assert read(source(content), format="text").texts == [content]


@pytest.mark.parametrize("name", ["a.jsonl", "a.parquet", "a.txt.gz", "a.zip", "a.csv"])
@pytest.mark.parametrize(("content", "message"), [(LFS, "LFS pointer"), (PAGE, "error page")])
def test_a_failed_download_is_an_error_even_in_a_folder(tmp_path, name, content, message):
    save(tmp_path / name, content)
    save(tmp_path / "good.txt", "words")
    with pytest.raises(InputError, match=f"{name}: .*{message}"):
        read(tmp_path)


@pytest.mark.parametrize(
    "content",
    [
        "Entry not found",
        "404: Not Found",
        '{"error": "Invalid username or password."}',
        '<?xml version="1.0"?>\n<Error><Code>AccessDenied</Code></Error>',
    ],
)
def test_a_servers_message_under_a_compressed_name(tmp_path, content):
    with pytest.raises(InputError, match="error page"):
        read(save(tmp_path / "a.txt.gz", content))


def test_the_advice_for_windows_text_gives_the_right_words(source):
    data = "café don’t".encode("cp1252")
    with pytest.raises(InputError, match="such as cp1252"):
        read(source(data))
    assert read(source(data), encoding="cp1252").texts == ["café don’t"]


def test_a_book_is_compared_with_rows_under_one_field(tmp_path):
    text = " ".join(f"w{n * n % 211}" for n in range(3000))
    book, rows = save(tmp_path / "a.txt", text), save(tmp_path / "b", json.dumps({"body": text}))
    assert lexcount.compare([book, rows], field="body").verdict
    with pytest.raises(UsageError, match="no field 'body'"):
        lexcount.compare([book, save(tmp_path / "c.txt", text)], field="body")


@pytest.mark.parametrize("few", [0, 200])
@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.md", '<p align="center">Logo</p>\n\nReturns a `Vec<Word>`.\n'),
        ("a.md", "<details><summary>More</summary>\n\nQ & A\n</details>\n"),
        ("a.md", f"```json\n{ROW * 500}```\nThose are the rows.\n"),
        ("a.vue", "<template>\n<div>hi</div>\n</template>\n<script>let a</script>\n"),
    ],
    ids=range(4),
)
def test_markdown_and_templates_are_text_however_they_open(
    tmp_path, monkeypatch, few, name, content
):
    monkeypatch.setattr("lexcount.sources.planning._FEW_FILES", few)
    save(tmp_path / name, content)
    assert read(tmp_path).texts == [content]


def test_a_whole_page_is_html_even_under_the_name_of_markdown(tmp_path):
    assert read(save(tmp_path / "a.md", PAGE)).formats == {"html": 1}


def test_a_titled_webvtt_file_is_known_by_its_cue(source):
    assert read(source("WEBVTT - A film\n\n00:01.000 --> 00:02.000\nred\n")).texts == ["red\n"]


@pytest.mark.parametrize("name", ["a.json", "a.jsonl"])
def test_a_fence_around_json_is_named(tmp_path, name):
    with pytest.raises(InputError, match="Markdown fence"):
        read(save(tmp_path / name, f"```json\n{ROW}```\n"))


def test_what_is_compressed_twice_is_an_error_even_in_a_folder(tmp_path):
    save(tmp_path / "a.txt", "words")
    save(tmp_path / "b.jsonl.gz", gzip.compress(gzip.compress(ROW.encode())))
    with pytest.raises(InputError, match=r"compressed twice.*gzip -d"):
        read(tmp_path)
