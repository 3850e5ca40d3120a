"""llama.cpp's server, through its own routes: they take token ids, and repeat each setting."""

from __future__ import annotations

import functools
import math
import re
from collections.abc import Callable, Iterable
from typing import Any

from lexcount.errors import InputError, UsageError, keyword
from lexcount.generation.server.client import Client, Failed, Json
from lexcount.generation.server.dialect import Answer, Dialect, llama_cpp_fields, sent_seed
from lexcount.generation.sweep.backend import Plan
from lexcount.generation.sweep.prompt_file import Messages
from lexcount.generation.sweep.prompts import Prompt, candidate_token
from lexcount.generation.sweep.protocol import PENALTIES, Protocol, Sampling

# The server's samplers in their usual order, each with the axes that turn it on.
_ORDER = {
    "penalties": PENALTIES,
    "dry": ("dry",),
    "top_n_sigma": ("top_n_sigma",),
    "top_k": ("top_k",),
    "typ_p": ("typical",),
    "top_p": ("top_p",),
    "min_p": ("min_p",),
    "xtc": ("xtc",),
}
_NEXT_TO_NOTHING = 1e-35  # as a min-p, it removes the tokens whose probability may round to 0
# A request cannot turn these off, so they must be off already.
_MUST_BE_EMPTY = {"stop": [], "grammar": ""}
# Older servers parse even a plain text as a chat, and fail on invalid UTF-8.
# This parser reads nothing; newer servers ignore it.
_NO_PARSER = '{"parsers": [{"type": "epsilon"}], "rules": {}, "root": 0}'


class ServedVocabulary:
    """The model's tokenizer and chat template, as `LanguageModel` has them."""

    def __init__(self, client: Client, name: str, n_vocabulary: int):
        self._client, self._name, self.n_vocabulary = client, name, n_vocabulary
        self._ordinary: dict[int, bool] = {}

    def _ask(self, route: str, field: str, **body: Any) -> Any:
        url = f"{self._client.root}/{route}"
        if field not in (answer := self._client.ask(url, {"model": self._name, **body})):
            raise InputError(f"the answer of {url} has no field {field!r}")
        return answer[field]

    @functools.cached_property
    def opening(self) -> list[int]:
        first = self._ask("tokenize", "tokens", content="a", add_special=True)[:1]
        return [] if first == self.tokenize("a")[:1] else list(first)

    def is_ordinary(self, token: int) -> bool:
        self.look_up([token])
        return self._ordinary[token]

    def look_up(self, tokens: Iterable[int]) -> None:
        """Learn which are ordinary: whole characters, which give the same ids if read as text."""
        if not (unknown := sorted({t for t in tokens if t not in self._ordinary})):
            return
        found = self._ask("tokenize", "tokens", content=unknown, with_pieces=True)
        # A piece that is not valid UTF-8 comes as a list of bytes.
        pieces = {t["id"]: t["piece"] for t in found if t["piece"] and isinstance(t["piece"], str)}
        special, plain = (
            set(self._ask("tokenize", "tokens", content=[*pieces.values()], parse_special=parse))
            for parse in (True, False)
        )
        ordinary = pieces.keys() - (special - plain)
        self._ordinary |= {token: token in ordinary for token in unknown}

    def tokenize(self, text: str, *, special: bool = False) -> list[int]:
        return list(self._ask("tokenize", "tokens", content=text, parse_special=special))

    def spell(self, ids: Iterable[int]) -> bytes:
        """Here control tokens are spelt out, and a character that is cut at an end is lost."""
        return str(self._ask("detokenize", "content", tokens=list(ids))).strip("\ufffd").encode()

    def chat(self, messages: Messages) -> str:
        return str(self._ask("apply-template", "prompt", messages=messages))


class LlamaServer(Dialect):
    """`properties` is the answer of its /props."""

    kind, takes_ids, may_skip_streams = "llama-server", True, True
    vocabulary: ServedVocabulary

    def __init__(self, client: Client, entry: Json, properties: Json):
        super().__init__(client, entry)
        self._properties, self._meta = properties, entry["meta"]
        self.vocabulary = ServedVocabulary(client, self.name, int(self._meta["n_vocab"]))
        self.concurrency = max(1, int(properties["total_slots"]))
        self.context = int(properties["default_generation_settings"]["n_ctx"])
        self.unverified = []

    def describe_model(self) -> dict[str, Any]:
        return super().describe_model() | {
            "file": re.split(r"[/\\]", self._properties.get("model_path") or self.name)[-1],
            "quantisation": self._properties.get("model_ftype"),
            "parameters": self._meta.get("n_params"),
            "bytes": self._meta.get("size"),
        }

    def check(self, plan: Plan) -> list[str]:
        if trained := self._meta.get("n_ctx_train"):
            plan.check_context(trained, f"{self.describe_model()['file']} was trained on")
        remedy = ", or give llama-server a larger context or fewer slots"
        plan.check_context(self.context or 0, "each slot of the server has", remedy)
        for cell in plan.cells:
            has_bans = cell.top_n_sigma or not (cell.top_k or plan.protocol.allow_end)
            if cell.typical < 1 and cell.min_p and has_bans:
                raise UsageError(
                    f"llama-server's typical sampler goes wrong once any token is banned, and "
                    f"with {keyword('min_p')} a sweep cannot work around that; sweep "
                    f"{keyword('typical')} and {keyword('min_p')} apart, or add {keyword('top_k')} "
                    f"or {keyword('allow_end')} and leave out {keyword('top_n_sigma')}"
                )
        return []

    def prepare(self, seeds: Iterable[int]) -> None:
        self.vocabulary.look_up(candidate_token(self.vocabulary, seed) for seed in seeds)

    def settings(self, sampling: Sampling, protocol: Protocol) -> Json:
        fields = llama_cpp_fields(sampling, protocol)
        samplers = [name for name, axes in _ORDER.items() if sampling.active.keys() & axes]
        if sampling.typical < 1 and not sampling.min_p:
            # One token of probability 0 makes its entropy NaN, and it then keeps the wrong ones.
            samplers.insert(samplers.index("typ_p"), "min_p")
            fields["min_p"] = _NEXT_TO_NOTHING
        return fields | {
            "samplers": [*samplers, "temperature"],
            "n_predict": protocol.length,
            "logit_bias": [],
        }

    def complete(
        self,
        prompt: Prompt,
        sampling: Sampling,
        protocol: Protocol,
        seed: int,
        advance: Callable[[int], None],
    ) -> Answer:
        prompt_ids = prompt.ids(self.vocabulary, seed)
        settings = self.settings(sampling, protocol) | {"seed": sent_seed(seed)}
        request = settings | {"model": self.name, "prompt": prompt_ids, "stream": self.streams}
        request |= {"return_tokens": True, "chat_parser": _NO_PARSER}
        pieces, ids = [], []
        for event in filter(None, self.client.events(f"{self.client.root}/completion", request)):
            pieces.append(event["content"])
            ids += event.get("tokens", [])
            advance(n_tokens := int(event.get("tokens_predicted", len(ids))))
            if event["stop"]:
                self._verify(settings, event.get("generation_settings", {}))
                # The stream leaves out each token that ends within a character.
                whole = ids if len(ids) == n_tokens else None
                text, ended = "".join(pieces), event.get("stop_type") in ("eos", "word")
                return Answer(prompt_ids, event.get("prompt", ""), whole, text, n_tokens, ended)
        raise Failed(f"{self.client.root} broke off a text")

    def _verify(self, sent: Json, used: Json) -> None:
        for name, value in (sent | _MUST_BE_EMPTY).items():
            if name == "logit_bias":  # it comes back with the bans that `ignore_eos` adds
                continue
            if name not in used:
                self.unverified = sorted({*self.unverified, name})
            elif not _agree(value, used[name]):
                raise InputError(
                    f"{self.client.root} used {name} {self.client.quote(used[name])} in place of "
                    f"{value!r}; start llama-server without that setting"
                )


def _agree(sent: Any, used: Any) -> bool:
    if isinstance(sent, float) and isinstance(used, int | float):
        return math.isclose(sent, used, rel_tol=1e-6)  # the server keeps 32 bits
    return bool(sent == used)
