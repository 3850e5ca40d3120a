"""Timing rival calls in alternation, so that a machine's changing speed touches all alike."""

import gc
import os
import statistics
import time
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from lexcount.errors import UsageError
from lexcount.parallel import for_each

_READ_BYTES = 1 << 18
_SHARE_BYTES = 1 << 23


@dataclass(frozen=True)
class Contender:
    """A call to time, where a bare function is not enough."""

    run: Callable[..., Any]
    prepare: Callable[[], Any] | None = None  # untimed, before each run, which gets its result
    rounds: int | None = None  # a lower number of rounds, for a very slow call
    finish: Callable[[Any], Any] | None = None  # untimed; turns what `run` gave into the answer


@dataclass(frozen=True)
class Timing:
    """The wall time of each round, and what the last round returned."""

    seconds: tuple[float, ...]
    answer: Any

    @property
    def median(self) -> float:
        return statistics.median(self.seconds)


def _time_once(contender: Contender) -> tuple[float, Any]:
    arguments = () if contender.prepare is None else (contender.prepare(),)
    gc.collect()  # or this call would pay for the garbage of the one before
    start = time.perf_counter()
    answer = contender.run(*arguments)
    elapsed = time.perf_counter() - start
    return elapsed, answer if contender.finish is None else contender.finish(answer)


def alternate(
    contenders: Mapping[str, Contender | Callable[[], Any]], rounds: int = 3
) -> dict[str, Timing]:
    """Run every contender once a round, and reverse the order from one round to the next."""
    if rounds < 1:
        raise UsageError("rounds must be at least 1")
    calls = {k: c if isinstance(c, Contender) else Contender(c) for k, c in contenders.items()}
    seconds: dict[str, list[float]] = {name: [] for name in calls}
    answers: dict[str, Any] = {}
    order = list(calls)
    for done in range(rounds):
        for name in order:
            if done < (calls[name].rounds or rounds):
                answers.pop(name, None)
                elapsed, answers[name] = _time_once(calls[name])
                seconds[name].append(elapsed)
        order.reverse()
    return {name: Timing(tuple(seconds[name]), answers[name]) for name in calls}


def read_through(paths: Iterable[str | os.PathLike[str]], threads: int) -> None:
    """Read files and do nothing with their bytes: the limit for anything that counts them."""
    shares = [(p, start) for p in paths for start in range(0, os.path.getsize(p), _SHARE_BYTES)]

    def read_shares(first: int) -> None:
        buffer = bytearray(_READ_BYTES)
        for path, start in shares[first::threads]:
            with open(path, "rb", buffering=0) as file:
                file.seek(start)
                for _ in range(_SHARE_BYTES // _READ_BYTES):
                    if not file.readinto(buffer):
                        break

    for_each(read_shares, range(threads), threads)
