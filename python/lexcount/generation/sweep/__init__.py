"""Writing texts over a range of settings, into a folder that can be resumed."""
