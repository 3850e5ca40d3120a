"""The five checks that a setting's texts must pass to be human-like, and the verdict in words."""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from statistics import median
from typing import Literal

from lexcount.data.scores import SURE_WORDS
from lexcount.errors import keyword
from lexcount.generation.analysis.norms import ALIKE, SHORTEST, Norms, Range
from lexcount.generation.analysis.texts import Setting, values_of
from lexcount.laws.baselines import Baseline
from lexcount.laws.baselines.stretches import MEASURES
from lexcount.prose import in_prose

Outcome = Literal["human-like", "not human-like", "not judged"]

CHECKS = {
    "vocabulary": "R and MAPE",
    "loops": "loops",
    "order": "word order",
    "memory": "memory",
    "variety": "variety",
}
_SURE_MAPE = 1000  # tokens, from which nearly all human text repeats enough to have a MAPE
_SURE_MEMORY = 2500  # tokens, from which a chain that copies long runs of one book fails too
_FEWEST_TEXTS = 2


@dataclass(frozen=True)
class Judgement:
    outcome: Outcome
    checks: dict[str, bool | None]  # passed, failed, or None where the check could not be made
    faults: list[str]  # why those that failed did
    bands: dict[str, Range]  # of human text, for as many texts as are here
    exceptions: dict[str, int]  # texts that are "looping", "gibberish" or "too short", if any
    # Where it is not judged: the length, or else the number of texts, with which it could be.
    needed_length: int | None
    needed_texts: int | None


@dataclass(frozen=True)
class Standard:
    """What texts of one length are held against."""

    length: int
    human: Baseline | None
    norms: Norms | None

    @property
    def least_order(self) -> float:
        return self.norms.least_order(self.length) if self.norms else math.inf

    def judge(self, setting: Setting) -> Judgement:
        bands: dict[str, Range] = {}
        # Each is None if it cannot be made, and otherwise the fault that it found, if any.
        found = {
            "vocabulary": self._vocabulary(setting, bands),
            "loops": _loops(setting),
            "order": (order := self._order(setting)),
            # So few words recur in gibberish that its memory may lie in the band by chance.
            "memory": None if order else self._memory(setting, bands),
            "variety": self._variety(setting, bands),
        }
        checks = {name: None if fault is None else not fault for name, fault in found.items()}
        faults = [fault for fault in found.values() if fault]
        outcome: Outcome = "not judged" if None in found.values() else "human-like"
        outcome = "not human-like" if faults else outcome
        needs = self._needs(setting, checks) if outcome == "not judged" else (None, None)
        kinds = Counter[str](text.kind or "too short" for text in setting.texts)
        del kinds["human-like"]
        return Judgement(outcome, checks, faults, bands, dict(kinds), *needs)

    def _vocabulary(self, setting: Setting, bands: dict[str, Range]) -> str | None:
        faults, complete = [], True
        for name in ("R", "mape"):
            values, human = values_of(setting.texts, name), getattr(self.human, name, None)
            if human:
                bands[name] = human.low, human.high
            if human and len(values):
                faults.append(_outside(MEASURES[name], float(values.mean()), bands[name]))
            elif human and _n_measured(setting) and self.length >= _SURE_MAPE:
                faults.append("too few counts for MAPE")
            else:
                complete = False
        return ", ".join(filter(None, faults)) or ("" if complete else None)

    def _order(self, setting: Setting) -> str | None:
        orders = [text.word_order for text in setting.texts if text.word_order]
        if not orders:
            return None
        # In few words, human text may have the word order of gibberish.
        if median(own.n_words for own in orders) < SURE_WORDS and self.length < _SURE_MAPE:
            sound = sum(own.kind == "human-like" for own in orders)
            return "" if 2 * sound > len(orders) else None
        kinds = Counter(text.kind for text in setting.texts if text.kind)
        # Loops and gibberish together may outnumber the rest, though neither does alone.
        others = kinds["human-like"] + kinds["looping"] * bool(_loops(setting))
        if 2 * others > kinds.total():
            return ""
        if 2 * kinds["gibberish"] >= kinds.total() > 0:
            return "gibberish"
        return "loops or gibberish" if kinds["gibberish"] else None

    def _memory(self, setting: Setting, bands: dict[str, Range]) -> str | None:
        values = values_of(setting.texts, "memory")
        if not (band := self.norms and self.norms.memory_band(self.length, len(values))):
            return None
        bands["memory"] = band
        return _outside("memory", float(values.mean()), band)

    def _variety(self, setting: Setting, bands: dict[str, Range]) -> str | None:
        if not (self.norms and setting.variety and self.length >= SHORTEST):
            return None
        alike = []
        for name, sign in ALIKE.items():
            if not (band := self.norms.variety_band(name, setting.variety_tokens)):
                return None
            bands[name] = band
            if sign * (setting.variety[name] - band[sign > 0]) > 0:
                alike.append(name)
        if alike == ["distinct_4"]:
            return "too repetitive"
        return "texts too alike" * bool(alike)

    def _needs(
        self, setting: Setting, checks: Mapping[str, bool | None]
    ) -> tuple[int | None, int | None]:
        if not (norms := self.norms):
            return None, None
        n_texts = len(values_of(setting.texts, "memory")) or len(setting.texts)
        texts = _FEWEST_TEXTS if n_texts < _FEWEST_TEXTS else None
        n_left_out = len(setting.texts) - _n_measured(setting)
        if (
            n_left_out
            and len(setting.texts) > 1
            and norms.memory_band(self.length, len(setting.texts))
        ):
            return self.length, None  # it is the texts that fall short, and not the cut
        length = norms.needed_length(max(n_texts, _FEWEST_TEXTS))
        if length and None in (checks["vocabulary"], checks["order"]):
            length = max(length, _SURE_MAPE)
        if length and (length > self.length or not _n_measured(setting)):
            return max(length, self.length), texts
        return None, texts


def _n_measured(setting: Setting) -> int:
    return sum(bool(text.laws) for text in setting.texts)


def _loops(setting: Setting) -> str | None:
    looping = sum(text.kind == "looping" for text in setting.texts)
    # A short text that does not loop is left out, and then one that does must not outvote the rest.
    return "loops" if 2 * looping >= len(setting.texts) else ""


def _outside(label: str, value: float, band: Range) -> str:
    return f"low {label}" if value < band[0] else f"high {label}" if value > band[1] else ""


def overall_outcome(judgements: Collection[Judgement]) -> Outcome:
    outcomes = {judgement.outcome for judgement in judgements}
    ranked: tuple[Outcome, ...] = "human-like", "not judged", "not human-like"
    return next(outcome for outcome in ranked if outcome in outcomes)


def listed(temperatures: Collection[float]) -> str:
    return ", ".join(f"{temperature:g}" for temperature in temperatures) or "none"


def verdict_of(judged: Mapping[float, Judgement], standard: Standard) -> str:
    """What was found, what could not be judged and why, and what no check looks at."""

    def grouped(outcome: Outcome, words: Callable[[Judgement], str]) -> dict[str, list[float]]:
        groups = defaultdict(list)
        for temperature, judgement in judged.items():
            if judgement.outcome == outcome and (said := words(judgement)):
                groups[said].append(temperature)
        return groups

    sentences = []
    if passed := [t for t, own in judged.items() if own.outcome == "human-like"]:
        untested = "Sense and truth are not tested"
        if standard.length < _SURE_MEMORY:
            untested += (
                f", and below {_SURE_MEMORY:,} tokens a patchwork of human passages may pass"
            )
        sentences.append(
            f"It writes like a person at T = {listed(passed)}, in {_and([*CHECKS.values()])}. "
            f"{untested}."
        )
        for said, temperatures in grouped("human-like", _exceptions).items():
            sentences.append(f"But at T = {listed(temperatures)}, {said}.")
    elif overall_outcome(judged.values()) == "not human-like":
        sentences.append("At no temperature tried is it human-like.")
    near = grouped("not human-like", lambda j: _and(j.faults) * bool(j.checks["vocabulary"]))
    if near and not passed:
        reasons = "; ".join(f"{faults} at T = {listed(ts)}" for faults, ts in near.items())
        sentences.append(f"Where R and MAPE are human, other checks fail: {reasons}.")
    elif all(own.checks["vocabulary"] is False for own in judged.values()):
        sentences.append("Nowhere do both R and MAPE lie in the human band.")
    for reason, temperatures in grouped("not judged", lambda j: _lacking(j, standard)).items():
        sentences.append(f"Not judged at T = {listed(temperatures)}: {reason}.")
    return " ".join(sentences)


def _exceptions(judgement: Judgement) -> str:
    counts = judgement.exceptions.items()
    return _and([f"{n:,} {'text is' if n == 1 else 'texts are'} {kind}" for kind, n in counts])


def _lacking(judgement: Judgement, standard: Standard) -> str:
    missing = _and([CHECKS[name] for name, passed in judgement.checks.items() if passed is None])
    length, texts = judgement.needed_length, judgement.needed_texts
    if length:
        advice = f"{f'{texts} ' if texts else ''}texts of {length:,} tokens"
        if standard.length < length:
            advice += f", and these are cut to {standard.length:,}"
        else:
            advice += f", to which the others are cut, or a lower {keyword('length')}"
    elif texts:
        advice = f"{texts} texts or more"
    elif standard.norms and standard.length > standard.norms.longest > 0:
        advice = f"longer human texts, or {keyword('length', standard.norms.longest)}"
    elif standard.norms and standard.human and standard.norms.memory_band(standard.length, 10**6):
        advice = "more texts in which words recur"
    else:
        advice = f"{'more ' * bool(standard.norms)}human text, from {keyword('reference')}"
    return f"testing {missing} needs {advice}"


def _and(items: Sequence[str]) -> str:
    if len(items) > 1 and any(" and " in item for item in items):
        return f"{', '.join(items[:-1])}, and {items[-1]}"
    return in_prose(items)
