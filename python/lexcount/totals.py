"""The totals and top types of a `Counts`, as every command's JSON gives them."""

from typing import Any

from lexcount.counts import Counts


def totals(counts: Counts) -> dict[str, Any]:
    return {
        "tokens": counts.n_tokens,
        "types": counts.n_types,
        "documents": counts.n_documents,
        "bytes": counts.n_bytes,
        "file_bytes": counts.n_file_bytes,
    }


def top_types(counts: Counts, top: int) -> list[dict[str, Any]]:
    return [
        {"type": name, "count": count, "first_position": int(counts.first_positions[row])}
        | ({} if counts.ids is None else {"id": int(counts.ids[row])})
        for row, (name, count) in enumerate(counts.most_common(top))
    ]
