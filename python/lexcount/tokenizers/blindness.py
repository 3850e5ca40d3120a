"""Whether a regular expression can tell a character from the end of the text."""

import regex

# Anything else, such as an anchor, a flag or a nested set, is assumed to see everything.
_ELEMENT = regex.compile(
    r"""
    \( (?: \? (?: <?[=!] | [:>|] | P?<\w+> ) | (?![?*]) )
    | [)|*+?] | \{ (?: \d+,?\d* | ,\d+ ) \} | \\[bBmM] | \\[1-9](?!\d)
    | (?P<atom>
        \\[pPN]\{[^}]*\} | \\[pP]\w | \\x\w\w | \\u\w{4} | \\U\w{8} | \\[dDsSwWafnrtv] | \\\W
        | \[ \^?+ \]?+ (?: \\. | \[:\^?\w+:\] | [^][\\] )*+ \]
        | [^][\\(){}^$]
    )
    """,
    regex.VERBOSE | regex.DOTALL,
)


def is_blind_to(pattern: str, separators: str, flags: int = 0) -> bool:
    """If so, its matches in a text are its matches in the stretches between such separators.

    That holds when no part of the pattern, not even in a look-around, can match one of them.
    """
    position = 0
    while position < len(pattern):
        if not (element := _ELEMENT.match(pattern, position)):
            return False
        try:
            if element["atom"] and regex.search(element["atom"], separators, flags):
                return False
        except regex.error:
            return False
        position = element.end()
    return True
