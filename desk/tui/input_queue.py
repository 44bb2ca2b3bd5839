"""Hands keys, pastes and clicks to the app one at a time, each once the one before has had its whole effect.

Textual forwards a key to whatever has the focus as soon as it arrives. Bindings, workers and new screens take effect
later, so the second key of a burst would meet the ticket and the mode that the first was about to leave. Here an event
waits until the messages are handled, the screen is laid out, and every worker has ended or is waiting for an answer.
That holds for any verb or dialog, so long as its slow work runs in a Textual worker, as every verb does.
"""

import asyncio
import time
from collections import deque
from collections.abc import Awaitable, Callable, Iterable
from typing import TypeVar

from textual import events
from textual._xterm_parser import XTermParser
from textual.app import App
from textual.message_pump import MessagePump
from textual.screen import Screen
from textual.widgets import Input, TextArea
from textual.worker import Worker, get_current_worker

from desk.tui.widgets.workers import BACKGROUND

T = TypeVar("T")


_AMBIGUOUS_ESCAPE = "alt+escape"
_SAME_BURST_SECONDS = 0.25
_WORKER_POLL_SECONDS = 0.002
_CLOSED_POLL_SECONDS = 0.02
_CURSOR_KEYS = ("backspace", "delete", "left", "right")


class EscapeAwareParser(XTermParser):
    """Reports an Esc that arrives together with the next key, which a terminal also sends for Alt and that key.

    Textual would drop the Esc, so that Esc and Enter in one packet would confirm the dialog that they cancel.
    """

    def _sequence_to_key_events(self, sequence: str, alt: bool = False) -> Iterable[events.Key]:
        if alt or sequence == "\x1b":
            return [events.Key(_AMBIGUOUS_ESCAPE, None)]
        return super()._sequence_to_key_events(sequence)


class InputQueue:
    def __init__(
        self, app: App[None], deliver: Callable[[events.Event], Awaitable[None]], refuse: Callable[[str], None]
    ) -> None:
        self._app, self._deliver, self._refuse = app, deliver, refuse
        self._waiting: deque[events.Event] = deque()
        self._task: asyncio.Task[None] | None = None
        self._asking: dict[Worker[object], object] = {}
        """The screen whose answer each worker is waiting for."""
        self._ignore_until = 0.0
        self._is_typing = False
        self.typed_at = 0.0
        """When the event being handled came from the terminal."""

    def put(self, event: events.Event) -> None:
        if event.time < self._ignore_until:
            return
        self._waiting.append(event)
        if self._task is None or self._task.done():
            self._task = asyncio.create_task(self._deliver_all())

    def discard(self) -> int:
        """Drops what was typed ahead, as it was meant for a screen that never came. Returns how many keys that was."""
        keys = sum(isinstance(event, (events.Key, events.Paste)) for event in self._waiting)
        self._waiting.clear()
        self._ignore_until = time.monotonic()
        return keys

    async def ask(self, screen: Screen[T]) -> T:
        """Returns the screen's answer. Input flows while the calling worker waits for it."""
        worker = get_current_worker()
        self._asking[worker] = screen
        try:
            return await self._app.push_screen_wait(screen)
        finally:
            del self._asking[worker]

    async def drain(self) -> None:
        """Returns when all input so far has had its effect."""
        while self._task and not self._task.done():
            await self._task
        await self._settle()

    async def _deliver_all(self) -> None:
        try:
            while self._waiting and self._app.is_running:
                await self._deliver_next()
        except Exception as error:
            # Textual ends the app for an error in a message handler, but would never hear of one in this task.
            self._app.call_next(_raise, error)

    async def _deliver_next(self) -> None:
        event = self._waiting[0]
        if not isinstance(event, events.MouseMove):
            # Typing on in a field changes no mode, so it need not wait for the search or the saving that it starts.
            is_typing_on = self._is_typing and self._edits_text(event)
            await (self._handle_messages() if is_typing_on else self._settle())
            self._is_typing = self._edits_text(event)
        if not (self._waiting and self._waiting[0] is event and self._app.is_running):
            return
        self._waiting.popleft()
        self.typed_at = event.time
        if isinstance(event, events.Key) and event.key == _AMBIGUOUS_ESCAPE:
            self._refuse("Esc came together with the next key, as Alt does, so neither was used.")
            self._ignore_until = max(self._ignore_until, event.time + _SAME_BURST_SECONDS)
        else:
            await self._deliver(event)

    def _edits_text(self, event: events.Event) -> bool:
        is_text = isinstance(event, events.Key) and (event.is_printable or event.key in _CURSOR_KEYS)
        return is_text and isinstance(self._app.focused, (Input, TextArea))

    async def _settle(self) -> None:
        while self._app.is_running:
            screen = self._app.screen
            await self._handle_messages()
            while self._is_working():
                await asyncio.sleep(_WORKER_POLL_SECONDS)
            await _reach(screen, screen.call_after_refresh)
            await self._handle_messages()
            if screen is self._app.screen and not self._is_working():
                return

    def _is_working(self) -> bool:
        for worker in self._app.workers:
            if worker.group == BACKGROUND:
                continue
            if not worker.is_finished and self._asking.get(worker) not in self._app.screen_stack:
                return True
        return False

    async def _handle_messages(self) -> None:
        """Waits for each node that a key passes through, and for any other that has messages, until none has."""
        while self._app.is_running:
            path, busy = self._path_of_keys(), self._nodes_with_messages()
            for node in [*busy, *path]:
                await _reach(node, node.call_later)
            if not busy and not self._nodes_with_messages() and path == self._path_of_keys():
                return

    def _path_of_keys(self) -> list[MessagePump]:
        return [*(self._app.focused or self._app.screen).ancestors_with_self]

    def _nodes_with_messages(self) -> list[MessagePump]:
        nodes: list[MessagePump] = [self._app]
        for screen in self._app.screen_stack:
            nodes += screen.walk_children(with_self=True)
        return [node for node in nodes if node.is_running and node.message_queue_size]


async def _reach(node: MessagePump, schedule: Callable[[Callable[[], None]], bool]) -> None:
    """Waits until the node has run a callback scheduled now, or has closed."""
    reached: asyncio.Future[None] = asyncio.get_running_loop().create_future()
    if not schedule(lambda: reached.set_result(None)):
        return
    while node.is_running and not reached.done():
        await asyncio.wait([reached], timeout=_CLOSED_POLL_SECONDS)


def _raise(error: Exception) -> None:
    raise error
