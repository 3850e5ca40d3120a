"""The colour, dashes and marker of each mark. No two differ by colour alone."""

from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

from matplotlib import colormaps
from matplotlib.colors import to_hex

from lexcount.result import Band, Mark, Points, Role, Span

INK = "#1a1a1a"
GREY = "#6b6b6b"
# Okabe and Ito's palette for colour-blind readers, without its yellow, which is lost on white.
BLUE, VERMILION, GREEN, PURPLE, ORANGE, SKY = PALETTE = (
    "#0072b2",
    "#d55e00",
    "#009e73",
    "#cc79a7",
    "#e69f00",
    "#56b4e9",
)
_COLOURS: dict[Role, Sequence[str]] = {
    "data": (BLUE, GREEN, PURPLE, SKY, VERMILION, ORANGE),
    "fit": (INK, VERMILION, GREEN, PURPLE),
    "rival": (VERMILION, GREEN, PURPLE, ORANGE, SKY, GREY),
    "control": (ORANGE, PURPLE, GREEN),
    "reference": (GREY,),
}
_DASH, _DOT, _DASH_DOT = (0, (4, 2)), (0, (1, 1.5)), (0, (5, 1.5, 1, 1.5))
_LONG, _SHORT, _DASH_DOT_DOT = (0, (8, 2)), (0, (2, 1)), (0, (5, 1.5, 1, 1.5, 1, 1.5))
_DASHES: dict[Role, Sequence[Any]] = {
    "data": ("-", _LONG, _SHORT, _DASH_DOT, _DOT, _DASH_DOT_DOT),
    "fit": (_DASH, _DASH_DOT, _LONG, _SHORT),
    "rival": (_DASH_DOT, _DOT, _LONG, _SHORT, _DASH_DOT_DOT, "-"),
    "control": (_SHORT, _DOT, _LONG),
    "reference": (_DOT, _LONG, _DASH_DOT),
}
_MARKERS = "os^DvP"
_Kind = tuple[Role, type, int | None]


class Look(NamedTuple):
    colour: str
    dashes: Any
    marker: str


def looks(marks: Sequence[Mark]) -> list[Look]:
    """One look for each of a panel's marks."""
    groups = 1 + max((mark.group for mark in marks if mark.group is not None), default=0)
    seen: Counter[_Kind] = Counter()
    labelled: dict[_Kind, Look] = {}
    found = []
    for mark in marks:
        kind = (mark.role, Band if isinstance(mark, Span) else type(mark), mark.group)
        label = getattr(mark, "label", "")
        if kind in labelled and not label:  # one entry in the legend stands for them all
            found.append(labelled[kind])
            continue
        turn = seen[kind]
        seen[kind] += 1
        if mark.group is None:
            colour = _nth(_COLOURS[mark.role], turn)
        else:
            colour = _group_colour(mark.group, groups)
            if (mark.role == "data" and groups <= len(PALETTE)) or isinstance(mark, Points):
                turn = mark.group
        found.append(Look(colour, _nth(_DASHES[mark.role], turn), _nth(_MARKERS, turn)))
        if label:
            labelled[kind] = found[-1]
    return found


def _group_colour(group: int, groups: int) -> str:
    if groups <= len(PALETTE):
        return PALETTE[group]
    # So many groups are usually ordered, as temperatures are, and a ramp shows the order.
    return to_hex(colormaps["viridis"](0.9 * group / (groups - 1)))


def _nth(cycle: Sequence[Any], turn: int) -> Any:
    return cycle[turn % len(cycle)]
