"""What the network is taught to say of a sentence, and of a mail."""

from dataclasses import dataclass

WORKERS = frozenset({"billing", "technical", "account"})
CATEGORIES = frozenset({"security", "legal", "harassment", "privacy", "self_harm", "safety"})
# Orders a thing, asks about it, reports a fault, refuses it, supposes it, tells of it, has tried a remedy.
ACTS = frozenset({"do", "ask", "problem", "dont", "maybe", "did", "tried", "thanks", "solved"})
# `foreign`: not English. `unfamiliar`: nor one of the other languages in which sensitive mail is taught.
KINDS = frozenset({"novel", "human", "foreign", "unfamiliar", "sensitive", "spam", "vague"})
# `wants`: it leaves us something to do. `new`: a separate ask begins. `frame`: a greeting, signature, footer or log.
ROLES = frozenset({"wants", "new", "subject", "frame"})
LABELS = tuple(sorted(WORKERS | CATEGORIES | ACTS | KINDS | ROLES))


@dataclass(frozen=True)
class Part:
    """A stretch of a mail. Each of its labels is true of at least one of its sentences, and no other is true of any."""

    text: str
    labels: frozenset[str] = frozenset()
    unknown: frozenset[str] = frozenset()
    """Labels that the part says nothing about; they carry no loss."""
    request: str = ""
    """The procedure that it asks for."""

    def __post_init__(self) -> None:
        if strange := self.labels - set(LABELS):
            raise ValueError(f"There is no label called {min(strange)}: {self.text}")


Mail = list[Part]


def merged(parts: list[Part], joint: str = " ") -> Part:
    labels = frozenset().union(*(part.labels for part in parts))
    unknown = frozenset().union(*(part.unknown for part in parts)) - labels
    return Part(joint.join(part.text for part in parts), labels, unknown)
