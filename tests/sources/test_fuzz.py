import os
import shutil
import subprocess
from pathlib import Path

import pytest
from reading import save

ROOT = Path(__file__).parents[2]
SEEDS = [
    rb'{"a": "x\n\u00e9\ud83d\ude00 and sixteen bytes more", "g": -1.5e3}' + b'\r\n"b"\n',
    rb'[{"a": [{"b": "x", "g": true}, {"b": ["\udc00", null]}], "a.b": NaN}, {"a": -Infinity}]',
    rb'{"a": {"b": "x", "b": "y", "g": "en"}} {"a": {}, "g": []}',
    b'id,"a ""b""\r\nc",d"e\r"f"g\n',
    b"*** START OF X\nEnd of Project GutenberG\n*** End of this",
    b"[" * 260,
    b'{"a": [{"b": [{"text": "x", "n": 1}, {"type": 1}], "g": "u"}, {"g": 2}], "a.g": 1, "g": "y"}',
    b'{"0": {"a": "1.5", "g": 1}, "1": ["x", {"text": "y"}]}',
    b'1, "a \\"b"\n "c",\n',
    b"-1.50e1-15.000",
]


MARKUP_SEEDS = [
    b"# newdoc id = a\n# b = c\n1-2\tdu\t_\n1\tde\tde\n\n1.1\tx\ty\n",
    b'<doc a="b">\n<s>\nred\t&amp;\t<unknown>\n</s>\n</doc>\n',
    b" infor\xc2\xad\n  mation |a-\n ^ b~c\xc2\xac^",
]
# Each fuzzer's seeds, and the files that it needs.
TARGETS = {
    "sources": (
        SEEDS,
        [
            f"sources/{name}"
            for name in ("condition", "csv_rows", "json_rows", "lines", "selection")
        ],
    ),
    "markup": (
        MARKUP_SEEDS,
        ["markup/text_writer", "markup/token_lines", "platform/pages", "platform/mappings"],
    ),
}


@pytest.mark.slow
@pytest.mark.parametrize("name", TARGETS)
def test_scanners_under_the_sanitizers(tmp_path, name):
    if not shutil.which("clang++"):
        pytest.skip("libFuzzer needs clang")
    seeds, files = TARGETS[name]
    scanners = [ROOT / f"cpp/{file}.cpp" for file in files]
    flags = ["-std=c++20", "-O1", "-fsanitize=fuzzer,address,undefined", "-fno-sanitize-recover"]
    target, fuzzer = ROOT / f"tests/cpp/fuzz_{name}.cpp", tmp_path / "fuzzer"
    subprocess.run(
        ["clang++", *flags, f"-I{ROOT}/cpp", target, *scanners, "-o", fuzzer], check=True
    )
    for number, seed in enumerate(seeds):
        save(tmp_path / f"corpus/{number}", b"\x80" + seed)
    seconds = os.environ.get("LEXCOUNT_FUZZ_SECONDS", "30")
    command = [fuzzer, "corpus", "-max_len=400", f"-max_total_time={seconds}"]
    run = subprocess.run(command, cwd=tmp_path, capture_output=True, errors="replace", text=True)
    assert run.returncode == 0, run.stderr[-4000:]
    print(run.stderr.splitlines()[-1])
