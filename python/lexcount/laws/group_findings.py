"""What the laws of several groups come to, in words."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping
from typing import NamedTuple

from lexcount.laws.frequencies import FEWEST_TOKENS
from lexcount.laws.suite import Laws
from lexcount.result import Cell, Number, Result, Section, Table, show

_MOST_ROWS = 50
_UNEQUAL = 1.5  # times as long


class Finding(NamedTuple):
    """One law in one group, without the figures that would fill memory."""

    title: str
    explanation: str
    headline: Number | None
    verdict: str
    skipped: str

    @classmethod
    def of(cls, result: Result) -> Finding:
        section = result.section()
        headline = next(iter(section.numbers), None)
        return cls(section.title, section.explanation, headline, section.verdict, section.skipped)


def findings_by_law(groups: Mapping[str, Laws]) -> dict[str, dict[str, Finding]]:
    """By law, then by group."""
    found: dict[str, dict[str, Finding]] = defaultdict(dict)
    for name, laws in groups.items():
        for law, result in laws.results.items():
            finding = Finding.of(result)
            if laws.counts.n_tokens < FEWEST_TOKENS and not finding.skipped:
                finding = Finding(finding.title, "", None, "", f"needs {FEWEST_TOKENS} tokens")
            found[law][name] = finding
    return found


def headlines(findings: Mapping[str, Finding]) -> dict[str, dict[str, float]]:
    """Each group's first number, by its label: groups may differ in what they can measure."""
    values: dict[str, dict[str, float]] = defaultdict(dict)
    for name, finding in findings.items():
        if (number := finding.headline) and isinstance(number.value, int | float):
            values[number.label][name] = number.value
    return values


def law_section(by: str, findings: Mapping[str, Finding]) -> Section:
    measured = [finding for finding in findings.values() if not finding.skipped]
    if not measured:
        name, first = next(iter(findings.items()))
        return Section(first.title, skipped=f"{name}: {first.skipped}")
    clauses = [_span(label, values) for label, values in headlines(findings).items()][:2]
    if skipped := len(findings) - len(measured):
        clauses.append(f"skipped in {skipped:,} of {len(findings):,} groups")
    rows: list[list[Cell]] = [
        [name, f"Skipped: {finding.skipped}" if finding.skipped else finding.verdict]
        for name, finding in list(findings.items())[:_MOST_ROWS]
    ]
    title = f"The first {_MOST_ROWS} groups" * (len(findings) > _MOST_ROWS)
    return Section(
        measured[0].title,
        explanation=measured[0].explanation,
        verdict="; ".join(clauses) + ".",
        tables=[Table(title, [by, "finding"], rows, detail=True)],
    )


def _span(label: str, values: Mapping[str, float]) -> str:
    low, high = min(values, key=values.__getitem__), max(values, key=values.__getitem__)
    lowest = f"{show(values[low])} ({low})"
    if len(values) == 1:
        return f"{label}: {lowest}"
    return f"{label}: from {lowest} to {show(values[high])} ({high})"


def lengths_verdict(groups: Mapping[str, Laws]) -> str:
    lengths = [laws.counts.n_tokens for laws in groups.values()]
    if len(lengths) == 1:
        return f"There is one group, of {lengths[0]:,} tokens."
    sizes = f"The {len(lengths):,} groups hold from {min(lengths):,} to {max(lengths):,} tokens"
    caution = ", and length alone moves most measures" * (max(lengths) > _UNEQUAL * min(lengths))
    return f"{sizes}{caution}; lexcount compare tests their differences at equal length."
