"""A tokenizer.json: on the engine if that is exact, else through the tokenizers library."""

import json
import re
from functools import cached_property, partial
from typing import Any

import numpy as np
import tokenizers
from numpy.typing import NDArray

from lexcount.data.table import Strings
from lexcount.errors import InputError, UsageError
from lexcount.machine import return_freed_memory
from lexcount.tokenizers import rules
from lexcount.tokenizers.bpe import (
    MAX_TOKENS,
    CompiledBpe,
    by_id,
    compile_bpe,
    digest,
    merge_ids,
    to_bytes,
)
from lexcount.tokenizers.library import Encoded, LibraryTokenizer, Loaded, failures_of
from lexcount.tokenizers.pipeline import Pipeline, Step, isolated_pattern
from lexcount.tokenizers.safe_cuts import safe_cuts_of
from lexcount.tokenizers.subword_pipelines import subword_recipe
from lexcount.tokenizers.subwords import CompiledSubwords


def read_object(given: Any) -> Loaded:
    """From a copy, which leaves the caller's padding and truncation as they are."""
    if type(given).__name__ == "CompiledTokenizer":
        return read_json(given.__reduce__()[1][0].decode())
    if not hasattr(given, "to_str"):
        raise UsageError(f"a {type(given).__name__} is only part of a tokenizer")
    with failures_of("tokenizers"):
        return read_json(given.to_str())


def read_json(text: str) -> Loaded:
    with failures_of("tokenizers"):
        # Dropout is for training, and makes the ids random.
        plain = re.sub(r'(?<!\\)"dropout"\s*:\s*0\.\d+(?=\s*[,}])', '"dropout": null', text)
        loaded: Any = tokenizers.Tokenizer.from_str(plain)
        added, written = _added_tokens(loaded, plain), loaded.to_str()
        is_read_twice = hasattr(loaded, "compile") and '"type":"Unigram"' in written
        del loaded  # each form of a large vocabulary takes a hundred megabytes
        has_these_scores = not is_read_twice or _rereads_alike(written)
        return_freed_memory()
        pipeline = Pipeline.of(json.loads(written), added)
        del written
    if compiled := _native(pipeline):
        return compiled

    def spell(token: str) -> bytes:
        return (pipeline.byte_level and to_bytes(token)) or token.encode()

    spellings = [(spell(token), number) for token, number in pipeline.tokens()]
    spellings += [(token["content"].encode(), token["id"]) for token in pipeline.added]
    names, summary = Strings.of(by_id(spellings)), digest(pipeline)
    if has_these_scores and (recipe := subword_recipe(pipeline)):
        # The ids are the library's, and so the identity is that of its path.
        return CompiledSubwords(f"tokenizers {summary}", pipeline.unknown_id(), names, recipe)

    with failures_of("tokenizers"):
        encoder = RustEncoder(plain, pipeline)
    return LibraryTokenizer(
        "tokenizers",
        summary,
        names,
        encoder,
        safe_cuts_of(pipeline),
        partial(read_json, text),
        pipeline.unknown_id(),
    )


def _rereads_alike(written: str) -> bool:
    """The library reads some scores a bit off, which decides ties, and 1.0 reads them twice."""
    return bool(tokenizers.Tokenizer.from_str(written).to_str() == written)


def _added_tokens(loaded: Any, text: str) -> dict[int, Any]:
    """By the ids that the library gives them, which need not be those of the file."""
    # Writing and compiling both take memory by the highest id.
    _check_ids(description := json.loads(text))
    if not hasattr(loaded, "compile"):
        return dict(loaded.get_added_tokens_decoder())
    if isinstance(description["model"].get("vocab"), list):
        return _added_to_unigram(description)
    del description
    return dict(loaded.compile().added_tokens)


def _added_to_unigram(description: dict[str, Any]) -> dict[int, Any]:
    """Compiling takes a kilobyte for each token, so the library sees only those that matter."""
    model, added = description["model"], description.get("added_tokens") or []
    rows, contents = model["vocab"], {token["content"] for token in added}
    if not all(type(token) is str and type(score) in (int, float) for token, score in rows):
        raise InputError("each row of its vocabulary must be a token and a score")
    named = {0, model.get("unk_id"), *(token["id"] for token in added)}
    kept = [i for i, (token, _) in enumerate(rows) if i in named or token in contents]
    places, left_out = {old: new for new, old in enumerate(kept)}, len(rows) - len(kept)

    model["vocab"] = [rows[i] for i in kept]
    for holder, field in (model, "unk_id"), *((token, "id") for token in added):
        if (number := holder.get(field)) is not None:
            holder[field] = places.get(number, number - left_out)
    found = tokenizers.Tokenizer.from_str(json.dumps(description)).compile().added_tokens
    return {kept[i] if i < len(kept) else i + left_out: token for i, token in dict(found).items()}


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
        or not pipeline.has_plain_literals()
    ):
        return None
    return compile_bpe(
        tokens,
        rule,
        merges=merges,
        whole_first=bool(model.get("ignore_merges")),
        added=pipeline.literals(),
        size=max((token["id"] + 1 for token in pipeline.added), default=0),
    )


def _split_rule(splitters: list[Step]) -> rules.SplitRule | None:
    *earlier, last = splitters or [{"type": "None"}]
    rule = rules.RULES.get(isolated_pattern(last))
    if earlier == [{"type": "Digits", "individual_digits": True}] and rule == rules.GPT2:
        return rules.SMOLLM
    return None if earlier else rule


_DIVIDER = "\U0010fffe"  # a noncharacter


class RustEncoder:
    """The library tokenises the text on either side of an added token apart. So one call takes
    many texts with such a token between them, which is several times as fast as a batch.
    """

    def __init__(self, text: str, pipeline: Pipeline) -> None:
        self._text = text
        prefixes_first = any(step.get("prepend") == "first" for step in pipeline.splitters)
        if prefixes_first and _has_one_stretch(pipeline):
            text = re.sub(r'(?<!\\)("prepend(?:_scheme)?"\s*:\s*)"first"', r'\1"always"', text)
        loaded = tokenizers.Tokenizer.from_str(text)
        self._divider = None
        # A prefix for the start of a text must go after each divider, and nowhere else.
        if not prefixes_first or _has_one_stretch(pipeline):
            loaded.add_tokens([tokenizers.AddedToken(_DIVIDER, normalized=False)])
            ready, self._encode = _ready(loaded)
            self._divider = ready.token_to_id(_DIVIDER)

    @cached_property
    def _encode_plainly(self) -> Any:
        return _ready(tokenizers.Tokenizer.from_str(self._text))[1]

    def __call__(self, texts: list[str]) -> Encoded:
        if self._divider is not None:
            ids = _ids(self._encode(_DIVIDER.join(texts)))
            is_divider = ids == self._divider
            dividers = np.flatnonzero(is_divider)
            if len(dividers) == len(texts) - 1:  # or else a text holds one
                return ids[~is_divider], np.diff(dividers, prepend=-1, append=len(ids)) - 1
        rows = [_ids(self._encode_plainly(text)) for text in texts]
        return np.concatenate(rows), np.array([len(row) for row in rows])


def _has_one_stretch(pipeline: Pipeline) -> bool:
    """Whether a text reaches the step that adds its prefix undivided and unchanged."""
    later = any("prepend" in step for step in pipeline.splitters[1:])
    return not (later or pipeline.normalisers) and all(t["special"] for t in pipeline.added)


def _ready(loaded: Any) -> tuple[Any, Any]:
    """What knows the ids, and its function for plain text."""
    options: dict[str, Any] = {"add_special_tokens": False}
    if hasattr(loaded, "compile"):
        ready = loaded.compile()
        options |= {"encode_special_tokens": True, "padding": None, "truncation": None}
        return ready, partial(ready.encode, **options)
    loaded.no_padding()
    loaded.no_truncation()
    loaded.encode_special_tokens = True
    return loaded, lambda text: loaded.encode_batch([text], **options)[0]  # this frees the GIL


def _ids(encoding: Any) -> NDArray[np.uint32]:
    if hasattr(encoding, "ids_dlpack") and len(encoding):
        return np.from_dlpack(encoding.ids_dlpack).astype(np.uint32)
    return np.array(encoding.ids, np.uint32)
