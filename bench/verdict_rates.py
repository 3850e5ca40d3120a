"""How often people and imitations are called human-like, on the books that the norms never saw.

PYTHONPATH=tests python bench/verdict_rates.py FOLDER python/lexcount/laws/baselines/credits.tsv
"""

import json
import random
import sys
import tempfile
from collections import Counter, defaultdict
from pathlib import Path

import lexcount
from imitations import Chain, imitations, stretches
from lexcount.generation.analysis.calibration import split_by_author

ENGLISH = [(12, 250), (12, 500), (6, 1000), (12, 1000), (12, 2000), (12, 4000)]  # texts, words
OTHERS = [(12, 4000)]
TRIED, IMITATED = 3, 6  # outside English: one book in so many, and one in so many of those


def judgements(sets, language, path):
    """Each set of texts is one temperature of a file."""
    rows = [{"temperature": n, "text": text} for n, own in enumerate(sets.values()) for text in own]
    path.write_text("\n".join(map(json.dumps, rows)))
    (curve,) = lexcount.report_sweeps(path, language=language, threads=1).sweeps
    return {kind: point.judgement for kind, point in zip(sets, curve.temperatures, strict=True)}


def trials(shelf, language, chance):
    sizes, step = (ENGLISH, 1) if language == "en" else (OTHERS, TRIED)
    books = [(Path(path).read_text("utf-8").split(), genre) for path, genre in shelf]
    for number, (words, genre) in enumerate(books[::step]):
        imitated = language == "en" or number % IMITATED == 0
        chains = {n: Chain(words, n) for n in (1, 2, 3) if imitated}
        for count, length in sizes:
            if len(words) < count * length:
                continue
            texts = stretches(words, length, count, chance)
            sets = {f"one book of {genre}": texts}
            if imitated:
                several = chance.sample([own for own, _ in books if len(own) >= length], count)
                sets["many books"] = [stretches(own, length, 1, chance)[0] for own in several]
                sets |= imitations(texts, chains, chance)
            yield f"{count} × {length:,}", sets


def main(folder, metadata, *languages):
    outcomes, faults = defaultdict(lambda: defaultdict(Counter)), Counter()
    with tempfile.TemporaryDirectory() as scratch:
        for language, shelf in split_by_author(folder, metadata)[1].items():
            if languages and language not in languages:
                continue
            for size, sets in trials(shelf, language, random.Random(0)):
                column = size if language == "en" else f"other languages, {size}"
                for kind, found in judgements(sets, language, Path(scratch, "a.jsonl")).items():
                    outcomes[kind][column][found.outcome] += 1
                    if "book" in kind:
                        faults.update((language, size, fault) for fault in found.faults)
    columns = list({column: None for row in outcomes.values() for column in row})
    print("| Texts × words |", " | ".join(columns), "|\n|---|" + "---:|" * len(columns))
    for kind, row in outcomes.items():
        print(f"| {kind} |", " | ".join(cell(row[column]) for column in columns), "|")
    print("\nWhy people failed:", *sorted(faults.items()), sep="\n")


def cell(tally):
    unjudged = f" ({tally['not judged']} not judged)" * bool(tally["not judged"])
    return f"{tally['human-like']}/{tally.total()}{unjudged}" if tally else ""


if __name__ == "__main__":
    main(*sys.argv[1:])
