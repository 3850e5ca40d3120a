"""Arguments of the wrong kind, and saved counts where they cannot be loaded."""

import gzip

import lexcount
import pytest
from lexcount import InputError, UsageError
from processes import run


@pytest.fixture
def book(tmp_path):
    (path := tmp_path / "book.txt").write_text("one two two")
    return path


@pytest.mark.parametrize("call", [lexcount.count, lexcount.read, lexcount.measure_laws])
@pytest.mark.parametrize(
    "option", [{"threads": "2"}, {"threads": 1.5}, {"encoding": 5}, {"encoding": b"utf-8"}], ids=str
)
def test_an_option_of_the_wrong_type_is_named(book, call, option):
    with pytest.raises(UsageError, match=next(iter(option))):
        call(book, **option)


def test_threads_are_checked_where_nothing_is_counted(book):
    with pytest.raises(UsageError, match="threads"):
        lexcount.measure_laws(lexcount.count(book), threads="2")


def test_counts_are_no_page(book, tmp_path):
    with pytest.raises(UsageError, match="not Counts"):
        lexcount.write_html(lexcount.count(book), tmp_path / "page.html")
    assert not (tmp_path / "page.html").exists()


def test_saved_counts_in_a_pipe_or_compressed_are_called_so(book, tmp_path):
    lexcount.count(book).save(saved := tmp_path / "counts.parquet")
    with saved.open("rb") as stdin:
        assert "holds saved counts" in run("count", "-", stdin=stdin, status=1).stderr
    (packed := tmp_path / "counts.parquet.gz").write_bytes(gzip.compress(saved.read_bytes()))
    with pytest.raises(InputError, match="holds saved counts"):
        lexcount.count(packed)


@pytest.mark.parametrize(
    "option",
    [{"format": "html"}, {"encoding": "cp1252"}, {"metadata": "m.csv"}, {"strip_gutenberg": True}],
)
def test_options_of_files_are_refused_for_strings(option):
    with pytest.raises(UsageError, match=f"`{next(iter(option))}` applies to files"):
        lexcount.count_texts(["a"], **option)
