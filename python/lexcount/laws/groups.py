"""The laws of several texts, as the tables of the two papers."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from lexcount.laws.descriptors import Descriptors
from lexcount.laws.group_findings import (
    Finding,
    findings_by_law,
    headlines,
    law_section,
    lengths_verdict,
)
from lexcount.laws.suite import Laws
from lexcount.laws.zipf import Zipf
from lexcount.result import Cell, EstimateRow, Figure, Line, Panel, Result, Section, Table, plain

_OVERLAID = 8  # groups in a figure; more cannot be told apart
_OWN_TABLES = ("zipf", "heaps")


@dataclass(frozen=True)
class LawsByGroup(Result):
    """`groups[name]` is one group's laws."""

    by: str
    groups: dict[str, Laws]
    descriptors: dict[str, dict[str, Descriptors]]  # by tokenizer, then by group
    fields: dict[str, dict[str, str]]  # by column of the metadata, then by group
    seconds: float

    def __getitem__(self, group: str) -> Laws:
        return self.groups[group]

    def estimate_rows(self) -> Iterator[EstimateRow]:
        for name, laws in self.groups.items():
            labels = {"group": name} | {k: values.get(name) for k, values in self.fields.items()}
            for row in laws.estimate_rows():
                yield row._replace(labels=labels)

    def to_dict(self) -> dict[str, Any]:
        groups = [
            {
                "group": name,
                **laws.to_dict(),
                "by_tokenizer": plain(
                    {t: found.get(name) for t, found in self.descriptors.items()}
                ),
            }
            for name, laws in self.groups.items()
        ]
        return {
            **{
                key: sum(group[key] for group in groups) for key in ("tokens", "documents", "bytes")
            },
            "seconds": self.seconds,
            "groups": groups,
            "averages": {field: self.averages(field) for field in self.fields},
        }

    def averages(self, field: str) -> dict[str, dict[str, dict[str, dict[str, Any]]]]:
        """The mean and sd of α and β: by value of a metadata column, measure and tokenizer."""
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
        findings = findings_by_law({self._label(name): laws for name, laws in self.groups.items()})
        tables = [self._estimators(), self._by_tokenizer(), *self._averages()]
        tables.append(self._other_laws(findings))
        notes = dict.fromkeys(note for laws in self.groups.values() for note in laws.notes)
        return Section(
            f"The laws of language, by {self.by}",
            explanation="The exponents depend on length, so compare groups of like size.",
            verdict=lengths_verdict(self.groups),
            tables=[table for table in tables if table.rows],
            figures=[self._figure()],
            notes=list(notes),
            parts=[law_section(self.by, found) for found in findings.values()],
        )

    def _label(self, group: str) -> str:
        return group.removeprefix(self._shared_folder)

    @cached_property
    def _shared_folder(self) -> str:
        folder = next(iter(self.groups)).rpartition(os.sep)[0] + os.sep
        shared = self.by == "file" and all(name.startswith(folder) for name in self.groups)
        return folder if shared else ""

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
        measures = {"alpha": "α", "beta_no_prefactor": "β", "R": "R", "mape": "MAPE"}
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
        return Table("Cumulative α and Heaps' β (no prefactor), by tokenizer", columns, rows)

    def _averages(self) -> Iterator[Table]:
        for field in self.fields:
            averages = self.averages(field)
            for measure, label in ("alpha", "α"), ("beta_no_prefactor", "β"):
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

    def _other_laws(self, findings: dict[str, dict[str, Finding]]) -> Table:
        """Each other law's first number."""
        columns = {
            f"{law}: {label}": values
            for law, found in findings.items()
            if law not in _OWN_TABLES
            for label, values in headlines(found).items()
        }
        rows: list[list[Cell]] = [
            [name, *(values.get(name) for values in columns.values())]
            for name in map(self._label, self.groups)
        ]
        return Table("The other laws", [self.by, *columns], rows if columns else [])

    def _figure(self) -> Figure:
        histograms, curves = [], []
        for group, (name, laws) in enumerate(list(self.groups.items())[:_OVERLAID]):
            k, types = laws.counts.spectrum()
            histograms.append(
                Line(k, np.cumsum(types[::-1])[::-1], self._label(name), role="data", group=group)
            )
            curves.append(Line(*laws.counts.growth(), role="data", group=group))
        panels = [
            Panel(histograms, "count, k", "types with count ≥ k", log="xy"),
            Panel(curves, "tokens read, n", "types seen, V", log="xy"),
        ]
        which = f"the first {_OVERLAID} groups" if len(self.groups) > _OVERLAID else "each group"
        return Figure("groups", panels, f"The cumulative histogram and the growth of {which}.")
