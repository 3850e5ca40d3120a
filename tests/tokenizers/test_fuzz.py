import os
import platform
import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
FLAGS = ["-std=c++20", "-O1", "-fsanitize=fuzzer,address,undefined", "-fno-sanitize-recover"]
FLAGS += ["-fno-sanitize-coverage=trace-cmp"]  # it would spend most of its time on filling tables
# As CMakeLists.txt builds the kernels for x86.
AVX2 = ["-mavx2", "-maes", "-mbmi", "-mbmi2", "-mlzcnt", "-mpopcnt"]
KERNEL_FLAGS = {
    "avx2": AVX2,
    "avx512": [*AVX2, "-mavx512f", "-mavx512bw", "-mavx512vl", "-mavx512vbmi2", "-mvaes"],
}


@pytest.fixture(scope="module")
def objects(tmp_path_factory):
    if not shutil.which("clang++"):
        pytest.skip("libFuzzer needs clang")
    folder = tmp_path_factory.mktemp("objects")
    parts = [
        "bpe/*",
        "simd/*",
        "unicode/*",
        "count/key_table",
        "count/token_cache",
        "platform/*",
        "split/*",
        "subword/*",
    ]
    for source in [source for part in parts for source in ROOT.glob(f"cpp/{part}.cpp")]:
        extra = KERNEL_FLAGS.get(source.stem, []) if platform.machine() == "x86_64" else []
        command = ["clang++", *FLAGS, *extra, f"-I{ROOT}/cpp", "-c", source]
        subprocess.run(command, cwd=folder, check=True)
    return list(folder.glob("*.o"))


@pytest.mark.slow
@pytest.mark.parametrize("target", ["vocabulary", "subwords"])
def test_vocabulary_loaders_under_the_sanitizers(tmp_path, objects, target):
    source = ROOT / f"tests/cpp/fuzz_{target}.cpp"
    subprocess.run(["clang++", *FLAGS, f"-I{ROOT}/cpp", source, *objects], cwd=tmp_path, check=True)
    seconds = os.environ.get("LEXCOUNT_FUZZ_SECONDS", "30")
    command = [tmp_path / "a.out", "-max_len=250", "-len_control=0", f"-max_total_time={seconds}"]
    run = subprocess.run(command, cwd=tmp_path, capture_output=True, errors="replace", text=True)
    assert run.returncode == 0, run.stderr[-4000:]
    print(run.stderr.splitlines()[-1])
