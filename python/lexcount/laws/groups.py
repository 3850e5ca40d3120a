"""The laws of several groups, such as the books of a folder: one table, and the papers' tables."""

from __future__ import annotations

import math
import os
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import Any

import numpy as np

from lexcount.data.counts import totals
from lexcount.errors import keyword
from lexcount.laws.classes import BY_TOKEN, Classes, Column, Columns, compare_classes
from lexcount.laws.descriptors import Descriptors
from lexcount.laws.registry import LAWS
from lexcount.laws.suite import Laws
from lexcount.laws.zipf import Zipf
from lexcount.result import (
    Cell,
    Estimate,
    EstimateRow,
    Figure,
    Line,
    Measure,
    Panel,
    Result,
    Section,
    Skipped,
    Table,
    hidden,
    plain,
    show,
)

_OVERLAID = 8  # groups in a figure; more cannot be told apart
_VERDICTS_SHOWN = 50
_UNEQUAL = 1.1  # times as long
_IN_SUMMARY = ("zipf", "heaps", "recurrence", "taylor")
_OWN_COLUMNS = ("group", "law", "measure", "value", "low", "high", "null_model", "tokens")
_TITLES = {law.name: law.title for law in LAWS}
# What `describe` gives under Tekken: (law, name in the table, its field, label).
_BY_TOKEN = [
    ("zipf", "cumulative", "alpha", "cumulative slope"),
    ("heaps", "beta_no_prefactor", "beta_no_prefactor", "β, no prefactor"),
]


@dataclass(frozen=True)
class LawsByGroup(Result):
    """`groups[name]` is one group's laws, and `classes[column]` compares a column's classes."""

    by: str
    groups: dict[str, Laws]
    descriptors: dict[str, dict[str, Descriptors]]  # by tokenizer, then by group
    metadata: dict[str, dict[str, str]]  # by column, then by group
    seconds: float
    equal_length: int | None = None  # the tokens that each group was cut to
    notes: tuple[str, ...] = hidden(default=())

    def __getitem__(self, group: str) -> Laws:
        return self.groups[group]

    @cached_property
    def fields(self) -> dict[str, dict[str, str]]:
        """The metadata's columns that sort the groups into classes, such as author and language."""
        return {c: own for c, own in self.metadata.items() if len(set(own.values())) < len(own)}

    @cached_property
    def classes(self) -> dict[str, Classes]:
        fields = {name: own for name, own in self.fields.items() if len(set(own.values())) > 1}
        seed = next(iter(self.groups.values())).seed
        return compare_classes(self._columns, fields, not self._unequal, seed) if fields else {}

    @property
    def verdict(self) -> str:
        lines = [f"{_TITLES[law]}: {self._finding(law)}" for law in self._laws]
        lines += [own.verdict for own in self.classes.values()]
        return "\n".join([self._lengths_verdict(), *lines])

    def estimate_rows(self) -> Iterator[EstimateRow]:
        columns = {f"{c}_metadata" if c in _OWN_COLUMNS else c: v for c, v in self.metadata.items()}
        for group in self.groups:
            labels = {"group": group} | {name: own.get(group) for name, own in columns.items()}
            for law, measure in self._measured(group):
                yield EstimateRow(law, measure.name, measure.estimate, labels)

    def to_dict(self) -> dict[str, Any]:
        values = self.to_lazy_dict()
        return values | {"groups": list(values["groups"])}

    def to_lazy_dict(self) -> dict[str, Any]:
        groups = (
            {
                "group": name,
                **laws.to_dict(),
                "by_tokenizer": plain({t: own.get(name) for t, own in self.descriptors.items()}),
            }
            for name, laws in self.groups.items()
        )
        each = [totals(laws.counts) for laws in self.groups.values()]
        return {
            **{key: sum(own[key] for own in each) for key in ("tokens", "documents", "bytes")},
            "seconds": self.seconds,
            "equal_length": self.equal_length,
            "notes": list(self._notes),
            "verdict": self.verdict,
            "groups": groups,
            "classes": plain(self.classes),
            "averages": {field: self.averages(field) for field in self.fields},
        }

    def averages(self, field: str) -> dict[str, dict[str, dict[str, dict[str, Any]]]]:
        """The mean and sd of the token paper's exponents: by class, measure and tokenizer."""
        members = defaultdict(list)
        for group, value in self.fields[field].items():
            members[value].append(group)

        def summary(
            measure: str, found: dict[str, Descriptors], groups: list[str]
        ) -> dict[str, Any]:
            values = [v for g in groups if (v := getattr(found.get(g), measure, None)) is not None]
            sd = float(np.std(values, ddof=1)) if len(values) > 1 else None
            return {"n": len(values), "mean": float(np.mean(values)) if values else None, "sd": sd}

        return {
            value: {
                measure: {
                    t: summary(measure, found, groups) for t, found in self.descriptors.items()
                }
                for measure in ("alpha", "beta_no_prefactor")
            }
            for value, groups in sorted(members.items())
        }

    def section(self) -> Section:
        tables = [self._summary(), self._estimators(), self._by_tokenizer(), *self._averages()]
        parts = [*map(self._law_section, self._laws), *(c.section() for c in self.classes.values())]
        return Section(
            f"The laws of language, by {self.by}",
            explanation="Each group is measured as a text of its own, with the same windows.",
            verdict=self._lengths_verdict(),
            tables=[table for table in tables if table.rows],
            figures=[self._figure()],
            notes=self._notes,
            parts=parts,
        )

    @property
    def _laws(self) -> list[str]:
        return list(next(iter(self.groups.values())).results)

    @property
    def _notes(self) -> tuple[str, ...]:
        own = (note for laws in self.groups.values() for note in laws.notes)
        return (*dict.fromkeys(own), *self.notes)

    def _measured(self, group: str) -> Iterator[tuple[str, Measure]]:
        laws = self.groups[group]
        by_token = (
            self.descriptors.get("tekken", {}).get(group) if len(self.descriptors) > 1 else None
        )
        for law, result in laws.results.items():
            for measure in result.measured():
                yield law, measure
            for own_law, name, field, label in _BY_TOKEN:
                if by_token and own_law == law and (value := getattr(by_token, field)) is not None:
                    estimate = Estimate(value, None, by_token.n_tokens)
                    yield law, Measure(name + BY_TOKEN, f"{label}, by Tekken token", estimate, True)

    @cached_property
    def _columns(self) -> Columns:
        columns: dict[tuple[str, str], Column] = {}
        for group in self.groups:
            for law, measure in self._measured(group):
                if math.isfinite(measure.estimate.value):
                    if (column := columns.get((law, measure.name))) is None:
                        column = columns[law, measure.name] = Column(measure, {}, {})
                    column.values[group] = measure.estimate.value
                    if self.fields:
                        column.tokens[group] = measure.estimate.tokens or 0
        return columns

    def _main(self, law: str) -> Column | None:
        """The first of the law's measures that half of the groups have, or more."""
        own = [column for (name, _), column in self._columns.items() if name == law]
        most = max((len(column.values) for column in own), default=0)
        return next((column for column in own if 2 * len(column.values) >= most), None)

    @cached_property
    def _lengths(self) -> list[int]:
        return [laws.counts.n_tokens for laws in self.groups.values()]

    @property
    def _unequal(self) -> bool:
        return max(self._lengths) > _UNEQUAL * min(self._lengths)

    def _lengths_verdict(self) -> str:
        n, least, most = len(self._lengths), min(self._lengths), max(self._lengths)
        if n == 1:
            return f"There is one group, of {least:,} tokens."
        if least == most:
            return f"Each of the {n:,} groups is measured on {least:,} tokens."
        sizes = f"The {n:,} groups hold from {least:,} to {most:,} tokens"
        if not self._unequal:
            return f"{sizes}."
        steady = [
            c.measure.label
            for (law, _), c in self._columns.items()
            if law == "diversity" and not c.measure.depends_on_length
        ]
        instead = f", or compare {'; '.join(steady)}" if steady else ""
        return (
            f"{sizes}, and length alone moves the measures that are marked so. "
            f"Give {keyword('equal_length', True)} to cut all to the shortest{instead}."
        )

    def _finding(self, law: str) -> str:
        if not (main := self._main(law)):
            name, first = next(iter(self.groups.items()))
            reason = getattr(first[law], "skipped", "there is no estimate")
            return f"Skipped: {reason} ({self.by} {self._label(name)})"
        low, high = (pick(main.values, key=main.values.__getitem__) for pick in (min, max))
        ends = [f"{show(main.values[group])} ({self._label(group)})" for group in (low, high)]
        span = f"is {ends[0]}" if low == high else f"runs from {ends[0]} to {ends[1]}"
        label = main.measure.label
        finding = f"{label[0].upper() if label[0].isascii() else label[0]}{label[1:]} {span}."
        if self._unequal and main.measure.depends_on_length:
            finding += " It depends on length."
        if missing := len(self.groups) - len(main.values):
            finding += f" {missing:,} of the {len(self.groups):,} groups lack it."
        return finding

    def _law_section(self, law: str) -> Section:
        shown = {
            self._label(name): self.groups[name][law]
            for name in islice(self.groups, _VERDICTS_SHOWN)
        }
        rows: list[list[Cell]] = [
            [name, f"Skipped: {own.skipped}" if isinstance(own, Skipped) else own.verdict]
            for name, own in shown.items()
        ]
        ranges: list[list[Cell]] = [
            [
                own.label,
                own.name,
                len(values),
                *np.percentile([*values.values()], [0, 50, 100]),
                own.depends_on_length,
            ]
            for (name, _), (own, values, _) in self._columns.items()
            if name == law
        ]
        headings = ["measure", "name", "groups", "least", "median", "most", "depends on length"]
        title = f"The first {_VERDICTS_SHOWN} groups" * (len(self.groups) > _VERDICTS_SHOWN)
        results = (laws[law] for laws in self.groups.values())
        example = next((own for own in results if not isinstance(own, Skipped)), None)
        if example is None:
            return Section(_TITLES[law], skipped=self._finding(law).removeprefix("Skipped: "))
        return Section(
            _TITLES[law],
            explanation=example.section().explanation,
            verdict=self._finding(law),
            tables=[
                Table("", headings, ranges),
                Table(title, [self.by, "finding"], rows, detail=True),
            ],
        )

    def _summary(self) -> Table:
        chosen = [
            law for law in self._laws if law in _IN_SUMMARY or len(self._laws) <= len(_IN_SUMMARY)
        ]
        main = {law: column for law in chosen if (column := self._main(law))}
        rows: list[list[Cell]] = [
            [
                self._label(name),
                laws.counts.n_tokens,
                laws.counts.n_types,
                *(column.values.get(name) for column in main.values()),
            ]
            for name, laws in self.groups.items()
        ]
        headings = [f"{law}: {column.measure.name}" for law, column in main.items()]
        return Table("The groups", [self.by, "tokens", "types", *headings], rows)

    def _label(self, group: str) -> str:
        return group.removeprefix(self._shared_folder)

    @cached_property
    def _shared_folder(self) -> str:
        folder = next(iter(self.groups)) if self.by == "file" else ""
        while folder := folder[: folder.rfind(os.sep, 0, -1) + 1]:
            if all(name.startswith(folder) for name in self.groups):
                break
        return folder

    def _estimators(self) -> Table:
        rows: list[list[Cell]] = []
        for name, laws in self.groups.items():
            if "zipf" in laws.results:
                cells: list[Cell] = [None] * 7
                if isinstance(zipf := laws["zipf"], Zipf):
                    cells = []
                    for fit in zipf.rank_mle, zipf.frequency_mle:
                        test = getattr(fit, "independent_test", None)
                        cells += [getattr(fit, "alpha", None), getattr(test, "p_value", None)]
                    thinned = getattr(getattr(zipf.rank_mle, "test", None), "p_value", None)
                    cells += [zipf.least_squares.alpha, zipf.least_squares.r2]
                    cells.append(thinned if zipf.thinning else None)
                rows.append([self._label(name), laws.counts.n_tokens, *cells])
        columns = ["rank α", "p", "freq. α", "p", "linear α", "R²", "p, thinned"]
        title = "Zipf's exponent by estimator (p assumes independent observations)"
        formats = ["", "", ".2f", "", ".2f", "", ".2f", ".2f", ""]
        return Table(title, [self.by, "tokens", *columns], rows, formats)

    def _by_tokenizer(self) -> Table:
        measures = {"alpha": "slope", "beta_no_prefactor": "β", "R": "R", "mape": "MAPE"}
        pairs = [(m, t) for m in ("alpha", "beta_no_prefactor") for t in self.descriptors]
        pairs += [(m, next(iter(self.descriptors))) for m in ("R", "mape")]
        rows: list[list[Cell]] = [
            [
                self._label(name),
                *(getattr(self.descriptors[t].get(name), m, None) for m, t in pairs),
            ]
            for name in self.groups
        ]
        columns = [self.by, *(f"{measures[m]} {t}" for m, t in pairs)]
        return Table(
            "The cumulative slope (about 1/α) and Heaps' β (no prefactor), by tokenizer",
            columns,
            rows,
        )

    def _averages(self) -> Iterator[Table]:
        for field in self.fields:
            averages = self.averages(field)
            for measure, label in ("alpha", "The cumulative slope"), ("beta_no_prefactor", "β"):
                pairs = [(key, t) for key in ("mean", "sd") for t in self.descriptors]
                rows: list[list[Cell]] = [
                    [
                        value,
                        next(iter(found[measure].values()))["n"],
                        *(found[measure][t][key] for key, t in pairs),
                    ]
                    for value, found in averages.items()
                ]
                columns = [field, "texts", *(f"{key} {t}" for key, t in pairs)]
                yield Table(f"{label} by {field}", columns, rows)

    def _figure(self) -> Figure:
        histograms, curves = [], []
        for group, (name, laws) in enumerate(list(self.groups.items())[:_OVERLAID]):
            k, types = laws.counts.spectrum()
            histograms.append(
                Line(k, np.cumsum(types[::-1])[::-1], self._label(name), role="data", group=group)
            )
            if laws.counts.has_positions:
                curves.append(Line(*laws.counts.growth(), role="data", group=group))
        panels = [
            Panel(histograms, "count, k", "types with count ≥ k", log="xy"),
            Panel(curves, "tokens read, n", "types seen, V", log="xy"),
        ]
        which = f"the first {_OVERLAID} groups" if len(self.groups) > _OVERLAID else "each group"
        return Figure(
            "groups",
            panels[: 1 + bool(curves)],
            f"The cumulative histogram and the growth of {which}.",
        )
