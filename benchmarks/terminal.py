"""The real `desk` command in a pseudo-terminal, timed from a key going in to the words coming out."""

import fcntl
import os
import pty
import select
import struct
import subprocess
import termios
import time
from typing import Self

_PATIENCE_SECONDS = 60


class Terminal:
    def __init__(self, command: list[str], width: int, height: int) -> None:
        self._ours, theirs = pty.openpty()
        fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("HHHH", height, width, 0, 0))
        environment = os.environ | {"TERM": "xterm-256color", "COLUMNS": str(width), "LINES": str(height)}
        self.started = time.perf_counter()
        self._process = subprocess.Popen(command, stdin=theirs, stdout=theirs, stderr=theirs, env=environment)
        os.close(theirs)

    def wait_for(self, words: str, since: float) -> float:
        """Milliseconds from `since` until the words are written."""
        written = b""
        while words.encode() not in written:
            if time.perf_counter() - since > _PATIENCE_SECONDS:
                raise TimeoutError(f"{words!r} never reached the screen.")
            if select.select([self._ours], [], [], 1)[0]:
                written += os.read(self._ours, 2**16)
        return 1000 * (time.perf_counter() - since)

    def pause(self, seconds: float) -> None:
        end = time.perf_counter() + seconds
        while (left := end - time.perf_counter()) > 0:
            if select.select([self._ours], [], [], left)[0]:
                os.read(self._ours, 2**16)

    def press(self, keys: str, until: str = "") -> float:
        """Waits a moment first, as a fast operator would."""
        self.pause(0.15)
        pressed = time.perf_counter()
        os.write(self._ours, keys.encode())
        return self.wait_for(until, pressed)

    def megabytes(self) -> float:
        return int(subprocess.check_output(["ps", "-o", "rss=", "-p", str(self._process.pid)])) / 1024

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._process.kill()
        self._process.wait()
        os.close(self._ours)
