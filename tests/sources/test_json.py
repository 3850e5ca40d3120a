import gzip
import io
import json
import pickle
import random
import sys

import pytest
from lexcount import InputError, UsageError
from lexcount.sources import ReadOptions, chunks, plan, split
from lexcount.sources.formats import json as json_rows
from reading import drain, read, save

ALPHABET = [*'ab "\\/\n\r\t\b\f\0\x1f\x7féß猫😀\u2028\ufeff{}[],:', "sixteen bytes and more"]


def random_text(rng):
    return "".join(rng.choices(ALPHABET, k=rng.choice([0, 1, 5, 40])))


def random_value(rng, depth=0):
    kind = rng.randrange(4 if depth < 3 else 2)
    if kind == 0:
        return random_text(rng)
    if kind == 1:
        return rng.choice([None, True, False, 0, -1.5e-30, 10**30, float("nan"), float("-inf")])
    values = [random_value(rng, depth + 1) for _ in range(rng.randrange(3))]
    return values if kind == 2 else {rng.choice(["text", "tex", "texts", ""]): v for v in values}


def random_rows(rng, count):
    return [
        {"before": random_value(rng), "text": random_text(rng), "text.": random_value(rng)}
        for _ in range(count)
    ]


def lines(rows, **style):
    return "".join(json.dumps(row, **style) + "\n" for row in rows)


WRITERS = {
    "escaped.jsonl": lines,
    "plain.ndjson": lambda rows: lines(rows, ensure_ascii=False, separators=",:").rstrip("\n"),
    "windows.jsonl": lambda rows: "\ufeff" + lines(rows).replace("\n", " \r\n\t\r\n"),
    "mac.jsonl": lambda rows: lines(rows).replace("\n", "\r"),
    "joined.jsonl": lambda rows: "".join("\ufeff" + lines([row]) for row in rows),
    "wide.jsonl": lambda rows: lines(rows, ensure_ascii=False).encode("utf-16"),
    "c4.json.gz": lambda rows: gzip.compress(lines(rows).encode()),
    "array.json": json.dumps,
    "pretty.json": lambda rows: "\ufeff\n" + json.dumps(rows, indent=2, ensure_ascii=False) + "\n",
    "misnamed.jsonl": lambda rows: json.dumps(rows, indent=2) if rows else "",
    "jq.json": lambda rows: lines(rows, indent=1),
    "strings.json": lambda rows: json.dumps([row["text"] for row in rows]),
}


@pytest.mark.parametrize("name", WRITERS)
@pytest.mark.parametrize("chunk_bytes", [37, 5000, 1 << 20])
def test_rows_equal_what_python_wrote(tmp_path, name, chunk_bytes):
    for count in (0, 1, 2, 300):
        rows = random_rows(random.Random(f"{name} {chunk_bytes} {count}"), count)
        path = save(tmp_path / name, WRITERS[name](rows))
        result = read(path, chunk_bytes)
        assert result.rows == [[row["text"]] for row in rows]
        assert (result.file_bytes, result.tallies) == (path.stat().st_size, {})


def test_an_array_may_be_cut_at_any_byte(tmp_path):
    tail = '{"n": -12.5e+3, "t": true, "text": "a\\ud83d\\ude00\\n猫"} , null,"b"]'
    for padding in range(4020, 4100):
        path = save(tmp_path / "a.json", "[" + " " * padding + tail)
        result = read(path, 1, format="json")
        assert (result.texts, result.tallies) == (["a😀\n猫", "b"], {"rows without text": 1})


def test_damaged_lines_are_judged_as_python_judges_them(tmp_path):
    rng, damaged, expected, bad = random.Random(1), [], [], 0
    for row in random_rows(rng, 4000):
        line = json.dumps(row)
        at = rng.randrange(1, len(line))
        line = (
            line[:at]
            + rng.choice(['"', "\\", ",", "}", "]", "", "0", "e", " ", "\x01", "-"])
            + line[at + rng.randrange(2) :]
        )
        damaged.append(line)
        try:
            text = json.loads(line).get("text")
        except ValueError:
            bad += 1
            continue
        if isinstance(text, str):
            expected.append(text.encode("utf-16", "surrogatepass").decode("utf-16", "replace"))
    result = read(save(tmp_path / "a.jsonl", "\n".join(damaged)), errors="replace")
    assert result.texts == expected
    assert result.tallies["bad rows skipped"] == bad > 1000


def test_rows_without_text_are_tallied(tmp_path):
    text = '{"id": 1}\n\n{"text": null}\n{"text": NaN}\n{"text": []}\n{"text": ""}\n{"text": "a"}'
    result = read(save(tmp_path / "a.jsonl", text), 5)
    assert (result.texts, result.tallies) == (["", "a"], {"rows without text": 4})


@pytest.mark.parametrize(
    ("row", "field", "strings"),
    [
        ('{"a": {"b": "x"}, "b": "no"}', "a.b", ["x"]),
        ('{"a.b": "x"}', "a.b", ["x"]),
        ('{"m": [{"c": "x"}, {"r": 1}, {"c": null}, {"c": ["y", "z"]}]}', "m.c", ["x", "y", "z"]),
        ('{"te\\u0078t": "x", "o": {"text": "no"}}', "text", ["x"]),
        ('{"text": 5, "text": ["no"], "text": "last"}', "text", ["last"]),
        ('{"текст": "x"}', "текст", ["x"]),
    ],
)
def test_paths(tmp_path, row, field, strings):
    assert read(save(tmp_path / "a.jsonl", f"{row}\n{row}"), field=field).rows == [strings] * 2


@pytest.mark.parametrize("name", ["a.jsonl", "a.jsonl.gz"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    ("line", "message", "kept"),
    [
        ('{"text": "cut off', "a string is not closed", []),
        ("{'text': 'x'}", "a key in double quotes", []),
        ('{"text": "x"} x', "more follows", []),
        ('{"text": 5}', "'text' holds a number", []),
        ('{"text": {"a": "x"}}', "'text' holds an object", []),
        ('{"text": "\\ud800!"}', "lone surrogate", ["\ufffd!"]),
        ('{"x": ' + "[" * 100_000, "limit of 256", []),
    ],
    ids=range(7),
)
def test_bad_lines(tmp_path, name, newline, line, message, kept):
    good = ['{"text": "ok", "other": "\\udc00"}'] * 500
    data = newline.join([*good, line, *good]).encode()
    path = save(tmp_path / name, gzip.compress(data) if name.endswith("gz") else data)
    with pytest.raises(InputError, match=f"{name}: line 501: .*{message}.*errors='replace'"):
        read(path, 999)
    result = read(path, 999, errors="replace")
    assert result.texts == ["ok"] * 500 + kept + ["ok"] * 500
    assert result.tallies.total() == 1


@pytest.mark.parametrize("errors", ["strict", "replace"])
@pytest.mark.parametrize(
    "text", ['["a"', '["a",', '["a",]', '["a" "b"]', "[", '["a"] ["b"]', '{"a":']
)
def test_a_broken_array_is_never_counted_in_part(tmp_path, text, errors):
    with pytest.raises(InputError, match=r"a\.json: line 2: not valid JSON"):
        read(save(tmp_path / "a.json", "\n" + text), errors=errors)


@pytest.mark.parametrize("name", ["a.jsonl", "a.json"])
def test_invalid_utf8(tmp_path, name):
    path = save(tmp_path / name, b'{"text": "\\u00e9"}\n{"text": "caf\xe9"}')
    with pytest.raises(InputError, match=r"offset 32\b"):
        read(path)
    assert read(path, encoding="latin-1").texts == ["é", "café"]
    assert read(path, errors="replace", format=name[2:]).texts == ["é", "caf\ufffd"]


@pytest.mark.parametrize(("name", "write"), [("a.jsonl", lines), ("a.json", json.dumps)])
@pytest.mark.parametrize("chunk_bytes", [10, 1 << 20])
def test_a_missing_field_lists_those_there_are(tmp_path, name, write, chunk_bytes):
    rows = [{"id": 1, "messages": [{"role": "user", "content": "hi"}]}] * 200
    with pytest.raises(InputError, match=r"'text'.*id, messages\.role, messages\.content"):
        read(save(tmp_path / name, write(rows)), chunk_bytes)
    assert read(save(tmp_path / name, write([*rows, {"text": "a"}])), chunk_bytes).texts == ["a"]
    with pytest.raises(InputError, match=r"'lang'.*`by`"):
        read(tmp_path / name, chunk_bytes, by="lang")


def test_groups(tmp_path):
    values = ["en", 2024, True, None, "én", "en"]
    rows = [{"text": "a", "meta": {"lang": value}} for value in values] + [{"text": "b"}]
    path = save(tmp_path / "a.jsonl", lines(rows))
    labels = ["en", "2024", "true", "(none)", "én", "en", "(none)"]
    assert read(path, by="meta.lang").labels == read(path, 9, by="meta.lang").labels == labels
    with pytest.raises(InputError, match="'meta' holds an object"):
        read(path, by="meta")


def test_a_huge_record(tmp_path):
    texts = ["a", "many words\n" * 500_000, "b"]
    for name, write in [("a.jsonl", lines), ("a.json", json.dumps)]:
        assert read(save(tmp_path / name, write([{"text": t} for t in texts])), 5000).texts == texts


@pytest.mark.parametrize("options", [{}, {"format": "json"}, {"encoding": "latin-1"}])
def test_a_record_past_the_limit(tmp_path, monkeypatch, options):
    for module in (json_rows, chunks):
        monkeypatch.setattr(module, "MAX_RECORD_BYTES", 1 << 20)
    with pytest.raises(InputError, match="longer than the limit of 1 MiB"):
        read(save(tmp_path / "a.jsonl", lines(["a", "b" * (2 << 20)])), 10_000, **options)


def test_shards(tmp_path):
    rows = [{"id": 0}] * 500 + random_rows(random.Random(2), 200) + [{"id": 0}] * 500
    path = save(tmp_path / "a.jsonl", lines(rows))
    shards = pickle.loads(pickle.dumps(split(plan(path).streams, 1000)))
    assert len(shards) > 20
    assert drain(shards, 300).texts == [row["text"] for row in rows if "text" in row]
    with pytest.raises(InputError, match="no row has the field 'body'"):
        split(plan(path, ReadOptions(field="body")).streams, 1000)


def test_lines_are_recognised_where_no_name_tells_the_format(tmp_path, monkeypatch):
    data = lines([{"text": "a", "body": "b"}] * 2).encode()

    def piped(content, **options):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(content)))
        return read("-", **options).texts

    assert piped(data) == read(save(tmp_path / "00.gz", gzip.compress(data))).texts == ["a", "a"]
    assert piped(data, field="body") == ["b", "b"]
    assert piped(data, format="text") == [data.decode()]
    with pytest.raises(UsageError, match="`format`"):
        piped(b"some words", field="body")
