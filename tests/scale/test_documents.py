"""The table of documents: each can be found again, whatever read it and however it was shared."""

import csv
import gzip
import itertools
import json
import random
import tarfile
import uuid
import zipfile
from dataclasses import replace

import dump
import lexcount
import numpy as np
import pyarrow as pa
import pytest
import reference
import regex
from clusters import loopback_cluster
from lexcount.counting.budget import Budget
from lexcount.data.scores import Scores, sums_of
from oracles import scored_words
from processes import LEXCOUNT, peak_of, run, summary
from pyarrow import parquet


def rows_of(name, n):
    """Every fifth has no text, and every seventh no id."""
    return [
        {
            "text": None if i % 5 == 2 else f"{name} é " + "word " * (i % 9),
            "id": None if i % 7 == 3 else f"{name}-{i}",
            "lang": "abc"[i % 3] if i < 150 else "z",
        }
        for i in range(n)
    ]


def jsonl(rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


@pytest.fixture
def sources(tmp_path, monkeypatch):
    """The names, relative to the working folder, and (file, row, id, text, lang) of each."""
    monkeypatch.chdir(tmp_path)
    names = ["a.jsonl", "b.jsonl.gz", "c.parquet", "d.json", "e.zip/in/f.jsonl", "g.tar/h.jsonl"]
    rows = {name: rows_of(name[0], 400) for name in names}
    (tmp_path / "a.jsonl").write_text(jsonl(rows["a.jsonl"]))
    (tmp_path / "b.jsonl.gz").write_bytes(gzip.compress(jsonl(rows["b.jsonl.gz"]).encode()))
    parquet.write_table(pa.Table.from_pylist(rows["c.parquet"]), "c.parquet", 30)
    (tmp_path / "d.json").write_text(json.dumps(rows["d.json"], indent=1))
    with zipfile.ZipFile("e.zip", "w") as archive:
        archive.writestr("in/f.jsonl", jsonl(rows[names[4]]))
    (tmp_path / "h.jsonl").write_text(jsonl(rows[names[5]]))
    with tarfile.open("g.tar", "w") as archive:
        archive.add("h.jsonl")
    expected = [
        (name, number, row["id"], row["text"], row["lang"])
        for name in names
        for number, row in enumerate(rows[name])
        if row["text"]
    ]
    return [name.partition("/")[0] for name in names], expected


@pytest.fixture
def small_batches(monkeypatch):
    usual = Budget.of
    small = {"chunk_bytes": 700, "table_bytes": 4000}  # which also makes the table spill
    monkeypatch.setattr(Budget, "of", lambda *given: replace(usual(*given), **small))


def places(result, *more):
    table = result.documents_table()
    columns = ("file", "row", "id", "bytes", *more)
    return list(zip(*(table[name].to_pylist() for name in columns), strict=True))


def check(names, expected, **options):
    def wanted(keep):
        return [(*row[:3], len(row[3].encode())) for row in expected if keep(row[4])]

    assert places(lexcount.count(names, scores=True, **options)) == wanted(bool)
    # Whole shards then have rows, and neither a document nor a group.
    groups = lexcount.count(names, documents=True, by="lang", where="lang!=b", **options)
    assert places(groups) == [row for lang in "acz" for row in wanted(lang.__eq__)]
    late = lexcount.count(names, documents=True, by="lang", where="lang=z", **options)
    assert places(late["z"], "document") == [(*row, i) for i, row in enumerate(wanted("z".__eq__))]


@pytest.mark.parametrize("threads", [1, 3])
def test_rows_of_every_format_are_found_again(sources, small_batches, threads):
    check(*sources, threads=threads)


def test_a_checkpoint_keeps_places_in_files_that_it_divides(sources, tmp_path):
    for _ in range(2):
        check(*sources, checkpoint=tmp_path / "kept", shard_size=6000)


@pytest.mark.slow
def test_a_cluster_gives_the_same_table(sources, tmp_path):
    with loopback_cluster(tmp_path, 2) as (_, client):
        check(*sources, client=client, shard_size=6000)


@pytest.mark.parametrize("sharded", [False, True])
def test_a_text_file_is_row_0_of_its_own_name(tmp_path, monkeypatch, sharded):
    monkeypatch.chdir(tmp_path)
    texts = {f"books/{i}.txt": "word " * (i * 7) for i in range(9)}
    texts |= {"books/4.html": "<html><p>one two</p></html>", "books/6.txt": "a long one " * 300_000}
    (tmp_path / "books").mkdir()
    for name, text in texts.items():
        (tmp_path / name).write_text(text)
    with zipfile.ZipFile("more.zip", "w") as archive:
        for name in "x", "y":
            archive.writestr(f"{name}.txt", name)
    options = {"checkpoint": "kept", "shard_size": 200} if sharded else {}
    found = places(lexcount.count(["books", "more.zip"], documents=True, **options), "tokens")
    assert [row[:3] for row in found] == [
        (name, 0, None) for name in [*sorted(texts), "more.zip/x.txt", "more.zip/y.txt"]
    ]
    for name, _, _, n_bytes, tokens in found[:-2]:
        if name.endswith(".txt"):
            assert (n_bytes, tokens) == (len(texts[name]), len(texts[name].split()))


def test_bad_rows_keep_their_numbers_and_any_id_will_do(tmp_path):
    ids = [17, {"a": 1}, [1, 2], "\ud800", "=1+1"]
    lines = [json.dumps({"id": own, "key": {"n": n}, "text": "a"}) for n, own in enumerate(ids)]
    (path := tmp_path / "rows.jsonl").write_text("\n".join(lines))
    found = [row[2] for row in places(lexcount.count(path, documents=True))]
    assert (len(found), found[0], found[-1]) == (5, "17", "=1+1")
    path.write_text("\n".join([lines[0], "{broken", "", *lines[1:]]))
    found = places(lexcount.count(path, id_field="key.n", errors="replace"))
    assert [row[1:3] for row in found] == [(0, "0"), (2, "1"), (3, "2"), (4, "3"), (5, "4")]
    with pytest.raises(lexcount.InputError, match="url"):
        lexcount.count(path, id_field="url", errors="replace")

    own = uuid.UUID(int=0xFF << 120)
    columns = pa.array([b"\xff"]), pa.array([own.bytes], pa.uuid()), pa.array([{"a": 1}])
    found = [
        places(lexcount.count_texts(pa.table({"text": ["a"], "id": column}), documents=True))[0][2]
        for column in columns
    ]
    assert found == ["\\xff", str(own), None]


def test_rows_of_csv_and_of_texts_in_memory(tmp_path, small_batches):
    (path := tmp_path / "rows.csv").write_text('id,text\nx,"two\nlines"\ny,last\n')
    from_file = lexcount.count(path, scores=True)
    assert places(from_file) == [(str(path), 0, "x", 9), (str(path), 1, "y", 4)]
    in_memory = lexcount.count_texts(["a", None, "long " * 900, "b c"], documents=True)
    assert places(in_memory) == [(None, 0, None, 1), (None, 2, None, 4500), (None, 3, None, 3)]
    merged = lexcount.merge([from_file, in_memory, from_file])
    assert places(merged) == places(from_file) + places(in_memory) + places(from_file)
    assert "order" not in merged.documents_table().column_names and "scores" in merged.notes[0]
    of_ids = lexcount.count_ids([[1, 2], [3]], documents=True)
    assert places(of_ids) == [(None, 0, None, 0), (None, 1, None, 0)]


def edges(text):
    parts = [regex.findall(r"\w+|.", word) for word in scored_words(text)]
    return [(own[0], own[-1]) for own in parts]


def kinds_of_pairs(words):
    return len({(a[1], b[0]) for a, b in itertools.pairwise(words)})


@pytest.mark.parametrize("seed", range(40))
def test_order_is_held_against_the_mean_of_all_orders(seed):
    rng = random.Random(seed)
    stock = ["a", "A", "a,", "b,", "(a", "b", ",", "a-b", "海", "海。", "b海"][: 1 + seed % 11]
    text = " ".join(rng.choices(stock, k=rng.randint(2, 5 if "b海" in stock else 7)))
    words = edges(text)
    shuffled = np.mean([*map(kinds_of_pairs, itertools.permutations(words))])
    found = Scores.of(sums_of(text.encode()))
    assert found.words[0] == len(words)
    assert found.order[0] == pytest.approx(1 - kinds_of_pairs(words) / shuffled, abs=1e-5)


@pytest.mark.parametrize("name", ["en-moby-dick", "ru-voyna-i-mir-1", "ja-wagahai-wa-neko"])
def test_scores_of_real_text_equal_plain_python(name):
    text = reference.book(name)[20_000:30_000]
    text += " page 12 " + text[:700] + " page 34 " + text[:500]
    words, rng, found = edges(text), random.Random(0), Scores.of(sums_of(text.encode()))
    shuffled = np.mean([kinds_of_pairs(rng.sample(words, len(words))) for _ in range(30)])
    assert found.order[0] == pytest.approx(1 - kinds_of_pairs(words) / shuffled, abs=0.003)
    plain = regex.sub("[0-9]", "0", " ".join(text.split()))
    runs = [plain[i : i + 32] for i in range(len(plain) - 31)]
    assert found.repetition[0] == pytest.approx(1 - len(set(runs)) / len(runs))
    numbers = {start: number for number, (start, _) in enumerate(words)}
    assert found.diversity[0] == pytest.approx(lexcount.describe([numbers[w[0]] for w in words]).R)


def test_scores_of_a_long_document_do_not_depend_on_how_it_is_read(tmp_path, small_batches):
    text = reference.book("ru-voyna-i-mir-1")[:200_000].replace("\r", "")
    (plain := tmp_path / "book.txt").write_text(text, "utf-8")
    (rows := tmp_path / "book.jsonl").write_text(jsonl([{"text": text}]))
    sums = [
        counts.by_document.score_sums.tolist()
        for counts in (
            lexcount.count(plain, scores=True, threads=2),
            lexcount.count(rows, scores=True, tokenizer="regex:\\w+"),
            lexcount.count_texts([text], scores=True, threads=3),
        )
    ]
    assert sums[0] == sums[1] == sums[2] and sums[0][0][0] == len(text)


def test_annotated_documents_that_span_batches(tmp_path, request):
    words = reference.book("en-alice").split()[1000:1600]
    sentences = [words[i : i + 10] for i in range(0, 600, 10)]
    lines = []
    for number, sentence in enumerate(sentences):
        lines += [f"# newdoc id = d{number // 20}"] * (number % 20 == 0)
        lines += [f"{i}\t{word}" + "\t_" * 8 for i, word in enumerate(sentence, 1)] + [""]
    (path := tmp_path / "tree.conllu").write_text("\n".join(lines) + "\n", "utf-8")
    whole = lexcount.count(path, scores=True).documents_table()
    assert whole["row"].to_pylist() == [*range(len(whole))]
    request.getfixturevalue("small_batches")
    assert lexcount.count(path, scores=True).documents_table().to_pylist() == whole.to_pylist()


def test_planted_loops_and_shuffles_are_found_in_a_dump(tmp_path):
    documents, rng, planted = dump.documents_by_source(), random.Random(0), {}
    for source in dump.BOOKS:
        for number, text in enumerate(documents[source]):
            words, kind = text.split(), ["looping", "gibberish", "human-like"][number % 3]
            if kind == "looping":
                text = " ".join(words[: len(words) // 2] + words[:20] * (len(words) // 40))
            elif kind == "gibberish":
                text = " ".join(rng.sample(words, len(words)))
            documents[source][number] = text
            planted[source, number] = kind if len(words) >= 400 else None
    shards = dump.write_shards(tmp_path / "dump", documents)
    table = lexcount.count(shards, by="source", scores=True).documents_table().to_pylist()
    pairs = [(planted.get((row["group"], row["document"])), row["kind"]) for row in table]
    for kind in "looping", "gibberish":
        hits = pairs.count((kind, kind))
        assert hits >= 0.95 * sum(true == kind for true, _ in pairs) > 20
        assert hits >= 0.85 * sum(found == kind for true, found in pairs if true)


def test_the_command_writes_the_table_and_gives_percentiles(tmp_path):
    rows = [{"text": "a " * n, "url": f"=u{n}", "site": f"s{n % 25}"} for n in range(1, 201)]
    (path := tmp_path / "rows.jsonl").write_text(jsonl(rows))
    out = tmp_path / "documents.csv"
    found = summary("count", path, "--documents", out, "--scores", "--id-field=url", "--by=site")
    shares = [*map(int, found["length_percentiles"])]
    expected = np.percentile(range(1, 201), shares, method="inverted_cdf").tolist()
    assert [*found["length_percentiles"].values()] == expected
    assert sum(found["kinds"].values()) == 200
    assert sum(group["share"] for group in found["groups"]) == pytest.approx(1)
    assert {group["bytes_per_token"] for group in found["groups"]} == {2}
    first = next(csv.DictReader(out.read_text().splitlines()))
    columns = "group document tokens types file row id bytes repetition order diversity kind"
    assert [*first] == columns.split() and (first["id"], first["order"]) == ("'=u1", "")

    printed = run("count", path, "--by", "site", "--documents", out).stdout
    assert printed.startswith("20,100 tokens, 200 documents, 25 groups\n")
    assert "median 100" in printed and "s20 " in printed and "s21 " not in printed
    assert "and 5 more groups" in printed
    assert "--documents" in run("count", path, "--scores", status=2).stderr
    (book := tmp_path / "book.txt").write_text("words")
    assert "no rows" in run("count", book, "--documents", out, "--id-field=url", status=2).stderr


@pytest.mark.slow
def test_millions_of_scored_documents_stay_within_the_cap(tmp_path):
    with (path := tmp_path / "rows.jsonl").open("w") as file:
        file.writelines(f'{{"id": "{n:040}", "text": "a b"}}\n' for n in range(2_000_000))
    out = tmp_path / "documents.parquet"
    options = "--documents", out, "--scores", "--memory", "200M"
    assert peak_of(*LEXCOUNT, "count", path, *options)[0] < 200 << 20
    last = parquet.read_table(out, columns=["row", "id"]).slice(1_999_999).to_pylist()
    assert last == [{"row": 1_999_999, "id": f"{1_999_999:040}"}]


@pytest.mark.parametrize("name", ["en-moby-dick", "ru-voyna-i-mir-1"])
@pytest.mark.parametrize("length", [150, 250, 600])
def test_real_prose_is_hardly_ever_gibberish(name, length):
    words = reference.book(name).split()[10_000:]
    texts = [" ".join(words[i * length : (i + 1) * length]) for i in range(100)]
    kinds = lexcount.count_texts(texts, scores=True).documents_table()["kind"].to_pylist()
    assert kinds.count("gibberish") <= 2 and kinds.count("human-like") > 40
