"""Having an OpenAI-compatible server write the texts of a sweep."""
