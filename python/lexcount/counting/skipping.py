"""Counting past damaged files, so that nothing of one is counted. See sources/damage.py."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from operator import is_
from typing import Any

from lexcount.counting.task import Outcome
from lexcount.errors import InputError
from lexcount.sources.batch import Stream
from lexcount.sources.damage import Damage, key_of
from lexcount.sources.file import FileError, is_url
from lexcount.sources.streams import SmallFiles


def count_past_damage(streams: list[Stream], count: Callable[[list[Stream]], Outcome]) -> Outcome:
    """One count finds all the damage, and a second follows only if it took in part of such a file.

    Just the streams of those files change between the two, so a checkpoint keeps its other shards.
    """
    known: dict[str, Damage] = {}
    while True:
        try:
            outcome = count(streams)
            found = [*filter(None, map(Damage.from_tally, outcome.notes.tallies))]
        except FileError as error:  # the engine's own limits end a count, as on a vast word
            found = [Damage(key_of(error.path), key_of(error.source), str(error), taints=True)]
        known |= {damage.key: damage for damage in sorted(found, reverse=True)}
        if not (tainting := [damage for damage in found if damage.taints]):
            break
        marked = [_without(stream, tainting) for stream in streams]
        if all(map(is_, marked, streams)):  # another count would only meet it again
            raise InputError(tainting[0].message)
        streams = marked
        if pipe := next(filter(None, map(_pipe_of, streams)), None):
            raise InputError(
                f"{tainting[0].message}; to leave it out the sources must be read again, "
                f"which {pipe} cannot be: save that as a file"
            )
        outcome = None  # type: ignore[assignment]  # the next count needs its memory
    tallies = {
        phrase: n for phrase, n in outcome.notes.tallies.items() if not Damage.from_tally(phrase)
    }
    damaged = tuple(sorted(damage.message for damage in known.values()))
    return outcome.with_notes(replace(outcome.notes, tallies=tallies, damaged=damaged))


def _without(stream: Any, damages: Sequence[Damage]) -> Any:
    place = "like" if isinstance(stream, SmallFiles) else "file"
    file = getattr(stream, place)
    sources = {*map(key_of, stream.paths if place == "like" else [file.path])}
    keys = {damage.key for damage in damages if damage.source_key in sources}
    marked = replace(file, damaged=tuple(sorted(keys.union(file.damaged))))
    return replace(stream, **{place: marked}) if marked.damaged != file.damaged else stream


def _pipe_of(stream: Any) -> str | None:
    """The name of the stream's file, if that is still to be read and can be read only once."""
    file = getattr(stream, "file", None)
    if (
        file
        and file.size is None
        and not is_url(file.path)
        and key_of(file.path) not in file.damaged
    ):
        return str(file.name)
    return None
