"""Finding a model's GGUF files, on disk or on the Hugging Face hub."""

import hashlib
import os
import re
from pathlib import Path

from lexcount.errors import InputError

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
