"""Measuring generated texts against human text. It needs no llama.cpp."""
