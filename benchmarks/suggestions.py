"""What a ticket's suggestions cost beside a large history.

python -m benchmarks.suggestions [PAST_TICKETS]

A few hundred past tickets are really indexed. Their rows are then repeated, with noise, under further imported replies:
a search reads as much as it would of a real history, and the benchmark need not embed for an hour.
"""

import random
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from agents.case.resources import Resources
from agents.suggestions.suggester import Suggester
from desk.demo import COMPANY
from desk.home import Home
from tickets.models import Arrival, Direction, Mail
from tickets.operations import intake
from tickets.store import Store, past_replies
from tickets.store.past_replies import Row

EXAMPLES = Path(__file__).parent.parent / "training/examples/technical.txt"
REALLY_INDEXED, ASKED = 320, 30


def import_history(home: Home, store: Store, lines: list[str], numbers: range) -> None:
    chance = random.Random(numbers.start)
    with store.transaction():
        for number in numbers:
            customer, thread = f"c{number}@example.org", str(number)
            question = Mail(sender=customer, subject=chance.choice(lines)[:50], text=" ".join(chance.sample(lines, 3)))
            reply = Mail(direction=Direction.OUT, to=[customer], text=" ".join(chance.sample(lines, 3)))
            for mail in (question, reply):
                intake.receive(store, home.config.desk, Arrival(mail, thread=thread), imported=True, history=True)


def repeat_rows(store: Store) -> None:
    query = "SELECT question_vector, reply_vector, question_terms, reply_terms FROM past_replies WHERE position"
    real, noise = store.db.execute(query).fetchall(), np.random.default_rng(0)
    past_replies.enqueue(store)
    rows = []
    for message_id in past_replies.unread(store, past_replies.MOST):
        question, *rest = real[message_id % len(real)]
        blurred = np.frombuffer(question, np.int8) // 8 * 7 + noise.integers(-8, 9, len(question), np.int8)
        rows.append(Row(blurred.tobytes(), *rest, message_id))
    past_replies.save(store, rows, [])


def milliseconds_a_ticket(home: Home, store: Store, suggester: Suggester, questions: list[str]) -> float:
    for question in questions:
        intake.receive(store, home.config.desk, Arrival(Mail(sender="new@example.org", text=question)))
    tickets = store.tickets.of_customer("new@example.org", len(questions))
    suggester.find(store, tickets.pop())  # Loads the history.
    began = time.process_time()
    for ticket in tickets:
        suggester.find(store, ticket)
    return 1000 * (time.process_time() - began) / len(tickets)


def main(size: int) -> None:
    lines, chance = EXAMPLES.read_text().splitlines(), random.Random(1)
    with tempfile.TemporaryDirectory() as folder:
        home = Home(Path(folder) / "desk")
        home.create("")
        for article in (COMPANY / "knowledge").glob("*.md"):
            (home.path / "knowledge" / article.name).write_bytes(article.read_bytes())
        resources = Resources(home.path, home.config)
        resources.refresh()
        suggester = Suggester(resources.help_centre, resources.embed, home.config.desk)
        with home.open() as store:

            def cost() -> float:
                questions = [" ".join(chance.sample(lines, 4)) for _ in range(ASKED)]
                return milliseconds_a_ticket(home, store, suggester, questions)

            import_history(home, store, lines, range(REALLY_INDEXED))
            began = time.process_time()
            while suggester.index_replies(store):
                pass
            indexing = 1000 * (time.process_time() - began) / REALLY_INDEXED
            small = cost()
            import_history(home, store, lines, range(REALLY_INDEXED, size))
            repeat_rows(store)
            large = cost()
    print("CPU time")
    print(f"indexing a past ticket                {indexing:6.0f} ms")
    print(f"suggestions beside {REALLY_INDEXED:>7,} past tickets {small:4.0f} ms")
    print(f"suggestions beside {size:>7,} past tickets {large:4.0f} ms   ({large / small:.1f} times)")


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 100_000)
