"""The things compared: each source under each tokenizer, read and named."""

from __future__ import annotations

import hashlib
import os
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import combinations
from pathlib import PurePath
from typing import Any

from lexcount.comparison.losses import Losses, characters_tokenizer
from lexcount.comparison.vocabulary import kind_of_types
from lexcount.counting import count, read_corpus
from lexcount.counting.options import checked_ngram, for_pass
from lexcount.data.corpus import Corpus
from lexcount.data.counts import Counts
from lexcount.data.text import Text
from lexcount.errors import InputError, UsageError, keyword
from lexcount.laws.measuring import check_already_read, refuse_reading_options
from lexcount.sources.file import public_name
from lexcount.tokenizers import Tokenizer, load_tokenizer

MOST_COMPARED = 50
_MOST_PAIRS = 10


@dataclass
class Corpora:
    """A corpus for each source, group and tokenizer, by the name under which it is shown."""

    by_name: dict[str, Corpus] = field(default_factory=dict)
    origins: dict[str, str] = field(default_factory=dict)  # equal for one text's tokenizers
    words: dict[str, int] = field(default_factory=dict)  # by origin, where tokenizers are compared
    lost: dict[str, int] = field(default_factory=dict)  # bytes, by name, where they are compared
    empty: list[str] = field(default_factory=list)  # groups left out, as they hold no tokens

    def add(self, name: str, origin: str, corpus: Corpus, lost: int | None = None) -> None:
        while name in self.by_name:
            name += "′"
        if corpus.n_tokens:
            self.by_name[name], self.origins[name] = corpus, origin
            if lost is not None:
                self.lost[name] = lost
        else:
            self.empty.append(name)

    @property
    def tokenizers(self) -> dict[str, str]:
        return {name: kind_of_types(own.counts) for name, own in self.by_name.items()}

    def pairs(self) -> list[tuple[str, str]]:
        """Those that share a text or a tokenizer; of many, those with the first."""
        every, origins, rules = list(combinations(self.by_name, 2)), self.origins, self.tokenizers
        pairs = [(a, b) for a, b in every if origins[a] == origins[b] or rules[a] == rules[b]]
        pairs = pairs or every
        return pairs if len(pairs) <= _MOST_PAIRS else every[: len(self.by_name) - 1]


def read_all(
    sources: Sequence[Any],
    tokenizers: Sequence[Any],
    by: Any,
    ngram: int | None,
    settings: dict[str, Any],
    options: dict[str, Any],
) -> Corpora:
    """`settings` are those of a `Corpus`, and `options` those of reading."""
    named, several = _named(sources), len(tokenizers) > 1
    _check_number(len(named) * len(tokenizers), at_least=1 if by else 2)
    in_memory = [isinstance(source, Corpus | Text | Counts) for source in named.values()]
    if checked_ngram(ngram) > 1 and several:
        raise UsageError(f"tokenizers compare by single tokens, and not with {keyword('ngram')}")
    if several and any(in_memory):
        raise UsageError("to compare tokenizers give files, not a Text or Counts")
    if all(in_memory):
        refuse_reading_options(options | {"tokenizer": any(tokenizers), "by": by})
    if sum(isinstance(source, str) and source == "-" for source in named.values()) > 1:
        raise UsageError("standard input (-) can be read only once")
    if several and any(map(_is_stream, named.values())):
        raise UsageError(
            "each tokenizer reads the text again, which a pipe cannot give; use a file"
        )
    corpora, labels = Corpora(), _distinct(list(map(_label, tokenizers)))
    losses = {}
    if several and not (options.get("ids") or options.get("dtype")):
        keep_case = bool(options.get("keep_case"))
        tokenizers = [load_tokenizer(own or "words", keep_case=keep_case) for own in tokenizers]
        losses = dict(zip(labels, map(Losses, tokenizers), strict=True))

    def read(name: str, label: str, reader: Any, **own: Any) -> Iterator[tuple[str, Any]]:
        """Each group of one source, under the name of its origin."""
        folder = hashlib.sha256(ascii((name, label)).encode()).hexdigest()[:16]
        found = reader(named[name], by=by, **(own | for_pass(options, folder)))
        if not isinstance(found, dict):
            return iter([(name, found)])
        _check_number(len(found), at_least=1)
        groups = _shortened(found) if by in ("file", ["file"], ("file",)) else found
        origins = (group if len(named) == 1 else f"{name}: {group}" for group in groups)
        return zip(origins, found.values(), strict=True)

    for (name, source), ready in zip(named.items(), in_memory, strict=True):
        if ready:
            check_already_read(corpus := Corpus.of(source, **settings), ngram)
            corpora.add(name, name, corpus)
            continue
        if several:
            words = read(name, "totals of words", count, strip_gutenberg=True)
            corpora.words |= {origin: counts.n_tokens for origin, counts in words}
        characters = {}
        if any(own.possible for own in losses.values()):
            rule = {"tokenizer": characters_tokenizer(), "strip_gutenberg": True}
            characters = dict(read(name, "totals of characters", count, **rule))
        for tokenizer, label in zip(tokenizers, labels, strict=True):
            for origin, corpus in read(
                name, label, read_corpus, tokenizer=tokenizer, ngram=ngram, **settings
            ):
                alone = len(named) == 1 and not by
                shown = origin if not several else label if alone else f"{origin}, {label}"
                lost = 0 if label in losses else None
                if label in losses and losses[label].possible:
                    lost = losses[label].in_text(corpus.counts, characters[origin])
                corpora.add(shown, origin, corpus, lost)
    _check_number(len(corpora.by_name) + len(corpora.empty), at_least=2)
    if corpora.empty and (len(corpora.by_name) < 2 or not by):
        unit = "tokens" if ngram in (None, 1) else f"{ngram}-grams"
        raise InputError(f"{corpora.empty[0]} holds no {unit} to compare")
    for name, corpus in corpora.by_name.items():
        corpus.counts.require_all_rows(f"comparing {name}")
    if len(lengths := {corpus.counts.ngram for corpus in corpora.by_name.values()}) > 1:
        raise InputError(f"counts of {min(lengths)}-grams and {max(lengths)}-grams do not compare")
    return corpora


def _check_number(n_compared: int, at_least: int) -> None:
    if n_compared < at_least:
        raise UsageError("give two sources or groups to compare, or one source and two tokenizers")
    if n_compared > MOST_COMPARED:
        raise UsageError(
            f"at most {MOST_COMPARED} texts compare at once, not {n_compared:,}; "
            f"for more, measure the laws with {keyword('by')}"
        )


def _is_stream(source: Any) -> bool:
    if not isinstance(source, str | os.PathLike):
        return False
    kept = os.path.isfile(source) or os.path.isdir(source)
    return source == "-" or (os.path.exists(source) and not kept)


def _label(tokenizer: Any) -> str:
    return tokenizer.info.name if isinstance(tokenizer, Tokenizer) else str(tokenizer or "words")


def _named(sources: Sequence[Any]) -> dict[str, Any]:
    """Sources by the user's names, or else by the shortest ends of their paths that differ."""
    if len(sources) == 1 and isinstance(sources[0], Mapping):
        return {str(name): source for name, source in sources[0].items()}
    if len(sources) == 1 and isinstance(sources[0], list | tuple):
        sources = sources[0]
    paths = [
        ("standard input" if s == "-" else public_name(os.fspath(s)))
        if isinstance(s, str | os.PathLike)
        else f"text {number}"
        for number, s in enumerate(sources, 1)
    ]
    return dict(zip(_shortened(paths), sources, strict=True))


def _shortened(files: Iterable[str]) -> list[str]:
    paths = [PurePath(file).parts or (".",) for file in files]
    names = []
    for path in paths:
        depth = 2 if "*" in path[-1] else 1
        while any(other != path and other[-depth:] == path[-depth:] for other in paths):
            depth += 1
        name = str(PurePath(*path[-depth:]))
        names.append(name.removesuffix(".txt") or name)
    return _distinct(names)


def _distinct(names: list[str]) -> list[str]:
    uses = Counter(names)
    return [f"{name} ({i})" if uses[name] > 1 else name for i, name in enumerate(names, 1)]
