"""The laws that read a sample: CPU time on a corpus, a book and a group, and memory."""

import re
import sys
import time
from pathlib import Path

import lexcount
import mixed
import pytest
import reference
from lexcount import Corpus
from lexcount.result import attempt

TITLE = "Entropy, information content, the network and Menzerath's law"
SECONDS = {"entropy": 1.2, "information": 1.2, "network": 1.5, "menzerath": 0.7}


def cpu_seconds(law, corpora):
    """The mean time, less that of drawing the samples, which these laws share."""
    assert all(corpus.sample for corpus in corpora)
    measure, started = getattr(lexcount, law), time.process_time()
    results = [attempt(lambda corpus=corpus: measure(corpus, threads=1)) for corpus in corpora]
    return (time.process_time() - started) / len(corpora), results


def megabytes(field):
    return int(re.search(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[1]) / 1024


@pytest.fixture(scope="module")
def book():
    text = lexcount.read(reference.book_path("en-moby-dick"))
    lexcount.measure_laws(text, only=list(SECONDS))  # loads the libraries and the dictionary
    return text


@pytest.fixture(scope="module")
def shards():
    return lexcount.read_corpus(mixed.shards(100))


@pytest.mark.parametrize("law", SECONDS)
def test_a_full_sample(figure, book, shards, law):
    seconds, (result,) = cpu_seconds(law, [shards])
    assert len(shards.sample.text) == 5_000_000 and not isinstance(result, lexcount.Skipped)
    if sys.platform == "linux":
        Path("/proc/self/clear_refs").write_text("5")  # resets this process's peak
        before = megabytes("VmRSS")
        assert getattr(lexcount, law)(shards).to_dict() == result.to_dict()
        figure(TITLE, f"{law}, memory added", megabytes("VmHWM") - before, "MB", at_most=250)
    figure(TITLE, f"{law}, 5 million tokens", seconds, "s", at_most=SECONDS[law])


@pytest.mark.parametrize("law", SECONDS)
def test_a_book_and_groups_of_a_thousand_words(figure, book, law):
    figure(TITLE, f"{law}, Moby Dick", 1e3 * cpu_seconds(law, [Corpus.of(book)] * 3)[0], "ms")
    groups = [Corpus.of(book.stretch(start, start + 1000)) for start in range(0, 200_000, 1000)]
    figure(TITLE, f"{law}, 1,000 words", 1e3 * cpu_seconds(law, groups)[0], "ms", at_most=2)
