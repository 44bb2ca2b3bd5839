"""The process is killed at each write in turn. Whatever it was doing, a restart loses nothing and repeats nothing."""

import itertools
import json
import random
import shutil
import subprocess
from collections import Counter

import pytest

from desk.home import Home
from tests.support import audit, outage
from tests.support.desk import Desk, eml
from tests.support.killer import KILLED, Killer
from tests.support.mail import SECRET, smtp_server
from tests.support.messages_api import KEY, KEY_ENV, MessagesApi
from tickets.audit.replay import whole_request
from tickets.audit.verify import verify
from tickets.operations import incidents

QUICK = "[knowledge]\nsearch_model = false\n"
TWO_MATTERS = "The checkout page crashed with an error, and now I have been charged twice."


@pytest.fixture(scope="module")
def killer(tmp_path_factory):
    killer = Killer({KEY_ENV: KEY, "MAIL_SECRET": SECRET, "HOME": str(tmp_path_factory.mktemp("home"))})
    yield killer
    killer.close()


def one_side_of_each_write():
    """For a command with many writes. The seed chooses between just before and just after."""
    rng = random.Random(8)
    return (2 * write + rng.randrange(2) for write in itertools.count())


def crashes(killer, desk, *arguments, at_least, moments=None):
    """Yields a fresh copy of the desk for each moment, just after the command was killed there."""
    desk.store.db.execute("PRAGMA wal_checkpoint(TRUNCATE)")
    for moment in moments or itertools.count():
        home = Home(desk.home.path.with_name(f"moment-{moment}"))
        # Not in this process: closing any descriptor of a database drops the locks that SQLite holds on it.
        subprocess.run(["cp", "-a", desk.home.path, home.path], check=True)
        code = killer.run(home, *arguments, at=moment)
        if code != KILLED:
            assert (code, moment >= at_least) == (0, True), moment
            shutil.rmtree(home.path)
            return
        with home.open() as store:
            assert verify(store).damage == []
            yield Desk(home, store)
            assert verify(store).damage == []
        shutil.rmtree(home.path)


def statuses(desk):
    return {status: number for status, number in desk.store.tickets.counts().items() if number}


def test_import(killer, desk, tmp_path):
    rows, mail = tmp_path / "rows.jsonl", tmp_path / "one.eml"
    rows.write_text(
        "".join(json.dumps({"id": n, "from": "a@example.org", "body": f"Row {n}"}) + "\n" for n in range(250))
    )
    mail.write_bytes(eml("A mail."))
    for crashed in crashes(killer, desk, "import", rows, mail, at_least=2):
        assert killer.run(crashed.home, "import", rows, mail) == 0
        assert (statuses(crashed), crashed.store.journal.head()[0]) == ({"new": 251}, 251)


def test_working(killer, desk):
    def requests(desk):
        return [whole_request(entry.fields["request"]) for entry in desk.events(kind="model_called")]

    with MessagesApi() as api:
        desk.configure(QUICK + api.settings())
        desk.mail(TWO_MATTERS)
        reused = 0
        for crashed in crashes(killer, desk, "run", "--once", at_least=20, moments=one_side_of_each_write()):
            finished = requests(crashed)
            api.calls.clear()
            assert killer.run(crashed.home, "run", "--once") == 0
            assert not [call for call in api.calls if call.body in finished]
            assert statuses(crashed) == {"review": 1}
            assert crashed.draft().version == 1
            assert max(Counter(map(json.dumps, requests(crashed))).values()) == 1
            reused += bool(finished and api.calls)
    assert reused, "some crash must fall between two calls"


def test_approving_and_sending(killer, desk):
    desk.configure(QUICK)
    desk.drafted()
    for crashed in crashes(killer, desk, "approve", 1, at_least=8):
        if crashed.ticket().status == "review":
            assert crashed.outbox() == []
            assert killer.run(crashed.home, "approve", 1) == 0
        assert killer.run(crashed.home, "run", "--once") == 0
        assert statuses(crashed) == {"waiting": 1}
        (sent,) = crashed.outbox()
        assert [entry.fields["raw"] for entry in crashed.events(kind="message_added")[1:]] == [sent.read_bytes()]


def test_sending_by_smtp(killer, desk, tmp_path):
    """Where the desk cannot know whether the server took the mail, it asks a person and never sends again."""
    with smtp_server(tmp_path) as server:
        desk.configure(QUICK + server.settings())
        audit.approve(desk, desk.drafted())
        endings = set()
        for crashed in crashes(killer, desk, "run", "--once", at_least=4):
            assert killer.run(crashed.home, "run", "--once") == 0
            endings.add((crashed.ticket().status, crashed.ticket().reason, len(server.received)))
            server.received.clear()
    assert endings == {("waiting", None, 1), ("escalated", "outcome_unknown", 0), ("escalated", "outcome_unknown", 1)}


def test_answering_an_incident(killer, desk):
    desk.configure(QUICK)
    reports = [outage.report(desk, number) for number in range(2)]
    outage.escalate_all(desk)
    incidents.open_new(desk.store, reports, "sam")
    reply = ("incident", "reply", 1, "--body-file", desk.write("reply.txt", "It is down."), "--yes")
    for crashed in crashes(killer, desk, *reply, at_least=8, moments=itertools.count(1, 5)):
        assert killer.run(crashed.home, *reply) == 0
        assert killer.run(crashed.home, "run", "--once") == 0
        assert statuses(crashed) == {"waiting": 2}
        assert [int(path.name.partition("-")[0]) for path in crashed.outbox()] == [1, 2]


def test_erasing(killer, desk):
    audit.refunded(desk, "My xylophone was charged twice.")
    for crashed in crashes(killer, desk, "erase", "ana@example.org", "--yes", at_least=2):
        assert killer.run(crashed.home, "erase", "ana@example.org", "--yes") == 0
        assert len(crashed.events(kind="erased")) == 1
        assert audit.files_holding(crashed.home.path, "xylophone", "ana@") == set()


def test_four_services_handle_each_ticket_once(desk, monkeypatch):
    with MessagesApi() as api:
        monkeypatch.setenv(KEY_ENV, KEY)
        desk.configure(QUICK + "[supervisor]\nconcurrency = 1\n" + api.settings())
        answered = [desk.drafted(sender=f"old{n}@example.org") for n in range(12)]
        services = [subprocess.Popen(desk.command("run"), stderr=subprocess.PIPE, text=True) for _ in range(4)]
        try:
            audit.wait_until(lambda: len(list(desk.store.locks.glob("service-*.runner"))) == 4)
            with desk.store.transaction():
                fresh = [desk.mail(f"{TWO_MATTERS} Order {n}.", sender=f"new{n}@example.org") for n in range(24)]
                for ticket_id in answered:
                    audit.approve(desk, ticket_id)
            audit.wait_until(lambda: statuses(desk).keys().isdisjoint({"new", "working", "sending"}))
        finally:
            for service in services:
                service.terminate()
            errors = [service.communicate()[1] for service in services]
    assert statuses(desk) == {"review": 24, "waiting": 12}
    assert not [error for error in errors if "Traceback" in error]
    for ticket_id in fresh:
        assert [len(desk.events(ticket_id, kind)) for kind in ("claimed", "drafted")] == [1, 1]
    for ticket_id in answered:
        assert [len(desk.events(ticket_id, kind)) for kind in ("send_started", "sent")] == [1, 1]
    assert len(api.calls) == sum(len(desk.events(ticket_id, "model_called")) for ticket_id in fresh)
    assert (len(desk.outbox()), verify(desk.store).damage) == (12, [])
