import csv
import gzip
import io
import random

import pytest
from lexcount import InputError
from reading import read, save


def table(rows, **dialect):
    out = io.StringIO(newline="")
    csv.writer(out, **dialect).writerows(rows)
    return out.getvalue()


@pytest.mark.parametrize("quoting", [csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
@pytest.mark.parametrize(
    ("name", "delimiter"), [("a.csv", ","), ("a.csv", ";"), ("a.csv", "\t"), ("a.tsv", "\t")]
)
@pytest.mark.parametrize("column", [0, 2])
def test_rows_equal_what_python_wrote(tmp_path, name, delimiter, quoting, column):
    rng = random.Random(0)
    pieces = [*'a,;\t"\n\r é猫\ufeff\\', "NA", "null", "007", '""', "several words " * 20]
    rows = [["".join(rng.choices(pieces, k=rng.randrange(8))) for _ in "ab"] for _ in range(5000)]
    rows = [[first, "1", second] for first, second in rows]
    header = ["text" if index == column else f"c{index}" for index in range(3)]
    path = save(tmp_path / name, table([header, *rows], delimiter=delimiter, quoting=quoting))
    result = read(path, 1)
    assert result.texts == [row[column] for row in rows]
    assert result.file_bytes == path.stat().st_size
    assert result.batches > 2


@pytest.mark.parametrize(
    "content",
    [
        "id,text\n1,café\n2,two words",
        "\ufefftext,id\r\ncafé,1\r\ntwo words,2\r\n",
        "id,text\r1,café\r2,two words\r",
        "id\ttext\n1\tcafé\n2\ttwo words\n".encode("utf-16"),
        "sep=;\nid;text\n1;café\n2;two words\n",
        "Survey answers,,\n,,\nid, Text ,\n1,café,\n,,\n\n  \n2,two words,\n,,\n",
        "text\ncafé\n\ntwo words\n",
        gzip.compress("id,text\n1,café\n2,two words".encode()),
    ],
)
def test_tables_as_people_save_them(tmp_path, content):
    assert read(save(tmp_path / "a.csv", content)).texts == ["café", "two words"]


@pytest.mark.parametrize("content", ["", "\n", "id,text", "id,text\n"])
def test_no_rows(tmp_path, content):
    assert read(save(tmp_path / "a.csv", content)).texts == []


def test_tsv_whose_quotes_are_text(tmp_path):
    texts = ['"Hello," he said.', '"an open quote', "plain", '"Whole."']
    rows = "".join(f"1\t{text}\n" for text in texts)
    assert read(save(tmp_path / "a.tsv", "id\ttext\n" + rows)).texts == texts
    late = save(tmp_path / "a.tsv", "id\ttext\n" + "1\tplain\n" * 50_000 + rows)
    with pytest.raises(InputError, match=r"line 50002: .*--format unquoted-tsv"):
        read(late)
    assert read(late, format="unquoted-tsv").texts[-4:] == texts


@pytest.mark.parametrize(
    ("row", "message", "kept"),
    [
        (b"1,a,b", "line 4 has 3 cells but the header has 2", []),
        (b"1", "line 4 has 1 cells", []),
        (b'1,"a" b', "line 4: a quoted cell goes on", ["a b"]),
        (b"1,caf\xe9", "offset 21", ["caf\ufffd"]),
    ],
)
def test_bad_rows(tmp_path, row, message, kept):
    path = save(tmp_path / "a.csv", b'id,text\n1,"a\nb"\n' + row + b"\n2,end\n")
    with pytest.raises(InputError, match=f"{message}.*--errors replace"):
        read(path)
    assert read(path, errors="replace").texts == ["a\nb", *kept, "end"]


@pytest.mark.parametrize("errors", ["strict", "replace"])
def test_an_unclosed_quote_swallows_nothing(tmp_path, errors):
    with pytest.raises(InputError, match="line 3: a quoted cell is never closed"):
        read(save(tmp_path / "a.csv", 'id,text\n1,a\n2,"b\n3,c\n'), errors=errors)


def test_a_value_is_not_taken_for_the_header(tmp_path):
    with pytest.raises(InputError, match="the fields are: type, content"):
        read(save(tmp_path / "a.csv", "type,content\ntext,hello\nimage,a.png\n"))


def test_groups_and_a_huge_cell(tmp_path):
    rows = [["en", "long\n" * 1_000_000], ["", "b"], ["en", ""], ["01", "c"]]
    result = read(save(tmp_path / "a.csv", table([["lang", "a.b"], *rows])), field="a.b", by="lang")
    assert result.texts == [text for _, text in rows]
    assert result.labels == ["en", "(none)", "en", "01"]
