"""Recurrence, correlation and Taylor's law: CPU time a token of a corpus, a book and a group."""

import time

import lexcount
import mixed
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


def test_the_mixed_corpus(figure):
    corpus = lexcount.read_corpus(mixed.shards())
    for seed, only in enumerate([*LAWS, ALL], 1):  # a new seed makes a corpus collect afresh
        seconds, (laws,) = cpu_seconds(only, [Corpus.of(corpus, seed=seed)])
        assert not any(isinstance(result, lexcount.Skipped) for result in laws.results.values())
        case = f"{only}, {corpus.n_tokens:,} words of the mixed corpus"
        figure(TITLE, case, seconds / corpus.n_tokens * 1e9, "ns a token")


def test_a_book_and_groups_of_a_thousand_words(figure):
    book = lexcount.read(reference.book_path("en-moby-dick"))
    groups = [book.stretch(start, start + 1000) for start in range(0, 200_000, 1000)]
    for law in LAWS:
        figure(TITLE, f"{law}, Moby Dick", 1e3 * cpu_seconds(law, [book] * 5)[0], "ms")
    for law in "recurrence", "taylor":  # correlation needs 2,000 tokens
        figure(TITLE, f"{law}, 1,000 words", 1e3 * cpu_seconds(law, groups)[0], "ms", at_most=2)
