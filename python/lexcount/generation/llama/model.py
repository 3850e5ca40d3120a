"""A GGUF model: finding its files, and its shape and vocabulary once it is in memory."""

from __future__ import annotations

import ctypes
import functools
import hashlib
import os
import re
from collections.abc import Iterable
from contextlib import ExitStack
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
        on_gpu = gpu_layers != 0 and bool(runtime.devices("gpu"))
        self.reproducible = not (fast or on_gpu)
        self.kernels = runtime.choose_kernels()
        self.file_bytes = sum(path.stat().st_size for path in paths)
        if not on_gpu and self.file_bytes > (usable := usable_memory(memory)):
            raise InputError(
                f"too little memory: {paths[0].name} needs {size_text(self.file_bytes)}, and "
                f"{size_text(usable)} may be used; take a smaller quantisation"
            )
        layers = 0 if not on_gpu else -1 if gpu_layers is None else gpu_layers
        self._loaded = ExitStack()
        with self._loaded:
            # This one has no weights. It shows what kind of model it is, and what a decoder needs.
            self.simulated, log = self._load(layers, simulate=True)
            self.architecture = self._metadata("general.architecture")
            # Some architectures settle these in llama.cpp's code, whatever their file says.
            embeds = re.search(r"causal attn += 0|pooling type += [1-9]", log)
            if embeds or llama.llama_model_has_encoder(self.simulated):
                raise InputError(
                    f"{paths[0]} is no model that continues text, but one that embeds, ranks or "
                    f"transforms it ({self.architecture})"
                )
            self.handle, self.loading_log = self._load(layers, simulate=False)
            self._loaded = self._loaded.pop_all()
        self.gpus = runtime.gpus_used(self.loading_log) if on_gpu else []
        self._vocabulary = llama.llama_model_get_vocab(self.handle)
        self.n_vocabulary: int = llama.llama_vocab_n_tokens(self._vocabulary)
        self.n_parameters: int = llama.llama_model_n_params(self.handle)
        self.context: int = llama.llama_model_n_ctx_train(self.handle)
        # llama.cpp counts the output as one more layer.
        self.wholly_on_gpus = layers < 0 or layers > llama.llama_model_n_layer(self.handle)
        self.recurrent = any(
            ask(self.handle)
            for ask in (llama.llama_model_is_recurrent, llama.llama_model_is_hybrid)
        )
        self.quantisation: str = llama.llama_ftype_name(
            llama.llama_model_ftype(self.handle)
        ).decode()
        self._pieces: dict[int, bytes] = {}

    def _load(self, gpu_layers: int, *, simulate: bool) -> tuple[int, str]:
        """Its handle, and what llama.cpp logged."""
        llama = self._llama
        options = llama.llama_model_default_params()
        options.n_gpu_layers = gpu_layers
        # Our products read the weights as the file has them.
        options.use_extra_bufts = repacks = not (self.reproducible and self.kernels.multiplies)
        no_devices = (ctypes.c_void_p * 1)()
        if not gpu_layers:
            options.devices = ctypes.addressof(no_devices)
        options.no_alloc = simulate
        # Weights that are repacked for the CPU would be in memory twice if their file were mapped.
        if simulate or (repacks and not gpu_layers):
            options.load_mode = llama.LLAMA_LOAD_MODE_NONE
        runtime.take_error()
        with runtime.recording() as log:
            handle = llama.llama_model_load_from_file(os.fsencode(self.paths[0]), options)
        if not handle:
            advice = f"; if it is too large for the GPU, set {keyword('gpu_layers')}"
            reason = runtime.take_error() + (advice if gpu_layers and not simulate else "")
            raise InputError(f"cannot load {self.paths[0]}: {reason}")
        self._loaded.callback(llama.llama_model_free, handle)
        return handle, log.getvalue()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._loaded.close()

    def _metadata(self, key: str) -> str:
        value = ctypes.create_string_buffer(256)
        self._llama.llama_model_meta_val_str(self.simulated, key.encode(), value, len(value))
        return value.value.decode(errors="replace")

    @property
    def device(self) -> str:
        return f"GPU ({', '.join(gpu.description for gpu in self.gpus)})" if self.gpus else "CPU"

    @functools.cached_property
    def suppressed_tokens(self) -> list[int]:
        """Those that the model's file says are never to be drawn."""
        count = ctypes.c_int32()
        tokens = self._llama.llama_vocab_get_suppress_tokens(self._vocabulary, ctypes.byref(count))
        return list(tokens[: count.value]) if count.value else []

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
        piece = ctypes.create_string_buffer(32)
        while (size := to_piece(piece, len(piece), 0, False)) < 0:
            piece = ctypes.create_string_buffer(-size)
        return self._pieces.setdefault(token, piece.raw[:size])

    def chat(self, messages: list[dict[str, str]]) -> str:
        """The messages in the model's chat template, up to where the answer starts."""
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
            return str(formatter(messages=messages).prompt)
        except Exception as error:  # a template is a program, and may fail in any way
            raise InputError(f"the chat template of {self.paths[0].name} fails: {error}") from error


# Both forms are explicit, so that a mistyped path is never sent to the hub.
_ON_HUB = re.compile(r"hf:([\w.-]+/[\w.-]+)[/:](.+)|([\w.-]+/[\w.-]+):(.+)")
_SHARD = re.compile(r"(.*)-\d{5}-of-(\d{5})\.gguf")
_OTHER_FORMS = (
    "a model on the hub is written hf:OWNER/REPO/FILE.gguf, and a server http://HOST:PORT"
)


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
            raise InputError(f"no such model file: {path} ({_OTHER_FORMS})")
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
