"""Choosing the length to which each curve's texts are cut."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from lexcount.generation.analysis.norms import Norms
from lexcount.generation.analysis.texts import ReadText, by_temperature, usual_length


def choose_lengths(series: Sequence[Sequence[ReadText]], norms: Norms | None) -> list[int]:
    """One length for all, unless that would cost a curve a verdict that it has alone."""
    own = [_Lengths(texts, norms) for texts in series]
    lengths, sharing = [0] * len(own), list[int]()
    for number in sorted(range(len(own)), key=lambda number: -own[number].best):
        length = own[number].best
        if not all(own[other].can_spare(length) for other in sharing):
            sharing = []
        sharing.append(number)
        for other in sharing:
            lengths[other] = max(length, 2)
    return lengths


class _Lengths:
    def __init__(self, texts: Sequence[ReadText], norms: Norms | None) -> None:
        self._norms = norms
        self._sizes = [
            np.array([t.n_tokens for t in own]) for own in by_temperature(texts).values()
        ]
        # Up to a quarter of the texts are passed over, if the rest can then be judged.
        sizes, usual = np.sort(np.concatenate(self._sizes)), usual_length(texts)
        longer = sizes[: len(sizes) // 4 + 1]
        longer = longer[longer > usual][:: len(longer) // 50 + 1].tolist()
        self.best = usual if self._n_judged(usual) else max([usual, *longer], key=self._n_judged)

    def can_spare(self, length: int) -> bool:
        """Whether a cut to `length` loses no verdict. Without one, it must keep half."""
        if judged := self._n_judged(self.best):
            return self._n_judged(length) >= judged
        return 2 * length >= self.best

    def _n_judged(self, length: int) -> int:
        """The temperatures at which enough texts are so long."""
        if not self._norms:
            return 0
        counts = (int(np.count_nonzero(sizes >= length)) for sizes in self._sizes)
        return sum(n > 1 and bool(self._norms.memory_band(length, n)) for n in counts)
