"""Imports point down the list in DEVELOPERS.md and make no circle, wherever in a file they are."""

import ast
import re
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PACKAGE = ROOT / "python/lexcount"
LAYERS = ["cli", "render", "generation", "comparison", "laws", "stats", "counting", "storage"]
LAYERS += ["tokenizers", "sources", "data"]


def modules_of(package):
    """By dotted name. The top's `__init__` only loads names on demand."""
    paths = set(package.rglob("*.py")) - {package / "__init__.py", package / "__main__.py"}
    names = (".".join(path.relative_to(package.parent).with_suffix("").parts) for path in paths)
    return {name.removesuffix(".__init__"): path for name, path in zip(names, paths, strict=True)}


def import_graph(package):
    modules = modules_of(package)
    graph = {name: set() for name in modules}
    for name, path in modules.items():
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.Import):
                graph[name] |= {alias.name for alias in node.names} & modules.keys()
            elif isinstance(node, ast.ImportFrom):
                assert not node.level, f"{name} has a relative import"
                for alias in node.names:
                    whole = f"{node.module}.{alias.name}"
                    graph[name] |= {whole if whole in modules else node.module} & modules.keys()
    return graph


def depth(module):
    layer = module.split(".")[1]
    return LAYERS.index(layer) if layer in LAYERS else len(LAYERS)


def test_imports_point_down():
    graph = import_graph(PACKAGE)
    assert [(a, b) for a in sorted(graph) for b in graph[a] if depth(b) < depth(a)] == []


def test_imports_make_no_circle():
    TopologicalSorter(import_graph(PACKAGE)).prepare()


def test_a_circle_inside_a_function_would_be_found(tmp_path):
    (package := tmp_path / "p").mkdir()
    (package / "a.py").write_text("from p import b")
    (package / "b.py").write_text("def f():\n    from p.a import x")
    with pytest.raises(CycleError):
        TopologicalSorter(import_graph(package)).prepare()


def test_only_the_command_line_names_flags():
    flags = set()
    for path in PACKAGE.glob("cli/*.py"):
        flags.update(re.findall(r'"(--[a-z][a-z-]+)', path.read_text("utf-8")))
    named = [
        f"{name}: {flag}"
        for name, path in modules_of(PACKAGE).items()
        if depth(name)
        for node in ast.walk(ast.parse(path.read_text("utf-8")))
        if isinstance(node, ast.Constant) and isinstance(node.value, str)
        for flag in flags.intersection(re.findall(r"--[a-z][a-z-]+", node.value))
    ]
    assert len(flags) > 40 and named == []


def test_all_threads_come_from_one_place():
    pattern = re.compile(r"ThreadPoolExecutor|threading\.Thread\(|multiprocessing")
    starters = [
        name for name, p in modules_of(PACKAGE).items() if pattern.search(p.read_text("utf-8"))
    ]
    assert starters == ["lexcount.parallel"]


def test_only_the_bindings_include_pybind11():
    sources = ROOT.glob("cpp/*/*pp")
    assert {p.parent.name for p in sources if "<pybind11/" in p.read_text("utf-8")} == {"bind"}
