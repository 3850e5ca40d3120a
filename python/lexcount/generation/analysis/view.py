"""The words, tables and figures of a report on sweeps."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from lexcount.generation.analysis.curves import Curve, Point
from lexcount.generation.analysis.examples import example_figure
from lexcount.generation.analysis.extremes import Extreme
from lexcount.generation.analysis.order import KINDS, LOOPING_REPETITION
from lexcount.generation.records import INFORMATION
from lexcount.laws.baselines import Baseline
from lexcount.laws.baselines.lookup import MEASURES
from lexcount.result import Cell, Figure, Mark, Number, Panel, Points, Section, Span, Table

Range = tuple[float, float]

_TEXTS = "independent texts"
_NONE = "none"


def describe_report(
    curves: Sequence[Curve], human: Baseline | None, order: Range | None, notes: Sequence[str]
) -> Section:
    ranges = {name: getattr(human, name) for name in MEASURES if getattr(human, name, None)}
    bands = {name: (band.low, band.high) for name, band in ranges.items()}
    laws = [_panel(curves, name, label, bands.get(name)) for name, label in MEASURES.items()]
    textures = [
        _panel(curves, "order", "word order (0 is shuffled)", order),
        _panel(curves, "repetition", "share of text repeated", (0, LOOPING_REPETITION)),
    ]
    if any(point.entropy is not None for curve in curves for point in curve.temperatures):
        textures += [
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
            Figure("sweep-laws", laws, f"Means with 95% intervals, for {_TEXTS}."),
            Figure(
                "sweep-order",
                textures,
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
        return Number(label, found.temperature, found.interval, _TEXTS, format="g")

    crossing = _NONE if curve.crossing is None else curve.crossing
    null = _TEXTS if curve.crossing_interval else ""
    return [
        Number("R and MAPE in band", _listed(curve.in_human_band)),
        Number("and human-like", _listed(curve.human_like)),
        Number("R meets human mean", crossing, curve.crossing_interval, null, format=".2f"),
        extreme("R peaks", curve.R_peak),
        extreme("MAPE is least", curve.mape_minimum),
    ]


def _summary(curves: Sequence[Curve]) -> Table:
    columns = ["sweep", *(number.label for number in _findings(curves[0]))]
    rows: list[list[Cell]] = [[curve.label, *_findings(curve)] for curve in curves]
    return Table("Temperatures at which", columns, rows)


def _describe_curve(curve: Curve) -> Section:
    def mean(point: Point, name: str, spec: str = ".2f") -> Number:
        return Number("", getattr(point, name), point.intervals.get(name), format=spec)

    points = curve.temperatures
    main: list[list[Cell]] = [
        [p.temperature, *(mean(p, name) for name in MEASURES), _judged(p)] for p in points
    ]
    textures = ("order", "repetition")
    kinds: list[list[Cell]] = [
        [
            p.temperature,
            p.too_short,
            *(p.kinds[kind] for kind in KINDS),
            *(mean(p, name) for name in textures),
            Number("", p.invalid_share, format=".2%"),
        ]
        for p in points
    ]
    headings = ["T", "too short", *KINDS, *textures, "invalid"]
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
        verdict=_verdict(curve),
        figures=example_figure(curve.texts),
        numbers=[*_findings(curve), Number("invalid bytes", curve.invalid_share, format=".3%")],
        tables=tables,
    )


def _judged(point: Point) -> str:
    return (
        f"{point.kinds[point.kind]}/{point.texts} {point.kind}" if point.kind else str(point.texts)
    )


def _verdict(curve: Curve) -> str:
    if all(point.in_human_band is None for point in curve.temperatures):
        return "Without a human band for both R and MAPE, no temperature can be called human-like."
    if curve.human_like:
        return f"It writes like a person, by these measures, at T = {_listed(curve.human_like)}."
    if curve.in_human_band:
        return (
            f"R and MAPE are human at T = {_listed(curve.in_human_band)}, but most texts there "
            "loop or are gibberish."
        )
    return "At no temperature tried do both R and MAPE lie in the human band."


def _listed(temperatures: Sequence[float]) -> str:
    return ", ".join(f"{temperature:g}" for temperature in temperatures) or _NONE
