"""The sizes of linguistic units: words in syllables and phonemes, sentences in words."""
