"""One ticket's history for someone who has no desk: a page to read, and JSON from which to check it."""

import base64
import json
from collections.abc import Iterator
from dataclasses import dataclass
from importlib import resources
from pathlib import Path
from typing import Any

import jinja2

from tickets import actors
from tickets.audit import replay
from tickets.audit.narrate import deed, narrate
from tickets.audit.output import make_folder, replacing
from tickets.audit.sections import BULKY
from tickets.store import Store, crosscheck
from tickets.store.journal import GENESIS, Entry
from tickets.util import clock
from tickets.util.text import printable


@dataclass(frozen=True)
class Decision:
    """An approval, and what came of it."""

    approval: Entry
    outcomes: list[str]


def write(store: Store, ticket_id: int, folder: Path) -> tuple[Path, Path]:
    with store.snapshot():
        ticket, entries = store.tickets.get(ticket_id), replay.replay(store, ticket_id)
        seq, head = store.journal.head()
        case = {
            "ticket": {
                "id": ticket.id,
                "subject": ticket.subject,
                "customer": ticket.customer,
                "status": ticket.status,
            },
            "exported": {"at": clock.iso(clock.now()), "by": actors.login(), "seq": seq, "head": head.hex()},
            "events": [replay.as_json(entry) for entry in entries],
            "proof": _proof(store, [store.journal.entry(entry.seq) for entry in entries]),
        }
    make_folder(folder)
    page, data = (folder / f"case-{ticket.id}.{ending}" for ending in ("html", "json"))
    with replacing(page) as page_scratch, replacing(data) as data_scratch:
        page_scratch.write_text(_page(case, entries), "utf-8")
        data_scratch.write_text(json.dumps(case, indent=1), "utf-8")
    return page, data


def _proof(store: Store, stored: list[Entry]) -> dict[str, Any]:
    """The very bytes that were hashed, so that the hashes can be worked out again anywhere."""
    links, content = [], {}
    for entry in stored:
        previous, body, own_hash = crosscheck.stored_event(store, entry.seq)
        links.append({"previous": (previous or GENESIS).hex(), "body": body.decode(), "hash": own_hash.hex()})
        for reference in replay.references(entry):
            if row := crosscheck.content(store, reference["content"]):
                content_id, owner, is_json, salt, data = row
                flags = f"{is_json:d}{owner is None:d}"
                content[content_id] = {"salt": salt.hex(), "flags": flags, "base64": _base64(data)}
    return {"events": links, "content": content}


def _base64(data: bytes) -> str:
    return base64.b64encode(data).decode()


def _decisions(entries: list[Entry]) -> Iterator[Decision]:
    states = {e.fields["action_id"]: e.fields["state"] for e in entries if {"action_id", "state"} <= e.fields.keys()}
    for approval in (entry for entry in entries if entry.kind == "approved"):
        outcomes = []
        for step in narrate([e for e in entries if e.fields.get("approval_id") == approval.fields["approval_id"]]):
            fields = step.entry.fields
            if step.entry.kind == "action_started":
                outcomes.append(f"Action {fields['action_id']}, {deed(fields)}: {states[fields['action_id']]}")
            elif step.entry.kind in ("sent", "approval_voided"):
                outcomes.append(step.title)
        yield Decision(approval, outcomes)


def _downloads(entry: Entry) -> list[tuple[str, str]]:
    """A message's raw form and attachments: each one's name, and its bytes in base64."""
    if entry.kind != "message_added":
        return []
    mail = entry.fields["mail"]
    names = [file["name"] for file in mail.get("attachments", [])] if isinstance(mail, dict) else []
    files = [(f"message-{entry.fields['message_id']}.eml", entry.fields["raw"])]
    files += zip(names, entry.fields["files"], strict=False)
    return [(name, _base64(data)) for name, data in files if isinstance(data, bytes)]


def _page(case: dict[str, Any], entries: list[Entry]) -> str:
    environment = jinja2.Environment(
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        finalize=lambda value: printable(value) if type(value) is str else value,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    template = environment.from_string(resources.files(__package__).joinpath("case_file.html").read_text("utf-8"))
    hashes = [link["hash"] for link in case["proof"]["events"]]
    return template.render(
        case,
        steps=list(zip(narrate(entries), hashes, strict=True)),
        decisions=list(_decisions(entries)),
        downloads=_downloads,
        is_person=actors.is_person,
        bulky=BULKY,
    )
