"""A real MCP server process as a worker's tools."""

import json
import socket
import subprocess
import sys
from pathlib import Path

import pytest
from tenacity import Retrying, stop_after_delay, wait_fixed

from agents.tools import Query
from agents.tools.connectors.registry import Connectors
from agents.workers import load_workers
from tests.support.acting import ASK, TRUST, VERIFIED, approve, carry_out, dial, drafted, proposal, proposing, states
from tests.support.scripted import ScriptedEngine, finding, plan
from tickets.util.errors import DeskError

SERVER = [sys.executable, str(Path(__file__).parents[2] / "support" / "crm_server.py")]


def crm(*tools, **more):
    keys = {"worker": "account", "tools": tools, "customer_argument": "email", "timeout_seconds": 120, **more}
    keys |= {} if "url" in more or "command" in more else {"command": SERVER}
    return "\n[mcp.crm]\n" + "".join(f"{key} = {json.dumps(value)}\n" for key, value in keys.items())


def seats(number, **more):
    return proposal("crm__set_seats", "", details=json.dumps({"seats": number, **more}))


def calls(desk):
    log = desk.home.path / "crm.log"
    return [json.loads(line) for line in log.read_text().splitlines()] if log.exists() else []


async def test_one_worker_gets_the_chosen_tools_bound_to_the_customer(desk, monkeypatch):
    monkeypatch.setenv("CRM_TOKEN", "dummy-crm-token")
    monkeypatch.setenv("OTHER_SECRET", "not-for-the-server")
    desk.configure(crm("account", "sign_ins", "set_seats", read_only=["account", "sign_ins"], env=["CRM_TOKEN"]))
    seen = {}

    async def work(assignment):
        tools, worker, kit = engine.cases[0].tools, assignment.worker, assignment.kit
        seen[worker.name] = [one.name for one in (*kit.tools.values(), *kit.actions) if "crm" in one.name]
        if worker.name == "account":
            seen["beforehand"] = assignment.evidence[1][0].text
            [asked] = await tools.look_up(worker, "crm__sign_ins", '{"month": "May", "email": "bo@example.net"}')
            seen["asked"] = asked.text
            with pytest.raises(DeskError, match="no tool called"):
                await tools.look_up(worker, "crm__set_seats", '{"seats": 5}')
        return finding(assignment)

    desk.mail(ASK)
    await desk.handle(engine := ScriptedEngine(plan("account", "billing"), work))

    assert seen == {
        "account": ["crm__account", "crm__sign_ins", "crm__set_seats"],
        "billing": [],
        "beforehand": "ana@example.org is locked. token: $CRM_TOKEN, other: None",
        "asked": "ana@example.org signed in twice in May.",
    }
    assert (desk.ticket().status, calls(desk)) == ("review", [])


@pytest.mark.parametrize(
    ("number", "state", "reason", "made"),
    [(5, "done", None, 1), (500, "failed", "action_failed", 0), (13, "unknown", "outcome_unknown", 1)],
)
async def test_any_other_tool_is_an_action_that_is_called_once(desk, number, state, reason, made):
    """The server turns down 500 seats, and dies after it has set 13."""
    desk.configure(crm("set_seats") + dial(account="act_alone") + TRUST)
    await drafted(desk, seats(number, email="bo@example.net"), worker="account", headers=VERIFIED)
    assert (
        desk.draft().actions[0].effect
        == f'Call set_seats in crm with {{"email": "ana@example.org", "seats": {number}}}.'
    )
    assert (desk.ticket().status, calls(desk)) == ("review", [])

    approve(desk)
    await carry_out(desk.home)

    assert (states(desk), desk.ticket().reason, len(desk.outbox())) == ([state], reason, int(reason is None))
    assert calls(desk) == [["set_seats", "ana@example.org", number]] * made


async def test_an_unattended_action_may_run_alone(desk):
    desk.configure(crm("set_seats", unattended=["set_seats"]) + dial(account="act_alone") + TRUST)
    await drafted(desk, seats(5), worker="account", headers=VERIFIED)

    assert desk.ticket().status == "sending"


@pytest.mark.parametrize(
    ("settings", "why"),
    [
        (crm("delete_account"), "delete_account of the MCP server crm has no argument email"),
        (crm("acount"), "has no tool called acount; it has account"),
        (crm("account", command=["./no-such-program"]), "No such file"),
        (crm("account", env=["UNSET_TOKEN"]), "UNSET_TOKEN, which is not set"),
    ],
    ids=["customer", "tool", "program", "variable"],
)
async def test_a_mistake_in_the_settings_is_named(desk, settings, why):
    desk.configure(settings)
    desk.mail(ASK)
    await desk.handle(proposing(worker="account"))

    assert why in desk.draft().warnings[0]


async def test_a_server_for_a_worker_that_there_is_not(desk):
    desk.configure(crm("account", worker="shipping"))
    with pytest.raises(DeskError, match="names the worker shipping"):
        await desk.run()


def test_a_server_over_http_and_arguments_that_do_not_fit(desk):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    desk.configure(crm("sign_ins", "set_seats", read_only=["sign_ins"], url=f"http://127.0.0.1:{port}/mcp"))
    connectors = Connectors(desk.home.path, desk.config)
    with subprocess.Popen([*SERVER, str(port)], cwd=desk.home.path) as server:
        try:
            Retrying(stop=stop_after_delay(120), wait=wait_fixed(0.1))(
                socket.create_connection, ("127.0.0.1", port)
            ).close()
            offer = connectors.offer(load_workers(desk.home.path / "workers")["account"])
            [found] = offer.tools["crm__sign_ins"].look_up(Query("ana@example.org", "account", "June"))
        finally:
            server.terminate()

    assert found.text == "ana@example.org signed in twice in June."
    for details, why in (('{"seats": "many"}', "do not fit"), ('{"seats": 1, "user": "bo"}', "no argument user")):
        with pytest.raises(DeskError, match=why):
            connectors.mcp_tool("crm__set_seats").action("ana@example.org", details)
