"""A GGUF file's vocabulary: on the engine if that is exact, else through llama.cpp."""

from __future__ import annotations

import mmap
import re
import struct
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from lexcount.data.table import Strings
from lexcount.errors import InputError
from lexcount.tokenizers import rules, subwords
from lexcount.tokenizers.bpe import (
    MAX_TOKENS,
    CompiledBpe,
    compile_bpe,
    digest,
    merge_ids,
    to_bytes,
)
from lexcount.tokenizers.library import LibraryTokenizer, Loaded, SafeCuts
from lexcount.tokenizers.llama_cpp import LlamaVocabulary
from lexcount.tokenizers.safe_cuts import WHITE_SPACE, around_added, before_marks
from lexcount.tokenizers.subwords import BYTE_TOKENS, CompiledSubwords, Marking, Prefix, Recipe

_PREFIX = "tokenizer.ggml."
_NORMAL, _UNKNOWN, _USER_DEFINED = 1, 2, 4

# llama.cpp's names for pre-tokenizers, by rule and by whether a whole word skips merging.
_FAMILIES = {
    (rules.GPT2, False): "gpt-2 phi-2 mpt olmo jais trillion granite-docling exaone4 roberta-bpe",
    (rules.SMOLLM, False): "smollm starcoder refact command-r codeshell exaone minerva-7b",
    (rules.CL100K, False): "dbrx smaug-bpe chatglm-bpe",
    (rules.CL100K, True): "llama3 llama-v3 llama-bpe falcon3 falcon-h1 lfm2 glm4 glm5",
    (rules.QWEN2, False): "qwen2 deepseek-r1-qwen stablelm2 hunyuan megrez grok-2",
    (rules.QWEN35, False): "qwen35",
    (rules.O200K, False): "gpt-4o llama4 minimax-m2",
    (rules.TEKKEN, True): "tekken pixtral",
}
PRETOKENIZERS = {name: family for family, names in _FAMILIES.items() for name in names.split()}
# These too open a piece at every space that follows a visible character.
_OPEN_AT_SPACES = {"", "default", "falcon", "deepseek-v3", "hunyuan-dense"}

# llama.cpp overrides a file's word on which tokens are matched in text, by their spellings and by
# the model's name. These patterns are wider than its lists, and what fits them is left to it.
_MAY_BE_MADE_SPECIAL = re.compile(
    r"(?i)<[|｜]|[|｜]>|<fim|\[e~\[|^[_▁]?[<\[](eo[st]|pad|pre|suf|mid|repo|reponame|/s|end_of_\w+)[>\]]$"
)
_MAY_BE_MADE_ADDED = {"<|channel|>", "<|message|>", "<|start|>", "<|constrain|>"}
_MAY_BE_MADE_ADDED |= {"<|call|>", "<|calls|>"}
_MAY_STRIP = re.compile(rb"(?i)phi-?3|modern-bert|jina-bert|nomic-bert")
_IDLE_SETTINGS = re.compile(r"\w+_token(_id)?|token_type_count|clean_spaces|suppress_tokens")


class _Vocabulary(NamedTuple):
    model: str
    pretokenizer: str
    tokens: list[str]
    kinds: list[int]
    merges: list[str]
    settings: dict[str, Any]  # the rest that can change how text is tokenised


def read_gguf(path: Path) -> Loaded:
    metadata = read_metadata(path)
    vocabulary = _vocabulary_in(metadata)
    names = [metadata.get(f"general.{key}") for key in ("name", "architecture")]
    may_strip = any(isinstance(name, bytes) and _MAY_STRIP.search(name) for name in names)
    if not may_strip and (compiled := _native(vocabulary)):
        return compiled

    model, pretokenizer, tokens, kinds, merges, settings = vocabulary
    unknown = metadata.get(f"{_PREFIX}unknown_token_id")
    if unknown is None and _UNKNOWN in kinds:
        unknown = kinds.index(_UNKNOWN)
    unknown_id = int(unknown) if isinstance(unknown, int | np.integer) else None
    byte_level = model == "gpt2" and "Ġ" in tokens
    spellings = Strings.of([(byte_level and to_bytes(token)) or token.encode() for token in tokens])
    described = {key: np.asarray(value).tobytes().hex() for key, value in settings.items()}
    summary = partial(digest, model, pretokenizer, tokens, merges, described)
    if not may_strip and (recipe := _sentencepiece(vocabulary)):
        # The ids are llama.cpp's, and so the identity is that of its path.
        identity = f"llama.cpp {summary(list(_added_in(vocabulary)), [])}"
        return CompiledSubwords(identity, unknown_id, spellings, recipe)

    library = LlamaVocabulary(path, model, tokens)
    added, stripping = library.added_tokens()
    return LibraryTokenizer(
        "llama.cpp",
        summary(added, stripping),
        spellings,
        library.encode,
        [around_added(cuts, added, stripping) for cuts in _safe_cuts(vocabulary)],
        partial(read_gguf, path.resolve()),
        unknown_id,
    )


def _vocabulary_in(metadata: dict[str, Any]) -> _Vocabulary:
    fields = {k.removeprefix(_PREFIX): v for k, v in metadata.items() if k.startswith(_PREFIX)}
    if "tokens" not in fields:
        raise InputError("it holds no vocabulary; of a model in several files, name the first")
    try:
        model, pretokenizer = (fields.pop(key, b"").decode() for key in ("model", "pre"))
        tokens, merges = ([s.decode() for s in fields.pop(key, [])] for key in ("tokens", "merges"))
        kinds = fields.pop("token_type", np.full(len(tokens), _NORMAL)).tolist()
    except (AttributeError, TypeError, UnicodeDecodeError):
        raise InputError("its vocabulary has a field of the wrong type, or is not UTF-8") from None
    # llama.cpp would end the process over these.
    named = [token.partition("\0")[0] for token in tokens if token[:1] not in ("", "\0")]
    if not named or len(set(named)) < len(named) or len(kinds) < len(tokens):
        raise InputError("its vocabulary is empty, repeats a token or has too few token types")
    settings = {key: value for key, value in fields.items() if not _IDLE_SETTINGS.fullmatch(key)}
    return _Vocabulary(model, pretokenizer, tokens, kinds, merges, settings)


def _native(vocabulary: _Vocabulary) -> CompiledBpe | None:
    model, pretokenizer, tokens, _, merges, _ = vocabulary
    if model != "gpt2" or pretokenizer not in PRETOKENIZERS or not merges:
        return None
    ids = {token: number for number, token in enumerate(tokens)}
    # Of two equal merges, llama.cpp keeps the first.
    pairs = merge_ids((merge.split(" ") for merge in dict.fromkeys(merges)), ids)
    if pairs is None or not _is_plain(vocabulary):
        return None
    rule, whole_first = PRETOKENIZERS[pretokenizer]
    rule = rule._replace(as_llama_cpp=True)
    spellings, added = [to_bytes(token) for token in tokens], _added_in(vocabulary)
    return compile_bpe(spellings, rule, merges=pairs, whole_first=whole_first, added=added)


def _sentencepiece(vocabulary: _Vocabulary) -> Recipe | None:
    """llama.cpp lets tokens of every type merge, and spells what it lacks in bytes."""
    model, _, tokens, _, _, settings = vocabulary
    scores, has_prefix = settings.get("scores"), settings.get("add_space_prefix", True)
    ids = {token: number for number, token in enumerate(tokens)}
    if not (
        model == "llama"
        and isinstance(has_prefix, bool)
        and isinstance(scores, np.ndarray)
        and (scores.dtype, len(scores)) == (np.float32, len(tokens))
        and np.isfinite(scores).all()
        and "" not in ids
        and "\0" not in (letters := set("".join(tokens)))
        and ids.keys() >= {*BYTE_TOKENS, *letters} - {" "}
        and _is_plain(vocabulary)
    ):
        return None
    prefix = Prefix.ALWAYS if has_prefix else Prefix.NEVER
    marking = Marking(prefix=prefix, added=_added_in(vocabulary))
    byte_ids = [ids[token] for token in BYTE_TOKENS]
    try:
        merges = subwords.merges_by_score(ids, scores.tolist())
        return subwords.character_bpe(ids, merges, marking, byte_ids[0], byte_ids, False)
    except InputError:
        return None


def _added_in(vocabulary: _Vocabulary) -> dict[str, int]:
    numbered = enumerate(vocabulary.tokens)
    return {token: i for i, token in numbered if token and vocabulary.kinds[i] == _USER_DEFINED}


def _is_plain(vocabulary: _Vocabulary) -> bool:
    """Whether its settings are known, and one search of the text finds its added tokens."""
    added = list(_added_in(vocabulary))
    return not (
        vocabulary.settings.keys() - {"scores", "add_space_prefix", "remove_extra_whitespaces"}
        or any(map(_MAY_BE_MADE_SPECIAL.search, added))
        or _MAY_BE_MADE_ADDED.intersection(vocabulary.tokens)
        or _order_matters(added)
    )


def _order_matters(added: list[str]) -> bool:
    """llama.cpp takes the longest added token first, wherever it is; the engine, the leftmost."""
    by_opening: dict[str, list[str]] = {}
    for token in added:
        for end in range(1, len(token)):
            by_opening.setdefault(token[:end], []).append(token)
    return any(
        other != token and len(other) >= len(token) and len(set(token + other)) > 1
        for token in added
        for start in range(1, len(token))
        for other in by_opening.get(token[start:], ())
    )


def _safe_cuts(vocabulary: _Vocabulary) -> list[SafeCuts]:
    model, pretokenizer, tokens, _, _, settings = vocabulary
    if model == "bert":
        return [SafeCuts(WHITE_SPACE)]
    if model in ("llama", "gemma4"):
        prefixed = model == "llama" and bool(settings.get("add_space_prefix", True))
        return [SafeCuts(b" ", before_marks(tokens), drops_separators=prefixed)]
    if model == "gpt2" and pretokenizer in PRETOKENIZERS.keys() | _OPEN_AT_SPACES:
        return [SafeCuts(b" ")]
    return []


_STRING, _ARRAY = 8, 9
_NUMBERS = dict(zip([*range(8), 10, 11, 12], "BbHhIif?Qqd", strict=True))
_LENGTH = struct.Struct("<Q")
_MAX_ITEMS = 4 * MAX_TOKENS  # a vocabulary may have several merges a token


def read_metadata(path: Path) -> dict[str, Any]:
    """Not the weights. Strings are bytes, and arrays are lists of bytes or NumPy arrays."""
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        reader = _Reader(data)
        try:
            if (version := reader.number("I")) not in (2, 3):
                raise InputError(f"it is not little-endian GGUF of version 2 or 3, but {version}")
            reader.number("Q")  # tensors
            return {
                reader.strings(1)[0].decode(errors="replace"): reader.value()
                for _ in range(reader.count())
            }
        except (struct.error, KeyError, OverflowError):
            raise InputError("its GGUF metadata is cut short or damaged") from None


class _Reader:
    def __init__(self, data: mmap.mmap) -> None:
        self._data, self._position = data, len(b"GGUF")

    def number(self, code: str) -> Any:
        (value,) = struct.unpack_from(f"<{code}", self._data, self._position)
        self._position += struct.calcsize(f"<{code}")
        return value

    def count(self) -> int:
        if (count := int(self.number("Q"))) > _MAX_ITEMS:
            raise OverflowError
        return count

    def strings(self, count: int) -> list[bytes]:
        data, end, found, length_at = self._data, self._position, [], _LENGTH.unpack_from
        for _ in range(count):
            (length,) = length_at(data, end)
            if length >> 26:
                raise OverflowError
            found.append(data[end + 8 : (end := end + 8 + length)])
        self._advance_to(end)
        return found

    def value(self) -> Any:
        kind = self.number("I")
        if kind == _STRING:
            return self.strings(1)[0]
        if kind != _ARRAY:
            return self.number(_NUMBERS[kind])
        kind, count = self.number("I"), self.count()
        if kind == _STRING:
            return self.strings(count)
        dtype, start = np.dtype(f"<{_NUMBERS[kind]}"), self._position
        self._advance_to(start + count * dtype.itemsize)
        return np.frombuffer(self._data[start : self._position], dtype)

    def _advance_to(self, position: int) -> None:
        if position > len(self._data):
            raise OverflowError
        self._position = position
