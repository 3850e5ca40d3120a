"""From a name to its bytes: files, pipes and URLs, their compression and their encoding."""
