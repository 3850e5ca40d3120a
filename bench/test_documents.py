"""Scoring every document: what it costs beside plain counting, and what it finds."""

import random
import re
from json import dumps

import lexcount
import mixed
import pyarrow as pa
import pytest
from pyarrow import json, parquet

TIME = "Documents with scores, against plain counting"
FOUND = "Planted documents that the scores find"
SHOWN = ("gcide", "code")
MEGABYTES = 100
# As the scores see words, so that Chinese is shuffled by characters.
WORD = re.compile(r"[\u3040-\u30ff\u4e00-\u9fff][^\w\s]*|[^\s\u3040-\u30ff\u4e00-\u9fff]+")


def race_plain_counting(race, case, source, tokenizer, threads, out):
    options = {"tokenizer": lexcount.load_tokenizer(tokenizer), "threads": threads}

    def scored():
        counts = lexcount.count(source, scores=True, **options)
        counts.save_documents(out / "documents.parquet")
        return counts.frequencies

    contenders = {"scored": scored, "plain": lambda: lexcount.count(source, **options).frequencies}
    race(TIME, f"{case}, {tokenizer}", contenders, target=1 / 4)


@pytest.mark.parametrize("tokenizer", ["words", "tekken"])
def test_the_mixed_corpus(race, tokenizer, threads, tmp_path):
    race_plain_counting(race, "mixed", mixed.shards(MEGABYTES), tokenizer, threads, tmp_path)


@pytest.mark.corpora("gcide")
@pytest.mark.parametrize("tokenizer", ["words", "tekken"])
def test_one_long_text(race, corpus, tokenizer, threads, tmp_path):
    race_plain_counting(race, corpus.label, corpus.path, tokenizer, threads, tmp_path)


@pytest.mark.corpora("gcide")
def test_short_rows(race, corpus, threads, tmp_path):
    paragraphs = corpus.path.read_text("utf-8").split("\n\n")
    with (path := tmp_path / "rows.jsonl").open("w") as file:
        file.writelines(
            f'{{"id": {n}, "text": {dumps(text)}}}\n' for n, text in enumerate(paragraphs)
        )
    race_plain_counting(race, f"{corpus.label} by paragraph", path, "words", threads, tmp_path)


def planted(rng):
    """The mixed corpus, with a tenth of its documents shuffled and a tenth falling into a loop."""
    for shard in sorted(mixed.shards(MEGABYTES).iterdir()):
        if shard.suffix == ".parquet":
            table = parquet.read_table(shard)
        else:
            table = json.read_json(shard, json.ReadOptions(block_size=1 << 26))
        for row in table.to_pylist():
            words, kind = WORD.findall(row["text"]), "untouched"
            if len(words) >= 20 and (draw := rng.random()) < 0.2:
                kind = "gibberish" if draw < 0.1 else "looping"
                if kind == "gibberish":
                    rng.shuffle(words)
                else:  # the last 40% to 80% repeat a stretch of 3 to 50 words
                    start = int(len(words) * rng.uniform(0.2, 0.6))
                    period = rng.randint(3, min(50, len(words) // 5))
                    for at in range(start + period, len(words)):
                        words[at] = words[at - period]
                row["text"] = " ".join(words)
            yield row | {"planted": kind, "words": len(words)}


def test_precision_and_recall(figure):
    table = pa.Table.from_pylist([*planted(random.Random(0))])
    found = lexcount.count_texts(table, scores=True).documents_table().to_pandas()
    truth, source, words = (table[name].to_numpy() for name in ("planted", "source", "words"))
    ends_in_loop = (found["repetition"] > 0.25) & (found["diversity"] < 0.1)
    rules = {
        "kind is looping": ("looping", found["kind"] == "looping"),
        "repetition > 0.25 and diversity < 0.1": ("looping", ends_in_loop),
        "kind is gibberish": ("gibberish", found["kind"] == "gibberish"),
    }
    parts = {"all": words >= 20, "all from 400 words": words >= 400}
    parts |= {f"{name} from 400 words": (source == name) & (words >= 400) for name in SHOWN}
    for rule, (kind, chosen) in rules.items():
        for name, own in parts.items():
            true, flagged = own & (truth == kind), own & chosen
            hits, case = (true & flagged).sum(), f"{rule}; {name}"
            figure(FOUND, f"{case}; precision of {flagged.sum()}", hits / flagged.sum(), "")
            figure(FOUND, f"{case}; recall of {true.sum()}", hits / true.sum(), "")
