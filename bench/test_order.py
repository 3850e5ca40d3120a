"""Recurrence, correlation and Taylor's law: CPU time a token of a corpus, a book and a group."""

import time
from dataclasses import replace

import lexcount
import numpy as np
import pytest
import reference
from lexcount.data.corpus import Corpus
from lexcount.laws.law import LawOptions
from lexcount.laws.registry import choose_laws
from lexcount.laws.suite import run_laws
from lexcount.parallel import using_threads

TITLE = "Recurrence, correlation and Taylor's law, CPU time"
LAWS = ["recurrence", "correlation", "taylor"]
ALL = ",".join(LAWS)


def cpu_seconds(only, texts):
    """The time of each text, less that of finding its documents' keys, which all laws share."""
    corpora = [Corpus.of(text) for text in texts]
    assert all(corpus.folds for corpus in corpora)
    started = time.process_time()
    with using_threads(1):
        results = [run_laws(choose_laws(only), corpus, LawOptions()) for corpus in corpora]
    return (time.process_time() - started) / len(texts), results


@pytest.mark.corpora("european")
def test_a_corpus_of_short_and_long_documents(figure, corpus):
    """Documents have a median of 300 words, and one in 300 is as long as a novel."""
    text = lexcount.read(corpus.path, limit=30_000_000)
    rng = np.random.default_rng(0)
    lengths = rng.lognormal(5.7, 1.1, len(text) // 100).astype(int) + 1
    lengths[::300] = 80_000
    ends = np.cumsum(lengths)
    text = replace(text, document_offsets=np.r_[0, ends[ends < len(text)], len(text)])
    for only in *LAWS, ALL:
        seconds, (laws,) = cpu_seconds(only, [text])
        assert not any(isinstance(result, lexcount.Skipped) for result in laws.results.values())
        case = f"{only}, {len(text):,} words of {corpus.label}"
        figure(TITLE, case, seconds / len(text) * 1e9, "ns a token")


def test_a_book_and_groups_of_a_thousand_words(figure):
    book = lexcount.read(reference.book_path("en-moby-dick"))
    groups = [book.stretch(start, start + 1000) for start in range(0, 200_000, 1000)]
    for law in LAWS:
        figure(TITLE, f"{law}, Moby Dick", 1e3 * cpu_seconds(law, [book] * 5)[0], "ms")
    for law in "recurrence", "taylor":  # correlation needs 2,000 tokens
        figure(TITLE, f"{law}, 1,000 words", 1e3 * cpu_seconds(law, groups)[0], "ms", at_most=2)
