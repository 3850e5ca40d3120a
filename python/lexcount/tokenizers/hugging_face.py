"""A tokenizer.json: on the engine if that is exact, else through the tokenizers library."""

import json
import re
from functools import partial
from typing import Any

import tokenizers

from lexcount.data.table import Strings
from lexcount.errors import InputError, UsageError
from lexcount.tokenizers import rules
from lexcount.tokenizers.bpe import MAX_TOKENS, CompiledBpe, by_id, compile_bpe, digest
from lexcount.tokenizers.byte_level import may_cover, merge_ids, to_bytes
from lexcount.tokenizers.library import Library, failures_of
from lexcount.tokenizers.pipeline import Pipeline, Step, isolated_pattern
from lexcount.tokenizers.pipeline_joints import joints_of
from lexcount.tokenizers.rust_encoder import RustEncoder


def read_object(given: Any) -> CompiledBpe | Library:
    """From a copy, which leaves the caller's padding and truncation as they are."""
    if type(given).__name__ == "CompiledTokenizer":
        return read_json(given.__reduce__()[1][0].decode())
    if not hasattr(given, "to_str"):
        raise UsageError(f"a {type(given).__name__} is only part of a tokenizer")
    with failures_of("tokenizers"):
        return read_json(given.to_str())


def read_json(text: str) -> CompiledBpe | Library:
    with failures_of("tokenizers"):
        # Dropout is for training, and makes the ids random.
        plain = re.sub(r'(?<!\\)"dropout"\s*:\s*0\.\d+(?=\s*[,}])', '"dropout": null', text)
        loaded: Any = tokenizers.Tokenizer.from_str(plain)
        # Writing and compiling both take memory by the highest id.
        _check_ids(json.loads(plain))
        description = json.loads(loaded.to_str())
        pipeline = Pipeline.of(description, _added_tokens(loaded))
    if compiled := _native(pipeline):
        return compiled

    with failures_of("tokenizers"):
        encoder = RustEncoder(plain, pipeline)

    def spell(token: str) -> bytes:
        return (pipeline.byte_level and to_bytes(token)) or token.encode()

    spellings = [(spell(token), number) for token, number in pipeline.tokens()]
    spellings += [(token["content"].encode(), token["id"]) for token in pipeline.added]
    return Library(
        "tokenizers",
        digest(pipeline),
        Strings.of(by_id(spellings)),
        encoder,
        joints_of(pipeline),
        partial(read_json, text),
    )


def _added_tokens(loaded: Any) -> dict[int, Any]:
    """By the ids that the library gives them, which need not be those of the file."""
    if not hasattr(loaded, "compile"):
        return dict(loaded.get_added_tokens_decoder())
    return dict(loaded.compile().added_tokens)


def _check_ids(description: dict[str, Any]) -> None:
    vocabulary = description["model"].get("vocab")
    ids = [token["id"] for token in description.get("added_tokens") or []]
    ids += vocabulary.values() if isinstance(vocabulary, dict) else []
    if not all(type(number) is int and 0 <= number < MAX_TOKENS for number in ids):
        raise InputError(f"its token ids must be integers from 0 to {MAX_TOKENS - 1:,}")


def _native(pipeline: Pipeline) -> CompiledBpe | None:
    model, rule = pipeline.model, _split_rule(pipeline.splitters)
    if not (rule and pipeline.byte_level and pipeline.is_plain_bpe()):
        return None
    if pipeline.normalisers not in ([], [{"type": "NFC"}]):
        return None
    rule = rule._replace(nfc=bool(pipeline.normalisers))
    tokens = by_id((to_bytes(token), number) for token, number in pipeline.tokens())
    lacks_bytes = sum(len(token) == 1 for token in tokens) < 256
    merges = merge_ids(pipeline.merges(), model["vocab"])
    if (
        merges is None
        or len(set(model["vocab"].values())) < len(model["vocab"])
        or (lacks_bytes and (model.get("unk_token") or model.get("byte_fallback")))
        or not _are_plain_literals(pipeline.added, rule.nfc)
    ):
        return None
    return compile_bpe(
        tokens,
        rule,
        merges=merges,
        whole_first=bool(model.get("ignore_merges")),
        added={token["content"]: token["id"] for token in pipeline.added if not token["special"]},
        size=max((token["id"] + 1 for token in pipeline.added), default=0),
    )


def _split_rule(splitters: list[Step]) -> rules.SplitRule | None:
    *earlier, last = splitters or [{"type": "None"}]
    rule = rules.RULES.get(isolated_pattern(last))
    if earlier == [{"type": "Digits", "individual_digits": True}] and rule == rules.GPT2:
        return rules.SMOLLM
    return None if earlier else rule


def _are_plain_literals(added: list[Step], nfc: bool) -> bool:
    """Whether one search of the raw text, leftmost and longest first, finds the same tokens."""
    matched = [token for token in added if not token["special"]]
    if any(token["lstrip"] or token["rstrip"] or token["single_word"] for token in matched):
        return False
    # The library searches twice, before and after normalising. It finds special tokens too, and
    # though it then leaves them as text, they hide what begins within them.
    early = [token["content"] for token in matched if not token["normalized"]]
    late = [token["content"] for token in matched if token["normalized"]]
    special = [token["content"] for token in added if token["special"]]
    if nfc and "".join(late).strip(" \t\n"):
        return False
    return not (may_cover(special, early + late) or may_cover(late, early))
