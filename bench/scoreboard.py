"""The results of a benchmark run, as Markdown tables."""

from collections import defaultdict
from dataclasses import dataclass
from statistics import geometric_mean


@dataclass(frozen=True)
class Race:
    """Median seconds by contender. The first is ours; `rivals` are those it is judged against."""

    case: str
    seconds: dict[str, float]
    rivals: tuple[str, ...]
    work: float | None
    unit: str
    target: float | None
    mean_target: float | None

    @property
    def ratio(self):
        """How many times faster than the fastest rival we ran."""
        if not self.rivals:
            return None
        return min(self.seconds[name] for name in self.rivals) / next(iter(self.seconds.values()))

    def cell(self, name):
        if name not in self.seconds:
            return ""
        seconds = self.seconds[name]
        if self.work is not None:
            return f"{number(self.work / seconds)} {self.unit}/s"
        return f"{number(seconds)} s" if seconds >= 1 else f"{number(seconds * 1000)} ms"


def number(value):
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def verdict(bound, met):
    return f"{bound}: {'met' if met else '**missed**'}"


def ratio_cells(ratio, target):
    if ratio is None:
        return ["", ""]
    return [f"{number(ratio)}x", verdict(f"{number(target)}x", ratio >= target) if target else ""]


def markdown(title, header, rows):
    """A table without the columns that no row fills."""
    used = [i for i in range(len(header)) if any(row[i] for row in rows)]
    rule = ["---", *["---:"] * (len(header) - 1)]
    lines = [f"| {' | '.join(row[i] for i in used)} |" for row in (header, rule, *rows)]
    return "\n".join([f"### {title}", "", *lines, ""])


def race_table(title, races):
    names = list(dict.fromkeys(name for race in races for name in race.seconds))
    rows = [
        [race.case, *map(race.cell, names), *ratio_cells(race.ratio, race.target)] for race in races
    ]
    judged = [race for race in races if race.mean_target and race.rivals]
    judged = judged or [race for race in races if race.rivals]
    if len(judged) > 1:
        mean = geometric_mean(race.ratio for race in judged)
        label = f"geometric mean of {len(judged)}"
        rows.append([label, *[""] * len(names), *ratio_cells(mean, judged[0].mean_target)])
    return markdown(title, ["Case", *names, "Ratio", "Target"], rows)


class Scoreboard:
    def __init__(self):
        self.races = defaultdict(list)
        self.figures = defaultdict(list)

    def add_figure(self, title, case, value, unit="", *, at_most=None, at_least=None):
        judgement = ""
        if at_most is not None:
            judgement = verdict(f"at most {number(at_most)}", value <= at_most)
        elif at_least is not None:
            judgement = verdict(f"at least {number(at_least)}", value >= at_least)
        self.figures[title].append([case, f"{number(value)} {unit}".strip(), judgement])

    def tables(self):
        return [race_table(title, races) for title, races in self.races.items()] + [
            markdown(title, ["Case", "Measured", "Target"], rows)
            for title, rows in self.figures.items()
        ]
