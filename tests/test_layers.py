import ast
import re
import subprocess
import sys
from collections import defaultdict
from graphlib import TopologicalSorter
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
SOURCES = [path.relative_to(ROOT) for name in ("desk", "agents", "tickets") for path in (ROOT / name).rglob("*.py")]


def imports(path):
    nodes = list(ast.walk(ast.parse((ROOT / path).read_text("utf-8"))))
    names = [alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names]
    names += [node.module for node in nodes if isinstance(node, ast.ImportFrom)]
    return {name.partition(".")[0] for name in names}


@pytest.mark.parametrize(
    ("module", "only_in"),
    [
        ("desk", ["desk"]),
        ("agents", ["desk", "agents"]),
        ("textual", ["desk/tui"]),
        ("anthropic", ["agents/engines/claude"]),
        ("sqlite_utils", ["tickets/store"]),
    ],
)
def test_who_may_import_what(module, only_in):
    users = [path for path in SOURCES if module in imports(path)]
    assert users
    assert [path for path in users if not any(path.is_relative_to(folder) for folder in only_in)] == []


def test_only_the_store_holds_sql():
    sql = re.compile(r"\bSELECT .* FROM\b|\bINSERT INTO\b|\bDELETE FROM\b|\bPRAGMA\b|\.db\.")
    holders = {path for path in SOURCES if sql.search((ROOT / path).read_text("utf-8"))}
    assert holders
    assert [path for path in holders if not path.is_relative_to("tickets/store")] == []


@pytest.mark.parametrize("arguments", [["--help"], ["list"]])
def test_quick_commands_import_nothing_heavy(desk, arguments):
    command = [sys.executable, "-X", "importtime", *desk.command(*arguments)[1:]]
    timings = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    loaded = {line.rpartition("|")[2].strip() for line in timings.splitlines()}
    assert "click" in loaded
    assert loaded & {"anthropic", "onnxruntime", "numpy", "textual", "stripe", "mcp"} == set()


# Lowest first: a folder or module imports only those before it.
ORDER = {
    "tickets": "util actors money quantities lifecycle models settings transitions events store mail operations audit "
    "importers",
    "agents": "workers settings language routing tools case checks actions groups engines suggestions supervisor "
    "evaluation",
    "desk": "config ownership reference home canned session approving stats views export demo setup service mcp doctor "
    "tui cli __main__",
}


def imported_paths(path):
    """The project's own modules that this one imports, each as the parts of its path."""
    for node in ast.walk(ast.parse((ROOT / path).read_text("utf-8"))):
        if isinstance(node, ast.ImportFrom) and node.module.partition(".")[0] in ORDER:
            package = ROOT.joinpath(*node.module.split("."))
            for alias in node.names:
                is_module = (package / alias.name).is_dir() or (package / f"{alias.name}.py").exists()
                target = package / alias.name if is_module else package
                yield (target / "__init__" if target.is_dir() else target).relative_to(ROOT).parts


def sibling_imports():
    """For each folder, which of its entries imports which. An entry is a module, or a folder with all that it holds."""
    found = defaultdict(lambda: defaultdict(set))
    for path in SOURCES:
        own = path.with_suffix("").parts
        for other in imported_paths(path):
            depth = next((depth for depth, (a, b) in enumerate(zip(own, other, strict=False)) if a != b), 0)
            if depth:
                found["/".join(own[:depth])][own[depth]].add(other[depth])
    return found


def test_folders_import_in_one_direction():
    found = sibling_imports()
    for package, names in ORDER.items():
        order = names.split()
        upwards = [(a, b) for a, used in found[package].items() for b in used if order.index(b) > order.index(a)]
        assert upwards == [], package
    for graph in found.values():
        TopologicalSorter(graph).prepare()
