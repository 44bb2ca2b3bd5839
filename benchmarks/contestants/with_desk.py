"""This desk: the real loop, router, search and checks, with the journal on disk."""

import asyncio
import time
from pathlib import Path

from agents.case.resources import Resources
from agents.engines.choose import make_engine
from agents.language.encoder import Encoder
from agents.supervisor.loop import Supervisor
from benchmarks.contestants.stopwatch import read_job, time_tickets
from desk.home import Home
from tickets.operations import work


def timed(function, spent):
    def run(*arguments):
        start = time.thread_time()
        try:
            return function(*arguments)
        finally:
            spent.append(time.thread_time() - start)

    return run


async def main(job):
    embedding = []
    for name in ("run", "run_tokens", "tokens"):
        setattr(Encoder, name, timed(getattr(Encoder, name), embedding))
    home = Home(Path(job["home"]))
    resources = Resources(home.path, home.config)
    supervisor = Supervisor(make_engine(home.config, resources), resources, home.config)
    with home.open() as store:

        async def handle(_):
            claim = work.claim_next(store, "benchmark", "claude")
            await supervisor.handle(store, claim)
            ticket = store.tickets.get(claim.ticket_id)
            assert ticket.status == "review", store.tickets.escalation(ticket)

        await time_tickets(handle, job["tickets"], lambda: sum(embedding))


asyncio.run(main(read_job()))
