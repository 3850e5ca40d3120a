"""The words, tables and figures of a report on sweeps."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import numpy as np

from lexcount.data.scores import KINDS, LOOPING_REPETITION
from lexcount.data.text import Text
from lexcount.generation.analysis.curves import NULL_MODEL, Curve, Extreme, TemperaturePoint, listed
from lexcount.generation.analysis.series import MeasuredText
from lexcount.generation.sweep.store import INFORMATION
from lexcount.laws.baselines import Baseline
from lexcount.laws.baselines.stretches import MEASURES
from lexcount.result import Cell, Figure, Line, Mark, Number, Panel, Points, Section, Span, Table

Range = tuple[float, float]

_MOST_TEMPERATURES = 6  # that colours can tell apart
_NONE = "none"


def describe_report(
    curves: Sequence[Curve], human: Baseline | None, order: Range | None, notes: Sequence[str]
) -> Section:
    ranges = {name: getattr(human, name) for name in MEASURES if getattr(human, name, None)}
    bands = {name: (band.low, band.high) for name, band in ranges.items()}
    laws = [_panel(curves, name, label, bands.get(name)) for name, label in MEASURES.items()]
    orders = [
        _panel(curves, "order", "word order (0 is shuffled)", order),
        _panel(curves, "repetition", "share of text repeated", (0, LOOPING_REPETITION)),
    ]
    if any(point.entropy is not None for curve in curves for point in curve.temperatures):
        orders += [
            _panel(curves, "entropy", "entropy of each draw, bits", None),
            _panel(curves, "model_surprisal", "surprisal to the model, bits", None),
        ]
    return Section(
        "Generated text against human text",
        explanation="R is how much vocabulary the second half of a text adds to the first; MAPE is "
        "its misfit to Zipf's law. Neither sees word order, so loops and gibberish are told apart "
        "separately.",
        numbers=[
            Number(f"human {MEASURES[name]}", band.mean, bands[name])
            for name, band in ranges.items()
        ],
        tables=[_summary(curves)] if len(curves) > 1 else [],
        figures=[
            Figure("sweep-laws", laws, f"Means with 95% intervals, for {NULL_MODEL}."),
            Figure(
                "sweep-order",
                orders,
                "Loops lie above the human bands, and gibberish below that of word order.",
            ),
        ],
        notes=notes,
        parts=[_describe_curve(curve) for curve in curves],
    )


def _panel(curves: Sequence[Curve], name: str, label: str, band: Range | None) -> Panel:
    marks: list[Mark] = [Span("y", *band, "human text")] if band else []
    for group, curve in enumerate(curves):
        points = curve.temperatures
        x = [point.temperature for point in points]
        y = np.array([getattr(point, name) for point in points], float)
        low, high = np.array([p.intervals.get(name, (np.nan, np.nan)) for p in points]).T
        marks.append(Points(x, y, curve.label, low, high, joined=True, group=group))
    return Panel(marks, "temperature", label)


def _findings(curve: Curve) -> list[Number]:
    def extreme(label: str, found: Extreme | None) -> Number:
        if found is None:
            return Number(label, _NONE)
        return Number(label, found.temperature, found.interval, NULL_MODEL, format="g")

    crossing = _NONE if curve.crossing is None else curve.crossing
    null = NULL_MODEL if curve.crossing_interval else ""
    return [
        Number("R and MAPE in band", listed(curve.in_human_band)),
        Number("and human-like", listed(curve.human_like)),
        Number("R meets human mean", crossing, curve.crossing_interval, null, format=".2f"),
        extreme("R peaks", curve.R_peak),
        extreme("MAPE is least", curve.mape_minimum),
    ]


def _summary(curves: Sequence[Curve]) -> Table:
    columns = ["sweep", *(number.label for number in _findings(curves[0]))]
    rows: list[list[Cell]] = [[curve.label, *_findings(curve)] for curve in curves]
    return Table("Temperatures at which", columns, rows)


def _describe_curve(curve: Curve) -> Section:
    def mean(point: TemperaturePoint, name: str, spec: str = ".2f") -> Number:
        return Number("", getattr(point, name), point.intervals.get(name), format=spec)

    points = curve.temperatures
    main: list[list[Cell]] = [
        [p.temperature, *(mean(p, name) for name in MEASURES), _judged(p)] for p in points
    ]
    orders = ("order", "repetition")
    kinds: list[list[Cell]] = [
        [
            p.temperature,
            p.too_short,
            *(p.kinds[kind] for kind in KINDS),
            *(mean(p, name) for name in orders),
            Number("", p.invalid_share, format=".2%"),
        ]
        for p in points
    ]
    headings = ["T", "too short", *KINDS, *orders, "invalid"]
    tables = [
        Table("By temperature", ["T", "R", "MAPE", "α", "β", "texts"], main, ["g", *[""] * 5]),
        Table("Kinds of text", headings, kinds, ["g", *[""] * 7], detail=True),
    ]
    if known := [n for n in INFORMATION if any(getattr(p, n) is not None for p in points)]:
        bits: list[list[Cell]] = [[p.temperature, *(mean(p, n) for n in known)] for p in points]
        headings = ["T", *(name.replace("_", " ") for name in known)]
        tables.append(Table("Bits a token", headings, bits, ["g", *[""] * len(known)], detail=True))
    return Section(
        curve.label,
        explanation=curve.origin,
        verdict=curve.verdict,
        figures=_example_figure(curve.texts),
        numbers=[*_findings(curve), Number("invalid bytes", curve.invalid_share, format=".3%")],
        tables=tables,
    )


def _judged(point: TemperaturePoint) -> str:
    return (
        f"{point.kinds[point.kind]}/{point.texts} {point.kind}" if point.kind else str(point.texts)
    )


def _example_figure(groups: Mapping[float, Sequence[MeasuredText]]) -> list[Figure]:
    """The curves behind R and MAPE for a typical text, unless none is long enough."""
    usable = {t: found for t, texts in groups.items() if (found := [x for x in texts if x.laws])}
    if not usable:
        return []
    chosen = np.linspace(0, len(usable) - 1, min(len(usable), _MOST_TEMPERATURES)).round()
    growth: list[Mark] = []
    histograms: list[Mark] = []
    for group, temperature in enumerate(list(usable)[int(i)] for i in chosen):
        texts = sorted(usable[temperature], key=lambda text: (text.laws and text.laws.R) or 0)
        counts, label = Text.from_ids(texts[len(texts) // 2].ranks).counts, f"T = {temperature:g}"
        k, types = counts.spectrum()
        growth.append(Line(*counts.growth(), label, role="data", group=group))
        histograms.append(Points(k, np.cumsum(types[::-1])[::-1], label, group=group))
    panels = [
        Panel(growth, "tokens read, n", "types seen, V", log="xy"),
        Panel(histograms, "count, k", "types with count ≥ k", log="xy"),
    ]
    caption = "The text of median R at each temperature shown. One that loops stops adding types."
    return [Figure("sweep-examples", panels, caption)]
