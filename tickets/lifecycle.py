"""Every way a ticket's status can change, as one table."""

from enum import StrEnum

from tickets.util.errors import Refused


class Status(StrEnum):
    NEW = "new"
    WORKING = "working"
    REVIEW = "review"
    ESCALATED = "escalated"
    SENDING = "sending"
    WAITING = "waiting"
    SNOOZED = "snoozed"
    RESOLVED = "resolved"
    PARKED = "parked"


class Move(StrEnum):
    """The value completes the sentence "it cannot be ..."."""

    REOPEN = "reopened"
    PARK = "parked"
    CLAIM = "claimed"
    RELEASE = "released"
    DRAFT = "drafted"
    COMPOSE = "given a mail to send"
    ESCALATE = "escalated"
    REWORK = "sent back to the workers"
    APPROVE = "approved"
    RESTORE = "returned to review"
    ANSWER = "marked as answered"
    FOLLOW_UP = "followed up"
    SNOOZE = "snoozed"
    CLOSE = "closed"


_ANY = frozenset(Status)
_WITH_A_PERSON = frozenset({Status.REVIEW, Status.ESCALATED})

TRANSITIONS: dict[Move, tuple[frozenset[Status], Status]] = {
    Move.REOPEN: (_ANY, Status.NEW),
    Move.PARK: (_ANY - {Status.SENDING}, Status.PARKED),
    Move.CLAIM: (frozenset({Status.NEW}), Status.WORKING),
    Move.RELEASE: (frozenset({Status.WORKING}), Status.NEW),
    Move.DRAFT: (frozenset({Status.WORKING}), Status.REVIEW),
    Move.COMPOSE: (_ANY - {Status.SENDING}, Status.REVIEW),
    Move.ESCALATE: (_ANY, Status.ESCALATED),
    Move.REWORK: (_ANY - {Status.SENDING}, Status.NEW),
    Move.APPROVE: (_WITH_A_PERSON, Status.SENDING),
    Move.RESTORE: (frozenset({Status.SENDING, Status.SNOOZED}), Status.REVIEW),
    Move.ANSWER: (_ANY, Status.WAITING),
    Move.FOLLOW_UP: (frozenset({Status.WAITING, Status.RESOLVED}), Status.REVIEW),
    Move.SNOOZE: (_WITH_A_PERSON | {Status.SNOOZED}, Status.SNOOZED),
    Move.CLOSE: (_ANY - {Status.SENDING, Status.RESOLVED}, Status.RESOLVED),
}


def allows(status: Status, move: Move) -> bool:
    return status in TRANSITIONS[move][0]


def after(status: Status, move: Move) -> Status:
    if not allows(status, move):
        raise Refused(f"The ticket's status is {status}, so it cannot be {move}.")
    return TRANSITIONS[move][1]
