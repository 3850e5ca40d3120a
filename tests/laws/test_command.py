"""`lexcount laws` and `measure_laws`."""

import json
import subprocess
import sys

import lexcount
import pytest
import reference

NINE = ["zipf", "heaps", "menzerath", "recurrence", "correlation"]
NINE += ["entropy", "information", "taylor", "network"]


def run(*arguments, **options):
    command = [sys.executable, "-m", "lexcount", "laws", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, encoding="utf-8", **options)


def as_json(*arguments, **options):
    done = run(*arguments, "--json", **options)
    assert (done.returncode, done.stderr) == (0, "")
    return json.loads(done.stdout, parse_constant=pytest.fail)


@pytest.fixture
def alice():
    return reference.book_path("en-alice")


def test_json_holds_the_promised_keys(alice):
    laws, expected = as_json(alice, "-t", "tekken"), reference.expected()["books"]["en-alice"]
    assert {"tokens", "types", "documents", "bytes", "seconds", "top", *NINE} <= laws.keys()
    zipf, heaps = laws["zipf"], laws["heaps"]
    ours = {
        "N": laws["tokens"],
        "V": laws["types"],
        "alpha": zipf["cumulative"]["alpha"],
        "mape": zipf["cumulative"]["mape"],
        "R": heaps["R"],
        "beta_first0": heaps["beta_no_prefactor"],
        "beta_log": heaps["beta"],
    }
    assert ours == pytest.approx(expected["tekken"], abs=1e-6)
    assert zipf["tail"]["xmin"] >= 1 and zipf["tail"]["exponent"] > 1
    assert "English" in heaps["human"]["baseline"]
    assert "Gutenberg" in laws["notes"][0]


def test_the_terminal_ends_each_law_with_a_sentence(alice):
    lines = " ".join(run("-", "--only", "Zipf, heaps", input=alice.read_text()).stdout.split())
    assert (
        "The plain Zipf law is rejected" in lines and "Vocabulary grows along a bent curve" in lines
    )
    assert "Recurrence" not in lines


@pytest.mark.parametrize("text", ["", "one two three four five six seven eight nine ten"])
def test_too_little_text_skips_with_reasons(tmp_path, text):
    (tmp_path / "short.txt").write_text(text)
    laws = lexcount.measure_laws(tmp_path / "short.txt")
    assert all(list(laws.to_dict()[name]) == ["skipped"] for name in NINE)
    assert "needs 100 tokens" in repr(laws)


def test_saved_counts_give_the_same_estimates_and_skip_the_laws_of_order(alice, tmp_path):
    lexcount.count(alice, strip_gutenberg=True).save(tmp_path / "alice.parquet")
    only = ["zipf", "heaps", "recurrence"]
    saved = lexcount.measure_laws(tmp_path / "alice.parquet", only=only)
    start = lexcount.measure_laws(alice, only=only, limit=10_000)
    assert "order" in saved.recurrence.skipped
    assert (saved.zipf.rank_mle.alpha, saved.heaps.R) == (start.zipf.rank_mle.alpha, start.heaps.R)
    assert saved.heaps.R_interval.null_model == "independent tokens"
    assert start.heaps.R_interval.null_model == "independent blocks of text"
    assert "a sample of 10,000" in start.zipf.rank_mle.test.null_model


def test_groups_give_the_tables_of_both_papers(tmp_path):
    names = ["en-alice", "en-tom-sawyer", "de-tom-sawyer"]
    rows = [f"{n}.txt,{n[:2]},{n[3:]},{reference.book_encodings()[n]}" for n in names]
    (tmp_path / "books.csv").write_text("\n".join(["file,language,work,encoding", *rows]))
    paths = [reference.book_path(name) for name in names]
    result = lexcount.measure_laws(paths, by="file", metadata=tmp_path / "books.csv", only="zipf")
    tables = {table.title.split(" (")[0]: table.shown_rows() for table in result.section().tables}
    alice = tables["Zipf's exponent by estimator"][0]
    assert [alice[i] for i in (0, 2, 4, 6, 7)] == ["en-alice.txt", "1.22", "1.46", "1.21", "0.97"]
    assert {"The cumulative slope by language", "β by language", "β by work"} <= tables.keys()
    expected = [reference.expected()["books"][name]["tekken"]["alpha"] for name in names]
    data = result.to_dict()
    found = [group["by_tokenizer"]["tekken"]["alpha"] for group in data["groups"]]
    assert found == pytest.approx(expected, abs=1e-6)
    english = data["averages"]["language"]["en"]["alpha"]["tekken"]
    assert english["mean"] == pytest.approx(sum(expected[:2]) / 2, abs=1e-6)


def test_the_baseline_can_be_chosen(alice):
    def human(**options):
        return lexcount.measure_laws(alice, only="heaps", **options).heaps.human

    tom = reference.book_path("en-tom-sawyer")
    assert "French" in human(language="fr").baseline
    assert "`reference`" in human(keep_case=True).skipped
    assert "1 reference text" in human(tokenizer="characters", reference=[tom]).baseline
    with pytest.raises(lexcount.UsageError, match="same tokenizer"):
        human(reference=lexcount.read(tom, tokenizer="whitespace"))


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["--only", "zipf,moore"], 2, "unknown law 'moore'"),
        (["--language", "xx"], 2, "choose from"),
        (["--reference", "missing.txt"], 1, "missing.txt"),
    ],
)
def test_bad_options_get_one_line(alice, arguments, status, message):
    done = run(alice, *arguments)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (status, "", 1)
    assert message in done.stderr


def test_groups_have_findings_in_words(alice, tmp_path):
    (tmp_path / "alice.txt").write_text(alice.read_text()[5000:25000])
    (tmp_path / "note.txt").write_text("three short words")
    result = lexcount.measure_laws(tmp_path, by="file", only="heaps,diversity")
    section, beta = result.section(), result[str(tmp_path / "alice.txt")].heaps.late_beta
    heaps, diversity = section.parts
    assert "length alone" in section.verdict
    assert heaps.verdict == (
        f"β over the last tenfold is {beta:.3f} (alice.txt). "
        "It depends on length. 1 of the 2 groups lack it."
    )
    assert "Vocabulary grows" in heaps.tables[1].rows[0][1]
    assert "note.txt" not in diversity.verdict


def test_a_limit_of_all_samples_nothing(alice, monkeypatch):
    monkeypatch.setattr("lexcount.data.corpus.SAMPLE_TOKENS", 5000)
    text = lexcount.read(alice)
    assert lexcount.measure_laws(alice, only="network").sampled_tokens == 5000
    assert lexcount.measure_laws(alice, only="network", limit="all").sampled_tokens == len(text)
    assert lexcount.network(text, limit="all").clustering.tokens == len(text)
    compared = lexcount.compare(text, text.shuffled(1), only="network", limit="all")
    assert not any("sample of" in note for note in compared.notes)
    assert as_json(alice, "--only", "network", "--limit", "all")["sampled_tokens"] == len(text)
    assert run(alice, "--limit", "most").returncode == 2


def test_the_note_on_the_sample_names_only_the_laws_that_read_it(alice):
    def notes(only):
        return " ".join(lexcount.measure_laws(alice, only=only, limit=5000).notes)

    assert "5,000 tokens from across the corpus serves the network." in notes("network,taylor")
    assert "serves information content and the network." in notes("network,information")
    assert "sample" not in notes("taylor")


def test_an_option_that_no_chosen_law_takes_is_noted(alice):
    done = run(alice, "--only", "taylor", "--word", "alice", "--window", "500")
    assert "--word had no effect" in done.stdout and "--window" not in done.stdout
    joined = lexcount.measure_laws(lexcount.count(alice), only="diversity", join=True)
    assert "`join=True` had no effect: counts keep no order." in joined.notes


@pytest.mark.parametrize("option", [{"window": 1}, {"span": 0}, {"letter": "ab"}])
def test_a_bad_option_is_named(alice, option):
    with pytest.raises(lexcount.UsageError, match=f"`{next(iter(option))}` must"):
        lexcount.measure_laws(alice, **option)
