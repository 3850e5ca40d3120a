"""What lies in a dataset's folder and is not its data."""

import json
import os
import re
from bisect import bisect_left
from collections.abc import Callable, Iterator
from contextlib import suppress

from lexcount.errors import InputError
from lexcount.printable import printable
from lexcount.sources.bytes.stored import open_stored
from lexcount.sources.file import File, is_url, public_name, without_query
from lexcount.sources.options import ReadOptions

_PROSE = r"(\.(md|txt|rst|html?|markdown))?"
# No pattern opens with a group, so that a search can drop most of them at the first character.
_NAMES = {
    "a README file": rf"readme([._-][a-z]{{2}})?{_PROSE}",
    "a licence": rf"licen[cs]e(-mit|-apache|[_-]data)?{_PROSE}|copying{_PROSE}",
    "a citation": r"citation\.(cff|bib)",
    "a list of checksums": r"md5sums?(\.\w+)?|sha\d{1,3}sums?(\.\w+)?|checksums?(\.\w+)?",
    "a writer's bookkeeping": r"_success|_(common_)?metadata|_(started|committed)_\w+",
    "a dataset's description": r"dataset_(infos?|dict)\.json",
    "a cache of the datasets library": r"cache-[0-9a-f]{16}\w*\.arrow",
    "a file manager's settings": r"desktop\.ini|thumbs\.db|icon\r",
    "an editor's working copy": r"#.*#|~\$.*",
}
_ENDINGS = {
    **dict.fromkeys(("~", ".bak", ".orig"), "a backup"),
    **dict.fromkeys((".md5", ".sha1", ".sha256", ".sha512", ".crc"), "a list of checksums"),
    **dict.fromkeys((".incomplete", ".crdownload", ".part"), "an unfinished download"),
    ".lock": "a lock",
}
_FOLDERS = {
    "_delta_log": "a Delta table's log",
    "_change_data": "a Delta table's log",
    "_spark_metadata": "a writer's bookkeeping",
    "_temporary": "a writer's unfinished output",
    "__MACOSX": "a file manager's settings",
}
_MALFORMED = ValueError, LookupError, TypeError, AttributeError, RecursionError
_ANY_NAME = "|".join(_NAMES.values())  # compiled only if a folder is read
_ANY_ENDING = tuple(_ENDINGS)
_ANY_SUFFIX = "|".join(ending[1:] for ending in _ENDINGS if ending[0] == ".")
# Each opens with one fixed character, which the search leaps to. All of _FOLDERS open with "_".
_HINTS = "~\0", rf"\.(?:{_ANY_SUFFIX})\0", f"/(?:_|(?:{_ANY_NAME})\0)"
_RUN = 256


def litter_kind(path: str) -> str | None:
    """What a path within a folder or archive is, if its names say that it is not data."""
    folder, _, name = path.rpartition("/")
    if "_" in folder and (kinds := [_FOLDERS[f] for f in folder.split("/") if f in _FOLDERS]):
        return kinds[0]
    name = name.lower()
    if name.endswith(_ANY_ENDING):
        return next(kind for ending, kind in _ENDINGS.items() if name.endswith(ending))
    if re.fullmatch(_ANY_NAME, name):
        return next(kind for kind, pattern in _NAMES.items() if re.fullmatch(pattern, name))
    return None


def _may_hold_litter(names: list[str], top: str) -> bool:
    """Few files are litter, and one search of many names is faster than a look at each."""
    text = "\0".join(["", *names, ""]).replace(f"\0{top}", "\0/").lower()
    return any(re.search(hint, text) for hint in _HINTS)


def find_litter(paths: list[str], top: str) -> dict[str, str]:
    """Those of `paths` that are not data, and what each is. `top` is the folder that was named."""
    names = [*map(without_query, paths)] if is_url(paths[0]) else paths
    if os.sep != "/":
        names = [name.replace(os.sep, "/") for name in names]
    found: dict[str, str] = {}
    for start in range(0, len(names), _RUN):
        if _may_hold_litter(run := names[start : start + _RUN], top):
            kinds = enumerate((litter_kind(name[len(top) :]) for name in run), start)
            found |= {paths[index]: kind for index, kind in kinds if kind}
    everything = "/".join(["", *names])
    for marker, rule in _LAYOUTS.items():
        if marker not in everything:
            continue
        ordered = sorted(zip((f"/{name}" for name in names), paths, strict=True))
        for folder in {name.partition(marker)[0] for name, _ in ordered if marker in name}:
            if len(folder) >= len(top):
                # "0" is the character after "/".
                start, stop = (bisect_left(ordered, (folder + end,)) for end in "/0")
                files = {name[len(folder) + 1 :]: path for name, path in ordered[start:stop]}
                found |= {files[name]: kind for name, kind in rule(files).items()}
    return found


# Each rule for a layout is given the paths of a folder's files by their names within it.
_Files = dict[str, str]


def _read(path: str) -> bytes:
    with open_stored(File(path, None, ReadOptions())) as stored:
        return stored.read()


def _saved_dataset(files: _Files) -> dict[str, str]:
    """`save_to_disk` lists its files, and leaves those of an earlier save beside them."""
    with suppress(InputError, *_MALFORMED):
        if "dataset_info.json" in files:
            state = json.loads(_read(files["state.json"]))
            listed = {entry["filename"] for entry in state["_data_files"]}
            tables = (name for name in files if name.endswith(".arrow") and "/" not in name)
            return {
                name: "not among the files in state.json" for name in tables if name not in listed
            }
    return {}


def _delta_table(files: _Files) -> dict[str, str]:
    """A Delta table keeps the files of its earlier versions, and its log says which they are."""
    from urllib.parse import unquote

    log = sorted(name for name in files if name.startswith("_delta_log/"))
    commits = [name for name in log if re.fullmatch(r"_delta_log/\d+\.json", name)]
    is_whole = bool(commits and re.fullmatch(r"_delta_log/0+\.json", commits[0]))
    unknown = not is_whole and any(".checkpoint" in name for name in log)
    removed: set[str] = set()
    for commit in commits:
        try:
            for action in map(json.loads, filter(bytes.strip, _read(files[commit]).splitlines())):
                if "remove" in action:
                    removed.add(unquote(action["remove"]["path"]))
                if "add" in action:
                    removed.discard(unquote(action["add"]["path"]))
                    unknown |= bool(action["add"].get("deletionVector"))
        except _MALFORMED:
            raise InputError(
                f"{printable(public_name(files[commit]))}: the log is damaged"
            ) from None
    if unknown:
        raise InputError(
            f"{printable(public_name(files[log[0]]))}: only a Delta library can tell this table's "
            "current rows; open it with the deltalake package and give them to count_texts"
        )
    return dict.fromkeys(removed & files.keys(), "of an earlier version of the Delta table")


def _hub_cache(files: _Files) -> dict[str, str]:
    """Hugging Face's cache names its files in `snapshots`, which has a folder for each revision."""
    # Where links cannot be made, the files lie in the snapshots and there are no blobs.
    if not ("refs/main" in files or any(name.startswith("blobs/") for name in files)):
        return {}
    current = "snapshots/"
    if "refs/main" in files:
        main = f"snapshots/{_read(files['refs/main']).decode(errors='replace').strip()}/"
        current = main if any(name.startswith(main) for name in files) else current
    found = {}
    for name in files:
        if name.startswith(("blobs/", "refs/", "trees/")):
            found[name] = "part of a hub cache, whose snapshot is read"
        elif name.startswith("snapshots/") and not name.startswith(current):
            found[name] = "of another revision than main"
    return found


_LAYOUTS = {"/state.json": _saved_dataset, "/_delta_log/": _delta_table, "/snapshots/": _hub_cache}

_HUB_MEMBER = r"(?:^|/)(?:blobs/(?:[0-9a-f]{40}|[0-9a-f]{64})$|(?:datasets|models)--[^/]+/refs/)"


class PackedLayouts:
    """Refuses an archive of a layout that holds more than its data.

    The file that tells which members count may come after them, when they are counted already.
    """

    def __init__(self, archive: File) -> None:
        self._archive = archive
        self._shard_counts: dict[str, str] = {}  # that the names give, by folder

    def check(self, name: str, blocks: Callable[[], Iterator[bytes]] | None = None) -> None:
        """A Delta table's log is checked only if its `blocks` are given."""
        if ("blobs/" in name or "/refs/" in name) and re.search(_HUB_MEMBER, name):
            raise self._refusal("a Hugging Face hub cache, whose files may repeat")
        if blocks and "_delta_log/" in name and _shows_versions(name, blocks):
            raise self._refusal("a Delta table that may keep files of its earlier versions")
        saved = name.endswith(".arrow") and re.fullmatch(r"(.*/|)data-\d+-of-(\d+)\.arrow", name)
        if saved and self._shard_counts.setdefault(saved[1], saved[2]) != saved[2]:
            raise self._refusal("a saved dataset with the files of an earlier save")

    def _refusal(self, kind: str) -> InputError:
        return self._archive.error(f"it holds {kind}; unpack it and count the folder")


def _shows_versions(name: str, blocks: Callable[[], Iterator[bytes]]) -> bool:
    if not re.search(r"_delta_log/\d+\.json$", name):
        return ".checkpoint" in name
    before = b""
    for block in blocks():
        if re.search(rb'"(?:remove|deletionVector)"\s*:\s*\{', before + block):
            return True
        before = block[-64:]
    return False
