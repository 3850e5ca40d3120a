"""The names of fields, and the error that every format of rows gives for one that is not there."""

from collections.abc import Iterable

from lexcount.errors import InputError, keyword
from lexcount.printable import printable
from lexcount.sources.file import File

_MAX_LISTED = 30


class FieldError(InputError):
    """The options ask for what the rows do not have. The file is sound, so it is never skipped."""


def enters(path: str, name: str) -> bool:
    """Whether a dotted path leads to `name` or through it."""
    return f"{path}.".startswith(f"{name}.")


def column_for(names: list[str], path: str) -> int | None:
    """Which of these names a dotted path enters. Names may hold dots themselves."""
    fitting = [name for name in names if enters(path, name)]
    return names.index(max(fitting, key=len)) if fitting else None


def listed(fields: Iterable[str]) -> str:
    names = [*dict.fromkeys(printable(name[:60]) for name in fields if name)]
    return ", ".join(names[:_MAX_LISTED]) + (", ..." if len(names) > _MAX_LISTED else "")


def option_for(file: File, field: str) -> str:
    """The option that asks for this field."""
    selection = file.selection
    if field in selection.fields:
        return "field"
    if field in selection.by:
        return "by"
    return "where" if any(each.field == field for each in selection.where) else "id_field"


def no_such_field(
    file: File, field: str, fields: Iterable[str], hint: str = "", as_text: bool = False
) -> FieldError:
    """`as_text` says that the file could be counted whole instead."""
    found = f"the fields are: {names}" if (names := listed(fields)) else "it has no fields"
    option = option_for(file, field)
    advice = f"choose with {keyword(option)}{hint}"
    if option == "field" and as_text:
        advice += f", or count the file whole with {keyword('format', 'text')}"
    return FieldError(f"{file.name}: no row has the field {field!r}; {found} ({advice})")
