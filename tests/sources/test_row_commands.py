"""Rows as people have them, through the command."""

import json

import pytest
from click.testing import CliRunner
from lexcount import LexcountError
from lexcount.cli import lexcount as command
from reading import save
from sameness import prose

PARTS = [{"type": "text", "text": "blue owl"}, {"type": "image_url", "image_url": {"url": "a.png"}}]
SAID = [("system", "red fox"), ("user", PARTS), ("assistant", "green frog")]
FILES = {
    "alpaca.json": '[{"instruction": "red fox", "input": "", "output": "blue owl sings"}]',
    "parts.jsonl": json.dumps({"messages": [{"role": r, "content": c} for r, c in SAID]}),
    "wrapped.json": '{"data":[{"text": "red fox", "lang": "a"},{"text": "blue owl", "lang": "b"}]}',
    "array.jsonl": '[{"text": "red fox"}, {"text": "blue owl"}]',
    "pandas.json": '{"text":{"0":"red fox","1":"blue owl"}}',
    "table.tab": "id\ttext\n1\tred fox\n",
    "rownames.tsv": '"id"\t"text"\n"1"\t7\t"red fox"\n"2"\t8\t"blue owl"\n',
    "spaced.csv": 'id, text\n1, "red, fox"\n',
    "headerless.tsv": "ham\tred fox\nspam\tblue owl\n",
    "headerless.txt": "ham\tred fox\nspam\tblue owl\n",
}


def run(*arguments):
    done = CliRunner().invoke(command, [*map(str, arguments), "--json"], catch_exceptions=False)
    return json.loads(done.stdout)


@pytest.mark.parametrize(
    ("arguments", "tokens", "documents", "groups"),
    [
        ("alpaca.json --field instruction --field output", 5, 1, ""),
        ("parts.jsonl --field messages.content", 6, 1, ""),
        ("parts.jsonl --field messages.content --where messages.role=assistant", 2, 1, ""),
        ("parts.jsonl --field messages.content --by messages.role", 6, 3, "system user assistant"),
        ("wrapped.json --field data.text", 4, 2, ""),
        ("wrapped.json --field data.text --by lang --by data.lang", 4, 2, "a / a b / b"),
        ("array.jsonl", 4, 2, ""),
        ("pandas.json", 4, 2, ""),
        ("table.tab --field text", 2, 1, ""),
        ("rownames.tsv --where id>6 --where id<8", 2, 1, ""),
        ("spaced.csv", 2, 1, ""),
        ("headerless.tsv --field 2 --by 1", 4, 2, "ham spam"),
        ("headerless.txt --field 2", 4, 2, ""),
    ],
)
def test_count(tmp_path, arguments, tokens, documents, groups):
    name, *options = arguments.split()
    found = run("count", save(tmp_path / name, FILES[name]), *options)
    assert (found["tokens"], found["documents"]) == (tokens, documents)
    assert " ".join(group["group"] for group in found.get("groups", [])) == groups


@pytest.fixture
def chats(tmp_path):
    def chat(number):
        said = [("user", "no " * 9), ("assistant", prose(number, 300))]
        return {"model": "ab"[number % 2], "m": [{"role": r, "content": c} for r, c in said]}

    return save(tmp_path / "chats.jsonl", "".join(json.dumps(chat(n)) + "\n" for n in range(12)))


ANSWERS = ("--field", "m.content", "--where", "m.role=assistant", "--only", "diversity")


def test_laws_by_two_fields(chats):
    found = run("laws", chats, *ANSWERS, "--by", "model", "--by", "m.role")
    assert "a / assistant" in json.dumps(found) and "/ user" not in json.dumps(found)


def test_answers_beside_a_book(chats, tmp_path):
    book = save(tmp_path / "book.txt", prose(99, 2000))
    found = json.dumps(run("compare", chats, book, *ANSWERS[:4]))
    assert '"tokens": 3600' in found and '"tokens": 2000' in found
    assert "book.txt has no rows" in found
    with pytest.raises(LexcountError, match="no field 'lang'"):
        run("compare", book, save(tmp_path / "b.txt", prose(1, 2000)), "--where", "lang=en")


def test_saved_counts_have_no_rows(chats, tmp_path):
    run("count", chats, "--field", "m.content", "-o", tmp_path / "counts.parquet")
    with pytest.raises(LexcountError, match="no rows for `where`"):
        run("count", tmp_path / "counts.parquet", "--where", "model=a")
