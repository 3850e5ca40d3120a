"""Verdicts on people and their imitations, and on texts too short or too few for one."""

import json
import random
import subprocess
import sys
from html import escape

import lexcount
import numpy as np
import pyarrow.csv
import pytest
import reference
from imitations import Chain, imitations, stretches
from lexcount.generation.analysis.differences import curves_p_value, rank_score
from lexcount.generation.sweep.api import PRESETS
from scipy import stats


@pytest.fixture(scope="module")
def words():
    """Of a book that the norms were not measured on."""
    return reference.book("en-moby-dick").split()[5000:]


@pytest.fixture
def save(tmp_path):
    def save(texts, name="a.jsonl", **fields):
        rows = [row if isinstance(row, dict) else {"text": row} for row in texts]
        lines = (json.dumps({"temperature": 1} | fields | row) for row in rows)
        (tmp_path / name).write_text("\n".join(lines))
        return tmp_path / name

    return save


def human(words, length=1500, count=8, seed=0):
    return stretches(words, length, count, random.Random(seed))


def judgement(path, **options):
    return lexcount.report_sweeps(path, **options).sweeps[0].temperatures[0].judgement


def test_a_person_passes_and_no_imitation_does(words, save):
    texts, chains = human(words, 4000, 12), {n: Chain(words, n) for n in (1, 2, 3)}
    sets = {"person": texts} | imitations(texts, chains, random.Random(0))
    rows = [{"temperature": n, "text": text} for n, own in enumerate(sets.values()) for text in own]
    report = lexcount.report_sweeps(save(rows))
    (curve,) = report.sweeps
    points = dict(zip(sets, curve.temperatures, strict=True))
    assert (curve.human_like, curve.not_judged, curve.outcome) == ([0], [], "human-like")
    for kind in ("chain of order 1", "chain of order 2", "chain of order 3", "shuffled sentences"):
        assert points[kind].in_human_band
        assert "low memory" in points[kind].judgement.faults
    assert "gibberish" in points["shuffled words"].judgement.faults
    assert "texts too alike" in points["copies"].judgement.faults
    assert "memory, and variety. Sense and truth are not tested" in report.verdict
    assert points["person"].taylor_alpha > points["shuffled words"].taylor_alpha + 0.02
    panels = next(f for f in report.section().figures if f.name == "sweep-memory").panels
    assert [panel.marks[0].label for panel in panels] == ["human text"] * 4


def test_the_laws_of_order_are_those_of_each_text(words, save):
    texts = human(words, 3000, 2)
    report = lexcount.report_sweeps(save(texts), tokenizer="words", length=2800)
    for text, row in zip(texts, report.texts().to_pylist(), strict=True):
        own = lexcount.read_texts([text], limit=2800)
        assert row["median_beta"] == pytest.approx(lexcount.recurrence(own).frequent.median_beta)
        assert row["gamma"] == pytest.approx(lexcount.correlation(own).gamma)
        assert row["taylor_alpha"] == pytest.approx(lexcount.taylor(own).alpha)


def test_near_copies_and_copies_for_each_prompt_are_too_alike(words, save):
    chance, texts = random.Random(0), human(words)
    edited = [
        [w if chance.random() < 0.8 else chance.choice(words) for w in texts[0].split()]
        for _ in texts
    ]
    assert judgement(save(map(" ".join, edited))).checks["variety"] is False
    rows = [{"text": text, "prompt": f"Prompt {n}"} for n, text in enumerate(texts)]
    assert judgement(save(rows)).outcome == "human-like"
    assert judgement(save(rows * 2)).faults == ["texts too alike"]


def test_a_shared_prompt_does_not_make_texts_alike(words, save):
    path = save(human(words), prompt=" ".join(words[-900:]))
    assert judgement(path, include_prompt=True).checks["variety"]


@pytest.mark.parametrize("length", [40, 300, 500])
def test_short_texts_are_not_judged_and_the_length_named_is_enough(words, save, length):
    report = lexcount.report_sweeps(save(human(words, length, 4)))
    curve = report.to_dict()["sweeps"][0]
    assert (curve["outcome"], curve["human_like"], curve["not_judged"]) == ("not judged", [], [1])
    assert f"needs texts of {curve['needed_length']:,} tokens" in report.verdict
    longer = save(human(words, 2000, 4))
    assert judgement(longer, length=curve["needed_length"]).outcome == "human-like"
    assert judgement(longer, length=curve["needed_length"] - 100).outcome == "not judged"


def test_a_fault_at_one_temperature_is_no_verdict_on_another(words, save):
    loop = {"temperature": 0.2, "text": "and so on " * 150}
    report = lexcount.report_sweeps(save([loop, *human(words, 300, 4)]))
    assert report.verdict.startswith("Not judged at T = 1: ")


def test_word_order_is_held_against_the_books_of_the_language(words, save):
    chance, texts = random.Random(0), [text.split() for text in human(words, 4000, 4)]
    for text in texts:  # as few repeated pairs as Polish has
        text[2200:] = chance.sample(text[2200:], len(text) - 2200)
    path = save(map(" ".join, texts))
    assert [judgement(path, language=own).checks["order"] for own in ("en", "pl")] == [False, True]


def test_a_long_text_does_not_hide_the_loop_that_it_ends_in(words, save):
    texts = [
        text + " and then we all went down to the sea once more" * 20
        for text in human(words, 4000, 3)
    ]
    assert judgement(save(texts)).faults == ["loops"]


def test_a_pass_names_its_exceptions(words, save):
    texts = human(words, count=9)
    noise = imitations(texts[7:], {}, random.Random(0))["shuffled words"]
    verdict = lexcount.report_sweeps(save([*texts[:7], *noise, "Sorry."])).verdict
    assert verdict.endswith("But at T = 1, 2 texts are gibberish and 1 text is too short.")


def test_texts_below_the_cut_are_told_to_reach_it(words, save):
    early = [{"temperature": 0.5, "text": text} for text in human(words, 500, 4)]
    report = lexcount.report_sweeps(save([*human(words), *early]))
    assert report.sweeps[0].needed_length == report.length
    assert report.verdict.endswith("to which the others are cut, or a lower `length`.")


def test_one_text_is_not_judged(words, save):
    report = lexcount.report_sweeps(save(human(words, 4000, 1)))
    assert report.verdict == "Not judged at T = 1: testing variety needs 2 texts or more."


def test_the_default_sweep_is_long_enough_even_where_hot_texts_shrink(words, save):
    texts, length = PRESETS["quick"].texts, int(0.6 * PRESETS["quick"].length)
    assert judgement(save(human(words, length, texts)), length=length).outcome == "human-like"


def test_loops_after_the_cut_and_in_short_texts_count(words, save):
    texts = human(words)
    late = [{"temperature": 0.5, "text": text + " and so on" * 600} for text in texts]
    short = [{"temperature": 0.2, "text": "ha " * 99}] * 2
    (curve,) = lexcount.report_sweeps(save([*texts, *late, *short])).sweeps
    assert [point.judgement.faults for point in curve.temperatures] == [["loops"], ["loops"], []]
    assert (curve.human_like, curve.temperatures[1].in_human_band) == ([1], True)


@pytest.mark.parametrize("length", [0, 30, 350])
def test_short_texts_elsewhere_erase_no_verdict(words, save, length):
    long, short = save(human(words)), save([" ".join(words[:length])], "b.jsonl")
    report = lexcount.report_sweeps([short, long])
    assert report.sweeps[1] == lexcount.report_sweeps(long).sweeps[0]
    assert [curve.outcome for curve in report.sweeps] == ["not judged", "human-like"]
    assert report.differences[0].differs is None
    assert report.section().figures


def test_curves_share_a_length_that_costs_no_verdict(words, save):
    report = lexcount.report_sweeps([save(human(words, 3000)), save(human(words), "b.jsonl")])
    assert [(c.length, c.human_like) for c in report.sweeps] == [(report.length, [1])] * 2


def test_one_shorter_text_does_not_cost_its_own_curve_the_verdict(words, save):
    texts = [*human(words, 720, 6), " ".join(words[-400:])]
    (point,) = lexcount.report_sweeps(save(texts)).sweeps[0].temperatures
    assert (point.too_short, point.judgement.outcome) == (1, "human-like")


def test_rank_tests_are_scipys_and_hold_their_level():
    chance = np.random.default_rng(0)
    a, b = chance.integers(9, size=12) + 2.0, chance.integers(9, size=7) + 0.0
    theirs = stats.mannwhitneyu(a, b, use_continuity=False, method="asymptotic").pvalue
    assert curves_p_value(np.array([rank_score([(a, b)])])) == pytest.approx(theirs)

    def rate(shifts):
        curves = chance.lognormal(size=(500, len(shifts), 2, 6))
        curves[:, :, 0] *= np.exp(shifts)[:, None]
        scores = [np.array([rank_score([pair]) for pair in curve]) for curve in curves]
        return np.mean([curves_p_value(own) <= 0.05 for own in scores])

    assert rate([0] * 6) <= 0.05
    assert min(rate([1] * 6), rate([2, 2, 2, -2, -2, -2])) > 0.9


def test_curves_differ_only_where_their_writers_do(words, save):
    texts, chance = human(words, count=32), random.Random(0)
    others = imitations(texts[16:], {}, chance)["shuffled sentences"]
    paths = [save(own, f"{n}.jsonl") for n, own in enumerate([texts[:16], texts[16:], others])]
    same, different, _ = lexcount.report_sweeps(paths).differences
    assert (same.differs, different.differs) == (False, True)
    assert different.measures["memory"].differs
    assert different.measures["memory"].difference > 0.1


def test_copies_and_a_different_mix_of_prompts_are_no_difference(words, save):
    texts = human(words, count=40)
    copies = [save([text] * 20, f"{n}.jsonl") for n, text in enumerate(texts[:2])]
    assert lexcount.report_sweeps(copies).differences[0].differs is None
    noise = imitations(texts[20:], {}, random.Random(0))["shuffled words"]
    rows = [{"text": t, "prompt": "A"} for t in texts[:20]] + [
        {"text": t, "prompt": "B"} for t in noise
    ]
    mixes = save(rows[:17] + rows[37:]), save(rows[17:37], "b.jsonl")
    (found,) = lexcount.report_sweeps(mixes).differences
    assert (found.by_prompt, found.differs) == (True, False)


@pytest.mark.parametrize("own_text", [False, True])
def test_a_pet_phrase_is_found_and_a_prompts_words_are_not(words, save, tmp_path, own_text):
    pet, asked = "a rich tapestry of voices and dreams", "write about the northern lights tonight"
    texts = [
        f"{asked.upper()}. {text.replace('. ', f'. {n} {pet} {n}. ', 3)}"
        for n, text in enumerate(human(words[:100_000], count=20))
    ]
    books = save(human(words[100_000:], 2000, 40), "people.jsonl")
    report = lexcount.report_sweeps(save(texts, prompt=asked), reference=[books] * own_text)
    found = [phrase for phrase in report.sweeps[0].phrases if phrase.significant]
    assert [(p.phrase, p.texts, p.uses) for p in found] == [(pet, 20, 60)]
    assert found[0].reference_uses == (0 if own_text else None)


def test_the_command_writes_a_row_a_text_and_a_page_with_excerpts(words, save, tmp_path):
    opening = "<script>alert(1)</script> ” `length` "
    path = save([opening + text for text in human(words, 700, 3)] + ["Hi"], model="=m")
    table, page = tmp_path / "rows.csv", tmp_path / "page.html"
    command = [sys.executable, "-m", "lexcount", "report", path]
    done = subprocess.run([*command, "-o", table, "--html", page, "--json"], capture_output=True)
    rows, point = (
        pyarrow.csv.read_csv(table).to_pydict(),
        json.loads(done.stdout)["sweeps"][0]["temperatures"][0],
    )
    assert (rows["index"], rows["tokens"][3], rows["R"][3]) == ([0, 1, 2, 3], 1, None)
    for name in ("R", "memory", "self_bleu"):
        assert np.mean(rows[name][:3]) == pytest.approx(point[name])
    assert escape(opening.replace("”", '"')) in page.read_text("utf-8")
    before = path.read_bytes()
    assert b"also an input" in subprocess.run([*command, "-o", path], capture_output=True).stderr
    assert path.read_bytes() == before


def labels(save, *rows, **options):
    report = lexcount.report_sweeps(save([{"text": "a b c"} | row for row in rows]), **options)
    return [curve.label.removeprefix("a.jsonl, ") for curve in report.sweeps]


@pytest.mark.parametrize(
    ("fields", "label"),
    [
        ({"typical_p": 0.9}, "typical 0.9"),
        ({"repetition_penalty": "1.1"}, "repeat-penalty 1.1"),
        ({"frequency_penalty": -0.5}, "frequency-penalty -0.5"),
        ({"sampling_params": {"top_p": 0.9, "seed": 4}}, "top-p 0.9"),
        ({"request": {"body": {"top_k": 5}}}, "top-k 5"),
        ({"generationConfig": {"topP": 0.949999988, "topK": 40}}, "top-k 40, top-p 0.95"),
        ({"top_p": 1, "params": {"top_p": 0.5}}, "inner-top-p 0.5"),
        ({"mirostat": 2, "mirostat_tau": 5.0}, "mirostat 2, mirostat-tau 5"),
        ({"dry_multiplier": 0.8, "dry_base": 2}, "dry 0.8, dry-base 2"),
        ({"logit_bias": {"15": -100}}, 'logit-bias {"15": -100}'),
        ({"no_repeat_ngram_size": 3}, "no-repeat-ngram-size 3"),
        ({"do_sample": False}, "do-sample false"),
        ({"top_k": [5, 9]}, "top-k [5, 9]"),
        ({"top_a": 0.2}, "top-a 0.2"),
        ({"sampler": "beam"}, "sampler beam"),
    ],
)
def test_rows_that_differ_in_a_sampler_are_never_pooled_or_pure(save, fields, label):
    assert sorted(labels(save, {}, fields)) == sorted(["pure", label])


def test_settings_that_are_off_and_other_fields_part_nothing(save):
    off = {"top_k": -1, "top_n_sigma": -1, "mirostat": 0, "mirostat_tau": 5, "xtc_threshold": 0.1}
    off |= {"dry_base": 1.75, "logit_bias": {}, "do_sample": True, "samplers": ["top_k"]}
    other = {"id": 7, "usage": {"total_tokens": 9}, "top_logprobs": 5, "min_new_tokens": 9}
    assert labels(save, {}, off, other) == ["a.jsonl"]


def test_an_unknown_setting_is_named_and_can_part_the_rows(save):
    rows = [{"text": "a b c", "id": n, "run": {"Quant": f"Q{4 << n % 2}"}} for n in range(6)]
    assert sum("`by='run.Quant'`" in note for note in lexcount.report_sweeps(save(rows)).notes) == 1
    assert labels(save, *rows, by="run.Quant") == ["run.Quant Q4, pure", "run.Quant Q8, pure"]
    with pytest.raises(lexcount.InputError, match="no row has the field 'quality'"):
        labels(save, *rows, by="quality")


def test_null_texts_are_counted_and_nested_fields_are_read(save, tmp_path):
    answers = [[{"message": {"content": "a b c"}}], [{"message": {"content": None}}], [], None]
    rows = [{"request": {"temperature": 0.7}, "choices": own} for own in answers] + [{"error": 500}]
    (path := tmp_path / "a.jsonl").write_text("\n".join(map(json.dumps, rows)))
    with pytest.raises(lexcount.InputError, match=r"such as choices\.0\.message\.content"):
        lexcount.report_sweeps(path, field="choices")
    report = lexcount.report_sweeps(path, field="choices.0.message.content")
    assert [(p.temperature, p.texts) for p in report.sweeps[0].temperatures] == [(0.7, 1)]
    assert any("no text: 4 of 5 rows" in note for note in report.notes)
