"""llama.cpp's tokenizer, on a GGUF file's vocabulary alone."""

import ctypes
import os
import re
import threading
import weakref
from pathlib import Path
from typing import Any

import numpy as np

from lexcount.errors import InputError, import_extra
from lexcount.tokenizers.library import Encoded

# Its patterns run on std::regex, which recurses for each character and can overflow the stack.
MAX_RUN = 8_000
_KINDS = r"[\W_]", r"[^\s!-/:-@\[-`{-~。，、]"
_LONG_RUN = re.compile("|".join(f"(?<!{kind}){kind}{{{MAX_RUN}}}" for kind in _KINDS))
_ERROR_LEVEL = 4
_loading = threading.Lock()  # the log is the whole process's


def encode_texts(llama: Any, vocabulary: Any, texts: list[str], special: bool = False) -> Encoded:
    """No BOS is added. With `special`, the spelling of a control token gives that token."""
    ids, lengths, done = np.empty(sum(map(len, texts)) + 16, np.uint32), [], 0
    pointer, tokenize = ctypes.POINTER(ctypes.c_int32), llama.llama_tokenize
    start = ids.ctypes.data
    for data in map(str.encode, texts):
        while True:
            room = ctypes.cast(start + 4 * done, pointer), len(ids) - done
            if (count := tokenize(vocabulary, data, len(data), *room, False, special)) >= 0:
                break
            ids = np.resize(ids, 2 * len(ids) - count)  # it needs room for -count
            start = ids.ctypes.data
        lengths.append(count)
        done += count
    return ids[:done], np.array(lengths)


class LlamaVocabulary:
    def __init__(self, path: Path, model: str, tokens: list[str]) -> None:
        self._llama: Any = import_extra("llama_cpp", "generate")
        self._model, self._tokens = model, tokens
        handle = self._load(path)
        weakref.finalize(self, self._llama.llama_model_free, handle).atexit = False
        self._vocabulary = self._llama.llama_model_get_vocab(handle)
        # Without byte tokens, SentencePiece ends the process at a character it does not know.
        spells_all = model != "llama" or {f"<0x{byte:02X}>" for byte in range(256)} <= set(tokens)
        self._alphabet = None if spells_all else {token.replace("▁", " ") for token in tokens}

    def _load(self, path: Path) -> Any:
        llama, errors = self._llama, []

        def keep_errors(level: int, message: bytes, _: object) -> None:
            if level == _ERROR_LEVEL:
                errors.append(message.decode(errors="replace").strip().split(": ", 1)[-1])

        options = llama.llama_model_default_params()
        options.vocab_only = True
        log, usual, argument = (
            llama.llama_log_callback(keep_errors),
            llama.llama_log_callback(),
            ctypes.c_void_p(),
        )
        with _loading:
            llama.llama_log_get(ctypes.byref(usual), ctypes.byref(argument))
            llama.llama_log_set(log, None)
            try:
                handle = llama.llama_model_load_from_file(os.fsencode(path), options)
            finally:
                llama.llama_log_set(usual, argument)
        if not handle:
            raise InputError(f"llama.cpp failed: {' '.join(errors[:1])}")
        return handle

    def added_tokens(self) -> tuple[list[str], list[str]]:
        """Those that are matched in text, and those of them that take the white space after."""
        llama = self._llama
        special = llama.LLAMA_TOKEN_ATTR_CONTROL | llama.LLAMA_TOKEN_ATTR_UNKNOWN
        added, stripping = [], []
        for number, token in enumerate(self._tokens):
            attributes = llama.llama_vocab_get_attr(self._vocabulary, number)
            if (
                token
                and attributes & llama.LLAMA_TOKEN_ATTR_USER_DEFINED
                and not attributes & special
            ):
                added.append(token)
                stripping += [token] * bool(attributes & llama.LLAMA_TOKEN_ATTR_RSTRIP)
        return added, stripping

    def encode(self, texts: list[str]) -> Encoded:
        self._check(texts)
        return encode_texts(self._llama, self._vocabulary, texts)

    def _check(self, texts: list[str]) -> None:
        if self._alphabet and (unknown := set("".join(texts)) - self._alphabet):
            raise InputError(f"the vocabulary has no token for {min(unknown)!r}")
        if self._model == "gpt2" and any(_LONG_RUN.search(t) for t in texts if len(t) >= MAX_RUN):
            raise InputError(
                f"the text has a run of {MAX_RUN:,} characters, more than llama.cpp can split for "
                "this vocabulary; use the model's tokenizer.json"
            )
