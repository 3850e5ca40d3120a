"""The token paper's measures, the human baselines and the forecast, on the reference books."""

import functools
import re
from importlib.resources import files

import lexcount
import numpy as np
import pytest
import reference
from click.testing import CliRunner
from lexcount.laws.baselines import build, languages, likely_language, windows

BOOKS = files("lexcount.laws.baselines") / "books.tsv"
NAMES = [line.partition(".")[0] for line in BOOKS.read_text("utf-8").splitlines()[1:]]
PAPER_WORDS = r"\w+(?:['’-]\w+)*"


@functools.cache
def book(name, tokenizer):
    return lexcount.read_texts([reference.book(name)], tokenizer=tokenizer)


def books_with(key):
    return {name: b[key] for name, b in reference.expected()["books"].items() if key in b}


def test_tekken_values_equal_the_independent_ones():
    keys = {"n_tokens": "N", "n_types": "V", "beta": "beta_log", "beta_no_prefactor": "beta_first0"}
    for name, expected in books_with("tekken").items():
        text = book(name, "tekken")
        ours = lexcount.describe(text.counts)
        assert {keys.get(k, k): v for k, v in vars(ours).items()} == pytest.approx(
            expected, abs=1e-6
        )
    for ids in text.ranks, text.ids.astype(int):
        assert vars(lexcount.describe(ids)) == pytest.approx(vars(ours))


def test_the_token_papers_exponents():
    for name, published in books_with("published_mikhaylovskiy").items():
        words = lexcount.Text.from_tokens(re.findall(PAPER_WORDS, reference.book(name).lower()))
        for unit, text in ("words", words), ("tokens", book(name, "tekken")):
            ours = lexcount.describe(text)
            tolerance = 0.04 if name == "es-iliada" else 0.01
            assert ours.alpha == pytest.approx(published[f"alpha_{unit}"], abs=tolerance), name
            assert ours.beta_no_prefactor == pytest.approx(published[f"beta_{unit}"], abs=0.03)


@pytest.mark.filterwarnings("error")
def test_what_a_text_cannot_support_is_none():
    assert lexcount.describe([]).R is None
    loop = lexcount.describe([1, 2, 3] * 100)
    assert (loop.R, loop.mape, loop.alpha) == (0, None, None)
    assert lexcount.describe([7] * 100).beta_no_prefactor is None


@pytest.mark.parametrize("tokenizer", ["words", "tekken"])
def test_the_forecast_beats_heaps_law(tokenizer):
    ours, extrapolated, covered = [], [], []
    for name in NAMES:
        text = book(name, tokenizer)
        heaps, truth = lexcount.heaps(text.stretch(0, len(text) // 10)), text.counts.n_types
        ours.append(abs(heaps.tenfold.n_types / truth - 1))
        extrapolated.append(abs(heaps.n_types * 10**heaps.beta / truth - 1))
        covered.append(truth in heaps.tenfold.interval)
    print(f"\n{np.mean(ours):.1%} against {np.mean(extrapolated):.1%}; {sum(covered)} covered")
    assert np.mean(ours) <= 0.5 * np.mean(extrapolated)
    assert sum(covered) >= len(NAMES) - 2


@pytest.mark.parametrize("length", [1000, 2000, 8000, 24_000])
def test_shipped_baselines_agree_with_the_independent_windows(length):
    # Those are of other books in five European languages, so only the level can agree.
    shipped = [
        lexcount.human_baseline(length, tokenizer="tekken", language=code)
        for code in ("en", "de", "es", "fr", "ru")
    ]
    for name, (mean, sd) in reference.expected()["human_windows"][str(length)].items():
        assert np.mean([getattr(b, name).mean for b in shipped]) == pytest.approx(mean, abs=sd)


def test_baselines_follow_length_and_language():
    def mean_r(length, language):
        return lexcount.human_baseline(length, tokenizer="tekken", language=language).R.mean

    assert mean_r(2000, "en") > mean_r(3000, "English") > mean_r(4000, "EN") > mean_r(10**5, "en")
    assert [mean_r(24_000, "fr"), mean_r(24_000, "zh")] == pytest.approx([0.40, 0.22], abs=0.01)
    for tokenizer in "words", "tekken":
        assert [likely_language(book(n, tokenizer).counts) for n in NAMES] == [n[:2] for n in NAMES]
    assert likely_language(lexcount.count_texts(["yksi kaksi kolme ja on ei"])) == "all"
    assert "all" in languages()
    with pytest.raises(lexcount.UsageError, match="choose from"):
        lexcount.human_baseline(1000, language="Klingon")
    for length, tokenizer in (100, "words"), (10**8, "words"), (1000, "cl100k_base"):
        with pytest.raises(lexcount.UnsupportedError):
            lexcount.human_baseline(length, tokenizer=tokenizer)


def test_own_reference_texts():
    alice, tom = book("en-alice", "whitespace"), book("en-tom-sawyer", "whitespace")
    baseline = lexcount.human_baseline(2000, reference=[alice, tom])
    assert baseline.name.startswith("2 reference texts")
    inside = [lexcount.describe(window).R in baseline.R for window in windows(tom, 2000, 20)]
    assert sum(inside) >= 17
    assert lexcount.heaps(tom).human.skipped.endswith("`reference`")
    match = lexcount.heaps(tom, reference=alice).human
    assert match.length == len(alice) // 3
    assert match.value == np.mean([lexcount.describe(w).R for w in windows(tom, match.length)])
    with pytest.raises(lexcount.UnsupportedError, match="3 separate stretches"):
        lexcount.human_baseline(20_000, reference=alice)


@pytest.mark.slow
def test_the_script_gives_the_shipped_table(tmp_path):
    arguments = map(str, [reference.path("books"), BOOKS, tmp_path / "human.json"])
    assert CliRunner().invoke(build.main, list(arguments)).exit_code == 0
    shipped = files("lexcount.laws.baselines") / "human.json"
    assert (tmp_path / "human.json").read_bytes() == shipped.read_bytes()
