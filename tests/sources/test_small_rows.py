"""Many small files of JSON Lines are parsed together, and give what they would one by one."""

import json
from unittest import mock

import lexcount
import pytest
from lexcount.sources import plan
from sameness import facts, prose

N_FILES = 230  # more than are looked into beforehand
ODD = {
    "nothing": b'{"text": "as the others"}\n',
    "no last line end": b'{"text": "one"}\r\n\r\n{"text": "two"}',
    "empty": b"",
    "a mark": b'\xef\xbb\xbf{"text": "marked"}\n',
    "an array": b'[{"text": "one"},\n{"text": "two"}]',
    "lines": b'{"text":\n"spread"}\n',
    "cut short": b'{"text": "one"}\n{"text": "tw',
    "no field": b'{"body": "elsewhere"}\n',
    "some without text": b'{"text": null}\n{"text": "one"}\n{"other": 1}\n',
    "all without text": b'{"text": null}\n',
    "a number": b'{"text": "one"}\n{"text": 7}\n',
    "a list": b'{"text": ["one", "two"]}\n{"text": []}\n',
    "a surrogate": b'{"text": "a \\ud800 b"}\n',
    "not UTF-8": b'{"text": "one"}\n{"text": "caf\xe9"}\n',
    "settings": b'{"_data_files": [], "text": "not data"}\n',
    "an error page": b"<html><body>404</body></html>",
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("rows")
    for number in range(N_FILES):
        rows = [json.dumps({"text": prose(number + row, 9)}) for row in range(1 + number % 3)]
        (folder / f"{number:03}.jsonl").write_text("\n".join(rows) + "\n" * (number % 2))
    (folder / "050.txt").write_text("plain text between them")
    return folder


def outcome(folder, **options):
    try:
        found = lexcount.count(folder, threads=1, **options)
    except lexcount.LexcountError as error:
        return str(error)
    return facts(found), found.reading


@pytest.mark.parametrize("options", [{}, {"errors": "skip", "by": "file"}], ids=str)
@pytest.mark.parametrize("odd", ODD)
def test_together_as_one_by_one(folder, odd, options):
    (folder / "200.jsonl").write_bytes(ODD[odd])
    together = outcome(folder, **options)
    assert len(plan(folder).streams) <= 5
    with mock.patch("lexcount.sources.planning._takes_small_rows", return_value=False):
        assert len(plan(folder).streams) > N_FILES
        assert together == outcome(folder, **options)


def test_usual_files_make_few_batches(folder):
    (folder / "200.jsonl").write_bytes(ODD["no last line end"])
    streams = plan(folder).streams
    assert sum(len([*own.jobs(lambda data, start: -1, 1 << 20)]) for own in streams) == 3
