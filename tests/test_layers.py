import ast
import re
import subprocess
import sys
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
