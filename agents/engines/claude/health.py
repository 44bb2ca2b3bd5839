"""One real call, for `desk doctor`."""

from contextlib import aclosing

from agents.case.judgements import Opinion
from agents.engines.claude.api import Api
from agents.engines.claude.dialogue import Question, request_for
from agents.engines.claude.prompts import Prompt
from agents.engines.claude.schemas import Invalid, parse
from agents.engines.claude.wire import text_block
from agents.engines.protocol import Fault
from agents.settings.engine import EngineSettings
from tickets.util.errors import DeskError


async def probe(settings: EngineSettings) -> str:
    """Asks as a ticket would, but with no customer's text and no retry. Says what answered, or raises DeskError."""
    role = settings.supervisor
    question = Question("doctor", role, Prompt("This is a test of the connection.", "doctor"), Opinion)
    messages = [{"role": "user", "content": [text_block("Say that it passed, with no problems.")]}]
    async with aclosing(Api(settings.model_copy(update={"max_attempts": 1}))) as api:
        try:
            response = await api.send(request_for(question, messages, settings.schema_in_prompt))
            parse(Opinion, response.text)
        except Fault as fault:
            raise DeskError(str(fault)) from fault
        except Invalid as wrong:
            advice = "" if settings.schema_in_prompt else " If the server ignores schemas, set schema_in_prompt = true."
            raise DeskError(f"{role.model} answered, but not in the form asked for: {wrong}.{advice}") from wrong
    return f"{role.model} answered one test call."
