import re
from pathlib import Path

import pytest

from desk.cli import desk
from desk.reference import settings_page

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def test_the_settings_page_is_current():
    assert (ROOT / "docs/settings.md").read_text("utf-8") == settings_page(), "run `make docs`"


def test_every_command_and_flag_is_in_the_manual():
    rows = (ROOT / "docs/commands.md").read_text("utf-8").splitlines()
    for name in desk.list_commands(None):
        row = "".join(row for row in rows if row.startswith("|") and f"`desk {name}" in row.split(" | ")[0])
        assert row, name
        options = [param for param in desk.get_command(None, name).params if not getattr(param, "hidden", True)]
        assert [option.opts[0] for option in options if option.opts[0] not in row] == []


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"`[^`\n]*`", "", page.read_text("utf-8"))
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"
