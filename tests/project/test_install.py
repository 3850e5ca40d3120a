"""Each way of getting lexcount, in a clean environment outside the checkout."""

import json
import os
import shutil
import subprocess
import sys
import tarfile
import zipfile
from pathlib import Path

import lexcount
import pytest
from reference import unavailable

pytestmark = pytest.mark.slow
ROOT = Path(__file__).parents[2]
OLDEST, NEWEST = "3.11", "3.13"
TEXT = "The whale, the white whale! 白鯨 Кит.\n"


def run(*command, cwd):
    environment = {k: v for k, v in os.environ.items() if k not in ("PYTHONPATH", "VIRTUAL_ENV")}
    environment["LEXCOUNT_CACHE"] = str(cwd / "cache")
    done = subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def interpreter(version):
    pyenv = Path(os.environ.get("PYENV_ROOT", Path.home() / ".pyenv"))
    found = next(pyenv.glob(f"versions/{version}.*/bin/python"), None)
    return found or shutil.which(f"python{version}") or unavailable(f"no Python {version}")


def environment_in(folder, version):
    run(interpreter(version), "-m", "venv", "venv", cwd=folder)
    return folder / "venv/bin"


def check_main_job(programs, folder):
    (folder / "book.txt").write_text(TEXT, "utf-8")
    for tokenizer in ("words", "tekken"):
        output = run(
            programs / "lexcount", "count", "book.txt", "-t", tokenizer, "--json", cwd=folder
        )
        expected = lexcount.count_texts([TEXT], tokenizer=tokenizer)
        assert json.loads(output)["tokens"] == expected.n_tokens
    assert "Zipf" in run(programs / "lexcount", "demo", cwd=folder)
    where = run(programs / "python", "-c", "import lexcount; print(lexcount.__file__)", cwd=folder)
    assert Path(where.strip()).is_relative_to(folder)


@pytest.fixture(scope="module")
def sdist(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sdist")
    run(sys.executable, "-m", "build", "--sdist", "--outdir", folder, ROOT, cwd=folder)
    return next(folder.glob("*.tar.gz"))


def test_the_sdist_holds_the_sources_and_nothing_built(sdist):
    with tarfile.open(sdist) as archive:
        names = {name.partition("/")[2] for name in archive.getnames()}
    tracked = run("git", "ls-files", "cpp", "python", "tests", "CMakeLists.txt", cwd=ROOT).split()
    assert names >= {*tracked, "LICENSE", "Makefile"}
    assert not [n for n in names if n.endswith((".so", ".pyc", ".gguf")) or n.startswith(".venv")]


def test_the_sdist_installs(sdist, tmp_path):
    programs = environment_in(tmp_path, OLDEST)
    run(programs / "pip", "install", sdist, cwd=tmp_path)
    check_main_job(programs, tmp_path)


@pytest.mark.parametrize("version", [OLDEST, NEWEST])
def test_a_wheel_built_from_the_sdist_installs(sdist, tmp_path, version):
    programs = environment_in(tmp_path, version)
    run(programs / "pip", "wheel", "--no-deps", sdist, cwd=tmp_path)
    wheel = next(tmp_path.glob("lexcount-*.whl"))
    with zipfile.ZipFile(wheel) as archive:
        assert {"lexcount/py.typed", "lexcount/_core.pyi"} <= set(archive.namelist())
    run(programs / "pip", "install", wheel, cwd=tmp_path)
    check_main_job(programs, tmp_path)


def test_a_git_url_installs_with_clang(tmp_path, monkeypatch):
    monkeypatch.setenv("CXX", shutil.which("clang++") or unavailable("no clang++"))
    programs = environment_in(tmp_path, NEWEST)
    run(programs / "pip", "install", f"git+{ROOT.as_uri()}", cwd=tmp_path)
    check_main_job(programs, tmp_path)
