import hashlib
import json
import types
import typing
from dataclasses import dataclass, fields
from datetime import datetime
from enum import Enum

import pytest

from tickets import events
from tickets.audit.narrate import TITLES
from tickets.events import Content, Event
from tickets.store.journal import ERASED
from tickets.util.errors import DeskError

KINDS = [kind for kind in Event.__subclasses__() if kind.__module__ == events.__name__]

# A chained field can never be erased. Add a name here only if no customer can have a say in its value.
TOKENS = {
    "claimed.engine",
    "planned.workers",
    "looked_up.tool",
    "model_called.model",
    "model_called.prompt_version",
    "reviewed.decision",
    "approval_voided.cause",
    "rerouted.workers",
    "action_started.name",
    "action_started.currency",
    "action_started.key",
    "sent.via",
    "acknowledged.via",
    "side_mail_sent.via",
    "side_mail_begun.was",
    "incident_letter.was",
    "incident_changed.state",
    "filed.inbox",
    "message_added.fingerprint",
    "erased.subjects",
}


def leaves(annotation):
    if isinstance(annotation, types.UnionType) or typing.get_origin(annotation) is list:
        return [leaf for part in typing.get_args(annotation) for leaf in leaves(part)]
    return [annotation]


@pytest.mark.parametrize("kind", KINDS, ids=lambda kind: kind.kind)
def test_no_event_has_a_field_for_free_text(kind):
    for field in fields(kind):
        allowed = (int, float, datetime, Enum, Content, types.NoneType)
        allowed += (str,) if f"{kind.kind}.{field.name}" in TOKENS else ()
        assert all(issubclass(leaf, allowed) for leaf in leaves(field.type)), field.name
        assert field.name not in ("v", "seq", "at", "actor", "kind", "ticket", "status")


def test_every_event_is_narrated():
    assert set(TITLES) == {kind.kind for kind in KINDS}


def append(desk, event, ticket_id=1):
    with desk.store.transaction():
        return desk.store.journal.append(ticket_id, "sam", event)


@pytest.mark.parametrize("text", ["ana@example.org", "Ana Silva", "Zoë", "line\n", "", "x" * 101, b"ana", {"a": 1}])
def test_text_is_refused_in_a_chained_field(desk, text):
    with pytest.raises(TypeError, match="text belongs in Content"):
        append(desk, events.Rerouted([text], Content.of("kept nowhere")))
    assert desk.store.journal.head()[0] == 0


def test_a_field_cannot_overwrite_the_envelope(desk):
    @dataclass
    class Forged(Event):
        actor: str

    with pytest.raises(TypeError, match="envelope"):
        append(desk, Forged("kim"))


def test_an_event_needs_a_transaction(desk):
    with pytest.raises(RuntimeError):
        desk.store.journal.append(1, "sam", events.Closed())


def test_personal_content_needs_a_ticket(desk):
    with pytest.raises(TypeError, match="belongs to a ticket"):
        append(desk, events.Tagged(Content.of(["vip"])), ticket_id=None)


def test_the_stored_form_is_the_documented_one(desk):
    append(desk, events.Closed())
    entry = append(desk, events.Tagged(Content.of(["vip"])))
    (first, first_hash), (body, own_hash) = desk.store.db.execute("SELECT body, hash FROM events ORDER BY seq")
    ((salt, data),) = desk.store.db.execute("SELECT salt, data FROM content")
    assert first_hash == hashlib.sha256(bytes(32) + first.encode()).digest()
    assert own_hash == hashlib.sha256(first_hash + body.encode()).digest()
    assert (len(salt), data) == (16, b'["vip"]')
    assert json.loads(body) == {
        **{"v": 1, "seq": 2, "at": f"{entry.at:%Y-%m-%dT%H:%M:%S.%f}"[:-3] + "Z", "actor": "sam", "kind": "tagged"},
        **{"ticket": 1, "tags": {"content": 1, "sha256": hashlib.sha256(salt + b"10" + data).hexdigest()}},
    }


def test_personal_content_is_stored_once_a_ticket_and_shared_content_once(desk):
    def references(shared):
        return [append(desk, events.Tagged(Content.of("same", shared=shared)), n).fields["tags"] for n in (1, 1, 2)]

    first, again, other = references(shared=False)
    assert first == again
    assert first["content"] != other["content"]
    assert first["sha256"] != other["sha256"], "the chain must not show that two customers wrote the same"
    assert len({reference["content"] for reference in references(shared=True)}) == 1


def test_the_word_erased_is_not_taken_for_an_erasure(desk):
    entry = append(desk, events.Assigned(Content.of("erased")))
    assert desk.store.journal.resolve(entry.fields["assignee"]) is not ERASED


def test_an_event_of_a_later_format_is_not_misread(desk):
    append(desk, events.Closed())
    desk.store.db.execute("UPDATE events SET body = json_set(body, '$.v', 2)")
    with pytest.raises(DeskError, match="newer version"):
        desk.store.journal.entries(1)
