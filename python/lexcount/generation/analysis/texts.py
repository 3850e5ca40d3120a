"""Tokenising texts, and measuring each at one length."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from lexcount.counting import read_texts
from lexcount.data.corpus import Corpus
from lexcount.data.scores import Kind
from lexcount.data.table import Ranks
from lexcount.data.text import Text
from lexcount.generation.analysis.memory import words_by_sentence
from lexcount.generation.analysis.order import WordOrder, ends_in_a_loop, word_order
from lexcount.generation.analysis.variety import BY_TEXT, RUN, variety
from lexcount.generation.sweep.store import INFORMATION, TextRecord
from lexcount.laws.baselines.stretches import LABELS, MEASURES, measure_stretch
from lexcount.laws.descriptors import Descriptors, describe
from lexcount.laws.registry import choose_laws
from lexcount.stats.estimates import Floats

# The measures of three laws of order, as the baselines name them.
OF_ORDER = ("median_beta", "gamma", "taylor_alpha")
_LAWS = choose_laws(["recurrence", "correlation", "taylor"])
# What a report gives for each text, and as a mean at each temperature.
MEANS = (*MEASURES, "order", "repetition", "memory", *OF_ORDER, *BY_TEXT, *INFORMATION)
NAMES = LABELS | {"self_bleu": "self-BLEU"}

_TEXTS_PER_OUTLIER = 50
_REPLACEMENT = "\ufffd".encode()


class Tokenised(NamedTuple):
    text: str
    ranks: Ranks

    def stretch(self, start: int, stop: int) -> str:
        """The characters that take up the same share of the text as these tokens."""
        first, last = (len(self.text) * at // max(len(self.ranks), 1) for at in (start, stop))
        return self.text[first:last]


def tokenise(
    texts: Sequence[str], tokenizer: str, keep_case: bool = False
) -> tuple[str, list[Tokenised]]:
    """The tokenizer's own name, and the texts, in which equal ranks are equal tokens."""
    tokens = read_texts(texts, tokenizer=tokenizer, keep_case=keep_case)
    parts = (tokens.ranks[start:stop] for start, stop in pairwise(tokens.document_offsets))
    return tokens.counts.tokenizer.name, list(map(Tokenised, texts, parts))


class ReadText(NamedTuple):
    """A text that is yet to be measured."""

    record: TextRecord
    measured: Tokenised  # with its prompt, if the report includes prompts
    own: Tokenised  # what the model wrote

    @property
    def n_tokens(self) -> int:
        return len(self.measured.ranks)


def tokenise_records(
    series: Sequence[Sequence[TextRecord]],
    tokenizer: str,
    keep_case: bool = False,
    include_prompt: bool = False,
) -> tuple[str, list[list[ReadText]]]:
    records = [record for one in series for record in one]
    name, own = tokenise([r.data.decode(errors="replace") for r in records], tokenizer, keep_case)
    measured = own
    if include_prompt:
        texts = [(r.prompt + r.data).decode(errors="replace") for r in records]
        measured = tokenise(texts, tokenizer, keep_case)[1]
    read = list(map(ReadText, records, measured, own))
    return name, [read[a:b] for a, b in pairwise(np.cumsum([0, *map(len, series)]))]


def by_temperature(texts: Sequence[ReadText]) -> dict[float, list[ReadText]]:
    groups = defaultdict(list)
    for text in texts:
        groups[text.record.sampling.temperature].append(text)
    return dict(sorted(groups.items()))


def usual_length(texts: Sequence[ReadText]) -> int:
    """The shortest text's, passing over stubs and a few outliers, which must not cut them all."""
    sizes = np.array([text.n_tokens for text in texts])
    whole = np.sort(sizes[2 * sizes >= np.median(sizes)])
    return int(whole[len(whole) // _TEXTS_PER_OUTLIER])


@dataclass(frozen=True)
class MeasuredText:
    record: TextRecord
    invalid_bytes: int
    laws: Descriptors | None  # None, like `word_order`, if the text is too short
    word_order: WordOrder | None
    ranks: Ranks
    n_tokens: int  # before the cut
    kind: Kind | None  # a text that is too short has one only if it loops
    values: dict[str, float]  # those of `MEANS` that it supports


class Setting(NamedTuple):
    """The texts of one curve at one temperature."""

    texts: list[MeasuredText]
    variety: dict[str, float]  # empty without two texts
    variety_tokens: int  # in all the texts that it rests on


def measure_setting(texts: Sequence[ReadText], length: int, least_order: float) -> Setting:
    long = {n: text for n, text in enumerate(texts) if text.n_tokens >= length}
    openings = {n: text.measured.stretch(0, length) for n, text in long.items()}
    sentences = words_by_sentence([*openings.values()])
    orders = {n: word_order(opening, least_order) for n, opening in openings.items()}
    more = {n: {"memory": own.memory()} for n, own in zip(long, sentences, strict=True)}
    # Texts that continue one prompt would share it, so variety leaves prompts out in any case.
    sizes = [len(text.own.ranks) for text in long.values()]
    means, width = {}, min([length, *sizes])
    if len(long) > 1 and width >= RUN:
        found = variety(np.array([text.own.ranks[:width] for text in long.values()]))
        means = found.means()
        for place, number in enumerate(long):
            more[number] |= {name: float(getattr(found, name)[place]) for name in BY_TEXT}
    measured = [_measure(text, length, orders.get(n), more.get(n)) for n, text in enumerate(texts)]
    return Setting(measured, means, width * len(long))


def _measure(
    text: ReadText, length: int, order: WordOrder | None, more: dict[str, float | None] | None
) -> MeasuredText:
    record, ranks, n_tokens = text.record, text.measured.ranks[:length], text.n_tokens
    # A loop may begin after the cut, and a long prompt would dilute it.
    whole = word_order(text.own.text)
    loops = whole.kind == "looping" or ends_in_a_loop(text.own.text)
    kind: Kind | None = "looping" if loops else None
    if order is None or more is None:
        return MeasuredText(record, _invalid_bytes(record), None, None, ranks, n_tokens, kind, {})
    laws, corpus = describe(ranks), Corpus.of(Text.from_ids(ranks))
    values = {name: getattr(laws, name) for name in MEASURES} | more | record.information
    values |= {"order": order.order, "repetition": whole.repetition}
    for law in _LAWS:
        values |= measure_stretch(corpus, law)
    if (kind := kind or order.kind) == "looping":
        del values["memory"]  # the words of a loop come close together, which is no memory
    known = {name: float(value) for name, value in values.items() if value is not None}
    return MeasuredText(record, _invalid_bytes(record), laws, order, ranks, n_tokens, kind, known)


def values_of(texts: Sequence[MeasuredText], name: str) -> Floats:
    """A measure's values; none if half the texts or more lack it, as the rest would mislead."""
    known = [text.values[name] for text in texts if name in text.values]
    return np.array(known if 2 * len(known) > sum(bool(text.laws) for text in texts) else [], float)


def _invalid_bytes(record: TextRecord) -> int:
    invalid = len(record.data) - len(record.data.decode(errors="ignore").encode())
    return invalid + (record.data.count(_REPLACEMENT) if record.replaced else 0)
