"""One real call for each role, for `desk doctor`."""

from contextlib import aclosing
from typing import Any

from agents.case.judgements import Finding, Opinion, Plan, Verdict
from agents.engines.claude.api import Api
from agents.engines.claude.dialogue import LookUps, Question, request_for
from agents.engines.claude.prompts import Prompt
from agents.engines.claude.schemas import Invalid, parse
from agents.engines.claude.wire import text_block
from agents.engines.protocol import Fault
from agents.settings.engine import EngineSettings
from tickets.util.errors import DeskError

_PROMPT = Prompt("This is a test of the connection.", "doctor")
_TASK = "Give the shortest answer that fits the schema. Use no tool."


async def probe(settings: EngineSettings) -> str:
    """Returns what answered, or raises DeskError.

    Each request has its role's model, effort, length, schema and tools, but no customer's text, and is not retried.
    """

    async def nothing(tool: str, query: str) -> list[str]:
        return []

    tools = LookUps({"help_centre": "Searches the help centre."}, nothing, 1)
    questions: list[Question[Any]] = [
        Question("planner", settings.supervisor, _PROMPT, Plan),
        Question(
            "worker", settings.worker, _PROMPT, Finding, look_ups=tools if settings.worker.max_tool_rounds else None
        ),
        Question("reviewer", settings.supervisor, _PROMPT, Verdict),
        Question("checker", settings.worker, _PROMPT, Opinion),
    ]
    async with aclosing(Api(settings.model_copy(update={"max_attempts": 1}))) as api:
        for question in questions:
            await _try(api, settings, question)
    models = " and ".join(dict.fromkeys(question.settings.model for question in questions))
    return f"{models} answered a test call for each of the four roles."


async def _try(api: Api, settings: EngineSettings, question: Question[Any]) -> None:
    whose = f"The {question.role}'s model, {question.settings.model}"
    messages = [{"role": "user", "content": [text_block(_TASK)]}]
    try:
        response = await api.send(request_for(question, messages, settings.schema_in_prompt))
        if not response.tool_calls:
            parse(question.output, response.text)
    except Fault as fault:
        raise DeskError(f"{whose}: {fault}") from fault
    except Invalid as wrong:
        advice = "" if settings.schema_in_prompt else " If the server ignores schemas, set schema_in_prompt = true."
        raise DeskError(f"{whose}, answered, but not in the form asked for: {wrong}.{advice}") from wrong
