"""vLLM and any other server of OpenAI's API: they take text, and confirm no setting."""

from __future__ import annotations

import functools
import re
from collections.abc import Callable, Iterable

from lexcount.counting import read_texts
from lexcount.errors import UsageError, keyword
from lexcount.generation.server.client import Client, Crowded, Failed, Json, Refused
from lexcount.generation.server.dialect import Answer, Dialect, llama_cpp_fields, sent_seed
from lexcount.generation.sweep.backend import Plan
from lexcount.generation.sweep.prompt_file import Messages, as_chat, words_of
from lexcount.generation.sweep.prompts import Prompt
from lexcount.generation.sweep.protocol import AXES, PENALTIES, Protocol, Sampling
from lexcount.tokenizers import Tokenizer, load_tokenizer

_NOT_IN_VLLM = ("typical", "top_n_sigma", "xtc", "dry")
_VLLM_SHARES = ("temperature", "top_k", "top_p", "min_p", *PENALTIES[1:], "ignore_eos")
_NEEDED = ("temperature", "max_tokens", "model", "prompt", "messages", "stream")
_UNKNOWN_FIELD = re.compile(
    r"unknown|unrecogni|unexpected|extra|unsupported|not (supp|perm|allow)", re.I
)


class TekkenVocabulary:
    """It stands in for the model's, to pick a random token or a stretch of a book."""

    opening: list[int] = []  # noqa: RUF012
    n_vocabulary = 131_072

    @functools.cached_property
    def _tokenizer(self) -> Tokenizer:
        return load_tokenizer("tekken")

    def is_ordinary(self, token: int) -> bool:
        piece = self.spell([token]).decode(errors="replace").strip()
        return token >= 1000 and piece.isalpha()  # the first thousand are control tokens

    def tokenize(self, text: str, *, special: bool = False) -> list[int]:
        tokens = read_texts([text], tokenizer=self._tokenizer)
        assert tokens.counts.ids is not None
        return list(map(int, tokens.counts.ids[tokens.ranks]))

    def spell(self, ids: Iterable[int]) -> bytes:
        spellings = self._tokenizer.spellings
        assert spellings is not None
        data, offsets = spellings
        return b"".join(data[offsets[token] : offsets[token + 1]].tobytes() for token in ids)

    def chat(self, messages: Messages) -> str:
        raise NotImplementedError("the server applies the template")


class OpenAiServer(Dialect):
    """It is sent each setting under llama.cpp's name and under vLLM's."""

    kind, takes_ids, concurrency = "an OpenAI-compatible server", False, 8

    def __init__(self, client: Client, entry: Json):
        super().__init__(client, entry)
        self.vocabulary, self.unverified = TekkenVocabulary(), [*AXES, "seed"]
        context = entry.get("max_model_len")
        self.context = context if isinstance(context, int) else None
        self.left_out: frozenset[str] = frozenset()  # fields that were off, and that it refused

    def check(self, plan: Plan) -> list[str]:
        if self.context and plan.protocol.length >= self.context:
            raise UsageError(
                f"the server has a context of {self.context:,} tokens for a prompt and its text; "
                f"lower {keyword('length')}"
            )
        return [
            "Every sampler setting is sent, but this server confirms none: it may ignore those "
            "that it does not know, and apply the others in its own order."
        ]

    def prepare(self, seeds: Iterable[int]) -> None:
        self.vocabulary.spell([])  # Tekken loads here, and not in every thread

    def _fields(self, sampling: Sampling, protocol: Protocol) -> Json:
        return llama_cpp_fields(sampling, protocol) | {
            "repetition_penalty": sampling.repeat_penalty
        }

    def settings(self, sampling: Sampling, protocol: Protocol) -> Json:
        fields = self._fields(sampling, protocol) | {
            "max_tokens": protocol.length,
            # In vLLM this bans end tokens, where `ignore_eos` draws them and goes on.
            "min_tokens": 0 if protocol.allow_end else protocol.length,
            "stream_options": {"include_usage": True},
        }
        if self.entry.get("owned_by") in ("vllm", "sglang"):
            fields["top_k"] = sampling.top_k or -1
        spare = self.left_out - self._in_use(sampling, protocol)
        return {name: value for name, value in fields.items() if name not in spare}

    def _in_use(self, sampling: Sampling, protocol: Protocol) -> set[str]:
        """The fields without which the text would not be the one asked for."""
        off = self._fields(Sampling(), Protocol(protocol.length, allow_end=protocol.allow_end))
        fields = self._fields(sampling, protocol)
        return {*_NEEDED, *(name for name, value in fields.items() if value != off[name])}

    def complete(
        self,
        prompt: Prompt,
        sampling: Sampling,
        protocol: Protocol,
        seed: int,
        advance: Callable[[int], None],
    ) -> Answer:
        content = prompt.content
        if content is None:
            content = self.vocabulary.spell(prompt.ids(self.vocabulary, seed)).decode(
                errors="ignore"
            )
            content = as_chat(content, protocol.system) if protocol.chat else content
        route, field = ("", "prompt") if isinstance(content, str) else ("/chat", "messages")
        while True:
            request = self.settings(sampling, protocol)
            request |= {"model": self.name, field: content, "stream": True}
            if "seed" not in self.left_out:
                request["seed"] = sent_seed(seed)
            try:
                events = self.client.events(f"{self.client.api}{route}/completions", request)
                return self._gather(events, words_of(content), advance)
            except Refused as refusal:
                said = str(refusal).partition("“")[2]
                named = request.keys() & set(re.findall(r"\w+", said))
                spare = named - self._in_use(sampling, protocol)
                if refusal.status not in (400, 422) or not (spare and _UNKNOWN_FIELD.search(said)):
                    raise
                self.left_out |= spare

    def _gather(
        self, events: Iterable[Json | None], prompt: str, advance: Callable[[int], None]
    ) -> Answer:
        pieces, n_tokens, finish = [], None, None
        for event in events:
            if event is None:
                if not finish:  # llama-cpp-python's server does so when another request comes
                    raise Crowded(f"{self.client.root} ended a text without saying why")
                break
            for choice in event.get("choices", [])[:1]:
                message = choice.get("delta") or choice.get("message") or {}
                thought = message.get("reasoning_content") or message.get("reasoning") or ""
                if piece := thought + (message.get("content") or choice.get("text") or ""):
                    pieces.append(piece)
                    advance(len(pieces))
                finish = choice.get("finish_reason") or finish
            if (counted := (event.get("usage") or {}).get("completion_tokens")) is not None:
                n_tokens = int(counted)
        if finish not in ("length", "stop", "eos", "eos_token"):
            reason = f" for the reason {self.client.quote(finish)}" if finish else ""
            raise Failed(f"{self.client.root} broke off a text{reason}")
        return Answer(None, prompt, None, "".join(pieces), n_tokens, finish != "length")


class VllmServer(OpenAiServer):
    kind, concurrency = "vLLM", 64

    def __init__(self, client: Client, entry: Json):
        super().__init__(client, entry)
        self.unverified = [name for name in self.unverified if name not in _NOT_IN_VLLM]

    def check(self, plan: Plan) -> list[str]:
        active = {axis for cell in plan.cells for axis in cell.active}
        for axis in _NOT_IN_VLLM:
            if axis in active:
                raise UsageError(
                    f"vLLM has no {keyword(axis)}, and would ignore it; llama-server has"
                )
        if plan.protocol.repeat_window != Protocol.repeat_window:
            raise UsageError(f"vLLM has no {keyword('repeat_window')}: it penalises the whole text")
        notes = super().check(plan)
        if active & {"top_p", "min_p"}:
            notes.append(
                "vLLM applies the temperature before top-p and min-p, and llama.cpp after."
            )
        if active & set(PENALTIES):
            notes.append(
                "vLLM's penalties reach over the whole text, and llama.cpp's over a window."
            )
        return notes

    def _fields(self, sampling: Sampling, protocol: Protocol) -> Json:
        fields = super()._fields(sampling, protocol)
        return {name: fields[name] for name in (*_VLLM_SHARES, "repetition_penalty")}
