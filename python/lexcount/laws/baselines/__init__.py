"""What the laws' measures are in human text of a given length, language, genre and tokenizer."""

from lexcount.laws.baselines.lookup import Baseline, human_baseline
from lexcount.laws.baselines.stretches import windows
from lexcount.laws.baselines.table import HumanRange, languages, likely_language

__all__ = ["Baseline", "HumanRange", "human_baseline", "languages", "likely_language", "windows"]
