"""Results as people see them: in the terminal, as pages and as figure files."""
