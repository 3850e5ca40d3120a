"""WordPiece, Unigram and BPE over characters, compiled for the engine. See cpp/subword/."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from enum import IntEnum
from functools import partial
from itertools import groupby, product
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lexcount import _core
from lexcount.data.counts import TokenizerInfo
from lexcount.data.table import Ints, Strings
from lexcount.errors import InputError
from lexcount.tokenizers.ids import IDS
from lexcount.tokenizers.tokenizer import Tokenizer

if TYPE_CHECKING:
    from lexcount.sources.batch import Batch

BYTE_TOKENS = [f"<0x{byte:02X}>" for byte in range(256)]


class Prefix(IntEnum):
    NEVER = 0
    ALWAYS = 1
    UNLESS_SPACE = 2
    FIRST_UNLESS_SPACE = 3


class Marking(NamedTuple):
    """How text is normalised and its spaces become ▁. cpp/subword/space_marker.hpp explains."""

    as_sentencepiece: bool = False
    prefix: int = Prefix.NEVER
    drops_white_space: bool = False
    trims_end: bool = False
    collapses_spaces: bool = False
    splits: bool = False
    character_map: bytes = b""
    added: Mapping[str, int] = {}


class Recipe(NamedTuple):
    """The arguments of a splitter and a model in the engine, in a form that can be stored."""

    model: str
    splitter: list[Any]
    options: list[Any]
    tables: list[NDArray[np.uint8]]  # the model's two, and a marker's two

    def engine(self) -> _core.Tokenizer:
        if self.model == "WordPiece":
            words = _core.BertSplitter(*self.splitter)
            return _core.WordPieceTokenizer(words, self.tables[0], *self.options)
        first, second, character_map, neighbours = self.tables
        *flags, added = self.splitter
        arguments: list[Any] = [*flags, character_map, list(added.items()), neighbours]
        marker = _core.SpaceMarker(*arguments)
        kind = _core.UnigramTokenizer if self.model == "Unigram" else _core.CharacterBpeTokenizer
        return kind(marker, first, second, *self.options)


class CompiledSubwords(NamedTuple):
    identity: str
    unknown_id: int | None
    spellings: Strings
    recipe: Recipe

    def tokenizer(self, name: str) -> Tokenizer:
        size = len(self.spellings.offsets) - 1
        info = TokenizerInfo(name, self.identity, "model", size, unknown_id=self.unknown_id)
        engine, rebuild = self.recipe.engine(), partial(CompiledSubwords.tokenizer, self, name)
        as_sentencepiece = self.recipe.splitter[0]
        if isinstance(engine, _core.UnigramTokenizer) and as_sentencepiece:
            prepare, cutter = _RunningSum(engine), engine.find_cut
            return Tokenizer(
                info, IDS.engine, self.spellings, prepare, cutter, rebuild, in_order=True
            )
        return Tokenizer(info, engine, self.spellings, rebuild=rebuild)

    def stored(self) -> tuple[list[Any], list[NDArray[np.uint8]]]:
        """All but the spellings: what JSON can write, and arrays."""
        return [self.identity, self.unknown_id, *self.recipe[:3]], self.recipe.tables

    @classmethod
    def restored(
        cls, fields: list[Any], spellings: Strings, arrays: list[NDArray[np.uint8]]
    ) -> CompiledSubwords:
        identity, unknown_id, model, splitter, options = fields
        return cls(identity, unknown_id, spellings, Recipe(model, splitter, options, arrays))


@dataclass
class _RunningSum:
    """sentencepiece's Unigram, whose sum of scores goes on from one batch of a text to the next."""

    engine: _core.UnigramTokenizer
    so_far: float | None = None

    def __call__(self, batch: Batch) -> Batch:
        ids, bounds, self.so_far = self.engine.encode_with_running_sum(
            batch.data, batch.offsets, self.so_far if batch.resumes else None
        )
        return replace(batch, data=ids.view(np.uint8), offsets=4 * bounds)


# Each of these raises InputError for a vocabulary that the engine cannot match exactly.


def word_piece(
    ids: Mapping[str, int], bert: list[bool], prefix: str, unknown_id: int, longest_word: int
) -> Recipe:
    trie = _trie(_in_order(ids))
    return Recipe("WordPiece", bert, [prefix, unknown_id, longest_word], [_table(trie)])


def unigram(
    ids: Mapping[str, int],
    scores: Sequence[float],
    marking: Marking,
    unknown_id: int,
    byte_ids: list[int],
) -> Recipe:
    """`scores` is by id, and then has that of a character which is no token."""
    tokens = _in_order(_unmarked(ids))
    tables = _trie(tokens), np.array(scores, np.float64).tobytes()
    # sentencepiece gives added tokens high scores instead of finding them first.
    flags = not marking.as_sentencepiece, False
    joining = [] if marking.splits else [token for token in tokens if " " in token[1:]]
    return _marked("Unigram", marking, flags, joining, [unknown_id, byte_ids], tables)


def character_bpe(
    ids: Mapping[str, int],
    merges: Ints,
    marking: Marking,
    unknown_id: int,
    byte_ids: list[int],
    fuses_unknown: bool,
) -> Recipe:
    """`merges` holds pairs of ids, end to end and in the order in which they merge."""
    tokens = _in_order(_unmarked(ids))
    letters = {token: number for number, token in enumerate(tokens) if len(token) == 1}
    pairs = merges.reshape(-1, 2)
    pairs = pairs[(pairs < len(tokens)).all(axis=1)]
    if np.isin(pairs, [unknown_id, *byte_ids]).any():
        raise InputError("the tokens for unknown characters merge")
    made = {tokens[left] + tokens[right] for left, right in pairs.tolist()}
    known = set(letters)
    merged = [token for token in tokens if token and token in made and known.issuperset(token)]

    codes = dict(zip(dict(Counter("".join(merged)).most_common()), _codes(), strict=False))
    if len(codes) < len(set("".join(merged))):
        raise InputError("too many characters merge")
    table, wanted = str.maketrans(codes), {*merged, *codes}
    coded = [token.translate(table) if token in wanted else "" for token in tokens]
    # The bytes of a long code merge before anything else does, so they are as good as one.
    coded += [chr(byte) for byte in range(_TRAILS[0], 256)]
    steps = [code[:end] for code in codes.values() for end in range(2, len(code) + 1)]
    coded += sorted(set(steps) - set(codes.values()))
    numbers = {code: number for number, code in enumerate(coded)}
    first = [numbers[part] for step in dict.fromkeys(steps) for part in (step[:-1], step[-1])]
    image, *_ = _core.compile_vocabulary(
        *Strings.of([code.encode("latin-1") for code in coded]),
        np.concatenate([np.array(first, np.int64), pairs.ravel()]),
        False,
    )

    rows = [
        (ord(letter), len(code), int.from_bytes(code.encode("latin-1"), "little"))
        for letter, code in codes.items()
    ]
    rows += [(ord(letter), 0, number) for letter, number in letters.items() if letter not in codes]
    tables = image, np.array(rows, np.uint32).tobytes()
    # A run of unknown characters is one token, so it must not be cut.
    flags = True, bool(byte_ids) or not fuses_unknown
    return _marked("BPE", marking, flags, merged, [unknown_id, byte_ids, fuses_unknown], tables)


def merges_by_score(ids: Mapping[str, int], scores: Sequence[float]) -> Ints:
    """Any two tokens that spell a third merge, the highest score first.

    Of equal scores the leftmost merges first, which no list can say in general.
    """
    splits = {
        token: halves
        for token in ids
        if (halves := [i for i in range(1, len(token)) if token[:i] in ids and token[i:] in ids])
    }
    order = sorted(splits, key=lambda token: (-scores[ids[token]], -len(token)))
    for _, group in groupby(order, lambda token: scores[ids[token]]):
        if len(tied := list(group)) > 1 and not _grow_alike(tied, order):
            raise InputError("tokens have equal scores")
    pairs = [(ids[token[:i]], ids[token[i:]]) for token in order for i in splits[token]]
    return np.array(pairs, np.int64).ravel()


def _grow_alike(tied: list[str], tokens: list[str]) -> bool:
    """Whether merging the longest first gives what merging the leftmost first does.

    It does for the tie of Llama and Mistral, the runs of 2 to 14 spaces and of 16: either way, the
    first pair of a run grows as far as it can.
    """
    letter = tied[0][0]
    runs = [letter * size for size in range(len(tied) + 1, 1, -1)]
    is_ladder = tied in (runs, [runs[0] + letter, *runs[1:]])
    return is_ladder and sum(letter * 2 in token for token in tokens) == len(tied)


_TRAILS = range(192, 224)


def _codes() -> Iterator[str]:
    """The shortest first. No code begins inside another, since only trailing bytes lie there."""
    leads = range(_TRAILS[0]), range(224, 248), range(248, 255), [255]
    for trailing, lead in enumerate(leads):
        yield from ("".join(map(chr, code)) for code in product(lead, *[_TRAILS] * trailing))


def _marked(
    model: str,
    marking: Marking,
    flags: tuple[bool, bool],
    tokens: list[str],
    options: list[Any],
    tables: tuple[bytes, bytes],
) -> Recipe:
    """No cut may lie within one of the tokens."""
    characters = np.frombuffer("".join(tokens).encode("utf-32-le"), np.uint32).astype(np.uint64)
    pairs = characters[:-1] | characters[1:] << np.uint64(32)
    neighbours = np.unique(np.delete(pairs, np.cumsum([*map(len, tokens[:-1])], dtype=int) - 1))
    *settings, _, added = marking
    arrays = [*tables, marking.character_map, neighbours.tobytes()]
    recipe = Recipe(model, [*settings, *flags, added], options, [*map(_table, arrays)])
    recipe.engine()  # which checks the rest
    return recipe


def _unmarked(ids: Mapping[str, int]) -> dict[str, int]:
    """The engine writes ▁ as a space, and so no text yields a token that has a real one."""
    if "▁" not in ids:
        raise InputError("no token is a space")
    return {token.replace("▁", " "): number for token, number in ids.items() if " " not in token}


def _in_order(ids: Mapping[str, int]) -> list[str]:
    """Empty where no token has the id."""
    tokens = {number: token for token, number in ids.items()}
    if len(tokens) < len(ids):
        raise InputError("two tokens have one id")
    return [tokens.get(number, "") for number in range(max(tokens) + 1)]


def _trie(tokens: list[str]) -> bytes:
    return _core.compile_trie(*Strings.of([token.encode() for token in tokens]))


def _table(data: bytes) -> NDArray[np.uint8]:
    return np.frombuffer(data, np.uint8)
