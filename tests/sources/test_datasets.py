"""A dataset's folder counts its data once, and one version of it."""

import json
import os

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from lexcount import InputError
from lexcount.sources import plan
from processes import summary
from reading import drain, find_cut, read, save

LITTER = ["README.md", "readme.txt", "README", "LICENSE", "LICENCE.txt", "COPYING", "CITATION.cff"]
LITTER += ["SHA256SUMS", "md5sum.txt", "a.jsonl.sha256", "_SUCCESS", "_metadata", "a.jsonl~"]
LITTER += ["a.jsonl.bak", "#a.jsonl#", "desktop.ini", "Thumbs.db", "_temporary/0/a.jsonl"]
LITTER += ["b.jsonl.incomplete", "dataset_info.json", "_common_metadata"]


def write_parquet(path, *texts, **settings):
    path.parent.mkdir(parents=True, exist_ok=True)
    pq.write_table(pa.table({"text": texts}), path, **settings)
    return path


@pytest.mark.parametrize("pattern", ["", "/*", "/**"])
def test_litter_is_listed_and_not_counted(tmp_path, pattern):
    for name in [*LITTER, "Icon\r"]:
        save(tmp_path / name, "not data")
    save(tmp_path / "a.jsonl", '{"text": "red fox"}')
    result = read(f"{tmp_path}{pattern}")
    assert result.texts == ["red fox"]
    assert all(f"/{name}: " in result.told for name in LITTER)


def test_books_with_names_like_litter_are_counted(tmp_path):
    names = ["License to Kill.txt", "copying-beethoven.txt", "readme-first-a-novel.txt", "_a.txt"]
    for name in names:
        save(tmp_path / name, name)
    assert read(tmp_path).texts == sorted(names)


def test_litter_counts_when_asked_for(tmp_path):
    for name in "a/README.md", "b/README.md", "_temporary/x.txt":
        save(tmp_path / name, name)
    assert read(tmp_path / "a/README.md").texts == ["a/README.md"]
    assert read(f"{tmp_path}/*/README.md").texts == ["a/README.md", "b/README.md"]
    assert read(tmp_path / "_temporary").texts == ["_temporary/x.txt"]
    with pytest.raises(InputError, match=r"no data found.*README\.md"):
        read(tmp_path / "a")


def test_save_to_disk(tmp_path):
    import datasets

    rows = datasets.Dataset.from_dict({"text": ["red fox", "blue owl"]})
    rows.save_to_disk(tmp_path / "train", num_shards=2)  # these stay behind
    datasets.DatasetDict(train=rows).save_to_disk(tmp_path)
    datasets.load_from_disk(tmp_path).map(lambda row: {"n": 1})
    assert [*tmp_path.glob("train/cache-*.arrow")]
    assert read(tmp_path).texts == read(tmp_path / "train").texts == ["red fox", "blue owl"]


def test_hive_partitions_are_fields(tmp_path):
    write_parquet(tmp_path / "lang=en/part-0.parquet", "red fox")
    write_parquet(tmp_path / "lang=fr/part-0.parquet", "hibou")
    save(tmp_path / "_SUCCESS", "")
    result = read(tmp_path, by="lang")
    assert (result.texts, result.labels) == (["red fox", "hibou"], ["en", "fr"])


def test_a_delta_table_gives_its_last_version(tmp_path):
    write_parquet(tmp_path / "old one.parquet", "old")
    write_parquet(tmp_path / "new.parquet", "new")
    commits = [[{"add": {"path": "old%20one.parquet"}}]]
    commits += [[{"remove": {"path": "old%20one.parquet"}}, {"add": {"path": "new.parquet"}}]]
    for number, actions in enumerate(commits):
        save(tmp_path / f"_delta_log/{number:020}.json", "\n".join(map(json.dumps, actions)))
    write_parquet(tmp_path / f"_delta_log/{1:020}.checkpoint.parquet", "log")
    assert read(tmp_path).texts == read(f"file://{tmp_path}").texts == ["new"]
    (tmp_path / f"_delta_log/{0:020}.json").unlink()
    with pytest.raises(InputError, match="deltalake"):
        read(tmp_path)


def test_a_hub_cache(tmp_path):
    blobs = {"r1/a.jsonl": '{"text": "old"}', "r2/data/a.jsonl": '{"text": "red fox"}'}
    blobs |= {"r2/README.md": "notes", "r2/.gitattributes": "*.jsonl filter=lfs"}
    top = tmp_path / "datasets--a--b"
    for number, (name, content) in enumerate(blobs.items()):
        (link := top / "snapshots" / name).parent.mkdir(parents=True, exist_ok=True)
        link.symlink_to(save(top / f"blobs/{number:040x}", content))
    save(top / "refs/main", "r2")
    for source in tmp_path, top, top / "snapshots/r2":
        assert read(source).texts == ["red fox"]


def test_a_hub_cache_without_links(tmp_path):
    save(tmp_path / "snapshots/r1/a.txt", "old")
    save(tmp_path / "snapshots/r2/a.txt", "red fox")
    save(tmp_path / "refs/main", "r2")
    assert read(tmp_path).texts == ["red fox"]


@pytest.mark.parametrize("link", [os.link, os.symlink])
def test_a_file_that_links_reach_twice_counts_once(tmp_path, link):
    link(path := save(tmp_path / "0abc", "text\nred fox"), tmp_path / "a.csv")
    for source in tmp_path, f"{tmp_path}/*":
        result = read(source)
        assert result.texts == ["red fox"] and "the same file as" in result.told
    assert len(read([tmp_path, tmp_path]).texts) == len(read([path, path]).texts) == 2


def test_a_sweeps_folder_gives_its_texts(tmp_path):
    save(tmp_path / "sweep.json", json.dumps({"format": "lexcount-sweep", "version": 1}, indent=1))
    save(tmp_path / "texts.jsonl", '{"temperature":0.8,"text":"red fox"}\n')
    result = read(tmp_path, by="temperature")
    assert (result.texts, result.labels) == (["red fox"], ["0.8"])
    assert summary("laws", tmp_path, "--only=zipf")["tokens"] == 2


@pytest.mark.parametrize("line", ["red fox\n", '{"text": "red fox"}\n'])
@pytest.mark.parametrize("by_rename", [True, False])
def test_a_file_replaced_between_its_ranges_is_an_error(tmp_path, line, by_rename):
    path = save(tmp_path / "a", line * 50_000)
    os.utime(path, (0, 0))
    jobs = plan(path).streams[0].jobs(find_cut, 50_000)
    next(jobs)()
    other = save(tmp_path / ("b" if by_rename else "a"), line.replace("red", "old") * 50_000)
    if by_rename:
        os.utime(other, (0, 0))
        other.replace(path)
    with pytest.raises(InputError, match="changed while it was being read"):
        [job() for job in jobs]


def test_a_table_replaced_between_its_parts_is_an_error(tmp_path):
    settings = {"row_group_size": 1, "compression": "none"}
    path = write_parquet(tmp_path / "a.parquet", *["red " * 300_000] * 4, **settings)
    first, *rest = plan(path).streams
    drain([first])
    write_parquet(tmp_path / "b", *["old " * 300_000] * 4, **settings).replace(path)
    with pytest.raises(InputError, match="changed while it was being read"):
        drain(rest)


def test_a_small_file_replaced_by_a_longer_one_is_read_whole(tmp_path):
    streams = plan(path := save(tmp_path / "a.txt", "red")).streams
    save(tmp_path / "b", "blue owl").replace(path)
    assert drain(streams).texts == ["blue owl"]
