"""Round, well-spaced ticks, labelled in Unicode: Matplotlib's math parser is slow to start."""

import math
from collections.abc import Sequence

import numpy as np
from matplotlib.ticker import Formatter, Locator, MaxNLocator

_SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")
_MOST_TICKS = 7


class LogTicks(Locator):
    """Powers of ten; on a short axis 2 and 5 as well, and on a very short one even steps."""

    def __call__(self) -> Sequence[float]:
        assert self.axis is not None
        return self.tick_values(*sorted(self.axis.get_view_interval()))

    def tick_values(self, vmin: float, vmax: float) -> Sequence[float]:
        powers = range(math.floor(math.log10(vmin)), math.ceil(math.log10(vmax)) + 1)
        stride = max(1, math.ceil((len(powers) - 2) / _MOST_TICKS))
        for steps in ((1,), (1, 3), (1, 2, 5)):
            ticks = [s * 10.0**p for p in powers if p % stride == 0 for s in steps]
            ticks = [tick for tick in ticks if vmin <= tick <= vmax]
            if len(ticks) >= 3:
                return ticks
        return [tick for tick in MaxNLocator(4).tick_values(vmin, vmax) if vmin <= tick <= vmax]

    def nonsingular(self, v0: float, v1: float) -> tuple[float, float]:
        if not 0 < v1 < math.inf:
            return 1, 10
        low = v0 if v0 > 0 else getattr(self.axis, "get_minpos", lambda: v1)()
        return (low, v1) if low < v1 else (v1 / 2, v1 * 2)


class PlainLabels(Formatter):
    """0.5 and 20,000 where those are short, and otherwise 10⁶ or 2×10⁻⁴."""

    def __call__(self, x: float, pos: int | None = None) -> str:
        return self.format_ticks([x])[0]

    def format_ticks(self, values: Sequence[float]) -> list[str]:
        sizes = np.abs(values)
        largest = sizes.max(initial=0)
        sizes[sizes < 1e-12 * largest] *= getattr(self.axis, "get_scale", str)() == "log"
        short = largest < 1e5 or (largest < 1e6 and 0 in sizes)
        short &= sizes[sizes > 0].min(initial=1) >= 0.999e-3
        return [
            "−" * bool(value < 0 < size) + (f"{size:,.6g}" if short or not size else _power(size))
            for value, size in zip(values, sizes, strict=True)
        ]


def _power(size: float) -> str:
    digits, exponent = f"{size:.4e}".split("e")
    if int(exponent) in (0, 1):
        return f"{size:g}"
    digits = digits.rstrip("0").rstrip(".")
    power = "10" + str(int(exponent)).translate(_SUPERSCRIPTS)
    return power if digits == "1" else f"{digits}×{power}"
