"""Rows that are wrapped in an object or stored by column, and the content of chats."""

import gzip
import io
import json
import sys

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from lexcount import InputError
from lexcount.sources.formats import json_outline
from reading import read, save

ROWS = [{"text": f'row {n} "{{[\\' * (n % 7), "lang": "abc"[n % 3]} for n in range(1, 1500)]
TEXTS, LANGS = [row["text"] for row in ROWS], [row["lang"] for row in ROWS]


@pytest.mark.parametrize("way", ["file", "in place", "gzip", "utf-16", "pipe", "replace"])
def test_wrapped_rows(tmp_path, monkeypatch, way):
    wrapper = {
        "images": ROWS[:900],
        "n": -1.5,
        "response": {"docs": ROWS},
        "info": {"split": "dev"},
    }
    text = json.dumps(wrapper, indent=1)
    data = {"gzip": gzip.compress(text.encode()), "utf-16": text.encode("utf-16")}.get(way, text)
    path = save(tmp_path / "a.json", data)
    options = {"errors": "replace"} if way == "replace" else {}
    if way != "file":
        monkeypatch.setattr(json_outline, "_HELD_BYTES", 100)
    if way == "pipe":
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(path.read_bytes())))
        options = {"format": "json"}
    options |= {"field": "response.docs.text", "by": ["lang", "info.split", "response.docs.lang"]}
    result = read("-" if way == "pipe" else path, 2000, **options)
    assert (result.texts, result.labels) == (TEXTS, [f"{g} / dev / {g}" for g in LANGS])
    assert (result.file_bytes, result.tallies) == (path.stat().st_size, {})
    assert result.batches > 5


@pytest.mark.parametrize(
    ("orient", "field"),
    [
        (None, "text"),
        ("index", "text"),
        ("records", "text"),
        ("table", "data.text"),
        ("list", "text"),
    ],
)
def test_as_pandas_writes_them(tmp_path, orient, field):
    frame = pytest.importorskip("pandas").DataFrame(ROWS, index=[f"r{n}" for n in range(len(ROWS))])
    text = json.dumps(frame.to_dict("list")) if orient == "list" else frame.to_json(orient=orient)
    result = read(save(tmp_path / "a.json", text), 1, field=field, by="lang")
    assert (result.texts, result.labels) == (TEXTS, LANGS)


@pytest.mark.parametrize("lang", [{1: "x", 0: "y"}, {0: "x"}])
def test_columns_out_of_step(tmp_path, lang):
    path = save(tmp_path / "a.json", json.dumps({"text": {0: "a", 1: "b"}, "lang": lang}))
    assert read(path).texts == ["a", "b"]
    with pytest.raises(InputError, match="same rows in the same order"):
        read(path, by="lang")


@pytest.mark.parametrize(
    ("row", "field", "strings"),
    [
        ({"tags": ["x"], "text": "a"}, "text", "a"),
        ({"title": "t", "paragraphs": ["a", "b"]}, "paragraphs", "ab"),
        ({"title": "t", "body": [{"text": "a"}, {"text": "b"}]}, ["title", "body.text"], "tab"),
        ({"meta": {"id": 1}, "page": {"text": "a"}}, "page.text", "a"),
        ({"m": [{"role": "user", "content": c} for c in "ab"]}, "m.content", "ab"),
    ],
)
def test_an_object_that_is_one_row(tmp_path, row, field, strings):
    for indent in (None, 2):
        path = save(tmp_path / "a.json", json.dumps(row, indent=indent))
        assert read(path, field=field).rows == [[*strings]]


def test_several_objects_are_rows_themselves(tmp_path):
    row = json.dumps({"data": [{"text": "a"}, {"text": "b"}]}, indent=1)
    assert read(save(tmp_path / "a.json", row * 2), field="data.text").texts == ["ab", "ab"]


@pytest.mark.parametrize(
    ("text", "field", "message"),
    [
        ('{"v": 1, "data": [{"text": "a"}]}', "text", r"fields are: v, data\.text"),
        ('{"data": [{"text": "a"}]}', "data.body", r"fields are: data\.text"),
        ('{"body": {"0": "a"}, "id": {"0": 1}}', "text", r"fields are: body, id \("),
        ('{"page": {"text": "a"}}', "page.txet", r"no row has the field 'page\.txet'"),
        ('{"data": [\n{"text": "a"},\n{"text": "b"}', "data.text", "line 3: .* ends early"),
        ('{"v": 1,\n"data": [\n{"text": "a"},\n{"text" "b"}]}', "data.text", "line 4: not valid"),
        ('{"v": 1,\r\n"data": [\r\n{"text": 5}]}', "data.text", "line 3: .* holds a number"),
        ('{"data": ' + "[" * 1000, "data.text", "limit of 256"),
    ],
    ids=range(8),
)
def test_faults_in_wrapped_files(tmp_path, text, field, message):
    with pytest.raises(InputError, match=message):
        read(save(tmp_path / "a.json", text), field=field)


def test_arrays_under_the_name_of_lines(tmp_path):
    assert read(save(tmp_path / "a.jsonl", json.dumps(ROWS) + "\n"), 999).texts == TEXTS
    chat = json.dumps([{"role": "user", "text": "a" * 5000}, {"role": "bot", "text": "b"}])
    path = save(tmp_path / "a.jsonl", f"{chat}\n{chat}\n")
    assert read(path, where="role=bot").rows == [["b"], ["b"]]


def test_content_as_strings_and_as_parts(tmp_path):
    parts = [{"type": "text", "text": "b"}, {"type": "image_url", "image_url": {"url": "no"}}, "c"]
    said = [("system", "a"), ("user", parts), ("assistant", [{"text": "d"}])]
    row = {"messages": [{"role": role, "content": content} for role, content in said]}
    result = read(
        save(tmp_path / "a.jsonl", json.dumps(row)), field="messages.content", by="messages.role"
    )
    assert (result.texts, result.labels) == (["a", "bc", "d"], ["system", "user", "assistant"])
    assert result.tallies == {"parts of messages without text": 1}
    table = pa.Table.from_pylist([{"messages": [{"content": parts[:2]}]}])
    pq.write_table(table, tmp_path / "a.parquet")
    assert read(tmp_path / "a.parquet", field="messages.content").texts == ["b"]


@pytest.mark.parametrize("errors", ["strict", "replace", "skip"])
@pytest.mark.parametrize("kind", ["from", "type"])
def test_every_row_skipped_names_the_right_field(tmp_path, errors, kind):
    row = json.dumps({"conversations": [{kind: "human", "value": "red fox"}]})
    with pytest.raises(InputError, match=r"conversations\.value"):
        read(save(tmp_path / "a.jsonl", f"{row}\n" * 99), 50, field="conversations", errors=errors)


def test_every_line_damaged_is_an_error(tmp_path):
    with pytest.raises(InputError, match=r"line 1: not valid JSON.*no other row"):
        read(save(tmp_path / "a.jsonl", "{'text': 'a'}\n" * 3), errors="replace")
