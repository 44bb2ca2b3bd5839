"""The Messages API through the SDK: one request, its retries, and every failure as a `Fault` in plain words."""

import asyncio
import os
import re
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime
from typing import Any

import anthropic
import httpx2
from pydantic import ValidationError
from tenacity import AsyncRetrying, RetryCallState, retry_if_exception, stop_after_attempt, wait_exponential_jitter

from agents.engines.claude.clients import make_client
from agents.engines.claude.wire import Json, Response
from agents.engines.protocol import Fault, Overflow, Rejected
from agents.settings.engine import EngineSettings
from tickets.util.text import count, one_line

_LONGEST_UNSTREAMED = 8192
_STREAM_PATIENCE = 5
# An error in the middle of a stream comes under the stream's own status, 200.
_STATUS_OF = {"overloaded_error": 529, "rate_limit_error": 429, "invalid_request_error": 400}
_LONGEST_WAIT = 60
_BACK_OFF = wait_exponential_jitter(multiplier=0.5, max=_LONGEST_WAIT, jitter=0.25)
# No error code names these two, so their wording is all there is to go by.
_TOO_LONG = re.compile(r"prompt is too long|context.(?:size|window|length|limit)", re.I)
_SPENT = re.compile(r"spend.limit|usage limit|credit balance", re.I)


class Api:
    def __init__(self, settings: EngineSettings, transport: httpx2.AsyncBaseTransport | None = None) -> None:
        self._settings = settings
        self._key = os.environ.get(settings.key_variable, "").strip()
        self._quiet_until = 0.0
        self._client = make_client(settings, self._key, transport)
        self._messages: Any = self._client.messages

    async def send(self, request: Json, go_ahead: Callable[[], None] = lambda: None) -> Response:
        """`go_ahead` runs before each attempt, and raises if the call is no longer wanted."""
        retrying = AsyncRetrying(
            retry=retry_if_exception(_is_worth_retrying),
            stop=stop_after_attempt(self._settings.max_attempts),
            wait=_pause,
            reraise=True,
        )
        response: Response = await retrying(self._attempt, request, go_ahead)
        return response

    async def _attempt(self, request: Json, go_ahead: Callable[[], None]) -> Response:
        # A retry-after is meant for the whole account, so every ticket's calls keep to it.
        while (wait := self._quiet_until - time.monotonic()) > 0:
            await asyncio.sleep(wait)
        go_ahead()
        if self._settings.key_variable and not (self._key and self._key.isascii() and self._key.isprintable()):
            cause = f"The variable {self._settings.api_key_env} holds no API key where the service runs."
            raise Fault(cause, lasting=True)
        try:
            if self._settings.workspace_id:
                request = request | {"workspace_id": self._settings.workspace_id}
            return await (self._streamed if request["max_tokens"] > _LONGEST_UNSTREAMED else self._whole)(request)
        except (TimeoutError, anthropic.APITimeoutError):
            cause = f"The model did not answer within {self._settings.timeout_seconds:g} s."
            raise Fault(cause, passing=True) from None
        except anthropic.APIConnectionError as error:
            cause = f"The model's server at {self._client.base_url.host} cannot be reached."
            raise Fault(cause, self._quotable(error.__cause__), passing=True) from None
        except anthropic.APIStatusError as error:
            fault = self._fault(error)
            if _is_worth_retrying(fault):
                self._quiet_until = max(self._quiet_until, time.monotonic() + fault.retry_after)
            raise fault from None
        except ValidationError:
            raise Fault("The model's server answered with something that is not a message.", passing=True) from None
        except ModuleNotFoundError as error:
            provider = self._settings.provider
            raise Fault(f"The provider {provider} needs desk installed as desk[{provider}].", lasting=True) from error
        except httpx2.TransportError as error:
            raise Fault("The model's answer broke off.", self._quotable(error), passing=True) from None
        except Fault:
            raise
        except Exception as error:
            # Each cloud's library has errors of its own for credentials that it cannot find or renew.
            if self._settings.key_variable:
                raise
            cause = f"The credentials for {self._settings.provider} cannot be used."
            raise Fault(cause, self._quotable(error), lasting=True) from None

    async def _whole(self, request: Json) -> Response:
        # The SDK's timeout is per read, which a server that trickles its answer never runs into.
        async with asyncio.timeout(self._settings.timeout_seconds):
            raw = await self._messages.with_raw_response.create(**request)
            # The SDK would hand over a proxy's HTML page, or {}, as if it were a message.
            return Response.model_validate_json(await raw.read())

    async def _streamed(self, request: Json) -> Response:
        """A long answer can take minutes. As a stream, it need only keep coming."""
        longest = _STREAM_PATIENCE * self._settings.timeout_seconds
        async with asyncio.timeout(longest), self._messages.stream(**request) as stream:
            if "message_stop" not in {event.type async for event in stream}:
                raise Fault("The model's answer broke off.", passing=True)
            return Response.model_validate((await stream.get_final_message()).to_dict(mode="json"))

    def _fault(self, error: anthropic.APIStatusError) -> Fault:
        status, said = error.status_code, self._quotable(error.api_message)
        if status == 200:
            status = _STATUS_OF.get(str(error.type), 500)
        names = f"{error.type} {error.error_code} {said}"
        if status == 402 or (status in (400, 429) and _SPENT.search(names)):
            return Fault(f"The account has reached its spend limit (HTTP {status}).", said, lasting=True)
        if status == 413 or (status == 400 and _TOO_LONG.search(names)):
            return Overflow(said)
        if status in (401, 403):
            variable = self._settings.key_variable
            whose = f"The key in {variable} was" if variable else "The cloud's credentials were"
            return Fault(f"{whose} refused (HTTP {status}).", said, lasting=True)
        if status == 404 or status < 400:
            cause = f"The server knows no such model or path (HTTP {status}): check model and base_url in desk.toml."
            return Fault(cause, said, lasting=True)
        if status not in (408, 409, 429) and status < 500:
            return Rejected(f"The model's server rejected the request (HTTP {status}).", said)
        trouble = {429: "is limiting the rate of requests", 529: "is overloaded"}.get(status, "failed")
        cause, headers = f"The model's server {trouble} (HTTP {status}).", error.response.headers
        if (wait := _retry_after(headers)) > _LONGEST_WAIT:
            cause += f" It asks for a pause of {count(round(wait), 'second')}."
        return Fault(cause, said, passing=headers.get("x-should-retry") != "false", retry_after=wait)

    def _quotable(self, words: object) -> str:
        """A server may echo the key that it refuses."""
        said = str(words or "")
        return one_line(said.replace(self._key, "[the key]") if self._key else said, 300)

    async def aclose(self) -> None:
        await self._client.close()


def _is_worth_retrying(error: BaseException) -> bool:
    return isinstance(error, Fault) and error.passing and error.retry_after <= _LONGEST_WAIT


def _pause(state: RetryCallState) -> float:
    fault = state.outcome.exception() if state.outcome else None
    return fault.retry_after if isinstance(fault, Fault) and fault.retry_after else _BACK_OFF(state)


def _retry_after(headers: Mapping[str, str]) -> float:
    """In seconds, from whichever of its three forms the server used; 0 if it gave none. At most a day."""
    readings: list[Callable[[], float]] = [
        lambda: float(headers["retry-after-ms"]) / 1000,
        lambda: float(headers["retry-after"]),
        lambda: parsedate_to_datetime(headers["retry-after"]).timestamp() - time.time(),
    ]
    for read in readings:
        with suppress(KeyError, ValueError):
            return min(max(0.0, read()), 86_400)
    return 0
