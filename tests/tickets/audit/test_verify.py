import random
from contextlib import suppress

import pytest

from tests.support import audit
from tickets.audit.erase import erase
from tickets.audit.verify import MOST_REPORTED, verify
from tickets.events import Closed, Content, Gated
from tickets.models import Arrival, Direction, Mail
from tickets.operations import intake, pausing, review, triage
from tickets.store import crosscheck
from tickets.store.journal import GENESIS, link
from tickets.util.errors import Refused


@pytest.fixture
def busy(desk):
    """Ticket 1 was refunded and answered, 2 waits for review, 3 was taken over."""
    audit.refunded(desk)
    desk.drafted(sender="bo@example.net")
    review.edit(desk.store, 2, "sam", "It is under Billing.")
    review.take_over(desk.store, desk.mail("Help!", sender="cy@example.net"), "sam")
    return desk


def tamper(desk, script):
    desk.store.db.conn.executescript(f"PRAGMA foreign_keys = off; {script}")


def rehash(desk):
    """What someone who knows the format would do to hide a change."""
    previous = GENESIS
    for seq, body in desk.store.db.execute("SELECT seq, body FROM events ORDER BY seq").fetchall():
        previous = link(previous, body.encode())
        desk.store.db.execute("UPDATE events SET hash = ? WHERE seq = ?", (previous, seq))


def test_a_sound_desk_verifies(busy):
    report = verify(busy.store)
    assert (report.damage, report.events, report.head) == ([], 18, busy.store.journal.head()[1].hex())


def test_an_empty_desk_verifies_and_its_head_stays_good(desk):
    head = desk.store.journal.head()[1]
    desk.mail("Hello")
    assert verify(desk.store, head).damage == []


SWAP = "UPDATE events SET seq = 99 WHERE seq = 3; UPDATE events SET seq = 3 WHERE seq = 4;"
SHIFT = "UPDATE events SET seq = -seq - 1 WHERE seq > 4; UPDATE events SET seq = -seq WHERE seq < 0;"
DRAFT = "(SELECT content_id FROM drafts WHERE ticket_id = 1 AND version = 2)"
DAMAGE = {
    "changed event": ("UPDATE events SET body = replace(body, 'sam', 'kim') WHERE seq = 5", "Event 5 (ticket 1) does"),
    "changed hash": ("UPDATE events SET hash = zeroblob(32) WHERE seq = 17", "Event 17 (ticket 3) does not follow"),
    "garbled event": ("UPDATE events SET body = '{' WHERE seq = 5", "Event 5 (ticket 1) does not follow"),
    "event that is no object": ("UPDATE events SET body = '[]' WHERE seq = 5", "Event 5 (ticket 1) does not follow"),
    "removed event": ("DELETE FROM events WHERE seq = 5", "Event 5 was removed"),
    "removed start": ("DELETE FROM events WHERE seq < 4", "Events 1 to 3 were removed"),
    "removed end": ("DELETE FROM events WHERE seq > 15", "events after 15 may have been removed"),
    "reordered": (f"{SWAP} UPDATE events SET seq = 4 WHERE seq = 99", "Event 3 (ticket 1) is out of order"),
    "inserted": (f"{SHIFT} INSERT INTO events VALUES (5, 1, 'closed', '{{}}', x'00')", "Event 5 (ticket 1) does not"),
    "inserted first": ("INSERT INTO events VALUES (0, 1, 'closed', '{}', x'00')", "Event 0 (ticket 1) does not"),
    "hidden from replay": ("UPDATE events SET ticket_id = 2 WHERE seq = 5", "Event 5 (ticket 1) is filed under"),
    "changed kind": ("UPDATE events SET kind = 'closed' WHERE seq = 5", "Event 5 (ticket 1) is filed under"),
    "changed text": (f"UPDATE content SET data = x'7b7d' WHERE id = {DRAFT}", "content of event 4 (ticket 1) was ch"),
    "deleted text": (f"DELETE FROM content WHERE id = {DRAFT}", "content of event 4 (ticket 1) was deleted"),
    "text moved into its salt": (
        "UPDATE content SET salt = CAST(salt || '10' AS BLOB), data = substr(data, 3) WHERE id = 1",
        "content of event 1 (ticket 1) was changed",
    ),
    "text hidden from erasure": ("UPDATE content SET ticket_id = NULL WHERE id = 1", "content of event 1 (ticket 1)"),
    "text given to another": ("UPDATE content SET ticket_id = 2 WHERE id = 1", "content of event 1 (ticket 1)"),
    "text read another way": ("UPDATE content SET is_json = 0 WHERE id = 1", "content of event 1 (ticket 1)"),
    "added text": ("INSERT INTO content VALUES (NULL, 1, 0, 1, x'00', x'00')", "belongs to no event"),
    "message swapped": ("UPDATE messages SET content_id = 1 WHERE id = 3", "Message 3 of ticket 2"),
    "message turned round": ("UPDATE messages SET direction = 'out' WHERE id = 1", "Message 1 of ticket 1"),
    "message removed": ("DELETE FROM messages WHERE id = 2", "Message 2 of ticket 1"),
    "message added": (
        "INSERT INTO messages (id, ticket_id, seq, content_id, direction, imported, date)"
        " VALUES (9, 2, 1, 1, 'in', 0, 0)",
        "Message 9 of ticket 2",
    ),
    "message backdated": ("UPDATE messages SET date = date - 3600 WHERE id = 1", "date of message 1 of ticket 1"),
    "draft swapped": (f"UPDATE drafts SET content_id = {DRAFT} WHERE ticket_id = 2", "Draft 1 of ticket 2"),
    "draft's author": ("UPDATE drafts SET author = 'kim' WHERE version = 2", "Draft 2 of ticket 1"),
    "older draft made current": ("UPDATE tickets SET draft_version = 1 WHERE id = 2", "current draft of ticket 2"),
    "approver": ("UPDATE approvals SET approver = 'kim'", "Approval 1 of ticket 1"),
    "approval queued again": ("UPDATE approvals SET state = 'pending'", "state of approval 1 of ticket 1"),
    "approval forged": (
        "INSERT INTO approvals (ticket_id, version, message_id, approver, release_at, state)"
        " VALUES (2, 2, 3, 'sam', 0, 'pending')",
        "Approval 2 of ticket 2",
    ),
    "amount": ("UPDATE actions SET amount = 490", "Action 1 of ticket 1"),
    "idempotency key": ("UPDATE actions SET key = 'other'", "Action 1 of ticket 1"),
    "action removed": ("DELETE FROM actions", "Action 1 of ticket 1"),
    "action's state": ("UPDATE actions SET state = 'failed'", "action 1 of ticket 1"),
    "action moved out of the daily cap": ("UPDATE actions SET started_at = 0", "action 1 of ticket 1"),
    "status": ("UPDATE tickets SET status = 'resolved' WHERE id = 2", "status of ticket 2, resolved"),
    "escalation": ("UPDATE tickets SET reason = 'novel' WHERE id = 3", "escalation of ticket 3"),
    "ticket removed": ("DELETE FROM tickets WHERE id = 3", "Ticket 3 is in only one"),
    "replies redirected": ("UPDATE tickets SET customer = 'o@example.net' WHERE id = 2", "customer of ticket 2"),
    "refund disguised": ("UPDATE actions SET subject = x'00'", "subject of action 1 of ticket 1"),
    "merge forged": ("UPDATE tickets SET merged_into = 1 WHERE id = 2", "merge of ticket 2 into ticket 1"),
    "given back to the AI": ("UPDATE tickets SET owner = NULL", "taken ticket 3 over"),
    "gate skipped": ("UPDATE tickets SET cleared_through = 3 WHERE id = 2", "Ticket 2 is cleared through"),
    "message overlooked": ("UPDATE tickets SET last_message_id = 0 WHERE id = 2", "last message on ticket 2"),
    "another's message": ("UPDATE tickets SET last_message_id = 4 WHERE id = 2", "last message on ticket 2"),
    "mail forgotten": ("DELETE FROM fingerprints WHERE ticket_id = 2", "fingerprint of ticket 2"),
    "key changed": ("UPDATE meta SET value = hex(zeroblob(32)) WHERE key = 'fingerprint_key'", "key of the finger"),
    "key garbled": ("UPDATE meta SET value = 'x' WHERE key = 'fingerprint_key'", "key of the fingerprints"),
    "pause forged": ("INSERT INTO meta VALUES ('paused_by', 'sam')", "desk is paused"),
    "queue hidden": ("DELETE FROM queue_counts WHERE status = 'review'", "count of review tickets"),
}


@pytest.mark.parametrize(("script", "place"), DAMAGE.values(), ids=DAMAGE)
def test_damage_is_found_and_placed(busy, script, place):
    tamper(busy, script)
    assert place in verify(busy.store).damage[0]


def test_replies_redirected_to_someone_in_cc_are_found(desk):
    desk.mail("Hello", Cc="eve@example.net")
    for to in (["bo@example.net"], ["support@example.com", "Émile@example.net"]):
        ours = Mail(direction=Direction.OUT, to=to, cc=["eve@example.net"], text="Hello")
        intake.receive(desk.store, desk.config.desk, Arrival(ours), imported=True)
    assert verify(desk.store).damage == []
    tamper(desk, "UPDATE tickets SET customer = 'eve@example.net'")
    assert verify(desk.store).damage == [f"The customer of ticket {n} is not as the journal has it." for n in (1, 2, 3)]


def test_an_erased_refund_cannot_be_disguised(busy):
    erase(busy.store, busy.home.outbox, "ana@example.org", "sam")
    tamper(busy, "UPDATE actions SET subject = x'00'")
    assert "subject of action 1" in verify(busy.store).damage[0]


def test_a_lifted_pause_is_found(desk):
    for step in (pausing.pause, pausing.resume, pausing.pause):
        step(desk.store, "sam")
        assert verify(desk.store).damage == []
    tamper(desk, "DELETE FROM meta WHERE key = 'paused_by'")
    assert "desk is paused" in verify(desk.store).damage[0]


@pytest.mark.parametrize("seed", range(12))
def test_honest_work_in_any_order_is_sound(desk, seed):
    rng, store = random.Random(seed), desk.store
    people = ["ana@example.org", "ana@example.org", "bo@example.net"]
    moves = [
        lambda n: desk.mail("Hello", sender=rng.choice(people), subject=f"Matter {rng.random()}"),
        lambda n: desk.follow_up(n, "More", sender=rng.choice(people)),
        lambda n: desk.follow_up(n, "Away", Auto_Submitted="auto-replied"),
        lambda n: review.take_over(store, n, "sam"),
        lambda n: review.hand_back(store, n, "sam"),
        lambda n: review.reroute(store, n, "sam", ["billing"]),
        lambda n: audit.send(desk, review.edit(store, n, "sam", "Done.").id),
        lambda n: triage.close(store, n, "sam"),
        lambda n: triage.merge(store, n, rng.randint(1, n), "kim"),
    ]
    for _ in range(3):
        moves[0](0)
    for _ in range(50):
        with suppress(Refused):
            rng.choice(moves)(rng.choice(store.tickets.where("merged_into ISNULL")).id)
        assert list(crosscheck.disagreements(store)) == []
    for person in reversed(people):
        erase(store, desk.home.outbox, person, "sam")
        assert verify(store).damage == []


def test_changed_shared_content_is_found_at_every_event_that_uses_it(desk):
    with desk.store.transaction():
        for _ in range(2):
            desk.store.journal.append(None, "sam", Gated(True, *[Content.of("prompt", shared=True)] * 2))
    tamper(desk, "UPDATE content SET data = x'30'")
    assert {sentence.split()[4] for sentence in verify(desk.store).damage} == {"1", "2"}


def test_a_full_rewrite_is_found_only_with_a_saved_head(busy):
    head = busy.store.journal.head()[1]
    tamper(busy, "UPDATE events SET body = replace(body, 'sam', 'kim') WHERE seq = 5")
    tamper(busy, "UPDATE approvals SET approver = 'kim'")
    rehash(busy)
    assert verify(busy.store).damage == []
    assert "cut short or rewritten" in verify(busy.store, head).damage[0]


def test_a_tidy_truncation_is_found_only_with_a_saved_head(busy):
    triage.close(busy.store, 1, "sam")
    head = busy.store.journal.head()[1]
    tamper(busy, "DELETE FROM events WHERE seq = 19; UPDATE tickets SET status = 'waiting' WHERE id = 1")
    assert verify(busy.store).damage == []
    assert "ends at event 18" in verify(busy.store, head).damage[0]


def test_a_saved_head_holds_through_later_events_and_an_erasure(busy):
    head = busy.store.journal.head()[1]
    erase(busy.store, busy.home.outbox, "ana@example.org", "sam")
    assert verify(busy.store, head).damage == []


def test_an_erasure_excuses_only_the_content_that_it_names(busy):
    erase(busy.store, busy.home.outbox, "ana@example.org", "sam")
    triage.add_note(busy.store, 1, "sam", "Erased on request.")
    tamper(busy, "DELETE FROM content WHERE ticket_id = 1")
    assert verify(busy.store).damage == [
        "The content of event 20 (ticket 1) was deleted, and no erasure accounts for it."
    ]


def test_erased_content_that_is_put_back_is_found(busy):
    tamper(busy, "CREATE TEMP TABLE kept AS SELECT * FROM content WHERE id = 1")
    erase(busy.store, busy.home.outbox, "ana@example.org", "sam")
    tamper(busy, "INSERT INTO content SELECT * FROM kept")
    assert verify(busy.store).damage == ["Content 1 is there, though event 19 erased it."]


def test_the_report_is_bounded(desk):
    with desk.store.transaction():
        for _ in range(100):
            desk.store.journal.append(None, "sam", Closed())
    tamper(desk, "UPDATE events SET hash = x'00'")
    assert len(verify(desk.store).damage) == MOST_REPORTED


def test_the_commands(busy):
    head = busy.cli("audit", "head").stdout.strip()
    sound = busy.cli("audit", "verify", "--head", head)
    assert (sound.returncode, "18 events" in sound.stdout) == (0, True)
    assert busy.cli("audit", "verify", "--head", head[:20]).returncode == 2
    tamper(busy, "DELETE FROM events WHERE seq = 5")
    damaged = busy.cli("audit", "verify")
    assert (damaged.returncode, damaged.stdout, damaged.stderr) == (1, "", "Event 5 was removed.\n")
