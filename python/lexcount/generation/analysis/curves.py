"""One series' measures by temperature, and what they show."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import asdict, dataclass

import numpy as np
from scipy.special import stdtr, stdtrit

from lexcount.data.scores import KINDS, Kind
from lexcount.generation.analysis.crossing import Crossing
from lexcount.generation.analysis.series import MeasuredText, Series
from lexcount.generation.sweep.store import INFORMATION
from lexcount.laws.baselines import Baseline
from lexcount.result import hidden
from lexcount.stats.estimates import LEVEL, SIGNIFICANCE, Floats

NULL_MODEL = "independent texts"
_LAWS, _ORDERS = ("R", "mape", "alpha", "beta"), ("order", "repetition")
MEANS = (*_LAWS, *_ORDERS, *INFORMATION)  # what a report gives at each temperature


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
    entropy: float | None
    surprisal: float | None
    model_entropy: float | None
    model_surprisal: float | None
    intervals: dict[str, tuple[float, float]]  # of the means, for independent texts
    invalid_share: float  # of the bytes
    kinds: dict[Kind, int]
    kind: Kind | None  # the commonest
    in_human_band: bool | None  # both R and MAPE


@dataclass(frozen=True)
class Curve:
    label: str
    origin: str
    sampler: dict[str, float]
    temperatures: list[TemperaturePoint]
    in_human_band: list[float]
    human_like: list[float]  # those of them where most texts neither loop nor are gibberish
    crossing: float | None  # where mean R rises to the human mean
    crossing_interval: tuple[float, float] | None
    R_peak: Extreme | None
    mape_minimum: Extreme | None
    invalid_share: float
    texts: dict[float, list[MeasuredText]] = hidden()

    @property
    def verdict(self) -> str:
        if all(point.in_human_band is None for point in self.temperatures):
            return (
                "Without a human band for both R and MAPE, no temperature can be called human-like."
            )
        if self.human_like:
            return f"It writes like a person, by these measures, at T = {listed(self.human_like)}."
        if self.in_human_band:
            return (
                f"R and MAPE are human at T = {listed(self.in_human_band)}, but most texts there "
                "loop or are gibberish."
            )
        return "At no temperature tried do both R and MAPE lie in the human band."


def listed(temperatures: Sequence[float]) -> str:
    return ", ".join(f"{temperature:g}" for temperature in temperatures) or "none"


def make_curve(series: Series, texts: Sequence[MeasuredText], human: Baseline | None) -> Curve:
    groups = by_temperature(texts)
    points = [_point(temperature, group, human) for temperature, group in groups.items()]
    r, mape = ([values_of(group, name) for group in groups.values()] for name in ("R", "mape"))
    known = {t: values for t, values in zip(groups, r, strict=True) if len(values)}
    crossing = Crossing([*known], [*known.values()], human.R.mean) if human and known else None
    in_band = [point for point in points if point.in_human_band]
    return Curve(
        label=series.label,
        origin=series.origin,
        sampler={k: v for k, v in asdict(series.filters).items() if k != "temperature"},
        temperatures=points,
        in_human_band=[point.temperature for point in in_band],
        human_like=[p.temperature for p in in_band if 2 * p.kinds["human-like"] > p.texts],
        crossing=crossing.temperature() if crossing else None,
        crossing_interval=crossing.interval() if crossing else None,
        R_peak=find_extreme([*groups], r, 1),
        mape_minimum=find_extreme([*groups], mape, -1),
        texts=groups,
        invalid_share=_invalid_share(texts),
    )


def by_temperature(texts: Sequence[MeasuredText]) -> dict[float, list[MeasuredText]]:
    groups = defaultdict(list)
    for text in texts:
        groups[text.record.sampling.temperature].append(text)
    return dict(sorted(groups.items()))


def values_of(texts: Sequence[MeasuredText], name: str) -> Floats:
    """A measure's values; none if half the texts or more lack it, as the rest would mislead."""
    whole = [text for text in texts if text.laws]
    if name in INFORMATION:
        values = [text.record.information.get(name) for text in whole]
    else:
        values = [getattr(text.laws if name in _LAWS else text.word_order, name) for text in whole]
    known = [value for value in values if value is not None]
    return np.array(known if 2 * len(known) > len(whole) else [], float)


def _point(
    temperature: float, texts: Sequence[MeasuredText], human: Baseline | None
) -> TemperaturePoint:
    samples = {name: values_of(texts, name) for name in MEANS}
    means = {name: float(s.mean()) if len(s) else None for name, s in samples.items()}
    tally = Counter(text.word_order.kind for text in texts if text.word_order)
    kinds = {kind: tally[kind] for kind in KINDS}
    in_band = None
    if human and human.mape and means["R"] is not None:
        mape = means["mape"]
        in_band = means["R"] in human.R and mape is not None and mape in human.mape
    return TemperaturePoint(
        temperature=temperature,
        texts=tally.total(),
        too_short=len(texts) - tally.total(),
        **means,
        intervals={name: _interval(s, name) for name, s in samples.items() if len(s) > 1},
        invalid_share=_invalid_share(texts),
        kinds=kinds,
        # A tie goes against "human-like".
        kind=max(KINDS, key=lambda k: (kinds[k], k != "human-like"))
        if any(kinds.values())
        else None,
        in_human_band=in_band,
    )


def _interval(values: Floats, name: str) -> tuple[float, float]:
    reach = stdtrit(len(values) - 1, (1 + LEVEL) / 2) * values.std(ddof=1) / np.sqrt(len(values))
    least, most = -np.inf if name == "order" else 0, 1 if name in _ORDERS else np.inf
    return float(max(values.mean() - reach, least)), float(min(values.mean() + reach, most))


def _invalid_share(texts: Sequence[MeasuredText]) -> float:
    total = sum(len(text.record.data) for text in texts)
    return sum(text.invalid_bytes for text in texts) / max(total, 1)
