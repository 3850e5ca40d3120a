"""One series' measures by temperature, and what they show."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass

import numpy as np
from scipy.special import stdtr

from lexcount.data.scores import KINDS, Kind
from lexcount.generation.analysis.crossing import Crossing
from lexcount.generation.analysis.judging import (
    Judgement,
    Outcome,
    Standard,
    overall_outcome,
    verdict_of,
)
from lexcount.generation.analysis.phrases import OverusedPhrase
from lexcount.generation.analysis.series import Series
from lexcount.generation.analysis.texts import MEANS, MeasuredText, Setting, values_of
from lexcount.generation.analysis.variety import BY_TEXT, DISTINCT
from lexcount.laws.baselines import Baseline
from lexcount.result import hidden
from lexcount.stats.classes import mean_interval
from lexcount.stats.estimates import LEVEL, SIGNIFICANCE, Floats

NULL_MODEL = "independent texts"
_SIGNED, _SHARES = ("order", "memory"), ("order", "repetition")


@dataclass(frozen=True)
class Extreme:
    temperature: float
    value: float
    interval: tuple[float, float]  # spans the temperatures that may be the true one


def find_extreme(
    temperatures: Sequence[float], samples: Sequence[Floats], sign: int
) -> Extreme | None:
    """The highest mean (`sign` 1) or lowest (-1), if the curve surely falls away on both sides."""
    kept = [(t, sign * s) for t, s in zip(temperatures, samples, strict=True) if len(s) > 1]
    if len(kept) < 3:
        return None
    places, values = np.array([t for t, _ in kept]), [s for _, s in kept]
    top = int(np.argmax([sample.mean() for sample in values]))
    # The top was picked for being high, so allow for every pair that might have been compared.
    level = SIGNIFICANCE / (len(kept) * (len(kept) - 1) / 2)
    for side in (values[:top], values[top + 1 :]):
        if not any(_chance_of_gap(values[top], other) <= level for other in side):
            return None
    # A single peak cannot lie at or beyond a temperature that is surely lower than this one.
    doubt = (1 - LEVEL) / (len(kept) - 1)
    lower = [i for i, other in enumerate(values) if _chance_of_gap(values[top], other) <= doubt]
    low = places[max(i for i in lower if i < top) + 1]
    high = places[min(i for i in lower if i > top) - 1]
    return Extreme(float(places[top]), float(sign * values[top].mean()), (float(low), float(high)))


def _chance_of_gap(higher: Floats, lower: Floats) -> float:
    """Welch's one-sided test, which stays defined for a sample without spread."""
    gap = higher.mean() - lower.mean()
    sizes = np.array([len(higher), len(lower)])
    variances = np.array([higher.var(ddof=1), lower.var(ddof=1)]) / sizes + 1e-18
    freedom = variances.sum() ** 2 / (variances**2 / (sizes - 1)).sum()
    return float(stdtr(freedom, -gap / np.sqrt(variances.sum())))


@dataclass(frozen=True)
class TemperaturePoint:
    """Means over the texts of one temperature. One that most of them cannot support is None."""

    temperature: float
    texts: int
    too_short: int  # left out
    R: float | None
    mape: float | None
    alpha: float | None
    beta: float | None
    order: float | None
    repetition: float | None
    memory: float | None
    median_beta: float | None  # of recurrence, which is lower where words come in bursts
    gamma: float | None  # of long-range correlation
    taylor_alpha: float | None
    self_bleu: float | None
    shared: float | None
    distinct_1: float | None
    distinct_2: float | None
    distinct_3: float | None
    distinct_4: float | None
    entropy: float | None
    surprisal: float | None
    model_entropy: float | None
    model_surprisal: float | None
    intervals: dict[str, tuple[float, float]]  # of the means, for independent texts
    invalid_share: float  # of the bytes
    kinds: dict[Kind, int]
    kind: Kind | None  # the commonest
    in_human_band: bool | None  # both R and MAPE
    judgement: Judgement


@dataclass(frozen=True)
class Curve:
    label: str
    origin: str
    sampler: dict[str, float]
    other_settings: dict[str, str]  # of imported rows, for samplers that a sweep has no axis for
    prompts: int
    length: int  # to which its texts are cut
    human: Baseline | None  # at that length
    temperatures: list[TemperaturePoint]
    outcome: Outcome
    in_human_band: list[float]
    human_memory: list[float]
    human_like: list[float]  # those that pass every check
    not_judged: list[float]  # those that fail no check, but could not be given them all
    needed_length: int | None  # at which they could
    verdict: str
    crossing: float | None  # where mean R rises to the human mean
    crossing_interval: tuple[float, float] | None
    R_peak: Extreme | None
    mape_minimum: Extreme | None
    invalid_share: float
    phrases: list[OverusedPhrase]
    texts: dict[float, list[MeasuredText]] = hidden()


def make_curve(
    series: Series,
    settings: Mapping[float, Setting],
    standard: Standard,
    phrases: list[OverusedPhrase],
) -> Curve:
    groups, human = {t: setting.texts for t, setting in settings.items()}, standard.human
    points = [_point(temperature, setting, standard) for temperature, setting in settings.items()]
    r, mape = ([values_of(group, name) for group in groups.values()] for name in ("R", "mape"))
    known = {t: values for t, values in zip(groups, r, strict=True) if len(values)}
    crossing = Crossing([*known], [*known.values()], human.R.mean) if human and known else None
    judged = {point.temperature: point.judgement for point in points}
    return Curve(
        label=series.label,
        origin=series.origin,
        sampler={k: v for k, v in asdict(series.filters).items() if k != "temperature"},
        other_settings=series.other_settings,
        prompts=len({record.prompt_index for record in series.records}),
        length=standard.length,
        human=human,
        temperatures=points,
        outcome=overall_outcome(judged.values()),
        in_human_band=[point.temperature for point in points if point.in_human_band],
        human_memory=[t for t, own in judged.items() if own.checks["memory"]],
        human_like=[t for t, own in judged.items() if own.outcome == "human-like"],
        not_judged=[t for t, own in judged.items() if own.outcome == "not judged"],
        needed_length=max((own.needed_length or 0 for own in judged.values()), default=0) or None,
        verdict=verdict_of(judged, standard),
        crossing=crossing.temperature() if crossing else None,
        crossing_interval=crossing.interval() if crossing else None,
        R_peak=find_extreme([*groups], r, 1),
        mape_minimum=find_extreme([*groups], mape, -1),
        invalid_share=_invalid_share([text for group in groups.values() for text in group]),
        phrases=phrases,
        texts=groups,
    )


def _point(temperature: float, setting: Setting, standard: Standard) -> TemperaturePoint:
    texts = setting.texts
    samples = {name: values_of(texts, name) for name in MEANS}
    means = {name: float(s.mean()) if len(s) else None for name, s in samples.items()}
    tally, n_measured = Counter(text.kind for text in texts), sum(bool(t.laws) for t in texts)
    kinds = {kind: tally[kind] for kind in KINDS}
    judgement = standard.judge(setting)
    # Each text's variety depends on all the others, so their spread gives no interval.
    spread = {name: s for name, s in samples.items() if len(s) > 1 and name not in BY_TEXT}
    return TemperaturePoint(
        temperature=temperature,
        texts=n_measured,
        too_short=len(texts) - n_measured,
        **means,
        **{name: setting.variety.get(name) for name in DISTINCT},
        intervals={name: _interval(values, name) for name, values in spread.items()},
        invalid_share=_invalid_share(texts),
        kinds=kinds,
        # A tie goes against "human-like".
        kind=max(KINDS, key=lambda k: (kinds[k], k != "human-like"))
        if any(kinds.values())
        else None,
        in_human_band=judgement.checks["vocabulary"],
        judgement=judgement,
    )


def _interval(values: Floats, name: str) -> tuple[float, float]:
    found = mean_interval(values, NULL_MODEL)
    assert found is not None
    least, most = -np.inf if name in _SIGNED else 0.0, 1.0 if name in _SHARES else np.inf
    return max(found.low, least), min(found.high, most)


def _invalid_share(texts: Sequence[MeasuredText]) -> float:
    total = sum(len(text.record.data) for text in texts)
    return sum(text.invalid_bytes for text in texts) / max(total, 1)
