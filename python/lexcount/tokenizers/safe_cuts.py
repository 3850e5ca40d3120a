"""Safe cuts: places where a library's tokenizer or a pattern never joins the two sides.

Text is divided there between threads, and each distinct piece is tokenised once. A design that is
not known here has no safe cuts, which is slower but never wrong.
"""

import re
from collections.abc import Iterable
from string import punctuation

import regex

from lexcount.tokenizers.library import SafeCuts
from lexcount.tokenizers.pipeline import (
    PREPEND,
    SPACE_TO_MARK,
    SPLIT_AT_MARKS,
    SPLIT_AT_NOTHING,
    Pipeline,
    Step,
    isolated_pattern,
)
from lexcount.tokenizers.rules import RULES

WHITE_SPACE = b" \n\r\t"

_BY_CHARACTER = {"NFC", "NFD", "NFKC", "NFKD", "Lowercase", "StripAccents", "Nmt"}
_BY_CHARACTER |= {"BertNormalizer", "Precompiled"}
_DROP_WHITE_SPACE = {"WhitespaceSplit", "Whitespace", "BertPreTokenizer"}
_DEEPSEEK = (
    r"""[!"#$%&'()*+,\-./:;<=>?@\[\\\]^_`{|}~][A-Za-z]+|[^\r\n\p{L}\p{P}\p{S}]?[\p{L}\p{M}]+"""
    r"| ?[\p{P}\p{S}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+"
)


def safe_cuts_of(pipeline: Pipeline) -> list[SafeCuts]:
    added = pipeline.added if any(not token["special"] for token in pipeline.added) else []
    for token in added:
        inner_space = re.search(r"[^\s▁][\s▁]", token["content"])
        if token["normalized"] and pipeline.normalisers and (token["rstrip"] or inner_space):
            return []  # the characters of the raw text that it spans are unknown
        if token["single_word"] and re.match(r"[\s▁]", token["content"]):
            return []
    return [
        around_added(
            cuts,
            [token["content"] for token in added],
            [token["content"] for token in added if token["rstrip"]],
        )
        for cuts in _without_added(pipeline)
    ]


def around_added(cuts: SafeCuts, added: list[str], stripping: list[str]) -> SafeCuts:
    """No cut may lie within an added token, nor in the white space that `stripping` ones take."""
    before_space = re.findall(r"(\S)\s", "\0".join(added))
    ends = stripping
    if cuts.drops_separators:  # text after an added token gets a space of its own
        ends = added
        cuts = cuts._replace(not_before=bytes(token.encode()[0] for token in added))
    blocked = bytes(text.encode()[-1] for text in [*before_space, *ends])
    return cuts._replace(not_after=cuts.not_after + blocked)


def before_marks(tokens: Iterable[str]) -> bytes:
    """The last bytes of characters that some token joins to a following space."""
    return bytes({text.encode()[-1] for text in re.findall("([^▁])▁", "\0".join(tokens))})


def _without_added(pipeline: Pipeline) -> list[SafeCuts]:
    normalisers, splitters = pipeline.normalisers, pipeline.splitters
    first, later = splitters[0] if splitters else {"type": "None"}, splitters[1:]
    if normalisers in ([SPACE_TO_MARK], [PREPEND, SPACE_TO_MARK]):
        unsplit = splitters in ([], [SPLIT_AT_NOTHING])
        return _unsplit(pipeline, drops_separators=len(normalisers) == 2) if unsplit else []
    if any(step.get("prepend") == "first" for step in later):
        return []
    if first["type"] in _DROP_WHITE_SPACE:
        local = all(_is_local(step) or step["type"] == "Strip" for step in normalisers)
        return [*_finest(pipeline), SafeCuts(WHITE_SPACE), SafeCuts(b" ")] if local else []
    if first["type"] == "Metaspace" and first["replacement"] == "▁":
        if not all(_is_local(step) or _tidies_spaces(step) for step in normalisers):
            return []
        if later[:1] == [SPLIT_AT_MARKS]:  # SentencePiece's tables turn newlines into spaces
            mapped = any(step["type"] in ("Precompiled", "Nmt") for step in normalisers)
            return [SafeCuts(WHITE_SPACE)] * mapped + [SafeCuts(b" ")]
        return [] if later else _unsplit(pipeline, drops_separators=False)
    for step in splitters if all(map(_is_local, normalisers)) else []:
        pattern = isolated_pattern(step).replace("\r", r"\r").replace("\n", r"\n")
        if pattern in RULES or pattern == _DEEPSEEK:  # these open a piece at every such space
            return [SafeCuts(b" ")]
        if not (
            step["type"] in ("PrefixSpace", "Digits") or (pattern and never_matches(pattern, " "))
        ):
            break
    return []


def _finest(pipeline: Pipeline) -> list[SafeCuts]:
    """For tokenizers that drop white space. The finer the cuts, the fewer distinct pieces."""
    if not all(token["special"] for token in pipeline.added):
        return []
    kinds = [step["type"] for step in pipeline.normalisers + pipeline.splitters]
    if kinds != ["BertNormalizer", "BertPreTokenizer"]:
        return [SafeCuts(WHITE_SPACE, also_after=b" \n\t")]
    # BERT sets apart each ASCII sign and Chinese character, whatever precedes it.
    han = bytes(range(0xE5, 0xEA)) if pipeline.normalisers[0]["handle_chinese_chars"] else b""
    return [SafeCuts(WHITE_SPACE + punctuation.encode() + han, b"\r", also_after=bytes(range(256)))]


def _unsplit(pipeline: Pipeline, drops_separators: bool) -> list[SafeCuts]:
    """BPE over the whole text, as in Llama 2: only a token that spans a space can join words."""
    model = pipeline.model
    if not pipeline.is_plain_bpe() or "ignore_merges" in model or "▁" not in model["vocab"]:
        return []
    if not {"unk_token", "byte_fallback"} & set(model):  # it would merge across what it drops
        return []
    return [SafeCuts(b" ", before_marks(model["vocab"]), drops_separators=drops_separators)]


def _is_local(step: Step) -> bool:
    """Whether a normaliser treats the two sides of a cut apart, and keeps both ends visible."""
    if step["type"] != "Replace":
        return step["type"] in _BY_CHARACTER
    if step["pattern"] == {"Regex": " {2,}"}:
        return bool(step["content"] == " ")
    return all(
        re.fullmatch("[!-~]+", text)
        for text in (step["pattern"].get("String", ""), step["content"])
    )


def _tidies_spaces(step: Step) -> bool:
    if step["type"] == "Strip":
        return not step["strip_left"]
    return step == {"type": "Replace", "pattern": {"Regex": " {2,}"}, "content": "▁"}


# Anything else, such as an anchor, a flag or a nested set, is assumed to match anything.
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


def never_matches(pattern: str, separators: str, flags: int = 0) -> bool:
    """Whether no part of a regular expression, not even a look-around, can match a separator.

    If so, its matches in a text are its matches in the stretches between the separators.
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
