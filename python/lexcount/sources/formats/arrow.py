"""From Arrow's arrays to columns of rows, sharing their buffers wherever the layout allows."""

import json
from collections import Counter
from collections.abc import Iterator
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from pyarrow import types

from lexcount.data.table import Ints, Strings
from lexcount.errors import keyword
from lexcount.sources.batch import FindCut
from lexcount.sources.bytes.decoding import repair
from lexcount.sources.file import File
from lexcount.sources.formats.fields import FieldError, column_for, enters, no_such_field
from lexcount.sources.formats.records import place_after, rows_of_records
from lexcount.sources.formats.rows import Column, Part, Rows, Selected
from lexcount.sources.options import Condition

_NARROW = (pa.string(), pa.binary())
_WIDE = (pa.large_string(), pa.large_binary())
_VIEWS = (pa.string_view(), pa.binary_view())
_SAMPLE_ROWS = 16
MAX_ROWS = 1 << 15  # in a batch


def _is_json(kind: pa.DataType) -> bool:
    return getattr(kind, "extension_name", None) == "arrow.json"


def _is_free(kind: pa.DataType) -> bool:
    """Whether the values, rather than the type, say what fields there are."""
    return _is_json(kind) or types.is_map(kind) or types.is_union(kind)


def _leaves(kind: pa.DataType, path: str = "") -> Iterator[tuple[str, pa.DataType]]:
    if _is_free(kind):
        yield path, kind
    elif isinstance(kind, pa.BaseExtensionType):
        yield from _leaves(kind.storage_type, path)
    elif types.is_struct(kind):
        for child in kind:
            yield from _leaves(child.type, f"{path}.{child.name}" if path else child.name)
    elif hasattr(kind, "value_type"):
        yield from _leaves(kind.value_type, path)
    else:
        yield path, kind


def paths_of(schema: pa.Schema) -> list[str]:
    return [path for path, _ in _leaves(pa.struct(schema))]


def has_free_fields(schema: pa.Schema, file: File) -> bool:
    """Whether only the rows can show that they have the wanted fields."""
    free = [path for path, kind in _leaves(pa.struct(schema)) if _is_free(kind)]
    return any(enters(name, path) for name in file.selection.names for path in free)


def wanted_columns(schema: pa.Schema, file: File) -> list[int]:
    """The columns that hold the fields, and what filters and groups them."""
    selection, leaves = file.selection, dict(_leaves(pa.struct(schema)))
    # A list of nulls is what a writer makes of lists that happen all to be empty.
    free = [path for path, kind in leaves.items() if _is_free(kind) or types.is_null(kind)]
    present = [
        name
        for name in selection.names
        if name in leaves
        or (name in selection.fields and f"{name}.text" in leaves)
        or any(enters(name, path) for path in free)
    ]
    if name := selection.lacking(present):
        raise no_such_field(file, name, leaves)
    return sorted({column_for(schema.names, name) or 0 for name in present})


class _Irregular(Exception):
    """These values have to be read as Python's objects."""


class _Values(NamedTuple):
    """What a path leads to."""

    array: pa.Array
    # Each list on the way: what is left of the path there, and where each list's elements begin.
    lists: list[tuple[str, Ints]]


def _descend(array: pa.Array, path: str, is_field: bool) -> _Values | None:
    """None if the path leads to nothing. A plain column is whatever field is asked of it."""
    lists: list[tuple[str, Ints]] = []
    passed, listed = "", False
    while True:
        kind = array.type
        if _is_free(kind) or getattr(kind, "extension_name", None) == "arrow.uuid":
            raise _Irregular
        if isinstance(kind, pa.BaseExtensionType):
            array = array.storage
        elif types.is_dictionary(kind):
            array = _without_views(array.dictionary).take(array.indices)
        elif types.is_run_end_encoded(kind):
            import pyarrow.compute

            array = pyarrow.compute.run_end_decode(array)
        elif types.is_struct(kind):
            path = path or "text" * (listed and is_field)  # the parts of a message
            if (index := column_for([child.name for child in kind], path)) is None:
                return None
            name, listed = kind[index].name, False
            array, path, passed = array.flatten()[index], path[len(name) + 1 :], f"{passed}.{name}"
        elif hasattr(kind, "value_type"):
            lists.append((passed, _running_sum(array.value_lengths().fill_null(0))))
            array, listed = array.flatten(), True
        elif path and not types.is_null(kind) and (passed or path != "text" or not is_field):
            return None
        else:
            return _Values(_without_views(array), lists)


def _without_views(array: pa.Array) -> pa.Array:
    return array.cast(pa.large_binary()) if array.type in _VIEWS else array


def _running_sum(counts: pa.Array) -> Ints:
    """Of integers without nulls. `to_numpy` would spend a second on importing pandas."""
    wide = counts.cast(pa.int64())
    sums = np.zeros(len(wide) + 1, np.int64)
    np.cumsum(
        np.frombuffer(wide.buffers()[1] or b"", np.int64, len(wide), 8 * wide.offset), out=sums[1:]
    )
    return sums


def _strings(array: pa.Array) -> Strings:
    if not len(array):
        return Strings.of([])
    _, ends, data = array.buffers()
    width = np.dtype(np.int32 if array.type in _NARROW else np.int64)
    offsets = np.frombuffer(ends, width, len(array) + 1, array.offset * width.itemsize)
    text = np.frombuffer(data or b"", np.uint8)[offsets[0] : offsets[-1]]
    return Strings(text, np.subtract(offsets, offsets[0], dtype=np.int64))


def _repaired(strings: Strings, tallies: Counter[str]) -> Strings:
    try:
        buffers = map(pa.py_buffer, (strings.offsets, strings.data))
        pa.LargeStringArray.from_buffers(len(strings.offsets) - 1, *buffers).validate(full=True)
    except pa.ArrowInvalid:
        return Strings.of([bytes(repair(memoryview(s), tallies)) for s in strings.to_list()])
    return strings


class _Leaf(NamedTuple):
    """The values of a path as text, without nulls."""

    strings: Strings
    lists: list[str]
    # From the rows, and from the elements of each list in turn, to where their strings begin.
    bounds: list[Ints | None]

    @classmethod
    def of(cls, values: _Values) -> "_Leaf":
        array, bounds = values.array, None
        if types.is_floating(array.type):
            from pyarrow import compute

            if (is_nan := array.is_nan()).true_count:
                array = compute.if_else(is_nan, pa.nulls(len(array), array.type), array)
        if array.null_count:
            array, bounds = array.drop_null(), _running_sum(array.is_valid())
        if len(array) and array.type not in _NARROW + _WIDE:
            try:
                array = array.cast(pa.large_string())
            except pa.ArrowException:
                raise _Irregular from None
        levels = [bounds]
        for _, ends in reversed(values.lists):
            levels.insert(0, bounds := ends if bounds is None else bounds[ends])
        return cls(_strings(array), [path for path, _ in values.lists], levels)

    @classmethod
    def of_ids(cls, values: _Values, name: str, file: File) -> "_Leaf":
        """Each innermost list is one string, of four bytes an id."""
        from lexcount.sources.formats.ids import checked_ids

        array, lists = values.array, values.lists
        if len(array) and (not types.is_integer(array.type) or array.null_count):
            kind = "nulls" if array.null_count else array.type
            raise FieldError(f"{file.name}: {name!r} holds {kind}, not token ids")
        numbers = np.from_dlpack(array) if len(array) else np.zeros(0, np.uint32)
        ends = lists[-1][1] if lists else np.arange(len(array) + 1)
        bounds: Ints | None = None
        levels = [bounds]
        for _, outer in reversed(lists[:-1]):
            levels.insert(0, bounds := outer if bounds is None else bounds[outer])
        strings = Strings(checked_ids(numbers, file.name).view(np.uint8), 4 * ends)
        return cls(strings, [path for path, _ in lists[:-1]], levels)

    def at_depth(self, depth: int) -> Ints:
        bounds = self.bounds[depth]
        return np.arange(len(self.strings.offsets)) if bounds is None else bounds

    def scopes(self, field: "_Leaf") -> Ints:
        """For each string of a field, the range of these values in the same element of a list."""
        shared = [a == b for a, b in zip(self.lists, field.lists, strict=False)]
        if not (depth := [*shared, False].index(False)):
            return np.zeros(0, np.int64)
        own = self.at_depth(depth)
        return np.repeat(
            np.column_stack([own[:-1], own[1:]]), np.diff(field.at_depth(depth)), axis=0
        )


def _rows_of(array: pa.Array, file: File, first_row: int) -> Rows:
    selection, n_fields = file.selection, len(file.selection.fields)
    tallies: Counter[str] = Counter()
    leaves, kinds = [], {}
    for index, name in enumerate(selection.columns):
        if values := _descend(array, name, index < n_fields):
            kinds[name] = values.array.type
        if values and file.options.ids and index < n_fields:
            leaves.append(_Leaf.of_ids(values, name, file))
            continue
        leaf = _Leaf.of(values or _Values(pa.nulls(len(array)), []))
        if index < n_fields and len(leaf.strings.offsets) > 1:
            if kinds[name] not in _NARROW + _WIDE:
                hint = f"; count token ids with {keyword('ids', True)}"
                problem = f"{name!r} holds {kinds[name]}, not text"
                raise FieldError(f"{file.name}: {problem}{hint * types.is_integer(kinds[name])}")
            if file.options.replaces:
                leaf = leaf._replace(strings=_repaired(leaf.strings, tallies))
        leaves.append(leaf)
    if lacking := selection.lacking(kinds):
        raise no_such_field(file, lacking, [path for path, _ in _leaves(array.type)])
    columns = [Column(*leaf.strings, leaf.bounds[0]) for leaf in leaves]
    for index, leaf in enumerate(leaves):
        if index >= n_fields and leaf.lists:
            columns[index] = columns[index]._replace(scopes=[*map(leaf.scopes, leaves[:n_fields])])
    where = [_as_spelt(each, kinds.get(each.field), file) for each in selection.where]
    return Rows(file, columns, place_after(first_row), tallies=tallies, where=where)


def _as_spelt(condition: Condition, kind: pa.DataType | None, file: File) -> Condition:
    """A moment is compared as text, so it has to be written as the column's values are."""
    if kind is None or not types.is_timestamp(kind) or condition.quoted or not condition.value:
        return condition
    from pyarrow import compute

    given = pa.scalar(condition.value)
    try:
        try:
            moment = given.cast(kind)
        except pa.ArrowInvalid:  # it names no time zone, so it is in the column's
            moment = compute.assume_timezone(given.cast(pa.timestamp(kind.unit)), kind.tz or "")
        return condition._replace(value=moment.cast(pa.string()).as_py(), quoted=True)
    except pa.ArrowException:
        raise FieldError(
            f"{file.name}: {condition.field!r} holds {kind}, and {condition.value!r} is no such "
            "time; write it as 2024-01-31 or 2024-01-31T12:00"
        ) from None


def _decoded(value: Any, kind: pa.DataType) -> Any:
    """A value as Python has it, with any JSON in it parsed."""
    if value is None:
        return None
    if _is_json(kind):
        try:
            return json.loads(value)
        except (ValueError, RecursionError):
            return value
    if types.is_struct(kind):
        return {child.name: _decoded(value[child.name], child.type) for child in kind}
    if types.is_map(kind):
        return {str(key): _decoded(item, kind.item_type) for key, item in value}
    if isinstance(value, list) and hasattr(kind, "value_type"):
        return [_decoded(item, kind.value_type) for item in value]
    return value


def select_arrow(
    array: pa.Array,
    file: File,
    find_cut: FindCut | None,
    first_row: int,
    stored: int,
    lasting: bool,
) -> Selected:
    """`array` is a column of strings, or of structs or lists that lead to strings."""
    try:
        rows = _rows_of(array, file, first_row)
    except pa.ArrowException as error:
        raise file.unreadable(error) from None
    except _Irregular:
        try:
            records = [_decoded(value, array.type) for value in array.to_pylist()]
        except (ValueError, OverflowError) as error:
            raise file.unreadable(error) from None
        rows = rows_of_records(records, file, first_row)
    selected = rows.select(find_cut, lasting)
    selected.batch.file_bytes, selected.batch.first_row = stored, first_row
    return selected


def size_of(rows: pa.Array | pa.RecordBatch) -> int:
    try:
        return int(rows.nbytes)
    except pa.ArrowException:  # before version 24, for strings in polars' layout
        return int(rows.get_total_buffer_size())


def rows_in(chunk_bytes: int, n_bytes: int, n_rows: int) -> int:
    """How many rows fill a chunk, if they are like `n_rows` that took `n_bytes`."""
    return min(max(chunk_bytes * n_rows // max(n_bytes, 1), 1), MAX_ROWS)


def sliced_parts(
    array: pa.Array, file: File, find_cut: FindCut, chunk_bytes: int, first_row: int
) -> Iterator[Part]:
    """Parts of rows in memory, sized by a sample too: `nbytes` counts shared values once."""
    sample = array.slice(0, _SAMPLE_ROWS)
    try:
        sampled = sum(len(column.data) for column in _rows_of(sample, file, first_row).columns)
    except _Irregular:
        sampled = 0
    step = min(
        rows_in(chunk_bytes, size_of(array), len(array)), rows_in(chunk_bytes, sampled, len(sample))
    )
    for start in range(0, len(array), step):
        yield partial(select_arrow, array.slice(start, step), file, find_cut, first_row + start, 0)
