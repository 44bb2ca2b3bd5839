"""Waits for the browser's redirect at the end of a sign-in: on a local port, or pasted into the terminal."""

import os
import select
import sys
import threading
import time
from collections.abc import Callable
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from queue import SimpleQueue
from typing import Self
from urllib.parse import parse_qsl

from tickets.util.errors import DeskError

_PATIENCE_MINUTES = 10
_POLL_SECONDS = 0.1


def _query(address: str) -> dict[str, str]:
    return dict(parse_qsl(address.strip().partition("?")[2].partition("#")[0]))


class Listener:
    """Over SSH the browser is on another machine and cannot reach the port, so its address is pasted instead."""

    def __init__(self) -> None:
        self._visits: SimpleQueue[str] = SimpleQueue()
        visits = self._visits

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self) -> None:
                self.send_response(HTTPStatus.OK)
                self.send_header("Content-Type", "text/plain")
                self.end_headers()
                self.wfile.write(b"You can close this page and go back to the terminal.")
                visits.put(self.path)

            def log_message(self, *_: object) -> None:
                """Logs nothing: the address holds the code."""

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.port = self._server.server_port

    def __enter__(self) -> Self:
        threading.Thread(target=self._server.serve_forever, args=[_POLL_SECONDS], daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self._server.shutdown()
        self._server.server_close()

    def wait(self, state: str, say: Callable[[str], None]) -> dict[str, str]:
        """Returns the query of the redirect that carries this `state`. Any other is not the answer to our request."""
        deadline = time.monotonic() + _PATIENCE_MINUTES * 60
        keyboard = [sys.stdin.fileno()]
        while time.monotonic() < deadline:
            if select.select(keyboard, [], [], _POLL_SECONDS)[0]:
                pasted = os.read(keyboard[0], 65536).decode(errors="replace")
                if not pasted:
                    keyboard = []
                elif _query(pasted).get("state") == state:
                    return _query(pasted)
                elif pasted.strip():
                    say("That is not where this sign-in ended. Paste the whole address, from http to its end.")
            while not self._visits.empty():
                if (answer := _query(self._visits.get())).get("state") == state:
                    return answer
        raise DeskError(f"Nobody signed in within {_PATIENCE_MINUTES} minutes; run `desk login` again.")
