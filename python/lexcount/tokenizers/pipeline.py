"""What a tokenizer.json does to text, in one form for both versions of the format."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator
from typing import Any, NamedTuple

from lexcount.tokenizers.rules import GPT2_PATTERN, RULES

Step = dict[str, Any]

_FLAGS = ("content", "special", "normalized", "lstrip", "rstrip", "single_word")


class Pipeline(NamedTuple):
    normalisers: list[Step]
    splitters: list[Step]  # also Metaspace and PrefixSpace, which rewrite the pieces so far
    byte_level: bool  # the model sees bytes, written as characters
    model: Step
    added: list[Step]

    @classmethod
    def of(cls, description: dict[str, Any], tokens: dict[int, Any]) -> Pipeline:
        """From the library's own output, and its added tokens by id."""
        model = {key: value for key, value in description["model"].items() if value or value == 0}
        model = {key: value for key, value in model.items() if value is not False}
        parts = description.get("piece_normalizer"), description["pre_tokenizer"]
        steps = [simple for part in parts for step in _flat(part) for simple in _simplified(step)]
        byte_level = bool(model.pop("byte_level", False))
        if steps[-1:] == [{"type": "ByteLevel"}]:
            byte_level, steps = True, steps[:-1]
        added = [
            {"id": number} | {flag: getattr(token, flag) for flag in _FLAGS}
            for number, token in sorted(tokens.items())
        ]
        return cls(list(_flat(description["normalizer"])), steps, byte_level, model, added)

    def tokens(self) -> Iterable[tuple[str, int]]:
        vocabulary = self.model.get("vocab", {})
        if isinstance(vocabulary, dict):
            return vocabulary.items()
        return ((token, number) for number, (token, _) in enumerate(vocabulary))

    def unknown_id(self) -> int | None:
        """A Unigram model gives the id of its unknown token, and the others give its spelling."""
        if isinstance(number := self.model.get("unk_id"), int):
            return number
        unknown = self.model.get("unk_token")
        return next((number for token, number in self.tokens() if token == unknown), None)

    def merges(self) -> Iterator[list[str]]:
        merges = self.model.get("merges", [])
        return (merge.split(" ") if isinstance(merge, str) else merge for merge in merges)

    def is_plain_bpe(self) -> bool:
        """Whether it merges, and marks neither the start nor the end of a word."""
        marks = {"continuing_subword_prefix", "end_of_word_suffix"}
        return self.model["type"] == "BPE" and "vocab" in self.model and not marks & set(self.model)

    def literals(self) -> dict[str, int]:
        """The added tokens that are matched in text."""
        return {token["content"]: token["id"] for token in self.added if not token["special"]}

    def has_plain_literals(self) -> bool:
        """Whether one search of the raw text, leftmost and longest first, finds the same tokens."""
        matched = [token for token in self.added if not token["special"]]
        if any(token["lstrip"] or token["rstrip"] or token["single_word"] for token in matched):
            return False
        # The library searches twice, before and after normalising. It finds special tokens too, and
        # though it then leaves them as text, they hide what begins within them.
        early = [token["content"] for token in matched if not token["normalized"]]
        late = [token["content"] for token in matched if token["normalized"]]
        special = [token["content"] for token in self.added if token["special"]]
        unchanged = " \t\n" if self.normalisers == [{"type": "NFC"}] else ""
        if self.normalisers and "".join(late).strip(unchanged):
            return False
        return not (_may_overlap(special, early + late) or _may_overlap(late, early))


def _may_overlap(first: Collection[str], second: Collection[str]) -> bool:
    """Whether one of `second` can begin inside one of `first`, or where that begins."""
    others = set(second)
    openings = {token[:end] for token in others for end in range(1, len(token))}
    lengths = set(map(len, others))
    return any(
        (start and token[start:] in openings)
        or any(token[start : start + length] in others for length in lengths)
        for token in first
        for start in range(len(token))
    )


def isolated_pattern(step: Step) -> str:
    """The regular expression of a step that makes each match a piece, or else nothing."""
    if step["type"] != "Split":
        return ""
    pattern: str = step["pattern"].get("Regex", "")
    # The engine's patterns match every character, so dropping the rest drops nothing.
    keeps_only_matches = step["behavior"] == "Removed" and step["invert"] and pattern in RULES
    return pattern if step["behavior"] == "Isolated" or keeps_only_matches else ""


def split_step(kind: str, pattern: str, behavior: str = "Isolated") -> Step:
    return {"type": "Split", "pattern": {kind: pattern}, "behavior": behavior, "invert": False}


# The steps of SentencePiece's vocabularies.
PREPEND = {"type": "Prepend", "prepend": "▁"}
SPACE_TO_MARK = {"type": "Replace", "pattern": {"String": " "}, "content": "▁"}
SPLIT_AT_MARKS = split_step("String", "▁", "MergedWithNext")
SPLIT_AT_NOTHING = split_step("String", " ", "MergedWithPrevious")  # once no space is left


def _flat(step: Step | None) -> Iterator[Step]:
    if step is None:
        return
    if step["type"] == "Sequence":
        for inner in step.get("normalizers") or step.get("pretokenizers") or []:
            yield from _flat(inner)
    elif isinstance(regex := step.get("pattern", {}).get("Regex"), dict):
        yield step | {"pattern": {"Regex": regex["pattern"]}}
    else:
        yield step


def _simplified(step: Step) -> Iterator[Step]:
    if step["type"] == "ByteLevel":
        if step["add_prefix_space"]:
            yield {"type": "PrefixSpace"}
        if step.get("use_regex", True):
            yield split_step("Regex", GPT2_PATTERN)
        yield {"type": "ByteLevel"}
    elif step["type"] == "Metaspace":
        if step.get("whitespace_match") == "any_unicode":
            yield {"type": "WhitespaceSplit"}
        prepend = step.get("prepend", step.get("prepend_scheme"))
        yield {"type": "Metaspace", "replacement": step["replacement"], "prepend": prepend}
        if step.get("split"):
            yield split_step("String", step["replacement"], "MergedWithNext")
    elif step["type"] == "Split":
        yield {"behavior": "Isolated", "invert": False} | step
    else:
        yield step
