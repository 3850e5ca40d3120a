"""Users' text made safe to show: it can move no cursor and reorder no neighbour."""

# Persian and Indic words need their joiners, which are harmless.
_JOINERS = "\u200c\u200d"


def printable(text: str) -> str:
    """`text` with control, format and separator characters written as escapes."""
    if text.isprintable():
        return text
    return "".join(
        c if c.isprintable() or c in _JOINERS else c.encode("unicode_escape").decode() for c in text
    )
