"""Files that list tokens but do not say how text is split: vocab.txt, vocab.json and rank files.

The rest comes from the family that the user names, from the files beside them, or from the digest
of a published file. It is never guessed, since a wrong guess gives wrong ids without a sign.
"""

import json
import re
from binascii import a2b_base64
from pathlib import Path
from typing import Any, NamedTuple

from lexcount.errors import InputError
from lexcount.tokenizers import rules
from lexcount.tokenizers.encodings import CL100K_PATTERN, read_ranks
from lexcount.tokenizers.library import Loaded
from lexcount.tokenizers.pipeline import Step, split_step

_CASES = ("cased", "uncased")
_RULES = {
    "gpt2": rules.GPT2,
    "cl100k": rules.CL100K,
    "o200k": rules.O200K,
    "llama3": rules.CL100K,
    "qwen2": rules.QWEN2._replace(nfc=True),
    "tekken": rules.TEKKEN,
}
FAMILIES = (*_CASES, *_RULES)
_SETTINGS = ("special_tokens_map.json", "tokenizer_config.json")
COMPANIONS = ("merges.txt", "added_tokens.json", *_SETTINGS)

# By the start of the SHA-256 of the ranks or the merges, with Unix line ends and one at the end.
_PUBLISHED = {
    "1ce1664773c50f3e": "gpt2",  # the merges of GPT-2, RoBERTa and BART
    "306cd27f03c1a714": "gpt2",  # r50k_base
    "94b5ca7dff4d0076": "gpt2",  # p50k_base
    "223921b76ee99bde": "cl100k",
    "446a9538cb6c348e": "o200k",
    "d0bdbaf59b0762c8": "o200k",  # Llama 4
    "82e9d31979e92ab9": "llama3",
    "b2b1b8dfb5cc5f02": "qwen2",
}
# By the names of transformers' classes.
_BPE_CLASSES = dict.fromkeys(["GPT2", "Roberta", "Bart", "Longformer"], "gpt2") | {"Qwen2": "qwen2"}
_BERT_CLASSES = {"", "Bert", "DistilBert", "MobileBert", "ConvBert", "Electra", "MPNet"}
_BERT_SPECIAL = ("[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]")
_MOST_UNMADE = 100  # special tokens may happen to have two halves

_OPENS_WITH_AN_ID = re.compile(r'\s*\{\s*"(?:[^"\\]|\\.)*+"\s*:\s*\d+\s*[,}]')
_RANK = re.compile(r"([A-Za-z0-9+/]+=*)[ \t]+(\d{1,9})\s*")


class BareFile(NamedTuple):
    path: Path
    family: str  # if the user named one
    name: str  # as the user wrote it

    def read(self, text: str) -> Loaded | None:
        """None if this is no such file."""
        text = text.replace("\r\n", "\n")
        if self.path.name in ("added_tokens.json", "config.json", *_SETTINGS):
            raise InputError("it holds only settings; name its folder")
        try:
            if _OPENS_WITH_AN_ID.match(text):
                return self._with_merges(text)
            if text.startswith("#version") or self.path.name == "merges.txt":
                raise InputError("it holds only merges; name the vocab.json that goes with it")
            if _RANK.fullmatch(text[:9000].partition("\n")[0]):
                return self._ranks(text)
            if self.path.suffix == ".txt" or re.search(r"(?m)^\[UNK\]$", text):
                return self._word_pieces(text)
        except (ValueError, TypeError, AttributeError, KeyError, RecursionError) as error:
            raise InputError(f"it or a file beside it is damaged: {error!r:.200}") from error
        return None

    def _ranks(self, text: str) -> Loaded:
        ranks = {}
        for number, line in enumerate(text.split("\n"), 1):
            if row := _RANK.fullmatch(line):
                ranks[a2b_base64(row[1])] = int(row[2])
            elif line.strip():
                raise InputError(f"line {number:,} is not a token in base64 and its rank")
        if len(set(ranks.values())) < len(ranks):
            raise InputError("two tokens have one rank")
        family = self._family_of_bpe(text)
        pattern = CL100K_PATTERN if family == "cl100k" else _pattern(family)
        return read_ranks(pattern, ranks, max(ranks.values()) + 1, _RULES[family].nfc)

    def _with_merges(self, text: str) -> Loaded:
        if (merges := self._beside("merges.txt")) is None:
            raise InputError("a vocab.json needs its merges.txt in the same folder")
        ids, settings = json.loads(text), self._settings()
        lines = merges.split("\n")[merges.startswith("#version") :]
        model = {"type": "BPE", "vocab": ids, "merges": [line.split(" ") for line in lines if line]}
        _check_merges(ids, model["merges"])
        family = self._family_of_bpe(merges, _BPE_CLASSES.get(_class_in(settings), ""))
        if settings.get("add_prefix_space") and family != "gpt2":
            raise InputError("add_prefix_space is set beside it; use the model's tokenizer.json")
        last = {"type": "ByteLevel", "trim_offsets": False, "use_regex": family == "gpt2"}
        steps = [] if family == "gpt2" else [split_step("Regex", _pattern(family))]
        steps.append(last | {"add_prefix_space": bool(settings.get("add_prefix_space"))})
        normaliser = {"type": "NFC"} if _RULES[family].nfc else None
        return self._loaded(
            model, normaliser, {"type": "Sequence", "pretokenizers": steps}, settings
        )

    def _word_pieces(self, text: str) -> Loaded | None:
        ids = {token: number for number, token in enumerate(text.split("\n")) if token}
        settings = self._settings()
        if (unknown := _content(settings.get("unk_token") or "[UNK]")) not in ids:
            return None
        lowers = settings.get("do_lower_case")
        others = {
            "tokenizer_class": _class_in(settings) not in _BERT_CLASSES,
            "never_split": settings.get("never_split"),
            "do_basic_tokenize": not settings.get("do_basic_tokenize", True),
        }
        if self.family in _CASES:
            lowers = self.family == "uncased"
        elif other := next((name for name, differs in others.items() if differs), None):
            raise InputError(f"lexcount cannot follow its {other}; use the model's tokenizer.json")
        elif self.family or not isinstance(lowers, bool):
            raise InputError(
                "a vocab.txt does not say whether the model lower-cases text and strips accents; "
                f"write uncased:{self._place} if it does, or cased:{self._place} if not"
            )
        normaliser = {"type": "BertNormalizer", "clean_text": True, "lowercase": lowers}
        normaliser["handle_chinese_chars"] = settings.get("tokenize_chinese_chars", True)
        normaliser["strip_accents"] = settings.get("strip_accents")
        model = {"type": "WordPiece", "vocab": ids, "unk_token": unknown}
        model |= {"continuing_subword_prefix": "##", "max_input_chars_per_word": 100}
        special = [token for token in _BERT_SPECIAL if token in ids]
        return self._loaded(model, normaliser, {"type": "BertPreTokenizer"}, settings, special)

    def _loaded(
        self,
        model: Step,
        normaliser: Step | None,
        splitter: Step,
        settings: dict[str, Any],
        special: list[str] | None = None,
    ) -> Loaded:
        """As the tokenizer.json that transformers would make of these files."""
        from lexcount.tokenizers.hugging_face import read_json

        added = {model["vocab"][text]: {"content": text, "special": True} for text in special or []}
        named = [value for key, value in settings.items() if key.endswith("_token")]
        named = [*map(_content, named + (settings.get("additional_special_tokens") or []))]
        for text, number in json.loads(self._beside("added_tokens.json") or "{}").items():
            added[number] = {
                "content": text,
                "special": text in named,
                "normalized": text not in named,
            }
        added |= {int(n): token for n, token in settings.get("added_tokens_decoder", {}).items()}
        # The library would number them so, whatever the files say.
        new = sorted(n for n, token in added.items() if token["content"] not in model["vocab"])
        if new != [*range(len(model["vocab"]), len(model["vocab"]) + len(new))]:
            raise InputError("the ids of its added tokens do not follow on from its vocabulary's")
        plain = dict.fromkeys(["single_word", "lstrip", "rstrip", "normalized", "special"], False)
        tokens = [plain | added[number] | {"id": number} for number in sorted(added)]
        description = {"version": "1.0", "added_tokens": tokens, "normalizer": normaliser}
        return read_json(json.dumps(description | {"pre_tokenizer": splitter, "model": model}))

    def _family_of_bpe(self, listing: str, by_class: str = "") -> str:
        import hashlib

        published = _PUBLISHED.get(
            hashlib.sha256(f"{listing.rstrip()}\n".encode()).hexdigest()[:16]
        )
        if (family := self.family or by_class or published) in _RULES:
            return family
        raise InputError(
            f"it does not say how text is split into words; write FAMILY:{self._place}, where "
            f"FAMILY is the one whose pattern the model uses ({', '.join(_RULES)})"
        )

    @property
    def _place(self) -> str:
        return self.name.removeprefix(f"{self.family}:")

    def _beside(self, name: str) -> str | None:
        path = self.path.with_name(name)
        try:
            return path.read_text("utf-8-sig") if path.is_file() else None
        except UnicodeDecodeError:
            raise InputError(f"the {name} beside it is not UTF-8; save it as UTF-8") from None

    def _settings(self) -> dict[str, Any]:
        files = (json.loads(self._beside(name) or "{}") for name in _SETTINGS)
        return {key: value for file in files for key, value in file.items()}


def _check_merges(ids: dict[str, int], merges: Any) -> None:
    """A list that is cut short leaves tokens that no merge makes, though their halves exist."""
    made = {"".join(merge) for merge in merges} | {token for token in ids if len(token) == 1}
    last = max((ids[token] for token in made & ids.keys()), default=0)
    unmade = [
        token
        for token in ids.keys() - made
        if any(token[:i] in made and token[i:] in made for i in range(1, len(token)))
    ]
    if len(unmade) > _MOST_UNMADE or any(ids[token] == last + 1 for token in unmade):
        raise InputError("its merges.txt is cut short, or belongs to another vocabulary")


def _pattern(family: str) -> str:
    wanted = _RULES[family]._replace(nfc=False)
    return next(pattern for pattern, rule in rules.RULES.items() if rule == wanted)


def _class_in(settings: dict[str, Any]) -> str:
    return re.sub("Tokenizer(Fast)?$", "", settings.get("tokenizer_class") or "")


def _content(token: Any) -> Any:
    return token["content"] if isinstance(token, dict) else token
