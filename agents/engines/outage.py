"""When the model is down the desk stops asking, hands new tickets to people, and says so in a banner."""

import time

from agents.engines.protocol import Fault, Overflow
from tickets import actors
from tickets.lifecycle import Status
from tickets.models import Reason
from tickets.operations import banners, review
from tickets.store import Store

NOTICE = "model"
_FIRST_PAUSE, _LONGEST_PAUSE = 30, 600
_MOST_REJECTED = 3
_HELD = (Reason.MODEL_ERROR, Reason.BUDGET)


class Outage:
    """One service's view of the model. The banner is shared: whoever takes it down ends every service's pause."""

    def __init__(self) -> None:
        self._failing: dict[str, set[int]] = {}
        """For each model, the tickets that it has failed since its last answer."""
        self._rejected: dict[str, set[int]] = {}
        """Likewise for bad requests. When ticket after ticket makes one, the settings are at fault."""
        self._cause = ""
        self._pause = 0.0
        self._until = 0.0

    def refuse_while_paused(self, store: Store) -> None:
        if time.monotonic() >= self._until:
            return
        if _has_banner(store):
            raise Fault(f"The model was not asked, as the desk is backing off. {self._cause}")
        self._until = 0

    def failed(self, store: Store, model: str, ticket_id: int, fault: Fault) -> None:
        """Takes note of a call that failed for good."""
        if isinstance(fault, Overflow):
            return
        if not (fault.passing or fault.lasting):
            self._rejected.setdefault(model, set()).add(ticket_id)
            if len(self._rejected[model]) < _MOST_REJECTED:
                return
        self._failing.setdefault(model, set()).update({ticket_id}, self._rejected.get(model, ()))
        # One ticket's failures may be down to that ticket, and must not stop the others.
        is_general = fault.lasting or fault.retry_after or len(self._failing[model]) > 1
        if is_general and time.monotonic() >= self._until:
            self._pause = min(2 * self._pause or _FIRST_PAUSE, _LONGEST_PAUSE)
            self._until = time.monotonic() + max(self._pause, fault.retry_after)
        self._cause = fault.cause
        announce(store, fault.cause)

    def answered(self, store: Store, model: str) -> None:
        self._failing.pop(model, None)
        self._rejected.pop(model, None)
        if self._failing:
            return
        self._pause = self._until = 0
        if not _has_banner(store):
            return
        with store.transaction():
            if held(store):
                store.notices.post(NOTICE, "The model answers again. `desk retry` gives it the tickets that were held.")
            else:
                store.notices.clear(NOTICE)


def announce(store: Store, cause: str) -> None:
    text = f"{cause} Tickets are held among the escalations until `desk retry`."
    banners.show(store, NOTICE, text)


def _has_banner(store: Store) -> bool:
    return any(notice.key == NOTICE for notice in store.notices.all())


def held(store: Store) -> list[int]:
    """The tickets that a model's fault or a budget left with people, and that nobody has begun to answer."""
    tickets = [t for t in store.tickets.with_status(Status.ESCALATED) if t.reason in _HELD and not t.owner]
    return [t.id for t in tickets if not ((draft := store.drafts.current(t)) and actors.is_person(draft.author))]


def retry_held(store: Store, actor: str) -> list[int]:
    """Gives every held ticket back to the workers, and ends the pause. Returns their ids."""
    with store.transaction():
        store.notices.clear(NOTICE)
        return [review.retry(store, ticket_id, actor).id for ticket_id in held(store)]
