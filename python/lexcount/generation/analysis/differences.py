"""Whether two curves differ: rank tests between their texts at each temperature and prompt."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np
from scipy.special import chdtrc

from lexcount.generation.analysis.curves import Curve
from lexcount.generation.analysis.texts import NAMES, OF_ORDER, MeasuredText, values_of
from lexcount.stats.classes import holm
from lexcount.stats.estimates import SIGNIFICANCE, Floats

# Variety is left out: each text's depends on the others of its curve, so they cannot be dealt.
COMPARED = ("R", "mape", "order", "repetition", "memory", *OF_ORDER)
_MOST_CURVES = 8  # of which every pair is tested; more are each held against the first


@dataclass(frozen=True)
class MeasureDifference:
    difference: float  # the first curve less the second, as a mean over the temperatures
    temperatures: int  # at which both have the measure
    strongest_at: float
    p_value: float
    corrected_p: float  # by Holm's method, over all measures and pairs of the report

    @property
    def differs(self) -> bool:
        return self.corrected_p <= SIGNIFICANCE


@dataclass(frozen=True)
class CurveDifference:
    first: str
    second: str
    differs: bool | None  # None where nothing could be tested
    by_prompt: bool  # whether texts were held only against those of the same prompt
    measures: dict[str, MeasureDifference]
    verdict: str


def curve_differences(curves: Sequence[Curve]) -> list[CurveDifference]:
    pairs = list(combinations(curves, 2))
    pairs = pairs if len(curves) <= _MOST_CURVES else pairs[: len(curves) - 1]
    tested = [dict(_measures(*pair)) if pair[0].length == pair[1].length else {} for pair in pairs]
    corrected = iter(holm([own.p_value for pair in tested for own in pair.values()]).tolist())
    found, n_tests = [], sum(map(len, tested))
    for (first, second), raw in zip(pairs, tested, strict=True):
        measures = {name: replace(own, corrected_p=next(corrected)) for name, own in raw.items()}
        differing = [NAMES.get(name, name) for name, own in measures.items() if own.differs]
        differs = bool(differing) if measures else None
        if differing:
            verdict = f"They differ beyond chance in {', '.join(differing)}."
        elif measures and _least_p(first, second) * n_tests > SIGNIFICANCE:
            differs, verdict = (
                None,
                "Not tested: too few distinct texts for any difference to show.",
            )
        elif measures:
            verdict = "No difference beyond chance, which does not show that they are alike."
        elif first.length != second.length:
            verdict = "Not tested: their texts are cut to different lengths."
        else:
            verdict = "Not tested: they share no temperature with texts to measure."
        by_prompt = _share_prompts(first, second)
        found.append(
            CurveDifference(first.label, second.label, differs, by_prompt, measures, verdict)
        )
    return found


def _share_prompts(first: Curve, second: Curve) -> bool:
    """Whether there are several prompts, and most of each curve's are the other's too."""
    a, b = (
        {text.record.prompt_index for texts in curve.texts.values() for text in texts}
        for curve in (first, second)
    )
    return len(a & b) > 1 and 2 * len(a & b) > max(len(a), len(b))


def _measures(first: Curve, second: Curve) -> Iterator[tuple[str, MeasureDifference]]:
    by_prompt = _share_prompts(first, second)
    both = {t: (own, second.texts[t]) for t, own in first.texts.items() if t in second.texts}
    strata = {t: _strata(sides, by_prompt) for t, sides in both.items()}
    for name in COMPARED:
        gaps, scores = [], {}
        for temperature, sides in both.items():
            a, b = (values_of(texts, name) for texts in sides)
            if not (len(a) and len(b)):
                continue
            samples = [[_known(side, name) for side in stratum] for stratum in strata[temperature]]
            gaps.append(a.mean() - b.mean())
            scores[temperature] = rank_score(samples)
        if scores:
            strongest = max(scores, key=lambda temperature: abs(scores[temperature]))
            p = curves_p_value(np.array([*scores.values()]))
            yield name, MeasureDifference(float(np.mean(gaps)), len(gaps), strongest, p, p)


def _least_p(first: Curve, second: Curve) -> float:
    """Where every text of one lies above every text of the other."""
    scores, by_prompt = [], _share_prompts(first, second)
    for temperature in first.texts.keys() & second.texts.keys():
        strata = _strata([first.texts[temperature], second.texts[temperature]], by_prompt)
        sizes = [[len(_known(side, "R")) for side in stratum] for stratum in strata]
        scores.append(
            rank_score([np.split(-np.arange(a + b, dtype=np.float64), [a]) for a, b in sizes])
        )
    return curves_p_value(np.array([score for score in scores if score] or [0.0]))


def _strata(
    sides: Sequence[Sequence[MeasuredText]], by_prompt: bool
) -> list[tuple[list[MeasuredText], list[MeasuredText]]]:
    strata = defaultdict[int, tuple[list[MeasuredText], list[MeasuredText]]](lambda: ([], []))
    for side, texts in enumerate(sides):
        # Copies, as greedy sampling writes them, are one piece of evidence.
        for text in {text.record.data: text for text in texts}.values():
            strata[text.record.prompt_index * by_prompt][side].append(text)
    return [*strata.values()]


def _known(texts: Sequence[MeasuredText], name: str) -> Floats:
    return np.array([text.values[name] for text in texts if name in text.values], float)


def rank_score(strata: Sequence[Sequence[Floats]]) -> float:
    """Wilcoxon's rank sum of the first samples as a z-score, over van Elteren's strata."""
    excess = variance = 0.0
    for first, second in strata:
        if len(first) and len(second):
            n, ordered = len(first) + len(second), np.sort(values := np.append(first, second))
            ranks = ordered.searchsorted(values) + ordered.searchsorted(values, "right") - n
            centred = ranks / (n + 1)
            excess += centred[: len(first)].sum()
            variance += len(first) * len(second) / (n - 1) * np.mean(centred**2)
    return float(excess / np.sqrt(variance)) if variance else 0.0


def curves_p_value(scores: Floats) -> float:
    """One test finds a shift at all temperatures, and one a change of shape. The better counts."""
    shift = chdtrc(1, scores.sum() ** 2 / len(scores))
    shape = chdtrc(len(scores), scores @ scores)
    return float(np.clip(min(shift, shape) * min(len(scores), 2), 1e-300, 1))
