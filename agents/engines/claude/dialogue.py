"""One judgement by one role: calls the model until it answers validly, with a bound on every way of not doing so."""

import json
from collections import Counter
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Generic

from agents.case.meter import Meter
from agents.engines.claude.calls import Caller
from agents.engines.claude.prompts import Prompt
from agents.engines.claude.schemas import Invalid, M, parse, schema_of
from agents.engines.claude.wire import Json, Response, text_block
from agents.engines.protocol import Fault, Overflow
from agents.settings.engine import RoleSettings
from tickets.util.text import count, one_line

_MOST_PAUSES = 3
_MOST_STRICT_TOOLS = 20
_MOST_LOOK_UPS_A_ROUND = 6
_QUERY = {
    "type": "object",
    "properties": {"query": {"type": "string"}},
    "required": ["query"],
    "additionalProperties": False,
}


@dataclass(frozen=True)
class LookUps:
    descriptions: Mapping[str, str]
    """By the tool's name."""
    run: Callable[[str, str], Awaitable[list[str]]]
    """From a tool's name and a query to fenced results."""
    max_rounds: int


@dataclass(frozen=True)
class Question(Generic[M]):
    role: str
    settings: RoleSettings
    prompt: Prompt
    output: type[M]
    faults: Callable[[M], list[str]] = lambda _: []
    """What is wrong with an answer that fits the schema."""
    look_ups: LookUps | None = None


@dataclass
class Dialogue(Generic[M]):
    caller: Caller
    meter: Meter
    question: Question[M]
    schema_in_prompt: bool
    _messages: list[Json] = field(default_factory=list)
    _times: Counter[str] = field(default_factory=Counter)

    async def hold(self, brief: Sequence[Json]) -> M:
        """Raises Fault. The history only ever grows, because the API binds thinking blocks to all before them."""
        self._say("user", list(brief))
        while True:
            request = request_for(self.question, self._messages, self.schema_in_prompt)
            request["max_tokens"] *= 1 + self._times["cut off"]
            response = await self.caller.call(self.meter, self.question.role, self.question.prompt.version, request)
            if response.stop_reason != "end_turn":
                await self._carry_on(response)
                continue
            try:
                return self._validated(response.text)
            except Invalid as wrong:
                self._allow("repair", 1, f"The model's answer was still unusable after one repair: {wrong}.")
                self._say("assistant", _returnable(response, tool_calls=False))
                self._say("user", [text_block(f"That cannot be used: {wrong}. Give the whole JSON object again.")])

    def _validated(self, text: str) -> M:
        answer = parse(self.question.output, text)
        if faults := self.question.faults(answer):
            raise Invalid(one_line("; ".join(faults), 600))
        return answer

    async def _carry_on(self, response: Response) -> None:
        """Readies the next request, or raises. A response that is not passed on is discarded, tool calls and all."""
        match response.stop_reason:
            case "tool_use" if response.tool_calls:
                await self._use_tools(response)
            case "pause_turn":
                self._allow("pause", _MOST_PAUSES, "The model kept pausing its turn, and never finished.")
                self._say("assistant", _returnable(response, tool_calls=False))
            case "max_tokens":
                limit = count(2 * self.question.settings.max_tokens, "token")
                self._allow("cut off", 1, f"The model's answer was cut off, even at {limit}; raise max_tokens.")
            case "schema_enforcement_failed":
                self._allow("repair", 1, "The model could not keep to the schema, even when asked again.")
            case "model_context_window_exceeded":
                raise Overflow
            case "refusal":
                details = response.stop_details or {}
                said = " ".join(str(details[key]) for key in ("category", "explanation") if details.get(key))
                raise Fault("The model refused to work on this ticket.", one_line(said, 300))
            case other:
                raise Fault(f"The model stopped without an answer (stop reason {one_line(other, 40)}).")

    async def _use_tools(self, response: Response) -> None:
        rounds = self.question.look_ups.max_rounds if self.question.look_ups else 0
        # One round more than the cap, in which the model is only told that it must answer now.
        self._allow("tools", rounds + 1, f"The model would not stop calling tools after {count(rounds, 'round')}.")
        allowed = _MOST_LOOK_UPS_A_ROUND if self._times["tools"] <= rounds else 0
        results = [await self._result(call, number < allowed) for number, call in enumerate(response.tool_calls)]
        self._say("assistant", _returnable(response, tool_calls=True))
        self._say("user", results)

    async def _result(self, call: Json, is_allowed: bool) -> Json:
        look_ups, result = self.question.look_ups, {"type": "tool_result", "tool_use_id": call["id"]}
        match call:
            case _ if not (is_allowed and look_ups):
                refusal = "No more look-ups are allowed. Answer with what you have."
            case {"name": name} if name not in look_ups.descriptions:
                refusal = f"Your only tools are {', '.join(look_ups.descriptions)}."
            case {"name": name, "input": {"query": str(query)}}:
                found = await look_ups.run(name, query)
                return result | {"content": "\n".join(found) or "Nothing was found."}
            case _:
                refusal = "This tool takes one string, called query."
        return result | {"content": refusal, "is_error": True}

    def _allow(self, what: str, most: int, otherwise: str) -> None:
        self._times[what] += 1
        if self._times[what] > most:
            raise Fault(otherwise)

    def _say(self, role: str, blocks: list[Json]) -> None:
        if blocks:
            self._messages.append({"role": role, "content": blocks})


def request_for(question: Question[M], messages: list[Json], schema_in_prompt: bool) -> Json:
    settings, look_ups = question.settings, question.look_ups
    system, schema = question.prompt.text, schema_of(question.output)
    output: Json = {"effort": settings.effort} if settings.effort else {}
    if schema_in_prompt:
        system += f"\n\nAnswer with one JSON object and nothing else. Its JSON Schema: {json.dumps(schema)}"
    else:
        output["format"] = {"type": "json_schema", "schema": schema}
    tools: list[Json] = []
    for name, description in (look_ups.descriptions if look_ups else {}).items():
        # The API refuses more strict tools than this. Every call's input is checked here all the same.
        strict = {"strict": True} if len(tools) < _MOST_STRICT_TOOLS else {}
        tools.append({"name": name, "description": description, "input_schema": _QUERY, **strict})
    request = {
        "model": settings.model,
        "max_tokens": settings.max_tokens,
        # Tools and system prompt are the same for every ticket, so the cached prefix ends here.
        "system": [text_block(system) | {"cache_control": {"type": "ephemeral"}}],
        "tools": tools,
        "output_config": output,
        "messages": list(messages),
    }
    return {key: value for key, value in request.items() if value}


def _returnable(response: Response, *, tool_calls: bool) -> list[Json]:
    """The API refuses a blank text block, and a tool call that no result follows."""
    blocks = (block for block in response.content if block["type"] != "text" or block["text"].strip())
    return [block for block in blocks if tool_calls or block["type"] != "tool_use"]
