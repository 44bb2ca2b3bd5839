"""What a reply may rest on. The customer's own words are never among it."""

from collections.abc import Sequence

from agents.case.case import Case
from tickets.models import Action, Direction, Evidence, EvidenceKind
from tickets.util import clock


def of(case: Case, actions: Sequence[Action] = ()) -> dict[str, Evidence]:
    """Returns every source by its id: the evidence, the actions, our earlier replies, the guidance and the date."""
    found = [evidence for evidence in case.tools.seen.values() if evidence.kind != EvidenceKind.PAST_TICKET]
    found += proposed(actions)
    for message in case.conversation:
        # Anyone can send us a mail that claims to be a colleague's reply, so such a copy backs nothing.
        if message.direction is Direction.OUT and not message.by_copy:
            found.append(
                plain(
                    EvidenceKind.OUR_REPLY, f"{EvidenceKind.OUR_REPLY}:{message.id}", "Our earlier reply", message.text
                )
            )
    if case.company_guidance:
        found.append(plain(EvidenceKind.GUIDANCE, EvidenceKind.GUIDANCE, "The team's guidance", case.company_guidance))
    found.append(plain(EvidenceKind.TODAY, EvidenceKind.TODAY, "Today", today()))
    return {evidence.id: evidence for evidence in found}


def proposed(actions: Sequence[Action]) -> list[Evidence]:
    return [
        plain(EvidenceKind.PROPOSED, f"{EvidenceKind.PROPOSED}:{number}", action.kind, action.effect)
        for number, action in enumerate(actions, 1)
    ]


def today() -> str:
    return f"Today is {clock.now():%A, %Y-%m-%d}."


def plain(kind: EvidenceKind, name: str, title: str, text: str) -> Evidence:
    """Returns evidence that comes from no file and no service."""
    return Evidence(id=name, kind=kind, source=kind, title=title, text=text)
