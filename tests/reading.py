"""Sources drained the plainest way, to test them apart from the engine."""

import re
from collections import Counter
from dataclasses import dataclass, field
from itertools import pairwise

from lexcount.sources import ReadOptions, plan

_CUT = re.compile(rb"(?<=[!-~])[ \r\n]")


def find_cut(data, start):
    match = _CUT.search(memoryview(data), start)
    return match.start() if match else -1


@dataclass
class Read:
    rows: list = field(default_factory=list)  # each document's strings
    labels: list = field(default_factory=list)
    tallies: Counter = field(default_factory=Counter)
    notes: list = field(default_factory=list)
    formats: Counter = field(default_factory=Counter)
    file_bytes: int = 0
    batches: int = 0

    @property
    def told(self):
        """All that the user would be told."""
        return "\n".join([*self.notes, *self.tallies])

    @property
    def texts(self):
        return ["".join(row) for row in self.rows]


def _decode(batch, start, stop):
    try:
        return str(memoryview(batch.data)[start:stop], "utf-8")
    except UnicodeDecodeError as error:
        raise batch.invalid(start + error.start) from None


def drain(streams, chunk_bytes=1 << 20):
    result, goes_on = Read(), False
    for stream in streams:
        for job in list(stream.jobs(find_cut, chunk_bytes)):  # jobs may outlive their stream
            batch = job()
            offsets = batch.offsets.tolist()
            strings = [_decode(batch, a, b) for a, b in pairwise(offsets)]
            bounds = range(len(offsets)) if batch.documents is None else batch.documents.tolist()
            for number in range(len(bounds) - 1):
                row = strings[bounds[number] : bounds[number + 1]]
                if goes_on and number == 0:
                    result.rows[-1] += row
                    continue
                result.rows.append(row)
                if batch.labels:
                    group = 0 if batch.groups is None else batch.groups[number]
                    result.labels.append(batch.labels[group])
            goes_on = batch.continues
            result.tallies += batch.tallies
            result.formats.update(batch.formats)
            result.notes += [f"skipped {batch.skipped}"] if batch.skipped else []
            sizes = batch.file_bytes
            result.file_bytes += sizes if isinstance(sizes, int) else sum(sizes)
            result.batches += 1
    assert not goes_on
    return result


def read(sources, chunk_bytes=1 << 20, **options):
    planned = plan(sources, ReadOptions(**options))
    result = drain(planned.streams, chunk_bytes)
    result.notes[:0] = planned.notes.sentences()
    return result


def save(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path
