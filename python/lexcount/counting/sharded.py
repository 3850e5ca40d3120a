"""Counting shard by shard: to resume from a checkpoint, on a cluster, or both."""

from collections import Counter
from dataclasses import replace
from pathlib import Path

from lexcount.counting.checkpoint import Checkpoint
from lexcount.counting.one_pass import run_pass
from lexcount.counting.partials import Steps, Tokens
from lexcount.counting.shards import Shard, even_shards, even_size, shrinking_shards
from lexcount.counting.task import Outcome, Sharding, Task, total_size
from lexcount.data.text import Text
from lexcount.sources.batch import Stream


def count_in_shards(streams: list[Stream], task: Task, sharding: Sharding) -> Outcome:
    checkpoint = Checkpoint(Path(sharding.checkpoint)) if sharding.checkpoint else None
    steps = Steps(replace(task, keep=0, sharding=None), checkpoint, bool(task.keep))
    if sharding.cluster is None:
        shards = _divided(streams, steps, sharding.shard_bytes, slots=1)
        outcome, tokens = _in_turn(shards, steps)
    else:
        from lexcount.counting.cluster import connected

        with connected(sharding.cluster) as cluster:
            shards = _divided(streams, steps, sharding.shard_bytes, cluster.slots())
            outcome, tokens = cluster.count(shards, steps)
    return replace(outcome, texts=_openings(shards, tokens, task)) if task.keep else outcome


def _divided(streams: list[Stream], steps: Steps, size: int | None, slots: int) -> list[Shard]:
    if steps.checkpoint:
        total = sum(stream.size or 0 for stream in streams)
        size = steps.checkpoint.settle_shard_size(size, even_size(total, slots))
    if size:
        return even_shards(streams, size, steps.task.documents)
    return shrinking_shards(streams, slots, steps.task.documents)


def _in_turn(shards: list[Shard], steps: Steps) -> tuple[Outcome, list[Tokens]]:
    assert steps.checkpoint is not None
    task, parts, done = steps.task, [], 0
    total = total_size(stream for shard in shards for stream in shard)
    for name, shard in zip(steps.checkpoint.names_of(shards, task), shards, strict=True):
        parts.append(replace(steps, task=task.resumed_at(done, total)).count(name, shard))
        done += total_size(shard) or 0
        if task.progress and total:
            task.progress(done, total)
    return steps.outcome(parts), [tokens for part in parts for tokens in part.tokens_by_shard]


def _openings(shards: list[Shard], tokens: list[Tokens], task: Task) -> dict[str | None, Text]:
    """Each group's first tokens, read here from just the shards that hold them."""
    seen: Counter[str | None] = Counter()
    streams: list[Stream] = []
    for shard, own in zip(shards, tokens, strict=True):
        if any(seen[label] < task.keep for label in own):
            streams += shard
        seen.update(own)
    reading = replace(task, budget=task.budget.halved(), progress=None)
    return run_pass(streams, replace(reading, stop_when_kept=not task.grouped)).texts
