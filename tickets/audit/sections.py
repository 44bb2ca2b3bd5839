"""What each kind of event holds, as text under headings.

Content is stored without the fields that have their default, so such a field is read with `get`.
"""

import json
from collections.abc import Callable, Iterable
from typing import Any

from tickets.audit.replay import as_json, whole_request
from tickets.store.journal import Entry

Fields = dict[str, Any]
Sections = dict[str, str]

BULKY = ("Request", "Response", "Settings then", "As sent", "With quoted history")
"""Headings of text that is there for completeness, which a reader may want folded away."""


def _bullets(lines: Iterable[str]) -> str:
    return "\n".join(f"• {line}" for line in lines)


def _json(value: object) -> str:
    return json.dumps(value, indent=2, ensure_ascii=False)


def _mail(mail: Fields) -> Sections:
    name, sender = mail.get("sender_name", ""), mail.get("sender", "")
    headers = {
        "From": f"{name} <{sender}>" if name and sender else name or sender,
        "Reply-To": mail.get("reply_to"),
        "To": ", ".join(mail.get("to", [])),
        "Cc": ", ".join(mail.get("cc", [])),
        "Date": mail.get("date"),
        "Subject": mail.get("subject"),
    }
    return {
        "Headers": "\n".join(f"{name}: {value}" for name, value in headers.items() if value),
        "Text": mail.get("text", ""),
        "Attachments": _bullets(f"{file['name']} ({file['size']:,} bytes)" for file in mail.get("attachments", [])),
        "With quoted history": mail.get("full_text", ""),
    }


def _message(fields: Fields) -> Sections:
    raw = fields["raw"] if fields["direction"] == "out" and not fields["imported"] else None
    return _mail(fields["mail"]) | {"As sent": raw.decode(errors="replace") if isinstance(raw, bytes) else ""}


def _gate(fields: Fields) -> Sections:
    scores = ", ".join(f"{name} {score:.0%}" for name, score in fields["routing"]["scores"].items())
    return {"Router": scores, "Settings then": _json(fields["settings"])}


def _plan(fields: Fields) -> Sections:
    plan = fields["plan"]
    tasks = [
        f"{task['worker']}: ask {', '.join(map(str, task['asks']))}"
        + (f", after {' and '.join(task['depends_on'])}" if task.get("depends_on") else "")
        for task in plan["tasks"]
    ]
    return {
        "Why": plan["reason"],
        "Asks": "\n".join(f"{ask['id']}. “{ask['quote']}”" for ask in plan["asks"]),
        "Tasks": _bullets(tasks),
        "Concern": plan.get("concern", "").replace("_", " "),
        "To ask the customer": plan.get("clarifying_question", ""),
    }


def _look_up(fields: Fields) -> Sections:
    sections = {"Query": fields["query"] if isinstance(fields["query"], str) else _json(fields["query"])}
    for number, item in enumerate(fields["found"], 1):
        doubt = "" if item.get("confident", True) else ", not a clear match"
        sections[f"{number}. {item['title']} ({item['source']}{doubt})"] = item["text"]
    return sections


def _model_call(fields: Fields) -> Sections:
    return {
        "Prompt version": fields["prompt_version"],
        "Request": _json(whole_request(fields["request"])),
        "Response": _json(fields["response"]),
    }


def _finding(fields: Fields) -> Sections:
    finding, sections = fields["finding"], {}
    for answer in finding["answers"]:
        heading = f"Ask {answer['ask']}: {'answered' if answer['answered'] else 'cannot answer'}"
        sections[heading] = f"{answer['text']}\n\n{_bullets(answer.get('evidence', []))}".strip()
    proposed = (", ".join(filter(None, proposal.values())) for proposal in finding.get("actions", []))
    sums = (f"{each['expression']} = {each['result']}" for each in finding.get("calculations", []))
    return sections | {"Proposed": _bullets(proposed), "Worked out": _bullets(sums)}


def _review(fields: Fields) -> Sections:
    verdict = fields["verdict"]
    return {
        "Why": verdict["reason"],
        "Sent back": _bullets(f"{item['worker']}: {item['feedback']}" for item in verdict.get("revisions", [])),
        "Missed by the plan": _bullets(f"{item['worker']}: {item['summary']}" for item in verdict.get("missed", [])),
        "Reply": verdict.get("reply", ""),
    }


def _reading(fields: Fields) -> Sections:
    statements = (
        f"{each['kind'].replace('_', '-')}: “{each['quote']}” ({each.get('source', 'no source')})"
        for each in fields.get("statements") or []
    )
    return {"Problems": _bullets(fields["problems"]), "The reply states": _bullets(statements)}


def _draft(fields: Fields) -> Sections:
    draft = fields["draft"]
    envelope = draft.get("envelope", {})
    return {
        "To": ", ".join(envelope.get("to", [])),
        "Cc": ", ".join(envelope.get("cc", [])),
        "Attachments": _bullets(f"{file['name']} ({file['size']:,} bytes)" for file in envelope.get("files", [])),
        "Text": draft["text"],
        "Actions": _bullets(action["effect"] for action in draft.get("actions", [])),
        "Sources": _bullets(draft.get("sources", [])),
        "Warnings": _bullets(draft.get("warnings", [])),
    }


def _escalation(fields: Fields) -> Sections:
    escalation = fields["escalation"]
    return {
        "Why": escalation["detail"],
        "The customer's words": escalation.get("quote", ""),
        "Tried": _bullets(escalation.get("tried", [])),
    }


_SECTIONS: dict[str, Callable[[Fields], Sections]] = {
    "message_added": _message,
    "rule_applied": lambda f: {"Routed to": " + ".join(f["guidance"]["workers"]) if f["guidance"] else ""},
    "acknowledgement_started": lambda f: _mail(f["mail"]),
    "acknowledgement_failed": lambda f: {"Why": f["error"]},
    "gated": _gate,
    "planned": _plan,
    "looked_up": _look_up,
    "model_called": _model_call,
    "found": _finding,
    "worker_failed": lambda f: {"Error": f["error"]},
    "reviewed": _review,
    "checked": lambda f: {"Problems": _bullets(f["problems"])},
    "cross_checked": _reading,
    "drafted": _draft,
    "escalated": _escalation,
    "composed": lambda f: {"Subject": f["subject"]},
    "approved": lambda f: {"To leave at": f["release_at"]},
    "revision_requested": lambda f: {"Feedback": f["guidance"]["feedback"][-1]},
    "redacted": lambda f: _mail(f["mail"]),
    "action_started": lambda f: {"Effect": f["action"]["effect"], "Idempotency key": f["key"]},
    "action_settled": lambda f: {"Result": f["note"]},
    "send_started": lambda f: {"To": ", ".join(f["mail"].get("to", []) + f["mail"].get("cc", []))},
    "send_postponed": lambda f: {"Why": f["error"]},
}


def of(entry: Entry) -> Sections:
    return _SECTIONS[entry.kind](entry.fields) if entry.kind in _SECTIONS else {}


def verbatim(entry: Entry) -> Sections:
    """For a kind of event that this version does not know."""
    shown = as_json(entry)
    return {name: _json(shown[name]) for name in entry.fields}
