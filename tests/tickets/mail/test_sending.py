"""Replies, against aiosmtpd."""

import asyncio
import email
import email.policy
import socket
import subprocess
import threading
from datetime import timedelta

import pytest

from desk.service import sending
from desk.service.sending import RETRY_MINUTES, Sender, SendResult
from tests.support.desk import eml
from tests.support.mail import SECRET, free_port, smtp_server, toml_table
from tickets.mail.reading.parse import parse
from tickets.mail.transport import health
from tickets.operations import intake, review
from tickets.store import runners
from tickets.util import clock


@pytest.fixture
def server(desk, tmp_path, monkeypatch):
    monkeypatch.setenv("MAIL_SECRET", SECRET)
    with smtp_server(tmp_path) as running:
        desk.configure(running.settings())
        yield running


def approved(desk, **headers):
    return review.approve(desk.store, desk.drafted(**headers), "operator")


async def deliver(desk, approval):
    with runners.running(desk.store.locks, "approve") as runner:
        return await Sender(desk.home, desk.store, runner).deliver(approval.id)


async def serve(desk):
    with runners.running(desk.store.locks, "service") as runner:
        return await Sender(desk.home, desk.store, runner).deliver_due()


def later(monkeypatch, **wait):
    moment = clock.now() + timedelta(**wait)
    monkeypatch.setattr(clock, "now", lambda: moment)


def faults(desk):
    return " ".join(notice.text for notice in desk.store.notices.all() if notice.is_fault)


async def test_a_reply_is_mailed_once_in_its_thread_with_its_copies(desk, server):
    text = "Grüße.\n.\n.A line that starts with a dot."
    approval = approved(desk, text=text, Cc="Ben <ben@example.org>", Message_ID="<first@example.org>")

    assert (await deliver(desk, approval)).outcome is SendResult.MAILED
    assert (await deliver(desk, approval)).outcome is SendResult.SKIPPED
    [envelope] = server.received
    assert (envelope.mail_from, envelope.rcpt_tos) == ("support@example.com", ["ana@example.org", "ben@example.org"])
    sent = email.message_from_bytes(envelope.content, policy=email.policy.default)
    assert (sent["In-Reply-To"], sent["Subject"], sent["Auto-Submitted"]) == ("<first@example.org>", "Re: Help", None)
    assert sent.get_content().splitlines() == text.splitlines()
    assert (desk.ticket().status, desk.outbox()) == ("waiting", [])


@pytest.mark.parametrize(
    ("options", "changed"),
    [
        ({"security": "tls"}, {}),
        ({}, {"auth": "xoauth2"}),
        ({"auth_exclude_mechanism": ["PLAIN"]}, {}),
        ({"security": "none"}, {"username": "", "secret_env": ""}),
    ],
)
async def test_each_way_of_connecting(desk, tmp_path, monkeypatch, options, changed):
    monkeypatch.setenv("MAIL_SECRET", SECRET)
    with smtp_server(tmp_path, **options) as server:
        desk.configure(server.settings(**changed))
        assert health.check(desk.config.imap, desk.config.smtp, desk.home.path)[1].state == "ok"
        await deliver(desk, approved(desk))
    assert len(server.received) == 1


async def test_nothing_goes_to_a_server_that_cannot_be_trusted(desk, server):
    desk.configure(server.settings(ca_file=""))

    assert (await deliver(desk, approved(desk))).outcome is SendResult.POSTPONED
    assert "certificate that cannot be trusted" in faults(desk)
    assert server.received == []


async def test_a_server_without_starttls_never_sees_the_secret(desk, tmp_path, monkeypatch):
    monkeypatch.setenv("MAIL_SECRET", SECRET)
    with smtp_server(tmp_path, "none") as server:
        desk.configure(server.settings(security="starttls"))
        assert "STARTTLS" in (await deliver(desk, approved(desk))).detail
    assert server.received == []


async def test_a_temporary_failure_is_tried_again_later(desk, server, monkeypatch):
    server.refusals["ana@example.org"] = "451 4.7.1 Greylisted"
    assert (await deliver(desk, approved(desk))).outcome is SendResult.POSTPONED
    server.refusals.clear()
    assert await serve(desk) == 0
    later(monkeypatch, minutes=2)
    await serve(desk)

    assert (len(server.received), desk.ticket().status) == (1, "waiting")


async def test_a_server_that_stays_down_gives_the_reply_back(desk, monkeypatch):
    desk.configure(toml_table("smtp", host="127.0.0.1", port=free_port()))
    approved(desk)
    for _ in range(len(RETRY_MINUTES) + 1):
        assert desk.ticket().status == "sending"
        await serve(desk)
        later(monkeypatch, hours=3)

    assert desk.escalation().reason == "delivery_failed"
    assert "No mail is going out" in faults(desk)


async def test_a_refused_customer_escalates_and_nobody_gets_a_copy(desk, server):
    server.refusals["ana@example.org"] = "550 5.1.1 No such user"

    assert (await deliver(desk, approved(desk, Cc="ben@example.org"))).failed
    assert desk.escalation().reason == "delivery_failed"
    assert "550 5.1.1 No such user" in desk.escalation().detail
    assert (server.received, faults(desk)) == ([], "")


async def test_a_refused_copy_is_noted_and_the_customer_gets_the_reply(desk, server):
    server.refusals["ben@example.org"] = "550 5.1.1 No such user"
    await deliver(desk, approved(desk, Cc="ben@example.org"))

    assert server.received[0].rcpt_tos == ["ana@example.org"]
    assert "refused the copy to ben@example.org" in desk.store.messages.conversation(1)[-1].text


async def test_a_refused_login_is_loud_and_keeps_the_secret_out_of_the_database(desk, server, monkeypatch):
    monkeypatch.setenv("MAIL_SECRET", "a-wrong-secret")

    assert (await deliver(desk, approved(desk))).outcome is SendResult.POSTPONED
    assert "refused the login: 535 5.7.8 Wrong password [secret]" in faults(desk)
    assert not any(b"a-wrong-secret" in path.read_bytes() for path in desk.home.path.glob("desk.db*"))


@pytest.mark.parametrize(
    "refusal",
    [
        "550 5.4.5 Daily user sending limit exceeded for ana@example.org",
        "554 5.2.252 SendAsDenied; desk not allowed to send as support@example.com",
        "554 5.2.0 STOREDRV.Submission.Exception:SendAsDeniedException.MapiExceptionSendAsDenied",
    ],
)
async def test_a_refused_account_holds_every_reply_until_it_works_again(desk, server, monkeypatch, refusal):
    tries = []

    async def refuse(_connection):
        tries.append(refusal)
        return refusal

    server.on_data = refuse
    approved(desk, subject="One")
    approved(desk, subject="Two", sender="ben@example.org")
    with runners.running(desk.store.locks, "service") as runner:
        sender = Sender(desk.home, desk.store, runner)
        for _ in range(20):
            await sender.deliver_due()
            await sender.deliver_due()
            later(monkeypatch, hours=1)
        assert len(tries) == 20
        assert [desk.ticket(1).status, desk.ticket(2).status] == ["sending", "sending"]
        assert "replies are held" in faults(desk)
        assert "ana@" not in faults(desk)
        server.on_data = None
        await sender.deliver_due()

    assert (len(server.received), faults(desk)) == (2, "")


async def test_a_copy_that_the_server_cannot_spell_is_noted_and_the_rest_get_the_reply(desk, tmp_path, monkeypatch):
    monkeypatch.setenv("MAIL_SECRET", SECRET)
    raw = eml("Where is my invoice?", Cc="ben@example.org, XX@example.org").replace(b"XX", "zoë".encode())
    intake.receive(desk.store, desk.config.desk, parse(raw))
    review.edit(desk.store, 1, "sam", "Under Settings.")
    with smtp_server(tmp_path, enable_SMTPUTF8=False) as server:
        desk.configure(server.settings())
        await deliver(desk, review.approve(desk.store, 1, "sam"))

    [envelope] = server.received
    assert envelope.rcpt_tos == ["ana@example.org", "ben@example.org"]
    assert email.message_from_bytes(envelope.content)["Cc"] == "ben@example.org"
    assert "No copy went to zoë@example.org" in desk.store.messages.conversation(1)[-1].text


async def test_a_reply_that_a_silent_server_never_got_stays_approved_when_the_service_stops(desk, monkeypatch):
    monkeypatch.setattr(sending, "GRACE_SECONDS", 0)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        desk.configure(toml_table("smtp", host="127.0.0.1", port=silent.getsockname()[1]))
        approval = approved(desk)
        service = asyncio.create_task(serve(desk))
        connection, _ = await asyncio.to_thread(silent.accept)
        service.cancel()
        await asyncio.wait([service])
        connection.close()

    assert (desk.ticket().status, desk.store.approvals.get(approval.id).state) == ("sending", "pending")


async def test_a_connection_lost_at_the_handover_is_for_a_person_to_settle(desk, server, monkeypatch):
    async def hang_up(connection):
        connection.transport.abort()

    server.on_data = hang_up
    await deliver(desk, approved(desk))
    later(monkeypatch, days=1)

    assert await serve(desk) == 0
    assert desk.escalation().reason == "outcome_unknown"
    desk.follow_up(1, "Hello?")
    assert desk.escalation().reason == "outcome_unknown"


async def test_after_a_crash_in_mid_send_nothing_goes_twice(desk, server):
    desk.drafted()
    handed_over = threading.Event()

    async def kill_the_sender(_connection):
        process.kill()
        handed_over.set()

    server.on_data = kill_the_sender
    process = subprocess.Popen(desk.command("approve", 1))
    process.wait()
    assert handed_over.wait(30)
    await serve(desk)
    await serve(desk)

    assert desk.escalation().reason == "outcome_unknown"
    assert (len(server.received), desk.outbox()) == (1, [])


async def test_a_service_told_to_stop_in_mid_send_records_the_outcome_first(desk, server):
    approved(desk)
    loop, service = asyncio.get_running_loop(), asyncio.create_task(serve(desk))

    async def stop_the_service(_connection):
        loop.call_soon_threadsafe(service.cancel)

    server.on_data = stop_the_service
    with pytest.raises(asyncio.CancelledError):
        await service
    assert desk.ticket().status == "waiting"


async def test_without_the_secret_the_reply_is_left_for_the_service(desk, server, monkeypatch):
    approval = approved(desk)
    with monkeypatch.context() as shell:
        shell.delenv("MAIL_SECRET")
        assert (await deliver(desk, approval)).outcome is SendResult.LEFT
    await serve(desk)

    assert len(server.received) == 1


async def test_a_service_without_the_secret_is_loud(desk, server, monkeypatch):
    monkeypatch.delenv("MAIL_SECRET")
    approved(desk)
    await serve(desk)

    assert "MAIL_SECRET" in faults(desk)
    assert await serve(desk) == 0
