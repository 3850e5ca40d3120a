"""Norms: the memory and variety of a set of human texts, by their length and number.

The baselines of the laws are of one text, while a verdict is on all the texts of a setting.
"""

from __future__ import annotations

import json
import math
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import Any

import numpy as np
from scipy.special import ndtri

from lexcount.errors import UnsupportedError, keyword
from lexcount.laws.baselines.table import language_code

Range = tuple[float, float]

FILE = "norms.json"
SHORTEST = 500  # tokens; what a shorter text remembers is not far away
OFFSET = 0.3  # ln(memory + OFFSET) varies about as much at any level of memory
_BAND = float(ndtri(0.995))  # a verdict has five checks, so each must rarely fail a person
_POWER = float(ndtri(0.95))
_LEAST_MEMORY = 0.05  # sentences that are cut in the wrong places give up to this much
_SLACK = 0.03  # beyond the most alike sets of human texts
_STEP = 100  # tokens, to which a needed length is rounded up
# The measures of variety that are judged, and the sign of the way in which texts grow more alike.
ALIKE = {"self_bleu": 1, "shared": 1, "distinct_4": -1}


@dataclass(frozen=True)
class Norms:
    source: str  # such as "70 books in English"
    # A row a length: that length; the mean of ln(memory + OFFSET), with its deviation between books
    # and within one, and how far below it 97.5% of stretches reach; and the deviation of memory
    # where the sentences are shuffled.
    memory: list[list[float]]
    # By measure, a row for a number of tokens in all the texts: that number, and the band's ends.
    variety: dict[str, list[list[float]]]
    order: list[list[float]]  # a row a length: that length, and the order that 97.5% exceed
    phrase_rate: float  # the uses for each word of the commonest phrase, as if they came at random

    @property
    def longest(self) -> int:
        """The greatest length at which memory is known, or 0."""
        return int(self.memory[-1][0]) if self.memory else 0

    def memory_band(self, length: int, n_texts: int) -> Range | None:
        """Where the mean of so many texts by one writer lies. None if chance would hide it."""
        if not (SHORTEST <= length <= self.longest and n_texts):
            return None
        lengths, *columns = np.array(self.memory).T
        mean, between, within, below, chance = (
            float(np.interp(math.log(length), np.log(lengths), column)) for column in columns
        )
        floor = max(_BAND * chance / math.sqrt(n_texts), _LEAST_MEMORY)
        of_one = math.hypot(between, within)
        if math.exp(mean - _POWER * of_one / math.sqrt(n_texts)) - OFFSET < floor:
            return None
        of_mean = math.hypot(between, within / math.sqrt(n_texts))
        low, high = mean - below * of_mean / of_one, mean + _BAND * of_mean
        return max(math.exp(low) - OFFSET, floor), math.exp(high) - OFFSET

    def needed_length(self, n_texts: int) -> int | None:
        """The least at which the memory of so many texts can be judged."""
        lengths = range(SHORTEST, self.longest + 1, _STEP)
        return next((length for length in lengths if self.memory_band(length, n_texts)), None)

    def least_order(self, length: int) -> float:
        """Where the band of word order starts. A language that inflects repeats fewer pairs."""
        if not self.order:
            return math.inf
        lengths, lows = np.array(self.order).T
        return float(np.interp(math.log(length), np.log(lengths), lows))

    def variety_band(self, name: str, n_tokens: int) -> Range | None:
        """From the texts of many books to those of one. Past its rows, the trend goes on."""
        if len(rows := self.variety.get(name, [])) < 2:
            return None
        sizes, *ends = np.array(rows).T
        at, places = math.log(n_tokens), np.log(sizes)
        beyond = max(at - places[-1], 0) / (places[-1] - places[-2])
        low, high = (np.interp(at, places, end) + beyond * (end[-1] - end[-2]) for end in ends)
        low, high = np.clip([min(low, high) - _SLACK, max(low, high) + _SLACK], 0, 1).tolist()
        return low, high


def shipped_norms(tokenizer: str, language: str) -> Norms:
    if tokenizer not in _table():
        raise UnsupportedError(
            f"no human baseline ships for the tokenizer {tokenizer}; "
            f"give texts with {keyword('reference')}"
        )
    return Norms(**_table()[tokenizer][language_code(language)])


@cache
def _table() -> dict[str, Any]:
    table: dict[str, Any] = json.loads(files(__package__).joinpath(FILE).read_text("utf-8"))
    return table
