"""How often the interval of a headline number's difference covers zero, where there is none.

    python bench/exchangeable.py BOOKS

Each book's blocks are dealt at random into two samples, which are therefore exchangeable. The
exit status is 1 if a rate lies outside 90% to 99%. docs/methods.md has the method and the rates.
"""

import math
import re
from collections import defaultdict

import click
import lexcount
import numpy as np
from lexcount.data.corpus import Corpus
from lexcount.laws.law import LawOptions
from lexcount.laws.registry import LAWS
from lexcount.result import attempt
from lexcount.sources import expand

LOWEST, HIGHEST = 0.90, 0.99
ENOUGH_PAIRS = 100
BESIDE_THE_FIRST = {"heaps": ("R", "beta")}
SENTENCE_END = re.compile(r"(?<=[.!?])(?=\s)")


def blocks_of(text, words):
    """Runs of whole sentences, of about so many words."""
    blocks, size = [[]], 0
    for sentence in SENTENCE_END.split(text):
        if size >= words:
            blocks.append([])
            size = 0
        blocks[-1].append(sentence)
        size += len(sentence.split())
    return ["".join(block) for block in blocks[:-1]]


def deal(blocks, most, rng):
    """Two samples with equally many blocks, each in the book's order."""
    each = min(len(blocks) // 2, most)
    start = rng.integers(len(blocks) - 2 * each + 1)
    hands = start + rng.permutation(2 * each).reshape(2, each)
    return ["".join(blocks[i] for i in np.sort(hand)) for hand in hands]


def headlines(sample, tokenizer):
    corpus, found = Corpus.of(lexcount.read_texts([sample], tokenizer=tokenizer)), {}
    for law in LAWS:
        # Brief results have the same estimates, but Menzerath's do not name their level.
        options = LawOptions(brief=law.name != "menzerath")
        result = attempt(lambda law=law, options=options: law.measure(corpus, options))
        for index, measure in enumerate(result.measured()):
            if index == 0 or measure.name in BESIDE_THE_FIRST.get(law.name, ()):
                found[law.name, measure.name] = measure.estimate
    return found


def covers(first, second):
    """As in `compare`, the two margins add in squares."""
    widths = (one.interval.high - one.interval.low for one in (first, second))
    return abs(first.value - second.value) <= math.hypot(*widths) / 2


@click.command(help=__doc__)
@click.argument("books", type=click.Path(exists=True), nargs=-1, required=True)
@click.option("--most", default=300, help="Books, evenly spaced among those given.")
@click.option("--block", default=1000, help="Words a block.")
@click.option("--words", default=50_000, help="The most words a sample.")
@click.option("--tokenizer", default="words")
@click.option("--seed", default=0)
def main(books, most, block, words, tokenizer, seed):
    paths, rng, outcomes = expand(list(books)), np.random.default_rng(seed), defaultdict(list)
    for index in np.unique(np.linspace(0, len(paths) - 1, most).astype(int)):
        excerpts = Corpus.of(lexcount.read(paths[index])).excerpts
        if len(blocks := blocks_of("".join(excerpts), block)) < 2:
            continue
        first, second = (headlines(s, tokenizer) for s in deal(blocks, words // block, rng))
        for key, own in first.items():
            if key in second and own.interval and second[key].interval:
                outcomes[key].append(covers(own, second[key]))
    click.echo("| Law | Measure | Pairs | Covers zero |\n|---|---|---:|---:|")
    for (law, name), found in outcomes.items():
        click.echo(f"| {law} | `{name}` | {len(found):,} | {np.mean(found):.1%} |")
    rates = {key: np.mean(found) for key, found in outcomes.items() if len(found) >= ENOUGH_PAIRS}
    if not rates:
        raise click.ClickException(f"no number has the {ENOUGH_PAIRS} pairs that a rate needs")
    if missed := [" ".join(key) for key, rate in rates.items() if not LOWEST <= rate <= HIGHEST]:
        raise click.ClickException(f"outside {LOWEST:.0%} to {HIGHEST:.0%}: {', '.join(missed)}")


if __name__ == "__main__":
    main()
