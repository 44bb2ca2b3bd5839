import asyncio
import json
import socket
import time
from contextlib import aclosing
from datetime import timedelta
from email.utils import formatdate

import pytest

from agents.engines import outage, spend
from agents.engines.claude import api as client
from agents.engines.claude.briefs import SHORTENED
from agents.engines.claude.engine import ClaudeEngine
from agents.engines.claude.health import probe
from agents.engines.claude.wire import text_block
from agents.engines.protocol import Fault, Usage
from agents.settings.engine import EngineSettings
from tests.agents.engines.claude.mails import DOUBLE_CHARGE, roles
from tests.support.messages_api import KEY, KEY_ENV, MessagesApi, Raw, error, message, plan, tool_use
from tickets.operations import review
from tickets.store import Store
from tickets.util import clock
from tickets.util.errors import DeskError

HELLO = {"model": "claude-sonnet-5-6", "max_tokens": 10, "messages": [{"role": "user", "content": [text_block("Hi")]}]}
SCHEMA = {"type": "object", "properties": {"passed": {"type": "boolean"}}, "additionalProperties": False}
HELLO["output_config"] = {"format": {"type": "json_schema", "schema": SCHEMA}}
ONE_AT_A_TIME = "[supervisor]\nconcurrency = 1"
PLANNED = json.dumps(plan("billing", "technical"))


@pytest.fixture(autouse=True)
def _no_back_off(monkeypatch):
    monkeypatch.setattr(client, "_BACK_OFF", lambda _: 0)


async def send(desk, request=HELLO, **changes):
    async with aclosing(client.Api(desk.config.engine.model_copy(update=changes))) as api:
        return await api.send(request)


def banner(desk):
    return next((notice for notice in desk.store.notices.all() if notice.key == outage.NOTICE), None)


@pytest.mark.parametrize(
    ("answer", "requests", "cause"),
    [
        (error(500), 4, r"failed \(HTTP 500\)"),
        (error(529, "overloaded_error"), 4, "overloaded"),
        (error(429, "rate_limit_error"), 4, "limiting the rate"),
        (error(408), 4, "HTTP 408"),
        (Raw(502, b"<html>Bad gateway</html>"), 4, "HTTP 502"),
        (Raw(200, b"<html>Sign in to the Wi-Fi</html>"), 4, "not a message"),
        (Raw(200, {}), 4, "not a message"),
        (message({"type": "text"}), 4, "not a message"),
        (error(500, x_should_retry="false"), 1, "HTTP 500"),
        (error(429, "rate_limit_error", retry_after=3600), 1, "pause of 3,600 seconds"),
        (error(429, "rate_limit_error", code="enforced_spend_limit_reached"), 1, "spend limit"),
        (error(429, "rate_limit_error", code="contract_spend_limit_reached"), 1, "spend limit"),
        (error(400, "invalid_request_error", "You have reached your API usage limits."), 1, "spend limit"),
        (error(402, "billing_error"), 1, "spend limit"),
        (error(400, "invalid_request_error", "Bad field."), 1, "rejected the request .* Bad field."),
        (error(400, "exceed_context_size_error"), 1, "context window"),
        (error(403, "permission_error"), 1, f"key in {KEY_ENV} was refused"),
        (error(404, "not_found_error"), 1, "no such model"),
        (Raw(307, b"", {"location": "/elsewhere"}), 1, "base_url"),
    ],
)
async def test_each_failure_has_a_plain_cause_and_only_passing_ones_are_retried(desk, api, answer, requests, cause):
    api.down = answer
    with pytest.raises(Fault, match=cause):
        await send(desk)
    assert len(api.calls) == requests


async def test_a_timeout_and_a_closed_port_are_faults(desk, api):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        url = f"http://127.0.0.1:{silent.getsockname()[1]}"
        with pytest.raises(Fault, match=r"within 0\.01 s"):
            await send(desk, base_url=url, timeout_seconds=0.01)
    with socket.socket() as unlistening:
        unlistening.bind(("127.0.0.1", 0))
        with pytest.raises(Fault, match="cannot be reached"):
            await send(desk, base_url=f"http://127.0.0.1:{unlistening.getsockname()[1]}")


@pytest.mark.parametrize("header", ["retry_after", "retry_after_ms", "date"])
async def test_retry_after_is_honoured(desk, api, monkeypatch, header):
    slept, sleep, monotonic = [], asyncio.sleep, time.monotonic

    async def pretend(seconds):
        slept.append(seconds)
        await sleep(0)

    monkeypatch.setattr(asyncio, "sleep", pretend)
    monkeypatch.setattr(client, "time", type("Clock", (), {"monotonic": lambda: monotonic() + sum(slept), "time": int}))
    forms = {"retry_after": 40, "retry_after_ms": 40_000, "date": formatdate(40, usegmt=True)}
    api.script("checker", error(429, **{header.replace("date", "retry_after"): forms[header]}))
    assert (await send(desk)).stop_reason == "end_turn"
    assert (sum(slept), len(api.calls)) == (40, 2)


@pytest.mark.parametrize(
    "first",
    [
        error(529),
        message("I would rather chat."),
        message(),
        message(PLANNED[:40], stop="max_tokens"),
        message(tool_use("records", "x"), stop="schema_enforcement_failed"),
        message("One moment.", stop="pause_turn"),
        message(tool_use("records", "x"), stop="tool_use"),
        plan("billing", "plumbing"),
        plan("billing", confidence=7),
    ],
)
async def test_one_bad_answer_is_recovered_from(desk, api, first):
    api.script("planner", first)
    desk.mail(DOUBLE_CHARGE)
    await desk.run()
    assert (desk.ticket().status, len(api.of("planner")), banner(desk)) == ("review", 2, None)


@pytest.mark.parametrize(
    ("answer", "calls", "cause"),
    [
        (message("I would rather chat."), 2, "after one repair: it is not one JSON object"),
        (plan("plumbing"), 2, "no worker called plumbing"),
        (message(PLANNED, stop="max_tokens"), 2, "cut off, even at 16,384 tokens"),
        (message(PLANNED, stop="schema_enforcement_failed"), 2, "keep to the schema"),
        (message(PLANNED, stop="model_context_window_exceeded"), 2, "context window"),
        (message(PLANNED, stop="pause_turn"), 4, "kept pausing"),
        (message(PLANNED, stop="refusal", stop_details={"category": "cyber"}), 1, "refused to work on this ticket"),
        (message(PLANNED, stop="stop_sequence"), 1, "stop_sequence"),
        (message(PLANNED, stop="something_new"), 1, "something_new"),
    ],
)
async def test_a_lasting_bad_answer_ends_in_model_error_and_is_paid_for(desk, api, answer, calls, cause):
    api.defaults["planner"] = answer
    desk.mail(DOUBLE_CHARGE)
    await desk.run()
    assert desk.escalation().reason == "model_error" and cause in desk.escalation().detail
    assert (len(api.calls), spend.of_ticket(desk.store, 1).calls, banner(desk)) == (calls, calls, None)


async def test_a_repair_says_what_was_wrong(desk, api):
    invented = {"ask": 9, "answered": True, "text": "Yes.", "evidence": ["article:made-up"]}
    unlock = {"kind": "unlock", "target": "", "amount": "", "details": ""}
    api.script("billing", {"answers": [invented], "actions": [unlock]})
    desk.mail(DOUBLE_CHARGE)
    await desk.run()
    repair = api.of("billing")[1].body["messages"][-1]["content"][0]["text"]
    assert all(fault in repair for fault in ("called article:made-up", "no action called unlock", "the asks [1]"))
    assert desk.ticket().status == "review"


async def test_an_overflow_is_asked_again_with_less(desk, api):
    api.script("billing", error(400, "invalid_request_error", "prompt is too long: 201000 tokens > 200000 maximum"))
    desk.mail(f"{DOUBLE_CHARGE}\n" + "The page shows the same error and my card was charged again.\n" * 100)
    await desk.run()
    first, second = api.of("billing")
    assert len(second.text) < 0.7 * len(first.text)
    assert SHORTENED in desk.draft().warnings


async def test_in_an_outage_the_desk_backs_off_and_one_command_retries(desk, api, monkeypatch):
    api.attach(desk, monkeypatch, ONE_AT_A_TIME)
    api.down = error(503, text="Cannot serve: my card was charged twice")
    for number in range(6):
        desk.mail(DOUBLE_CHARGE, sender=f"c{number}@example.org")
    await desk.run()
    assert (len(api.calls), outage.held(desk.store)) == (8, [1, 2, 3, 4, 5, 6])
    assert "backing off" in desk.escalation(6).detail and "HTTP 503" in desk.escalation(6).detail
    assert banner(desk).is_fault and "HTTP 503" in banner(desk).text and "card" not in banner(desk).text

    review.take_over(desk.store, 5, "sam")
    review.edit(desk.store, 6, "sam", "My own reply.")
    api.down = None
    assert desk.cli("retry").stdout.startswith("4 tickets went back")
    await desk.run()
    assert [desk.ticket(number).status for number in range(1, 7)] == ["review"] * 4 + ["escalated"] * 2
    assert (banner(desk), desk.draft(6).text) == (None, "My own reply.")


async def test_a_request_that_is_rejected_for_ticket_after_ticket_is_an_outage(desk, api, monkeypatch):
    api.attach(desk, monkeypatch, ONE_AT_A_TIME)
    api.down = error(400, text="This model does not support the effort parameter.")
    for number in range(5):
        desk.mail(DOUBLE_CHARGE, sender=f"c{number}@example.org")
    await desk.run()
    assert (len(api.calls), outage.held(desk.store)) == (3, [1, 2, 3, 4, 5])
    assert "HTTP 400" in banner(desk).text


async def test_one_tickets_failures_hold_up_no_other(desk, api, monkeypatch):
    api.attach(desk, monkeypatch, ONE_AT_A_TIME)
    api.script("planner", *[error(500)] * 4)
    desk.mail(DOUBLE_CHARGE)
    desk.mail(DOUBLE_CHARGE, sender="bob@example.org")
    await desk.run()
    assert (desk.escalation(1).reason, desk.ticket(2).status) == ("model_error", "review")
    assert not banner(desk).is_fault and "desk retry" in banner(desk).text


async def test_the_desk_backs_off_when_only_the_workers_model_is_down(desk, api, monkeypatch):
    api.attach(desk, monkeypatch, ONE_AT_A_TIME)
    api.defaults["worker"] = error(529)
    for number in range(4):
        desk.mail(DOUBLE_CHARGE, sender=f"c{number}@example.org")
    await desk.run()
    assert (len(api.of("planner")), outage.held(desk.store), banner(desk).is_fault) == (2, [1, 2, 3, 4], True)


@pytest.mark.parametrize("ended_by", ["a person", "time"])
async def test_a_running_service_asks_again_when_the_pause_ends(desk, api, monkeypatch, ended_by):
    engine = ClaudeEngine(desk.config, desk.home.path)
    api.script("planner", error(402))
    desk.mail(DOUBLE_CHARGE)
    await desk.handle(engine)
    if ended_by == "a person":
        outage.retry_held(desk.store, "sam")
    else:
        monkeypatch.setattr(outage, "time", type("Clock", (), {"monotonic": lambda: time.monotonic() + 31}))
        review.retry(desk.store, 1)
    await desk.handle(engine)
    await engine.close()
    assert (desk.ticket().status, banner(desk)) == ("review", None)


async def test_a_refused_key_stops_the_desk_at_once_and_is_written_nowhere(desk, api, monkeypatch, caplog):
    api.attach(desk, monkeypatch, ONE_AT_A_TIME)
    monkeypatch.setenv(KEY_ENV, "a-wrong-secret")
    desk.mail(DOUBLE_CHARGE)
    desk.mail(DOUBLE_CHARGE, sender="bob@example.org")
    await desk.run()
    assert len(api.calls) == 1 and "HTTP 401" in desk.escalation(2).detail and "HTTP 401" in caplog.text
    written = b"".join(path.read_bytes() for path in desk.home.path.glob("desk.db*")) + caplog.text.encode()
    assert b"[the key]" in written and b"a-wrong-secret" not in written


async def test_nothing_is_taken_from_the_environment_but_the_named_key(desk, api, monkeypatch):
    for name in ("API_KEY", "AUTH_TOKEN", "PROFILE", "ORGANIZATION_ID"):
        monkeypatch.setenv(f"ANTHROPIC_{name}", "planted")
    monkeypatch.setenv("ANTHROPIC_CUSTOM_HEADERS", "Authorization: Bearer planted\nX-Team: planted")
    monkeypatch.setenv("ANTHROPIC_BASE_URL", f"{api.url}/planted")
    # Through a proxy the path would be a whole URL, which the server does not know.
    monkeypatch.setenv("http_proxy", api.url)
    monkeypatch.setenv("no_proxy", "")
    await send(desk)
    assert api.calls[0].headers["authorization"] == f"Bearer {KEY}" and "planted" not in str(api.calls[0].headers)

    monkeypatch.delenv(KEY_ENV)
    desk.mail(DOUBLE_CHARGE)
    await desk.run()
    assert len(api.calls) == 1 and f"{KEY_ENV} holds no API key" in desk.escalation().detail


@pytest.mark.parametrize("line", ['api_key_env = "sk-secret"', 'base_url = "http://me:secret@127.0.0.1"'])
def test_a_secret_in_the_settings_is_refused_and_not_repeated(desk, line):
    desk.configure(f"[engine]\n{line}")
    with pytest.raises(DeskError, match="line 4") as refusal:
        _ = desk.config
    assert "secret" not in str(refusal.value).partition("line 4")[2]


@pytest.mark.parametrize("cap", ["ticket_usd = 0.0001", "ticket_tokens = 100", "day_usd = 0.0001", "day_tokens = 100"])
async def test_a_cap_escalates_as_budget(desk, api, monkeypatch, cap):
    api.attach(desk, monkeypatch, f"[engine.budget]\n{cap}\n{ONE_AT_A_TIME}")
    desk.mail(DOUBLE_CHARGE)
    desk.mail(DOUBLE_CHARGE, sender="bob@example.org")
    await desk.run()
    assert all(desk.escalation(n).reason == "budget" and cap in desk.escalation(n).detail for n in (1, 2))
    calls = len(api.calls)
    assert calls == (2 if cap.startswith("ticket") else 1)

    outage.retry_held(desk.store, "sam")
    if cap.startswith("day"):
        await desk.run()
        assert len(api.calls) == calls
        outage.retry_held(desk.store, "sam")
        tomorrow = clock.now() + timedelta(days=1)
        monkeypatch.setattr(clock, "now", lambda: tomorrow)
    await desk.run()
    assert len(api.calls) == 2 * calls


async def test_a_call_whose_ticket_was_taken_over_still_counts_for_the_day(desk, api):
    def take_over(call):
        with Store(desk.home.database) as store:
            review.take_over(store, 1, "sam")
        return message(PLANNED, usage={"input_tokens": 1000, "output_tokens": 100})

    api.script("planner", take_over)
    desk.mail(DOUBLE_CHARGE)
    await desk.run()
    assert (roles(api), desk.events()[-1].kind) == (["planner"], "escalated")
    assert str(spend.of_today(desk.store)) == "1 model call, 1,100 tokens, $0.0030"
    assert spend.of_ticket(desk.store, 1).calls == 0


def test_cost_follows_the_price_list():
    settings = EngineSettings(prices={"mine": {"input": 1, "output": 2}})
    usage = Usage(input_tokens=1000, output_tokens=100, cache_read_input_tokens=2000, cache_creation_input_tokens=400)
    assert spend.cost_micros(settings, "claude-sonnet-5-6", usage) == 2000 + 1000 + 400 + 1000
    assert spend.cost_micros(settings, "mine", usage) == 1000 + 200 + 200 + 500
    assert spend.cost_micros(settings, "claude-haiku-5-5", Usage(input_tokens=100_000)) == 10_000
    assert spend.cost_micros(settings, "claude-haiku-5-5", Usage(input_tokens=200_000)) == 100_000
    assert spend.likely(settings, ["Hi"] * 10).usd == pytest.approx(10 * spend.likely(settings, ["Hi"]).usd)


async def test_an_unknown_price_shows_as_unknown(desk, monkeypatch):
    with MessagesApi(hosted=False) as api:
        api.attach(desk, monkeypatch, '[engine.worker]\nmodel = "my model@home"')
        desk.mail(DOUBLE_CHARGE)
        await desk.run()
    spent = spend.of_ticket(desk.store, 1)
    assert (spent.calls, spent.usd) == (5, None) and str(spent).endswith("tokens, cost unknown")
    assert spend.likely(desk.config.engine, ["Hi"]).usd is None


async def test_the_probe_makes_a_call_for_each_role(desk, api):
    api.script("checker", error(529), message("All is well!"))
    for cause in ("overloaded", "set schema_in_prompt"):
        with pytest.raises(DeskError, match=cause):
            await probe(desk.config.engine)
    assert (await probe(desk.config.engine), len(api.calls)) == (
        "claude-sonnet-5-6 and claude-haiku-5-5 answered a test call for each of the four roles.",
        12,
    )


@pytest.mark.parametrize(
    "change",
    [
        {"extra_body": {"temperature": 0}},
        {"tool_choice": {"type": "any"}},
        {"messages": [*HELLO["messages"], {"role": "assistant", "content": "{"}]},
        {"messages": [{"role": "assistant", "content": [{"type": "thinking", "signature": "x"}]}, *HELLO["messages"]]},
        {"messages": [{"role": "user", "content": [{"type": "tool_result", "tool_use_id": "toolu_1"}]}]},
        {"output_config": {"format": {"schema": SCHEMA | {"additionalProperties": True}}}},
        {"output_config": {"format": {"schema": SCHEMA | {"oneOf": []}}}},
    ],
)
async def test_the_fake_rejects_what_the_hosted_api_is_documented_to(desk, api, change):
    with pytest.raises(Fault, match="HTTP 400"):
        await send(desk, HELLO | change)
    api.rejected.pop()
