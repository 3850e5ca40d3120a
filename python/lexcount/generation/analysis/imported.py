"""Texts that another program wrote, from JSON Lines."""

from __future__ import annotations

import json
import re
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import count
from typing import Any, NamedTuple

from lexcount.errors import InputError, UsageError, keyword
from lexcount.generation.files import read_lines
from lexcount.generation.sweep.protocol import AXES, OFF, Sampling
from lexcount.generation.sweep.store import TextRecord, information_of, parse_lines
from lexcount.sources.file import public_name
from lexcount.sources.formats.fields import column_for, listed

Row = dict[str, Any]

# What llama.cpp, vLLM, Transformers and others call our axes.
_ALIASES = {
    "temp": "temperature",
    "typical_p": "typical",
    "typ_p": "typical",
    "repetition_penalty": "repeat_penalty",
    "rep_pen": "repeat_penalty",
    "xtc_probability": "xtc",
    "dry_multiplier": "dry",
    "nsigma": "top_n_sigma",
    "top_nsigma": "top_n_sigma",
}
_OFF_WHEN_NEGATIVE = ("top_k", "top_n_sigma")
# The settings of samplers that have no axis here, and the value at which each does nothing.
_OTHER_SAMPLERS = re.compile(
    r"(mirostat|dynatemp|dry|xtc|adaptive|smoothing|penalty|top|min)_(?!logprobs|.*(tokens|length)$).+"
    r"|.+_(penalty|cutoff|sampler|sampling|bias)|samplers?(_.+)?|sampling|decoding|mirostat|tfs(_z)?"
    r"|dry_allowed_length|repeat_(last_n|window)|.*no_repeat_ngram_size|num_beams|do_sample"
    r"|use_beam_search|best_of|guidance_scale|temperature_last|ignore_eos|grammar"
)
_OTHERS_OFF = dict.fromkeys(
    ("tfs", "tfs_z", "num_beams", "best_of", "guidance_scale", "length_penalty", "do_sample"), 1
) | {"encoder_repetition_penalty": 1, "adaptive_target": -1}
# A setting whose name begins so acts only while one of these is on.
_SERVES = {
    "dry_": {"dry"},
    "xtc_": {"xtc"},
    "mirostat_": {"mirostat"},
    "dynatemp_exponent": {"dynatemp_range"},
    "adaptive_decay": {"adaptive_target"},
    "repeat_": {"repeat_penalty", "presence_penalty", "frequency_penalty"},
    "samplers": set(OFF),
    "min_keep": set(OFF),
}
_INNER = "inner_"
_INNER_CAPITAL = re.compile("(?<=[a-z0-9])(?=[A-Z])")
_DEPTH = 6  # of the objects in which settings are looked for
_MOST_VALUES = 8  # of a field that may be a setting
_HARMLESS = re.compile(
    r"(.*_)?(id|ids|index|seed|tokens|reason|length|bytes|prompt|messages|system|model|created)"
)


class Traits(NamedTuple):
    """What sets a row's curve apart, besides its filters. Each pair is a name and a value."""

    model: str = ""
    chosen: tuple[tuple[str, str], ...] = ()  # the fields of `by`
    other_settings: tuple[tuple[str, str], ...] = ()


class Importer:
    """Reads any number of files, in which equal prompts get equal numbers."""

    def __init__(self, field: str, by: Sequence[str], encoding: str | None) -> None:
        self.by, self._field, self._encoding = by, field, encoding
        self._prompts = defaultdict[str, int](count().__next__)
        self.notes: list[str] = []

    def read(self, place: str) -> list[tuple[Traits, TextRecord]]:
        name, numbers = public_name(place), count()
        fields, path_of = dict[str, None](), dict[str, str]()
        # Of the fields that play no part: their values so far, until they are too many.
        unused = defaultdict[str, dict[str, set[object]]](dict)

        def parse(row: Row) -> tuple[Traits, TextRecord] | None:
            fields.update(dict.fromkeys(row))
            number, (flat, paths) = next(numbers), _flattened(row)
            path_of.update(paths)
            if (text := _at(row, self._field)) is None:
                return None
            traits, record = self._parse(row, flat, text, number)
            for key, value in flat.items():
                if isinstance(value, str | int | float) and len(unused[key]) <= _MOST_VALUES:
                    unused[key].setdefault(_shown(value), set()).add((traits, record.sampling))
            return traits, record

        rows = list(parse_lines(read_lines(place, self._encoding), name, parse))
        found = [row for row in rows if row]
        if rows and not found:
            raise InputError(
                f"{name}: no row has a text in the field {self._field!r}; the fields are: "
                f"{listed(fields)} (choose with {keyword('field')})"
            )
        for place_in_by, field in enumerate(self.by):
            if found and all(traits.chosen[place_in_by][1] == "null" for traits, _ in found):
                raise InputError(
                    f"{name}: no row has the field {field!r}, which {keyword('by')} names"
                )
        if skipped := len(rows) - len(found):
            self.notes.append(
                f"Left out, with no text: {skipped:,} of {len(rows):,} rows of {name}."
            )
        if pooled := [
            path_of[key] for key, seen in unused.items() if self._divides(key, seen, len(found))
        ]:
            self.notes.append(
                f"Rows of {name} that differ in {listed(pooled)} are pooled, as no sampler is "
                f"known by that name; {keyword('by', pooled[0])} would part them."
            )
        return found

    def _divides(self, key: str, seen: dict[str, set[object]], n_rows: int) -> bool:
        """Whether it looks like a setting: a few values, which meet within one setting's rows."""
        if _HARMLESS.fullmatch(key) or key in self._field.split(".") or key in OFF:
            return False
        settings = [*seen.values()]
        meet = sum(map(len, settings)) > len(set().union(*settings))
        return meet and len(seen) <= min(_MOST_VALUES, n_rows // 3)

    def _parse(self, row: Row, flat: Row, text: Any, number: int) -> tuple[Traits, TextRecord]:
        if not isinstance(text, str):
            inner = _path_to_text(text, self._field)
            advice = f"; name the field inside it, such as {inner}" if inner else ""
            raise ValueError(f"the field {self._field!r} must be a string{advice}")
        sampling, others = _sampler(flat)
        chosen = tuple((field, _shown(_at(row, field))) for field in self.by)
        model = "" if flat.get("model") is None else _shown(flat["model"])
        prompt = flat["prompt"] if isinstance(flat.get("prompt"), str) else ""
        asked = [flat.get(key) for key in ("prompt", "prompt_index", "system")]
        if isinstance(messages := flat.get("messages"), list):  # they may end with the answer
            asked += [m for m in messages if not (isinstance(m, dict) and m.get("content") == text)]
        # A lone surrogate is no character. Like any invalid byte, it is counted and replaced later.
        data, opening = _encode(text.removeprefix(prompt)), _encode(prompt)
        return Traits(model, chosen, others), TextRecord(
            sampling,
            data,
            opening,
            information_of(row),
            index=number,
            prompt_index=self._prompts[_shown(asked)],
            replaced=True,
        )


def _at(value: Any, path: str) -> Any:
    """What a dotted path leads to, or None. Of a list it takes the last item, unless told."""
    while path and value is not None:
        if isinstance(value, list):
            step, _, rest = path.partition(".")
            index, path = (int(step), rest) if step.isdecimal() else (-1, path)
            value = value[index] if max(index, 0) < len(value) else None
        elif isinstance(value, dict) and (column := column_for([*value], path)) is not None:
            name = [*value][column]
            value, path = value[name], path[len(name) + 1 :]
        else:
            return None
    return value


def _path_to_text(value: Any, path: str) -> str:
    """The path of the longest string inside a value, or nothing."""
    best, waiting = (0, ""), [(path, value)]
    while waiting:
        path, value = waiting.pop()
        if isinstance(value, dict | list):
            items = value.items() if isinstance(value, dict) else enumerate(value)
            waiting += [(f"{path}.{name}", item) for name, item in items]
        elif isinstance(value, str):
            best = max(best, (len(value), path))
    return best[1]


def _flattened(row: Row) -> tuple[Row, dict[str, str]]:
    """The fields of a row and of the objects in it, by our names; and the path to each.

    The outermost of a name holds. A sampler's setting that contradicts it is kept beside it.
    """
    flat, paths, level = Row(), dict[str, str](), [("", row)]
    for _ in range(_DEPTH):
        inner = []
        for path, key, value in ((at + k, k, v) for at, own in level for k, v in own.items()):
            name = _our_name(key)
            if isinstance(value, dict) and _holds_settings(name, value):
                inner.append((f"{path}.", value))
            elif value is not None:
                if name in flat and _is_sampler(name) and _number(value) != _number(flat[name]):
                    name = f"{_INNER}{name}"
                if name not in flat:
                    flat[name], paths[name] = value, path
        level = inner
    return flat, paths


@lru_cache(1024)
def _our_name(key: str) -> str:
    name = _INNER_CAPITAL.sub("_", key).lower().replace("-", "_")
    return _ALIASES.get(name, name)


def _is_sampler(name: str) -> bool:
    return name in AXES or bool(_OTHER_SAMPLERS.fullmatch(name))


def _holds_settings(name: str, value: Row) -> bool:
    """Whether an object is a box of fields, and not the value of one setting."""
    if name in OFF or name == "model":
        return False
    known = any(_our_name(key) in AXES for key in value)
    return known or not _OTHER_SAMPLERS.fullmatch(name)


def _sampler(flat: Row) -> tuple[Sampling, tuple[tuple[str, str], ...]]:
    """The axes, and every other setting of a sampler that is on."""
    if "temperature" not in flat:
        raise ValueError("no field 'temperature' that has a value")
    axes, others = {"temperature": _number(flat["temperature"])}, {}
    for name, given in flat.items():
        value = _number(given)
        if name in _OFF_WHEN_NEGATIVE and value == -1:
            continue
        if name.startswith(_INNER):
            if _is_sampler(name.removeprefix(_INNER)):
                others[name] = value
        elif name in OFF:
            try:
                Sampling(**{name: value})
                axes[name] = value
            except UsageError:  # another program's range or form, which is a setting all the same
                others[name] = value
        elif _OTHER_SAMPLERS.fullmatch(name) and value not in (
            _OTHERS_OFF.get(name, 0),
            "",
            [],
            {},
        ):
            others[name] = value
    sampling = Sampling(**axes)
    on = {*sampling.active, *others}
    return sampling, tuple(
        (name, _shown(value))
        for name, value in sorted(others.items())
        if name in OFF
        or all(
            on & own for start, own in _SERVES.items() if name.startswith(start) and name not in own
        )
    )


def _number(value: Any) -> Any:
    if isinstance(value, str):
        with suppress(ValueError):
            value = float(value)
    # A server that holds 0.7 in 32 bits gives it back as 0.699999988.
    return float(f"{value:.7g}") if isinstance(value, float) else value


def _shown(value: Any) -> str:
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return value if isinstance(value, str) else json.dumps(value, sort_keys=True)


def _encode(text: str) -> bytes:
    try:
        return text.encode(errors="surrogateescape")
    except UnicodeEncodeError:
        return text.encode(errors="surrogatepass")
