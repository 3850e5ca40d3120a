"""All that is settled before a token is drawn: values, models, layout and time."""

import tomllib
from pathlib import Path
from types import SimpleNamespace

import huggingface_hub
import lexcount
import pytest
import small_models
from lexcount.generation.llama.model import locate
from lexcount.generation.sweep import pace, run
from lexcount.generation.sweep.api import PRESETS
from lexcount.generation.sweep.layout import Layout, Limits, choose_layout
from lexcount.generation.sweep.protocol import grid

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
        ({"memory": "4M", "batch": 64, "texts": 64}, "lower `batch`"),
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


def test_weights_that_are_no_numbers_give_no_text(tmp_path):
    path = small_models.random_model(tmp_path, "F32", poison=True)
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


def llama_8b(**facts):
    shape = {"file_bytes": 8 * GIB, "cache_bytes_per_token": 2**17, "n_vocabulary": 128_256}
    return SimpleNamespace(**(shape | {"gpus": [], "gpu_share": 0} | facts))


@pytest.mark.parametrize(
    ("texts", "tokens", "cores", "memory", "expected"),
    [
        (600, 1000, 16, 256, Layout(16, 1, 19)),
        (600, 24_000, 16, 64, Layout(3, 5, 6)),
        (600, 24_000, 16, 12, Layout(1, 16, 1)),
        (3, 1000, 64, 256, Layout(1, 64, 3)),
    ],
)
def test_the_layout_fits_memory_and_uses_the_cores(texts, tokens, cores, memory, expected):
    assert choose_layout(llama_8b(), texts, tokens, Limits(cores, memory=memory * GIB)) == expected


def test_a_gpu_has_one_worker_and_bounds_the_batch():
    model = llama_8b(gpus=["one"], gpu_share=1, free_gpu_memory=16 * GIB)
    assert choose_layout(model, 600, 24_000, Limits(8, memory=4 * GIB)) == Layout(1, 8, 4)
    with pytest.raises(lexcount.InputError, match="too little GPU memory"):
        choose_layout(model, 600, 128_000, Limits(8))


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
