"""Real and made-up subword vocabularies, and text that strains them."""

import base64
import functools
import json
import random

import sentencepiece
import vocabularies as v
from sentencepiece.sentencepiece_model_pb2 import ModelProto

BYTES = [f"<0x{byte:02X}>" for byte in range(256)]
NORMAL, UNKNOWN, CONTROL, USER_DEFINED, UNUSED, BYTE = range(1, 7)
UNIGRAM, BPE, WORD, CHAR = range(1, 5)

# Each kind of character that some normaliser, grapheme rule or cut treats apart.
LETTERS = "abcAB1éёяЯ中文한😀"
SIGNS = ',.!"-«»—”…、，'
ODD = [
    *"\t\n\r\x00\x01\x0b\x0c\x1c\x7f\x85\xa0\xad¨©´ßİΣǅ\u0301\u0323\u034f\u0600\u0d4e\u200b\u200d",
    *"\u2002\u2028\u3000\ufeff\ufffd▁™≠ﬁﷺＡｶﾞ\u1100\u1161\u11a8가क\u094d\u093c\u0e33\u0e48\ufe0f",
    *"🇩🇪\U0001d165\U0001d16d\u1ad0\u302e\uf900䷀\U00020000\U0002f800\U000e0100\U0010ffff",
    *["\r\n", "  ", "   ", " " * 19, "\n\n", "...", "<unk>", "<s>", "##", "[UNK]", "a" * 70],
]


def strained_texts(count=150, extra=()):
    texts = ["", " ", "  ", "a", " a", "a ", "▁a", "\n", "\x01", "\x01 a", "a" * 100, "é" * 101]
    for seed in range(count):
        rng = random.Random(seed)
        few = rng.sample(ODD, rng.choice([0, 3, 8, len(ODD)]))
        symbols = [*LETTERS, *rng.sample(SIGNS, 4), *"aab    ", *few, *few, *extra]
        texts.append("".join(rng.choices(symbols, k=rng.choice([2, 5, 40, 200]))))
    return texts


def mistral_file(name="tokenizer.model.v1"):
    return v.packaged("mistral-common", f"mistral_common/data/{name}")


def t5_file():
    return v.hub_file("google-t5/t5-small", "spiece.model")


def sentencepiece_ids(path):
    return sentencepiece.SentencePieceProcessor(model_file=str(path)).encode


@functools.cache
def nfkc_table():
    """SentencePiece's default table of replacements."""
    return ModelProto.FromString(t5_file().read_bytes()).normalizer_spec.precompiled_charsmap


def precompiled():
    return {"type": "Precompiled", "precompiled_charsmap": base64.b64encode(nfkc_table()).decode()}


def made_up(seed, spans_spaces=False, rare=""):
    """Tokens and merges over some of the characters. Which ones join differs with the seed."""
    rng = random.Random(seed)
    letters = ["▁", *rng.sample([*LETTERS, *SIGNS, *"\n\r\t\xa0\u0301"], 24), *rare]
    tokens, merges = list(letters), []
    while len(merges) < 150 + len(rare):
        pair = rng.choices(tokens[: rng.choice([8, 25, None])], k=2)
        if len(merges) < len(rare):
            pair[seed % 2] = rare[len(merges)]
        token = "".join(pair)
        if token not in tokens and len(token) < 7 and (spans_spaces or "▁" not in token[1:]):
            tokens.append(token)
            merges.append(pair)
    return tokens, merges


def bpe_json(vocabulary, pre_tokenizer, normalizer=None, added=(), **model):
    tokens, merges = vocabulary
    model = {"unk_token": "<unk>", "byte_fallback": True, "fuse_unk": True} | model
    return v.bpe_json(
        (["<unk>", *BYTES, *tokens], merges), pre_tokenizer, normalizer, added, **model
    )


def unigram_json(tokens, pre_tokenizer, normalizer=None, added=(), **model):
    """The scores are few and inexact, so that ties are common and rounding decides them."""
    rng, tokens = random.Random(0), ["<unk>", *BYTES, *tokens]
    scored = [[token, -0.1 * (len(token) * 3 + rng.randrange(2))] for token in tokens]
    description = v.bpe_json((tokens, []), pre_tokenizer, normalizer, added)
    return description | {"model": {"type": "Unigram", "unk_id": 0, "vocab": scored} | model}


def saved_model(folder, algorithm, tokens, *, kinds=None, scores=None, byte_fallback=True, **spec):
    """`kinds` and `scores` are by token, for those that are not as usual."""
    model = ModelProto()
    model.trainer_spec.model_type, model.trainer_spec.byte_fallback = algorithm, byte_fallback
    model.trainer_spec.treat_whitespace_as_suffix = spec.pop("suffix", False)
    model.normalizer_spec.MergeFrom(type(model.normalizer_spec)(name="made-up", **spec))
    kinds = (
        {"<unk>": UNKNOWN, "<s>": CONTROL}
        | dict.fromkeys(BYTES * byte_fallback, BYTE)
        | (kinds or {})
    )
    for number, token in enumerate(dict.fromkeys([*kinds, *tokens])):
        score = -number if algorithm == BPE else -0.1 * (len(token) * 3 + number % 2)
        score = (scores or {}).get(token, score)
        model.pieces.add(piece=token, score=score, type=kinds.get(token, NORMAL))
    path = folder / "tokenizer.model"
    path.write_bytes(model.SerializeToString())
    return path


@functools.cache
def mistral_json():
    """Mistral 7B's tokenizer.json, made from its model so as to give the same ids."""
    tokens = [piece.piece for piece in ModelProto.FromString(mistral_file().read_bytes()).pieces]
    ids = {token: number for number, token in enumerate(tokens)}
    # Runs of spaces have the lowest score, and so merge last: the longest first.
    order = sorted(tokens[259:], key=lambda token: (99 - len(token)) * (not token.strip("▁")))
    halves = ([token[:i], token[i:]] for token in order for i in range(1, len(token)))
    merges = [pair for pair in halves if pair[0] in ids and pair[1] in ids]
    metaspace = {"type": "Metaspace", "replacement": "▁", "prepend_scheme": "first", "split": False}
    options = {"unk_token": "<unk>", "byte_fallback": True, "fuse_unk": True}
    return json.dumps(v.bpe_json((tokens, merges), metaspace, **options))


# Gemma has no prefix, and matches runs of newlines and of spaces, and tags, as added tokens.
GEMMA_ADDED = [*("\n" * n for n in range(1, 9)), *("▁" * n for n in range(2, 17)), "<b>", "</b>"]


def gemma_style_json():
    """Mistral's tokens in Gemma's pipeline, with the one token of Gemma's that spans a space."""
    model = json.loads(mistral_json())["model"]
    tokens, merges = [*model["vocab"], ">▁</"], [[">", "▁</"], *model["merges"]]
    splitter = {"type": "Split", "pattern": {"String": " "}, "behavior": "MergedWithPrevious"}
    normalizer = {"type": "Replace", "pattern": {"String": " "}, "content": "▁"}
    added, options = map(v.added_token, GEMMA_ADDED), {"unk_token": "<unk>", "byte_fallback": True}
    return v.bpe_json((tokens, merges), splitter | {"invert": False}, normalizer, added, **options)


def gemma_style_model(folder):
    pieces = ModelProto.FromString(mistral_file().read_bytes()).pieces
    tokens, kinds = (
        [">▁</", *(p.piece for p in pieces[259:])],
        dict.fromkeys(GEMMA_ADDED, USER_DEFINED),
    )
    spec = {"add_dummy_prefix": False, "remove_extra_whitespaces": False}
    return saved_model(folder, BPE, tokens, kinds=kinds, **spec)
