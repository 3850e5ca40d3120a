"""Texts under way are saved, and an interrupted one goes on as if it had never stopped."""

import json
import shutil

import lexcount
import pytest
from lexcount.generation.sweep import writer
from lexcount.generation.sweep.drafts import DRAFTS
from lexcount.generation.sweep.pace import Pace
from random_models import letters, random_model

OPTIONS = {"temperatures": [0.7, 1.5], "texts": 3, "length": 40, "threads": 1, "gpu_layers": 0}
OPTIONS |= {"repeat_penalty": 1.3, "top_k": [0, 20]}


def lines(path):
    return sorted(path.read_bytes().splitlines())


@pytest.fixture
def killed(tiny_path, tmp_path, monkeypatch):
    """killed(at) is a copy of the folder as it stood at that token, as `kill -9` would leave it."""

    def killed(at, folder="out", model=tiny_path, **options):
        def advance(pace, n_texts, position):
            if position >= at:
                shutil.copytree(tmp_path / folder, tmp_path / f"killed-{at}")
                raise InterruptedError

        with monkeypatch.context() as patch, pytest.raises(InterruptedError):
            patch.setattr(writer, "_SAVE_SECONDS", 0)
            patch.setattr(Pace, "advance", advance)
            lexcount.sweep(model, tmp_path / folder, **OPTIONS, **options)
        return tmp_path / f"killed-{at}"

    return killed


def test_texts_of_any_length_resume_side_by_side_to_the_same_end(killed, tiny_path, tmp_path):
    lexcount.sweep(tiny_path, tmp_path / "whole", **OPTIONS)
    folder = killed(30, killed(10, batch=5), batch=2)
    lengths = sorted(len(json.loads(line)["ids"]) for line in lines(folder / DRAFTS))
    assert lengths == [10, 10, 10, 30, 30]
    seen = []
    result = lexcount.sweep(tiny_path, folder, progress=seen.append, **OPTIONS)
    assert result.new_tokens == seen[-1].done == seen[-1].total == 12 * 40 - 90
    assert lines(folder / "texts.jsonl") == lines(tmp_path / "whole/texts.jsonl")
    assert not (folder / DRAFTS).exists()


@pytest.mark.parametrize(
    "sampler",
    [
        {"typical": 0.5, "top_n_sigma": 3},
        {"xtc": 0.5, "xtc_threshold": 0.01},
        {"dry": 5, "dry_allowed_length": 1},
        {"presence_penalty": -2, "frequency_penalty": 0.5, "repeat_window": 7},
    ],
    ids=str,
)
def test_every_sampler_resumes_to_the_same_end(killed, tiny_path, tmp_path, sampler):
    lexcount.sweep(tiny_path, tmp_path / "whole", **OPTIONS, **sampler)
    lexcount.sweep(tiny_path, folder := killed(20, batch=7, **sampler), **OPTIONS, **sampler)
    assert lines(folder / "texts.jsonl") == lines(tmp_path / "whole/texts.jsonl")


def test_own_prompts_resume_to_the_same_end(killed, tmp_path):
    path, options = random_model(tmp_path, vocabulary=letters("")), {"prompts": ["a", "Hello I"]}
    lexcount.sweep(path, tmp_path / "whole", **OPTIONS, **options)
    lexcount.sweep(path, folder := killed(20, model=path, batch=7, **options), **OPTIONS, **options)
    assert lines(folder / "texts.jsonl") == lines(tmp_path / "whole/texts.jsonl")


def test_ctrl_c_loses_no_token(tiny_path, tmp_path):
    def interrupt(progress):
        if progress.done:
            seen.append(progress.done)
            raise KeyboardInterrupt

    seen = []
    with pytest.raises(KeyboardInterrupt):
        options = OPTIONS | {"length": 500, "texts": 64, "batch": 256}
        lexcount.sweep(tiny_path, tmp_path, progress=interrupt, **options)
    assert sum(len(json.loads(line)["ids"]) for line in lines(tmp_path / DRAFTS)) >= seen[0]


def test_a_deleted_sweeps_drafts_do_not_enter_a_new_one(killed, tiny_path, tmp_path):
    folder = killed(10)
    (folder / "sweep.json").unlink()
    for place in (folder, tmp_path / "fresh"):
        lexcount.sweep(tiny_path, place, seed=1, **OPTIONS)
    assert lines(folder / "texts.jsonl") == lines(tmp_path / "fresh/texts.jsonl")


@pytest.mark.parametrize("damage", [b'"ids":[999,', b'"ids":', b'"ids":[' + b"1," * 30])
def test_damaged_drafts_are_named(killed, tiny_path, damage):
    path = killed(10) / DRAFTS
    path.write_bytes(path.read_bytes().replace(b'"ids":[', damage, 1))
    with pytest.raises(lexcount.InputError, match="is damaged; delete it"):
        lexcount.sweep(tiny_path, path.parent, **OPTIONS)
    path.unlink()
    assert lexcount.sweep(tiny_path, path.parent, **OPTIONS).texts == 12
