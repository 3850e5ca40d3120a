"""Recognising the pipelines of a tokenizer.json that the engine's subword models match exactly."""

from base64 import b64decode

from lexcount.errors import InputError
from lexcount.tokenizers import subwords
from lexcount.tokenizers.bpe import merge_ids
from lexcount.tokenizers.pipeline import (
    PREPEND,
    SPACE_TO_MARK,
    SPLIT_AT_MARKS,
    SPLIT_AT_NOTHING,
    Pipeline,
    Step,
)
from lexcount.tokenizers.subwords import BYTE_TOKENS, Marking, Prefix, Recipe

_PREFIXES = {
    "never": Prefix.NEVER,
    "always": Prefix.UNLESS_SPACE,
    "first": Prefix.FIRST_UNLESS_SPACE,
}
_TRIM_END = {"type": "Strip", "strip_left": False, "strip_right": True}
_COLLAPSE = {"type": "Replace", "pattern": {"Regex": " {2,}"}, "content": " "}
_UNKNOWN_PENALTY = 10.0
_NO_LIMIT = 1 << 31


def subword_recipe(pipeline: Pipeline) -> Recipe | None:
    unknown_id, kind = pipeline.unknown_id(), pipeline.model["type"]
    if pipeline.byte_level or unknown_id is None:
        return None
    try:
        if kind == "WordPiece":
            return _word_piece(pipeline, unknown_id)
        if kind in ("Unigram", "BPE") and (marking := _marking(pipeline)):
            return (_unigram if kind == "Unigram" else _bpe)(pipeline, marking, unknown_id)
    except InputError:
        pass
    return None


def _word_piece(pipeline: Pipeline, unknown_id: int) -> Recipe | None:
    model, normalisers = pipeline.model, pipeline.normalisers
    if (
        [step["type"] for step in normalisers] not in ([], ["BertNormalizer"])
        or pipeline.splitters != [{"type": "BertPreTokenizer"}]
        or pipeline.literals()
    ):
        return None
    step = normalisers[0] if normalisers else {}
    if step.get("strip_accents") is None:
        step = step | {"strip_accents": step.get("lowercase")}
    options = "clean_text", "handle_chinese_chars", "strip_accents", "lowercase"
    return subwords.word_piece(
        model["vocab"],
        [bool(step.get(option)) for option in options],
        model.get("continuing_subword_prefix", ""),
        unknown_id,
        int(min(model.get("max_input_chars_per_word", _NO_LIMIT), _NO_LIMIT)),
    )


def _marking(pipeline: Pipeline) -> Marking | None:
    if not pipeline.has_plain_literals():
        return None
    normalisers, splitters = list(pipeline.normalisers), list(pipeline.splitters)

    def take(steps: list[Step], wanted: Step) -> Step:
        """The first step, if it has all that is wanted."""
        return steps.pop(0) if steps and wanted.items() <= steps[0].items() else {}

    marking = Marking(added=pipeline.literals())
    if normalisers in ([SPACE_TO_MARK], [PREPEND, SPACE_TO_MARK]):
        take(splitters, SPLIT_AT_NOTHING)
        prefix = Prefix.ALWAYS if len(normalisers) == 2 else Prefix.NEVER
        return None if splitters else marking._replace(prefix=prefix)

    table = take(normalisers, {"type": "Precompiled"}).get("precompiled_charsmap") or ""
    trims = take(normalisers, _TRIM_END)
    drops = take(splitters, {"type": "WhitespaceSplit"})
    collapses = take(normalisers, _COLLAPSE) or (
        not drops and take(normalisers, _COLLAPSE | {"content": "▁"})
    )
    metaspace = take(splitters, {"type": "Metaspace", "replacement": "▁"})
    splits = take(splitters, SPLIT_AT_MARKS)
    prefix_scheme = metaspace.get("prepend")
    if normalisers or splitters or prefix_scheme not in _PREFIXES:
        return None
    if drops and not (splits and prefix_scheme == "always"):
        return None
    return marking._replace(
        prefix=_PREFIXES[prefix_scheme],
        drops_white_space=bool(drops),
        trims_end=bool(trims),
        collapses_spaces=bool(collapses),
        splits=bool(splits),
        character_map=b64decode(table),
    )


def _byte_ids(pipeline: Pipeline, ids: dict[str, int]) -> list[int]:
    if not pipeline.model.get("byte_fallback"):
        return []
    if not ids.keys() >= set(BYTE_TOKENS):
        raise InputError("some bytes have no token")
    return [ids[token] for token in BYTE_TOKENS]


def _unigram(pipeline: Pipeline, marking: Marking, unknown_id: int) -> Recipe | None:
    ids, scores = dict(pipeline.tokens()), [score for _, score in pipeline.model["vocab"]]
    unknown = pipeline.model["vocab"][unknown_id][0]
    # Unsplit, one sum runs through the whole text, and its rounding decides ties. The library also
    # looks a run of unknown text up in the vocabulary, where it must not be found.
    if (
        not marking.splits
        or len(ids) < len(scores)
        or min(scores) > 0
        or "▁" in unknown
        or sum(unknown in token for token in ids) > 1
        or pipeline.model.keys() - {"type", "vocab", "unk_id", "byte_fallback"}
    ):
        return None
    scores.append(min(scores) - _UNKNOWN_PENALTY)
    return subwords.unigram(ids, scores, marking, unknown_id, _byte_ids(pipeline, ids))


def _bpe(pipeline: Pipeline, marking: Marking, unknown_id: int) -> Recipe | None:
    model = pipeline.model
    if not pipeline.is_plain_bpe() or "ignore_merges" in model:
        return None
    ids = model["vocab"]
    if (merges := merge_ids(pipeline.merges(), ids)) is None:
        return None
    byte_ids, fuses = _byte_ids(pipeline, ids), bool(model.get("fuse_unk"))
    return subwords.character_bpe(ids, merges, marking, unknown_id, byte_ids, fuses)
