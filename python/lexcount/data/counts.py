"""`Counts`: a frequency table with first positions, and what follows from them."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import repeat
from numbers import Integral
from typing import TYPE_CHECKING, Any, Literal, get_args

import numpy as np
from numpy.typing import ArrayLike

from lexcount.backends import Tabular, backend
from lexcount.data.collocations import Association, Collocation, associations
from lexcount.data.documents import TOKENS, TYPES, DocumentTable
from lexcount.data.notes import Notes
from lexcount.data.table import FrequencyTable, Ints, id_names
from lexcount.errors import UnsupportedError, UsageError, keyword

if TYPE_CHECKING:
    import os

    import pyarrow as pa
    from matplotlib.axes import Axes
    from pyarrow.parquet import ParquetFile

Key = str | bytes | int | tuple[int, ...]  # a type's text, its id, or the ids of an n-gram

SAVED_COUNTS_KEY = b"lexcount"  # in Parquet's metadata; it tells saved counts from a table of text


def is_saved_counts(parquet: ParquetFile) -> bool:
    return SAVED_COUNTS_KEY in (parquet.metadata.metadata or {})


LONGEST_NGRAM = 64
_SORTED_POSITIONS_AT_ONCE = 1 << 19


@dataclass(frozen=True)
class TokenizerInfo:
    """What was counted. Counts merge only where `identity` is equal."""

    name: str
    identity: str
    unit: Literal["words", "characters", "model", "ids"]
    vocabulary_size: int | None = None
    path: str = "native"  # or the library that did the work
    unknown_id: int | None = None  # the token for text that the vocabulary cannot spell
    ngram: int = 1  # tokens in a type

    def of_ngrams(self, n: int) -> TokenizerInfo:
        identity = f"{self.identity}; {n}-grams"
        return (
            TokenizerInfo(self.name, identity, self.unit, path=self.path, ngram=n)
            if n > 1
            else self
        )

    @property
    def ids_a_row(self) -> int:
        return self.ngram if self.unit in ("model", "ids") else 0


FREQUENCY_LIST = TokenizerInfo("frequency list", "frequency list", "words")


@dataclass(frozen=True)
class Pruned:
    """The rule by which a table was cut short, and the spectrum of the rows that it lacks."""

    min_count: int = 1
    top: int | None = None  # the most rows that it keeps
    counts: tuple[int, ...] = ()
    types: tuple[int, ...] = ()  # how many of the missing rows have each of `counts`

    @classmethod
    def asked(cls, min_count: int | None, top: int | None) -> Pruned | None:
        for name, value, least in (("min_count", min_count, 1), ("top", top, 0)):
            if value is not None and not (isinstance(value, Integral) and least <= value < 1 << 62):
                raise UsageError(
                    f"{keyword(name)} must be a whole number, at least {least}, not {value!r}"
                )
        rule = cls(int(min_count or 1), None if top is None else int(top))
        return None if rule == cls() else rule

    @property
    def rule(self) -> str:
        clauses = [f"types seen at least {self.min_count:,} times"] * (self.min_count > 1)
        clauses += [] if self.top is None else [f"the {self.top:,} commonest types"]
        return " among ".join(clauses)

    def lacking(self, counts: Ints, types: Ints) -> Pruned:
        """With these rows missing as well."""
        k, n = _summed([np.array(self.counts, np.int64), counts], [self.types, types])
        return replace(self, counts=tuple(k.tolist()), types=tuple(n.tolist()))


def _summed(counts: list[Ints], types: list[Any]) -> tuple[Ints, Ints]:
    """Several spectra as one."""
    k, run = np.unique(np.concatenate(counts), return_inverse=True)
    total = np.zeros(len(k), np.int64)
    np.add.at(total, run, np.concatenate([np.asarray(own, np.int64) for own in types]))
    return k, total


def _spectrum_of(table: FrequencyTable) -> tuple[Ints, Ints]:
    values, sizes = [], []
    for batch in table.batches():
        falling = batch.frequencies
        ends = np.append(np.flatnonzero(falling[1:] != falling[:-1]), len(falling) - 1)
        values.append(falling[ends[: len(falling)]])
        sizes.append(np.diff(ends, prepend=-1)[: len(falling)])
    return _summed(values, sizes)


def _rows_from(table: FrequencyTable, min_count: int) -> int:
    """How many rows have at least this count."""
    return bisect_right(table.frequencies, -min_count, key=lambda count: -count)


@dataclass(frozen=True, eq=False)
class Counts(Tabular):
    """Every type's count and first position. Types are ranked by count, ties by first position."""

    table: FrequencyTable
    tokenizer: TokenizerInfo
    n_tokens: int
    n_documents: int = 1
    n_bytes: int = 0
    n_file_bytes: int = 0
    document_tokens: Ints | None = None  # with documents=True: one entry a document
    document_types: Ints | None = None
    reading: Notes = field(default_factory=Notes)
    by_document: DocumentTable | None = None  # all that is known of the documents
    pruned: Pruned | None = None  # with min_count or top

    @property
    def notes(self) -> tuple[str, ...]:
        """What reading skipped, replaced or stripped."""
        return self.reading.sentences()

    @property
    def n_types(self) -> int:
        """Of everything counted. After pruning, `len(counts)` is the number of rows kept."""
        return len(self.table) + (sum(self.pruned.types) if self.pruned else 0)

    @property
    def ngram(self) -> int:
        """The tokens in each type. With N over 1, `n_tokens` and positions count n-grams."""
        return self.tokenizer.ngram

    def require_single_tokens(self, purpose: str = "this law") -> None:
        if self.ngram > 1:
            raise UnsupportedError(
                f"{purpose} is of single tokens, and these are {self.ngram}-grams"
            )

    def require_all_rows(self, purpose: str) -> None:
        if self.pruned:
            raise UnsupportedError(
                f"{purpose} needs every row, and these counts keep only {self.pruned.rule}; "
                "count the text again without pruning"
            )

    @property
    def frequencies(self) -> Ints:
        return self.table.frequencies

    @property
    def first_positions(self) -> Ints:
        return self.table.first_positions

    @property
    def has_positions(self) -> bool:
        """False for a frequency list, whose `first_positions` only keep the order of its lines."""
        return self.tokenizer.identity != FREQUENCY_LIST.identity

    def _require_positions(self) -> None:
        if not self.has_positions:
            raise UnsupportedError("a frequency list does not say how its vocabulary grew")
        self.require_all_rows("the growth of the vocabulary")

    @property
    def ids(self) -> Ints | None:
        """The model's token ids in rank order, N in a row for n-grams; None for words."""
        return self.table.ids

    @property
    def document_frequencies(self) -> Ints | None:
        """How many documents hold each type; needs `documents=True`."""
        return self.table.document_frequencies

    @property
    def n_unknown(self) -> int:
        """How many tokens stand for text that the tokenizer cannot spell, as `<unk>` does."""
        if self.tokenizer.unknown_id is None or self.ids is None:
            return 0
        return self[self.tokenizer.unknown_id]

    def types(self, n: int | None = None) -> list[str]:
        """The `n` commonest types, or all, in rank order."""
        return self._names(self._head(n))

    def _head(self, n: int | None) -> FrequencyTable:
        return self.table if n is None else self.table.rows(0, max(n, 0))

    def _names(self, head: FrequencyTable) -> list[str]:
        if self.tokenizer.unit == "ids" and head.ids is not None:
            return id_names(head.ids)
        return head.spellings.names()

    def most_common(self, n: int | None = None) -> list[tuple[str, int]]:
        head = self._head(n)
        return list(zip(self._names(head), head.frequencies.tolist(), strict=True))

    def index(self, key: Key) -> int | None:
        """The row of a type or token id (0 is the commonest), or None if the table lacks it."""
        if isinstance(key, str | bytes):
            return self.table.find(
                key.encode("utf-8", "surrogatepass") if isinstance(key, str) else key
            )
        if self.ids is None:
            raise UsageError("words have no token ids; look a word up by its text")
        if np.size(key) != self.ngram:
            raise UsageError(f"a type here has {self.ngram} of the model's ids, not {np.size(key)}")
        rows = np.flatnonzero((self.ids == key).reshape(-1, self.ngram).all(axis=1))
        return int(rows[0]) if len(rows) else None

    def __getitem__(self, key: Key) -> int:
        row = self.index(key)
        if row is None:
            self.require_all_rows(f"the count of {key!r}")
        return 0 if row is None else int(self.frequencies[row])

    def __contains__(self, key: Key) -> bool:
        return self.index(key) is not None

    def __len__(self) -> int:
        return len(self.table)

    def __iter__(self) -> Iterator[str]:
        return iter(self.types())

    def __repr__(self) -> str:
        more = f", ngram={self.ngram}" * (self.ngram > 1)
        more += f", {len(self):,} rows kept" if self.pruned else ""
        return (
            f"Counts({self.n_tokens:,} tokens, {self.n_types:,} types, "
            f"{self.n_documents:,} documents, tokenizer={self.tokenizer.name!r}{more})"
        )

    def plot(self, ax: Axes | None = None, *, panel: int = 0) -> Axes:
        """Draw count against rank (panel 0) and vocabulary growth (panel 1)."""
        axes: Axes = backend("data.overview").Overview(self).plot(ax, panel=panel)
        return axes

    def _repr_html_(self) -> str:
        return str(backend("data.overview").Overview(self)._repr_html_())

    def to_arrow(self) -> pa.Table:
        """type, count and first_position; id and bytes for model tokens; document_frequency."""
        return backend("storage.arrow").to_arrow({None: self})

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write .parquet, which `lexcount.load` reads back, or export .jsonl, .csv or .tsv."""
        backend("storage.saving").save_counts({None: self}, path)

    def with_documents(self, table: DocumentTable) -> Counts:
        """The same counts, with this table of their documents."""
        tokens, types = table.figures[:, TOKENS], table.figures[:, TYPES]
        return replace(self, document_tokens=tokens, document_types=types, by_document=table)

    def documents_table(self) -> pa.Table:
        """One row a document, with its sizes, place and any scores; needs `documents=True`."""
        return backend("storage.arrow").documents_table({None: self})

    def save_documents(self, path: str | os.PathLike[str]) -> None:
        """Write `documents_table()`, which need not fit in memory; needs `documents=True`."""
        backend("storage.saving").save_documents({None: self}, path)

    def prune(self, min_count: int = 1, top: int | None = None) -> Counts:
        """Only the rows seen `min_count` times or more, and at most `top` of them.

        The totals, `n_types` and the spectrum stay those of everything.
        """
        if (rule := Pruned.asked(min_count, top)) is None:
            return self
        n_rows = min(_rows_from(self.table, min_count), len(self) if top is None else top)
        if before := self.pruned:
            tops = [own for own in (before.top, rule.top) if own is not None]
            rule = replace(before, min_count=max(before.min_count, rule.min_count))
            rule = replace(rule, top=min(tops, default=None))
        pruned = rule.lacking(*_spectrum_of(self.table.rows(n_rows, len(self))))
        return replace(self, table=self.table.rows(0, n_rows), pruned=pruned)

    def collocations(
        self, n: int | None = 20, *, rank_by: Association = "log_dice", min_count: int = 5
    ) -> list[Collocation]:
        """The `n` bigrams whose two tokens attract each other most, by `pmi`, `logdice` or `g2`.

        Those seen fewer than `min_count` times are not ranked, but count towards their tokens.
        """
        if self.ngram != 2:
            raise UsageError(
                f"association is measured on bigrams; count with {keyword('ngram', 2)}"
            )
        if rank_by not in get_args(Association):
            raise UsageError(f"{keyword('rank_by')} must be pmi, logdice or g2, not {rank_by!r}")
        Pruned.asked(min_count, n)
        self.require_all_rows("association")
        scores = associations(self.table, self.tokenizer.unit, _rows_from(self.table, min_count))
        rows = np.argsort(-scores["log_dice" if rank_by == "logdice" else rank_by], kind="stable")[
            :n
        ]
        nameless = self.tokenizer.unit == "ids" and self.ids is not None
        names = id_names(self.ids[rows]) if nameless else self.table.spellings.take(rows).names()  # type: ignore[index]
        columns = (column[rows].tolist() for column in (self.frequencies, *scores.values()))
        return list(map(Collocation, names, *columns))

    def spectrum(self) -> tuple[Ints, Ints]:
        """(k, the number of types seen exactly k times), by rising k."""
        return self._spectrum

    @cached_property
    def _spectrum(self) -> tuple[Ints, Ints]:
        k, types = _spectrum_of(self.table)
        whole = self.pruned.lacking(k, types) if self.pruned else None
        return (
            (np.array(whole.counts, np.int64), np.array(whole.types, np.int64))
            if whole
            else (k, types)
        )

    def growth(self, at: ArrayLike | None = None) -> tuple[Ints, Ints]:
        """(n, types among the first n tokens), exact; log-spaced unless `at` gives the n."""
        self._require_positions()
        if at is None:
            # The first np.unique imports numpy.ma, which takes as long as counting 10 MB does.
            at = sorted({*np.geomspace(1, self.n_tokens, 200).round()}) if self.n_tokens else []
        wanted = np.atleast_1d(np.asarray(at))
        if not np.all((wanted >= 0) & (wanted <= self.n_tokens) & (wanted % 1 == 0)):
            raise UsageError(f"growth is known for whole numbers from 0 to {self.n_tokens:,}")
        n = wanted.astype(np.int64)
        types = np.zeros(n.shape, np.int64)
        for batch in self.table.batches():
            # Types of one frequency are in order already, and most types have one of the lowest.
            firsts = batch.first_positions
            rest, *runs = np.split(firsts, np.flatnonzero(firsts[1:] < firsts[:-1])[-16:] + 1)
            for run in np.sort(rest), *runs:
                types += np.searchsorted(run, n)
        return n, types

    def sorted_first_positions(self) -> Iterator[Ints]:
        """All first positions in rising order, in batches of bounded size."""
        self._require_positions()
        limits = np.array([self.n_tokens])
        if self.n_types > _SORTED_POSITIONS_AT_ONCE:
            grid, seen = self.growth(np.unique(np.geomspace(1, self.n_tokens, 1 << 14).round()))
            ends = np.flatnonzero(np.diff(seen // _SORTED_POSITIONS_AT_ONCE))
            limits = np.append(grid[ends], self.n_tokens)
        # Types of equal count lie in order of position, so most batches span few positions.
        spans = [
            (batch.first_positions.min(initial=self.n_tokens), batch.first_positions.max(initial=0))
            for batch in self.table.batches()
        ]
        low = 0
        for high in limits:
            columns = (
                batch.first_positions[: None if least < high and most >= low else 0]
                for batch, (least, most) in zip(self.table.batches(), spans, strict=True)
            )
            positions = np.concatenate([p[(p >= low) & (p < high)] for p in columns])
            positions.sort()
            yield positions
            low = high


def hides_text(counts: Counts) -> bool:
    """Whether over one token in a thousand is unknown, or may be among pruned rows."""
    unknown = counts.tokenizer.unknown_id
    if counts.pruned and unknown is not None and unknown not in counts:
        return max(counts.pruned.counts, default=0) > counts.n_tokens / 1000
    return counts.n_unknown > counts.n_tokens / 1000


def bytes_per_token(counts: Counts) -> float | None:
    """None where unknown tokens may hide enough text to flatter it, since counts cannot tell."""
    if not (counts.n_tokens and counts.n_bytes) or counts.ngram > 1 or hides_text(counts):
        return None
    return counts.n_bytes / counts.n_tokens


def totals(counts: Counts) -> dict[str, Any]:
    return {
        "tokens": counts.n_tokens,
        "types": counts.n_types,
        "documents": counts.n_documents,
        "bytes": counts.n_bytes,
        "file_bytes": counts.n_file_bytes,
        **({"ngram": counts.ngram} if counts.ngram > 1 else {}),
    }


def top_types(counts: Counts, top: int) -> list[dict[str, Any]]:
    head = counts._head(top)
    first = head.first_positions.tolist() if counts.has_positions else repeat(None)
    rows = zip(counts._names(head), head.frequencies.tolist(), first, strict=False)
    found = [{"type": name, "count": count, "first_position": at} for name, count, at in rows]
    for row, ids in zip(found, () if head.ids is None else head.ids.tolist(), strict=False):
        row["id"] = ids
    return found
