"""Finding a model's tokenizer from its name, its file or its library's object."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from lexcount.errors import InputError, UsageError
from lexcount.tokenizers.bare_files import COMPANIONS, FAMILIES, BareFile
from lexcount.tokenizers.cache import cached
from lexcount.tokenizers.encodings import read_tekken, tekken_file
from lexcount.tokenizers.library import Loaded
from lexcount.tokenizers.tokenizer import Tokenizer
from lexcount.tokenizers.words import WORD_RULES

MAX_FILE_BYTES = 512 << 20
# Of a folder or a repository, the first that it has is read.
_FILE_NAMES = (
    "tokenizer.json",
    "tekken.json",
    "tokenizer.model",
    "spiece.model",
    "sentencepiece.bpe.model",
    "spm.model",
    "vocab.txt",
    "vocab.json",
)
_NO_FILE = f"no {', '.join(_FILE_NAMES[:-1])} or {_FILE_NAMES[-1]}"
_SUFFIXES = (".json", ".gguf", ".model", ".txt", ".tiktoken")


def from_name(name: str) -> Tokenizer:
    if name == "tekken":
        return from_path(str(tekken_file()), name)
    family, _, place = name.partition(":")
    if family not in FAMILIES or not place or os.path.exists(name):
        family, place = "", name
    if place.startswith("hf:"):
        return from_path(_download(place), name, family)
    if family or os.path.basename(name) != name or name.endswith(_SUFFIXES):
        return from_path(place, name, family)

    from lexcount.tokenizers.encodings import encoding_names, read_named

    if name in (names := encoding_names()):
        return _loaded(name, partial(read_named, name))
    if os.path.exists(name):
        return from_path(name)
    raise UsageError(
        f"unknown tokenizer {name!r}; use {', '.join(WORD_RULES)}, regex:PATTERN, tekken, "
        f"{', '.join(names)}, hf:REPO, or a file such as tokenizer.json or model.gguf"
    )


def from_path(given: str, name: str | None = None, family: str = "") -> Tokenizer:
    """`family` stands in for what a bare vocabulary does not say."""
    path = Path(os.path.expanduser(given))
    with _blaming(given):
        if path.is_dir():
            found = [path / file for file in _FILE_NAMES if (path / file).exists()]
            if not found:
                raise InputError(f"the folder has {_NO_FILE}")
            path = found[0]
        elif not path.exists() and os.path.exists(given.partition(":")[2]):
            raise InputError(f"before the colon, write one of {', '.join(FAMILIES)}")
        elif not path.exists() and given.count("/") == 1 and not given.endswith(_SUFFIXES):
            raise InputError(f"there is no such file; for a model on the hub, write hf:{given}")
    read = partial(_read_file, BareFile(path, family, name or given))
    beside = [path.parent / file for file in COMPANIONS]
    return _loaded(name or given, partial(cached, path, read, family, beside))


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


def _loaded(name: str, read: Callable[[], Loaded]) -> Tokenizer:
    with _blaming(name):
        return read().tokenizer(name)


@contextmanager
def _blaming(name: str) -> Iterator[None]:
    try:
        yield
    except (InputError, OSError) as error:
        reason = getattr(error, "strerror", None) or error
        raise InputError(f"cannot load the tokenizer {name}: {reason}") from error


def _read_file(file: BareFile) -> Loaded:
    """By content, since the hub's cache and Ollama's keep files under other names."""
    with file.path.open("rb") as opened:
        content = opened.read(4)
        if content != b"GGUF" and os.fstat(opened.fileno()).st_size <= MAX_FILE_BYTES:
            content += opened.read(MAX_FILE_BYTES)
    try:
        text = content.decode("utf-8-sig") if len(content) > 4 else ""
    except UnicodeDecodeError:
        text = ""
    if content.startswith((b"\xff\xfe", b"\xfe\xff")):
        raise InputError("it is UTF-16; save it as UTF-8")
    if text.startswith("version https://git-lfs"):
        raise InputError("it is a Git LFS pointer; run git lfs pull")
    is_json = text.lstrip().startswith("{")
    is_tekken = is_json and '"token_bytes"' in text and '"default_vocab_size"' in text
    if not is_tekken and (loaded := file.read(text)):
        return loaded

    if content == b"GGUF":
        from lexcount.tokenizers.gguf import read_gguf

        read = partial(read_gguf, file.path)
    elif is_json:
        from lexcount.tokenizers.hugging_face import read_json

        read = partial(read_tekken if is_tekken else read_json, text)
    elif content[:3:2] == b"\n\n":  # the first token, and in it its text
        from lexcount.tokenizers.sentencepiece_models import read_model

        read = partial(read_model, content)
    else:
        raise InputError(
            "it is neither GGUF, a SentencePiece model, a tokenizer.json, tekken.json or "
            "vocab.json, a vocab.txt with [UNK], nor tiktoken's ranks (UTF-8, to 512 MiB)"
        )
    if file.family:
        raise InputError(f"the file says how it splits text, so leave out {file.family}:")
    return read()


def _download(name: str) -> str:
    from huggingface_hub import errors, hf_hub_download

    repository, _, revision = name.removeprefix("hf:").partition("@")

    def fetch(file: str) -> str | None:
        try:
            return hf_hub_download(repository, file, revision=revision or None)
        except errors.LocalEntryNotFoundError:
            reason = "the hub cannot be reached or refuses it, and no copy is cached"
        except errors.EntryNotFoundError:
            return None
        except errors.RepositoryNotFoundError:
            reason = "there is no such model, or it is private or gated (run: hf auth login)"
        except Exception as error:  # the client's errors have no common base
            reason = str(error).strip().partition("\n")[0]
        raise InputError(f"cannot fetch the tokenizer {name}: {reason}")

    path = next(filter(None, map(fetch, _FILE_NAMES)), None)
    if path is None:
        raise InputError(f"cannot fetch the tokenizer {name}: it has {_NO_FILE}")
    if Path(path).stem == "vocab":
        for file in COMPANIONS:
            fetch(file)
    return path
