"""One table for many texts, and whether their classes differ."""

import csv
import io
import json

import lexcount
import numpy as np
import pandas as pd
import pytest
import reference
from lexcount.laws.classes import Column, compare_classes
from lexcount.render.terminal import print_section
from lexcount.render.terms import terms_used
from lexcount.result import Estimate, Measure
from lexcount.stats.classes import holm, mean_interval, share_explained, welch_p_value
from processes import run
from rich.console import Console
from scipy import stats

AUTHORS = {
    "Darwin": "en-beagle",
    "Kant": "en-critique-of-pure-reason",
    "Tolstoy": "en-war-and-peace",
}
LAWS = "zipf,heaps,taylor,correlation,diversity"


@pytest.fixture(scope="module")
def shelf(tmp_path_factory):
    """Six stretches of each author, of unequal lengths, and a column that means nothing."""
    folder = tmp_path_factory.mktemp("shelf")
    (folder / "texts").mkdir()
    rows = [["file", "author", "toss", "title", "value"]]
    for author, name in AUTHORS.items():
        words = reference.book(name).split()
        for n in range(6):
            own = words[5000 + 20_000 * n :][: 4000 + 1500 * n]
            (folder / f"texts/{author}-{n}.txt").write_text(" ".join(own), "utf-8")
            rows.append([f"{author}-{n}.txt", author, "ab"[n % 2], f'={author}, "{n}"', str(n)])
    with open(folder / "books.csv", "w", newline="") as file:
        csv.writer(file).writerows(rows)
    return folder / "texts", folder / "books.csv"


def measured(shelf, **options):
    return lexcount.measure_laws(
        shelf[0], by="file", metadata=shelf[1], only=LAWS, replicas=19, **options
    )


@pytest.fixture(scope="module")
def unequal(shelf):
    return measured(shelf)


@pytest.fixture(scope="module")
def equal(shelf):
    return measured(shelf, equal_length=True)


def test_the_table_has_each_books_own_numbers(shelf, unequal):
    table = unequal.to_pandas()
    assert [*table.columns[:7]] == [
        "group",
        "author",
        "toss",
        "title",
        "value_metadata",
        "law",
        "measure",
    ]
    assert not table.duplicated(["group", "law", "measure"]).any()
    path = shelf[0] / "Kant-3.txt"
    own = table[table.group == str(path)].set_index(["law", "measure"])
    alone = lexcount.measure_laws(path, only="zipf,heaps,diversity", replicas=19).to_pandas()
    for row in alone.itertuples():
        assert own.value[row.law, row.measure] == row.value
    assert set(own.author) == {"Kant"}


def test_every_group_has_the_same_windows(unequal):
    assert len({laws.taylor.windows.window for laws in unequal.groups.values()}) == 1
    assert len({laws.correlation.rare.fitted_range for laws in unequal.groups.values()}) == 1


def test_unequal_lengths_are_pointed_out(unequal, equal):
    assert "`equal_length=True`" in unequal.verdict and "It depends on length" in unequal.verdict
    assert "depends on length" not in equal.verdict and "equal_length" not in equal.verdict


def test_equal_length_takes_the_middle_of_each_book(shelf, unequal, equal):
    length = min(laws.counts.n_tokens for laws in unequal.groups.values())
    assert (
        {laws.counts.n_tokens for laws in equal.groups.values()} == {equal.equal_length} == {length}
    )
    text = lexcount.read(path := shelf[0] / "Darwin-5.txt")
    middle = text.stretch(start := (len(text) - length) // 2, start + length)
    assert equal[str(path)].heaps.R == lexcount.heaps(middle).R
    assert equal[str(path)].diversity.mtld == lexcount.diversity(middle).mtld
    assert {own.n_tokens for own in equal.descriptors["tekken"].values()} == {length}


def test_authors_differ_and_a_tossed_coin_does_not(equal):
    assert equal.classes["author"]["diversity", "type_token_ratio"].differs
    assert not any(measure.differs for measure in equal.classes["toss"].measures)
    assert "could be missed" in equal.classes["toss"].verdict
    assert "by Tekken token than by word" in equal.classes["author"].verdict


def test_a_class_test_is_scipys_with_the_book_as_the_unit(equal):
    table = equal.to_pandas().query("measure == 'mtld'")
    samples = [own.to_numpy() for _, own in table.groupby("author").value]
    found = equal.classes["author"]["diversity", "mtld"]
    assert found.p_value == pytest.approx(stats.f_oneway(*samples, equal_var=False).pvalue)
    assert found.corrected_p_value > found.p_value
    interval = found.means["Darwin"].mean.interval
    expected = stats.ttest_1samp(samples[0], 0).confidence_interval()
    assert (interval.low, interval.high) == pytest.approx(tuple(expected))


def test_the_class_statistics_keep_their_level_and_have_power():
    rng = np.random.default_rng(0)
    trials = [
        [rng.normal(0, spread, n) for spread, n in ((1, 6), (3, 9), (2, 5))] for _ in range(1500)
    ]
    assert 0.035 < np.mean([welch_p_value(trial) <= 0.05 for trial in trials]) < 0.07
    assert np.mean([welch_p_value([a + 5, b, c]) <= 0.05 for a, b, c in trials]) > 0.9
    assert 0.93 < np.mean([0 in mean_interval(trial[0], "") for trial in trials]) < 0.97
    assert share_explained([rng.normal(mean, 1, 5000) for mean in (-1, 1)]) == pytest.approx(
        0.5, abs=0.02
    )
    assert holm([0.04, 0.01, 0.03, 0.005]) == pytest.approx([0.06, 0.03, 0.06, 0.02])


@pytest.mark.parametrize("suffix", [".csv", ".tsv", ".jsonl", ".parquet"])
def test_every_format_holds_the_table(unequal, tmp_path, suffix):
    unequal.save(path := tmp_path / f"table{suffix}")
    expected = unequal.to_pandas()
    if suffix == ".jsonl":
        found = pd.DataFrame(map(json.loads, path.read_text().splitlines()))
    elif suffix == ".parquet":
        found = pd.read_parquet(path)
    else:
        found = pd.read_csv(
            path, sep="\t" if suffix == ".tsv" else ",", dtype={"value_metadata": str}
        )
        expected["title"] = "'" + expected["title"]  # or a spreadsheet would run it
    pd.testing.assert_frame_equal(found, expected, check_dtype=False)


def test_the_command(shelf, tmp_path):
    options = "--only", "diversity", "--metadata", shelf[1], "-o", tmp_path / "t.csv"
    printed = run("laws", shelf[0], "--by", "author", "--equal-length", *options).stdout
    assert "Each of the 3 groups is measured on" in printed
    assert set(pd.read_csv(tmp_path / "t.csv").group) == set(AUTHORS)
    assert "add --by file" in run("laws", shelf[0], "--equal-length", status=2).stderr
    assert "also an input" in run("laws", shelf[0], *options[2:4], "-o", shelf[1], status=2).stderr


def test_english_among_other_languages_is_measured_as_they_are(tmp_path):
    english = reference.book("en-beagle")[20_000:120_000]
    cipher = english.translate(str.maketrans("aeiou", "uoaei"))
    for name, text in ("english", english), ("more", english + " The end."), ("other", cipher):
        (tmp_path / f"{name}.txt").write_text(text, "utf-8")

    def levels():
        found = lexcount.measure_laws(tmp_path, by="file", only="menzerath")
        return [laws.menzerath.level for laws in found.groups.values()]

    assert levels() == ["sentences"] * 3
    (tmp_path / "other.txt").unlink()
    assert levels() == ["words"] * 2


def classes_of(fields, by_word, by_token):
    """Each field's classes, given the cumulative slopes of texts 0, 1, 2 and so on."""

    def column(name, values):
        measure = Measure(name, name, Estimate(0.0))
        own = {str(i): float(value) for i, value in enumerate(values)}
        return Column(measure, own, dict.fromkeys(own, 1))

    slopes = {"cumulative": by_word, "cumulative_tekken": by_token}
    columns = {("zipf", name): column(name, values) for name, values in slopes.items()}
    fields = {name: {str(i): str(v) for i, v in enumerate(own)} for name, own in fields.items()}
    return compare_classes(columns, fields, True, 0)


def test_a_difference_by_token_alone_is_told_against_the_token_paper():
    language, noise = np.arange(18) // 6, np.tile([-0.02, 0, 0.02], 6)
    found = classes_of({"language": language}, 1 + noise + language / 1000, 1 + noise + language)
    assert not found["language"]["zipf", "cumulative"].differs
    assert "differ more by Tekken token than by word" in found["language"].verdict


def test_authors_inside_languages_are_pointed_out():
    texts = np.arange(18)
    slopes = texts // 6 + np.tile([-0.02, 0, 0.02], 6)
    nested = classes_of({"language": texts // 6, "author": texts // 3}, slopes, slopes)
    assert "share 6 values of author" in nested["language"].verdict
    assert "Each author has one language" in nested["author"].verdict
    crossed = classes_of({"language": texts // 6, "genre": texts % 3}, slopes, slopes)
    assert crossed["language"]["zipf", "cumulative"].differs
    assert "genre" not in crossed["language"].verdict


def test_the_page_defines_the_terms_of_classes(equal):
    defined = " ".join(terms_used(equal.section()))
    for term in "Tekken", "Welch", "Holm", "share explained", "group", "cumulative slope":
        assert term in defined


def test_the_findings_fit_one_screen(equal):
    book = lexcount.measure_laws(lexcount.read_texts([reference.book("en-beagle")[:200_000]]))
    for result, height in (book, 40), (equal, 30):
        console = Console(file=io.StringIO(), force_terminal=True, width=100, height=height)
        print_section(result.section(), console, details=False)
        assert len(console.file.getvalue().splitlines()) <= height - 4
