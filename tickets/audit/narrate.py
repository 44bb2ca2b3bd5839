"""Tells a ticket's history in words, for the terminal, the TUI and the case file alike."""

import difflib
import json
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from tickets.audit.replay import as_json
from tickets.models import Priority
from tickets.store.journal import ERASED, Entry
from tickets.text import count, one_line


@dataclass(frozen=True)
class Step:
    entry: Entry
    title: str
    sections: dict[str, str] = field(default_factory=dict)
    """Text under headings. It is outside text: make it inert before showing it."""
    diff: list[str] = field(default_factory=list)
    """Against the draft before; each line starts with "+", "-" or a space."""


Fields = dict[str, Any]
Told = tuple[str, dict[str, str]]


def _bullets(lines: list[str]) -> str:
    return "\n".join(f"• {line}" for line in lines)


def _message(fields: Fields) -> Told:
    mail = fields["mail"]
    titles = {"in": "The customer wrote", "out": "We replied", "note": "Private note"}
    headers = {"From": mail.get("sender"), "To": ", ".join(mail.get("to", [])), "Subject": mail.get("subject")}
    return "Automated mail arrived" if fields["automated"] else titles[fields["direction"]], {
        "Headers": "\n".join(f"{name}: {value}" for name, value in headers.items() if value),
        "Text": mail.get("text", ""),
        "Attachments": _bullets([attachment["name"] for attachment in mail.get("attachments", [])]),
    }


def _gate(fields: Fields) -> Told:
    scores = ", ".join(f"{name} {score:.0%}" for name, score in fields["routing"]["scores"].items())
    return "Passed the sensitive gate" if fields["passed"] else "Stopped at the gate", {
        "Router": scores,
        "Settings then": json.dumps(fields["settings"]),
    }


def _plan(fields: Fields) -> Told:
    plan = fields["plan"]
    tasks = [
        f"{task['worker']}: ask {', '.join(map(str, task['asks']))}"
        + (f", after {' and '.join(task['depends_on'])}" if task.get("depends_on") else "")
        for task in plan["tasks"]
    ]
    return f"Plan: {' + '.join(fields['workers']) or 'no worker'}, {fields['confidence']:.0%} sure", {
        "Why": plan["reason"],
        "Asks": "\n".join(f"{ask['id']}. “{ask['quote']}”" for ask in plan["asks"]),
        "Tasks": _bullets(tasks),
    }


def _look_up(fields: Fields) -> Told:
    found = {
        f"{item['title']} ({item['source']}{'' if item.get('confident', True) else ', not a clear match'})": item[
            "text"
        ]
        for item in fields["found"]
    }
    tool = fields["tool"].replace("_", " ")
    return f"Looked in {tool}: {count(len(found), 'result')}", {"Query": fields["query"], **found}


def _model_call(fields: Fields) -> Told:
    tokens = f"{fields['input_tokens']:,} tokens in, {fields['output_tokens']:,} out"
    return f"Called {fields['model']}: {tokens}", {
        "Prompt version": fields["prompt_version"],
        "Request": json.dumps(fields["request"], indent=2, ensure_ascii=False),
        "Response": json.dumps(fields["response"], indent=2, ensure_ascii=False),
    }


def _finding(fields: Fields) -> Told:
    answers = fields["finding"]["answers"]
    sections = {
        f"Ask {answer['ask']}: {'answered' if answer['answered'] else 'cannot answer'}": "\n\n".join(
            filter(None, [answer["text"], _bullets(answer.get("evidence", []))])
        )
        for answer in answers
    }
    return f"Finding: {sum(answer['answered'] for answer in answers)} of {len(answers)} answered", sections


def _review(fields: Fields) -> Told:
    verdict = fields["verdict"]
    return f"Review, round {fields['round']}: {fields['decision']}", {
        "Why": verdict["reason"],
        "Sent back": _bullets([f"{item['worker']}: {item['feedback']}" for item in verdict.get("revisions", [])]),
        "Missed by the plan": _bullets([f"{item['worker']}: {item['summary']}" for item in verdict.get("missed", [])]),
        "Reply": verdict.get("reply", ""),
    }


def _draft(fields: Fields) -> Told:
    draft = fields["draft"]
    return f"Draft {fields['version']}", {"Text": draft["text"], "Warnings": _bullets(draft.get("warnings", []))}


def _escalation(fields: Fields) -> Told:
    escalation = fields["escalation"]
    return "Taken over" if fields["reason"] == "taken_over" else f"Escalated: {fields['reason'].replace('_', ' ')}", {
        "Why": escalation["detail"],
        "The customer's words": escalation.get("quote", ""),
        "Tried": _bullets(escalation.get("tried", [])),
    }


_TELLERS: dict[str, Callable[[Fields], Told]] = {
    "message_added": _message,
    "claimed": lambda f: (f"The {f['engine']} engine began", {}),
    "released": lambda f: ("Put back, because its process stopped", {}),
    "gated": _gate,
    "planned": _plan,
    "looked_up": _look_up,
    "model_called": _model_call,
    "found": _finding,
    "worker_failed": lambda f: ("The worker failed", {"Error": f["error"]}),
    "reviewed": _review,
    "checked": lambda f: (f"Checks {'passed' if f['passed'] else 'failed'}", {"Problems": _bullets(f["problems"])}),
    "drafted": _draft,
    "escalated": _escalation,
    "approved": lambda f: (f"Approved draft {f['version']}", {"To leave at": f["release_at"]}),
    "approval_voided": lambda f: (f"Approval withdrawn: {f['cause'].replace('_', ' ')}", {}),
    "revision_requested": lambda f: ("Asked for a revision", {"Feedback": f["guidance"]["feedback"][-1]}),
    "rerouted": lambda f: (f"Re-routed to {' + '.join(f['workers'])}", {}),
    "snoozed": lambda f: (f"Snoozed until {f['until']}", {}),
    "merged": lambda f: (f"Merged ticket {f['source']} into {f['into']}", {}),
    "assigned": lambda f: (f"Assigned to {f['assignee'] or 'nobody'}", {}),
    "tagged": lambda f: (f"Tags: {', '.join(f['tags']) or 'none'}", {}),
    "prioritised": lambda f: (f"Priority: {Priority(f['priority']).name.lower()}", {}),
    "send_started": lambda f: ("Began to send", {"To": ", ".join(f["mail"]["to"] + f["mail"].get("cc", []))}),
    "send_postponed": lambda f: (f"Sending put off until {f['until']}", {"Why": f["error"]}),
    "sent": lambda f: ("Saved in outbox/, not mailed" if f["via"] == "outbox" else "Mailed", {}),
}


def _is_erased(value: object) -> bool:
    return value == ERASED or (isinstance(value, list) and ERASED in value)


def _tell(entry: Entry) -> Told:
    plain_title = entry.kind.replace("_", " ").capitalize()
    if any(map(_is_erased, entry.fields.values())):
        return f"{plain_title} ({ERASED})", {}
    if teller := _TELLERS.get(entry.kind):
        return teller(entry.fields)
    shown = as_json(entry)
    return plain_title, {name: json.dumps(shown[name], indent=2, ensure_ascii=False) for name in entry.fields}


def narrate(entries: list[Entry]) -> list[Step]:
    steps, last_draft = [], ""
    for entry in entries:
        title, sections = _tell(entry)
        diff: list[str] = []
        if entry.kind == "drafted" and sections:
            before, last_draft = last_draft.splitlines(), sections["Text"]
            lines = difflib.unified_diff(before, last_draft.splitlines(), n=len(before), lineterm="")
            diff = list(lines)[3:] if before else []
        steps.append(Step(entry, one_line(title), {name: text for name, text in sections.items() if text}, diff))
    return steps
