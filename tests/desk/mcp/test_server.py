import json
import os
import signal
import subprocess
import sys

import pytest
from mcp import Client, StdioServerParameters

from desk.stats.overview import overview
from tests.support.messages_api import MessagesApi, approval, message
from tickets.audit.verify import verify
from tickets.operations import triage

CHARGES = """email,id,date,amount,currency,status,duplicate_of
ana@example.org,ch_1,2026-03-01,49.00,USD,paid,
ana@example.org,ch_2,2026-03-01,49.00,USD,paid,ch_1
bo@example.org,ch_9,2026-03-02,77.00,USD,paid,
"""
PROCEDURE = """worker = "billing"
examples = ["I was charged twice for my plan."]
record = "charges"
when = ["duplicate_of is set"]
action = "refund"
reply = "We charged you {amount} {currency} twice."
"""
INVOICES = """worker = "billing"
examples = ["Where can I download my invoice?"]
reply = "Your invoices are under Settings."
"""
TWICE = "I was charged twice for my plan."
HEAVY = {"input_tokens": 60_000, "output_tokens": 10}


def connect(desk, mode="auto", **env):
    program, *arguments = desk.command("mcp")
    return Client(StdioServerParameters(command=program, args=arguments, env=os.environ | env), mode=mode)


async def call(client, tool, **arguments):
    result = await client.call_tool(tool, arguments)
    assert not result.is_error, result.content
    return result.structured_content


async def refusal(client, tool, **arguments):
    result = await client.call_tool(tool, arguments)
    assert result.is_error
    return result.content[0].text


@pytest.mark.parametrize("mode", ["auto", "legacy"])
async def test_a_client_finds_reads_and_replays_tickets(desk, mode):
    desk.write("workers/shipping.toml", 'description = "Parcels and tracking."')
    desk.drafted("Where is my invoice?", subject="Invoice")
    async with connect(desk, mode) as client:
        tools = {tool.name: tool for tool in (await client.list_tools()).tools}
        asks = {f"ask_{name}" for name in ("supervisor", "billing", "technical", "account", "shipping")}
        assert tools.keys() == asks | {"search_tickets", "show_ticket", "replay_ticket"}
        assert "Parcels and tracking." in tools["ask_shipping"].description

        later = desk.mail("The export is empty.", subject="Export")
        triage.add_note(desk.store, later, "sam", "Known fault.")
        assert [ticket["id"] for ticket in (await call(client, "search_tickets"))["tickets"]] == [2, 1]
        (found,) = (await call(client, "search_tickets", query="invoice status:review"))["tickets"]
        assert found["draft"]["text"] == "It is under Settings."
        shown = await call(client, "show_ticket", ticket_id=later)
        assert [message["text"] for message in shown["messages"]] == ["The export is empty.", "Known fault."]
        steps = (await call(client, "replay_ticket", ticket_id=1))["steps"]
        assert [step["kind"] for step in steps] == ["message_added", "claimed", "drafted"]
        assert "Where is my invoice?" in steps[0]["details"].values()

        assert "There is no ticket 3." in await refusal(client, "replay_ticket", ticket_id=3)
        assert "The message is empty." in await refusal(client, "ask_billing", message=" ")
        assert "one mail address" in await refusal(client, "ask_billing", message=TWICE, customer="Ana")


async def test_advice_changes_nothing_even_when_every_worker_acts_alone(desk):
    dials = (f'[workers.{name}]\nautonomy = "act_alone"\n' for name in ("billing", "technical", "account"))
    desk.configure("undo_seconds = 0\n[knowledge]\nsearch_model = false\n" + "".join(dials))
    desk.write("records/charges.csv", CHARGES)
    desk.write("procedures/twice.toml", PROCEDURE)
    desk.write("procedures/invoices.toml", INVOICES)
    head, routine = desk.store.journal.head(), "Where can I download my invoice?"
    async with connect(desk) as client:
        for tool in ("ask_supervisor", "ask_billing"):
            advice = await call(client, tool, message=TWICE, customer="Ana Silva <Ana@example.org>")
            assert (advice["workers"], advice["escalation"]) == (["billing"], None)
            assert "We charged you 49.00 USD twice." in advice["draft"]["text"]
            assert [(action["kind"], action["target"]) for action in advice["draft"]["actions"]] == [("refund", "ch_2")]
            assert "ch_9" not in str(advice)
        assert not (await call(client, "ask_supervisor", message=routine, customer="ana@example.org"))["draft"][
            "warnings"
        ]
        unknown = await call(client, "ask_account", message=TWICE)
        assert (unknown["workers"], unknown["escalation"]["reason"]) == (["account"], "no_answer")
        threat = await call(client, "ask_billing", message="My lawyer will sue you over this charge.")
        assert (threat["draft"], threat["escalation"]["reason"]) == (None, "sensitive")
    await desk.run()
    assert desk.store.journal.head() == head
    assert desk.outbox() == []
    # As real mail, the same words are answered with no person.
    desk.mail(routine, subject="")
    await desk.run()
    assert len(desk.outbox()) == 1


async def test_a_broken_file_is_named_and_once_mended_needs_no_restart(desk):
    desk.configure("[knowledge]\nsearch_model = false\n")
    desk.write("procedures/twice.toml", PROCEDURE)
    async with connect(desk) as client:
        broken = await call(client, "ask_billing", message=TWICE, customer="ana@example.org")
        assert (broken["draft"], "twice.toml, line 3" in broken["escalation"]["detail"]) == (None, True)
        desk.write("records/charges.csv", CHARGES)
        assert (await call(client, "ask_billing", message=TWICE, customer="ana@example.org"))["draft"]


def test_without_the_sdk_it_says_what_to_install(desk):
    without_sdk = "import sys; sys.modules['mcp'] = None; from desk.cli import main; main()"
    command = [sys.executable, "-c", without_sdk, "--home", desk.home.path, "mcp"]
    done = subprocess.run(command, capture_output=True, text=True, stdin=subprocess.DEVNULL)
    assert (done.returncode, done.stdout) == (1, "")
    assert "mcp extra" in done.stderr
    assert len(done.stderr.splitlines()) == 1


async def test_model_calls_count_towards_the_daily_cap_and_leave_no_text_behind(desk, monkeypatch):
    with MessagesApi() as api:
        api.attach(desk, monkeypatch, "[engine.budget]\nday_tokens = 50000\n[knowledge]\nsearch_model = false\n")
        api.script("reviewer", lambda call: message(json.dumps(approval(call)), usage=HEAVY))
        async with connect(desk) as client:
            assert "The billing answer." in (await call(client, "ask_billing", message=TWICE))["draft"]["text"]
            assert "reached its cap" in await refusal(client, "ask_billing", message=TWICE)
    spend = overview(desk.store, desk.config).spend
    assert spend.total.calls == len(api.calls)
    assert spend.total.input_tokens > HEAVY["input_tokens"]
    assert verify(desk.store).damage == []
    assert not any(b"charged twice" in path.read_bytes() for path in desk.home.path.glob("desk.db*"))


def test_a_line_of_garbage_does_not_end_it_and_ctrl_c_does(desk):
    with subprocess.Popen(desk.command("mcp"), stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0) as server:
        server.stdin.write(b'garbage\n{"jsonrpc": "2.0", "id": 1, "method": "ping"}\n')
        assert json.loads(server.stdout.readline())["result"] == {}
        server.send_signal(signal.SIGINT)
        assert server.wait(60) == -signal.SIGINT
