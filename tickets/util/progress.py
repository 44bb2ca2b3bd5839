"""Shows slow work: as a bar on a terminal, and as lines for whoever is told."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from tqdm import tqdm

Report = Callable[[str], None]
"""Takes a line about slow work, and an empty line when there is nothing more to say. It may raise, to stop the work."""

_SECONDS_BETWEEN_LINES = 1
_BAR = "{desc}: {percentage:3.0f}%|{bar}| {remaining} left"


@contextmanager
def progress(what: str, report: Report) -> Iterator[Callable[[float], None]]:
    """Yields a function that takes the share done so far."""
    due = 0.0
    with tqdm(desc=what, total=1, bar_format=_BAR, disable=None, leave=False) as bar:

        def advance(share: float) -> None:
            nonlocal due
            bar.update(min(share, 1) - bar.n)
            if time.monotonic() >= due:
                due = time.monotonic() + _SECONDS_BETWEEN_LINES
                report(f"{what}: {share:.0%}")

        advance(0)
        yield advance
