"""The stream of one file, whatever its format."""

from collections import Counter
from collections.abc import Generator, Iterator
from dataclasses import dataclass, replace

import numpy as np

from lexcount.errors import UsageError
from lexcount.sources.batch import Batch, FindCut, Job, ready
from lexcount.sources.content import Content, open_content
from lexcount.sources.file import File, NotTextError
from lexcount.sources.plain import text_jobs


@dataclass(frozen=True)
class FileStream:
    file: File
    span: range | None = None  # only these bytes of it

    @property
    def size(self) -> int | None:
        return self.file.size if self.span is None else len(self.span)

    def jobs(self, find_cut: FindCut, chunk_bytes: int) -> Generator[Job]:
        try:
            with open_content(self.file, chunk_bytes) as content:
                yield from self._jobs(content, find_cut, chunk_bytes)
        except NotTextError as error:
            if self.file.named:
                raise
            skipped = Counter([f"file skipped: {error}"])
            yield ready(Batch(b"", np.zeros(1, np.int64), tallies=skipped))

    def _jobs(self, content: Content, find_cut: FindCut, chunk_bytes: int) -> Iterator[Job]:
        span, size = self.span, self.file.size or 0
        if span is None and content.divisible and size > chunk_bytes:
            span = range(size)
        if field := self.file.group_field:
            raise UsageError(
                f"{self.file.name} is a text file, so it has no field {field!r}; "
                "use --by file, or give the files such a column with --metadata"
            )
        return text_jobs(content, span, find_cut, chunk_bytes)

    def split(self, shard_bytes: int) -> list["FileStream"]:
        span = self.span or range(self.file.size or 0)
        if len(span) <= shard_bytes:
            return [self]
        with open_content(self.file) as content:
            if not content.divisible:
                return [self]
        starts = range(0, len(span), shard_bytes)
        return [replace(self, span=span[start : start + shard_bytes]) for start in starts]
