"""The compiled loops of lexcount."""
