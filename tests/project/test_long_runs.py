"""What is checked before a long run starts, and what it leaves when it is stopped."""

import os
import signal
import subprocess
import sys

import click
import pytest
from click.testing import CliRunner
from lexcount import cli, machine
from processes import run


@pytest.mark.parametrize("name", cli.COMMANDS)
def test_no_option_drops_its_first_value(name):
    command = cli.lexcount.get_command(click.Context(cli.lexcount), name)
    options = [each for each in command.params if isinstance(each, click.Option)]
    single = [each for each in options if not each.multiple]
    given = [[o.opts[0], "1", f"{o.opts[-1]}=2"] for o in single if not o.is_flag]
    given += [[o.opts[0], *o.secondary_opts] for o in single if o.secondary_opts]
    assert given
    for arguments in given:
        done = CliRunner().invoke(cli.lexcount, [name, *arguments])
        assert done.exit_code == 2 and "can be given only once" in done.stderr, arguments


@pytest.mark.parametrize("folder", ["file", "file/plots", "/proc/plots"])
def test_plots_that_cannot_be_written_are_refused_before_the_work(tmp_path, folder):
    (tmp_path / "file").touch()
    done = run("laws", "missing.txt", "--plots", folder, status=1, cwd=tmp_path)
    assert f"cannot write in {folder}" in done.stderr


GIB = 1 << 30


@pytest.mark.skipif(sys.platform != "linux", reason="cgroups are Linux's")
@pytest.mark.parametrize(
    ("own", "files", "cores", "memory"),
    [
        ("0::/a/b", {"a/cpu.max": "250000 100000", "a/b/cpu.max": "max 100000"}, 3, None),
        ("0::/a", {"a/memory.high": GIB, "a/memory.max": "max"}, 64, GIB),
        ("0::/a", {"a/memory.high": "max", "a/memory.max": GIB}, 64, GIB),
        (
            "3:cpu,cpuacct:/a",
            {"cpu,cpuacct/a/": (100_000, 50_000), "cpu,cpuacct/": (-1, 1)},
            2,
            None,
        ),
        ("3:cpu,cpuacct:/docker/x", {"cpu/": (50_000, 100_000)}, 1, None),
        ("4:memory:/a", {"memory/a/memory.limit_in_bytes": GIB}, 64, GIB),
    ],
)
def test_cgroups(tmp_path, monkeypatch, own, files, cores, memory):
    for name, value in files.items():
        named = {name: value}
        if name.endswith("/"):
            named = {f"{name}cpu.cfs_quota_us": value[0], f"{name}cpu.cfs_period_us": value[1]}
        for path, content in named.items():
            (tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / path).write_text(f"{content}\n")
    (tmp_path / "own").write_text(own)
    monkeypatch.setattr(machine, "_CGROUP", tmp_path)
    monkeypatch.setattr(machine, "_OWN_CGROUPS", tmp_path / "own")
    monkeypatch.setattr(machine, "_cgroup_values", machine._cgroup_values.__wrapped__)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(64))
    physical = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    assert (machine.available_cores(), machine.available_memory()) == (cores, memory or physical)


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no such signal")
def test_sigterm_leaves_no_draft(tmp_path):
    (tmp_path / "a.txt").write_text("red fox")
    (tmp_path / "out.csv").write_text("earlier")
    stall = (  # with the output half written
        "import os, time, lexcount.cli;"
        "os.fsync = lambda _: (print(flush=True), time.sleep(60)); lexcount.cli.main()"
    )
    command = [sys.executable, "-c", stall, "count", "a.txt", "-o", "out.csv"]
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        assert [*tmp_path.glob(".*.part")]
        process.send_signal(signal.SIGTERM)
        assert process.wait(30) == 143
    assert sorted(os.listdir(tmp_path)) == ["a.txt", "out.csv"]
    assert (tmp_path / "out.csv").read_text() == "earlier"
