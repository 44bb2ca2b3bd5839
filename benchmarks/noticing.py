"""Times what noticing adds to a ticket, on a desk that gets 5,000 a day and has an incident open.

Mail is the sample company's, at 60 words and with a number that makes each one new to the model. The past is made of
its vectors with noise added. Each timed ticket is read by itself, as on a live desk.
"""

import argparse
import mailbox
import random
import time
from contextlib import closing
from datetime import datetime, timedelta
from pathlib import Path
from statistics import mean, quantiles
from tempfile import TemporaryDirectory

import numpy as np

from agents.groups import vectors
from agents.groups.noticing import Noticer
from agents.language.embeddings import Embed, load_embedder
from desk import demo
from desk.home import Home
from tickets.mail.reading.parse import parse
from tickets.models import Arrival, Escalation, Mail, Reason
from tickets.operations import incidents, intake, work
from tickets.store import Store
from tickets.store import vectors as stored
from tickets.util import clock

A_DAY = 5000
WORDS = 60


def sample_mail() -> list[Mail]:
    with closing(mailbox.mbox(demo.MAIL / "inbox.mbox")) as box:
        mails = [parse(box.get_bytes(key)).mail for key in box.iterkeys()]
    return [Mail(subject=mail.subject, text=" ".join((mail.text.split() * WORDS)[:WORDS])) for mail in mails]


def receive(home: Home, store: Store, mail: Mail, number: int, date: datetime, *, history: bool) -> None:
    own = {"sender": f"customer{number}@example.org", "date": date, "subject": f"{mail.subject} {number}"}
    intake.receive(store, home.config.desk, Arrival(mail.model_copy(update=own)), imported=True, history=history)


def fill_past(home: Home, store: Store, embed: Embed, mails: list[Mail], tickets: int) -> None:
    chance, usual = np.random.default_rng(0), [embed(vectors.opening(mail)) for mail in mails]
    stored.start_over(store, vectors.MODEL_SIZE)
    with store.transaction():
        for number in range(1, tickets + 1):
            kind, date = chance.integers(len(mails)), clock.now() - timedelta(days=(tickets - number + A_DAY) / A_DAY)
            receive(home, store, mails[kind], number, date, history=True)
            vector = vectors.pack((usual[kind] + chance.normal(0, 0.03, vectors.MODEL_SIZE)).astype(np.float32))
            store.db.execute("INSERT INTO ticket_vectors VALUES (?, ?, 1, ?)", (number, date.timestamp(), vector))
    incidents.open_new(store, range(1, 51), "sam")


def measure(past: int, timed: int) -> list[float]:
    mails, chance, times = sample_mail(), random.Random(0), []
    with TemporaryDirectory() as folder:
        home = Home(Path(folder))
        home.create("")
        embed = load_embedder(home.config.knowledge, print)
        noticer = Noticer(embed)
        with home.open() as store:
            fill_past(home, store, embed, mails, past)
            while noticer.read_due(store):
                pass
            for number in range(timed):
                date = clock.now() - timedelta(days=(A_DAY - number) / A_DAY)
                receive(home, store, chance.choice(mails), past + 1 + number, date, history=False)
                if claim := work.claim_next(store, "benchmark", "local"):
                    work.hand_in(store, claim, "ai:supervisor", None, Escalation(reason=Reason.NO_ANSWER, detail=""))
                began = time.process_time()
                while noticer.read_due(store):
                    pass
                times.append((time.process_time() - began) * 1000)
    return times


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--past", type=int, default=2 * A_DAY, help="earlier tickets; the desk compares with 10,000")
    parser.add_argument("--timed", type=int, default=500)
    arguments = parser.parse_args()
    spent = measure(arguments.past, arguments.timed)
    print(f"Noticing, in ms of CPU a ticket: mean {mean(spent):.1f}, p95 {quantiles(spent, n=20)[-1]:.1f}")
