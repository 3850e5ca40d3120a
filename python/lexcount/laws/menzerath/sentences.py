"""Sentences measured in words, and their words in characters. This needs no lexicon."""

from __future__ import annotations

import re
import zlib
from functools import cached_property

import numpy as np
from icu4py.breakers import SentenceBreaker

from lexcount import _core
from lexcount.counting import read_texts
from lexcount.data.corpus import Corpus, Folds
from lexcount.data.passages import FOLDS, mixed
from lexcount.data.table import Ints, Ranks
from lexcount.data.text import Text
from lexcount.errors import UnsupportedError
from lexcount.laws.menzerath.curves import FEWEST_POINTS, MeanSizes
from lexcount.laws.sampling import too_short
from lexcount.stats.blocks import halves
from lexcount.stats.estimates import Floats

_FEWEST_SENTENCES = 20  # for a point
_LENGTH_BINS = np.unique((1.3 ** np.arange(21)).round())  # longer runs are lists, not sentences
_PARAGRAPH_BREAK = re.compile(r"\n\s*\n")
# Unicode's rules serve every script; the locale only keeps "Mr." from ending a sentence.
_LOCALE = "en@ss=standard"


def split_sentences(text: str) -> list[str]:
    return list(SentenceBreaker(_flowing(text), _LOCALE))


class Sentences:
    """The sentences of a corpus's excerpts, in an order that depends on their content alone."""

    def __init__(self, corpus: Corpus) -> None:
        excerpts = corpus.excerpts
        hashes = np.array([zlib.crc32(excerpt.encode()) for excerpt in excerpts], np.uint64)
        keys = mixed(hashes, corpus.seed % (1 << 63))
        order = np.argsort(keys, kind="stable")
        # Copies of a document are shuffled each in its own way.
        self._keys = mixed(keys[order], np.arange(len(keys)))
        flowing = [_flowing(excerpts[i]) + "\u2029" for i in order.tolist()]
        self._raw = list(SentenceBreaker("".join(flowing), _LOCALE))
        self._firsts = np.searchsorted(_offsets(self._raw), _offsets(flowing))
        self._whole_documents = len(excerpts) == corpus.n_documents

    def __len__(self) -> int:
        return len(self._raw)

    @cached_property
    def words(self) -> Text:
        """With each sentence a document."""
        return read_texts(self._raw)

    def word_sizes(self, *, shuffled: bool = False) -> MeanSizes:
        """Mean characters a word, by words a sentence. The shuffle stays inside each excerpt."""
        if len(self) < (least := FEWEST_POINTS * _FEWEST_SENTENCES):
            raise UnsupportedError(f"needs at least {least} sentences; found {len(self)}")
        ranks, excerpts = self.words.ranks, self.words.document_offsets[self._firsts]
        if shuffled:
            ranks = _core.shuffle_within(ranks, excerpts, self._keys)
        characters, offsets = self._characters_before(ranks), np.unique(self.words.document_offsets)
        words, letters = np.diff(offsets), np.diff(characters[offsets])
        n_sentences = np.diff(np.searchsorted(offsets, excerpts))
        size, levelled = letters / words, None
        if np.count_nonzero(n_sentences) > 1:
            # Languages and sources differ in both lengths, which is no law of their sentences. So a
            # sentence is set against the rest of its own document, and moved to the common level.
            if 2 * n_sentences[n_sentences > 1].sum() < len(words):
                raise too_short("mostly hold one sentence each")
            own_words = np.repeat(np.diff(excerpts), n_sentences) - words
            own_letters = np.repeat(np.diff(characters[excerpts]), n_sentences) - letters
            kept = own_words > 0
            size = size[kept] - own_letters[kept] / own_words[kept] + characters[-1] / len(ranks)
            words, n_sentences = words[kept], n_sentences[n_sentences > 1]
            levelled = letters[kept]
        return _by_length(words, size, Folds.of(n_sentences, self._whole_documents), levelled)

    def _characters_before(self, ranks: Ranks) -> Ints:
        data, offsets = self.words.counts.table.spellings
        by_type = np.diff(np.append(0, np.cumsum(data[: offsets[-1]] & 0xC0 != 0x80))[offsets])
        return np.append(0, np.cumsum(by_type[ranks]))


def _flowing(raw: str) -> str:
    """A blank line ends a sentence, and a single line break does not."""
    return _PARAGRAPH_BREAK.sub("\u2029", raw).replace("\n", " ").replace("\r", " ")


def _offsets(strings: list[str]) -> Ints:
    return np.append(0, np.cumsum(np.fromiter(map(len, strings), np.int64)))


def _by_length(words: Ints, size: Floats, folds: Folds, letters: Ints | None) -> MeanSizes:
    """`letters` are each sentence's, if the sizes were moved to the common level that they make."""
    fold = np.repeat(np.arange(FOLDS), np.diff(folds.edges))
    cells = (np.searchsorted(_LENGTH_BINS, words, "right") - 1) * FOLDS + fold
    counts, lengths, sizes, squares = (
        np.bincount(cells, weights, len(_LENGTH_BINS) * FOLDS).reshape(-1, FOLDS)[:-1]
        for weights in (None, words, size, size**2)
    )
    n = counts.sum(axis=1)
    with np.errstate(all="ignore"):
        x, y = lengths.sum(axis=1) / n, sizes.sum(axis=1) / n
        between = ((sizes - counts * y[:, None]) ** 2).sum(axis=1) * FOLDS / (FOLDS - 1)
        # Correlation only widens the error, and the estimate from few folds is noisy.
        error = np.sqrt(np.maximum(between, squares.sum(axis=1) - n * y**2)) / n
        on_halves = y + halves() @ (sizes - counts * y[:, None]).T / (n / 2)
    if letters is not None:
        excess = np.bincount(fold, letters - words * (letters.sum() / words.sum()), FOLDS)
        on_halves += (halves() @ excess / (words.sum() / 2))[:, None]
    kept = (n >= _FEWEST_SENTENCES) & (error > 1e-6) & (y > 0)
    return MeanSizes(
        x[kept],
        y[kept],
        error[kept],
        n[kept].astype(np.int64),
        folds.null_model,
        on_halves[:, kept],
    )
