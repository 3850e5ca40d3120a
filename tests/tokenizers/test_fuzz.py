import os
import platform
import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
FLAGS = ["-std=c++20", "-O1", "-fsanitize=fuzzer,address,undefined", "-fno-sanitize-recover"]
# As CMakeLists.txt builds the kernels for x86.
AVX2 = ["-mavx2", "-maes", "-mbmi", "-mbmi2", "-mlzcnt", "-mpopcnt"]
KERNEL_FLAGS = {
    "avx2": AVX2,
    "avx512": [*AVX2, "-mavx512f", "-mavx512bw", "-mavx512vl", "-mavx512vbmi2", "-mvaes"],
}


@pytest.mark.slow
def test_vocabulary_loaders_under_the_sanitizers(tmp_path):
    if not shutil.which("clang++"):
        pytest.skip("libFuzzer needs clang")
    parts = ["bpe/*", "simd/*", "unicode/*", "count/key_table", "platform/*"]
    parts += ["split/literals", "split/pretokens", "split/llama_cpp_kinds"]
    sources = [source for part in parts for source in ROOT.glob(f"cpp/{part}.cpp")]
    for source in [*sources, ROOT / "tests/cpp/fuzz_vocabulary.cpp"]:
        extra = KERNEL_FLAGS.get(source.stem, []) if platform.machine() == "x86_64" else []
        command = ["clang++", *FLAGS, *extra, f"-I{ROOT}/cpp", "-c", source]
        subprocess.run(command, cwd=tmp_path, check=True)
    subprocess.run(["clang++", *FLAGS, *tmp_path.glob("*.o")], cwd=tmp_path, check=True)
    seconds = os.environ.get("LEXCOUNT_FUZZ_SECONDS", "30")
    command = [tmp_path / "a.out", "-max_len=250", "-len_control=0", f"-max_total_time={seconds}"]
    run = subprocess.run(command, cwd=tmp_path, capture_output=True, errors="replace", text=True)
    assert run.returncode == 0, run.stderr[-4000:]
    print(run.stderr.splitlines()[-1])
