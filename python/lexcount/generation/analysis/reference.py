"""The human text that a report holds curves against: the shipped tables, or the user's own."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from itertools import pairwise

from lexcount.counting import read, read_texts
from lexcount.data.corpus import Corpus
from lexcount.data.text import Text
from lexcount.errors import UnsupportedError
from lexcount.generation.analysis.calibration import measure_norms
from lexcount.generation.analysis.norms import SHORTEST, Norms, shipped_norms
from lexcount.generation.analysis.phrases import phrase_corpus
from lexcount.generation.analysis.series import Source
from lexcount.generation.analysis.texts import tokenise
from lexcount.laws.baselines import Baseline, human_baseline
from lexcount.prose import counted

_LOSSLESS = "tekken"  # its tokens spell the text, so that one reading serves every measure


class HumanText:
    """The shipped tables of one language."""

    phrases: Corpus | None = None

    def __init__(self, tokenizer: str, language: str) -> None:
        self._tokenizer, self._language = tokenizer, language
        self._books: list[Text] | None = None
        self.norms: Norms | None = None
        with suppress(UnsupportedError):  # `baseline` gives the reason
            self.norms = shipped_norms(tokenizer, language)

    def baseline(self, length: int) -> Baseline:
        return human_baseline(
            length, tokenizer=self._tokenizer, language=self._language, reference=self._books
        )


class OwnText(HumanText):
    """The user's own. `longest` is the most tokens that it will be asked about."""

    def __init__(
        self,
        sources: Source | Sequence[Source],
        encoding: str | None,
        tokenizer: str,
        keep_case: bool,
        longest: int,
    ) -> None:
        self._tokenizer, self._language = tokenizer, "all"
        files = read(sources, by="file", tokenizer=_LOSSLESS, encoding=encoding).values()
        by_file = [_documents(text) for text in files]
        self._books = [read_texts(own, tokenizer=tokenizer, keep_case=keep_case) for own in by_file]
        # A change of document would pass for memory, so documents stay apart unless they are as
        # short as paragraphs.
        texts = []
        for documents, book in zip(by_file, self._books, strict=True):
            sizes = book.document_offsets[1:] - book.document_offsets[:-1]
            whole = 2 * sizes[sizes >= SHORTEST].sum() >= len(book)
            texts += documents if whole else ["\n\n".join(documents)]
        source = counted(len(texts), "reference text")
        self.norms = measure_norms(tokenise(texts, tokenizer, keep_case)[1], source, longest)
        self.phrases = phrase_corpus([[document] for own in by_file for document in own])


def _documents(text: Text) -> list[str]:
    spellings = text.counts.table.spellings
    parts = (spellings.take(text.ranks[a:b]) for a, b in pairwise(text.document_offsets))
    return [part.trimmed().data.tobytes().decode(errors="replace") for part in parts]
