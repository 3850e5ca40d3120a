"""Mistral's Tekken, from the data file of mistral-common."""

import json
from binascii import a2b_base64
from importlib.util import find_spec
from pathlib import Path

from lexcount.errors import LexcountError
from lexcount.tokenizers.bpe import CompiledBpe, Contractions, SplitRule, compile_bpe

_RULE = SplitRule(
    Contractions.NONE, line_aware=True, slash_after_newline=True, split_case=True, max_digits=1
)


def tekken_file() -> Path:
    """Found without importing the package, which takes seconds."""
    package = find_spec("mistral_common")
    if package is None or package.origin is None:
        raise LexcountError("the tekken tokenizer needs: pip install mistral-common")
    return Path(package.origin).parent / "data" / "tekken_240718.json"


def compile_tekken(path: Path) -> CompiledBpe:
    description = json.loads(path.read_bytes())
    config = description["config"]
    special = config["default_num_special_tokens"]
    ranked = description["vocab"][: config["default_vocab_size"] - special]
    return compile_bpe([b""] * special + [a2b_base64(row["token_bytes"]) for row in ranked], _RULE)
