"""`vocabulary`: how well each of some tokenizers suits a text, and how it uses its ids."""

from __future__ import annotations

import os
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from lexcount.backends import backend
from lexcount.comparison.efficiency import Economy, loss_sentence
from lexcount.comparison.losses import Losses, characters_tokenizer
from lexcount.counting.options import BytesRead, Names, Path, with_shared_keywords
from lexcount.counting.several import count_with_each
from lexcount.data.counts import Counts
from lexcount.data.groups import Labelled
from lexcount.data.table import Strings
from lexcount.errors import InputError, UsageError, keyword
from lexcount.result import (
    Bars,
    Estimate,
    EstimateRow,
    Figure,
    Panel,
    Result,
    Section,
    Table,
    hidden,
)
from lexcount.sources import Sources
from lexcount.tokenizers import Tokenizer, load_tokenizer

if TYPE_CHECKING:
    import pyarrow as pa

RENYI_ORDER = 2.5  # which best predicted the quality of translation in Zouhar et al. (2023)
RARE_BELOW = 10
MOST_TOKENIZERS = 50

_BYTE_TOKEN = re.compile(rb"<0x[0-9A-Fa-f]{2}>")
_TERMINAL_ROWS = 40
_GROUPS_DRAWN = 12
_GROUPS_NAMED = 3
# The measures of the table: their fields, headings and formats.
_SHOWN = (
    ("bytes_per_token", "bytes a token", ".2f"),
    ("tokens_per_word", "tokens a word", ".2f"),
    ("unknown_share", "unknown", ".2%"),
    ("byte_fallback_share", "byte fallback", ".2%"),
    ("renyi_efficiency", "Rényi", ".3f"),
    ("vocabulary_size", "ids", ""),
    ("unused", "unused", ""),
    ("rare", "rare", ""),
    ("ids_for_99", "for 99%", ""),
    ("ids_for_999", "for 99.9%", ""),
)


@dataclass(frozen=True)
class Usage:
    """One tokenizer on one group, or on the whole source. What does not apply is None."""

    tokenizer: str
    group: str | None
    tokens: int
    bytes: int
    words: int | None
    bytes_per_token: float | None  # with a token charged for each lost byte, as is the next
    tokens_per_word: float | None
    unknown_share: float | None  # of the tokens
    lost_share: float | None  # of the bytes
    byte_fallback_share: float | None  # of the tokens: those that are not whole characters
    renyi_entropy: float | None  # in bits
    renyi_efficiency: float | None
    vocabulary_size: int
    unused: int
    rare: int  # ids that occur, but fewer than ten times
    ids_for_99: int  # the fewest ids that cover 99% of the tokens
    ids_for_999: int

    @classmethod
    def of(
        cls,
        economy: Economy,
        group: str | None,
        counts: Counts,
        words: int | None,
        is_fallback: NDArray[np.bool_],
    ) -> Usage:
        n, frequencies, size = counts.n_tokens, counts.frequencies, len(is_fallback)
        fallback = entropy = efficiency = None
        if n:
            fallback = int(frequencies[is_fallback[counts.ids]].sum()) / n
            entropy = abs(float(np.log2(np.sum((frequencies / n) ** RENYI_ORDER))))
            entropy /= RENYI_ORDER - 1
            efficiency = entropy / float(np.log2(size)) if size > 1 else None
        covered = np.append(0, np.cumsum(frequencies))
        most, nearly_all = np.searchsorted(covered, [n - n // 100, n - n // 1000]).tolist()
        return cls(
            tokenizer=economy.name,
            group=group,
            tokens=n,
            bytes=counts.n_bytes,
            words=words,
            bytes_per_token=economy.bytes_per_token,
            tokens_per_word=economy.tokens_per_word,
            unknown_share=economy.unknown_share,
            lost_share=economy.lost_share,
            byte_fallback_share=fallback,
            renyi_entropy=entropy,
            renyi_efficiency=efficiency,
            vocabulary_size=size,
            unused=size - counts.n_types,
            rare=int(np.count_nonzero(frequencies < RARE_BELOW)),
            ids_for_99=most,
            ids_for_999=nearly_all,
        )


@dataclass(frozen=True)
class Vocabulary(Result):
    """How well each tokenizer suits each group of a source, and how it uses its ids."""

    law = "vocabulary"

    rows: tuple[Usage, ...]  # by group, and then by tokenizer
    unused_in_all: dict[str, int]  # by tokenizer: the ids that no group uses
    folds_white_space: tuple[str, ...]  # the tokenizers that lose line breaks and indentation
    notes: tuple[str, ...]
    counts: dict[str, Labelled] = hidden()  # by tokenizer, and then by group or None
    spellings: dict[str, Strings] = hidden()

    def ids_table(self) -> pa.Table:
        """Every id with its count, zeros included, for each tokenizer and group."""
        return backend("storage.arrow").ids_table(self.counts, self.spellings)

    def save_ids(self, path: str | os.PathLike[str]) -> None:
        """Write `ids_table()`, which need not fit in memory, as .parquet, .jsonl, .csv or .tsv."""
        backend("storage.saving").save_ids(self.counts, self.spellings, path)

    def estimate_rows(self) -> Iterator[EstimateRow]:
        for row in self.rows:
            values = asdict(row)
            labels = {"group": row.group} if row.group is not None else {}
            labels["tokenizer"] = row.tokenizer
            for name in (*(name for name, _, _ in _SHOWN), "lost_share", "renyi_entropy"):
                if values[name] is not None:
                    estimate = Estimate(values[name], tokens=row.tokens)
                    yield EstimateRow(self.law, name, estimate, labels)

    @property
    def verdict(self) -> str:
        return " ".join(filter(None, [self._ranking(), *self._losses()]))

    def _ranking(self) -> str:
        measured = [row for row in self.rows if row.bytes_per_token]
        if not measured:
            return " ".join(
                f"{name} leaves {n:,} ids unused." for name, n in self.unused_in_all.items()
            )
        sizes, charged = Counter[str](), dict.fromkeys((row.tokenizer for row in measured), 0.0)
        best_of: dict[str | None, Usage] = {}
        for row in measured:
            sizes[row.tokenizer] += row.bytes
            charged[row.tokenizer] += row.bytes / (row.bytes_per_token or 1)
            rival = best_of.setdefault(row.group, row)
            if (row.bytes_per_token or 0) > (rival.bytes_per_token or 0):
                best_of[row.group] = row
        ratios = {name: sizes[name] / tokens for name, tokens in charged.items()}
        best, *others = sorted(ratios, key=lambda name: -ratios[name])
        whole = " of all groups together" * (len(best_of) > 1)
        if not others:
            return (
                f"{best} spells the text{whole} at {ratios[best]:.2f} bytes a token, and leaves "
                f"{self.unused_in_all[best]:,} of its {measured[0].vocabulary_size:,} ids unused."
            )
        found = (
            f"{best} spells the text{whole} most briefly, at {ratios[best]:.2f} bytes a token; "
            f"next is {others[0]}, at {ratios[others[0]]:.2f}."
        )
        for name in others:
            if won := [str(group) for group, row in best_of.items() if row.tokenizer == name]:
                more = f" and {len(won) - _GROUPS_NAMED:,} more" * (len(won) > _GROUPS_NAMED)
                found += f" {name} is the briefest for {', '.join(won[:_GROUPS_NAMED])}{more}."
        return found

    def _losses(self) -> Iterator[str]:
        for name in self.counts:
            own = (row for row in self.rows if row.tokenizer == name)
            worst = max(own, key=lambda row: row.lost_share or row.unknown_share or 0)
            text = "the text" if worst.group is None else worst.group
            yield loss_sentence(name, text, worst.lost_share, worst.unknown_share)

    def section(self) -> Section:
        grouped = self.rows[0].group is not None
        fields = [("group", "group", "")] * grouped + [("tokenizer", "tokenizer", ""), *_SHOWN]
        if any(row.lost_share for row in self.rows):
            fields.insert(grouped + 4, ("lost_share", "bytes lost", ".2%"))
        names, headings, formats = zip(*fields, strict=True)
        rows = [[getattr(row, name) for name in names] for row in self.rows]
        shown = _TERMINAL_ROWS - _TERMINAL_ROWS % len(self.counts) or len(self.counts)
        notes = []
        if any(row.lost_share for row in self.rows):
            notes.append("Bytes a token and tokens a word charge one token for each lost byte.")
        if folding := ", ".join(self.folds_white_space):
            notes.append(f"These keep no line breaks or indentation, and go uncharged: {folding}.")
        if grouped:
            unused = ", ".join(f"{n:,} of {name}" for name, n in self.unused_in_all.items())
            notes.append(f"Ids that no group uses: {unused}.")
        return Section(
            "Vocabulary",
            explanation="More bytes a token means a shorter sequence for the same text. Rényi "
            "efficiency is 1 where all ids are equally common. A rare id occurs fewer than "
            f"{RARE_BELOW} times, and the last columns say how many ids cover most of the tokens.",
            verdict=self.verdict,
            tables=[Table("", headings, rows, formats, terminal_rows=shown, finding=True)],
            figures=self._figures(),
            notes=[*notes, *self.notes],
        )

    def _figures(self) -> list[Figure]:
        drawn = self.rows[: _GROUPS_DRAWN * len(self.counts)]
        panels = []
        for field, heading, _ in _SHOWN[:2]:
            bars = []
            for number, name in enumerate(self.counts):
                own = [row for row in drawn if row.tokenizer == name and getattr(row, field)]
                labels, values = (
                    [row.group or name for row in own],
                    [getattr(r, field) for r in own],
                )
                if own:
                    bars.append(Bars(labels, values, name if own[0].group else "", group=number))
            panels += [Panel(bars, heading, "")] if bars else []
        return [Figure("vocabulary", panels)] if panels else []


@with_shared_keywords
def vocabulary(
    sources: Sources,
    *,
    tokenizer: object,
    field: Names | None = None,
    where: Names | None = None,
    by: Names | None = None,
    format: str | None = None,
    ids: bool = False,
    dtype: DTypeLike | None = None,
    encoding: str | None = None,
    errors: str = "strict",
    raw: bool = False,
    strip_gutenberg: bool | None = None,
    metadata: Path | None = None,
    threads: int | None = None,
    memory: int | str | None = None,
    spill_dir: Path | None = None,
    progress: BytesRead | None = None,
) -> Vocabulary:
    """Measure how well models' tokenizers suit a text, from one reading of it.

    Parameters
    ----------
    tokenizer
        A model's tokenizer, as `load_tokenizer` takes it, or a list of them.
    strip_gutenberg
        Drop Project Gutenberg's header and licence, as is done by default.

    Returns
    -------
    Vocabulary
        Its `rows` have the figures of each group and tokenizer, and `ids_table()` every id's count.

    Examples
    --------
    >>> result = lexcount.vocabulary("crawl/", tokenizer=["tekken", "o200k_base"], by="language")
    >>> result.verdict, result.rows[0].bytes_per_token
    """
    options = dict(locals())
    is_text = not ids and dtype is None
    options["strip_gutenberg"] = is_text if strip_gutenberg is None else strip_gutenberg
    models = _models(tokenizer if isinstance(tokenizer, list | tuple) else [tokenizer], is_text)
    if format == "counts":
        raise UsageError("a frequency list cannot be tokenised; give the text itself")
    losses = {name: Losses(model) for name, model in models.items()}
    lossy = [name for name in models if is_text and losses[name].possible]
    rules = [load_tokenizer("words")] * is_text + [characters_tokenizer()] * bool(lossy)
    found, notes = count_with_each(sources, [*models.values(), *rules], options)
    counts = dict(zip(models, found, strict=False))
    if not any(own.n_tokens or own.n_bytes for own in found[0].values()):
        raise InputError("the sources hold no text to tokenise")

    spellings = {name: own.spellings or Strings.empty(0) for name, own in models.items()}
    used = {name: _used(counts[name], len(own.offsets) - 1) for name, own in spellings.items()}
    fallbacks = {name: _fallbacks(own, used[name]) for name, own in spellings.items()}
    rows = []
    for group in found[0]:
        words = found[len(models)][group].n_tokens if is_text else None
        for name, own in ((name, counts[name][group]) for name in models):
            lost = 0 if is_text else None
            if name in lossy:
                lost = losses[name].in_text(own, found[-1][group])
            economy = Economy.of(name, own, words, lost)
            rows.append(Usage.of(economy, group, own, words, fallbacks[name]))
    unused = {name: int(np.count_nonzero(~own)) for name, own in used.items()}
    folding = tuple(name for name in lossy if losses[name].folds_white_space)
    return Vocabulary(tuple(rows), unused, folding, notes.sentences(), counts, spellings)


def _models(given: Sequence[Any], is_text: bool) -> dict[str, Tokenizer]:
    """By names that differ."""
    if not 0 < len(given) <= MOST_TOKENIZERS or any(own is None for own in given):
        raise UsageError(f"give {keyword('tokenizer')} from 1 to {MOST_TOKENIZERS} models")
    if len(given) > 1 and not is_text:
        raise UsageError("token ids come from one tokenizer; give that one alone")
    models: dict[str, Tokenizer] = {}
    for model in map(load_tokenizer, given):
        if model.spellings is None:
            raise UsageError(
                f"{model.info.name} has no vocabulary of ids; "
                f"give a model's tokenizer, such as {keyword('tokenizer', 'tekken')}"
            )
        name = model.info.name
        while name in models:
            name += "′"
        models[name] = model
    return models


def _used(groups: Labelled, size: int) -> NDArray[np.bool_]:
    used = np.zeros(size, bool)
    for counts in groups.values():
        used[counts.ids] = True
    return used


def _fallbacks(spellings: Strings, used: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """Which used ids are raw bytes: SentencePiece's <0x41>, or parts of characters."""
    found = np.zeros_like(used)
    found[used] = [
        len(own.decode(errors="ignore").encode()) < len(own) or bool(_BYTE_TOKEN.fullmatch(own))
        for own in spellings.take(np.flatnonzero(used)).to_list()
    ]
    return found
