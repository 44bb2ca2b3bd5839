"""Short ways to get a draft with an action, and to see it through."""

import asyncio
import os
import signal
from contextlib import contextmanager
from datetime import timedelta
from itertools import count

from agents.actions.executor import Executor
from desk.home import Home
from desk.service.sending import Sender
from tests.support.scripted import ScriptedEngine, finding, plan
from tickets.models import ConnectorKind, Proposal
from tickets.operations import acting, review
from tickets.store import Store, runners
from tickets.util import clock

ASK = "I was charged twice for my plan this month. Please refund the second charge."
CHARGES = "email,id,amount,currency,refunded,disputed,status\n"
VERIFIED = {
    "Authentication_Results": "mx.example.com; dkim=pass header.d=example.org; dmarc=pass header.from=example.org"
}
TRUST = '\n[supervisor]\nauthserv_id = "mx.example.com"\n'
_subjects = count()


def dial(**levels):
    return "".join(f'\n[workers.{worker}]\nautonomy = "{level}"\n' for worker, level in levels.items())


def proposal(kind="refund", target="ch_1", amount="", details=""):
    return Proposal(kind=kind, target=target, amount=amount, details=details)


def proposing(*proposals, worker="billing", text="That is sorted out.", **more):
    return ScriptedEngine(plan(worker), lambda assignment: finding(assignment, text, actions=proposals), **more)


async def drafted(desk, *proposals, headers=None, **more):
    """A new ticket, on which a worker has proposed these. Returns its id."""
    ticket_id = desk.mail(ASK, subject=f"Charge {next(_subjects)}", **headers or {})
    await desk.handle(proposing(*proposals, **more))
    return ticket_id


def approve(desk, ticket_id=1, **more):
    due = acting.to_confirm(desk.store, desk.ticket(ticket_id), desk.draft(ticket_id))
    version = desk.draft(ticket_id).version
    return review.approve(desk.store, ticket_id, "sam", version=version, amount=due and due.number, **more)


async def carry_out(home):
    """The service's acting and sending, until nothing is due."""
    with home.open() as store, runners.running(store.locks, "service") as runner:
        executor, sender = Executor(home.path, home.config, store, runner), Sender(home, store, runner)
        while sum([await executor.act_due(connector) for connector in ConnectorKind]) + await sender.deliver_due():
            pass


def states(desk, ticket_id=1):
    return [begun.state for begun in desk.store.actions.of_ticket(ticket_id)]


def later(monkeypatch, **span):
    now = clock.now
    monkeypatch.setattr(clock, "now", lambda: now() + timedelta(**span))


def carry_out_and_die(path, last_step, environment):
    """In a child process: SIGKILL at the Nth step. Each side of every commit and of every request is a step."""
    import requests

    os.environ.update(environment)
    steps, transaction, send = count(1), Store.transaction, requests.Session.send

    def step():
        if next(steps) == last_step:
            os.kill(os.getpid(), signal.SIGKILL)

    @contextmanager
    def fragile_transaction(store):
        is_outermost = not store.db.conn.in_transaction
        with transaction(store):
            yield
            if is_outermost:
                step()
        if is_outermost:
            step()

    def fragile_send(*arguments, **options):
        step()
        response = send(*arguments, **options)
        step()
        return response

    Store.transaction, requests.Session.send = fragile_transaction, fragile_send
    asyncio.run(carry_out(Home(path)))
