import os
import re
from pathlib import Path

import httpx2
import pytest

from agents.tools import Query
from agents.tools.connectors.mcp_client import McpServer
from desk.setup.mcp_login import sign_in
from tests.support.hosted_mcp import hosted_mcp
from tickets.util.errors import DeskError


def browser(said):
    if address := re.search(r"^http\S+", said, re.M):
        httpx2.get(address[0], follow_redirects=True, trust_env=False)


def test_one_sign_in_lasts_and_a_tools_resources_and_definitions_arrive_whole(desk, monkeypatch):
    def server():
        return McpServer("crm", desk.config.mcp["crm"], desk.home.path)

    with hosted_mcp() as (url, provider), Path(os.devnull).open() as no_keyboard:
        monkeypatch.setattr("sys.stdin", no_keyboard)
        desk.configure(f'[mcp.crm]\nworker = "account"\nurl = "{url}"\ntools = ["usage"]\ncustomer_argument = "email"')
        with pytest.raises(DeskError, match="desk login --mcp crm"):
            _ = server().tools
        sign_in(desk.home, "crm", browser)

        provider.access.clear()
        tool = server().tools["crm__usage"]
        (found,) = tool.look_up(Query("ana@example.org", "account", '{"period": {"months": 3}}'))
        assert found.text == "ana@example.org booked 7 times in 3 months."
        assert '"months"' in tool.description
        assert (desk.home.path / "tokens").stat().st_mode & 0o077 == 0

        provider.access.clear()
        provider.refresh.clear()
        with pytest.raises(DeskError, match="desk login --mcp crm"):
            _ = server().tools
