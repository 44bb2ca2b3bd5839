"""No distinct mail is dropped, no copy comes in twice, and what cannot be read goes to a person."""

import base64
import struct
from dataclasses import replace
from email.utils import formatdate
from unittest.mock import patch

import pytest
from asn1crypto import cms

from tests.support.desk import eml
from tickets.audit.erase import erase
from tickets.audit.verify import verify
from tickets.importers import run
from tickets.importers.run import import_paths
from tickets.mail import compose
from tickets.mail.reading import html
from tickets.mail.reading.parse import parse
from tickets.models import Priority
from tickets.operations import duplicates, intake, triage
from tickets.operations.intake import Receipt
from tickets.store import Store, messages, search

SAME_ID = {"Message_ID": "<1@example.com>"}
TOP = b"From: ana@example.org\nSubject: Refund\n"


def receive(desk, raw, store=None):
    return intake.receive(store or desk.store, desk.config.desk, parse(raw))


def form(visitor, text, **headers):
    return eml(text, "Contact form", "form@example.com", Reply_To=f"{visitor}@example.org", **SAME_ID, **headers)


def test_mails_that_share_a_message_id_each_come_in_once(desk):
    mails = [form("ana", "Hello"), form("ben", "Hello"), form("ben", "I was hacked")]

    assert [receive(desk, raw) for raw in mails] == [Receipt.OPENED] * 3
    assert [receive(desk, b"Received: again\n" + raw) for raw in mails] == [Receipt.DUPLICATE] * 3
    assert verify(desk.store).damage == []


def test_erasing_the_first_to_bear_a_message_id_shuts_out_nobody_else(desk):
    first = form("ana", "Hello", Date=formatdate(1e9))
    receive(desk, first)
    erase(desk.store, desk.home.outbox, "ana@example.org", "sam")

    assert receive(desk, first) is Receipt.DUPLICATE
    assert receive(desk, form("ben", "Hello", Date=formatdate(1.1e9))) is Receipt.OPENED
    assert verify(desk.store).damage == []


def test_a_copy_is_known_under_a_gateways_tag_and_joins_its_ticket_under_a_footer(desk):
    receive(desk, eml("Refund me", **SAME_ID))
    assert receive(desk, eml("Refund\nme", "[EXTERNAL] Help", **SAME_ID)) is Receipt.DUPLICATE
    assert receive(desk, eml("Refund me\n\nTo leave this list, write to us.", **SAME_ID)) is Receipt.JOINED


PAGE = "<div>It fails:<ol><li>Open it<li>Save</ol></div>"
FORMAT_5_FILES = {
    "with-id.eml": f"{TOP.decode()}Message-ID: <1@example.org>\nContent-Type: text/html\n\n{PAGE}",
    "no-id.eml": f"{TOP.decode()}Content-Type: text/html\n\n{PAGE}",
    "row.csv": f"id,from,subject,body,date,note\n7,ana@example.org,Refund,{PAGE},2026-03-02,Rang her\n",
}


@pytest.mark.parametrize("name", FORMAT_5_FILES)
def test_what_format_5_took_in_is_still_a_duplicate(desk, tmp_path, name):
    path, identify = tmp_path / name, duplicates.identify
    path.write_text(FORMAT_5_FILES[name])

    def by_one_fingerprint(*arguments):
        identity = identify(*arguments)
        return replace(identity, fingerprints=identity.fingerprints[:1])

    with (
        patch.object(html, "to_text", return_value="It fails:\n\n- Open it\n- Save"),
        patch.object(duplicates, "identify", by_one_fingerprint),
    ):
        held = import_paths(desk.store, desk.config.desk, [path]).messages
    desk.store.meta.set("last_message_of_format_5", str(held))
    with Store(desk.store.path) as upgraded:
        report = import_paths(upgraded, desk.config.desk, [path])
        assert (report.messages, report.duplicates) == (0, held)
        path.write_text(FORMAT_5_FILES[name].replace("Save", "Print"))
        assert import_paths(upgraded, desk.config.desk, [path]).tickets + len(upgraded.messages.conversation(1)) > held


def test_an_import_reads_each_message_of_a_long_thread_once(desk, tmp_path, monkeypatch):
    monkeypatch.setattr(run, "_BATCH_MESSAGES", 7)
    for number in range(40):
        who = {"sender": "ben@example.org"} if number % 2 else {"Cc": "ben@example.org"}
        ids = {"Message_ID": f"<{number}@example.org>", "References": "<0@example.org>"}
        (tmp_path / f"{number}.eml").write_bytes(eml(f"No. {number}", Date=formatdate(1e9 + number), **who, **ids))
    with patch.object(messages, "_message", wraps=messages._message) as read:
        report = import_paths(desk.store, desk.config.desk, sorted(tmp_path.glob("*.eml")))

    assert (report.tickets, report.messages, read.call_count) == (1, 40, 39)
    assert desk.ticket().status == "new"


def test_an_import_gives_up_the_lock_when_its_time_is_up(desk, tmp_path, monkeypatch):
    monkeypatch.setattr(run, "_LOCK_SECONDS", 0)
    (tmp_path / "a.csv").write_text("body\nOne\nTwo\nThree\n")
    with patch.object(desk.store, "bulk_transaction", wraps=desk.store.bulk_transaction) as lock:
        assert import_paths(desk.store, desk.config.desk, [tmp_path / "a.csv"]).tickets == lock.call_count == 3


def wrapped(media_type, data):
    return TOP + b"Content-Type: %b\nContent-Transfer-Encoding: base64\n\n%b" % (media_type, base64.encodebytes(data))


def winmail(text):
    return struct.pack("<IHBHHI", 0x223E9F78, 1, 1, 0x800C, 2, len(text)) + text + bytes(2)


def test_the_text_in_winmail_dat_is_read():
    assert parse(wrapped(b"application/ms-tnef", winmail(b"Refund the caf\xe9\0"))).mail.text == "Refund the café"


@pytest.mark.parametrize(
    ("raw", "why"),
    [
        (wrapped(b"application/pkcs7-mime", cms.ContentInfo({"content_type": "enveloped_data"}).dump()), "encrypted"),
        (wrapped(b"application/pkcs7-mime", b"nonsense"), "damaged"),
        (wrapped(b"application/ms-tnef", b"nonsense"), "damaged"),
        (wrapped(b"application/ms-tnef", winmail(b"   ")), "no text"),
        (wrapped(b"application/ms-tnef", winmail(b"") + bytes(30_000)), "the limit"),
        (wrapped(b"text/rtf", b"{\\rtf1 Refund me}"), "text/rtf"),
        (TOP + b"\n-----BEGIN PGP MESSAGE-----\n\nhQEM", "encrypted"),
    ],
    ids=range(7),
)
def test_an_unreadable_body_goes_to_a_person(desk, raw, why):
    receive(desk, raw)
    assert (desk.ticket().status, desk.escalation().reason) == ("escalated", "unreadable")
    assert why in desk.escalation().detail


def test_an_answer_finds_its_ticket_though_a_server_replaced_our_message_id(desk):
    desk.mail("Hello", Message_ID="<first@example.org>")
    reply = compose.reply(desk.config.desk, desk.ticket(), desk.store.messages.conversation(1), "Done.")
    rewritten = compose.render(reply).replace(f"Message-ID: {reply.message_id}".encode(), b"Message-ID: <x@server>")

    assert parse(rewritten).mail.references == [reply.message_id, "<first@example.org>"]
    assert parse(compose.render(reply)).mail.references == ["<first@example.org>"]


def test_a_sharp_s_stays_in_its_own_domain():
    assert compose.on_the_wire("kim@Straße.example.org") == "kim@xn--strae-oqa.example.org"


def test_a_merge_keeps_the_triage_of_both(desk):
    desk.mail("Blank widget", subject="One", Date=formatdate(1e9))
    desk.mail("Still blank", subject="Two")
    due = desk.ticket(1).due_at
    triage.tag(desk.store, 1, "sam", ["vip"])
    triage.tag(desk.store, 2, "sam", ["bug"])
    triage.assign(desk.store, 1, "sam", "kim")
    triage.prioritise(desk.store, 1, "sam", Priority.HIGH)
    triage.merge(desk.store, 1, 2, "sam")

    merged = desk.ticket(2)
    assert (merged.tags, merged.assignee, merged.priority, merged.due_at) == (["bug", "vip"], "kim", Priority.HIGH, due)
    assert verify(desk.store).damage == []


def test_erasure_finds_an_address_in_an_encoded_part_that_is_not_shown(desk):
    link = base64.encodebytes(b'<a href="mailto:zelda@example.net">my colleague</a>')
    parts = (
        b"--b\n\nAsk my colleague\n--b\nContent-Type: text/html\nContent-Transfer-Encoding: base64\n\n%b--b--" % link
    )
    receive(desk, TOP + b"Content-Type: multipart/alternative; boundary=b\n\n" + parts)
    raw = desk.store.journal.entry(1).content_id("raw")
    erase(desk.store, desk.home.outbox, "zelda@example.net", "sam")

    assert desk.store.journal.content(raw) is None
    assert desk.store.messages.conversation(1)[0].text == "Ask my colleague"


def test_our_own_plus_address_cannot_be_erased(desk):
    desk.mail("Hello", To="support+eu@example.com")
    assert desk.cli("erase", "support+eu@example.com", "--yes").returncode != 0
    assert desk.store.messages.conversation(1)[0].to == ["support+eu@example.com"]


def test_verification_sees_a_changed_time_of_opening(desk):
    desk.mail("Hello")
    desk.store.tickets.update(1, created_at=1e9)
    assert verify(desk.store).damage == ["When ticket 1 was opened is not as the journal has it."]


def test_search_finds_what_people_type(desk):
    desk.mail("请把三月的发票A7731寄给我", sender="lin@example.org")
    desk.mail("ﾊﾟｽﾜｰﾄﾞを忘れました。票を发送", sender="Émile Søndergaß <er@example.org>")
    desk.mail("Order #48213, 2 boxes", Cc="bodil@example.org")
    wanted = {
        **{"发票": [1], "A7731": [1], "パスワード": [2], "from:Émile": [2], "from:emile": [2], "sondergass": [2]},
        **{"#48213": [3], "#2": [2], "bodil@example.org": [3]},
    }
    assert {text: [ticket.id for ticket in search.find(desk.store, text, 9)] for text in wanted} == wanted

    erase(desk.store, desk.home.outbox, "lin@example.org", "sam")
    assert search.find(desk.store, "发票", 9) == []
