"""The error that every format of rows gives for a field that is not there."""

from collections.abc import Iterable

from lexcount.errors import InputError
from lexcount.printable import printable
from lexcount.sources.file import File

_MAX_LISTED = 30


def no_such_field(file: File, field: str, fields: Iterable[str]) -> InputError:
    names = [*dict.fromkeys(printable(name[:60]) for name in fields if name)]
    listed = ", ".join(names[:_MAX_LISTED]) + (", ..." if len(names) > _MAX_LISTED else "")
    found = f"the fields are: {listed}" if names else "it has no fields"
    option = "--field" if field == file.options.field else "--by"
    advice = f"choose with {option}"
    if option == "--field" and file.format not in ("text", "parquet", "arrow"):
        advice += ", or count the file whole with --format text"
    return file.error(f"no row has the field {field!r}; {found} ({advice})")
