"""Discovery, decompression and formats: from paths and objects to batches of UTF-8."""
