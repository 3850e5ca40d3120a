"""Turning the keywords that the library mentions into the flags of the command being run.

The library writes `errors='skip'` (see `errors.keyword`), and the user reads --errors skip.
"""

import ast
import re
import shlex
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import click

from lexcount.errors import KEYWORD_MENTION

if TYPE_CHECKING:
    from lexcount.result import Section, Table

# Users' own words stand in curly quotes, and stay as they are.
_MENTION = re.compile(f"“[^”]*”|{KEYWORD_MENTION}")
_flags: set[str] = set()


def learn_flags(command: click.Command) -> None:
    for option in command.params:
        _flags.update(option.opts, option.secondary_opts)


def with_flags(message: str) -> str:
    """A type such as "`limit`" is no message: it has no space, and is left alone."""
    return _MENTION.sub(_as_flag, message) if "`" in message and " " in message else message


def _as_flag(mention: re.Match[str]) -> str:
    name = (mention[1] or "").replace("_", "-")
    if f"--{name}" not in _flags:
        return mention[0]
    try:
        value = ast.literal_eval(mention[2] or "True")
    except (ValueError, SyntaxError):
        return mention[0]
    if value is True:
        return f"--{name}"
    if value is False:
        return f"--no-{name}" if f"--no-{name}" in _flags else f"no --{name}"
    values = value if isinstance(value, list | tuple) else [value]
    return " ".join(f"--{name} {shlex.quote(str(item))}" for item in values)


def section_with_flags(section: "Section") -> "Section":
    return replace(
        section,
        explanation=with_flags(section.explanation),
        verdict=with_flags(section.verdict),
        skipped=with_flags(section.skipped),
        notes=[with_flags(note) for note in section.notes],
        tables=[_table_with_flags(table) for table in section.tables],
        parts=[section_with_flags(part) for part in section.parts],
    )


def _table_with_flags(table: "Table") -> "Table":
    rows = [[with_flags(c) if isinstance(c, str) else c for c in row] for row in table.rows]
    return replace(table, rows=rows)


def json_with_flags(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: v if key == "type" else json_with_flags(v) for key, v in value.items()}
    if isinstance(value, list):
        return [json_with_flags(item) for item in value]
    return with_flags(value) if isinstance(value, str) else value
