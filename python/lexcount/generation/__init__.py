"""Temperature sweeps of GGUF models, and their comparison with human text."""
