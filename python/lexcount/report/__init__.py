"""Results as people receive them: in a terminal, as a one-file page, and as figure files."""
