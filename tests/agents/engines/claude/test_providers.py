"""Each provider's own client, with a dummy key, against the fake on loopback."""

import json
from contextlib import aclosing

import pytest
from pydantic import ValidationError

from agents.case.judgements import Finding
from agents.engines import spend
from agents.engines.claude.api import Api
from agents.engines.claude.dialogue import LookUps, Question, request_for
from agents.engines.claude.health import probe
from agents.engines.claude.prompts import Prompt
from agents.engines.claude.wire import text_block
from agents.engines.protocol import Usage
from agents.settings.engine import EngineSettings
from tests.agents.engines.claude.mails import DOUBLE_CHARGE
from tests.support.messages_api import KEY, error, message, stream, tool_use
from tickets.util.errors import DeskError

LONG = "[engine.worker]\nmax_tokens = 30000"


@pytest.mark.parametrize(
    ("settings", "path"),
    [
        ('provider = "bedrock"\nregion = "eu-west-1"', "/model/{}/invoke"),
        (
            'provider = "vertex"\nregion = "eu"\nproject = "acme"',
            "/projects/acme/locations/eu/publishers/anthropic/models/{}:rawPredict",
        ),
        ('provider = "foundry"', "/v1/messages"),
    ],
)
async def test_a_cloud_serves_a_whole_ticket(desk, api, monkeypatch, settings, path):
    seen, answer = [], api.answer

    def as_the_cloud(asked, headers, body):
        model = next(
            name for name in ("claude-sonnet-5-6", "claude-haiku-5-5") if name in f"{asked}{body.get('model')}"
        )
        seen.append((asked == path.format(model), any(KEY in value for value in headers.values())))
        body = {name: value for name, value in body.items() if name != "anthropic_version"} | {"model": model}
        return answer("/v1/messages", {"authorization": f"Bearer {KEY}", "anthropic-version": "any"}, body)

    api.answer = as_the_cloud
    api.attach(desk, monkeypatch, settings)
    desk.mail(DOUBLE_CHARGE)
    await desk.run()
    assert (desk.ticket().status, seen) == ("review", [(True, True)] * 5)


def test_a_cloud_is_never_given_the_anthropic_key_by_default():
    assert EngineSettings(provider="bedrock", region="eu-west-1").key_variable == ""
    with pytest.raises(ValidationError, match="foundry needs api_key_env"):
        EngineSettings(provider="foundry", base_url="http://127.0.0.1:1")


async def test_the_workspace_goes_with_every_request(desk, api, monkeypatch):
    api.attach(desk, monkeypatch, f'workspace_id = "wrkspc_1"\n{LONG}')
    await probe(desk.config.engine)
    assert [call.headers["anthropic-workspace-id"] for call in api.calls] == ["wrkspc_1"] * 4


async def test_a_long_answer_is_streamed_and_a_broken_stream_is_asked_for_again(desk, api, monkeypatch):
    api.attach(desk, monkeypatch, LONG)
    overloaded = stream(error(529, "overloaded_error").body)
    api.script("billing", overloaded, message(tool_use("records", "charges"), stop="tool_use"))
    api.script("technical", stream())
    desk.mail(DOUBLE_CHARGE)
    await desk.run()
    assert desk.draft().text == "The billing answer. The technical answer."
    assert {call.role for call in api.calls if call.body.get("stream")} == {"billing", "technical", "checker"}


async def test_more_than_twenty_tools_are_not_all_strict(desk, api):
    tools = LookUps({f"tool_{number}": "Reads." for number in range(25)}, None, 1)
    question = Question("worker", desk.config.engine.worker, Prompt("Work.", "1"), Finding, look_ups=tools)
    async with aclosing(Api(desk.config.engine)) as client:
        await client.send(request_for(question, [{"role": "user", "content": [text_block("Go.")]}], False))
    assert (len(api.calls[0].body["tools"]), json.dumps(api.calls[0].body).count('"strict"')) == (25, 20)


@pytest.mark.parametrize(
    "setting", ['model = "claude-haiku-55"', 'model = "claude-haiku-4-5-20251001"\neffort = "low"']
)
async def test_doctor_finds_what_is_wrong_with_the_workers_model(desk, api, monkeypatch, setting):
    api.attach(desk, monkeypatch, f"[engine.worker]\n{setting}")
    with pytest.raises(DeskError, match="The worker's model, claude-haiku-"):
        await probe(desk.config.engine)
    api.rejected.clear()


@pytest.mark.parametrize("model", ["eu.anthropic.claude-haiku-4-5-20251001-v1:0", "claude-haiku-4-5@20251001"])
def test_a_clouds_name_for_a_model_has_its_price(model):
    assert spend.cost_micros(EngineSettings(), model, Usage(input_tokens=10, output_tokens=10)) == 60


async def test_a_dollar_cap_binds_a_claude_model_whose_price_is_unknown(desk, api, monkeypatch):
    api._hosted = False
    api.attach(desk, monkeypatch, 'supervisor.model = "claude-opus-9"\nbudget.ticket_usd = 0.005')
    desk.mail(DOUBLE_CHARGE)
    await desk.run()
    assert (desk.ticket().reason, len(api.calls)) == ("budget", 1)
