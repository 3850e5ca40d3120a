"""What `count` and `merge` print. It is plain text, since rich takes longer to load than a book."""

import json
import sys
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import Any

from lexcount.cli.flags import with_flags
from lexcount.data.collocations import Collocation
from lexcount.data.counts import Counts, bytes_per_token, hides_text, top_types, totals
from lexcount.data.documents import describe_documents
from lexcount.data.group_columns import GroupTotals, for_one_use
from lexcount.data.groups import Groups, labelled
from lexcount.data.notes import UNLISTED, Notes
from lexcount.printable import printable
from lexcount.prose import counted
from lexcount.sources import FORMATS
from lexcount.storage.spill import release_pages

_TYPE_WIDTH = 48
_TYPES_A_GROUP = 5
_GROUPS_SHOWN = 20
_GROUPS_RESIDENT = 8


def print_summary(
    result: Counts | Groups,
    seconds: float,
    top: int,
    as_json: bool,
    collocations: list[Collocation] | None = None,
) -> None:
    """Line by line, since there may be a million groups."""
    if as_json:
        lines = _json_lines(result, seconds, top, collocations)
    elif collocations is None or not top:
        lines = _text_lines(result, seconds, top)
    else:
        lines = chain(_text_lines(result, seconds, 0), _collocations_table(collocations))
    sys.stdout.writelines(line + "\n" for line in lines)


def _json_lines(
    result: Counts | Groups, seconds: float, top: int, collocations: list[Collocation] | None
) -> Iterator[str]:
    common: dict[str, Any] = {"seconds": seconds, "notes": [*map(with_flags, result.notes)]}
    reading = result.reading
    common["formats"] = reading.formats
    common |= {name: [*map(with_flags, getattr(reading, name))] for name in ("skipped", "damaged")}
    if (sample := next(iter(labelled(result).values()), None)) is not None:
        info = sample.tokenizer
        common |= {"tokenizer": info.name, "identity": info.identity, "path": info.path}
        if sample.pruned and sample.pruned.min_count > 1:
            common["min_count"] = sample.pruned.min_count
    if collocations is not None:
        common["collocations"] = [own._asdict() for own in collocations]
    common |= _documents(labelled(result).values())
    if isinstance(result, Counts):
        yield json.dumps({**totals(result), **common, "top": top_types(result, top)}, indent=2)
        return
    sums = _sums(result)
    yield json.dumps(sums | common, indent=2).removesuffix("\n}") + ',\n  "groups": ['
    for number, (label, counts) in enumerate(_paged(result), 1):
        shown = {"group": label, **totals(counts)}
        shown["share"] = counts.n_tokens / sums["tokens"] if sums["tokens"] else None
        shown["bytes_per_token"] = bytes_per_token(counts)
        group = json.dumps(shown | _documents([counts]) | {"top": top_types(counts, top)})
        yield f"    {group}{',' * (number < len(result))}"
    yield "  ]\n}"


def _sums(groups: Groups) -> dict[str, int]:
    columns = GroupTotals.of(groups.values())._asdict()
    return {name: sum(own.tolist()) for name, own in columns.items() if name != "types"}


def _documents(groups: Iterable[Counts]) -> dict[str, Any]:
    tables = [counts.by_document for counts in groups if counts.by_document is not None]
    return describe_documents(tables) if tables else {}


def _paged(groups: Groups) -> Iterator[tuple[str, Counts]]:
    for number, (label, counts) in enumerate(groups.items()):
        yield label, (counts := for_one_use(counts))
        if counts.table.release and number % _GROUPS_RESIDENT == 0:
            release_pages()


def _text_lines(result: Counts | Groups, seconds: float, top: int) -> Iterator[str]:
    if isinstance(result, Counts):
        unit = "token" if result.ngram == 1 else f"{result.ngram}-gram"
        sizes = {unit: result.n_tokens, "type": result.n_types, "document": result.n_documents}
        sums = {"bytes": result.n_bytes}
    elif not result:
        yield "0 groups"
        return
    else:
        n, sums = next(iter(result.values())).ngram, _sums(result)
        sizes = {"token" if n == 1 else f"{n}-gram": sums["tokens"]}
        sizes |= {"document": sums["documents"], "group": len(result)}
    yield ", ".join(counted(n, unit) for unit, n in sizes.items())
    groups = list(labelled(result).values())
    size, info = sums["bytes"] / 1e6, groups[0].tokenizer
    speed = f"{size:,.2f} MB in {seconds:.3f} s ({size / seconds:,.0f} MB/s)"
    yield f"{speed}, by {printable(info.name)} ({printable(info.path)})"
    yield from _files_read(result.reading)
    if (pruned := groups[0].pruned) and pruned.min_count > 1:
        spectra = (counts.spectrum() for counts in groups)
        n = sum(int(types[k >= pruned.min_count].sum()) for k, types in spectra)
        yield f"Kept {counted(n, 'type')} seen at least {pruned.min_count:,} times"
    yield from _document_lines(_documents(groups))
    if isinstance(result, Counts):
        yield from _types_table(result, top)
    else:
        yield from _groups_table(result, top, max(sums["tokens"], 1))


def _files_read(reading: Notes) -> Iterator[str]:
    """Such as "Read 3 files as JSON Lines; passed over 2"."""
    titles = {name: format_.title for name, format_ in FORMATS.items()}
    read = [
        f"{counted(n, 'file')} as {titles.get(name, printable(name))}"
        for name, n in reading.formats.items()
    ]
    passed = len(reading.skipped) + len(reading.damaged) + reading.tallies.get(UNLISTED, 0)
    if read:
        yield f"Read {', '.join(read)}" + f"; passed over {passed:,}" * bool(passed)


def _document_lines(described: dict[str, Any]) -> Iterator[str]:
    if lengths := described.get("length_percentiles"):
        names = {"0": "least", "50": "median", "100": "most"}
        points = (f"{names.get(share, f'{share}%')} {n:,}" for share, n in lengths.items())
        yield f"Tokens a document: {', '.join(points)}"
    if kinds := described.get("kinds"):
        yield f"Documents by kind: {', '.join(f'{n:,} {kind}' for kind, n in kinds.items())}"


def _shown(name: str, width: int = _TYPE_WIDTH) -> str:
    """Quoted where spaces would not show, since " the" and "the" are different tokens."""
    name = printable(name if len(name) <= width else name[: width - 3] + "...")
    return f'"{name}"' if " " in name else name


def _types_table(counts: Counts, top: int) -> Iterator[str]:
    rows = [
        (
            f"{rank}",
            f"{count:,}",
            f"{count / counts.n_tokens:.2%}",
            _shown(name, _TYPE_WIDTH * counts.ngram),
        )
        for rank, (name, count) in enumerate(counts.most_common(top), 1)
    ]
    if rows:
        headings = "rank", "count", "share", "type"
        line = _line_format(headings[:-1], rows[:1] + rows[-1:])
        yield ""
        yield from (line.format(*row) for row in chain([headings], rows))


def _collocations_table(found: list[Collocation]) -> Iterator[str]:
    if not found:
        yield "No bigram is common enough to rank; --min-count sets the least count."
        return
    headings = "rank", "count", "PMI", "logDice", "G²", "bigram"
    rows = [
        (f"{rank}", f"{count:,}", f"{pmi:.2f}", f"{log_dice:.2f}", f"{g2:,.1f}", _shown(name))
        for rank, (name, count, pmi, log_dice, g2) in enumerate(found, 1)
    ]
    line = _line_format(headings[:-1], rows)
    yield ""
    yield from (line.format(*row) for row in chain([headings], rows))


def _groups_table(groups: Groups, top: int, total: int) -> Iterator[str]:
    headings = "tokens", "share", "types", "documents", "bytes", "bytes a token"
    shown = dict(islice(groups.items(), _GROUPS_SHOWN))

    def cells(counts: Counts) -> list[str]:
        numbers = counts.n_tokens, counts.n_types, counts.n_documents, counts.n_bytes
        tokens, *others = (f"{n:,}" for n in numbers)
        ratio = bytes_per_token(counts)
        return [tokens, f"{counts.n_tokens / total:.1%}", *others, f"{ratio:.2f}" if ratio else "-"]

    rows = [*map(cells, shown.values())]
    line = _line_format(headings, rows)
    width = max(_width(printable(label)) for label in chain(["group"], shown))
    yield f"\n{'group':{width}}  {line.format(*headings, 'top')}"
    for (label, counts), row in zip(shown.items(), rows, strict=True):
        name, types = printable(label), map(_shown, counts.types(min(top, _TYPES_A_GROUP)))
        yield f"{name}{' ' * (width - _width(name))}  {line.format(*row, ' '.join(types))}".rstrip()
    if more := len(groups) - len(shown):
        share = 1 - sum(counts.n_tokens for counts in shown.values()) / total
        yield (
            f"... and {counted(more, 'more group')}, with {share:.1%} of the tokens; "
            "--json and -o give them all"
        )
    if any(hides_text(counts) for counts in shown.values()):
        yield "A dash marks text that is lost in unknown tokens; lexcount vocabulary says how much."


def _line_format(headings: Sequence[str], widest: Sequence[Sequence[str]]) -> str:
    """Numbers aligned to the right under `headings`, and then text."""
    widths = (max(len(row[i]) for row in (headings, *widest)) for i in range(len(headings)))
    return "".join(f"{{:>{width}}}  " for width in widths) + "{}"


def _width(text: str) -> int:
    return len(text) + (
        0 if text.isascii() else sum(unicodedata.east_asian_width(c) in "WF" for c in text)
    )
