"""From columns to a batch: how the rows of every format are filtered, grouped and joined.

A reader gives a `Column` for each name in `file.selection.names`, and calls `select`.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lexcount import _core
from lexcount.data.table import Ints, Strings
from lexcount.errors import InputError, keyword
from lexcount.sources.batch import BAD_ROWS, WITHOUT_TEXT, Batch, Bytes, FindCut
from lexcount.sources.chunks import scratch
from lexcount.sources.file import File
from lexcount.sources.formats.fields import FieldError, enters, listed
from lexcount.sources.options import group_label

LEFT_OUT = "rows that do not match the conditions"
MAX_RUN_BYTES = 4 << 20  # of text without a break between words, as in cpp/split/windows.hpp

_NO_ROWS = np.zeros(0, np.int64)
# In the order of Flaw in cpp/sources/columns.hpp.
_FLAWS = ("", "a number", "true or false", "an object", "a lone surrogate", "a list", "")
_SURROGATE, _INCOMPARABLE = 4, 6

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
    ordered = [columns.get(name, absent) for name in selection.fields + selection.keys]
    return Rows(file, ordered, place).select(find_cut).batch


class Selected(NamedTuple):
    batch: Batch
    problem: Callable[[], InputError] | None  # with the first row that was skipped as bad


class Rows(NamedTuple):
    file: File
    columns: Sequence[Column]  # the selection's fields, and then its keys
    place: Place
    unparsed: Ints = _NO_ROWS  # rows that the reader has found bad
    known_fields: Callable[[], Iterable[str]] = tuple  # for advice

    def select(self, find_cut: FindCut | None, lasting: bool = True) -> Selected:
        """Unless `lasting`, the batch's text lasts only until this thread selects again."""
        options = self.file.options
        chosen, data = self._choose(self.unparsed, lasting)
        problem = None
        if first_bad := chosen.first_bad:
            if not options.replaces:
                raise self._bad_row(*first_bad, f"; {keyword('errors', 'replace')} gets past it")
            problem = lambda: self._bad_row(*first_bad, "")  # noqa: E731
        tallies: Counter[str] = Counter()
        if find_cut and len(long := _uncuttable_rows(chosen, data, find_cut)):
            for row in long.tolist():
                tallies += past_limit(self.file, self.place(row), unbroken(find_cut))
            chosen, data = self._choose(np.union1d(self.unparsed, long), lasting)
        bad = chosen.bad_rows + len(self.unparsed)
        tallies += Counter(
            {WITHOUT_TEXT: chosen.without_text, LEFT_OUT: chosen.left_out, BAD_ROWS: bad}
        )
        return Selected(self._batch(chosen, data, tallies), problem)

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
            [(index[each.field], *each.encoded) for each in selection.where],
            [index[name] for name in selection.by],
            index.get(selection.id_field or ""),
            excluded,
            out,
        )
        if chosen.in_place is not None:
            out = memoryview(columns[0].data)[chosen.in_place :]
        return chosen, out[: chosen.offsets[-1]]

    def _batch(self, chosen: _core.Selected, data: memoryview, tallies: Counter[str]) -> Batch:
        file, place = self.file, self.place
        offsets, documents, rows = chosen.offsets, chosen.documents, chosen.rows

        def invalid(offset: int) -> Exception:
            string = np.searchsorted(offsets, offset, "right") - 1
            return _invalid(file, place(int(rows[np.searchsorted(documents, string, "right") - 1])))

        batch = Batch(data, offsets, labels=file.labels, tallies=tallies, invalid=invalid)
        batch.documents = None if len(documents) == len(offsets) else documents
        batch.n_rows, batch.rows = self.columns[0].n_rows, rows
        if file.selection.id_field:
            batch.ids = Strings(*chosen.ids)
        if file.selection.by:
            batch.labels, batch.groups = self._groups(chosen)
        return batch

    def _groups(self, chosen: _core.Selected) -> tuple[list[str], Ints]:
        options, by, spelt = self.file.options, self.file.selection.by, chosen.labels
        try:
            values = [value.decode(errors=options.codec_errors) for value in spelt]
        except UnicodeDecodeError as error:
            first = np.argmax(chosen.groups == spelt.index(error.object) // len(by))
            raise _invalid(self.file, self.place(int(chosen.rows[first]))) from None
        columns = {name: [value] * (len(values) // len(by)) for name, value in self.file.facts}
        columns |= {name: values[number :: len(by)] for number, name in enumerate(by)}
        labels = [*map(group_label, zip(*(columns[name] for name in options.by), strict=True))]
        if len(set(labels)) == len(labels):
            return labels, chosen.groups
        codes: dict[str, int] = {}  # two values may have been repaired to one
        merged = np.array([codes.setdefault(label, len(codes)) for label in labels])
        return [*codes], merged[chosen.groups]

    def _bad_row(
        self, row: int, column: int, flaw: int, value: bytes, condition: int, advice: str
    ) -> FieldError:
        selection = self.file.selection
        name = (selection.fields + selection.keys)[column]
        problem = f"{name!r} holds {_FLAWS[flaw]}"
        if flaw == _INCOMPARABLE:
            problem = selection.where[condition].incomparable(value.decode(errors="replace"))
        elif flaw != _SURROGATE:
            problem += ", not text" if column < len(selection.fields) else ", not one value"
            if inner := [f for f in self.known_fields() if f != name and enters(f, name)]:
                advice = f"; choose one of its fields: {listed(inner)}"
        return FieldError(f"{self.file.name}: {self.place(row)}: {problem}{advice}")


def _invalid(file: File, place: str) -> InputError:
    return file.error(f"{place} is not valid UTF-8; {keyword('errors', 'replace')} gets past it")


def past_limit(file: File, place: str, problem: str) -> Counter[str]:
    """The tally that lists a row which is past a limit. Raises, unless such rows are skipped."""
    if not file.options.skips:
        raise file.error(f"{place}: {problem}; {keyword('errors', 'skip')} passes over such rows")
    return Counter({f"rows skipped ({file.name}: {place}: {problem})": 1})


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
