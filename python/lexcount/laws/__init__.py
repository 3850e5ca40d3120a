"""The statistical laws of language, each measured on a `Counts` or a `Text`."""
