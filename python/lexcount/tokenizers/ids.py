"""What counts token ids that are numbers already, with or without a model's names for them."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from lexcount import _core
from lexcount.data.counts import TokenizerInfo
from lexcount.data.table import Strings
from lexcount.errors import InputError, UsageError, keyword
from lexcount.tokenizers.tokenizer import Tokenizer

if TYPE_CHECKING:
    from lexcount.sources.batch import Batch


def _bare_ids() -> Tokenizer:
    engine = _core.WordTokenizer(_core.Cuts.IDS, True)
    info = TokenizerInfo("ids", "ids", "ids")
    return Tokenizer(info, engine, rebuild=_bare_ids, reads_text=False)


IDS = _bare_ids()


def ids_of(model: Tokenizer) -> Tokenizer:
    """Its counts have the model's names and identity, as if it had tokenised the text itself."""
    if not model.reads_text:
        return model
    if model.spellings is None:
        raise UsageError(
            f"{model.info.name} has no token ids; give the model's {keyword('tokenizer')}, or none"
        )
    check, rebuild = partial(_check_ids, model.info), partial(ids_of, model)
    return Tokenizer(
        model.info, IDS.engine, _all_named(model.spellings), check, None, rebuild, False
    )


def _all_named(spellings: Strings) -> Strings:
    """Special tokens, which no text yields, may have no spelling."""
    named = spellings.to_list()
    for token in np.flatnonzero(np.diff(spellings.offsets) == 0).tolist():
        named[token] = b"<|special %d|>" % token
    return Strings.of(named)


def _check_ids(info: TokenizerInfo, batch: Batch) -> Batch:
    ids = np.frombuffer(batch.data, np.uint8)[batch.offsets[0] : batch.offsets[-1]].view(np.uint32)
    if (highest := int(ids.max(initial=0))) >= (info.vocabulary_size or 0):
        raise InputError(
            f"it holds the id {highest}, but {info.name} has only {info.vocabulary_size:,} tokens; "
            f"check {keyword('tokenizer')}, and any {keyword('dtype')}"
        )
    return batch
