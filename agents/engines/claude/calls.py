"""One model call on a ticket: within budget, journalled, and never paid for twice after a crash."""

import base64
import hashlib
import re

from agents.case.meter import Meter
from agents.engines import spend
from agents.engines.claude.api import Api
from agents.engines.claude.wire import Json, Response
from agents.settings.engine import EngineSettings
from tickets import events
from tickets.events import Content


class Caller:
    def __init__(self, api: Api, settings: EngineSettings) -> None:
        self._api = api
        self._settings = settings

    async def call(self, meter: Meter, role: str, prompt_version: str, request: Json) -> Response:
        parts = _parts(request)
        if recorded := meter.recorded_answer(parts):
            return Response.model_validate(recorded)
        with meter.calling(request["model"]):
            response = await self._api.send(request, meter.go_ahead)
        meter.record(role, self._event(request["model"], prompt_version, parts, response))
        return response

    def _event(self, model: str, prompt_version: str, parts: list[Content], response: Response) -> events.ModelCalled:
        return events.ModelCalled(
            # A chained field holds only a plain token, which a model's name on a private server need not be.
            model=re.sub(r"[^A-Za-z0-9_.:/+-]", "_", model)[-100:],
            prompt_version=prompt_version,
            request=parts,
            response=Content.of(response),
            input_tokens=response.usage.input_tokens,
            output_tokens=response.usage.output_tokens,
            cache_read_tokens=response.usage.cache_read_input_tokens,
            cache_write_tokens=response.usage.cache_creation_input_tokens,
            cost_micros=spend.cost_micros(self._settings, model, response.usage),
        )


def _parts(request: Json) -> list[Content]:
    """The request without its messages; then, for each message, its role and each of its blocks.

    Cut this finely, a prompt is stored once for the desk, and a mail or a passage once for the ticket.
    """
    parts = [Content.of({key: value for key, value in request.items() if key != "messages"}, shared=True)]
    for message in request["messages"]:
        parts += [Content.of({"role": message["role"]}, shared=True), *map(_stored, message["content"])]
    return parts


def _stored(block: Json) -> Content:
    """An attachment is in the journal already, with its message, so a request only refers to it."""
    if block["type"] not in ("image", "document"):
        return Content.of(block)
    digest = hashlib.sha256(base64.b64decode(block["source"]["data"])).hexdigest()
    source = {"type": "attachment", "media_type": block["source"]["media_type"], "sha256": digest}
    return Content.of(block | {"source": source})
