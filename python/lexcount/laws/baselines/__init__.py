"""What R, MAPE, α and β are in human text of a given length, language and tokenizer."""

from lexcount.laws.baselines.lookup import (
    Baseline,
    HumanRange,
    human_baseline,
    languages,
    likely_language,
    windows,
)

__all__ = ["Baseline", "HumanRange", "human_baseline", "languages", "likely_language", "windows"]
