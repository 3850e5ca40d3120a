import json
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pytest
from lexcount import Text, write_html
from lexcount.errors import UnsupportedError
from lexcount.result import Number, Result, Skipped, hidden, show


class Point(NamedTuple):
    x: float
    y: float


@dataclass(frozen=True)
class Sample(Result):
    slope: float
    curve: np.ndarray
    point: Point
    rest: Skipped
    scratch: np.ndarray = hidden()


SAMPLE = Sample(
    np.float64(1.5), np.array([1, np.nan]), Point(np.int64(2), np.inf), Skipped("short"), np.ones(9)
)


def test_to_dict_is_plain_json_without_nan_or_hidden_fields():
    assert json.loads(json.dumps(SAMPLE.to_dict(), allow_nan=False)) == {
        "slope": 1.5,
        "curve": [1.0, None],
        "point": {"x": 2, "y": None},
        "rest": {"skipped": "short"},
    }


def test_repr_is_a_summary_and_moves_no_cursor(specimen):
    assert repr(SAMPLE) == "Sample(slope = 1.500)"
    assert "\\x1b[31mred" in repr(specimen)
    assert "\x1b" not in repr(specimen)


def test_plotting_a_skipped_result_gives_its_reason():
    with pytest.raises(UnsupportedError, match="short"):
        SAMPLE.rest.plot()


@pytest.mark.parametrize(
    ("cell", "shown"),
    [
        (1234567, "1,234,567"),
        (np.int64(7), "7"),
        (1.23456, "1.235"),
        (0.00012345, "0.00012"),
        (float("nan"), "–"),
        (None, "–"),
        (np.True_, "yes"),
        (Number("", 0.5, (0.25, 0.75), format=".0%"), "50% [25%, 75%]"),
    ],
)
def test_values_read_plainly(cell, shown):
    assert show(cell) == shown


def test_matplotlib_loads_only_when_something_is_drawn():
    package = Path(sys.modules["lexcount"].__file__).parents[1]
    code = (
        f"import sys; sys.path.append({str(package)!r}); "
        "import lexcount.cli.presenting, lexcount.render.terminal; "
        "sys.exit('matplotlib' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_many_groups_share_one_table_of_types(tmp_path):
    groups = {f"group {i}": Text.from_ids(np.arange(500)).counts for i in range(200)}
    write_html(SAMPLE, tmp_path / "page.html", counts=groups)
    page = (tmp_path / "page.html").read_text("utf-8")
    assert (page.count("<table"), page.count("<td>group 199</td>")) == (1, 10)
