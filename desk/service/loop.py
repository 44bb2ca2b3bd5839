"""`desk run`: all of the desk's slow work, as a list of duties."""

import asyncio
import logging
from concurrent.futures import ThreadPoolExecutor
from contextlib import AsyncExitStack, closing, suppress
from datetime import datetime, timedelta
from functools import partial

from agents.actions.executor import Executor
from agents.settings.supervisor import Autonomy
from agents.supervisor import policy
from agents.workers import read_workers
from desk.home import Home
from desk.service import inbox_banners
from desk.service.acknowledging import Acknowledger
from desk.service.alerts import Alerter
from desk.service.background import MOST_THREADS
from desk.service.drafting import Drafter
from desk.service.fetching import Fetcher
from desk.service.mending import Mender
from desk.service.noticing import IncidentWatch
from desk.service.sending import Sender
from desk.service.sent_folder import SentFiler
from desk.service.side_duties import Duty, SideDuties
from desk.service.suggesting import SuggestionKeeper
from tickets import actors
from tickets.models import ApprovalState, ConnectorKind
from tickets.operations import pausing, triage, work
from tickets.store import Store, runners
from tickets.util import clock

log = logging.getLogger(__name__)

_IDLE_SECONDS = 0.2
_LINGER = timedelta(minutes=2)


async def serve(home: Home, *, once: bool) -> None:
    """Runs until nothing is due, or until cancelled. Either way no ticket is left `working`."""
    with home.open() as store:
        # The dial may have been turned down since these were queued.
        dials = policy.within_teams(home.config.workers, read_workers(home.path / "workers").workers.values())
        pausing.recall(store, actors.DESK, lambda ticket: policy.level(ticket.workers, dials) is not Autonomy.ACT_ALONE)
        async with AsyncExitStack() as stack:
            stack.callback(work.release_abandoned, store)
            runner = stack.enter_context(runners.running(store.locks, runners.SERVICE))
            inboxes = home.config.desk.inboxes
            inbox_banners.clear_removed(store, home.config)
            fetchers = [Fetcher(home, inbox) for inbox in inboxes]
            stack.push_async_callback(_close_together, fetchers)
            drafter = await stack.enter_async_context(Drafter(home, runner))
            mender = Mender(store, lambda: drafter.supervisor)
            watch = stack.enter_context(closing(IncidentWatch(home, lambda: drafter.resources)))
            executor = Executor(home.path, home.config, store, runner)
            suggester = SuggestionKeeper(home, store, lambda: drafter.resources, once=once)
            side = SideDuties(store)
            # In the order that a ticket passes through them.
            duties: list[Duty] = [
                partial(_keep_time, store),
                *(
                    side.guarded(f"Fetching the {inbox} inbox", fetcher.fetch_due)
                    for inbox, fetcher in zip(inboxes, fetchers, strict=True)
                ),
                drafter.draft_due,
                side.guarded("Checking files", mender.check_files),
                side.guarded("Checking connectors", mender.check_connectors),
                side.guarded("Noticing incidents", watch.notice_due),
                side.guarded("Suggesting answers", suggester.suggest_due),
                *(partial(executor.act_due, connector) for connector in ConnectorKind),
                *(
                    side.guarded(f"Acknowledging the {inbox} inbox", Acknowledger(home, store, inbox).acknowledge_due)
                    for inbox in inboxes
                ),
                *(Sender(home, store, runner, inbox).deliver_due for inbox in inboxes),
                *(
                    side.guarded(f"Filing the {inbox} inbox's sent mail", SentFiler(home, store, inbox).file_due)
                    for inbox in inboxes
                ),
                side.guarded("Alerting", Alerter(home, store, runner).alert_due),
                _NoticeLog(store).write,
            ]
            with suppress(asyncio.CancelledError):
                await (_until_idle(duties) if once else _for_ever(duties))
            if once and (fault := drafter.fault or side.first_fault):
                raise fault


async def _close_together(fetchers: list[Fetcher]) -> None:
    """Each may wait for a server that does not answer, and those waits must not add up."""
    await asyncio.gather(*(fetcher.aclose() for fetcher in fetchers))


async def _until_idle(duties: list[Duty]) -> None:
    while sum([await duty() for duty in duties]):
        pass


async def _for_ever(duties: list[Duty]) -> None:
    """Each duty has a loop of its own, so that a slow one holds up no other."""
    asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(MOST_THREADS, "duty"))

    async def repeat(duty: Duty) -> None:
        while True:
            await asyncio.sleep(0 if await duty() else _IDLE_SECONDS)

    loops = [asyncio.create_task(repeat(duty)) for duty in duties]
    try:
        # Not `gather`, which would cancel each loop a second time, in the middle of its tidying up.
        failed, _ = await asyncio.wait(loops, return_when=asyncio.FIRST_EXCEPTION)
        failed.pop().result()
    finally:
        for loop in loops:
            loop.cancel()
        await asyncio.wait(loops)


async def _keep_time(store: Store) -> int:
    work.release_abandoned(store)
    triage.fire_timers(store, clock.now())
    return 0


class _NoticeLog:
    """With no screen to show a banner, each new fault is logged once."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._logged: set[str] = set()

    async def write(self) -> int:
        faults = {notice.text for notice in self._store.notices.all() if notice.is_fault}
        for fault in faults - self._logged:
            log.error(fault)
        self._logged = faults
        return 0


async def approvals_carried_out(home: Home) -> None:
    """Returns once nothing approved is still on its way out, or about to be. It gives up after a while."""
    deadline = clock.now() + _LINGER + timedelta(seconds=home.config.desk.undo_seconds)
    with home.open() as store:
        while clock.now() < deadline and _is_sending(store, deadline):
            await asyncio.sleep(_IDLE_SECONDS)


def _is_sending(store: Store, deadline: datetime) -> bool:
    with store.snapshot():
        waits_for_a_person = {task.ticket_id for task in store.actions.tasks()}
        held = [a for a in store.approvals.in_state(ApprovalState.HELD) if a.ticket_id not in waits_for_a_person]
        return bool(held or store.approvals.due(deadline) or store.approvals.in_state(ApprovalState.STARTED))
