"""Checks on the database, and on the tickets in it."""

import shutil
import stat
from collections.abc import Iterator, Sequence
from datetime import timedelta
from pathlib import Path

from agents.engines import outage
from desk.doctor.findings import Note
from desk.home import Home
from tickets.audit.verify import verify
from tickets.lifecycle import Status
from tickets.models import ApprovalState
from tickets.store import SQLITE_VERSION, Store, runners
from tickets.util import clock
from tickets.util.errors import DeskError
from tickets.util.text import count

MOST_EVENTS_VERIFIED = 200_000
_LEAST_FREE_MB = 100
_WAL_BUG_FIXED = (3, 51, 3)
_GRACE = timedelta(minutes=1)


def database(home: Home) -> str:
    with home.open() as store:
        tickets = sum(store.tickets.counts().values())
    free = shutil.disk_usage(home.path).free // 10**6
    if free < _LEAST_FREE_MB:
        raise DeskError(f"The disk that holds {home.database} has only {free} MB left; free some space.")
    version = ".".join(map(str, SQLITE_VERSION))
    facts = f"{count(tickets, 'ticket')}, {home.database.stat().st_size / 10**6:,.1f} MB, SQLite {version}."
    if SQLITE_VERSION < _WAL_BUG_FIXED:
        return Note(f"{facts} Two writers can damage a database before 3.51.3: let no other program write to it.")
    return facts


def permissions(home: Home) -> str:
    folder = home.path.stat()
    if folder.st_mode & stat.S_IXOTH:
        close = f"run `chmod o-rwx {home.path}`"
        if exposed := next(_open_to_all(home), None):
            raise DeskError(f"Every user of this machine can read or change {exposed}; {close}.")
        if not folder.st_mode & stat.S_IWGRP:
            return Note(f"Other users can enter the folder, though not read its tickets or records; {close}.")
    if not folder.st_mode & stat.S_IWGRP:
        return "Only its owner can change the desk."
    for path in (*home.path.glob("desk.db*"), *home.path.glob("locks"), *home.path.glob("locks/write"), home.outbox):
        if path.exists() and (path.stat().st_gid != folder.st_gid or path.stat().st_mode & 0o060 != 0o060):
            mend = f"chgrp -R {folder.st_gid} {path}; chmod -R g+rwX {path}"
            raise DeskError(f"The folder is shared with a group, which cannot write {path}; run `{mend}`.")
    return "The desk is shared with its group."


def _open_to_all(home: Home) -> Iterator[Path]:
    """What others can reach, given that they can enter the folder."""
    yield from (path for path in (home.path, *home.path.iterdir()) if path.exists() and _others_may(path, stat.S_IWOTH))
    private = list(home.path.glob("desk.db*"))
    for folder in (home.outbox, home.path / "records"):
        if folder.is_dir() and _others_may(folder, stat.S_IXOTH):
            private += folder.iterdir()
    yield from (path for path in private if _others_may(path, stat.S_IROTH))


def _others_may(path: Path, permission: int) -> bool:
    return bool(path.stat().st_mode & permission)


def journal(store: Store) -> str:
    if (events := store.journal.head()[0]) > MOST_EVENTS_VERIFIED:
        return Note(f"Not checked, as {count(events, 'event')} take a while: run `desk audit verify`.")
    report = verify(store)
    if report.damage:
        raise DeskError(f"{report.damage[0]} See `desk audit verify`, and restore from a backup.")
    return f"{count(report.events, 'event')}, all intact."


def is_served(locks: Path) -> bool:
    return runners.any_alive(locks, runners.SERVICE)


def service(store: Store) -> str:
    if is_served(store.locks):
        return "Running."
    waiting = store.tickets.counts()[Status.NEW]
    backlog = f", and has {count(waiting, 'new ticket')} to work on" if waiting else ""
    return Note(f"Not running{backlog}: open `desk`, or start `desk run`.")


def tickets(store: Store) -> str:
    faults = []
    with store.snapshot():
        if stranded := _stranded(store):
            faults.append(f"Left half done with no service to go on: {_listed(stranded)}; start `desk run`.")
        if held := outage.held(store):
            faults.append(f"Held by a model's fault or a budget: {_listed(held)}; mend that, then `desk retry`.")
        tasks = sorted({task.ticket_id for task in store.actions.tasks()})
    if faults:
        raise DeskError(" ".join(faults))
    return Note(f"Waiting for a person to tick off a task: {_listed(tasks)}.") if tasks else "None held or stranded."


def _stranded(store: Store) -> list[int]:
    """A running service takes up a dead one's work within a second, so with one there is none."""
    if is_served(store.locks):
        return []
    started = store.approvals.in_state(ApprovalState.STARTED)
    half_sent = [approval for approval in started if not runners.is_alive(store.locks, approval.runner)]
    long_ago = clock.now() - _GRACE
    stranded = {ticket.id for ticket in store.tickets.with_status(Status.WORKING)}
    stranded |= {approval.ticket_id for approval in (*half_sent, *store.approvals.due(long_ago))}
    return sorted(stranded | {action.ticket_id for action in store.actions.to_check(long_ago)})


def _listed(ticket_ids: Sequence[int]) -> str:
    more = f" and {len(ticket_ids) - 5:,} more" if len(ticket_ids) > 5 else ""
    return ", ".join(f"#{number}" for number in ticket_ids[:5]) + more


def notices(store: Store) -> str:
    standing = store.notices.all()
    if faults := [notice.text for notice in standing if notice.is_fault]:
        raise DeskError(" ".join(faults))
    return Note(" ".join(notice.text for notice in standing)) if standing else "None."
