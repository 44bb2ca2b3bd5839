"""No duty of the service waits for another, and stopping it loses nothing."""

import asyncio
import threading
from contextlib import asynccontextmanager

from agents.supervisor.loop import Supervisor
from desk.service.loop import serve
from tickets import actors
from tickets.models import Escalation
from tickets.operations import review, work


@asynccontextmanager
async def serving(desk):
    service = asyncio.create_task(serve(desk.home, once=False))
    try:
        yield
    finally:
        service.cancel()
        await service


async def eventually(condition):
    async with asyncio.timeout(120):
        while not condition():
            await asyncio.sleep(0.02)


def escalated(desk, number):
    desk.mail("Odd.", sender=f"c{number}@example.org")
    claim = work.claim_next(desk.store, "test", "scripted")
    work.hand_in(desk.store, claim, actors.ai("supervisor"), None, Escalation(reason="novel", detail="Odd."))


async def test_a_reply_leaves_while_ticket_work_blocks_its_loop_and_forty_threads(desk, monkeypatch):
    blocked, free = threading.Event(), threading.Event()

    async def block(*_):
        for _ in range(40):
            asyncio.get_running_loop().run_in_executor(None, free.wait)
        blocked.set()
        free.wait()

    monkeypatch.setattr(Supervisor, "handle", block)
    drafted = desk.drafted()
    desk.mail("A slow one.", sender="ben@example.org")
    async with serving(desk):
        try:
            await eventually(blocked.is_set)
            review.approve(desk.store, drafted, "sam")
            await eventually(desk.outbox)
        finally:
            free.set()

    assert (desk.ticket(1).status, desk.ticket(2).status) == ("waiting", "new")


async def test_alerts_that_were_due_at_a_stop_are_raised_after_it_and_none_twice(desk, tmp_path):
    log = tmp_path / "alerts"
    desk.configure(f"""on_escalation = ["sh", "-c", 'echo $DESK_TICKET:$DESK_REASON >> {log}; sleep 0.2']""")
    async with serving(desk):
        await eventually(lambda: desk.store.meta.get("alerted_through"))
        for number in range(5):
            escalated(desk, number)
        await eventually(log.exists)
    await desk.run()

    # Five like mails may also raise an alert for an incident.
    alerts = [alert for alert in log.read_text().split() if not alert.endswith(":incident")]
    assert alerts == [f"{number}:novel" for number in range(1, 6)]
