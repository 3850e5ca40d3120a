"""Reading what a sweep has stored."""

import json

from lexcount.generation.sweep.protocol import stored_sampling


def rows(folder):
    """In an order that does not depend on how the sweep ran."""
    path = folder / "texts.jsonl"
    found = map(json.loads, path.read_bytes().splitlines() if path.exists() else [])
    return sorted(found, key=lambda r: (stored_sampling(r), r["index"], r.get("prompt_index")))
