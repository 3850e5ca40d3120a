"""The phrases that a model over-uses: against the user's texts, or against any human phrase."""

from __future__ import annotations

import json
import tempfile
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy.special import bdtrc

from lexcount.comparison.comparing import compare
from lexcount.comparison.phrases import Phrases, joined_phrases
from lexcount.counting import count_texts, read_corpus
from lexcount.data.corpus import Corpus
from lexcount.generation.analysis.texts import MeasuredText

PHRASE_WORDS = 4
_LISTED = 20
_CANDIDATES = 2000
_LEVEL = 1e-4  # some dozens of human phrases are nearly as common as the commonest


@dataclass(frozen=True)
class OverusedPhrase:
    """The numbers are those of `ngram`, the strongest piece of the phrase."""

    phrase: str
    ngram: str
    uses: int
    texts: int  # that have it; with several prompts, the prompts
    reference_uses: int | None
    significant: bool


def phrase_corpus(documents: Sequence[Sequence[str]]) -> Corpus:
    """The runs of words in documents that each have one text or more."""
    with tempfile.TemporaryDirectory(prefix="lexcount-") as folder:
        path = Path(folder, "texts.jsonl")
        with path.open("w", encoding="ascii") as file:
            file.writelines(json.dumps({"text": [*texts]}) + "\n" for texts in documents)
        return read_corpus(path, ngram=PHRASE_WORDS, documents=True)


def overused_phrases(
    texts: Sequence[MeasuredText], reference: Corpus | None, human_rate: float | None
) -> list[OverusedPhrase]:
    """`human_rate` is that of the commonest phrase in books, which serves without a reference."""
    kept = [text.record for text in texts if text.kind != "looping"]
    # Texts on one prompt share its subject, so where there are several each prompt counts once.
    several = len({record.prompt_index for record in kept}) > 1
    documents = defaultdict(list)
    for number, record in enumerate(kept):
        key = record.prompt_index if several else number
        documents[key].append(record.data.decode(errors="replace"))
    if len(documents) < 2 or not (corpus := phrase_corpus([*documents.values()])).n_tokens:
        return []
    counts, spread = corpus.counts, corpus.counts.table.document_frequencies
    assert spread is not None
    prompts = [prompt.decode(errors="replace") for prompt in {record.prompt for record in kept}]
    quoted = set(count_texts(prompts, ngram=PHRASE_WORDS).types())
    rows = np.flatnonzero(spread > 1)
    rows = rows[np.argsort(-spread[rows], kind="stable")]
    if reference and reference.n_tokens:
        listed = compare(corpus, reference, only="keywords").phrases
        if not isinstance(listed, Phrases):
            return []
        return [
            OverusedPhrase(p.phrase, p.ngram, p.counts[0], n_texts, p.counts[1], p.q <= listed.fdr)
            for p in listed.of(0)
            if p.ngram not in quoted
            and (n_texts := int(spread[counts.table.find(p.ngram.encode())])) > 1
        ][:_LISTED]
    rows = rows[: _CANDIDATES + len(quoted)]
    names = dict(zip(rows.tolist(), counts.table.spellings.take(rows).names(), strict=True))
    rows = rows[np.array([name not in quoted for name in names.values()], bool)]
    chance = -np.expm1(-(human_rate or np.inf) * corpus.document_lengths).mean()
    return [
        OverusedPhrase(
            phrase,
            names[row := int(rows[place])],
            int(counts.frequencies[row]),
            int(spread[row]),
            None,
            bool(bdtrc(spread[row] - 1, corpus.n_documents, chance) <= _LEVEL),
        )
        for place, phrase in list(joined_phrases(corpus, rows).items())[:_LISTED]
    ]
