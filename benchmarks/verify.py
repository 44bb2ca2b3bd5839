"""Times `desk audit verify` on a desk of worked tickets, against merely reading and hashing the same rows.

Every ticket goes through the real operations: a mail, the steps of two workers, a draft, an approval and the reply.
"""

import hashlib
import sys
import time
import tracemalloc
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

from desk.home import Home
from tickets import events
from tickets.audit.verify import verify
from tickets.events import Content, Event
from tickets.models import Arrival, Draft, Mail
from tickets.operations import delivery, intake, review, work
from tickets.store import Store, crosscheck

TICKETS = 4_000
TARGET = 50_000


def text(name: str, size: int) -> Content:
    return Content.of(f"{name} ".ljust(size, "x"))


def steps() -> list[Event]:
    found: list[Event] = [
        events.Gated(True, text("routing", 400), Content.of("settings " * 50, shared=True)),
        events.Planned(["billing", "technical"], 0.95, text("plan", 500)),
    ]
    for worker in ("billing", "technical"):
        passages = [text(f"{worker} passage {number}", 700) for number in range(3)]
        found += [
            events.LookedUp("procedures", text(worker, 200), []),
            events.LookedUp("help_centre", text(worker, 200), passages),
            events.LookedUp("records", text(worker, 200), [text("account", 200), text("charge", 200)]),
            events.Found(1, text(f"{worker} finding", 500)),
        ]
    return [*found, events.Reviewed(1, "approve", text("verdict", 800)), events.Checked(1, True, Content.of([]))]


def fill(home: Home, store: Store) -> None:
    settings, worked = home.config.desk, steps()
    with store.transaction():
        for number in range(1, TICKETS + 1):
            mail = Mail(sender=f"customer{number}@example.org", subject="Charged twice", text="It froze. " * 50)
            intake.receive(store, settings, Arrival(mail, raw=b"x" * 3000, source_id=str(number)))
            claim = work.claim_next(store, "benchmark", "local")
            assert claim
            for event in worked:
                store.journal.append(number, "ai:supervisor", event)
            work.hand_in(store, claim, "ai:supervisor", Draft(text="It is refunded. " * 100), None)
            outgoing = delivery.start(store, settings, review.approve(store, number, "sam").id, "benchmark")
            assert outgoing
            delivery.finish(store, settings, outgoing, "outbox")


def read_and_hash(store: Store) -> None:
    for event in crosscheck.events(store):
        hashlib.sha256(event[3]).digest()
    for content in crosscheck.contents(store):
        hashlib.sha256(content[4]).digest()


def seconds(run: Callable[[], object]) -> tuple[float, float]:
    """By the clock and by CPU time, each the best of three."""
    times = []
    for _ in range(3):
        clock, cpu = time.perf_counter(), time.process_time()
        run()
        times.append((time.perf_counter() - clock, time.process_time() - cpu))
    return min(clock for clock, _ in times), min(cpu for _, cpu in times)


def main() -> None:
    with TemporaryDirectory() as folder:
        home = Home(Path(folder) / "desk")
        home.create("")
        with home.open() as store:
            fill(home, store)
            tracemalloc.start()
            report = verify(store)
            peak = tracemalloc.get_traced_memory()[1]
            tracemalloc.stop()
            if report.damage:
                sys.exit(report.damage[0])
            (clock, cpu), (floor, _) = seconds(lambda: verify(store)), seconds(lambda: read_and_hash(store))
        size = home.database.stat().st_size
    print(f"{report.events:,} events of {TICKETS:,} tickets, {size / 1e6:.0f} MB")
    print(f"verify: {report.events / clock:,.0f} events a second (target {TARGET:,}), on two threads")
    print(f"by the CPU time of both together: {report.events / cpu:,.0f} events a second")
    print(f"that takes {clock / floor:.1f} times as long as only reading and hashing the rows")
    print(f"Python's memory at its peak: {peak / 1e3:,.0f} KB")


if __name__ == "__main__":
    main()
