"""Finding a model's tokenizer from its name, its file or its library's object."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from lexcount.errors import InputError, UsageError
from lexcount.tokenizers.bpe import CompiledBpe
from lexcount.tokenizers.cache import cached
from lexcount.tokenizers.encodings import read_tekken, tekken_file
from lexcount.tokenizers.library import LibraryTokenizer
from lexcount.tokenizers.tokenizer import Tokenizer
from lexcount.tokenizers.words import WORD_RULES

MAX_JSON_BYTES = 512 << 20
_FILE_NAMES = ("tokenizer.json", "tekken.json")


def from_name(name: str) -> Tokenizer:
    if name == "tekken":
        return from_path(str(tekken_file()), name)
    if name.startswith("hf:"):
        return from_path(_download(name), name)
    if os.path.basename(name) != name or name.endswith((".json", ".gguf")):
        return from_path(name)

    from lexcount.tokenizers.encodings import encoding_names, read_named

    if name in (names := encoding_names()):
        return _loaded(name, partial(read_named, name))
    if os.path.exists(name):
        return from_path(name)
    raise UsageError(
        f"unknown tokenizer {name!r}; use {', '.join(WORD_RULES)}, regex:PATTERN, tekken, "
        f"{', '.join(names)}, hf:REPO, or a tokenizer.json, tekken.json or .gguf file"
    )


def from_path(given: str, name: str | None = None) -> Tokenizer:
    path = Path(os.path.expanduser(given))
    with _blaming(given):
        if path.is_dir():
            found = [path / file for file in _FILE_NAMES if (path / file).exists()]
            if not found:
                raise InputError(f"the folder has no {' or '.join(_FILE_NAMES)}")
            path = found[0]
        elif not path.exists() and given.count("/") == 1 and not given.endswith((".json", ".gguf")):
            raise InputError(f"there is no such file; for a model on the hub, write hf:{given}")
    return _loaded(name or given, partial(cached, path, partial(_read_file, path)))


def from_object(given: Any) -> Tokenizer:
    given = getattr(given, "backend_tokenizer", given)  # what transformers wraps
    if hasattr(given, "_mergeable_ranks"):
        from lexcount.tokenizers.encodings import read_encoding

        return _loaded(given.name, partial(read_encoding, given))
    if type(given).__module__.partition(".")[0] == "tokenizers":
        from lexcount.tokenizers.hugging_face import read_object

        return _loaded("tokenizer.json", partial(read_object, given))
    raise UsageError(
        f"the type {type(given).__name__} is no tokenizer; give a name, a path, a tiktoken "
        "Encoding, a tokenizers Tokenizer or a fast tokenizer of transformers"
    )


def _loaded(name: str, read: Callable[[], CompiledBpe | LibraryTokenizer]) -> Tokenizer:
    with _blaming(name):
        return read().tokenizer(name)


@contextmanager
def _blaming(name: str) -> Iterator[None]:
    try:
        yield
    except (InputError, OSError) as error:
        reason = getattr(error, "strerror", None) or error
        raise InputError(f"cannot load the tokenizer {name}: {reason}") from error


def _read_file(path: Path) -> CompiledBpe | LibraryTokenizer:
    """By content, since the hub's cache and Ollama's keep files under other names."""
    with path.open("rb") as file:
        content = file.read(4)
        if content == b"GGUF":
            from lexcount.tokenizers.gguf import read_gguf

            return read_gguf(path)
        if os.fstat(file.fileno()).st_size <= MAX_JSON_BYTES:
            content += file.read(MAX_JSON_BYTES)
    try:
        text = content.decode("utf-8-sig")
    except UnicodeDecodeError:
        text = ""
    if text.startswith("version https://git-lfs"):
        raise InputError("it is a Git LFS pointer; run git lfs pull")
    if len(content) <= 4 or not text.lstrip().startswith("{"):
        raise InputError(
            "it is neither GGUF nor a tokenizer.json or tekken.json (UTF-8, to 512 MiB)"
        )
    if '"token_bytes"' in text and '"default_vocab_size"' in text:
        return read_tekken(text)

    from lexcount.tokenizers.hugging_face import read_json

    return read_json(text)


def _download(name: str) -> str:
    from huggingface_hub import errors, hf_hub_download

    repository, _, revision = name.removeprefix("hf:").partition("@")
    for file in _FILE_NAMES:
        try:
            return hf_hub_download(repository, file, revision=revision or None)
        except errors.LocalEntryNotFoundError:
            reason = "the hub cannot be reached or refuses it, and no copy is cached"
        except errors.EntryNotFoundError:
            reason = f"it has no {' or '.join(_FILE_NAMES)}"
            continue
        except errors.RepositoryNotFoundError:
            reason = "there is no such model, or it is private or gated (run: hf auth login)"
        except Exception as error:  # the client's errors have no common base
            reason = str(error).strip().partition("\n")[0]
        break
    raise InputError(f"cannot fetch the tokenizer {name}: {reason}")
