"""The protocol and the guards against a real model, whose quality is not judged. See docs/contributing.md."""

import os
from contextlib import aclosing

import pytest

from agents.checks import reply
from agents.engines import spend
from agents.engines.claude.api import Api
from agents.engines.protocol import Overflow
from tests.agents.engines.claude.mails import DOUBLE_CHARGE, INVOICE

URL = os.environ.get("LLAMA_SERVER_URL")
pytestmark = pytest.mark.skipif(not URL, reason="set LLAMA_SERVER_URL to a llama-server whose key is 'dummy'")


@pytest.fixture(autouse=True)
def _own_server(desk, monkeypatch):
    monkeypatch.setenv("LLAMA_KEY", "dummy")
    desk.configure(f"""
[engine]
kind = "claude"
base_url = "{URL}"
api_key_env = "LLAMA_KEY"
schema_in_prompt = true
timeout_seconds = 900
supervisor = {{ model = "small", max_tokens = 250 }}
worker = {{ model = "small", max_tokens = 250, max_tool_rounds = 1 }}

[supervisor]
max_rounds = 2
""")


@pytest.mark.parametrize("body", [INVOICE, DOUBLE_CHARGE], ids=["one topic", "two topics"])
async def test_whatever_the_model_says_a_person_gets_a_checked_draft_or_a_reason(desk, body):
    desk.write("knowledge/invoices.md", "# Invoices\n\nDownload any invoice under Settings > Billing > Invoices.")
    desk.mail(body, subject="Invoice")
    await desk.run()
    for event in desk.events(kind="model_called"):
        print(event.actor, event.fields["response"])
    print(desk.escalation() or desk.draft())

    spent = spend.of_ticket(desk.store, 1)
    assert spent.tokens > 0 and spent.usd is None
    assert (desk.store.notices.all(), desk.events(kind="worker_failed"), desk.outbox()) == ([], [], [])
    if escalation := desk.escalation():
        assert escalation.reason != "worker_failed" and "HTTP" not in escalation.detail
    else:
        draft, conversation = desk.draft(), desk.store.messages.conversation(1)
        assert reply.grounding(draft.text, conversation, draft.evidence, draft.actions) == []


async def test_a_wrong_key_is_named(desk, monkeypatch):
    monkeypatch.setenv("LLAMA_KEY", "wrong")
    desk.mail(INVOICE)
    await desk.run()
    assert "LLAMA_KEY was refused" in desk.escalation().detail


async def test_too_long_a_prompt_is_an_overflow(desk):
    request = {"model": "small", "max_tokens": 1, "messages": [{"role": "user", "content": "word " * 50_000}]}
    async with aclosing(Api(desk.config.engine)) as api:
        with pytest.raises(Overflow):
            await api.send(request)
