"""From the tokens that a pass kept to a `Text`."""

from dataclasses import replace

import numpy as np

from lexcount import _core
from lexcount.counting.documents import by_document
from lexcount.counting.ledger import Ledger
from lexcount.counting.parts import Part
from lexcount.data.counts import Counts
from lexcount.data.table import Ranks, Strings
from lexcount.data.text import Text, rank_codes
from lexcount.sources.batch import Batch
from lexcount.tokenizers import Tokenizer

EXCERPT_BYTES = 16 << 20


def excerpt_of(batch: Batch, part: Part) -> bytes:
    """The part's strings, each followed by a blank line unless it goes on."""
    joined = _core.join_strings(batch.data, part.begins, part.ends, b"\n\n")
    return joined[: -2 if part.continues else None].tobytes()


def ordered_text(
    ledger: Ledger, counts: Counts, tokenizer: Tokenizer, lexicon: _core.Lexicon, limit: float
) -> Text:
    """The first `limit` tokens of a group whose `counts` are known."""
    excerpt = b"".join(ledger.excerpt.take(ledger.sequence.end))[:EXCERPT_BYTES]
    kept = ledger.sequence.take()
    offsets = np.cumsum([0, *by_document([documents for _, documents in kept], "tokens")])
    sequences = [sequence for sequence, _ in kept]
    kept.clear()
    codes = _joined(sequences, int(min(limit, offsets[-1])))
    if len(codes) == limit:
        offsets = np.append(offsets[offsets < limit], len(codes))

    if tokenizer.spellings is None:
        spellings, ids = Strings(*lexicon.spellings()), None
    elif tokenizer.prepare is None:
        spellings, ids = tokenizer.spellings, np.arange(len(tokenizer.spellings.offsets) - 1)
    else:  # the lexicon spells each token as the library's id, and leaves number 0 unused
        ids = np.concatenate([[0], lexicon.spellings()[0].view("<u4")])
        spellings = tokenizer.spellings.take(ids)
    text = rank_codes(codes, spellings, ids, tokenizer.info, offsets)
    # With a limit the pass may have stopped anywhere past it, so its totals say nothing.
    own = text.counts if len(codes) == limit else counts
    return replace(text, counts=own, excerpt_bytes=excerpt)


def _joined(sequences: list[Ranks], length: int) -> Ranks:
    """Frees each as it is copied, so that the text is never held twice."""
    codes, done = np.empty(length, np.uint32), 0
    sequences.reverse()
    while sequences:
        sequence = sequences.pop()[: length - done]
        codes[done : done + len(sequence)] = sequence
        done += len(sequence)
    return codes
