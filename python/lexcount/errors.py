"""The errors that lexcount raises on purpose. Each message is one line that names the cause."""

from importlib import import_module
from types import ModuleType


class LexcountError(Exception):
    """Base of all of lexcount's errors."""


class InputError(LexcountError):
    """A file, model or array is missing, damaged or past a limit."""


class InvalidUtf8Error(InputError):
    """The engine met invalid UTF-8 at an offset of its buffer. Sources turn it into a file's."""

    def __str__(self) -> str:
        return f"not valid UTF-8 at byte offset {self.args[0]}"


class UsageError(LexcountError, ValueError):
    """An argument is out of range or conflicts with another."""


class UnsupportedError(LexcountError):
    """The input is too short or too poor for a measure. Reports show it as skipped."""


def import_extra(module: str, extra: str) -> ModuleType:
    """Import a module of an optional extra, or say how to install it."""
    try:
        return import_module(module)
    except ModuleNotFoundError as error:
        raise LexcountError(
            f"{module} is not installed; in lexcount's source folder run: pip install '.[{extra}]'"
        ) from error


# What `keyword` writes: its name, and the repr of any value.
KEYWORD_MENTION = r"`([a-z][a-z_]*)(?:=([^`]+))?`"


def keyword(name: str, value: object = None) -> str:
    """Mention a keyword in a message, as `errors='skip'`. The CLI shows it as a flag."""
    return f"`{name}`" if value is None else f"`{name}={value!r}`"
