"""From columns to a batch: how the rows of every format are filtered, grouped and joined.

A reader gives a `Column` for each name in `file.selection.names`, and calls `select`.
"""

from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lexcount import _core
from lexcount.data.table import Ints, Strings
from lexcount.errors import InputError, keyword
from lexcount.sources.batch import BAD_ROWS, WITHOUT_TEXT, Batch, Bytes, FindCut, Job, ready
from lexcount.sources.chunks import Chunk, past_limit, scratch
from lexcount.sources.file import File
from lexcount.sources.formats.fields import FieldError, enters, listed, no_such_field
from lexcount.sources.options import Condition, group_labels

LEFT_OUT = "rows that do not match the conditions"
MAX_RUN_BYTES = 4 << 20  # of text without a break between words, as in cpp/split/windows.hpp

_NO_ROWS = np.zeros(0, np.int64)
# In the order of Flaw in cpp/sources/columns.hpp.
_FLAWS = ("", "a number", "true or false", "an object", "a lone surrogate", "a list", "")
_SURROGATE, _INCOMPARABLE = 4, 6
_ALL_BAD = "; no other row can be counted either"

Place = Callable[[int], str]  # from the index of a row to words such as "line 12"


class Column(NamedTuple):
    """The values of one field in consecutive rows, as UTF-8. See cpp/sources/columns.hpp."""

    data: Bytes
    offsets: Ints  # value i is data[offsets[i]:offsets[i + 1]]
    rows: Ints | None = None  # row j has the values rows[j]:rows[j + 1]; None: it has value j
    flaws: NDArray[np.uint8] | None = None
    # For each counted field, and each of its strings, the range of this column's values that lie
    # in the same element of a list. It is empty where the two share no list.
    scopes: Sequence[Ints] = ()

    @classmethod
    def of(cls, values: Sequence[bytes | None]) -> "Column":
        """One value a row, or None for none."""
        present = [value for value in values if value is not None]
        if len(present) == len(values):
            return cls(*Strings.of(present))
        return cls(*Strings.of(present), np.cumsum([0, *(value is not None for value in values)]))

    @classmethod
    def absent(cls, n_rows: int) -> "Column":
        return cls(b"", np.zeros(1, np.int64), np.zeros(n_rows + 1, np.int64))

    @property
    def n_rows(self) -> int:
        return len(self.offsets if self.rows is None else self.rows) - 1

    def repeated(self, n_rows: int) -> "Column":
        """From a column of one row with at most one value, and no lists."""
        if len(self.offsets) == 1:
            return self.absent(n_rows)
        value = bytes(self.data[self.offsets[0] : self.offsets[1]])
        return Column(value * n_rows, np.arange(n_rows + 1) * len(value))

    def beside(self, n_fields: int) -> "Column":
        """Value i describes string i of each counted field, as a tag does a word of a sentence."""
        bounds = np.arange(len(self.offsets))
        return self._replace(scopes=[np.column_stack([bounds[:-1], bounds[1:]])] * n_fields)


def select(
    file: File, columns: Mapping[str, Column], place: Place, find_cut: FindCut | None = None
) -> Batch:
    """The documents of some rows. The batch may share the memory of the first field's column.

    With `find_cut`, a row that the tokenizer could not cut is refused or skipped, by its place.
    """
    selection = file.selection
    absent = Column.absent(columns[selection.fields[0]].n_rows)
    ordered = [columns.get(name, absent) for name in selection.columns]
    return Rows(file, ordered, place).select(find_cut).batch


def buffer_for(text: Bytes, lasting: bool) -> memoryview:
    """Where a reader in C++ puts the first column of this text."""
    size = len(text) + _core.ROW_SLACK
    return np.empty(size, np.uint8).data if lasting else scratch("output", size)


def columns_of(parsed: _core.ParsedRows, out: memoryview) -> list[Column]:
    """What a reader in C++ has found. `out` is the buffer that it was given."""
    first, *others = (Column(*column) for column in parsed.columns)
    return [first._replace(data=out[: first.offsets[-1]]), *others]


def lines_of(chunk: Chunk, text: memoryview, parsed: _core.ParsedRows) -> Place:
    """`text` is the chunk's, as it was parsed."""
    return lambda row: (
        f"line {chunk.line_at(0) + _core.count_line_ends(text[: parsed.starts[row]])}"
    )


class Selected(NamedTuple):
    batch: Batch
    rows: "Rows"
    problem: Callable[[], InputError] | None  # with the first row that was skipped as bad


class Rows(NamedTuple):
    """Consecutive rows of a file or table."""

    file: File
    columns: Sequence[Column]  # as the selection lists them
    place: Place
    known_fields: Callable[[], Iterable[str]] = list  # for advice
    seen: Sequence[bool] | None = None  # whether any row has each column; None where a schema tells
    unparsed: Ints = _NO_ROWS  # rows that the reader has found bad
    fault: str = ""  # of the first of those
    tallies: Mapping[str, int] = {}
    where: Sequence[Condition] | None = None  # in place of the selection's own

    @classmethod
    def none(cls, file: File) -> "Rows":
        names = file.selection.columns
        return cls(file, [Column.absent(0)] * len(names), str, seen=[False] * len(names))

    def select(
        self, find_cut: FindCut | None, lasting: bool = True, chunk: Chunk | None = None
    ) -> Selected:
        """Unless `lasting`, the batch's text lasts only until this thread selects again.

        `chunk` is the part of a file that the rows were read from.
        """
        file = self.file
        if chunk and (batch := self._as_they_are(chunk)):
            return Selected(batch, self, None)
        chosen, data = self._choose(self.unparsed, lasting)
        problem: Callable[[], InputError] | None = None
        if first_bad := chosen.first_bad:
            if not file.options.replaces:
                raise self._bad_row(*first_bad, f"; {keyword('errors', 'replace')} gets past it")
            problem = partial(self._bad_row, *first_bad, _ALL_BAD)
        elif len(self.unparsed):
            problem = self._unparsed_row
        tallies = Counter(self.tallies)
        if find_cut and len(long := _uncuttable_rows(chosen, data, find_cut)):
            for row in long.tolist():
                tallies += past_limit(file, self.place(row), unbroken(find_cut))
            chosen, data = self._choose(np.union1d(self.unparsed, long), lasting)
        bad = chosen.bad_rows + len(self.unparsed)
        tallies += {WITHOUT_TEXT: chosen.without_text, LEFT_OUT: chosen.left_out, BAD_ROWS: bad}
        batch = self._batch(chosen, data, chunk)
        batch.tallies += tallies
        return Selected(batch, self, problem)

    def _as_they_are(self, chunk: Chunk) -> Batch | None:
        """The usual case: one field, of which each row has one string, and nothing to look for."""
        data, offsets, rows, flaws, _ = self.columns[0]
        is_usual = len(self.columns) == 1 and rows is None and (flaws is None or not len(flaws))
        if not is_usual or len(data) > MAX_RUN_BYTES:
            return None
        batch = chunk.batch(data, offsets)
        batch.n_rows = len(offsets) - 1 + chunk.dropped_rows
        batch.tallies.update({phrase: n for phrase, n in self.tallies.items() if n})
        return batch

    def _choose(self, excluded: Ints, lasting: bool) -> tuple[_core.Selected, memoryview]:
        selection, columns = self.file.selection, self.columns
        n_fields = len(selection.fields)
        index = {name: n_fields + number for number, name in enumerate(selection.keys)}
        size = sum(len(column.data) for column in columns[:n_fields])
        out = np.empty(size, np.uint8).data if lasting else scratch("selected", size)
        chosen = _core.select_rows(
            columns[0].n_rows,
            n_fields,
            columns,
            [(index[each.field], *each.encoded) for each in self.where or selection.where],
            [index[name] for name in selection.by],
            index.get(selection.id_field or ""),
            excluded,
            out,
        )
        if chosen.in_place is not None:
            out = np.frombuffer(columns[0].data, np.uint8).data[chosen.in_place :]
        return chosen, out[: chosen.offsets[-1]]

    def _batch(self, chosen: _core.Selected, data: memoryview, chunk: Chunk | None) -> Batch:
        file, place = self.file, self.place
        offsets, documents, rows = chosen.offsets, chosen.documents, chosen.rows

        def invalid(offset: int) -> Exception:
            string = np.searchsorted(offsets, offset, "right") - 1
            return _invalid(file, place(int(rows[np.searchsorted(documents, string, "right") - 1])))

        if chunk:
            batch = chunk.batch(data, offsets)
        else:
            batch = Batch(data, offsets, labels=file.labels, invalid=invalid)
        batch.documents = None if len(documents) == len(offsets) else documents
        batch.rows = rows
        batch.n_rows = self.columns[0].n_rows + (chunk.dropped_rows if chunk else 0)
        if file.selection.id_field:
            batch.ids = Strings(*chosen.ids)
        if file.selection.by:
            batch.labels, batch.groups = self._groups(chosen, chunk)
        return batch

    def _groups(self, chosen: _core.Selected, chunk: Chunk | None) -> tuple[list[str], Ints]:
        options, by, spelt = self.file.options, self.file.selection.by, chosen.labels
        errors = options.codec_errors
        try:
            values = [value.decode("utf-8", errors) for value in spelt]
        except UnicodeDecodeError as error:
            if chunk:
                raise chunk.invalid(0) from None
            first = np.argmax(chosen.groups == spelt.index(error.object) // len(by))
            raise _invalid(self.file, self.place(int(chosen.rows[first]))) from None
        columns = {name: [value] * (len(values) // len(by)) for name, value in self.file.facts}
        columns |= {name: values[number :: len(by)] for number, name in enumerate(by)}
        labels = group_labels([columns[name] for name in options.by])
        if len(set(labels)) == len(labels):
            return labels, chosen.groups
        codes: dict[str, int] = {}  # two values may have been repaired to one
        merged = np.array([codes.setdefault(label, len(codes)) for label in labels])
        return [*codes], merged[chosen.groups]

    def _unparsed_row(self) -> InputError:
        return self.file.error(f"{self.place(self.unparsed[0])}: {self.fault}{_ALL_BAD}")

    def _bad_row(
        self, row: int, column: int, flaw: int, value: bytes, condition: int, advice: str
    ) -> FieldError:
        selection = self.file.selection
        name = selection.columns[column]
        problem = f"{name!r} holds {_FLAWS[flaw]}"
        if flaw == _INCOMPARABLE:
            problem = selection.where[condition].incomparable(value.decode(errors="replace"))
        elif flaw != _SURROGATE:
            problem += ", not text" if column < len(selection.fields) else ", not one value"
            if inner := [f for f in self.known_fields() if f != name and enters(f, name)]:
                advice = f" (choose one of its fields: {listed(inner)}){advice}"
        return FieldError(f"{self.file.name}: {self.place(row)}: {problem}{advice}")


def _invalid(file: File, place: str) -> InputError:
    return file.error(f"{place} is not valid UTF-8; {keyword('errors', 'replace')} gets past it")


Part = Callable[[bool], Selected]  # a job that is told whether its batch must last


def unwatched(parts: Iterable[Part]) -> Iterator[Job]:
    return (partial(_batch_of, part) for part in parts)


def _batch_of(part: Part) -> Batch:
    return part(False).batch


def watched(file: File, parts: Iterable[Part]) -> Iterator[Job]:
    """The jobs of a whole file. It is an error if no row has a wanted field, or if all are bad."""
    parts = iter(parts)
    yield from map(ready, _until_sound(file, parts))
    yield from unwatched(parts)


def require_documents(file: File, parts: Iterable[Part]) -> None:
    """Raises as `watched` would, for a file that is to be read in shards."""
    deque(_until_sound(file, iter(parts)), maxlen=0)


def _until_sound(file: File, parts: Iterator[Part]) -> Iterator[Batch]:
    """Runs parts in order until they show that the file has what is asked. One is often enough."""
    selection, seen, known, problem = file.selection, set[str](), list[str](), None
    any_parsed = any_counted = as_text = False
    for part in parts:
        batch, rows, own_problem = part(True)
        flags = rows.seen or [True] * len(selection.columns)
        seen.update(name for name, flag in zip(selection.columns, flags, strict=True) if flag)
        any_parsed |= rows.columns[0].n_rows > len(rows.unparsed)
        any_counted |= len(batch.offsets) > 1
        as_text |= batch.first_row is None  # only tables know where their rows stand
        if own_problem and not problem and not any_counted:
            problem = own_problem()
        if lacking := selection.lacking(seen):
            known = known or [*rows.known_fields()]
        is_sound = not lacking and (any_counted or (batch.tallies[LEFT_OUT] and not problem))
        del part, rows, own_problem  # a long row is not to be held twice
        yield batch
        if is_sound:
            return
    if any_parsed and (lacking := selection.lacking(seen)):
        raise no_such_field(file, lacking, known, as_text=as_text)
    if problem and not any_counted:
        raise problem


def _run_limit(find_cut: FindCut) -> int:
    return getattr(find_cut, "limit", MAX_RUN_BYTES)


def unbroken(find_cut: FindCut) -> str:
    size = _run_limit(find_cut) >> 20
    return f"more than {size} MiB of text has no break between words, which is past the limit"


def is_uncuttable(text: memoryview, find_cut: FindCut) -> bool:
    """Whether some stretch without a cut is past the limit. It takes a few searches a megabyte."""
    limit, end = _run_limit(find_cut), 0
    while end + limit < len(text):
        cut = find_cut(text, end + limit // 2)
        end = len(text) if cut < 0 else cut
        if end > limit and find_cut(text, end - limit) == cut:
            return True
    return False


def _uncuttable_rows(chosen: _core.Selected, data: memoryview, find_cut: FindCut) -> Ints:
    if len(data) <= _run_limit(find_cut):
        return _NO_ROWS
    offsets = chosen.offsets

    def strings() -> Iterator[int]:
        for index in np.flatnonzero(np.diff(offsets) > _run_limit(find_cut)).tolist():
            if is_uncuttable(data[offsets[index] : offsets[index + 1]], find_cut):
                yield index

    return np.unique(chosen.rows[np.searchsorted(chosen.documents, [*strings()], "right") - 1])
