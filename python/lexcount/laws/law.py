"""What a law is to the suite and to `compare`, and what a user may choose of the laws."""

from __future__ import annotations

import os
import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from lexcount.data.corpus import Corpus
from lexcount.data.counts import Counts
from lexcount.data.passages import PassageCollector
from lexcount.data.text import Text
from lexcount.errors import InputError, UsageError, keyword
from lexcount.result import Result

File = str | os.PathLike[str]

_LONGEST_SPAN = 10
STREAMING_LAW_BYTES = 22  # a token of the sample, which such a law reads for tests and baselines


@dataclass(frozen=True)
class LawOptions:
    """Where an option is None, each law has its own default."""

    replicas: int | None = None  # of each simulation
    brief: bool = False  # only the measures and curves that `compare` shows are wanted
    language: str | None = None  # of the human baseline
    genre: str | None = None  # of that baseline
    reference: Sequence[Text] | None = None  # or the texts that make it
    word: str | int | None = None  # for recurrence and correlation
    letter: str | None = None  # for correlation
    window: int | None = None  # for Taylor's law
    longest_window: int | None = None  # for correlation, where groups must share it
    span: int = 1  # for the network
    by_sentences: bool = False  # this and the rest are for Menzerath's law
    lexicon: File | None = None
    hyphenation: File | None = None
    wordnet: File | None = None
    lexicon_encoding: str | None = None

    def __post_init__(self) -> None:
        """A slip is refused now, not after a long count."""
        one_letter(self.letter)
        check_window(self.window)
        check_span(self.span)
        for path in filter(None, (self.lexicon, self.hyphenation, self.wordnet)):
            if not os.path.exists(path):
                raise InputError(f"cannot read {path}: No such file or directory")


class Extent(NamedTuple):
    """The size and the types of one of several groups that are measured alike."""

    tokens: int
    document: int  # half of the tokens are in documents at least this long
    counts: Counts

    @classmethod
    def of(cls, corpus: Corpus, cut_to: int | None) -> Extent:
        tokens = min(corpus.n_tokens, cut_to or corpus.n_tokens)
        lengths = np.sort(corpus.document_lengths)
        middle = lengths[np.searchsorted(np.cumsum(lengths), corpus.n_tokens / 2)] if tokens else 0
        return cls(tokens, min(int(middle), tokens), corpus.counts)


@dataclass(frozen=True)
class Law:
    """A law is its collectors, a fit and a description, which its `Result` holds."""

    name: str  # the key in JSON, and for `only`
    title: str
    measure: Callable[[Corpus, LawOptions], Result]
    # What `measure` will collect. The suite fills those of all the laws in one reading.
    collectors: Callable[[Corpus, LawOptions], Sequence[PassageCollector]] = lambda *_: ()
    # Options under which all of several groups get the same windows.
    alike: Callable[[Sequence[Extent], LawOptions], LawOptions] = lambda _, options: options
    bytes_a_sampled_token: int = 54  # at its peak on one thread, with the sample itself
    reads_tables: bool = False  # in place of the sample, where the limit is "all"


def one_letter(letter: str | None) -> str | None:
    """The letter as the word tokenizer spells it."""
    if letter is not None and len(letter := unicodedata.normalize("NFC", str(letter).lower())) != 1:
        raise UsageError(f"{keyword('letter')} must be one character")
    return letter


def check_window(window: int | None) -> None:
    if window is not None and not (isinstance(window, int | np.integer) and window >= 2):
        raise UsageError(f"{keyword('window')} must be a whole number of tokens, at least 2")


def check_span(span: int) -> None:
    if not (isinstance(span, int | np.integer) and 1 <= span <= _LONGEST_SPAN):
        raise UsageError(f"{keyword('span')} must be from 1 to {_LONGEST_SPAN} tokens")
