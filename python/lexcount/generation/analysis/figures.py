"""The figures of a report on sweeps."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from lexcount.data.scores import LOOPING_REPETITION
from lexcount.data.text import Text
from lexcount.generation.analysis.curves import NULL_MODEL, Curve
from lexcount.generation.analysis.judging import Standard
from lexcount.generation.analysis.norms import Range
from lexcount.generation.analysis.texts import MeasuredText
from lexcount.generation.analysis.variety import BY_TEXT
from lexcount.laws.baselines.stretches import MEASURES
from lexcount.result import Figure, Line, Mark, Panel, Points, Span

_MOST_TEMPERATURES = 6  # that colours can tell apart
_MEMORY = {
    "memory": "memory (0 is shuffled sentences)",
    "median_beta": "burstiness: median β of gaps",
    "gamma": "long-range correlation, γ",
    "taylor_alpha": "Taylor's exponent, α",
}
_VARIETY = {
    "self_bleu": "self-BLEU",
    "shared": "share of runs in other texts",
    "distinct_4": "distinct 4-grams, as a share",
}


class Cohort(NamedTuple):
    """The curves whose texts are cut to one length, and which may thus share a figure."""

    curves: Sequence[Curve]
    standard: Standard
    order: Range | None  # the human band

    def band(self, name: str) -> Range | None:
        """One that depends on the number of texts is that of the commonest number."""
        if human := getattr(self.standard.human, name, None):
            return human.low, human.high
        points = [point for curve in self.curves for point in curve.temperatures]
        bands = [p.judgement.bands[name] for p in points if name in p.judgement.bands]
        fixed = {"order": self.order, "repetition": (0, LOOPING_REPETITION)}
        return max(bands, key=bands.count, default=fixed.get(name))

    def figures(self, first: bool) -> list[Figure]:
        orders = {"order": "word order (0 is shuffled)", "repetition": "share of text repeated"}
        orders |= {"entropy": "entropy of each draw, bits"}
        orders |= {"model_surprisal": "surprisal to the model, bits"}
        every = [
            ("laws", MEASURES, f"Means with 95% intervals, for {NULL_MODEL}."),
            (
                "memory",
                _MEMORY,
                "Long-range structure. Memory leaves looping texts out, and its band is for the "
                "mean of the usual number of texts. A lower β means more bursts.",
            ),
            (
                "variety",
                _VARIETY,
                "How alike the texts of one temperature are. The bands reach from texts of many "
                "books to texts of one, for the usual number of texts.",
            ),
            (
                "order",
                orders,
                "Loops lie above the bands, and gibberish below that of word order.",
            ),
        ]
        length = self.standard.length
        suffix, opening = ("", "") if first else (f"-{length}", f"At {length:,} tokens. ")
        return [
            Figure(f"sweep-{name}{suffix}", panels, opening + caption)
            for name, labels, caption in every
            if (panels := [self._panel(*own) for own in labels.items() if self._has(own[0])])
        ]

    def _has(self, name: str) -> bool:
        return any(getattr(p, name) is not None for c in self.curves for p in c.temperatures)

    def _panel(self, name: str, label: str) -> Panel:
        meaning = "too little for a loop" if name == "repetition" else "human text"
        marks: list[Mark] = [Span("y", *band, meaning)] if (band := self.band(name)) else []
        for group, curve in enumerate(self.curves):
            points = curve.temperatures
            x = [point.temperature for point in points]
            y = np.array([getattr(point, name) for point in points], float)
            low, high = np.array([p.intervals.get(name, (np.nan, np.nan)) for p in points]).T
            marks.append(Points(x, y, curve.label, low, high, joined=True, group=group))
        every = [point for curve in self.curves for point in curve.temperatures]
        top = None
        if band and name in BY_TEXT:  # its band starts at 0, and would often fill the panel
            top = 1.2 * max(band[1], *(getattr(point, name) or 0 for point in every))
        # All panels span the same temperatures, though a measure may lack some.
        first, last = (end(point.temperature for point in every) for end in (min, max))
        margin = (last - first) / 20 or 0.1
        limits = first - margin, last + margin
        return Panel(marks, "temperature", label, x_limits=limits, y_limits=(None, top))


def typical_text(texts: Sequence[MeasuredText]) -> MeasuredText:
    """That of median R, among those that are long enough if any is."""
    measured = [text for text in texts if text.laws] or texts
    return sorted(measured, key=lambda text: text.values.get("R", 0))[len(measured) // 2]


def example_figure(groups: Mapping[float, Sequence[MeasuredText]], title: str) -> list[Figure]:
    """The curves behind R and MAPE for a typical text, unless none is long enough."""
    usable = {t: found for t, texts in groups.items() if (found := [x for x in texts if x.laws])}
    if not usable:
        return []
    chosen = np.linspace(0, len(usable) - 1, min(len(usable), _MOST_TEMPERATURES)).round()
    growth: list[Mark] = []
    histograms: list[Mark] = []
    for group, temperature in enumerate(list(usable)[int(i)] for i in chosen):
        counts, label = (
            Text.from_ids(typical_text(usable[temperature]).ranks).counts,
            f"T = {temperature:g}",
        )
        k, types = counts.spectrum()
        growth.append(Line(*counts.growth(), label, role="data", group=group))
        histograms.append(Points(k, np.cumsum(types[::-1])[::-1], label, group=group))
    panels = [
        Panel(growth, "tokens read, n", "types seen, V", log="xy", title=title),
        Panel(histograms, "count, k", "types with count ≥ k", log="xy"),
    ]
    caption = "The text of median R at each temperature shown. One that loops stops adding types."
    return [Figure("sweep-examples", panels, caption)]
