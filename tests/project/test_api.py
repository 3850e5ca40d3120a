"""The public functions explain themselves, and every result has the same shape."""

import inspect
import re
from pydoc_data.topics import topics

import lexcount
import pytest

PUBLIC = {name: getattr(lexcount, name) for name in lexcount.__all__}
FUNCTIONS = [name for name, value in PUBLIC.items() if inspect.isfunction(value)]
LAWS = "zipf heaps menzerath recurrence correlation entropy information taylor network diversity"
COLUMNS = ["law", "measure", "value", "low", "high", "null_model", "tokens"]


@pytest.mark.parametrize("name", FUNCTIONS)
def test_keywords_are_spelled_out_and_described(name):
    parameters, doc = inspect.signature(PUBLIC[name]).parameters, inspect.getdoc(PUBLIC[name])
    assert not any(p.kind is p.VAR_KEYWORD for p in parameters.values())
    assert [p for p in parameters if not re.search(rf"\b{p}\b", doc)] == []
    assert all(heading in doc for heading in ("Parameters", "Returns", "Example"))


@pytest.mark.parametrize("name", [*LAWS.split(), "measure_laws", "compare"])
def test_the_laws_take_the_same_keywords(name):
    assert {"seed", "threads", "replicas"} <= inspect.signature(PUBLIC[name]).parameters.keys()


@pytest.fixture(scope="module")
def laws():
    return lexcount.measure_laws(lexcount.read_texts(["\n".join(sorted(set(topics.values())))]))


@pytest.mark.parametrize("name", LAWS.split())
def test_every_law_has_a_verdict_and_estimates(laws, name):
    result = laws[name]
    assert PUBLIC[type(result).__name__] is type(result)
    assert result.verdict and result.verdict in laws.verdict
    table = result.estimates()
    assert table.column_names == COLUMNS
    rows = table.to_pylist()
    assert rows and len({row["measure"] for row in rows}) == len(rows)
    for row in rows:
        assert row["law"] == name and 0 < row["tokens"] <= laws.counts.n_tokens, row
        if row["low"] is not None:
            assert row["low"] <= row["value"] <= row["high"] and row["null_model"], row


def test_data_frames(laws):
    groups = lexcount.Groups(a=laws.counts, b=laws.counts)
    for source in laws, laws.taylor, laws.counts, groups:
        table = source.to_arrow()
        assert source.to_polars().to_dicts() == table.to_pylist()
        assert source.to_pandas().shape == table.shape
