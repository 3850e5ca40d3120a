"""What options add to a plain count, each as a function of rows, a field of theirs and a folder."""

from functools import partial

import lexcount
from surface_commands import lexcount as command
from surface_inputs import Case


def flags(given, rows, field, folder):
    name, *rest = (word.format(field=field, folder=folder) for word in given.split())
    plain = command("count", rows, *(word for word in rest if word == "-ttekken"))
    return Case(command(name, rows, *rest), {"plain counting": plain}, floor=True)


def call(function, rows, field, folder):
    plain = partial(lexcount.count, rows)
    return Case(lambda: bool(function(rows)), {"plain counting": lambda: bool(plain())}, floor=True)


COMMANDS = {
    "count --where": "count --where {field}!=none",
    "count --by": "count --by {field}",
    "count --min-count -o .csv": "count --min-count 5 -o {folder}/counts.csv",
    "count --documents --scores": "count --documents {folder}/documents.parquet --scores",
    "count --ngram 2": "count --ngram 2",
    "count --rank-by": "count --rank-by pmi",
    "count --ngram 13 -t tekken": "count --ngram 13 -ttekken",
    "vocabulary -t tekken -o .csv": "vocabulary -ttekken -o {folder}/ids.csv",
}
CALLS = {
    "read_corpus": lexcount.read_corpus,
    "count, all bigrams": partial(lexcount.count, ngram=2),
    "count, top trigrams": partial(lexcount.count, ngram=3, top=1000),
    "count, scores": partial(lexcount.count, scores=True),
}
CASES = {f"lexcount {name}": partial(flags, given) for name, given in COMMANDS.items()}
CASES |= {name: partial(call, function) for name, function in CALLS.items()}
