"""Reports on texts whose nature is known: loops, a book, the book shuffled, and noise."""

import gzip
import json
import random
import subprocess
import sys

import lexcount
import numpy as np
import pytest
import reference
from lexcount.generation.analysis.curves import find_extreme
from scipy import stats

LOOP, BOOK, SHUFFLED, NOISE = 0.4, 1.0, 1.2, 2.0


@pytest.fixture(scope="module")
def rows():
    words, chance = reference.book("en-tom-sawyer").split(), random.Random(0)
    made = []
    for start in range(8000, 56_000, 8000):
        stretch = words[start : start + 1700]
        texts = {
            LOOP: stretch[:100] + stretch[100:120] * 80,
            BOOK: stretch,
            SHUFFLED: chance.sample(stretch, len(stretch)),
            NOISE: chance.sample(sorted(set(words)), 1700),
        }
        made += [{"temperature": t, "text": " ".join(text)} for t, text in texts.items()]
    return made


def save(path, rows, encoding="utf-8", end="\n"):
    data = "".join(json.dumps(row, ensure_ascii=False) + end for row in rows).encode(encoding)
    path.write_bytes(gzip.compress(data) if path.suffix == ".gz" else data)
    return path


def test_loops_books_and_gibberish_are_told_apart(rows, tmp_path):
    report = lexcount.report_sweeps(save(tmp_path / "texts.jsonl", rows))
    (curve,) = report.sweeps
    kinds = [(point.kind, point.kinds[point.kind]) for point in curve.temperatures]
    assert kinds == [("looping", 6), ("human-like", 6), ("gibberish", 6), ("gibberish", 6)]
    assert curve.in_human_band == [BOOK, SHUFFLED]
    assert curve.human_like == [BOOK]
    assert report.human == lexcount.human_baseline(report.length, tokenizer="tekken")


def test_the_verdict_and_estimates_repeat_the_curves(rows, tmp_path):
    report = lexcount.report_sweeps(save(tmp_path / "texts.jsonl", rows))
    assert report.verdict.startswith("It writes like a person at T = 1, in R and MAPE, loops, ")
    table = {(row["temperature"], row["measure"]): row for row in report.estimates().to_pylist()}
    point = report.sweeps[0].temperatures[1]
    assert table["1", "R"] == {
        "group": "texts.jsonl",
        "temperature": "1",
        "law": "sweep",
        "measure": "R",
        "value": point.R,
        "low": point.intervals["R"][0],
        "high": point.intervals["R"][1],
        "null_model": "independent texts",
        "tokens": 6 * report.length,
    }
    assert table[None, "crossing"]["value"] == report.sweeps[0].crossing


def test_r_and_its_interval_are_those_of_mistrals_tokens(rows, tmp_path):
    from mistral_common.tokens.tokenizers.mistral import MistralTokenizer

    tekken = MistralTokenizer.v3(is_tekken=True).instruct_tokenizer.tokenizer
    ids = [tekken.encode(row["text"], bos=False, eos=False) for row in rows]
    length = min(map(len, ids))
    r = [len(set(text[:length])) / len(set(text[: length // 2])) - 1 for text in ids[1::4]]
    report = lexcount.report_sweeps(save(tmp_path / "texts.jsonl", rows))
    point = report.sweeps[0].temperatures[1]
    assert (report.length, point.R) == (length, pytest.approx(np.mean(r)))
    assert point.intervals["R"] == pytest.approx(stats.ttest_1samp(r, 0).confidence_interval())


def test_the_baseline_is_of_the_language_or_texts_named(rows, tmp_path):
    path = save(tmp_path / "texts.jsonl", rows[:8])
    english, french = (lexcount.report_sweeps(path, language=name) for name in ("en", "French"))
    assert french.human.language == "fr"
    assert french.human.R != english.human.R
    assert lexcount.report_sweeps(path, tokenizer="whitespace").human is None
    own = lexcount.report_sweeps(
        path, tokenizer="whitespace", reference=reference.book_path("en-tom-sawyer-utf8")
    )
    assert (own.human.length, own.sweeps[0].human_like) == (1700, [BOOK])


def test_a_file_reads_the_same_however_it_was_saved(rows, tmp_path):
    def points(*arguments):
        return lexcount.report_sweeps(save(*arguments)).sweeps[0].temperatures

    clean = points(tmp_path / "a.jsonl", rows[:4])
    quoted = [row | {"temperature": str(row["temperature"]), "top_k": None} for row in rows[:4]]
    assert points(tmp_path / "b.jsonl", rows[:4], "utf-8-sig", "\r\n\r\n") == clean
    assert points(tmp_path / "c.jsonl", rows[:4], "utf-16") == clean
    assert points(tmp_path / "d.jsonl.gz", quoted) == clean


def test_prompts_stubs_and_invalid_bytes(rows, tmp_path):
    prompt, loop = rows[1]["text"], rows[0]
    given = [loop | {"prompt": prompt}, loop | {"prompt": prompt, "text": prompt + loop["text"]}]
    path = save(tmp_path / "texts.jsonl", [*given, {"temperature": LOOP, "text": "Hi"}])
    with path.open("ab") as file:
        file.write(b'{"temperature": 2, "text": "' + b"abc \xff" * 900 + b'"}\n')
    cool, hot = lexcount.report_sweeps(path).sweeps[0].temperatures
    assert (cool.texts, cool.too_short, cool.R, cool.invalid_share) == (2, 1, 0, 0)
    assert hot.invalid_share == 0.2
    assert lexcount.report_sweeps(path, include_prompt=True).sweeps[0].temperatures[0].R > 0.3


def test_one_short_text_in_fifty_does_not_cut_the_rest(tmp_path):
    def length(sizes):
        path = save(tmp_path / "a.jsonl", [{"temperature": 1, "text": "a " * n} for n in sizes])
        return lexcount.report_sweeps(path, tokenizer="words").length

    assert (length([60] + [100] * 9), length([60] + [100] * 49)) == (60, 100)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "no finished text"),
        ('{"text": "a b"}', "line 1: no field 'temperature'"),
        ('\n{"temperature": 1}', "no row has a text in the field 'text'"),
        ('{"temperature": -1, "text": "a b"}', "line 1: temperature must be 0 or more"),
        ('{"temperature": 1, "text": 5}', "must be a string"),
        ('{"temperature": 1, "text": ""}', "too short"),
        ("[1]", "one JSON object"),
        ("temperature,text", "not valid JSON"),
    ],
)
def test_bad_files_are_named(tmp_path, content, message):
    (tmp_path / "texts.jsonl").write_text(content)
    with pytest.raises(lexcount.InputError, match=message):
        lexcount.report_sweeps(tmp_path / "texts.jsonl")


def test_the_command_sets_sweeps_side_by_side(rows, tmp_path):
    first = save(tmp_path / "a.jsonl", rows[:8] + [row | {"top_k": 50} for row in rows[8:12]])
    second = save(tmp_path / "b&w.jsonl", rows[12:16])
    page = tmp_path / "report.html"
    command = [sys.executable, "-m", "lexcount", "report", first, second, "--json", "--html", page]
    report = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    labels = [curve["label"] for curve in report["sweeps"]]
    assert labels == ["a.jsonl, pure", "a.jsonl, top-k 50", "b&w.jsonl"]
    point = report["sweeps"][0]["temperatures"][1]
    assert all(point[key] > 0 for key in ("temperature", "R", "mape", "alpha", "beta"))
    assert "b&amp;w.jsonl" in page.read_text("utf-8")


@pytest.mark.parametrize(
    ("means", "least", "most"),
    [
        ([0.5] * 8, 0, 0.05),
        ([0, 0.1, 0.5, 0.9, 0.9, 0.9, 0.9, 0.9], 0, 0.05),
        ([0.9, 0.8, 0.7, 0.6, 0.5, 0.4, 0.3, 0.2], 0, 0.05),
        ([0, 0.1, 0.4, 0.7, 0.5, 0.4, 0.3, 0.2], 0.95, 1),
    ],
    ids=["flat", "plateau", "edge", "peak"],
)
def test_a_peak_is_reported_only_where_there_is_one(means, least, most):
    chance = np.random.default_rng(0)
    curves = [[chance.normal(mean, 0.12, 10) for mean in means] for _ in range(100)]
    peaks = [peak for samples in curves if (peak := find_extreme(range(8), samples, 1))]
    assert least <= len(peaks) / 100 <= most
    assert least == 0 or np.median([peak.temperature for peak in peaks]) == 3


@pytest.mark.parametrize("texts", [3, 6])
def test_a_peaks_interval_holds_the_top_of_a_plateau(texts):
    means, random = np.array([0, 0.2, 0.5, 0.62, 0.6, 0.6, 0.6, 0.4, 0.1]), np.random.default_rng(0)
    curves = means[:, None] + random.normal(0, 0.08, (400, len(means), texts))
    peaks = [peak for curve in curves if (peak := find_extreme(range(len(means)), curve, 1))]
    assert len(peaks) > 100
    assert np.mean([peak.interval[0] <= 3 <= peak.interval[1] for peak in peaks]) >= 0.9
