"""How sources are to be read."""

import codecs
import os
import re
from collections.abc import Container, Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple

from lexcount.errors import UsageError, keyword
from lexcount.sources.batch import NO_LABEL
from lexcount.sources.formats import FORMATS

ERRORS = ("strict", "replace", "skip")
MAX_NAMES = 64  # of fields in one option

_CROSSING = " / "
_CONDITION = re.compile(r"(.+?)(!=|<=|>=|==|=|<|>)(.*)", re.S)


@cache
def codec_name(encoding: str) -> str:
    """Python's own name for a text encoding."""
    try:
        # Editors and spreadsheets say "UTF-8-BOM"; any BOM is honoured anyway.
        name = codecs.lookup(encoding.strip().lower().removesuffix("-bom")).name
        "".encode(name)  # refuses codecs that are not for text, such as base64
    except (LookupError, ValueError, AttributeError, TypeError):  # the last two: it is no string
        raise UsageError(f"unknown encoding {encoding!r}") from None
    return "utf-8" if name == "utf-8-sig" else name


class Condition(NamedTuple):
    """One `where`, such as `year>=2020`."""

    field: str
    operator: str
    value: str
    quoted: bool  # the value is text, even if it looks like a number

    @classmethod
    def parse(cls, text: str) -> "Condition":
        field, operator, value = match.groups() if (match := _CONDITION.match(text)) else [""] * 3
        # Neither "a=>1" nor "a<>1" is to pass for a comparison with ">1".
        if not field.strip() or field[0] in "<=>" or value.startswith(("<", "=", ">", "~")):
            raise UsageError(
                f"the condition {text!r} is not FIELD=VALUE, nor the same with !=, <, <=, > or >=; "
                "in a shell, put it in quotes"
            )
        value = value.strip()
        quoted = len(value) > 1 and value[0] == value[-1] and value[0] in "'\""
        if not value and operator[0] in "<>":
            raise UsageError(f"the condition {text!r} has no value to compare with")
        if not quoted and re.search(
            r"\s(and|or|&&?|\|\|?)\s+\S+\s*[!<=>]|,\s*\w+[!<=>]", value, re.I
        ):
            raise UsageError(
                f"{text!r} seems to be several conditions; give each apart, and all will apply, "
                "or put the value in double quotes"
            )
        return cls(
            field.strip(), operator.replace("==", "="), value[1:-1] if quoted else value, quoted
        )

    @property
    def encoded(self) -> tuple[str, bytes, bool]:
        """As the C++ takes it."""
        return self.operator, self.value.encode(errors="surrogateescape"), self.quoted

    def incomparable(self, found: str) -> str:
        """What to say where one of `found` and the value is a number, and the other is not."""
        problem = f"{self.field!r} holds {found!r}, which cannot be compared with {self.value!r}"
        if any(re.match(r"\d{4}-\d\d|[^\W\d]", text) for text in (found, self.value)):
            as_text = f'{self.field}{self.operator}"{self.value}"'
            return (
                f"{problem}, since only one is a number (to compare them as text, write {as_text})"
            )
        return f"{problem}, since only one is written as a number is, like 1500.25"


def _strings(given: object, option: str) -> tuple[str, ...]:
    """The distinct values of an option that takes one string or several."""
    several = isinstance(given, Iterable) and not isinstance(given, str | bytes | dict)
    items: list[Any] = [*given] if several else [] if given is None else [given]  # type: ignore[misc]
    if wrong := [item for item in items if not isinstance(item, str)]:
        raise UsageError(f"{option} must be a string or a list of strings, not {wrong[0]!r}")
    if "" in items and option != "where":
        raise UsageError("the name of a field cannot be empty")
    if len(items) > MAX_NAMES or any(item.count(".") > 256 for item in items if option != "where"):
        raise UsageError(f"{option} takes at most {MAX_NAMES} values, and a path 256 steps")
    return tuple(dict.fromkeys(items))


@dataclass(frozen=True)
class ReadOptions:
    """The options of `lexcount count` that bear on reading. See docs/sources.md and docs/rows.md.

    `field`, `by` and `where` take one string or several, and are kept as tuples.
    """

    field: Sequence[str] = ()  # empty: `text`
    encoding: str | None = None
    errors: str = "strict"
    raw: bool = False
    strip_gutenberg: bool = False
    by: Sequence[str] = ()
    metadata: str | os.PathLike[str] | None = None
    format: str | None = None  # None: by each file's name
    where: Sequence[str] = ()
    ids: bool = False  # the sources hold token ids, and not text
    dtype: Any = None  # of the ids in files that do not say
    id_field: str | None = None  # batches carry its values; only `id` may be absent

    def __post_init__(self) -> None:
        if self.errors not in ERRORS:
            raise UsageError(f"errors must be 'strict', 'replace' or 'skip', not {self.errors!r}")
        if self.format not in (None, *FORMATS):
            raise UsageError(f"format must be one of {', '.join(FORMATS)}, not {self.format!r}")
        for option in ("field", "by", "where"):
            object.__setattr__(self, option, _strings(getattr(self, option), option))
        _strings([] if self.id_field is None else [self.id_field], "id_field")
        self.conditions  # noqa: B018 (it refuses a malformed one)
        if self.encoding is not None:
            codec_name(self.encoding)
        if self.dtype is not None or self.format == "ids":
            object.__setattr__(self, "ids", True)
        if self.ids and (self.encoding or self.raw or not FORMATS[self.format or "ids"].binary):
            option = "encoding" if self.encoding else "raw" if self.raw else "format"
            raise UsageError(f"{keyword(option)} does not apply to token ids")

    @property
    def replaces(self) -> bool:
        return self.errors != "strict"

    @property
    def skips(self) -> bool:
        return self.errors == "skip"

    @property
    def codec_errors(self) -> str:
        """`errors` as Python's codecs take it."""
        return "replace" if self.replaces else "strict"

    @property
    def fields(self) -> tuple[str, ...]:
        return tuple(self.field) or ("input_ids" if self.ids else "text",)

    @property
    def conditions(self) -> tuple[Condition, ...]:
        return tuple(map(Condition.parse, self.where))

    @property
    def by_name(self) -> str:
        """What the groups are, such as `lang / year`."""
        return _CROSSING.join(self.by)


def group_label(values: Sequence[str]) -> str:
    """The name of the group with these values of `by`, such as `en / 2024`."""
    return group_labels([[value] for value in values])[0]


def group_labels(columns: Sequence[Sequence[str]]) -> list[str]:
    """For many groups, from a column of values for each field."""
    if len(columns) == 1:
        return [value or NO_LABEL for value in columns[0]]
    quoted = ([_quoted(value) or NO_LABEL for value in column] for column in columns)
    return [*map(_CROSSING.join, zip(*quoted, strict=True))]


def _quoted(value: str) -> str:
    """In quotes if need be, so that no two groups have one name."""
    if _CROSSING in f" {value} " or value.startswith('"'):
        return '"{}"'.format(value.replace('"', '""'))
    return value


class Selection(NamedTuple):
    """What is asked of the rows of one file, once the file's own fields have had their say."""

    fields: tuple[str, ...]
    where: tuple[Condition, ...]
    by: tuple[str, ...]
    id_field: str | None
    optional: tuple[str, ...] = ()  # other files have these, so this one may lack them

    @property
    def keys(self) -> tuple[str, ...]:
        """The fields that are read but not counted."""
        ids = [self.id_field] if self.id_field else []
        return tuple(dict.fromkeys([*(each.field for each in self.where), *self.by, *ids]))

    @property
    def columns(self) -> tuple[str, ...]:
        """The fields and then the keys. One name may be both."""
        return self.fields + self.keys

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(self.columns))

    @property
    def required(self) -> tuple[str, ...]:
        """The names that it is an error to lack. So it is to lack all of `fields`."""
        names = (self._replace(id_field=None) if self.id_field == "id" else self).names
        return tuple(name for name in names if name not in self.optional)

    def lacking(self, present: Container[str]) -> str | None:
        """A name that ought to be present and is not."""
        wanted = self.required
        if not any(field in present for field in self.fields):
            wanted = self.fields + wanted
        return next((name for name in wanted if name not in present), None)
