"""A SentencePiece model: on the engine if that is exact, else through sentencepiece."""

import struct
from collections import defaultdict
from contextlib import suppress
from functools import partial
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
import sentencepiece

from lexcount.data.table import Strings
from lexcount.errors import InputError
from lexcount.machine import return_freed_memory
from lexcount.tokenizers import subwords
from lexcount.tokenizers.bpe import MAX_TOKENS, digest
from lexcount.tokenizers.library import Encoded, LibraryTokenizer, Loaded, failures_of
from lexcount.tokenizers.subwords import BYTE_TOKENS, CompiledSubwords, Marking, Prefix, Recipe

_UNIGRAM, _BPE = 1, 2
_NORMAL, _UNKNOWN, _CONTROL, _USER_DEFINED, _BYTE = 1, 2, 3, 4, 6
_NUMBER, _DOUBLE, _BYTES, _FLOAT = 0, 1, 2, 5  # how protobuf writes a field


class _Model(NamedTuple):
    """All of sentencepiece_model.proto that decides the ids."""

    tokens: list[str]
    scores: list[float]
    kinds: list[int]
    algorithm: int
    byte_fallback: bool
    marks_ends: bool  # of words, rather than their starts
    adds_prefix: bool
    collapses_spaces: bool
    marks_spaces: bool
    character_map: bytes

    def ids_of(self, *kinds: int) -> dict[str, int]:
        return {token: i for i, token in enumerate(self.tokens) if self.kinds[i] in kinds}


def read_model(content: bytes) -> Loaded:
    try:
        model = _parsed(content)
    except (IndexError, KeyError, ValueError, struct.error):
        raise InputError("as a SentencePiece model, it is cut short or damaged") from None
    _processor(content)  # which checks it, and is too large to keep while compiling
    return_freed_memory()
    summary = digest(model[:-1], model.character_map.hex())
    spellings = Strings.of([token.encode() for token in model.tokens])
    unknown_id = model.kinds.index(_UNKNOWN) if _UNKNOWN in model.kinds else None
    with suppress(InputError):
        if unknown_id is not None and (recipe := _recipe(model, unknown_id)):
            return CompiledSubwords(f"sentencepiece {summary}", unknown_id, spellings, recipe)
    encode, again = partial(_encode, _processor(content)), partial(read_model, content)
    return LibraryTokenizer("sentencepiece", summary, spellings, encode, [], again, unknown_id)


def _processor(content: bytes) -> Any:
    with failures_of("sentencepiece"):
        return sentencepiece.SentencePieceProcessor(model_proto=content)


def _encode(processor: Any, texts: list[str]) -> Encoded:
    lists = processor.encode(texts, num_threads=1)
    return np.fromiter(chain.from_iterable(lists), np.uint32), np.array([*map(len, lists)])


def _recipe(model: _Model, unknown_id: int) -> Recipe | None:
    added = model.ids_of(_USER_DEFINED)
    if (
        model.marks_ends
        or not model.marks_spaces
        or not set(model.kinds) <= {_NORMAL, _UNKNOWN, _CONTROL, _USER_DEFINED, _BYTE}
        or any(" " in token for token in added)
        or not np.isfinite(model.scores).all()
    ):
        return None
    marking = Marking(
        as_sentencepiece=True,
        prefix=Prefix.ALWAYS if model.adds_prefix else Prefix.NEVER,
        collapses_spaces=model.collapses_spaces,
        character_map=model.character_map,
        added=added,
    )
    bytes_by_name = model.ids_of(_BYTE)
    byte_ids = [bytes_by_name[token] for token in BYTE_TOKENS] if model.byte_fallback else []
    ids = model.ids_of(_NORMAL)
    if model.algorithm == _UNIGRAM and ids:
        return subwords.unigram(ids | added, _scores(model), marking, unknown_id, byte_ids)
    # A character that is no token can still merge into one, which the engine does not allow for.
    if model.algorithm == _BPE and set("".join(ids)) <= ids.keys() | added.keys():
        merges = subwords.merges_by_score(ids, model.scores)
        return subwords.character_bpe(ids, merges, marking, unknown_id, byte_ids, True)
    return None


def _scores(model: _Model) -> list[float]:
    """As sentencepiece 0.2.3 works them out, in single precision."""
    scores = np.array([*model.scores, 0], np.float32)
    scores[-1] = scores[list(model.ids_of(_NORMAL).values())].min() - np.float32(10)
    for token, number in model.ids_of(_USER_DEFINED).items():
        scores[number] = 0.1 * (len(token.encode()) - 1)
    return scores.tolist()  # type: ignore[no-any-return]


def _parsed(content: bytes) -> _Model:
    whole = _fields(content)
    if len(whole[1, _BYTES]) > MAX_TOKENS:
        raise InputError("the vocabulary has more than 2 million tokens")
    tokens, scores, kinds = [], [], []
    for piece in map(_fields, whole[1, _BYTES]):
        tokens.append(piece[1, _BYTES][-1].decode())
        scores.append(struct.unpack("<f", (piece[2, _FLOAT] or [bytes(4)])[-1])[0])
        kinds.append((piece[3, _NUMBER] or [_NORMAL])[-1])
    # A file that ends among its tokens would pass for a smaller vocabulary with other settings.
    if not (whole[2, _BYTES] and whole[3, _BYTES]):
        raise ValueError
    trainer, normaliser = (_fields(b"".join(whole[number, _BYTES])) for number in (2, 3))
    byte_fallback, marks_ends = (bool((trainer[n, _NUMBER] or [0])[-1]) for n in (35, 24))
    prefix, collapses, marks = (bool((normaliser[n, _NUMBER] or [1])[-1]) for n in (3, 4, 5))
    algorithm = (trainer[3, _NUMBER] or [_UNIGRAM])[-1]
    table = (normaliser[2, _BYTES] or [b""])[-1]
    return _Model(
        tokens, scores, kinds, algorithm, byte_fallback, marks_ends, prefix, collapses, marks, table
    )


def _fields(message: bytes) -> dict[tuple[int, int], list[Any]]:
    """The values in a protobuf message, by their field's number and the way they are written."""
    fields: dict[tuple[int, int], list[Any]] = defaultdict(list)
    position = 0

    def number() -> int:
        nonlocal position
        value = 0
        for shift in range(0, 70, 7):
            byte, position = message[position], position + 1
            value |= (byte & 0x7F) << shift
            if byte < 0x80:
                return value
        raise ValueError

    while position < len(message):
        field, form = divmod(number(), 8)
        if form == _NUMBER:
            fields[field, form].append(number())
            continue
        size = number() if form == _BYTES else {_DOUBLE: 8, _FLOAT: 4}[form]
        if position + size > len(message):
            raise ValueError
        fields[field, form].append(message[position : (position := position + size)])
    return fields
