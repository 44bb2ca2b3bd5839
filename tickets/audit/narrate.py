"""Tells a ticket's history in words, for the terminal, the TUI and the case file alike."""

import difflib
from collections.abc import Callable
from dataclasses import dataclass, field

from tickets.audit import sections
from tickets.audit.sections import Fields
from tickets.models import Priority
from tickets.money import Money
from tickets.store.journal import ERASED, Entry
from tickets.util.text import count, one_line


@dataclass(frozen=True)
class Step:
    entry: Entry
    title: str
    sections: dict[str, str] = field(default_factory=dict)
    """Text under headings. It is outside text: make it inert before showing it."""
    diff: list[str] = field(default_factory=list)
    """Against the draft before; each line starts with "+", "-" or a space."""


def words(token: str) -> str:
    return token.replace("_", " ")


def deed(started: Fields) -> str:
    """What an action was, from the fields that outlive erasure: "refund of 49.00 USD"."""
    if started["amount"] is None:
        return words(started["name"])
    return f"{words(started['name'])} of {Money(minor=started['amount'], currency=started['currency'])}"


def _message(fields: Fields) -> str:
    titles = {"in": "The customer wrote", "out": "We replied", "note": "Private note", "side": "Side conversation"}
    return "Automated mail arrived" if fields["automated"] else titles[fields["direction"]]


def _model_call(fields: Fields) -> str:
    tokens_in = fields["input_tokens"] + fields["cache_read_tokens"] + fields["cache_write_tokens"]
    cost = "" if fields["cost_micros"] is None else f", ${fields['cost_micros'] / 1e6:.4f}"
    return f"Called {fields['model']}: {tokens_in:,} tokens in, {fields['output_tokens']:,} out{cost}"


def _finding(fields: Fields) -> str:
    if fields["finding"] is ERASED:
        return "Finding"
    answers = fields["finding"]["answers"]
    return f"Finding: {sum(answer['answered'] for answer in answers)} of {len(answers)} answered"


def _action(fields: Fields) -> str:
    opening = "as a task for a person" if fields["state"] == "task" else "began"
    return f"Action {fields['action_id']} {opening}: {deed(fields)}"


def _outcome(fields: Fields) -> str:
    outcomes = {"done": "is done", "pending": "is accepted but not confirmed", "unknown": "has an unknown outcome"}
    return f"Action {fields['action_id']} {outcomes.get(fields['state'], fields['state'])}"


def _spam(fields: Fields) -> str:
    causes = {"pitch": ": a sales pitch", "server": ": marked by the mail server", "blocked": ": a blocked sender"}
    blocking = ", and blocked the sender" if fields["blocks_sender"] else ""
    return f"Parked as spam{causes.get(fields['cause'], '')}{blocking}"


def _verdict(fields: Fields) -> str:
    return "passed" if fields["passed"] else "failed"


# A title must hold when its event's content is erased.
TITLES: dict[str, Callable[[Fields], str]] = {
    "message_added": _message,
    "addressed": lambda f: "Addressed" if f["customer"] is ERASED else f"Replies go to {f['customer']}",
    "filed": lambda f: f"In the inbox {f['inbox']}",
    "rule_applied": lambda f: "A rule matched" if f["rule"] is ERASED else f"The rule “{f['rule']}” matched",
    "claimed": lambda f: f"The {f['engine']} engine began",
    "released": lambda f: "Put back, because its process stopped",
    "gated": lambda f: "Passed the sensitive gate" if f["passed"] else "Stopped at the gate",
    "planned": lambda f: f"Plan: {' + '.join(f['workers']) or 'no worker'}, {f['confidence']:.0%} sure",
    "looked_up": lambda f: f"Looked in {words(f['tool'])}: {count(len(f['found']), 'result')}",
    "model_called": _model_call,
    "found": _finding,
    "worker_failed": lambda f: "The worker failed",
    "reviewed": lambda f: f"Review, round {f['round']}: {f['decision']}",
    "checked": lambda f: f"Checks {_verdict(f)}",
    "cross_checked": lambda f: f"The independent check {_verdict(f)}",
    "drafted": lambda f: f"Draft {f['version']}",
    "escalated": lambda f: "Taken over" if f["reason"] == "taken_over" else f"Escalated: {words(f['reason'])}",
    "composed": lambda f: "Opened the ticket, to write first",
    "attached": lambda f: "Attached a file" if f["file"] is ERASED else f"Attached {f['file']['name']}",
    "side_mail_begun": lambda f: "Began a mail to a third party",
    "side_mail_ended": lambda f: "Put back as it was before the mail to a third party",
    "side_mail_sent": lambda f: "Side mail " + ("saved in outbox/, not mailed" if f["via"] == "outbox" else "mailed"),
    "split": lambda f: f"Split a message of ticket {f['source']} into ticket {f['into']}",
    "approved": lambda f: f"Approved draft {f['version']}",
    "approval_voided": lambda f: f"Approval withdrawn: {words(f['cause'])}",
    "revision_requested": lambda f: "Asked for a revision",
    "rerouted": lambda f: f"Re-routed to {' + '.join(f['workers'])}",
    "handed_back": lambda f: "Handed back to the workers",
    "not_sensitive": lambda f: "Not sensitive after all",
    "marked_spam": _spam,
    "not_spam": lambda f: "Brought back: not spam",
    "retried": lambda f: "Given to the workers again",
    "closed": lambda f: "Closed",
    "snoozed": lambda f: f"Snoozed until {f['until']}",
    "woke": lambda f: "Woke from its snooze",
    "merged": lambda f: f"Merged ticket {f['source']} into {f['into']}",
    "assigned": lambda f: "Assigned" if f["assignee"] is ERASED else f"Assigned to {f['assignee'] or 'nobody'}",
    "tagged": lambda f: "Tags" if f["tags"] is ERASED else f"Tags: {', '.join(f['tags']) or 'none'}",
    "prioritised": lambda f: f"Priority: {Priority(f['priority']).name.lower()}",
    "erased": lambda f: "The customer was erased" if f["whole"] else "Another person's part was erased",
    "redacted": lambda f: f"Message {f['message_id']} was kept, without that person",
    "paused": lambda f: "Paused all acting alone",
    "resumed": lambda f: "Resumed acting alone",
    "incident_changed": lambda f: f"Incident {f['incident_id']} is {f['state']}",
    "incident_named": lambda f: f"Named incident {f['incident_id']}",
    "incident_answered": lambda f: f"Approved {count(len(f['approvals']), 'mail')} about incident {f['incident_id']}",
    "incident_undone": lambda f: f"Took back the mails about incident {f['incident_id']}",
    "joined_incident": lambda f: f"Joined incident {f['incident_id']}",
    "left_incident": lambda f: f"Removed from incident {f['incident_id']}",
    "incident_letter": lambda f: f"Gets the mail to all customers of incident {f['incident_id']}",
    "incident_letter_withdrawn": lambda f: f"Put back as it was before the mail about incident {f['incident_id']}",
    "reply_held": lambda f: "The reply waits for its actions",
    "action_started": _action,
    "action_retried": lambda f: f"Action {f['action_id']} was asked for again, under the same key",
    "action_settled": _outcome,
    "reply_freed": lambda f: "Every action is confirmed, so the reply may go",
    "acknowledgement_started": lambda f: "Began to send the acknowledgement",
    "acknowledged": lambda f: (
        "Acknowledgement " + ("saved in outbox/, not mailed" if f["via"] == "outbox" else "mailed")
    ),
    "acknowledgement_failed": lambda f: "The acknowledgement failed, and is not tried again",
    "send_started": lambda f: "Began to send",
    "send_postponed": lambda f: f"Sending put off until {f['until']}",
    "sent": lambda f: "Saved in outbox/, not mailed" if f["via"] == "outbox" else "Mailed",
}


def _is_erased(value: object) -> bool:
    return value is ERASED or (isinstance(value, list) and any(item is ERASED for item in value))


def _tell(entry: Entry) -> tuple[str, dict[str, str]]:
    known = TITLES.get(entry.kind)
    title = known(entry.fields) if known else words(entry.kind).capitalize()
    erased = {name for name, value in entry.fields.items() if _is_erased(value)}
    # A message reads the same without its raw form or an attachment.
    if erased - {"raw", "files"}:
        return f"{title} ({ERASED})", {}
    told = sections.of(entry) if known else sections.verbatim(entry)
    return f"{title} (partly {ERASED})" if erased else title, {name: text for name, text in told.items() if text}


def _diff(before: str, after: str) -> list[str]:
    old = before.splitlines()
    return list(difflib.unified_diff(old, after.splitlines(), n=len(old), lineterm=""))[3:] if old else []


def narrate(entries: list[Entry]) -> list[Step]:
    """`entries` are those of `replay`, with their content filled in."""
    steps: list[Step] = []
    last_drafts: dict[int | None, str] = {}
    has_merged = len({entry.ticket_id for entry in entries}) > 1
    for entry in entries:
        title, told = _tell(entry)
        diff = []
        if entry.kind == "drafted":
            text = told.get("Text", "")
            diff = _diff(last_drafts.get(entry.ticket_id, ""), text) if text else []
            last_drafts[entry.ticket_id] = text
        title = one_line(f"#{entry.ticket_id}: {title}" if has_merged else title)
        # An actor in a team has a path, as in ai:commerce/refunds.
        depth = entry.actor.count("/") if entry.actor.startswith("ai:") else 0
        steps.append(Step(entry, "│ " * depth + title, told, diff))
    return steps
