"""Imports point down the list in DEVELOPERS.md, and only the bindings know of Python."""

import ast
from pathlib import Path

ROOT = Path(__file__).parents[2]
PACKAGE = ROOT / "python/lexcount"
LAYERS = ["cli", "report", "comparison", "generation", "laws", "stats", "counting", "storage"]
LAYERS += ["tokenizers", "sources", "display"]
# Their `save`, `to_arrow` and `plot` are conveniences that load a higher layer when called.
DATA_TYPES = {"counts.py", "groups.py"}


def depth(name):
    return LAYERS.index(name) if name in LAYERS else len(LAYERS)


def imported(path):
    """The parts of the package that a file imports."""
    tree = ast.parse(path.read_text("utf-8"))
    lazy = path.parent == PACKAGE and path.name in DATA_TYPES
    for node in tree.body if lazy else ast.walk(tree):
        if isinstance(node, ast.ImportFrom) and node.module.startswith("lexcount."):
            yield node.module.split(".")[1]


def test_imports_point_down():
    files = set(PACKAGE.rglob("*.py")) - {PACKAGE / "__init__.py", PACKAGE / "__main__.py"}
    upward = [
        f"{path.relative_to(PACKAGE)} imports {target}"
        for path in sorted(files)
        for target in imported(path)
        if depth(target) < depth(path.relative_to(PACKAGE).parts[0])
    ]
    assert upward == []


def test_only_the_bindings_include_pybind11():
    sources = ROOT.glob("cpp/*/*pp")
    assert {p.parent.name for p in sources if "<pybind11/" in p.read_text("utf-8")} == {"bind"}
