"""The shipped human baselines, the verdicts that quote them, and the script that makes them."""

import csv
import functools
import json
import subprocess
import sys
from collections import Counter
from importlib.resources import files

import lexcount
import numpy as np
import pytest
import reference
from click.testing import CliRunner
from lexcount.data.corpus import Corpus
from lexcount.laws.baselines import bands, build, languages, likely_language, windows
from lexcount.laws.baselines.books import Book, Trial
from lexcount.laws.baselines.stretches import LABELS, OF_ORDER, measure_stretch, starts
from lexcount.laws.registry import choose_laws

DATA = files("lexcount.laws.baselines")
NAMES = [
    line.partition(".")[0] for line in (DATA / "books.tsv").read_text("utf-8").splitlines()[1:]
]
WELL_COVERED = ["de", "en", "es", "fr", "hu", "pl", "pt", "ro", "ru", "sl"]
LAWS = ["zipf", "heaps", "diversity", "recurrence", "correlation", "taylor"]


@functools.cache
def book(name, tokenizer="words"):
    return lexcount.read_texts([reference.book(name)], tokenizer=tokenizer)


def measured(text, length, count):
    laws = [None, *choose_laws(OF_ORDER)]
    for start in starts(len(text), length, count):
        stretch = Corpus.of(text.stretch(start, start + length))
        yield {name: value for law in laws for name, value in measure_stretch(stretch, law).items()}


def laws_of(text, **options):
    return lexcount.measure_laws(text, only=LAWS, replicas=19, **options)


@pytest.mark.parametrize("tokenizer", ["words", "tekken"])
def test_every_band_rests_on_thirty_credited_books(tokenizer):
    rows = csv.DictReader((DATA / "credits.tsv").read_text("utf-8").splitlines(), delimiter="\t")
    credited = Counter((row["language"], row["genre"]) for row in rows if row["source"])
    for language, genre in [*((code, "fiction") for code in WELL_COVERED), ("en", "non-fiction")]:
        at = functools.partial(
            lexcount.human_baseline, tokenizer=tokenizer, language=language, genre=genre
        )
        assert at(100).books == credited[language, genre]
        assert at(100).R and at(100).mattr and at(100).gamma is None
        longest = at(400_000)
        assert longest.books >= 30 and all(getattr(longest, name) for name in LABELS)


@pytest.mark.parametrize("tokenizer", ["words", "tekken"])
def test_the_reference_books_mostly_lie_inside(tokenizer):
    # Several are verse or philosophy in translation, so fewer than 95% do.
    inside = [
        value in human
        for name in NAMES
        for length in (300, 3000, 20_000)
        for values in measured(book(name, tokenizer), length, 2)
        for baseline in [lexcount.human_baseline(length, tokenizer=tokenizer, language=name[:2])]
        for measure, value in values.items()
        if (human := getattr(baseline, measure))
    ]
    assert len(inside) > 600 and 0.75 < np.mean(inside) < 0.99


@pytest.mark.parametrize(
    ("tokenizer", "length", "measures"),
    [
        ("words", 250, ["beta", "mattr"]),
        ("words", 8000, ["R", "mape", "beta", "mattr", "mtld"]),
        ("tekken", 8000, ["taylor_alpha"]),
    ],
)
def test_random_typing_lies_outside_in_every_language(tokenizer, length, measures):
    keys = list("abcdefghijklmnopqrstuvwxyz   ")
    typed = "".join(np.random.default_rng(0).choice(keys, 300_000))
    for values in measured(lexcount.read_texts([typed], tokenizer=tokenizer), length, 3):
        for language in WELL_COVERED:
            human = lexcount.human_baseline(length, tokenizer=tokenizer, language=language)
            assert [name for name in measures if values[name] in getattr(human, name)] == []


@pytest.mark.parametrize("length", [1000, 2000, 8000, 24_000])
def test_shipped_baselines_agree_with_the_independent_windows(length):
    # Those are of other books in five European languages, so only the level can agree.
    shipped = [
        lexcount.human_baseline(length, tokenizer="tekken", language=code)
        for code in ("en", "de", "es", "fr", "ru")
    ]
    for name, (mean, sd) in reference.expected()["human_windows"][str(length)].items():
        assert np.mean([getattr(b, name).mean for b in shipped]) == pytest.approx(mean, abs=sd)


def test_baselines_follow_length_language_and_genre():
    def mean_r(length, language):
        return lexcount.human_baseline(length, tokenizer="tekken", language=language).R.mean

    assert mean_r(2000, "en") > mean_r(3000, "English") > mean_r(4000, "EN") > mean_r(10**5, "en")
    assert mean_r(24_000, "fr") > 1.5 * mean_r(24_000, "zh")
    novels, both, others = (
        lexcount.human_baseline(20_000, genre=genre) for genre in ("fiction", None, "Nonfiction")
    )
    assert novels.taylor_alpha.mean < both.taylor_alpha.mean < others.taylor_alpha.mean
    assert others.genre == "non-fiction" and "books of non-fiction in English" in others.name
    assert set(languages()) == {*WELL_COVERED, "ja", "zh", "all"}
    for choice, problem in [
        ({"language": "Klingon"}, "choose from"),
        ({"genre": "verse"}, "choose from all, fiction, non-fiction"),
        ({"language": "de", "genre": "non-fiction"}, "non-fiction in German"),
        ({"genre": "fiction", "reference": book("en-alice")}, "either"),
    ]:
        with pytest.raises(lexcount.UsageError, match=problem):
            lexcount.human_baseline(1000, **choice)
        with pytest.raises(lexcount.UsageError, match=problem):
            lexcount.measure_laws("no such file", **choice)
    for length, tokenizer in (99, "words"), (10**8, "words"), (1000, "cl100k_base"):
        with pytest.raises(lexcount.UnsupportedError):
            lexcount.human_baseline(length, tokenizer=tokenizer)


def test_the_language_is_recognised():
    for tokenizer in "words", "tekken":
        assert [likely_language(book(n, tokenizer).counts) for n in NAMES] == [n[:2] for n in NAMES]
    assert likely_language(lexcount.count_texts(["yksi kaksi kolme ja on ei"])) == "all"
    two = [reference.book("en-tom-sawyer"), reference.book("de-tom-sawyer")]
    assert likely_language(lexcount.count_texts(two)) == "all"


def test_a_language_with_few_books_says_so():
    heaps = lexcount.heaps(book("ja-wagahai-wa-neko").stretch(0, 5000))
    assert heaps.verdict.endswith("(from only 1 book of fiction in Japanese).")
    own, english = (lexcount.human_baseline(5000, language=code).R for code in ("ja", "en"))
    assert (own.high - own.low) / own.mean >= 0.99 * (english.high - english.low) / english.mean


def test_a_book_is_human_and_its_shuffle_is_not():
    text = book("en-tom-sawyer")
    laws, shuffled = laws_of(text), laws_of(text.shuffled())
    for law in LAWS:
        assert f"At {len(text):,} tokens" in laws[law].verdict
        assert "within the human range" in laws[law].verdict
    assert laws.taylor.human.value == laws.taylor.alpha and laws.diversity.human_mtld.within
    for law, side in ("recurrence", "above"), ("correlation", "below"), ("taylor", "below"):
        assert f"{side} the human range" in shuffled[law].verdict


def test_other_settings_leave_the_comparison_as_it_is():
    text = book("en-alice")
    for law, setting in [
        (lexcount.taylor, {"window": 100}),
        (lexcount.recurrence, {"min_count": 200}),
        (lexcount.diversity, {"window": 10}),
    ]:
        other = law(text, **setting).human
        assert other.value == law(text).human.value and "usual settings" in other.sentence()


def test_a_corpus_is_compared_on_stretches_of_its_documents():
    words = reference.ascii_words(reference.book("en-tom-sawyer"))
    documents = [" ".join(words[start : start + 2467]) for start in range(0, 70_000, 2467)]
    laws, backwards = (laws_of(lexcount.read_texts(d)) for d in (documents, documents[::-1]))
    for law in LAWS:
        assert "stretches of 2,000 tokens from inside its documents" in laws[law].verdict
        assert laws[law].human.within and laws[law].human == backwards[law].human
    short = [" ".join(words[start : start + 50]) for start in range(0, 5000, 50)]
    assert "documents of 100 tokens" in lexcount.heaps(lexcount.read_texts(short)).human.skipped


def test_the_command_takes_a_genre():
    arguments = ["laws", str(reference.book_path("en-alice")), "--only", "taylor", "--json"]
    command = [sys.executable, "-m", "lexcount", *arguments, "--genre", "non-fiction"]
    result = subprocess.run(command, capture_output=True, check=True)
    assert "of non-fiction in English" in json.loads(result.stdout)["taylor"]["human"]["baseline"]


def test_a_genre_that_the_language_lacks_is_not_ignored():
    laws = lexcount.measure_laws(book("de-tom-sawyer"), only="heaps", genre="non-fiction")
    assert "no human baseline ships for non-fiction in German" in laws.notes[-1]


def test_own_reference_texts():
    alice, tom = book("en-alice", "whitespace"), book("en-tom-sawyer", "whitespace")
    baseline = lexcount.human_baseline(2000, reference=[alice, tom])
    assert baseline.name.startswith("2 reference texts")
    for name in "R", "mattr", "gamma":
        assert sum(v[name] in getattr(baseline, name) for v in measured(tom, 2000, 20)) >= 17
    assert lexcount.heaps(tom).human.skipped.endswith("`reference`")
    match = lexcount.heaps(tom, reference=alice).human
    assert match.length == len(alice) // 3
    stretches = windows(tom, match.length, match.stretches)
    assert match.value == np.median([lexcount.describe(stretch).R for stretch in stretches])
    assert lexcount.taylor(tom, reference=alice).human.baseline.startswith("1 reference text")
    with pytest.raises(lexcount.UnsupportedError, match="3 separate stretches"):
        lexcount.human_baseline(20_000, reference=alice)


def invented_books(author_spread):
    """Sixty authors of two books, whose measures are 100·length^0.1 times log-normal noise."""
    rng = np.random.default_rng(0)
    for author, style in enumerate(rng.normal(0, author_spread, 60)):
        for _ in range(2):
            lengths = np.floor(50 * 2 ** (np.arange(6) + rng.random(6)))
            noise = np.exp(style + rng.normal(0, 0.05, (6, len(LABELS))))
            trials = [Trial(100, 1000, 0, drift) for drift in rng.random(5)]
            values = 100 * lengths[:, None] ** 0.1 * noise
            yield Book("words", "xx", "all", str(author), 3200, [], lengths, values, trials)


def test_bands_find_a_known_range():
    books = list(invented_books(0))
    found = bands.set_bands("", books, bands.row_lengths(books)).range("R", 700)
    expected = 100 * 700**0.1 * np.exp([0, -0.098, 0.098])
    assert [found.mean, found.low, found.high] == pytest.approx(expected, rel=0.02)
    assert bands.set_drift(books) == pytest.approx(0.95, abs=0.02)


def test_an_author_is_held_out_whole():
    books = list(invented_books(0.02))
    assert 0.93 < rate(bands.score_held_out(books)) < 0.98
    # Were any book of this author among those that set the bands, they would stretch to hold it.
    odd = [Book(**vars(b) | {"author": "odd", "values": 9 * b.values}) for b in books[:40]]
    assert rate(bands.score_held_out(books + odd)) < 0.8


def rate(scores):
    own = [score for score in scores if score.measure == "R" and not score.is_pool]
    return sum(score.inside for score in own) / sum(score.total for score in own)


def test_the_script_works_from_a_folder_and_a_table(tmp_path):
    (folder := tmp_path / "books").mkdir()
    words, rows = reference.ascii_words(reference.book("en-alice")), ["file,language,genre"]
    for index in range(30):
        (folder / f"{index}.txt").write_text(" ".join(words[800 * index :][:800]))
        rows.append(f"{index}.txt,en,{'tales' if index % 2 else 'fables'}")
    (folder / "unlisted.txt").write_text("not a book")
    (table := tmp_path / "books.csv").write_text("\n".join(rows))
    arguments = [str(path) for path in (folder, table, tmp_path / "human.json")]
    result = CliRunner().invoke(build.main, arguments)
    assert result.exit_code == 0 and "| forecast |" in result.output
    made = json.loads((tmp_path / "human.json").read_text("utf-8"))["tokenizers"]["words"]["en"]
    assert set(made["genres"]) == {"all", "fables", "tales"} and "the" in made["commonest"]
    pool = made["genres"]["all"]
    assert (pool["lengths"][-1], pool["books"][-1]) == (800, 30)
    ratios = [lexcount.describe(window).R for window in windows(book("en-alice"), 500, 60)]
    assert pool["rows"]["R"][pool["lengths"].index(500)][0] == pytest.approx(
        np.mean(ratios), abs=0.05
    )
    table.write_text("file,language\nother.txt,en")
    assert "gives no file" in CliRunner().invoke(build.main, arguments).output
