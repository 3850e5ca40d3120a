"""Shell completion, driven by a real bash as docs/install.md sets it up."""

import os
import subprocess
import sys

import pytest
from lexcount.cli import COMMANDS

SESSION = """
eval "$(_LEXCOUNT_COMPLETE=bash_source lexcount)"
COMP_WORDS=(lexcount "$@") COMP_CWORD=$#
_lexcount_completion lexcount
printf '%s\\n' "${COMPREPLY[@]}"
"""


@pytest.fixture
def shell(tmp_path):
    program = tmp_path / "lexcount"
    program.write_text(f'#!/bin/sh\nexec "{sys.executable}" -m lexcount "$@"\n')
    program.chmod(0o755)
    environment = os.environ | {"PATH": f"{tmp_path}{os.pathsep}{os.environ['PATH']}"}

    def run(script, *words):
        command = ["bash", "-c", script, "bash", *words]
        return subprocess.check_output(command, env=environment, text=True)

    return run


@pytest.mark.parametrize(
    ("typed", "offered"),
    [([""], [*COMMANDS]), (["cou"], ["count"]), (["count", "--tokeni"], ["--tokenizer"])],
)
def test_bash_completes_commands_and_options(shell, typed, offered):
    assert shell(SESSION, *typed).split() == offered


@pytest.mark.parametrize(("name", "hook"), [("zsh", "#compdef lexcount"), ("fish", "complete ")])
def test_other_shells_get_a_script(shell, name, hook):
    assert hook in shell(f"_LEXCOUNT_COMPLETE={name}_source lexcount")
