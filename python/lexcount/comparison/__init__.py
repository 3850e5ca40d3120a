"""How texts differ from one another, and tokenizers too: `lexcount.compare`."""
