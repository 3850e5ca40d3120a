"""Reading a user's own prompts: JSON Lines with `prompt` or `messages`, or lines of text."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain, dropwhile, islice
from typing import Any

from lexcount.errors import InputError, UsageError, keyword
from lexcount.generation.files import read_lines
from lexcount.generation.sweep.store import parse_lines
from lexcount.sources.file import public_name

Messages = list[dict[str, str]]  # each has a role and a content
Content = str | Messages  # a text to continue, or a chat to answer
PromptSource = str | os.PathLike[str] | Iterable[str | Mapping[str, Any]]

MOST_PROMPTS, MOST_BYTES = 100_000, 256 << 20
_ROLES = ("system", "developer", "user", "assistant")
_JSON = re.compile(rb'\s*(\[\s*)?(\{\s*(["\']|$)|$)|\s*\[\s*".*"\s*\]\s*$')


def read_prompts(source: PromptSource, encoding: str | None = None) -> list[Content]:
    """From a file, or from a list of texts and rows."""
    if isinstance(source, str | os.PathLike):
        name, found = public_name(os.fspath(source)), _from_file(source, encoding)
    else:
        name, found = keyword("prompts"), _from_list(source)
    prompts = list(islice(found, MOST_PROMPTS + 1))
    if not prompts:
        raise InputError(f"{name} holds no prompt")
    if len(prompts) > MOST_PROMPTS:
        raise InputError(f"{name} holds more than the {MOST_PROMPTS:,} prompts that a sweep takes")
    return prompts


def as_chat(content: Content, system: str | None) -> Messages:
    """A chat's own system message stands in place of `system`."""
    messages = [{"role": "user", "content": content}] if isinstance(content, str) else content
    if system is None or has_system(messages):
        return messages
    return [{"role": "system", "content": system}, *messages]


def has_system(content: Content) -> bool:
    return not isinstance(content, str) and content[0]["role"] in ("system", "developer")


def words_of(content: Content) -> str:
    return content if isinstance(content, str) else "\n".join(m["content"] for m in content)


def _from_list(items: Iterable[str | Mapping[str, Any]]) -> Iterator[Content]:
    if isinstance(items, Mapping) or not isinstance(items, Iterable):
        raise UsageError(f"{keyword('prompts')} must be a file, or a list of texts or rows")
    for number, item in enumerate(items):
        try:
            yield _from_row(item if isinstance(item, Mapping) else {"prompt": item})
        except ValueError as error:
            raise UsageError(f"{keyword('prompts')}, item {number}: {error}") from None


def _from_file(path: str | os.PathLike[str], encoding: str | None) -> Iterator[Content]:
    name = public_name(os.fspath(path))
    suffixes = os.path.basename(name).lower().split(".")[1:][-2:]
    if {"csv", "tsv"} & set(suffixes):
        raise InputError(f"{name} is a table; save its prompts as JSON Lines, or one to a line")
    lines = _checked(read_lines(path, encoding), name)
    numbered = dropwhile(lambda entry: not entry[1].strip(), enumerate(lines))
    if not (first := next(numbered, None)):
        return
    lines = chain([b""] * first[0], [first[1]], lines)
    if {"json", "jsonl", "ndjson"} & set(suffixes) or _JSON.match(first[1]):
        yield from parse_lines(lines, name, _from_row)
    else:
        yield from filter(None, (line.decode().strip() for line in lines))


def _checked(lines: Iterable[bytes], name: str) -> Iterator[bytes]:
    size = 0
    for number, line in enumerate(lines, 1):
        if (size := size + len(line) + 1) > MOST_BYTES:
            raise InputError(f"{name} has more than the {MOST_BYTES >> 20} MiB that prompts may")
        try:
            readable = "\0" not in line.decode()
        except UnicodeDecodeError:
            readable = False
        if not readable:
            raise InputError(
                f"{name}, line {number}: not UTF-8 text; give its {keyword('encoding')}"
            )
        yield line.removeprefix(b"\xef\xbb\xbf")  # files that were joined keep their marks


def _from_row(row: Mapping[str, Any]) -> Content:
    # Tables that are saved as JSON have every field in every row, and null where it is not used.
    given = [row[field] for field in ("prompt", "messages") if row.get(field) not in (None, "", [])]
    if len(given) == 2:
        raise ValueError("it has both 'prompt' and 'messages'; keep one")
    if not given:
        if "prompt" in row or "messages" in row:
            raise ValueError("the prompt is empty")
        raise ValueError(f"no field 'prompt' or 'messages' among {list(row)!s:.200}")
    content: Content
    if isinstance(given[0], list):
        content = list(map(_message, given[0]))
        if content[-1]["role"] != "user":
            raise ValueError("the last message must be the user's, since the model answers it")
    elif given[0] is row.get("messages"):
        raise ValueError("'messages' must be a list of objects with 'role' and 'content'")
    else:
        content = _text(given[0], "the prompt")
    if not words_of(content).strip():
        raise ValueError("the prompt is empty")
    if row.get("system") in (None, ""):
        return content
    if has_system(content):
        raise ValueError("it has both 'system' and a system message; keep one")
    return as_chat(content, _text(row["system"], "'system'"))


def _message(message: Any) -> dict[str, str]:
    if not isinstance(message, Mapping) or not {"role", "content"} <= message.keys():
        raise ValueError("each message must be an object with 'role' and 'content'")
    if (role := message["role"]) not in _ROLES:
        raise ValueError(f"a role must be one of {', '.join(_ROLES)}, not {role!r:.40}")
    parts = message["content"] if isinstance(message["content"], list) else [message["content"]]
    texts = (part.get("text") if isinstance(part, Mapping) else part for part in parts)
    return {"role": role, "content": "\n".join(_text(text, "a message") for text in texts)}


def _text(value: Any, what: str) -> str:
    if not isinstance(value, str):
        raise ValueError(f"{what} must be text")
    if re.search("[\ud800-\udfff]", value):
        raise ValueError(f"{what} has half of a surrogate pair, which is no character")
    return value
