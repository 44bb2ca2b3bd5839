import re
import tomllib
from pathlib import Path

import pytest

from desk.cli import desk
from desk.config import Config
from desk.reference import settings_page
from desk.tui.keys import COMMANDS
from tickets.models import Reason

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


def test_the_settings_page_is_current():
    assert (ROOT / "docs/settings.md").read_text("utf-8") == settings_page(), "run `make docs`"


def test_every_command_and_flag_is_in_the_manual():
    rows = (ROOT / "docs/commands.md").read_text("utf-8").splitlines()
    for name in desk.list_commands(None):
        row = "".join(row for row in rows if row.startswith("|") and f"`desk {name}" in row.split(" | ")[0])
        assert row, name
        options = [param for param in desk.get_command(None, name).params if not getattr(param, "hidden", True)]
        assert [option.opts[0] for option in options if option.opts[0] not in row] == []


def test_every_key_is_in_the_manual():
    page = (ROOT / "docs/reference/keys.md").read_text("utf-8")
    listed = {}
    for keys, name in re.findall(r"^\|(.*?)\| `(\w+)` \|", page, re.M):
        listed[name] = [key.lower() if len(key) > 1 else key for key in re.findall(r"`(.+?)`", keys)]
    assert listed == {name: command.keys.split() for name, command in COMMANDS.items()}


def test_every_escalation_reason_is_in_the_manual():
    page = (ROOT / "docs/reference/tickets.md").read_text("utf-8")
    assert [reason for reason in Reason if f"| `{reason}` |" not in page] == []


def test_the_manuals_settings_are_valid():
    examples = []
    for page in PAGES:
        # An example of any other file opens with its path in a comment.
        examples += re.findall(r"```toml\n([^#].*?)```", page.read_text("utf-8"), re.S)
    assert examples
    for example in examples:
        Config.model_validate(tomllib.loads(example))


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_somewhere(page):
    prose = re.sub(r"`[^`\n]*`", "", page.read_text("utf-8"))
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"
