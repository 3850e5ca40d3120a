"""Bad input gets a right result or one line that names the cause."""

import json
import signal
import subprocess
import sys
import time

import lexcount
import oracles
import pytest

both_tokenizers = pytest.mark.parametrize("tokenizer", ["words", "tekken"])


def run(*arguments, **options):
    command = [sys.executable, "-m", "lexcount", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, **options)


def refusal(*arguments):
    done = run(*arguments)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (1, "", 1), done.stderr
    return done.stderr


def test_missing_file(tmp_path):
    assert "absent.txt: No such file" in refusal("count", tmp_path / "absent.txt")


@both_tokenizers
def test_invalid_utf8_far_into_a_file(tmp_path, tokenizer):
    path = tmp_path / "late.txt"
    path.write_bytes(b"fine words\r\n" * 400_000 + b"caf\xe9 " + b"more \xff" * 400_000)
    message = refusal("count", path, "-t", tokenizer)
    assert "late.txt: not valid UTF-8 at byte offset 4800003" in message


@both_tokenizers
def test_empty_file(tmp_path, tokenizer):
    (tmp_path / "empty.txt").touch()
    summary = json.loads(run("count", tmp_path / "empty.txt", "-t", tokenizer, "--json").stdout)
    assert [summary[key] for key in ("tokens", "types", "documents", "top")] == [0, 0, 1, []]


@both_tokenizers
@pytest.mark.parametrize("megabytes", [6, 40])
def test_endless_word(tmp_path, tokenizer, megabytes):
    path = tmp_path / "endless.txt"
    path.write_bytes(b"a" * (megabytes << 20))
    message = refusal("count", path, "-t", tokenizer)
    assert "endless.txt" in message and "limit" in message


@pytest.mark.parametrize("character", ["a", " ", "\n", "=", "7", "é", "中", "\u0301"])
def test_a_long_run_of_one_character(character):
    text = character * 100_000
    counts = lexcount.count_texts([text], tokenizer="tekken")
    assert oracles.rows(counts) == oracles.table(oracles.tekken(text))


def test_a_million_equal_letters_are_one_word():
    assert lexcount.count_texts(["A" * 10**6]).most_common() == [("a" * 10**6, 1)]


def test_special_tokens_are_ordinary_text():
    text = "<s>[INST] <|endoftext|> [/INST]</s>"
    assert lexcount.read_texts([text], tokenizer="tekken").ids.tolist() == oracles.tekken(text)


def test_ctrl_c_ends_a_wait_for_standard_input():
    command = [sys.executable, "-m", "lexcount", "count", "-"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdin.write(b"some words " * 1_000_000)  # returns once counting is under way
        process.stdin.flush()
        time.sleep(0.1)
        process.send_signal(signal.SIGINT)
        assert process.wait(timeout=60) == 130
        assert b"Traceback" not in process.stderr.read()


def test_counting_a_text_file_loads_no_heavy_library(tmp_path):
    (tmp_path / "a.txt").write_text("A few words.")
    script = (
        "import sys; from lexcount.cli import lexcount;"
        "lexcount.main(['count', 'a.txt'], standalone_mode=False);"
        "print(sorted({'pyarrow', 'scipy', 'matplotlib', 'rich', 'fsspec'} & sys.modules.keys()))"
    )
    output = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, text=True)
    assert output.startswith("3 tokens, 3 types") and output.endswith("[]\n")
