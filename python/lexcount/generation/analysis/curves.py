"""One series' measures by temperature, and what they show."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import asdict, dataclass

import numpy as np
from scipy.special import stdtrit

from lexcount.generation.analysis.crossing import Crossing
from lexcount.generation.analysis.extremes import Extreme, find_extreme
from lexcount.generation.analysis.gathering import Series
from lexcount.generation.analysis.measuring import Measured
from lexcount.generation.analysis.order import KINDS, Kind
from lexcount.generation.records import INFORMATION
from lexcount.laws.baselines import Baseline
from lexcount.result import hidden
from lexcount.stats.estimates import LEVEL, Floats

_LAWS, _TEXTURES = ("R", "mape", "alpha", "beta"), ("order", "repetition")


@dataclass(frozen=True)
class Point:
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
    temperatures: list[Point]
    in_human_band: list[float]
    human_like: list[float]  # those of them where most texts neither loop nor are gibberish
    crossing: float | None  # where mean R rises to the human mean
    crossing_interval: tuple[float, float] | None
    R_peak: Extreme | None
    mape_minimum: Extreme | None
    invalid_share: float
    texts: dict[float, list[Measured]] = hidden()


def make_curve(series: Series, texts: Sequence[Measured], human: Baseline | None) -> Curve:
    groups = by_temperature(texts)
    points = [_point(temperature, group, human) for temperature, group in groups.items()]
    r, mape = ([sample(group, name) for group in groups.values()] for name in ("R", "mape"))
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


def by_temperature(texts: Sequence[Measured]) -> dict[float, list[Measured]]:
    groups = defaultdict(list)
    for text in texts:
        groups[text.record.sampling.temperature].append(text)
    return dict(sorted(groups.items()))


def sample(texts: Sequence[Measured], name: str) -> Floats:
    """A measure's values; none if half the texts or more lack it, as the rest would mislead."""
    whole = [text for text in texts if text.laws]
    if name in INFORMATION:
        values = [text.record.information.get(name) for text in whole]
    else:
        values = [getattr(text.laws if name in _LAWS else text.texture, name) for text in whole]
    known = [value for value in values if value is not None]
    return np.array(known if 2 * len(known) > len(whole) else [], float)


def _point(temperature: float, texts: Sequence[Measured], human: Baseline | None) -> Point:
    samples = {name: sample(texts, name) for name in (*_LAWS, *_TEXTURES, *INFORMATION)}
    means = {name: float(s.mean()) if len(s) else None for name, s in samples.items()}
    tally = Counter(text.texture.kind for text in texts if text.texture)
    kinds = {kind: tally[kind] for kind in KINDS}
    in_band = None
    if human and human.mape and means["R"] is not None:
        mape = means["mape"]
        in_band = means["R"] in human.R and mape is not None and mape in human.mape
    return Point(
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
    least, most = -np.inf if name == "order" else 0, 1 if name in _TEXTURES else np.inf
    return float(max(values.mean() - reach, least)), float(min(values.mean() + reach, most))


def _invalid_share(texts: Sequence[Measured]) -> float:
    total = sum(len(text.record.data) for text in texts)
    return sum(text.invalid_bytes for text in texts) / max(total, 1)
