"""The laws that a comparison overlays, and how to read a difference in each."""

from collections.abc import Callable
from dataclasses import dataclass

from lexcount.comparison import readings
from lexcount.data.text import Text


@dataclass(frozen=True)
class Compared:
    read: Callable[[Text, int], readings.Reading]
    explanation: str
    needs_order: bool = True


COMPARED = {
    "zipf": Compared(
        readings.read_zipf,
        "Frequency falls as a power α of rank: the larger α, the more a text leans on a few types. "
        "The cumulative α estimates 1/α, and MAPE is how far that histogram strays from a line.",
        needs_order=False,
    ),
    "heaps": Compared(
        readings.read_heaps,
        "Vocabulary grows as a power β of length. R is the number of types that first appear in "
        "the second half over those in the first; a looping text has R near 0.",
    ),
    "diversity": Compared(
        readings.read_diversity,
        "How varied the vocabulary is. A richer text has a higher type-token ratio and entropy, "
        "and a lower Yule's K.",
        needs_order=False,
    ),
    "menzerath": Compared(
        readings.read_menzerath,
        "The longer the whole, the shorter its parts: y = α·x^β·exp(−γx), for syllables in "
        "English words and otherwise for words in sentences.",
    ),
    "recurrence": Compared(
        readings.read_recurrence,
        "Words come in bursts. The gaps between a word's uses have β = 1 if it is used at random, "
        "and a lower β the burstier it is.",
    ),
    "correlation": Compared(
        readings.read_correlation,
        "The variance of the number of rare words in a window grows as its length to the power γ. "
        "Shuffled text has γ = 1, and a text with long-range structure more.",
    ),
    "entropy": Compared(
        readings.read_entropy,
        "How much each further symbol adds to the entropy of a block. A lower curve means a more "
        "predictable text.",
    ),
    "information": Compared(
        readings.read_information,
        "Longer words tend to carry more information, measured as their mean surprisal after the "
        "words before them.",
    ),
    "taylor": Compared(
        readings.read_taylor,
        "A word's count varies from window to window as its mean to the power α. Independent "
        "words give 0.5, and topics raise it.",
    ),
    "network": Compared(
        readings.read_network,
        "The graph that links neighbouring words: how its degrees fall off, how often neighbours "
        "of a word are linked too, and how many steps part two words.",
    ),
}
