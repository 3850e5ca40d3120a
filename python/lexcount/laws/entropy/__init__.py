"""Entropy scaling: the entropy of blocks of n symbols grows as a·n^β + h·n."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple, get_args

import numpy as np

from lexcount.data.corpus import Corpus, Limit, Sample
from lexcount.data.table import Ints
from lexcount.data.text import Text
from lexcount.errors import UnsupportedError, UsageError, keyword
from lexcount.laws.entropy.blocks import (
    BlockCounts,
    BlockEntropies,
    Unit,
    block_entropies,
    corrected_entropy,
    count_blocks,
    fits_twice,
    part_to_spell,
)
from lexcount.laws.entropy.curves import INDEPENDENT, MARKOV, SCALING, Chosen, choose_curve
from lexcount.laws.law import Law, LawOptions
from lexcount.laws.reporting import curves_table
from lexcount.laws.sampling import (
    Brief,
    Tokens,
    bracketed,
    by_folds,
    direction,
    negligible,
    sample_note,
    threads_for,
    tokens_of,
)
from lexcount.parallel import current_threads, parallel_map, using_threads
from lexcount.result import (
    NORMAL_QUANTILE,
    Estimate,
    Figure,
    Interval,
    Line,
    Mark,
    Measure,
    Number,
    Panel,
    Points,
    Result,
    Section,
    hidden,
    number,
)
from lexcount.stats.estimates import Floats
from lexcount.stats.fitting import Ranking

_FEWEST_SYMBOLS = 1000
_COMPARED_BLOCK = 4
_TITLE = "Entropy scaling"
_EXPLANATION = (
    "Entropy is how many bits it takes to write something down; predictable text takes few. For "
    "blocks of n symbols it should grow as a·n^β + h·n, so that each further symbol costs less. "
    "That cost falls towards the entropy rate."
)


@dataclass(frozen=True, eq=False)
class Entropy(Result):
    """Block entropies in bits. a, β and h are of `model`, the simplest that the points allow."""

    law = "entropy"

    unit: Unit
    model: str
    a: Estimate
    beta: Estimate | None  # None for independent symbols, where a = 0
    h: Estimate
    misfit: float  # the model's largest miss of an entropy, as a share of that entropy
    rate: float  # bits a symbol: h where memory is short, else the last step, an upper bound
    rate_interval: Interval | None
    shuffled_rate: float  # the last step of `shuffled_entropy`, which may end at a shorter block
    order_gain: Estimate  # the shuffle's step less the text's, at the longest block that both have
    token_entropy: float  # of single tokens, whatever the unit
    rivals: Ranking
    n: Ints
    entropy: Floats
    error: Floats
    shuffled_entropy: Floats
    tokens: int
    sample_tokens: int = hidden()  # more than `tokens`, where only a part is spelled
    corpus_tokens: int = hidden()
    in_blocks: Estimate | None = hidden()  # H(4)/4
    steps: list[Estimate] = hidden()  # H(n) − H(n − 1), from n = 2

    @property
    def verdict(self) -> str:
        symbol, rate = self._symbol, bracketed(Estimate(self.rate, self.rate_interval))
        cost, curve = {
            INDEPENDENT.name: (f"{rate} bits", "A line through zero"),
            MARKOV.name: (f"{rate} bits after the one before it", "A straight line"),
        }.get(self.model, (f"{rate} bits after the {self.n[-1] - 1} before it", "The law"))
        gain, before = self.order_gain, self._shared_block - 1
        same = self.model != SCALING.name or self._shared_block == self.n[-1]
        that = "that" if same else f"the cost after {before}"
        if negligible(gain, max(self.rate, self.shuffled_rate)):
            order = f"shuffling the text changes {that} by under 1%"
        elif direction(gain) == 0:
            order = f"shuffling the text makes no clear difference, {bracketed(gain)}"
        else:
            order = f"shuffling the text changes {that} by {bracketed(gain, '+.2f')}"
        miss = max(self.misfit, 0.001)
        return f"A {symbol} costs {cost}; {order}. {curve} misses by up to {miss:.1%}."

    @property
    def _symbol(self) -> str:
        return self.unit.removesuffix("s")

    @property
    def _shared_block(self) -> int:
        """The size at which `order_gain` is read."""
        return max(len(self.shuffled_entropy), 2)

    def measured(self) -> list[Measure]:
        """A name ends in the size of block and the unit, since each pair is another measure."""
        symbol, shared = self._symbol, self._shared_block
        found = [
            (
                f"block_{_COMPARED_BLOCK}",
                f"bits a {symbol} in blocks of {_COMPARED_BLOCK}",
                self.in_blocks,
            ),
            (
                f"order_gain_{shared}",
                f"bits that word order saves on {symbol} {shared}",
                self.order_gain,
            ),
            *(
                (f"step_{n}", f"bits for {symbol} {n} of a block", step)
                for n, step in enumerate(self.steps, 2)
            ),
            (
                f"beta_{self.n[-1]}",
                f"β of blocks of up to {self.n[-1]} {self.unit}",
                self.beta if self.model == SCALING.name else None,
            ),
        ]
        token_entropy = Estimate(self.token_entropy, tokens=self.sample_tokens)
        return [
            *(
                Measure(f"{name}_{self.unit}", label, own, True)
                for name, label, own in found
                if own
            ),
            Measure("token_entropy", "entropy of a token, bits", token_entropy, True),
        ]

    def curves(self) -> list[Panel]:
        return _curves(self.unit, self.entropy)

    def section(self) -> Section:
        parameters = {"a": self.a, "β": self.beta, "h": self.h}
        notes = [
            *sample_note(self.tokens, self.corpus_tokens),
            f"Blocks of up to {self.n[-1]} {self.unit} recur often enough to be measured. The "
            "shuffle puts each document's tokens in random order, and keeps their spelling.",
        ]
        if self.model == SCALING.name:
            notes.append(
                "The rate is the cost of the last symbol of the longest block, and falls as a text "
                "grows. h extrapolates from these short blocks, and is no measure of the rate."
            )
        return Section(
            _TITLE,
            explanation=_EXPLANATION,
            verdict=self.verdict,
            numbers=[
                number(f"rate, bits a {self._symbol}", self.rate, self.rate_interval),
                number("saved by word order", self.order_gain.value, self.order_gain.interval),
                *(number(k, e.value, e.interval) for k, e in parameters.items() if e),
                Number("largest miss of the curve", self.misfit, format=".1%"),
                Number("entropy of a token, bits", self.token_entropy, detail=True),
            ],
            tables=[
                curves_table(
                    "Curves through H(n), weighted by its errors", self.rivals, detail=True
                )
            ],
            figures=[Figure("entropy", self._panels(), "Block entropy, and its steps.")],
            notes=notes,
        )

    def _panels(self) -> list[Panel]:
        values = self.a.value, self.beta.value if self.beta else 0.0, self.h.value
        fitted, independent = SCALING(self.n, values), self.n * self.entropy[0]
        curves = self.entropy, self.shuffled_entropy, fitted, independent

        def panel(y_label: str, text: Floats, shuffled: Floats, fit: Floats, null: Floats) -> Panel:
            marks: list[Mark] = [
                Points(self.n, text, "text"),
                Points(self.n[: len(shuffled)], shuffled, "tokens shuffled", role="control"),
                Line(self.n, fit, "a·n^β + h·n"),
                Line(self.n, null, f"independent {self.unit}", role="reference"),
            ]
            return Panel(marks, f"{self.unit} in the block, n", y_label, y_limits=(0, None))

        steps = (np.diff(curve, prepend=0) for curve in curves)
        return [panel("entropy in bits, H(n)", *curves), panel("H(n) − H(n − 1)", *steps)]


def entropy(
    text: Corpus | Text,
    *,
    unit: Unit | None = None,
    limit: Limit | None = None,
    join: bool | None = None,
    seed: int | None = None,
    threads: int | None = None,
    replicas: int | None = None,
) -> Entropy:
    """Fit the entropy of blocks of tokens, letters or UTF-8 bytes, inside documents.

    Parameters
    ----------
    text
        From `lexcount.read` or `lexcount.read_corpus`.
    unit
        "tokens", "letters" or "bytes". By default it is the first of those whose blocks recur
        often enough to fit. For a book that is letters: most of its pairs of words occur once.
    limit
        The size of the sample, drawn from across the text; 5 million tokens by default. With
        "all", every token is read, through tables on disk.
    join
        Whether the documents are parts of one text.
    seed
        Chooses the sample, its folds and the shuffle; 0 by default.
    threads
        All cores by default. They change no number.
    replicas
        Every law takes it. This one simulates nothing.

    Returns
    -------
    Entropy
        `rate` is the number to quote, and `order_gain` is what word order takes off it.

    Example
    -------
    >>> result = lexcount.entropy(lexcount.read("moby.txt"))
    >>> result.unit, round(result.rate, 2)
    ('letters', 1.67)
    """
    if unit not in (None, *get_args(Unit)):
        raise UsageError(f"{keyword('unit')} must be tokens, letters or bytes, not {unit!r}")
    corpus = Corpus.of(text, seed=seed, limit=limit, join=join)
    with using_threads(threads):
        first = _fit_first_unit(corpus, unit, controlled=True)
        shuffled_entropy, order_gain = _control(first)
    sample, unit, blocks, (model, found, rivals), _ = first
    n, tokens = np.arange(1, len(blocks.entropy) + 1), sample.n_tokens
    found = {name: replace(own, tokens=tokens) for name, own in found.items()}
    steps = [_step(sample, blocks, size) for size in n[1:]]
    rate = steps[-1] if model is SCALING else found["h"]
    fitted = model(n, [found[name].value for name in model.bounds])
    return Entropy(
        unit=unit,
        model=model.name,
        a=found.get("a", Estimate(0.0, tokens=tokens)),
        beta=found.get("beta", Estimate(0.0, tokens=tokens) if model is MARKOV else None),
        h=found["h"],
        misfit=float(np.max(abs(fitted - blocks.entropy) / np.maximum(blocks.entropy, 1e-9))),
        rate=rate.value,
        rate_interval=rate.interval,
        shuffled_rate=float(np.diff(shuffled_entropy, prepend=0)[-1]),
        order_gain=order_gain,
        token_entropy=corrected_entropy(*sample.counts.spectrum())[0],
        rivals=rivals,
        n=n,
        entropy=blocks.entropy,
        error=blocks.error,
        shuffled_entropy=shuffled_entropy,
        tokens=tokens,
        sample_tokens=sample.counts.n_tokens,
        corpus_tokens=corpus.n_tokens,
        in_blocks=_in_blocks(sample, blocks),
        steps=steps,
    )


class _Fitted(NamedTuple):
    sample: Tokens
    unit: Unit
    blocks: BlockEntropies
    curve: Chosen
    shuffled: list[BlockCounts] | None  # where they were counted beside the text's


def _fit_first_unit(corpus: Corpus, unit: Unit | None, *, controlled: bool) -> _Fitted:
    whole = tokens_of(corpus, _FEWEST_SYMBOLS)
    tried: tuple[Unit, ...] = get_args(Unit) if unit is None else (unit,)
    n_letters = None
    for chosen in tried:
        sample = whole if chosen == "tokens" else part_to_spell(corpus, whole)
        # A long text's letters nearly always serve, so a spare thread starts on their shuffle.
        spare = isinstance(sample, Sample) and (threads_for(sample) or current_threads()) > 1
        both = controlled and chosen != "tokens" and spare and fits_twice(corpus, sample)
        sizes, *control = parallel_map(
            partial(count_blocks, sample, chosen), (False, True)[: 1 + both]
        )
        n_symbols = int(sizes[0].blocks.sum()) if sizes else 0
        if len(sizes) > 1 and n_symbols >= _FEWEST_SYMBOLS and n_symbols != n_letters:
            blocks = block_entropies(sizes)
            if curve := choose_curve(blocks, sample.folds.null_model):
                return _Fitted(sample, chosen, blocks, curve, control[0] if control else None)
        n_letters = n_symbols if chosen == "letters" else None  # as many bytes are the same text
    raise UnsupportedError(
        f"too short to sample blocks of four {' or '.join(tried)}: "
        "over a tenth of them occur only once"
    )


def _control(fitted: _Fitted) -> tuple[Floats, Estimate]:
    """The shuffle's entropies, and how much more its last symbol costs than the text's."""
    sample, unit, blocks, _, sizes = fitted
    longest = len(blocks.entropy)
    sizes = (sizes or count_blocks(sample, unit, True, longest))[:longest]
    sampled = max(len(sizes), 1)
    if len(sizes) < 2:  # the text repeats itself; the shuffle's pairs still bound the gain below
        sizes = count_blocks(sample, unit, True, 2, most_unseen=1)
    if len(sizes) < 2:
        raise UnsupportedError(f"the shuffled tokens spell too few {unit}")
    control = block_entropies(sizes)
    excess = control.entropy - blocks.entropy[: len(sizes)]
    on_halves = np.diff(control.on_halves - blocks.on_halves[:, : len(sizes)])[:, -1]
    chance = control.chance[-1] + blocks.chance[len(sizes) - 1]
    return control.entropy[:sampled], _estimate(sample, excess[-1] - excess[-2], on_halves, chance)


def _step(sample: Tokens, blocks: BlockEntropies, n: int) -> Estimate:
    step = max(blocks.entropy[n - 1] - blocks.entropy[n - 2], 0.0)
    on_halves = blocks.on_halves[:, n - 1] - blocks.on_halves[:, n - 2]
    found = _estimate(sample, step, on_halves, blocks.chance[n - 1])
    return replace(found, interval=found.interval and found.interval.mapped(partial(max, 0.0)))


def _in_blocks(sample: Tokens, blocks: BlockEntropies) -> Estimate | None:
    """The rate is read at the longest block that each text allows; this compares between texts."""
    if len(blocks.entropy) < (n := _COMPARED_BLOCK):
        return None
    bits, on_halves = blocks.entropy[n - 1] / n, blocks.on_halves[:, n - 1] / n
    return _estimate(sample, bits, on_halves, blocks.chance[n - 1] / n**2)


def _estimate(sample: Tokens, value: float, on_halves: Floats, chance: float) -> Estimate:
    """With an interval from the halves, widened for the variance from chance matches."""
    found = by_folds(sample, value, on_halves)
    if found.interval is None:
        return found
    error = np.hypot((found.interval.high - value) / NORMAL_QUANTILE, np.sqrt(2 * chance))
    return replace(found, interval=Interval.around(value, error, found.interval.null_model))


def _curves(unit: Unit, entropy: Floats) -> list[Panel]:
    steps = Points(np.arange(1, len(entropy) + 1), np.diff(entropy, prepend=0), joined=True)
    return [Panel([steps], f"{unit} in the block, n", "H(n) − H(n − 1)", y_limits=(0, None))]


def _measure(corpus: Corpus, options: LawOptions) -> Result:
    if not options.brief:
        return entropy(corpus)
    sample, unit, blocks, _, _ = _fit_first_unit(corpus, None, controlled=False)
    label, bits = f"entropy a symbol in blocks of {_COMPARED_BLOCK}", _in_blocks(sample, blocks)
    measures = [Measure("bits_a_symbol", label, bits, True, True)] if bits else []
    return Brief(_TITLE, _EXPLANATION, measures, _curves(unit, blocks.entropy))


LAW = Law("entropy", _TITLE, _measure, reads_tables=True)
