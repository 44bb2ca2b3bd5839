"""The mailbox, against Dovecot."""

import asyncio
import secrets
import socket
from contextlib import aclosing
from datetime import UTC, datetime

import pytest

from desk.service.fetching import Fetcher
from tests.support.desk import eml
from tests.support.mail import SECRET, dovecot, free_port, toml_table
from tickets.mail import attachments
from tickets.mail.reading import mime
from tickets.mail.transport import health, imap
from tickets.operations import fetching, intake


@pytest.fixture(scope="module")
def server():
    with dovecot() as running:
        yield running


class Account:
    def __init__(self, server, desk):
        self.server, self.desk, self.name = server, desk, secrets.token_hex(4)
        self.configure()

    def configure(self, **changed):
        self.desk.configure(self.server.settings(self.name, **changed))

    def put(self, *mails, folder="INBOX"):
        with self.server.client(self.name) as client:
            for raw in mails:
                client.append(folder, raw)

    async def fetch(self):
        """As a service that has just started would."""
        async with aclosing(Fetcher(self.desk.home)) as fetcher:
            await drain(fetcher)


async def drain(fetcher):
    while await fetcher.fetch_due():
        pass


@pytest.fixture
def account(server, desk, monkeypatch):
    monkeypatch.setenv("MAIL_SECRET", SECRET)
    return Account(server, desk)


def subjects(desk):
    return [ticket.subject for ticket in desk.store.tickets.where("true ORDER BY id")]


def faults(desk):
    return " ".join(notice.text for notice in desk.store.notices.all() if notice.is_fault)


async def test_old_mail_that_is_moved_into_the_folder_is_not_answered(desk, account):
    there_before = eml("Old", "There before", Date="Mon, 2 Mar 2020 09:00:00 +0000")
    account.put(there_before)
    await account.fetch()
    with account.server.client(account.name) as client:
        client.create_folder("Archive")
        client.append("Archive", eml("Older", "Archived"), msg_time=datetime(2020, 1, 1, tzinfo=UTC))
        client.select_folder("Archive")
        client.move(client.search("ALL"), "INBOX")
    account.put(there_before, eml("New", "Slow clock", Date="Mon, 2 Mar 2020 09:00:00 +0000"))
    await account.fetch()

    assert subjects(desk) == ["Archived", "Slow clock"]
    assert (desk.ticket(1).status, desk.ticket(2).status) == ("resolved", "new")


async def test_the_past_is_left_alone_and_new_mail_comes_once(desk, account):
    account.put(eml("Old", "Before the desk"))
    await account.fetch()
    account.put(*(eml("New", f"Mail {number}") for number in range(30)))
    await account.fetch()
    await account.fetch()

    assert subjects(desk) == [f"Mail {number}" for number in range(30)]
    assert not desk.store.messages.conversation(1)[0].imported
    with account.server.client(account.name) as client:
        client.select_folder("INBOX", readonly=True)
        assert len(client.search("UNSEEN")) == 31


@pytest.mark.parametrize("way", ["starttls", "xoauth2", "command"])
async def test_each_way_of_logging_in(desk, account, monkeypatch, way):
    if way == "command":
        monkeypatch.delenv("MAIL_SECRET")
        account.configure(secret_env="", secret_command=f"cat '{desk.write('a secret', SECRET + chr(10))}'")
    elif way == "xoauth2":
        account.configure(auth="xoauth2")
    else:
        account.configure(port=account.server.port, security="starttls")
    await account.fetch()
    account.put(eml("Hello", "First"))
    await account.fetch()

    assert (subjects(desk), faults(desk)) == (["First"], "")


async def test_a_renumbered_folder_loses_nothing_repeats_nothing_and_keeps_its_past(desk, account):
    past, fetched, missed = eml("1", "Past"), eml("2", "Fetched"), eml("3", "Came meanwhile")
    account.configure(folder="Help")
    with account.server.client(account.name) as client:
        before = client.create_folder("Help") and client.folder_status("Help")[b"UIDVALIDITY"]
        client.append("Help", past)
        await account.fetch()
        client.append("Help", fetched)
        await account.fetch()
        client.delete_folder("Help")
        client.create_folder("Help")
        assert client.folder_status("Help")[b"UIDVALIDITY"] != before
    account.put(missed, fetched, past, folder="Help")
    await account.fetch()

    assert subjects(desk) == ["Fetched", "Came meanwhile"]


async def test_an_unreadable_mail_is_kept_raw_and_stops_nothing(desk, account):
    await account.fetch()
    nested = b"".join(b"Content-Type: multipart/mixed; boundary=%d\r\n\r\n--%d\r\n" % (n, n) for n in range(60))
    deep = b"From: ana@example.org\r\nSubject: Deep\r\n" + nested
    account.put(deep, b"no header at all\r\n", eml("Fine", "After"))
    await account.fetch()

    assert subjects(desk) == ["Deep", "Unreadable mail", "After"]
    assert desk.escalation(1).reason == "unreadable"
    assert "nested more than 40 deep" in desk.escalation(1).detail
    assert attachments.content(desk.store, desk.store.messages.conversation(1)[0], 0) == deep


async def test_a_mail_over_the_limit_is_shown_and_left_in_the_mailbox(desk, account, monkeypatch):
    monkeypatch.setattr(mime, "LARGEST_MAIL", 2**20)
    await account.fetch()
    account.put(eml("A line.\n" * 150_000, "Huge"))
    await account.fetch()

    assert (desk.ticket().subject, desk.ticket().customer) == ("Huge", "ana@example.org")
    assert "larger than 1 MB" in desk.escalation().detail


async def test_a_bug_that_one_mail_sets_off_stops_nothing(desk, account, monkeypatch):
    receive = intake.receive

    def buggy(store, settings, arrival):
        receive(store, settings, arrival)
        assert arrival.mail.subject != "Poison"

    monkeypatch.setattr(intake, "receive", buggy)
    await account.fetch()
    account.put(eml("1", "Poison"), eml("2", "After"))
    await account.fetch()

    assert subjects(desk) == ["Poison", "After"]
    assert desk.escalation(1).reason == "unreadable"


async def test_a_mail_that_the_server_withholds_is_tried_again_and_then_shown(desk, account, monkeypatch):
    await account.fetch()
    account.put(eml("1", "Withheld"), eml("2", "After"))
    fetch = imap.Mailbox.fetch
    monkeypatch.setattr(imap.Mailbox, "fetch", lambda self, uid: fetch(self, uid, "NONSENSE" if uid == 1 else ""))
    async with aclosing(Fetcher(desk.home)) as fetcher:
        await drain(fetcher)
        assert subjects(desk) == []
        assert "would not hand over" in faults(desk)
        for _ in range(2):
            await asyncio.sleep(0.001)
            await drain(fetcher)

    assert (subjects(desk), faults(desk)) == (["Withheld", "After"], "")


async def test_a_crash_between_two_mails_loses_and_repeats_neither(desk, account, monkeypatch):
    await account.fetch()
    account.put(eml("1", "One"), eml("2", "Two"), eml("3", "Three"))
    save = fetching.mailboxes.save

    def dies_at_the_second(store, cursor):
        if cursor.last_uid == 2:
            raise SystemError
        save(store, cursor)

    with monkeypatch.context() as patched, pytest.raises(SystemError):
        patched.setattr(fetching.mailboxes, "save", dies_at_the_second)
        await account.fetch()
    assert subjects(desk) == ["One"]
    await account.fetch()
    assert subjects(desk) == ["One", "Two", "Three"]


async def test_it_is_loud_while_the_server_is_down_and_then_reconnects(desk, account):
    async with aclosing(Fetcher(desk.home)) as fetcher:
        await drain(fetcher)
        account.server.stop()
        try:
            while not faults(desk):
                await fetcher.fetch_due()
                await asyncio.sleep(0.05)
        finally:
            account.server.start()
        assert faults(desk).startswith("No mail is coming in. The IMAP server 127.0.0.1")
        account.put(eml("Hello", "Meanwhile"))
        await drain(fetcher)

    assert (subjects(desk), faults(desk)) == (["Meanwhile"], "")


@pytest.mark.parametrize(
    ("changed", "cause"),
    [
        ({"ca_file": ""}, "certificate that cannot be trusted"),
        ({"ca_file": "/nowhere.pem"}, "ca_file /nowhere.pem cannot be read"),
        ({"secret_env": "WRONG_SECRET"}, "refused the login"),
        ({"secret_env": "", "secret_command": "false"}, "exited with status 1"),
        ({"folder": "Nope"}, "Nope"),
    ],
)
async def test_a_failing_mailbox_names_its_cause(desk, account, monkeypatch, changed, cause):
    monkeypatch.setenv("WRONG_SECRET", "not-the-secret")
    account.configure(**changed)
    await account.fetch()

    assert cause in faults(desk)
    assert "not-the-secret" not in faults(desk)
    finding = health.check(desk.config.imap, desk.config.smtp, desk.home.path)[0]
    assert (finding.state, cause in finding.detail) == ("failed", True)


def test_health_without_the_secret_says_what_it_could_not_try(desk, account, monkeypatch):
    assert [finding.state for finding in health.check(desk.config.imap, desk.config.smtp, desk.home.path)] == [
        "ok",
        "off",
    ]
    monkeypatch.delenv("MAIL_SECRET")
    assert health.check(desk.config.imap, desk.config.smtp, desk.home.path)[0].state == "unchecked"


async def test_a_silent_server_blocks_nothing_else(desk, monkeypatch):
    monkeypatch.setenv("MAIL_SECRET", SECRET)
    port = free_port()
    with socket.create_server(("127.0.0.1", port)) as listener:
        listener.setblocking(False)
        desk.configure(toml_table("imap", host="127.0.0.1", port=port, username="desk", secret_env="MAIL_SECRET"))
        async with aclosing(Fetcher(desk.home)) as fetcher:
            round_ = asyncio.create_task(fetcher.fetch_due())
            connection, _ = await asyncio.get_running_loop().sock_accept(listener)
            assert not round_.done()
            connection.close()
            assert await round_ == 0
    assert "No mail is coming in" in faults(desk)
