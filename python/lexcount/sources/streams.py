"""The stream of one file, whatever its format."""

from collections.abc import Generator, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from lexcount.errors import UsageError
from lexcount.sources.batch import FindCut, Job, Stream, empty_batch, ready
from lexcount.sources.content import TABLE_FORMATS, Content, open_content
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
            skipped = empty_batch()
            skipped.tallies[f"files skipped ({error})"] = 1
            yield ready(skipped)

    def _jobs(self, content: Content, find_cut: FindCut, chunk_bytes: int) -> Iterator[Job]:
        span, size = self.span, self.file.size or 0
        if span is None and content.divisible and size > chunk_bytes:
            span = range(size)
        # The readers of rows load on first use, since pyarrow takes long to import.
        if content.format in ("json", "jsonl"):
            from lexcount.sources.json_rows import json_jobs

            return json_jobs(content, span, chunk_bytes)
        if content.format in TABLE_FORMATS:
            from lexcount.sources.columnar import columnar_jobs

            return columnar_jobs(content, find_cut, chunk_bytes)
        if content.format != "text":
            from lexcount.sources.csv_rows import csv_jobs

            return csv_jobs(content, chunk_bytes)
        if field := self.file.group_field:
            raise UsageError(
                f"{self.file.name} is a text file, so it has no field {field!r}; "
                "use --by file, or give the files such a column with --metadata"
            )
        return text_jobs(content, span, find_cut, chunk_bytes)

    def split(self, shard_bytes: int) -> Sequence[Stream]:
        span = self.span or range(self.file.size or 0)
        if len(span) <= shard_bytes:
            return [self]
        with suppress(NotTextError), open_content(self.file) as content:
            if content.format == "parquet" and content.in_place:
                from lexcount.sources.columnar import split_parquet

                return split_parquet(self.file, shard_bytes) or [self]
            if content.divisible:
                return self._ranges(content, span, shard_bytes)
        return [self]

    def _ranges(self, content: Content, span: range, shard_bytes: int) -> Sequence[Stream]:
        if content.format == "jsonl" and self.span is None:
            from lexcount.sources.json_rows import require_fields

            require_fields(content)
        starts = range(0, len(span), shard_bytes)
        return [replace(self, span=span[start : start + shard_bytes]) for start in starts]
