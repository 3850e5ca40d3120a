"""Tables on disk: saved counts, exports and spill files."""
