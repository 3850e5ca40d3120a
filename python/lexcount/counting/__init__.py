"""Threads, the memory budget and merging: from batches to counts."""
