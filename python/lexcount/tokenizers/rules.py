"""The patterns that the engine's splitter implements, as its parameters."""

from enum import IntEnum
from typing import NamedTuple


class Contractions(IntEnum):
    NONE = 0
    LEADING = 1
    LEADING_ANY_CASE = 2
    TRAILING_ANY_CASE = 3


class SplitRule(NamedTuple):
    """The parameters of cpp/split/rule.hpp, which explains each. The defaults are GPT-2's."""

    contractions: int = Contractions.LEADING
    line_aware: bool = False
    slash_after_newline: bool = False
    split_case: bool = False
    marks_are_letters: bool = False
    digits_first: bool = False
    max_digits: int = 0
    nfc: bool = False
    as_llama_cpp: bool = False


GPT2 = SplitRule()
SMOLLM = SplitRule(digits_first=True, max_digits=1)
CL100K = SplitRule(Contractions.LEADING_ANY_CASE, line_aware=True, max_digits=3)
QWEN2 = CL100K._replace(max_digits=1)
QWEN35 = QWEN2._replace(marks_are_letters=True)
O200K = CL100K._replace(
    contractions=Contractions.TRAILING_ANY_CASE, slash_after_newline=True, split_case=True
)
TEKKEN = O200K._replace(contractions=Contractions.NONE, max_digits=1)

GPT2_PATTERN = r"'s|'t|'re|'ve|'m|'ll|'d| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+"


def _line_aware_pattern(rule: SplitRule) -> str:
    contraction, prefix = "(?i:'s|'t|'re|'ve|'m|'ll|'d)", r"[^\r\n\p{L}\p{N}]?"
    upper, lower = r"[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]", r"[\p{Ll}\p{Lm}\p{Lo}\p{M}]"
    if rule.split_case:
        suffix = f"{contraction}?" if rule.contractions else ""
        words = f"{prefix}{upper}*{lower}+{suffix}|{prefix}{upper}+{lower}*{suffix}"
    else:
        letter = r"[\p{L}\p{M}]" if rule.marks_are_letters else r"\p{L}"
        words = f"{contraction}|{prefix}{letter}+"
    number = r"\p{N}{1,3}" if rule.max_digits == 3 else r"\p{N}"
    other = r"[^\s\p{L}\p{M}\p{N}]" if rule.marks_are_letters else r"[^\s\p{L}\p{N}]"
    line_ends = r"[\r\n/]" if rule.slash_after_newline else r"[\r\n]"
    return rf"{words}|{number}| ?{other}+{line_ends}*|\s*[\r\n]+|\s+(?!\S)|\s+"


# These mean the same in every dialect of regular expressions that the libraries use.
RULES = {GPT2_PATTERN: GPT2} | {
    _line_aware_pattern(rule): rule
    for family in (CL100K, QWEN35, O200K, TEKKEN)
    for rule in (family._replace(max_digits=1), family._replace(max_digits=3))
}
