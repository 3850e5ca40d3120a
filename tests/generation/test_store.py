"""A sweep's folder: extending it, refusing to mix settings, and surviving damage."""

import base64
import hashlib
import json
import shutil
from operator import itemgetter
from pathlib import Path

import lexcount
import pytest
from lexcount.generation.sweep.store import SweepStore
from random_models import random_model
from sweeps import rows

SMALL = {"temperatures": [0.3, 1], "texts": 2, "length": 5, "threads": 1, "gpu_layers": 0}


@pytest.fixture
def run(tiny_path, tmp_path):
    def run(folder="out", model=tiny_path, **options):
        return lexcount.sweep(model, tmp_path / folder, **(SMALL | options))

    run()
    return run


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.glob("[!.]*")}


def test_the_settings_are_recorded(run, tiny_path, tmp_path):
    manifest = json.loads((tmp_path / "out/sweep.json").read_text())
    assert (manifest["format"], manifest["version"]) == ("lexcount-sweep", 1)
    assert manifest["model"]["sha256"] == hashlib.sha256(tiny_path.read_bytes()).hexdigest()
    assert manifest["model"]["quantisation"] == "Q8_0"
    assert manifest["axes"]["temperature"] == [0.3, 1]
    assert manifest["runs"][0]["lexcount"] == lexcount.__version__
    assert manifest["runs"][0]["device"] == "CPU"


def test_a_finished_sweep_is_left_as_it_is(run, tmp_path):
    before = contents(tmp_path / "out")
    assert run(temperatures=[0.1 + 0.2, 1.0]).new_texts == 0
    assert contents(tmp_path / "out") == before


def test_extending_gives_what_one_run_gives(run, tmp_path):
    wider = {"temperatures": "0.3,0.6,1", "texts": 3, "top_k": "0,5"}
    assert run(temperatures=0.6).new_texts == 2
    assert run(**wider).new_texts == 12
    run("fresh", **wider)
    assert SweepStore(tmp_path / "out").records() == SweepStore(tmp_path / "fresh").records()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"length": 6}, "`length` was 5, not 6"),
        ({"seed": 1}, "`seed` was 0, not 1"),
        ({"allow_end": True}, "`allow_end` was off, not on"),
    ],
)
def test_other_settings_are_refused(run, tmp_path, options, message):
    before = contents(tmp_path / "out")
    with pytest.raises(lexcount.InputError, match=message):
        run(**options)
    assert contents(tmp_path / "out") == before


def test_adding_an_axis_extends_a_sweep(run, tmp_path):
    before = rows(tmp_path / "out")
    assert run(typical=0.5).new_texts == 4
    assert run(xtc=0.5, xtc_threshold=0.01).new_texts == 4
    assert run(top_k=9).new_texts == 4
    assert run().new_texts == 0
    assert json.loads((tmp_path / "out/sweep.json").read_text())["version"] == 2
    run("fresh", typical=[1, 0.5], xtc=[0, 0.5], xtc_threshold=0.01, top_k=[0, 9])
    fresh = rows(tmp_path / "fresh")
    assert all(row in fresh for row in before + rows(tmp_path / "out"))
    with pytest.raises(lexcount.InputError, match=r"`xtc_threshold` was 0\.01, not 0\.1"):
        run(xtc=0.5)


def test_the_default_length_is_the_folders_or_what_fits(run, tiny_path, tmp_path):
    assert run(length=None, texts=3).new_tokens == 2 * 5
    assert run("fitted", length=None, texts=1, temperatures=1).new_tokens == 511
    long = random_model(tmp_path, context=4096)
    assert run("usual", long, length=None, texts=1, temperatures=1).new_tokens == 2000


def test_a_forgotten_filter_is_refused(run):
    run("filtered", dry=2)
    with pytest.raises(lexcount.InputError, match=r"`dry` was 2, and is not given \(`dry=0`"):
        run("filtered")
    assert run("filtered", dry=0).new_texts == 4


def test_a_released_sweep_takes_a_new_axis_and_keeps_its_seeds(tiny_path, tmp_path):
    folder = shutil.copytree(Path(__file__).with_name("version-1"), tmp_path / "released")
    manifest, old = json.loads((folder / "sweep.json").read_text()), rows(folder)
    manifest["model"]["sha256"] = hashlib.sha256(tiny_path.read_bytes()).hexdigest()
    (folder / "sweep.json").write_text(json.dumps(manifest))
    options = SMALL | {"temperatures": [0.8, 1.2], "length": 300, "seed": 1, "dry": [0, 1]}
    assert lexcount.sweep(tiny_path, folder, say=(said := []).append, **options).new_texts == 4
    assert "older rows have no field dry" in said[0]
    lexcount.sweep(tiny_path, tmp_path / "fresh", **options)
    extended, fresh = rows(folder), rows(tmp_path / "fresh")
    assert extended == old + fresh[4:]
    assert [row["seed"] for row in fresh[:4]] == [row["seed"] for row in old]


def test_a_model_is_known_by_its_bytes(run, tiny_path, tmp_path):
    (tmp_path / "renamed.gguf").write_bytes(tiny_path.read_bytes())
    assert run(model=tmp_path / "renamed.gguf").new_texts == 0
    with pytest.raises(lexcount.InputError, match="the model was llama-Q8_0"):
        run(model=random_model(tmp_path, "Q4_0"))


@pytest.mark.parametrize(("cut", "kept"), [(1, 4), (2, 3), (100, 3)])
def test_a_torn_last_line_costs_only_its_own_text(run, tmp_path, cut, kept):
    texts = tmp_path / "out/texts.jsonl"
    texts.write_bytes(texts.read_bytes()[:-cut])
    assert len(SweepStore(tmp_path / "out").records()) == kept
    assert run(texts=3).new_texts == 6 - kept
    run("fresh", texts=3)
    assert texts.read_bytes() == (tmp_path / "fresh/texts.jsonl").read_bytes()


@pytest.mark.parametrize(
    ("file", "old", "new", "message"),
    [
        ("texts.jsonl", b'"ids"', b'"ids', "line 1: not valid JSON"),
        ("texts.jsonl", b'"bytes"', b'"bites"', "line 1: no field 'bytes'"),
        ("sweep.json", b'"version": 1', b'"version": 3', "upgrade lexcount"),
        ("sweep.json", b'"model"', b'"model', "damaged"),
        ("sweep.json", b'"seed"', b'"weed"', "damaged"),
        ("sweep.json", b"lexcount-sweep", b"another", "not written by lexcount"),
    ],
)
def test_damage_is_named_and_nothing_is_overwritten(run, tmp_path, file, old, new, message):
    path = tmp_path / "out" / file
    path.write_bytes(path.read_bytes().replace(old, new, 1))
    before = contents(tmp_path / "out")
    for use in (lambda: run(texts=3), lambda: lexcount.report_sweeps(tmp_path / "out")):
        with pytest.raises(lexcount.InputError, match=message):
            use()
    assert contents(tmp_path / "out") == before


def test_a_released_sweep_opens_whole_and_extends(base_path, tmp_path):
    folder = shutil.copytree(Path(__file__).with_name("version-1"), tmp_path / "released")
    before = (folder / "texts.jsonl").read_bytes()
    records = SweepStore(folder).records()
    assert [record.data for record in records] == [
        base64.b64decode(r["bytes"]) for r in rows(folder)
    ]
    points = lexcount.report_sweeps(folder).sweeps[0].temperatures
    assert [(point.temperature, point.texts) for point in points] == [(0.8, 2), (1.2, 2)]

    # Another build of llama.cpp may quantise to other bytes, which would be another model.
    manifest = json.loads((folder / "sweep.json").read_text())
    manifest["model"]["sha256"] = hashlib.sha256(base_path.read_bytes()).hexdigest()
    (folder / "sweep.json").write_text(json.dumps(manifest))
    # The same text is asked for again: its seed and its prompt's ids must not have changed.
    *kept, dropped = before.splitlines(True)
    (folder / "texts.jsonl").write_bytes(b"".join(kept))
    options = {"length": 300, "seed": 1, "threads": 1, "gpu_layers": 0}
    done = lexcount.sweep(base_path, folder, temperatures=[0.8, 1.2], texts=2, **options)
    assert (done.new_texts, done.texts) == (1, 4)
    done = lexcount.sweep(base_path, folder, temperatures=1, texts=1, **options)
    assert (done.new_texts, done.texts) == (1, 5)
    *old, again, _ = (folder / "texts.jsonl").read_bytes().splitlines(True)
    identity = itemgetter("temperature", "index", "seed", "prompt_ids")
    assert (old, identity(json.loads(again))) == (kept, identity(json.loads(dropped)))


def test_a_sweep_extends_with_the_prompt_ids_that_it_stored(run, tmp_path):
    path = tmp_path / "out/sweep.json"
    manifest = json.loads(path.read_text())
    manifest["prompt"] |= {"before": [7, 8], "after": [9]}
    path.write_text(json.dumps(manifest))
    run(texts=3)
    ids = json.loads((tmp_path / "out/texts.jsonl").read_bytes().splitlines()[-1])["prompt_ids"]
    assert (ids[:2], ids[3:]) == ([7, 8], [9])


def test_a_strangers_texts_are_not_appended_to(run, tmp_path):
    (tmp_path / "out/sweep.json").unlink()
    with pytest.raises(lexcount.InputError, match="belongs to no sweep"):
        run()


def test_two_sweeps_cannot_share_a_folder(run, tmp_path):
    with (
        SweepStore(tmp_path / "out").locked(),
        pytest.raises(lexcount.LexcountError, match="another"),
    ):
        run()
