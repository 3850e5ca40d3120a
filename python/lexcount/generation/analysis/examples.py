"""The curves behind R and MAPE, for a typical text at each of several temperatures."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import numpy as np

from lexcount.data.text import Text
from lexcount.generation.analysis.measuring import Measured
from lexcount.result import Figure, Line, Mark, Panel, Points

_MOST_TEMPERATURES = 6  # that colours can tell apart


def example_figure(groups: Mapping[float, Sequence[Measured]]) -> list[Figure]:
    """One figure, or none if no text is long enough."""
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
