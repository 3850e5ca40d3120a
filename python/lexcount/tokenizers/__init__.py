"""Vocabularies and word rules, loaded for the engine."""
