"""Times rules, saved queues and the inbox and priority filters on a large desk, beside one of a thousand tickets.

python -m benchmarks.organising [TICKETS [FOLDER]]; the desks are those of `benchmarks.scale`.
"""

import statistics
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.scale import build
from desk.home import Home
from desk.views import saved_queues
from desk.views.queues import Queue
from tickets.lifecycle import Status
from tickets.store import search

SEARCHES = ("from:example.org", "tag:vip", "invoice", '"charged twice" worker:billing')


def milliseconds(job: Callable[[], object]) -> float:
    """Returns the median CPU time."""
    times = []
    for _ in range(15):
        began = time.process_time()
        job()
        times.append(1000 * (time.process_time() - began))
    return statistics.median(times)


def measure(home: Home) -> dict[str, float]:
    with home.open() as store:
        (newest,) = store.tickets.with_status(Status.REVIEW, 1)
        jobs: dict[str, Callable[[], object]] = {}
        for text in SEARCHES:
            jobs[f"Rule: {text}"] = partial(search.among, store, text, [newest.id])
        for text in SEARCHES:
            jobs[f"Queue: {text}"] = partial(saved_queues.counts, store, [Queue("Saved", (), "", text)], "sam")
        for text in ("inbox:shop", "priority:urgent"):
            jobs[f"Search: {text}"] = partial(search.find, store, text, 50)
        return {name: milliseconds(job) for name, job in jobs.items()}


def main(tickets: int, folder: Path) -> None:
    small, large = (measure(build(folder, size)) for size in (1000, tickets))
    print(f"{'CPU milliseconds, median':<42}{1000:>10,}{tickets:>12,}   ratio")
    for name in small:
        print(f"{name:<42}{small[name]:>10.2f}{large[name]:>12.2f}{large[name] / small[name]:>8.2f}")


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        main(int(sys.argv[1]) if sys.argv[1:] else 1_000_000, Path(sys.argv[2] if sys.argv[2:] else scratch))
