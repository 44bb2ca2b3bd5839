"""Keeps a service running while the screen is open, unless the desk has one already."""

import os
import subprocess
import sys
import time
from contextlib import suppress

from desk.home import Home
from tickets.store import runners
from tickets.util import files

_RETRY_SECONDS = 10
_GRACE_SECONDS = 0.5


class ChildService:
    def __init__(self, home: Home) -> None:
        self._home = home
        self._log = home.path / "service.log"
        self._process: subprocess.Popen[bytes] | None = None
        self._next_start = 0.0
        self.fault = ""
        """Why no service is running, if none is."""

    def tend(self) -> None:
        is_served = runners.any_alive(self._home.path / "locks", runners.SERVICE)
        may_retry = time.monotonic() >= self._next_start
        if self._process and self._process.poll() is not None:
            last_words = self._log.read_text("utf-8", "replace").strip().rpartition("\n")[2]
            self.fault = f"The service stopped, so nothing is drafted or sent. {last_words}"
            self.stop()
        elif is_served:
            # A service that fails as it starts is alive for a moment; only one that lasts ends the fault.
            self.fault = "" if may_retry else self.fault
        elif self._process is None and may_retry:
            self._start()

    def _start(self) -> None:
        self._next_start = time.monotonic() + _RETRY_SECONDS
        log = files.open_or_create(self._log, os.O_WRONLY | os.O_TRUNC)
        # -P, or a folder called `tickets` in the current directory would be imported instead of ours.
        command = [sys.executable, "-P", "-m", "desk", "--home", str(self._home.path), "run", "--until-stdin-closes"]
        self._process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=log, stderr=log, start_new_session=True)
        os.close(log)

    def stop(self) -> None:
        """Closes its standard input. It then sends what is already approved, and ends by itself."""
        if process := self._process:
            self._process = None
            with suppress(subprocess.TimeoutExpired):
                process.communicate(timeout=_GRACE_SECONDS)
