"""A GGUF model: finding its files, and its shape and vocabulary once it is in memory."""

from __future__ import annotations

import ctypes
import functools
import hashlib
import os
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Self

from lexcount.errors import InputError, UsageError, keyword
from lexcount.generation.llama import runtime
from lexcount.machine import available_memory
from lexcount.tokenizers.llama_cpp import encode_texts


class LanguageModel:
    """Weights that any number of decoders share. Use it in a `with` block.

    `gpu_layers` is how many layers go to a GPU if the build has one; None is all. Unless `fast`,
    the CPU computes every token as it would alone, whatever the batch.
    """

    def __init__(
        self,
        paths: list[Path],
        gpu_layers: int | None = None,
        fast: bool = False,
        memory: int | None = None,
    ):
        self._llama = llama = runtime.llama()
        self.paths = paths
        self.gpus = [] if gpu_layers == 0 else runtime.devices("gpu")
        self.reproducible = not (fast or self.gpus)
        self.file_bytes = sum(path.stat().st_size for path in paths)
        if not self.gpus and self.file_bytes > (usable := usable_memory(memory)):
            raise InputError(
                f"too little memory: {paths[0].name} needs {size_text(self.file_bytes)}, and "
                f"{size_text(usable)} may be used; take a smaller quantisation"
            )
        options = llama.llama_model_default_params()
        options.n_gpu_layers = 0 if not self.gpus else -1 if gpu_layers is None else gpu_layers
        options.use_extra_bufts = not self.reproducible  # repacked weights round by batch size
        no_devices = (ctypes.c_void_p * 1)()
        if not self.gpus:
            options.devices = ctypes.addressof(no_devices)
        runtime.take_error()
        self.handle = llama.llama_model_load_from_file(os.fsencode(paths[0]), options)
        if not self.handle:
            advice = f"; if it is too large for the GPU, set {keyword('gpu_layers')}"
            raise InputError(
                f"cannot load {paths[0]}: {runtime.take_error()}{advice if self.gpus else ''}"
            )
        self._vocabulary = llama.llama_model_get_vocab(self.handle)
        self.n_vocabulary: int = llama.llama_vocab_n_tokens(self._vocabulary)
        self.n_parameters: int = llama.llama_model_n_params(self.handle)
        self.n_layers: int = llama.llama_model_n_layer(self.handle)
        self.context: int = llama.llama_model_n_ctx_train(self.handle)
        self.gpu_share = min(1.0, (gpu_layers or self.n_layers) / self.n_layers) if self.gpus else 0
        self.architecture = self._metadata("general.architecture")
        self.quantisation: str = llama.llama_ftype_name(
            llama.llama_model_ftype(self.handle)
        ).decode()
        self._pieces: dict[int, bytes] = {}
        is_causal = self._metadata(f"{self.architecture}.attention.causal") != "false"
        if not is_causal or llama.llama_model_has_encoder(self.handle):
            self.__exit__()
            raise InputError(f"{paths[0]} is no model that continues text ({self.architecture})")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._llama.llama_model_free(self.handle)

    def _metadata(self, key: str) -> str:
        value = ctypes.create_string_buffer(256)
        self._llama.llama_model_meta_val_str(self.handle, key.encode(), value, len(value))
        return value.value.decode(errors="replace")

    @property
    def device(self) -> str:
        return f"GPU ({', '.join(gpu.name for gpu in self.gpus)})" if self.gpus else "CPU"

    @property
    def cache_bytes_per_token(self) -> int:
        """Keys and values at 16 bits, as if every layer attended to the whole text."""
        llama = self._llama
        usual = llama.llama_model_n_embd(self.handle) // max(
            1, llama.llama_model_n_head(self.handle)
        )
        keys = [f"{self.architecture}.attention.{part}_length" for part in ("key", "value")]
        width = sum(int(self._metadata(key) or usual) for key in keys)
        return int(2 * width * max(1, llama.llama_model_n_head_kv(self.handle)) * self.n_layers)

    @functools.cached_property
    def free_gpu_memory(self) -> int:
        """Beside the weights."""
        return sum(gpu.free_memory for gpu in runtime.devices("gpu"))

    @functools.cached_property
    def end_tokens(self) -> list[int]:
        is_end = self._llama.llama_vocab_is_eog
        return [token for token in range(self.n_vocabulary) if is_end(self._vocabulary, token)]

    def is_ordinary(self, token: int) -> bool:
        """Whether it is a piece of text, as opposed to a control, byte or unused token."""
        attributes = self._llama.llama_vocab_get_attr(self._vocabulary, token)
        return bool(attributes & self._llama.LLAMA_TOKEN_ATTR_NORMAL)

    @property
    def opening(self) -> list[int]:
        """The BOS token, if the model wants one."""
        wanted = self._llama.llama_vocab_get_add_bos(self._vocabulary)
        return [self._llama.llama_vocab_bos(self._vocabulary)] if wanted else []

    def tokenize(self, text: str, *, special: bool = False) -> list[int]:
        ids, _ = encode_texts(self._llama, self._vocabulary, [text], special)
        return list(map(int, ids))

    def spell(self, ids: Iterable[int]) -> bytes:
        """The bytes of these tokens, valid UTF-8 or not. Control tokens have none."""
        return b"".join([self._pieces.get(token) or self._piece(token) for token in ids])

    def _piece(self, token: int) -> bytes:
        to_piece = functools.partial(self._llama.llama_token_to_piece, self._vocabulary, token)
        piece = ctypes.create_string_buffer(-to_piece(None, 0, 0, False))
        to_piece(piece, len(piece), 0, False)
        return self._pieces.setdefault(token, piece.raw)

    def chat(self, message: str) -> str:
        """A user's message in the model's chat template, up to where the answer starts."""
        llama = self._llama
        template = llama.llama_model_chat_template(self.handle, None)
        if not template:
            raise UsageError(f"{self.paths[0].name} has no chat template")
        eos, bos = (
            llama.llama_vocab_get_text(self._vocabulary, token).decode() if token >= 0 else ""
            for token in (
                llama.llama_vocab_eos(self._vocabulary),
                llama.llama_vocab_bos(self._vocabulary),
            )
        )
        try:
            formatter = llama.llama_chat_format.Jinja2ChatFormatter(template.decode(), eos, bos)
            return str(formatter(messages=[{"role": "user", "content": message}]).prompt)
        except Exception as error:  # a template is a program, and may fail in any way
            raise InputError(f"the chat template of {self.paths[0].name} fails: {error}") from error


# Both forms are explicit, so that a mistyped path is never sent to the hub.
_ON_HUB = re.compile(r"hf:([\w.-]+/[\w.-]+)[/:](.+)|([\w.-]+/[\w.-]+):(.+)")
_SHARD = re.compile(r"(.*)-\d{5}-of-(\d{5})\.gguf")
_HUB_FORM = "a model on the hub is written hf:OWNER/REPO/FILE.gguf"


def locate(model: str | os.PathLike[str]) -> list[Path]:
    """The model's files in order: one, or all the shards of a split model."""
    name = os.path.expanduser(os.fspath(model))
    if not os.path.exists(name) and (match := _ON_HUB.fullmatch(name)):
        repo, file = filter(None, match.groups())
        paths = [_download(repo, shard) for shard in _shards(file)]
    else:
        paths = [Path(shard) for shard in _shards(name)]
    for path in paths:
        if path.is_dir():
            raise InputError(f"{path} is a folder; name a .gguf file")
        if not path.is_file():
            raise InputError(f"no such model file: {path} ({_HUB_FORM})")
        with path.open("rb") as opened:
            if opened.read(4) != b"GGUF":
                raise InputError(f"{path} is not a GGUF model")
    return paths


def fingerprint(paths: list[Path]) -> str:
    """The SHA-256 of the files, one after another."""
    digest = hashlib.sha256()
    for path in paths:
        with path.open("rb") as file:
            hashlib.file_digest(file, lambda: digest)
    return digest.hexdigest()


def _shards(name: str) -> list[str]:
    if match := _SHARD.fullmatch(name):
        stem, count = match.groups()
        return [f"{stem}-{i:05}-of-{count}.gguf" for i in range(1, int(count) + 1)] or [name]
    return [name]


def _download(repo: str, file: str) -> Path:
    from huggingface_hub import hf_hub_download

    try:
        return Path(hf_hub_download(repo, file))
    except Exception as error:  # the hub client and its HTTP library share no base class
        reason = str(error).strip().partition("\n")[0]
        raise InputError(f"cannot fetch {file} from {repo}: {reason}") from error


USABLE_SHARE = 0.8  # the rest is for the system, Python and error in our sums


def usable_memory(limit: int | None) -> float:
    return USABLE_SHARE * available_memory() if limit is None else limit


def size_text(n_bytes: float) -> str:
    return f"{n_bytes / 2**30:,.1f} GiB" if n_bytes >= 2**30 else f"{n_bytes / 2**20:,.0f} MiB"
