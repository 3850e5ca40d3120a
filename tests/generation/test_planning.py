"""All that is settled before a token is drawn: values, models, layout and time."""

import tomllib
from pathlib import Path
from types import SimpleNamespace

import huggingface_hub
import lexcount
import pytest
from lexcount.generation.llama import runtime
from lexcount.generation.llama.memory import Footprint, Room
from lexcount.generation.llama.model import locate
from lexcount.generation.sweep import pace, run
from lexcount.generation.sweep.api import PRESETS
from lexcount.generation.sweep.layout import Layout, Limits, choose_layout
from lexcount.generation.sweep.protocol import grid
from random_models import random_model

GIB = 2**30


def test_ranges_include_their_end_exactly():
    paper = PRESETS["paper"]
    assert [cell.temperature for cell in grid(temperature=paper.temperatures)] == [
        tenths / 10 for tenths in range(4, 16)
    ]
    assert (paper.texts, paper.length) == (50, 24_000)
    assert len(grid(temperature="1,0.5:1:0.25, 2", top_k=[0, 50])) == 8


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"temperatures": -0.5}, "temperature must be 0 or more"),
        ({"temperatures": "nan"}, "temperature must be"),
        ({"temperatures": "1.5:0.4:0.1"}, "must rise"),
        ({"temperatures": "0:1:0"}, "must rise"),
        ({"temperatures": "0:1:1e-9"}, "at most 10,000"),
        ({"temperatures": "warm"}, "cannot read"),
        ({"temperatures": []}, "at least one"),
        ({"top_k": 2.5}, "`top_k` must be a whole number"),
        ({"top_p": 0}, "`top_p` must be above 0"),
        ({"typical": 0}, "`typical` must be above 0"),
        ({"xtc": 0.5, "xtc_threshold": 0.6}, "`xtc_threshold` must be from"),
        ({"concurrency": 4}, "applies to a server"),
        ({"texts": 0}, "`texts` must be"),
        ({"texts": 10**9}, "at most 1,000,000"),
        ({"length": -1}, "`length` must be"),
        ({"batch": 257}, "at most 256"),
        ({"preset": "huge"}, "quick, paper"),
        ({"search": True, "temperatures": 1}, "three temperatures"),
        ({"search": True, "length": 500, "language": "Elvish"}, "Elvish"),
        ({"length": 512}, "context of 512 tokens.*at most 511"),
        ({"preset": "paper", "length": None}, "context of 512"),
        ({"memory": "100K"}, "too little memory"),
        ({"memory": "110M", "batch": 64, "texts": 64}, "lower `batch`"),
        ({"chat": True}, "no chat template"),
        ({"prompt": "no-such-book.txt"}, "no-such-book"),
    ],
    ids=str,
)
def test_bad_settings_are_refused_before_any_text(tiny_path, tmp_path, options, message):
    with pytest.raises(lexcount.LexcountError, match=message):
        lexcount.sweep(tiny_path, tmp_path / "out", **({"length": 5, "gpu_layers": 0} | options))
    assert not list(tmp_path.glob("out/[!.]*"))


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (None, "no such model file"),
        (lambda data: b"", "not a GGUF model"),
        (lambda data: b"version https://git-lfs", "not a GGUF model"),
        (lambda data: data[:200], "cannot load"),
        (lambda data: data[: len(data) // 2], "cannot load.*corrupted or incomplete"),
        (lambda data: data[:8] + b"\xff" * 100 + data[108:], "cannot load"),
    ],
)
def test_a_damaged_model_is_named(tiny_path, tmp_path, capfd, damage, message):
    if damage:
        (tmp_path / "model.gguf").write_bytes(damage(tiny_path.read_bytes()))
    with pytest.raises(lexcount.InputError, match=message):
        lexcount.sweep(tmp_path / "model.gguf", tmp_path / "out", length=5)
    assert not (tmp_path / "out").exists()
    assert capfd.readouterr().err == ""


@pytest.mark.parametrize(
    "option", [{"language": "de"}, {"encoding": "cp1252"}, {"prompt_tokens": 9}, {"dry_base": 2}]
)
def test_an_option_without_effect_is_mentioned(tiny_path, tmp_path, option):
    said, options = [], {"temperatures": 1, "texts": 1, "length": 1, "threads": 1}
    lexcount.sweep(tiny_path, tmp_path, say=said.append, **options, **option)
    assert said[0].startswith(f"`{next(iter(option))}` has no effect without")


def test_weights_that_are_no_numbers_give_no_text(tmp_path):
    path = random_model(tmp_path, "F32", poison=True)
    with pytest.raises(lexcount.InputError, match="damaged"):
        lexcount.sweep(path, tmp_path / "out", length=5, threads=1)
    assert not (tmp_path / "out/texts.jsonl").exists()


def test_only_an_explicit_name_goes_to_the_hub(tiny_path, monkeypatch):
    asked = []
    monkeypatch.setattr(huggingface_hub, "hf_hub_download", lambda *a: asked.append(a) or tiny_path)
    with pytest.raises(lexcount.InputError, match="hf:OWNER/REPO"):
        locate("private/folder/typo.gguf")
    locate("owner/repo:a.gguf")
    locate("hf:owner/repo/Q8/b-00001-of-00002.gguf")
    files = ["a.gguf", "Q8/b-00001-of-00002.gguf", "Q8/b-00002-of-00002.gguf"]
    assert asked == [("owner/repo", file) for file in files]
    catalogue = tomllib.loads((Path(__file__).parents[2] / "models/catalogue.toml").read_text())
    for entry in catalogue["model"]:
        assert locate(entry["base"]["gguf"]) == [tiny_path]
        assert locate(entry["instruct"]["gguf"]) == [tiny_path]


CPU = SimpleNamespace(gpus=[])


def room_of_llama_8b(tokens, memory, gpu=False):
    footprint = Footprint(gpu, memory * GIB, 0 if gpu else 8 * GIB, GIB // 8, tokens * 2**17)
    return Room(tokens, [footprint], 2**17)


@pytest.mark.parametrize(
    ("texts", "tokens", "cores", "memory", "expected"),
    [
        (600, 1000, 16, 256, Layout(16, 1, 38)),
        (600, 24_000, 16, 64, Layout(3, 5, 6)),
        (600, 24_000, 16, 12, Layout(1, 16, 1)),
        (3, 1000, 64, 256, Layout(1, 64, 3)),
    ],
)
def test_the_layout_fits_memory_and_uses_the_cores(texts, tokens, cores, memory, expected):
    assert choose_layout(CPU, room_of_llama_8b(tokens, memory), texts, Limits(cores)) == expected


@pytest.mark.parametrize(
    ("tokens", "wholly", "expected"),
    [
        (100, True, Layout(4, 2, 75)),
        (100, False, Layout(1, 8, 120)),
        (24_000, True, Layout(1, 8, 5)),
    ],
)
def test_a_gpu_has_more_workers_only_if_all_have_large_batches(tokens, wholly, expected):
    model = SimpleNamespace(gpus=["one"], wholly_on_gpus=wholly)
    assert choose_layout(model, room_of_llama_8b(tokens, 16, gpu=True), 600, Limits(8)) == expected


def test_only_the_gpus_that_llama_cpp_uses_count(monkeypatch):
    gpus = [runtime.Device(name, "card", GIB) for name in ("CUDA0", "Vulkan0", "Vulkan1")]
    monkeypatch.setattr(runtime, "devices", lambda kind: gpus)
    log = (
        "prepare: skipping device Vulkan0 (card) with id 1 - already using device CUDA0 (card)\n"
        "prepare: using device CUDA0 (card) (1) - 1024 MiB free\n"
    )
    assert runtime.gpus_used(log) == gpus[:1]


def test_time_left_allows_for_depth_and_warns_of_days(monkeypatch):
    clock = [0.0]
    monkeypatch.setattr(pace, "time", SimpleNamespace(monotonic=lambda: clock[0]))
    cost = [0.1 * (1 + depth / 1000) for depth in range(24_000)]
    counter = pace.Pace(doubling_depth=1000, n_texts=50, prompt=0, length=24_000)
    for depth in range(100):
        clock[0] += cost[depth]
        counter.advance(1, depth)
    left = counter.progress().seconds_left
    assert left == pytest.approx(50 * sum(cost), rel=0.01)
    assert "days left. That is a long run" in run.estimate_text(10, left)
    assert "long run" not in run.estimate_text(10, 600)
