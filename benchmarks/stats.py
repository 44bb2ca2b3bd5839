"""Times the overview on two desks with the same last 30 days: one has no past, the other a million tickets.

One ticket goes through the real operations. SQL then copies its rows, 300 to a day, which leaves a journal of the
right shape whose hashes mean nothing. Every draft leaves an ask open, and the window's vectors fall into 200 topics.
"""

import argparse
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from agents.groups import vectors
from desk.home import Home
from desk.stats.overview import overview
from tickets import events
from tickets.events import Content
from tickets.models import Arrival, Draft, Item, Mail
from tickets.operations import delivery, intake, review, triage, work
from tickets.store import Store

A_DAY = 300
WINDOW = 30 * A_DAY
TOPICS = 200


def one_ticket(home: Home, store: Store) -> None:
    settings, text = home.config.desk, Content.of("text")
    intake.receive(store, settings, Arrival(Mail(sender="ana@example.org", text="Where is my invoice?")))
    claim = work.claim_next(store, "benchmark", "claude")
    assert claim
    call = events.ModelCalled("model", "v1", [text] * 4, text, 2000, 300, 0, 0, 4000)
    planning = [events.Gated(True, text, text), call, events.Planned(["billing"], 0.95, text)]
    working = [events.LookedUp("help_centre", text, [text] * 3), call, events.Found(1, text)]
    for event in (*planning, *working, call, events.Reviewed(1, "approve", text), events.Checked(1, True, text)):
        work.append(store, claim, "ai:supervisor", event)
    ask = Item(summary="Where is my invoice?", quote="Where is my invoice?", worker="billing", answered=False)
    work.hand_in(store, claim, "ai:supervisor", Draft(text="It is under Settings. " * 100, checklist=[ask]), None)
    outgoing = delivery.start(store, settings, review.approve(store, 1, "sam").id, "benchmark")
    assert outgoing
    delivery.finish(store, settings, outgoing, "outbox")
    triage.close(store, 1, "sam")


def copy(store: Store, tickets: int) -> None:
    """Oldest first. Before the window only the drafts, replies and closings are copied, to save gigabytes."""
    steps = store.journal.head()[0]
    copies = f"""
        WITH RECURSIVE copies (n, ago) AS (
            SELECT 1, {tickets - 1} UNION ALL SELECT n + 1, ago - 1 FROM copies WHERE ago > 1
        )
    """
    seconds = f"(ago / {A_DAY} * 86400)"
    at = f"strftime('%Y-%m-%dT%H:%M:%fZ', json_extract(body, '$.at'), -{seconds} || ' seconds')"
    shifts = {
        "tickets": {"id": "id + n", "created_at": f"created_at - {seconds}", "last_message_id": "1 + 2 * n"},
        "events": {"seq": f"seq + {steps} * n", "ticket_id": "1 + n", "body": f"json_set(body, '$.at', {at})"},
        "messages": {
            "id": "id + 2 * n",
            "ticket_id": "1 + n",
            "seq": f"seq + {steps} * n",
            "date": f"date - {seconds}",
        },
        "drafts": {"ticket_id": "1 + n", "seq": f"seq + {steps} * n"},
        "approvals": {"id": "id + n", "ticket_id": "1 + n"},
    }
    with store.transaction():
        for table, shifted in shifts.items():
            columns = ", ".join(shifted.get(column.name, column.name) for column in store.db[table].columns)
            kept = f"ago < {WINDOW} OR kind IN ('drafted', 'sent', 'closed')" if table == "events" else "true"
            store.db.execute(
                f"INSERT INTO {table} {copies} SELECT {columns} FROM copies CROSS JOIN {table} WHERE {kept}"
            )


def add_vectors(store: Store) -> None:
    chance = np.random.default_rng(0)
    topics = chance.normal(size=(TOPICS, vectors.MODEL_SIZE))
    latest = store.db.execute("SELECT id, created_at FROM tickets ORDER BY created_at DESC LIMIT ?", (WINDOW,))
    with store.transaction():
        for ticket_id, created_at in latest.fetchall():
            vector = (chance.choice(topics) + chance.normal(size=vectors.MODEL_SIZE)).astype(np.float32)
            row = (ticket_id, created_at, vectors.pack(vector))
            store.db.execute("INSERT INTO ticket_vectors VALUES (?, ?, 1, ?)", row)


def measure(tickets: int) -> float:
    with TemporaryDirectory() as folder:
        home = Home(Path(folder))
        home.create("")
        with home.open() as store:
            one_ticket(home, store)
            copy(store, tickets)
            add_vectors(store)
            times = []
            for _ in range(3):
                began = time.process_time()
                figures = overview(store, home.config)
                times.append(time.process_time() - began)
    assert figures.opened == figures.workers[0].unedited == figures.resolution.closed == WINDOW
    assert figures.topics.groups
    assert len(figures.unanswered[0].tickets) > 1
    print(f"{tickets:>9,} tickets, {WINDOW:,} of them in the window: {min(times) * 1000:,.0f} ms of CPU")
    return min(times)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tickets", type=int, default=1_000_000, help=f"the larger desk's size, from {WINDOW:,}")
    large, small = measure(parser.parse_args().tickets), measure(WINDOW)
    print(f"Ratio: {large / small:.2f}")
