"""From Arrow's arrays to batches, sharing their buffers wherever the layout allows."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pyarrow as pa
from pyarrow import types

from lexcount.data.table import Ints, Strings
from lexcount.sources.batch import NO_LABEL, WITHOUT_TEXT, Batch, Job, empty_batch
from lexcount.sources.bytes.decoding import repair
from lexcount.sources.file import File
from lexcount.sources.formats.fields import column_for, no_such_field

_NARROW = (pa.string(), pa.binary())
_WIDE = (pa.large_string(), pa.large_binary())
_VIEWS = (pa.string_view(), pa.binary_view())
_ADVICE = "--errors replace gets past it"
_SAMPLE_ROWS = 16
MAX_ROWS = 1 << 15  # in a batch


def _paths(kind: pa.DataType, path: str = "") -> Iterator[str]:
    if isinstance(kind, pa.BaseExtensionType):
        yield from _paths(kind.storage_type, path)
    elif types.is_struct(kind):
        for child in kind:
            yield from _paths(child.type, f"{path}.{child.name}" if path else child.name)
    elif hasattr(kind, "value_type") and not types.is_map(kind):
        yield from _paths(kind.value_type, path)
    else:
        yield path


def wanted_columns(schema: pa.Schema, file: File) -> list[str]:
    """The columns that hold the text and the group."""
    paths = [*_paths(pa.struct(schema))]
    columns = []
    for field in filter(None, (file.options.fields[0], file.group_field)):
        if field not in paths or (index := column_for(schema.names, field)) is None:
            raise no_such_field(file, field, paths)
        columns.append(schema.names[index])
    return [*dict.fromkeys(columns)]


def _descend(array: pa.Array, path: str, file: File) -> tuple[pa.Array, Ints | None]:
    """The values at a path, and, if lists lay on the way, where each row's values begin."""
    bounds, rest = None, path
    while True:
        kind = array.type
        if isinstance(kind, pa.BaseExtensionType):
            array = array.storage
        elif types.is_dictionary(kind):
            array = _without_views(array.dictionary).take(array.indices)
        elif types.is_run_end_encoded(kind):
            import pyarrow.compute

            array = pyarrow.compute.run_end_decode(array)
        elif types.is_struct(kind):
            if (index := column_for([child.name for child in kind], rest)) is None:
                raise no_such_field(file, path, _paths(kind, path.removesuffix(rest).rstrip(".")))
            array, rest = array.flatten()[index], rest[len(kind[index].name) + 1 :]
        elif hasattr(kind, "value_type") and not types.is_map(kind):
            ends = _running_sum(array.value_lengths().fill_null(0))
            array, bounds = array.flatten(), ends if bounds is None else ends[bounds]
        else:
            return _without_views(array), bounds


def _without_views(array: pa.Array) -> pa.Array:
    return array.cast(pa.large_binary()) if array.type in _VIEWS else array


def _numbers(array: pa.Array) -> Ints:
    """Integers without nulls. `to_numpy` would spend a second on importing pandas."""
    wide = array.cast(pa.int64())
    return np.frombuffer(wide.buffers()[1] or b"", np.int64, len(wide), 8 * wide.offset)


def _running_sum(counts: pa.Array) -> Ints:
    return np.concatenate([[0], np.cumsum(_numbers(counts))])


def _strings(array: pa.Array) -> Strings:
    if not len(array):
        return Strings.of([])
    _, ends, data = array.buffers()
    width = np.dtype(np.int32 if array.type in _NARROW else np.int64)
    offsets = np.frombuffer(ends, width, len(array) + 1, array.offset * width.itemsize)
    text = np.frombuffer(data or b"", np.uint8)[offsets[0] : offsets[-1]]
    return Strings(text, np.subtract(offsets, offsets[0], dtype=np.int64))


def _repaired(strings: Strings, batch: Batch) -> Strings:
    try:
        buffers = map(pa.py_buffer, (strings.offsets, strings.data))
        pa.LargeStringArray.from_buffers(len(strings.offsets) - 1, *buffers).validate(full=True)
    except pa.ArrowInvalid:
        return Strings.of([bytes(repair(memoryview(s), batch.tallies)) for s in strings.to_list()])
    return strings


def _labels(values: pa.Array, file: File) -> tuple[list[str], Ints]:
    if types.is_null(values.type):
        values = values.cast(pa.large_binary())
    encoded = values.dictionary_encode(null_encoding="encode")
    distinct = encoded.dictionary
    if distinct.type not in _NARROW + _WIDE:
        distinct = distinct.cast(pa.large_string())
    try:
        spelt = distinct.cast(pa.large_binary()).to_pylist()
        names = [
            (name or b"").decode(errors=file.options.codec_errors) or NO_LABEL for name in spelt
        ]
    except UnicodeDecodeError:
        raise file.error(f"{file.group_field!r} is not valid UTF-8; {_ADVICE}") from None
    codes: dict[str, int] = {}
    merged = np.array([codes.setdefault(name, len(codes)) for name in names], np.int64)
    return [*codes], merged[_numbers(encoded.indices)]


def arrow_batch(rows: pa.Array, file: File, first_row: int = 0, file_bytes: int = 0) -> Batch:
    """`rows` is a column of strings, or of structs or lists that lead to strings."""
    field = file.options.fields[0]
    values, bounds = _descend(rows, field, file)
    if values.null_count < len(values) and values.type not in _NARROW + _WIDE:
        raise file.error(f"{field!r} holds {values.type}, not text")
    if values.null_count:
        present = _running_sum(values.is_valid())
        bounds = present if bounds is None else present[bounds]
        values = values.drop_null()
    batch = empty_batch(file.labels, file_bytes)
    strings = _strings(values)
    batch.data, batch.offsets = _repaired(strings, batch) if file.options.replaces else strings
    kept = np.arange(len(rows)) if bounds is None else np.flatnonzero(np.diff(bounds))
    if bounds is not None:
        batch.documents = np.append(bounds[kept], bounds[-1])
    if len(kept) < len(rows):
        batch.tallies[WITHOUT_TEXT] = len(rows) - len(kept)
    if file.group_field:
        groups, lists = _descend(rows, file.group_field, file)
        if lists is not None or types.is_nested(groups.type):
            raise file.error(f"{file.group_field!r} holds a list, not a group's name")
        chosen = pa.Array.from_buffers(pa.int64(), len(kept), [None, pa.py_buffer(kept)])
        batch.labels, batch.groups = _labels(groups.take(chosen), file)

    offsets = batch.offsets  # a cycle through the batch would hold its text until a collection

    def invalid(offset: int) -> Exception:
        string = np.searchsorted(offsets, offset, "right") - 1
        row = string if bounds is None else np.searchsorted(bounds, string, "right") - 1
        return file.error(f"row {first_row + row + 1} is not valid UTF-8; {_ADVICE}")

    batch.invalid = invalid
    return batch


def rows_in(chunk_bytes: int, n_bytes: int, n_rows: int) -> int:
    """How many rows fill a chunk, if they are like `n_rows` that took `n_bytes`."""
    return min(max(chunk_bytes * n_rows // max(n_bytes, 1), 1), MAX_ROWS)


def sliced_jobs(rows: pa.Array, file: File, chunk_bytes: int, first_row: int) -> Iterator[Job]:
    """Jobs for rows in memory, sized by a sample too: `nbytes` counts shared values once."""
    sample = rows.slice(0, _SAMPLE_ROWS)
    step = min(
        rows_in(chunk_bytes, len(arrow_batch(sample, file, first_row).data), len(sample)),
        rows_in(chunk_bytes, rows.nbytes, len(rows)),
    )
    for start in range(0, len(rows), step):
        yield partial(arrow_batch, rows.slice(start, step), file, first_row + start)
