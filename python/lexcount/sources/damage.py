"""Getting past a file that is not text, or under `errors="skip"` is damaged.

Damage may show only after some of the file was counted, and the engine cannot take that back. So
it is reported among the batch's tallies, which also come back from a checkpoint or a cluster. The
caller then marks the file in `File.damaged`, and counts again if the first count is tainted.
"""

import json
import os
from collections.abc import Callable, Generator, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from lexcount.data.notes import UNLISTED
from lexcount.errors import InputError
from lexcount.sources.batch import Batch, Job, empty_batch, ready
from lexcount.sources.file import File, NotTextError, UnavailableError, is_url
from lexcount.sources.formats.fields import FieldError

_REPORT = "damage "


class Damage(NamedTuple):
    key: str  # of the file
    source_key: str  # of its outermost archive, or else the same
    message: str
    taints: bool  # some of the file was handed on

    @classmethod
    def of(cls, file: File, error: Exception, taints: bool) -> "Damage":
        return cls(key_of(file.path), key_of((*file.archives, file.path)[0]), str(error), taints)

    @classmethod
    def from_tally(cls, phrase: str) -> "Damage | None":
        return cls(*json.loads(phrase[len(_REPORT) :])) if phrase.startswith(_REPORT) else None

    @property
    def tally(self) -> str:
        return _REPORT + json.dumps(self)


def key_of(path: str) -> str:
    """The same in any process, and safe to save although a URL may hold a password."""
    import hashlib

    whole = path if is_url(path) else os.path.abspath(path)
    return hashlib.sha256(os.fsencode(whole)).hexdigest()[:24]


def is_damage(error: Exception, file: File) -> bool:
    """Whether `file` is to be passed over for this error. One of its archive's is not its own."""
    if not (file.options.skips and isinstance(error, InputError)):
        return False
    own = getattr(error, "path", file.path) == file.path
    return own and not isinstance(error, FieldError | UnavailableError)


def passed_over(message: str | None) -> Job:
    """The job that lists a skipped file, or with None only tallies it."""
    batch = empty_batch()
    batch.skipped, batch.tallies[UNLISTED] = message, message is None
    return ready(batch)


def guarded(
    file: File, jobs: Iterator[Job], skip: Callable[[str], Job] = passed_over, is_part: bool = False
) -> Generator[Job]:
    """The jobs of a file, or of a part of one whose other parts may have been counted."""
    if file.damaged and key_of(file.path) in file.damaged:
        return
    taints = is_part
    try:
        for job in jobs:
            yield partial(_attempt, file, job) if file.options.skips else job
            taints = True
    except InputError as error:
        if isinstance(error, NotTextError) and not file.named:
            yield skip(str(error))
        elif is_damage(error, file):
            yield ready(_report(file, error, taints))
        else:
            raise
    finally:
        if isinstance(jobs, Generator):
            jobs.close()


def _attempt(file: File, job: Job) -> Batch:
    try:
        return job()
    except InputError as error:
        if not is_damage(error, file):
            raise
        return _report(file, error, taints=True)


def _report(file: File, error: InputError, taints: bool) -> Batch:
    # An empty string ends any document that the file's last batch left open.
    batch = Batch(b"", np.zeros(2, np.int64), labels=file.labels) if taints else empty_batch()
    batch.tallies[Damage.of(file, error, taints).tally] = 1
    return batch
