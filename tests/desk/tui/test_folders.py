import ast
from pathlib import Path

DESK = Path(__file__).parents[3] / "desk"
LOWEST_FIRST = ["desk.views", "desk.tui.text", "desk.tui.widgets", "desk.tui.screens", "desk.tui.verbs", "desk.tui"]


def level(module):
    return next((number for number, name in enumerate(LOWEST_FIRST) if f"{module}.".startswith(f"{name}.")), -1)


def test_the_screens_folders_import_in_one_direction():
    upward = []
    for path in [*DESK.glob("tui/**/*.py"), *DESK.glob("views/*.py")]:
        own = level(".".join(path.relative_to(DESK.parent).parent.parts))
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.ImportFrom):
                upward += [(path.name, node.module) for name in node.names if level(f"{node.module}.{name.name}") > own]
    assert upward == []
