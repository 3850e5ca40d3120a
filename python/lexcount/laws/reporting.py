"""Tests and rankings as the numbers and tables of a section."""

from __future__ import annotations

from lexcount.result import Cell, Interval, Number, Table
from lexcount.stats.estimates import Significance
from lexcount.stats.fitting import Ranking


def p_value(label: str, test: Significance, *, detail: bool = False) -> Number:
    return Number(label, test.p_value, null=test.null_model, format=".2g", detail=detail)


def curves_table(title: str, ranking: Ranking, *, detail: bool = False) -> Table:
    """Curves fitted by χ², the best first."""
    rows: list[list[Cell]] = []
    for entry in ranking.ranked:
        fit, test = entry.fit, entry.fit.test
        chi2, p = (test.value, test.p_value) if test else (None, None)
        parameters = ", ".join(f"{round(value, 9):.3g}" for value in fit.values)
        rows.append(
            [f"{fit.model}: {fit.formula}", parameters, chi2, entry.log_likelihood_ratio, p]
        )
    rows += [[name, "no fit", None, None, None] for name in ranking.failed]
    columns = ["function", "parameters", "χ²", "ln ratio", "p"]
    return Table(title, columns, rows, ["", "", ",.1f", "+,.1f", ".2g"], detail=detail)


def against(value: float, interval: Interval | None, control: float) -> str:
    """As in "0.76 [0.74, 0.78], against 1.00", with more decimals where the interval is narrow."""
    if interval is None or (width := interval.high - interval.low) < 1e-9:
        return f"{value:.2f}, against {control:.2f}"
    spec = ".2f" if width >= 0.03 else ".3f" if width >= 0.003 else ".4f"
    ends = f"[{interval.low:{spec}}, {interval.high:{spec}}]"
    return f"{value:{spec}} {ends}, against {control:{spec}}"
