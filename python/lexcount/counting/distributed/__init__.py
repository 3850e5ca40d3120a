"""Counting shard by shard: to resume from a checkpoint, on a cluster, or both."""
