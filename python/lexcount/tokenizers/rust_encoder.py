"""Encoding many short texts with the tokenizers library, in release 0.x or 1.x."""

import re
from functools import cached_property, partial
from typing import Any

import numpy as np
import tokenizers
from numpy.typing import NDArray

from lexcount.tokenizers.library import Encoded
from lexcount.tokenizers.pipeline import Pipeline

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
