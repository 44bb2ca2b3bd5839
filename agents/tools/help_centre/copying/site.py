"""Fetches from one web site, politely and within limits."""

import time
from dataclasses import dataclass
from functools import cached_property
from importlib.metadata import version
from urllib.parse import urljoin, urlsplit
from urllib.robotparser import RobotFileParser

import httpx2
from tenacity import RetryCallState, retry, retry_if_exception_type, stop_after_attempt

from tickets.util.errors import DeskError
from tickets.util.text import decode

LARGEST = 50_000_000
"""In bytes. It is the most that a sitemap may hold."""
_PAUSE_SECONDS = 0.1
_SECONDS_TO_ANSWER = 20
_LONGEST_SECONDS = 120
"""For one answer to arrive, and for a wait that the site asks for."""
_MOST_REDIRECTS = 5
_AGENT = "desk"


class Unavailable(DeskError):
    """The site did not give what was asked for."""


class Refused(Unavailable):
    """It said no, so asking again would not help."""


class Gone(Refused):
    """It has no such page."""


class _Busy(Unavailable):
    def __init__(self, message: str, seconds: int | None) -> None:
        super().__init__(message)
        self.seconds = seconds


@dataclass(frozen=True)
class Download:
    url: str
    """Where it was found, after any redirects."""
    data: bytes
    media_type: str
    charset: str

    @cached_property
    def text(self) -> str:
        return decode(self.data, self.charset)

    @property
    def is_html(self) -> bool:
        return "html" in self.media_type or self.text.lstrip()[:14].lower().startswith(("<!doctype html", "<html"))


def _seconds_to_wait(attempt: RetryCallState) -> float:
    error = attempt.outcome.exception() if attempt.outcome else None
    asked = error.seconds if isinstance(error, _Busy) else None
    return attempt.attempt_number * 5 * _PAUSE_SECONDS if asked is None else asked


def _host(url: str) -> tuple[str, int | None]:
    parts = urlsplit(url)
    return (parts.hostname or "").removeprefix("www."), parts.port


class Site:
    """Asks for one thing at a time, and never of another host, whatever a link or a redirect says."""

    def __init__(self, url: str, token: str = "") -> None:
        self._url = url
        self._token = token
        self._pause = _PAUSE_SECONDS
        self._client = httpx2.Client(headers={"User-Agent": f"{_AGENT}/{version('desk')}"}, timeout=_SECONDS_TO_ANSWER)

    def close(self) -> None:
        self._client.close()

    def holds(self, url: str) -> bool:
        try:
            return urlsplit(url).scheme in ("http", "https") and _host(url) == _host(self._url)
        except ValueError:
            return False

    @cached_property
    def robots(self) -> RobotFileParser:
        robots = RobotFileParser()
        try:
            robots.parse(self.get(urljoin(self._url, "/robots.txt")).text.splitlines())
        except Refused:
            robots.parse([])
        self._pause = min(max(float(robots.crawl_delay(_AGENT) or 0), self._pause), _LONGEST_SECONDS)
        return robots

    def allows(self, url: str) -> bool:
        return self.robots.can_fetch(_AGENT, url)

    def get(self, url: str) -> Download:
        first = url
        for _ in range(_MOST_REDIRECTS + 1):
            if not self.holds(url):
                raise Refused(f"{first} leads to another site, {url}.")
            answer = self._ask(url)
            if isinstance(answer, Download):
                return answer
            url = answer
        raise Refused(f"{first} redirects without end.")

    @retry(retry=retry_if_exception_type(_Busy), stop=stop_after_attempt(3), wait=_seconds_to_wait, reraise=True)
    def _ask(self, url: str) -> Download | str:
        """Returns what is there, or the address that it redirects to."""
        time.sleep(self._pause)
        headers = {}
        if self._token and urlsplit(url)[:2] == urlsplit(self._url)[:2]:
            headers = {"Authorization": f"Bearer {self._token}", "Intercom-Version": "2.16"}
        try:
            with self._client.stream("GET", url, headers=headers) as response:
                if response.next_request:
                    return str(response.next_request.url)
                _check_status(url, response)
                media_type = response.headers.get("Content-Type", "").partition(";")[0].lower()
                return Download(url, _body(url, response), media_type, response.charset_encoding or "utf-8")
        except (httpx2.HTTPError, httpx2.InvalidURL, UnicodeError) as error:
            raise Unavailable(f"{url} could not be fetched: {str(error).rstrip('.') or 'no answer'}.") from error


def _check_status(url: str, response: httpx2.Response) -> None:
    message = f"{url} answered {response.status_code} {response.reason_phrase}."
    if response.status_code in (404, 410):
        raise Gone(message)
    if response.status_code == 429 or response.is_server_error:
        asked = response.headers.get("Retry-After", "")
        seconds = int(asked) if asked.isdecimal() else None
        raise Unavailable(message) if (seconds or 0) > _LONGEST_SECONDS else _Busy(message, seconds)
    if response.status_code != 200:
        raise Refused(message)


def _body(url: str, response: httpx2.Response) -> bytes:
    deadline = time.monotonic() + _LONGEST_SECONDS
    data = bytearray()
    for chunk in response.iter_bytes():
        data += chunk
        if len(data) > LARGEST:
            raise Refused(f"{url} is larger than {LARGEST // 1_000_000} MB.")
        if time.monotonic() > deadline:
            raise Unavailable(f"{url} took more than {_LONGEST_SECONDS} seconds to arrive.")
    return bytes(data)
