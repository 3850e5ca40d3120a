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
    assert read(late).texts[-4:] == read(late, format="unquoted-tsv").texts[-4:] == texts


@pytest.mark.parametrize("chunk_bytes", [1000, 1 << 20])
@pytest.mark.parametrize("header", ["id\ttext", "text\tid", "text"])
def test_a_late_bare_quote_swallows_no_row(tmp_path, chunk_bytes, header):
    texts = [*["a plain row"] * 20_000, '"it opens', *["a plain row"] * 5000, 'it closes"']
    lines = [header, *(header.replace("text", text) for text in texts)]
    assert read(save(tmp_path / "a.tsv", "\n".join(lines)), chunk_bytes).texts == texts


def test_a_late_quoted_cell_is_one_cell(tmp_path):
    texts = [*["a plain row"] * 30_000, 'two\nlines, "quoted"', "1\ttab\n2\ttab"]
    rows = table([["id", "text"], *enumerate(texts)], delimiter="\t")
    assert read(save(tmp_path / "a.tsv", rows), 1000).texts == texts


@pytest.mark.parametrize("errors", ["strict", "replace"])
def test_quotes_that_change_their_meaning(tmp_path, errors):
    rows = '1\t"Whole."\n' + "1\tplain\n" * 50_000 + '1\t"opens\n1\tplain\n1\tcloses"\n'
    path = save(tmp_path / "a.tsv", "id\ttext\n" + rows)
    with pytest.raises(InputError, match=r"line 50003: .*whole rows.*format='unquoted-tsv'.*'csv'"):
        read(path, errors=errors)
    assert len(read(path, format="unquoted-tsv").texts) == 50_004
    assert len(read(path, format="csv").texts) == 50_002


@pytest.mark.parametrize(
    "content",
    [
        '"id"\t"text"\n"1"\t7\t"red, \\"fox\\""\n"2"\t8\t"blue owl"\n',  # write.table(sep="\t")
        '"id" "text"\n"1" 7 "red, \\"fox\\""\n"2" 8 "blue owl"\n',  # write.table
        '"","id","text"\n"1",7,"red, ""fox"""\n"2",8,"blue owl"\n',  # write.csv
        'id\ttext\n1\t7\tred, "fox"\n2\t8\tblue owl\n',  # quote=FALSE
        'id, text\n7, "red, ""fox"""\n8, blue owl\n',
        '"id", "text"\n"7", "red, ""fox"""\n"8", "blue owl"\n',
        'id,text\n7, "red, ""fox"""\n8, blue owl\n',
        'id,text\n7,"red, ""fox""",\n8,blue owl,\n',
        'id,text\n7,"red, \\"fox\\""\n8,blue owl\n',  # Spark
    ],
)
def test_dialects(tmp_path, content):
    for name in ("a.csv", "a.tsv"):
        result = read(save(tmp_path / name, content), by="id")
        assert (result.texts, result.labels) == (['red, "fox"', "blue owl"], ["7", "8"])


def test_unquoted_commas_are_not_taken_for_row_names(tmp_path):
    with pytest.raises(InputError, match="line 2 has 3 cells"):
        read(save(tmp_path / "a.csv", "id,text\n1,red, fox\n2,blue, owl\n"))


@pytest.mark.parametrize(
    ("content", "has_header"),
    [
        ("ham\tred fox\nspam\tblue owl\n", False),
        ("2,red fox\n1,blue owl\n", False),
        ("id\tbody\n1\tred fox\n2\tblue owl\n", True),
        ("label;Text\nham;red fox\nspam;blue owl\n", True),
    ],
)
def test_columns_by_number(tmp_path, content, has_header):
    result = read(save(tmp_path / "a.tsv", content), field="2", by="1")
    assert result.texts == ["red fox", "blue owl"] and len(set(result.labels)) == 2
    assert ("no header" in next(iter(result.tallies))) != has_header
    with pytest.raises(InputError, match="no row has the field '3'"):
        read(tmp_path / "a.tsv", field="3")


@pytest.mark.parametrize(
    ("content", "field"), [("0,1\nham,red fox\n", "1"), ("id,2020\n1,red fox\n", "2020")]
)
def test_columns_named_by_numbers(tmp_path, content, field):
    assert read(save(tmp_path / "a.csv", content), field=field).texts == ["red fox"]


def test_every_row_ragged_is_an_error(tmp_path):
    with pytest.raises(InputError, match=r"line 2: it has 4 cells .* no other row"):
        read(save(tmp_path / "a.csv", "id,text\n1,a,b,c\n2,a,b,c\n"), errors="replace")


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
    with pytest.raises(InputError, match=f"{message}.*errors.+replace"):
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
