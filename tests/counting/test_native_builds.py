"""The C++ tests under the sanitizers, with both compilers, and on Arm under emulation."""

import os
import platform
import shutil
import subprocess
from pathlib import Path

import pytest
import reference

ROOT = Path(__file__).parents[2]
CHECKED = "-O1 -DLEXCOUNT_SANITIZE -fno-sanitize-recover=all"
BUILDS = {
    "address and undefined": ("clang++", f"{CHECKED} -fsanitize=address,undefined", []),
    "thread": ("clang++", f"{CHECKED} -fsanitize=thread", ["setarch", "-R"]),
    "neon": ("aarch64-linux-gnu-g++", "-O2 -static", ["qemu-aarch64"]),
}


def run(*command):
    done = subprocess.run(command, capture_output=True, text=True, errors="replace")
    assert done.returncode == 0, (done.stdout + done.stderr)[-4000:]
    return done.stdout


@pytest.mark.parametrize("build", BUILDS)
def test_engine(tmp_path, build):
    compiler, flags, runner = BUILDS[build]
    if missing := [tool for tool in ("cmake", compiler, *runner[:1]) if not shutil.which(tool)]:
        reference.unavailable(f"needs {' and '.join(missing)}")
    settings = {"CXX_COMPILER": compiler, "CXX_FLAGS": flags}
    if build == "neon":
        settings |= {"SYSTEM_NAME": "Linux", "SYSTEM_PROCESSOR": "aarch64"}
    options = [f"-DCMAKE_{name}={value}" for name, value in settings.items()]
    run(
        "cmake",
        "-S",
        ROOT,
        "-B",
        tmp_path,
        "-DLEXCOUNT_PYTHON=OFF",
        "-DLEXCOUNT_WERROR=ON",
        *options,
    )
    run("cmake", "--build", tmp_path, "--target", "test_engine", "--parallel", str(os.cpu_count()))
    output = run(*runner, tmp_path / "test_engine")
    assert output.endswith(" and 0 did not\n")
    assert "kernel neon" in output or (build != "neon" and platform.machine() != "aarch64")
