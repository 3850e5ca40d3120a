"""`compare`, `laws` and `count` with n-grams, as a user runs them."""

import json
import random
import subprocess
import sys

import lexcount
import pytest
import reference
from lexcount.errors import InputError, UnsupportedError, UsageError
from lexcount.result import Skipped
from sameness import write_rows

STOCK = "it stands as one of the most enduring testaments to the rich tapestry of life"
LOOP = "and the ship sailed on past the cape where no gull had ever flown so far "


@pytest.fixture(scope="module")
def sides(tmp_path_factory):
    """Pages of one book, dealt at random. A stock phrase is planted in one side, and a loop."""
    folder, rng = tmp_path_factory.mktemp("sides"), random.Random(0)
    words = reference.book("en-tom-sawyer").split()[:48_000]
    pages = [words[start : start + 300] for start in range(0, len(words), 300)]
    rng.shuffle(pages)
    for page in pages[:30]:
        page.insert(rng.randrange(300), STOCK)
    texts = [" ".join(page) for page in pages]
    model, human = [*texts[:80], LOOP * 800], texts[80:]
    return [
        write_rows(folder / name, [{"text": text} for text in own])
        for name, own in (("model.jsonl", model), ("human.jsonl", human))
    ]


@pytest.mark.parametrize(
    ("tokenizer", "n"),
    [("words", 2), ("words", 3), ("words", 8), ("tekken", 4), ("characters", 12)],
)
def test_a_planted_phrase_shows_once_and_a_loop_not_at_all(sides, tokenizer, n):
    result = lexcount.compare(*sides, ngram=n, tokenizer=tokenizer, only="keywords")
    assert result.keywords.strongest[0].type in LOOP * 2  # so the loop would have filled the list
    first, *others = result.phrases.of(0)
    assert first.phrase.strip() == STOCK and first.ngram in first.phrase and first.q <= 0.05
    assert first.counts == tuple(own[first.ngram] for own in result.counts.values())
    assert [p for p in others if any(w in p.phrase for w in ("tapestry", "enduring", "gull"))] == []
    assert [p for p in result.phrases.phrases if p.q <= 0.05] == [first]


def test_threads_and_shards_change_no_phrase(sides, tmp_path):
    ways = {"threads": 1}, {"threads": 3, "checkpoint": tmp_path, "shard_size": 50_000}
    one, other = (lexcount.compare(*sides, ngram=3, only="keywords", **way) for way in ways)
    assert one.phrases == other.phrases


def test_a_long_notice_shows_once_and_fields_stay_apart(tmp_path):
    notice = " ".join(f"n{number}" for number in range(400))
    for side in (0, 1):
        rows = [
            {"a": f"{notice * side} x{n} one two three", "b": "four five six"} for n in range(30)
        ]
        write_rows(
            tmp_path / f"{side}.jsonl", rows if side else [{"a": "p q r s " * 99, "b": ""}] * 30
        )
    paths = sorted(tmp_path.iterdir())
    found = lexcount.compare(*paths, ngram=3, field=["a", "b"], only="keywords").phrases
    short, other, long = sorted((phrase.phrase for phrase in found.of(1)), key=len)
    assert {short, other} == {"one two three", "four five six"} and notice.startswith(long)
    assert len(found.of(0)) == 1


def test_laws_of_ngrams(sides, tmp_path):
    laws = lexcount.measure_laws(sides[1], ngram=2, replicas=19)
    counts = lexcount.count(sides[1], ngram=2)
    assert [*laws.results] == ["zipf", "heaps", "diversity"] and laws.counts.n_types == len(counts)
    assert not any(isinstance(result, Skipped) for result in laws.results.values())
    assert laws.heaps.beta == lexcount.heaps(counts).beta
    assert laws.heaps.beta > lexcount.heaps(lexcount.count(sides[1])).beta
    others = lexcount.measure_laws(sides[1], ngram=2, only="entropy,menzerath,taylor,network")
    assert all("2-grams" in result.skipped for result in others.results.values())
    counts.prune(3).save(path := tmp_path / "pruned.parquet")
    pruned = lexcount.measure_laws(path, replicas=19)
    assert pruned.zipf.measured()[0].estimate.value == laws.zipf.measured()[0].estimate.value
    assert "at least 3 times" in pruned.heaps.skipped
    with pytest.raises(UnsupportedError, match="needs every row"):
        lexcount.compare(path, counts)
    with pytest.raises(InputError, match="1-grams and 2-grams"):
        lexcount.compare(counts, sides[0])
    with pytest.raises(UsageError, match="already read"):
        lexcount.measure_laws(lexcount.read(sides[1]), ngram=2)


def run(*arguments):
    command = [sys.executable, "-m", "lexcount", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, encoding="utf-8", check=True).stdout


def test_commands(sides, tmp_path):
    whole, saved = lexcount.count(sides[1], ngram=2), tmp_path / "bigrams.parquet"
    assert run("count", sides[1], "--ngram=2").startswith(
        f"{whole.n_tokens:,} 2-grams, {whole.n_types:,} types"
    )
    options = "--ngram=2", "--rank-by=logDice", "--min-count=4", "--top=3", "--json"
    printed = json.loads(run("count", sides[1], *options, "-o", saved))
    assert (printed["ngram"], printed["min_count"], printed["types"]) == (2, 4, whole.n_types)
    assert printed["collocations"] == [own._asdict() for own in whole.collocations(3, min_count=4)]
    assert lexcount.load(saved).most_common() == whole.prune(4).most_common()
    page = tmp_path / "page.html"
    (pair,) = json.loads(run("compare", *sides, "--ngram=4", "--json", "--html", page))["pairs"]
    assert pair["phrases"]["phrases"][0]["phrase"] == STOCK and STOCK in page.read_text("utf-8")
