"""The search language of the TUI and of `desk list`. Any text at all is a valid query."""

import re
from dataclasses import dataclass, field

from tickets.lifecycle import Status
from tickets.models import Priority, Reason
from tickets.store.words import spelt

FILTERS = (
    "from",
    "status",
    "worker",
    "reason",
    "tag",
    "assignee",
    "inbox",
    "priority",
    "since",
    "is",
    "incident",
    "tickets",
)

_PART = re.compile(rf'(?:({"|".join(FILTERS)}):)?(?:"([^"]*)"?|([^\s"]*))', re.I)
_WORD = re.compile(r"[^\W_]+")
_MOST_PARTS = 30


@dataclass(frozen=True)
class Query:
    phrases: list[list[str]] = field(default_factory=list)
    """Each is words that must stand together; a lone word is a phrase of one."""
    filters: dict[str, list[str]] = field(default_factory=dict)
    """A filter given twice matches either value."""
    ticket_id: int | None = None
    is_unfinished: bool = False
    """The last word may be only the start of one."""


def words(text: str) -> list[str]:
    return _WORD.findall(spelt(text))[:_MOST_PARTS]


def parse(text: str) -> Query:
    text = text.encode(errors="replace").decode()
    if number := re.fullmatch(r"\s*#([0-9]{1,18})\s*", text):
        return Query([[number[1]]], ticket_id=int(number[1]))
    phrases: list[list[str]] = []
    filters: dict[str, list[str]] = {}
    is_unfinished = False
    for name, quoted, bare in [part for part in _PART.findall(text) if part[1] or part[2]][:_MOST_PARTS]:
        if name:
            filters.setdefault(name.casefold(), []).append((quoted or bare).lower())
        elif found := words(quoted or bare):
            phrases.append(found)
            is_unfinished = not quoted
    return Query(phrases, filters, is_unfinished=is_unfinished)


def mistake(text: str) -> str | None:
    """Returns why a query that is to be kept, in a rule or a queue, would not find what its writer means."""
    asked = parse(text)
    if not (asked.phrases or asked.filters):
        return "an empty search finds every ticket"
    for word in re.sub(r'"[^"]*"', '""', text).split():
        name, colon, value = word.partition(":")
        if colon and name.isalpha() and name.lower() not in FILTERS:
            return f"{name}: is not a filter; those are {', '.join(FILTERS)}. Put plain words in quotation marks"
        if colon and not value:
            return f"write the value of {word} without a space before it"
        if word in ("OR", "AND", "NOT"):
            return f"the search has no {word}: all of its parts must hold"
        if word.startswith("-"):
            return "the search cannot leave a word out"
    choices: dict[str, list[str]] = {
        "status": list(Status),
        "reason": list(Reason),
        "priority": [level.name.lower() for level in Priority],
    }
    for name, known in choices.items():
        for value in asked.filters.get(name, []):
            if not any(choice.startswith(value) for choice in known):
                return f"{name}:{value} finds nothing; choose from {', '.join(known)}"
    return None
