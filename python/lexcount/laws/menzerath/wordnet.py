"""Noun lemmas from WordNet's data files, the first step of Altmann and Gerlach's Table II."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path

from lexcount.laws.menzerath.lists import File, read_list

# WordNet's rules of detachment for nouns, and "ves", which NLTK adds to them.
_ENDINGS = (
    ("s", ""),
    ("ses", "s"),
    ("ves", "f"),
    ("xes", "x"),
    ("zes", "z"),
    ("ches", "ch"),
    ("shes", "sh"),
    ("men", "man"),
    ("ies", "y"),
)


def noun_lemmatizer(folder: File) -> Callable[[str], str]:
    """Maps a word to the shortest noun that it can be a form of, or else to itself."""

    def lines(name: str) -> list[str]:
        return read_list(Path(folder, name)).splitlines()

    nouns = {line.partition(" ")[0] for line in lines("index.noun")} - {""}
    rows = (line.split() for line in lines("noun.exc"))
    irregular = {row[0]: row[1:] for row in rows if row}

    def lemma(word: str) -> str:
        stems = irregular.get(word) or [
            word.removesuffix(ending) + stem for ending, stem in _ENDINGS if word.endswith(ending)
        ]
        return min((form for form in (word, *stems) if form in nouns), key=len, default=word)

    return lemma
