"""Frequency lists and bare lists of counts."""

import gzip
import json
import random

import lexcount
import numpy as np
import pytest
from lexcount import InputError, LexcountError, UsageError
from processes import run, summary
from reading import save

ROWS = [("red", 120), ("fox", 61), ("blue", 38), ("owl", 30), ("frog", 22), ("cat", 22)]


def lines(shape, header=None, rows=ROWS):
    body = [shape.format(word=word, n=n, rank=rank) for rank, (word, n) in enumerate(rows, 1)]
    return "\n".join([header, *body] if header else body) + "\n"


SHAPES = {
    "word and count": lines("{word} {n}"),
    "uniq -c": lines("{n:7} {word}"),
    "aligned": lines("{word:10}{n:5}  "),
    "tabs": lines("{word}\t{n}"),
    "ranked": lines("{rank}\t{word}\t{n}"),
    "ranked, with spaces": lines("{rank} {word} {n}", "rank word freq"),
    "csv": lines('"{word}",{n}', "word,count"),
    "semicolons": lines("{n};{word}", "Anzahl;Wort"),
    "a spreadsheet's": lines("{word},{n}", "word,count") + ",\nTotal,293\n",
    "windows": "\ufeff" + lines("{word} {n}").replace("\n", "\r\n\r\n").rstrip(),
}


@pytest.mark.parametrize("shape", SHAPES)
def test_a_list_is_refused_as_text_and_read_on_request(tmp_path, shape):
    path = save(tmp_path / {"csv": "a.csv", "tabs": "a.tsv"}.get(shape, "a.txt"), SHAPES[shape])
    with pytest.raises(InputError, match=r"frequency list.*format='counts'.*format='text'"):
        lexcount.count(path)
    counts = lexcount.count(path, format="counts")
    assert counts.most_common() == ROWS and counts.n_tokens == 293
    assert counts.n_file_bytes == path.stat().st_size
    assert lexcount.count(path, format="text")["120"] == 1


def test_a_list_among_many_small_files_is_noticed(tmp_path):
    for number in range(300):
        save(tmp_path / f"{number}.txt", lines("{word} {n}") if number == 250 else "red fox")
    with pytest.raises(InputError, match=r"250\.txt: it seems to be a frequency list"):
        lexcount.count(tmp_path)


@pytest.mark.parametrize(
    "text", [lines("Chapter {rank}"), lines("{rank}"), lines("{word} 1"), "red 3\nfox 2\n"]
)
def test_numbered_text_stays_text(tmp_path, text):
    assert lexcount.count(save(tmp_path / "a.txt", text)).n_tokens == len(text.split())


def test_a_bare_list_of_counts(tmp_path):
    path = save(tmp_path / "bare.txt", "3\n14\n\n0\n1\n5\n")
    with pytest.raises(InputError, match="frequency list"):
        lexcount.count(path)
    expected = [("bare.txt:2", 14), ("bare.txt:6", 5), ("bare.txt:1", 3), ("bare.txt:5", 1)]
    assert lexcount.count(path, format="counts").most_common() == expected


def test_types_stay_as_written_and_repeats_add_up(tmp_path):
    first = save(tmp_path / "a.gz", gzip.compress(b'New York 5\n" 4\n1984 3\nNA 1\nNew York 2\n'))
    second = save(tmp_path / "b.tsv", '"\tPUNCT\t9\nNA\tX\t0\n')
    counts = lexcount.count([first, second], format="counts")
    assert counts.most_common() == [('"', 13), ("New York", 7), ("1984", 3), ("NA", 1)]
    groups = lexcount.count([first, second], format="counts", by="file")
    assert [own.n_tokens for own in groups.values()] == [15, 9]


@pytest.mark.parametrize("suffix", ["csv", "tsv", "parquet"])
def test_what_lexcount_writes_reads_back(tmp_path, suffix):
    listed = lexcount.count(save(tmp_path / "a", lines("{word} {n}")), format="counts")
    listed.save(path := tmp_path / f"out.{suffix}")
    again = lexcount.count(path, format=None if suffix == "parquet" else "counts")
    assert again.most_common() == ROWS and not again.has_positions


def test_faults_name_their_cause(tmp_path):
    def count(content, **options):
        return lexcount.count(save(tmp_path / "a", content), format="counts", **options)

    for bad in ("elk 1.5", "elk -3", "elk", "elk 1,000"):
        with pytest.raises(InputError, match="line 7 is not like the others"):
            count(lines("{word} {n}") + bad)
        assert count(lines("{word} {n}") + bad, errors="replace").most_common() == ROWS
    with pytest.raises(InputError, match="no column holds whole numbers"):
        count(lines("{word} 0.{n}"))
    two = lines("{word},{n},7", "word,spoken,written")
    with pytest.raises(InputError, match="spoken and written may be the counts"):
        count(two)
    assert count(two, field="written").n_tokens == 42 == count(two, field="3").n_tokens
    with pytest.raises(UsageError, match="taken as it is"):
        count(two, tokenizer="tekken")


def test_damaged_lists_give_counts_or_a_message(tmp_path):
    rng = random.Random(0)
    for _ in range(200):
        text = list(rng.choice([*SHAPES.values(), "3\n1\n2\n"]))
        for _ in range(rng.randrange(1, 5)):
            text[rng.randrange(len(text))] = rng.choice([*'\n\t ,;"-0é', "", "9" * 30])
        path, errors = save(tmp_path / "a", "".join(text)), rng.choice(["strict", "replace"])
        try:
            counts = lexcount.count(path, format="counts", errors=errors, threads=1)
        except LexcountError as error:
            assert str(path) in str(error)
        else:
            assert counts.n_tokens == counts.frequencies.sum()


def test_laws_and_compare_use_the_counts_and_claim_no_order(tmp_path):
    paths = []
    for seed in (0, 1):
        ids = np.random.default_rng(seed).zipf(1.3, 20_000) % 10**6
        rows = [(f"w{name}", n) for name, n in lexcount.count_ids(ids).most_common()]
        paths.append(save(tmp_path / f"{seed}.txt", lines("{word} {n}", rows=rows)))
    listed = lexcount.count(paths[1], format="counts")
    described = lexcount.describe(listed)
    assert (described.alpha, described.beta) == (lexcount.describe(ids).alpha, None)
    with pytest.raises(LexcountError, match="how its vocabulary grew"):
        lexcount.heaps(listed)
    laws = lexcount.measure_laws(paths[1], format="counts", replicas=0)
    assert set(laws.estimates()["law"].to_pylist()) == {"zipf", "diversity"}
    printed = run("compare", *paths, "--format=counts", "--json", "--html", tmp_path / "a.html")
    assert json.loads(printed.stdout)
    assert summary("count", paths[0], "--format=counts")["top"][0]["first_position"] is None
