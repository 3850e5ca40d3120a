"""The words and tables of a report on sweeps."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from lexcount.data.scores import KINDS
from lexcount.generation.analysis.curves import NULL_MODEL, Curve, Extreme, TemperaturePoint
from lexcount.generation.analysis.differences import CurveDifference
from lexcount.generation.analysis.figures import Cohort, example_figure, typical_text
from lexcount.generation.analysis.judging import listed
from lexcount.generation.analysis.texts import NAMES, OF_ORDER
from lexcount.generation.analysis.variety import DISTINCT
from lexcount.generation.sweep.store import INFORMATION
from lexcount.laws.baselines.stretches import MEASURES
from lexcount.result import Cell, Number, Section, Table

_NONE, _NOT_JUDGED = "none", "not judged"
_EXCERPT = 200  # characters, at each end of a text
_PHRASE = 80
_PHRASES_IN_TERMINAL = 5
# A text's kind rests on its word order alone, and "human-like" is the verdict's word.
_KINDS = {kind: "orderly" if kind == "human-like" else kind for kind in KINDS}


def describe_report(
    curves: Sequence[Curve],
    cohorts: Sequence[Cohort],
    differences: Sequence[CurveDifference],
    notes: Sequence[str],
) -> Section:
    human = cohorts[0].standard.human
    ranges = {label: getattr(human, name, None) for name, label in MEASURES.items()}
    return Section(
        "Generated text against human text",
        explanation="R is how much vocabulary the second half of a text adds to the first; MAPE is "
        "its misfit to Zipf's law. To be human-like, a temperature's texts must have both in the "
        "human band, have human memory, and differ from each other; and most must neither loop nor "
        "be gibberish.",
        numbers=[Number(f"human {k}", r.mean, (r.low, r.high)) for k, r in ranges.items() if r],
        tables=[_summary(curves)] if len(curves) > 1 else [],
        figures=[figure for own in cohorts for figure in own.figures(own is cohorts[0])],
        notes=notes,
        parts=[
            *map(_describe_curve, curves),
            *([_differences(differences)] if differences else []),
        ],
    )


def _findings(curve: Curve) -> list[Number]:
    def extreme(label: str, found: Extreme | None) -> Number:
        if found is None:
            return Number(label, _NONE)
        return Number(label, found.temperature, found.interval, NULL_MODEL, format="g")

    def passing(check: str, temperatures: list[float]) -> str:
        made = any(point.judgement.checks[check] is not None for point in curve.temperatures)
        return listed(temperatures) if made else _NOT_JUDGED

    crossing = (
        curve.crossing if curve.crossing is not None else _NONE if curve.human else _NOT_JUDGED
    )
    null = NULL_MODEL if curve.crossing_interval else ""
    return [
        Number(
            "human-like", _NOT_JUDGED if curve.outcome == _NOT_JUDGED else listed(curve.human_like)
        ),
        Number("R and MAPE in band", passing("vocabulary", curve.in_human_band)),
        Number("memory in band", passing("memory", curve.human_memory)),
        Number("R meets human mean", crossing, curve.crossing_interval, null, format=".2f"),
        extreme("R peaks", curve.R_peak),
        extreme("MAPE is least", curve.mape_minimum),
    ]


def _summary(curves: Sequence[Curve]) -> Table:
    columns = ["sweep", *(number.label for number in _findings(curves[0]))]
    rows: list[list[Cell]] = [[curve.label, *_findings(curve)] for curve in curves]
    return Table("Temperatures at which", columns, rows)


def _describe_curve(curve: Curve) -> Section:
    points = curve.temperatures

    def means(*names: str, spec: str = ".2f") -> dict[str, Sequence[Cell]]:
        """A column for each of these that some temperature has."""
        return {
            "α" if name == "alpha" else NAMES.get(name, name.replace("_", " ")): [
                Number("", getattr(p, name), p.intervals.get(name), format=spec) for p in points
            ]
            for name in names
            if any(getattr(p, name) is not None for p in points)
        }

    def table(
        title: str, columns: Mapping[str, Sequence[Cell]], detail: bool = True
    ) -> list[Table]:
        rows = list(zip([p.temperature for p in points], *columns.values(), strict=True))
        formats = ["g", *[""] * len(columns)]
        return [Table(title, ["T", *columns], rows, formats, detail)] if columns else []

    verdicts = means("memory", "self_bleu") | {"verdict": [*map(_outcome, points)]}
    kinds: dict[str, Sequence[Cell]] = {"too short": [p.too_short for p in points]}
    kinds |= {name: [p.kinds[kind] for p in points] for kind, name in _KINDS.items()}
    kinds |= means("order", "repetition")
    kinds["invalid"] = [Number("", p.invalid_share, format=".2%") for p in points]
    return Section(
        curve.label,
        explanation=curve.origin,
        verdict=curve.verdict,
        figures=example_figure(curve.texts, curve.label),
        numbers=[*_findings(curve), Number("invalid bytes", curve.invalid_share, format=".3%")],
        tables=[
            *table("By temperature", means(*MEASURES) | {"texts": [*map(_kind, points)]}, False),
            *table("Verdicts", verdicts, False),
            *table("The laws of order", means(*OF_ORDER), False),
            *table("Variety", means("self_bleu", "shared", *DISTINCT, spec=".3f")),
            *table("Kinds of text", kinds),
            *table("Bits a token", means(*INFORMATION)),
            *([_phrases(curve)] if curve.phrases else []),
            _excerpts(curve),
        ],
    )


def _kind(point: TemperaturePoint) -> str:
    if not point.kind:
        return str(point.texts)
    name = _KINDS[point.kind]
    return f"{point.kinds[point.kind]}/{max(point.texts, sum(point.kinds.values()))} {name}"


def _outcome(point: TemperaturePoint) -> str:
    return ", ".join(point.judgement.faults) or point.judgement.outcome


def _phrases(curve: Curve) -> Table:
    own_text = curve.phrases[0].reference_uses is not None
    holders = "prompts" if curve.prompts > 1 else "texts"
    columns = ["phrase", holders, "uses", *["in the reference"] * own_text, "significant"]
    rows: list[list[Cell]] = [
        [
            p.phrase if len(p.phrase) <= _PHRASE else p.phrase[: _PHRASE - 1] + "…",
            p.texts,
            p.uses,
            *[p.reference_uses] * own_text,
            "yes" if p.significant else "no",
        ]
        for p in curve.phrases
    ]
    title = f"Phrases in the most {holders}; a significant one is commoner than any in books"
    title = "Phrases that it uses more than the reference does" if own_text else title
    return Table(title, columns, rows, terminal_rows=_PHRASES_IN_TERMINAL, searchable=True)


def _excerpts(curve: Curve) -> Table:
    def quoted(text: str) -> str:
        # Curly quotes mark where a user's words begin and end, so none may stand inside.
        return "“" + text.replace("“", '"').replace("”", '"') + "”"

    rows: list[list[Cell]] = []
    for temperature, texts in curve.texts.items():
        text = " ".join(typical_text(texts).record.data.decode(errors="replace").split())
        opening, rest = text[:_EXCERPT], text[_EXCERPT:]
        ending = rest and quoted("…" * (len(rest) > _EXCERPT) + rest[-_EXCERPT:])
        rows.append([temperature, quoted(opening + "…" * bool(rest)), ending])
    title = "Excerpts from the text of median R"
    return Table(title, ["T", "it begins", "it ends"], rows, ["g", "", ""], True, searchable=True)


def _differences(differences: Sequence[CurveDifference]) -> Section:
    pairs: list[list[Cell]] = [[own.first, own.second, own.verdict] for own in differences]
    measures: list[list[Cell]] = [
        [own.first, own.second, NAMES.get(name, name), m.difference, m.strongest_at, m.corrected_p]
        for own in differences
        for name, m in own.measures.items()
    ]
    columns = ["first", "second", "measure", "first − second", "strongest at T", "corrected p"]
    verdict = differences[0].verdict
    if len(differences) > 1:
        tested = [own.differs for own in differences if own.differs is not None]
        verdict = f"Of {len(tested)} pairs tested, {sum(tested)} differ beyond chance."
    return Section(
        "Whether the curves differ",
        explanation="At each temperature that two curves share, a rank test holds the texts of one "
        "against those of the other, prompt by prompt. Holm's method allows for all the tests. "
        "Variety is not compared.",
        verdict=verdict,
        tables=[
            *[Table("", ["first", "second", "finding"], pairs)] * (len(pairs) > 1),
            *[
                Table(
                    "By measure",
                    columns,
                    measures,
                    ["", "", "", "+.3f", "g", ".2g"],
                    len(pairs) > 1,
                )
            ]
            * bool(measures),
        ],
    )
