"""Users' text on a figure: never parsed as mathematics, and never drawn as empty boxes."""

import textwrap
from functools import cache
from typing import Any
from unicodedata import east_asian_width

from matplotlib.font_manager import FontEntry, fontManager
from matplotlib.ft2font import FT2Font
from matplotlib.text import Text

from lexcount.printable import printable

BASE_FONT = "DejaVu Sans"  # Matplotlib ships it


def width(text: str) -> int:
    """Roughly how many Latin letters take up the same room."""
    return sum(2 if east_asian_width(c) in "WF" else 1 for c in text)


def drawable(text: str, columns: int, lines: int = 1) -> str:
    """`text` wrapped and cut to fit, with a code point for each character that no font has."""
    spelled = "".join(c if _family(c) else f"‹U+{ord(c):04X}›" for c in printable(text))
    if width(spelled) <= columns:
        return spelled
    room = columns * len(spelled) // width(spelled)
    if len(spelled) > room * lines:
        # Paths and model names differ at either end, so the middle goes.
        half = (room * lines - 1) // 2
        spelled = f"{spelled[:half]}…{spelled[-half:]}"
    return "\n".join(textwrap.wrap(spelled, room)) if lines > 1 else spelled


def literal(*texts: str) -> dict[str, Any]:
    """The text properties under which drawable `texts` appear as they are."""
    properties: dict[str, Any] = {"parse_math": False, "usetex": False}
    if not all(text.isascii() for text in texts):
        found = {_family(c) for text in texts for c in text}
        properties["fontfamily"] = [BASE_FONT, *sorted(found - {BASE_FONT, ""})]
    return properties


def write(artist: Text, text: str, columns: int, lines: int = 1) -> None:
    shown = drawable(text, columns, lines)
    artist.set(text=shown, **literal(shown))


@cache
def _family(character: str) -> str:
    """An installed font family that has the character, or "" if there is none."""
    if character.isascii():
        return BASE_FONT
    return next((f.name for f in _fonts() if ord(character) in _repertoire(f)), "")


@cache
def _fonts() -> list[FontEntry]:
    regular = [
        font
        for font in fontManager.ttflist
        if (font.style, font.weight, font.stretch) == ("normal", 400, "normal")
        and not font.name.startswith(("Last Resort", ".LastResort", "cm"))  # boxes and TeX codes
    ]
    return sorted(regular, key=lambda f: (f.name != BASE_FONT, "Sans" not in f.name, f.name))


@cache
def _repertoire(font: FontEntry) -> frozenset[int]:
    try:
        face = FT2Font(font.fname, face_index=font.index)
    except (OSError, RuntimeError):  # removed since Matplotlib listed it, or not an outline font
        return frozenset()
    return frozenset(face.get_charmap())
