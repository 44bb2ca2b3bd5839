"""Everything the screen shows of one ticket, read at one moment."""

from dataclasses import dataclass

from agents.engines import spend
from agents.suggestions import offers
from agents.suggestions.offers import Suggestion
from desk.config import Config
from tickets import actors, events
from tickets.lifecycle import Status
from tickets.mail import compose
from tickets.mail.recipients import Recipients
from tickets.models import (
    Action,
    ActionState,
    Approval,
    ApprovalState,
    Casework,
    Direction,
    Escalation,
    Evidence,
    EvidenceKind,
    Message,
    StoredAction,
    StoredDraft,
    Ticket,
)
from tickets.operations import acting, envelopes, spam
from tickets.store import Store, edits
from tickets.store.edits import Edit
from tickets.store.incidents import Incident
from tickets.store.journal import Entry

_FOR_A_PERSON = (ActionState.TASK, ActionState.UNKNOWN)


@dataclass(frozen=True)
class TicketDetails:
    operator: str
    ticket: Ticket
    messages: list[Message]
    has_earlier: bool
    """There are messages before `messages`."""
    recipients: Recipients
    signed_text: str
    """The draft's text as it would leave if this operator approved it."""
    inbox_address: str
    """The address that a reply leaves from. Empty on a desk with one inbox."""
    draft: StoredDraft | None
    text_sent_back: str
    """The text that a person asked the workers to revise, while the draft is their answer to that."""
    escalation: Escalation | None
    why_parked: str | None
    approval: Approval | None
    unsaved: Edit | None
    stopped: StoredDraft | None
    """An approved reply that a newer message kept from leaving."""
    last_event: Entry | None
    spend: spend.Spend
    incident: Incident | None
    suggestions: list[Suggestion]
    actions: list[tuple[Action, StoredAction | None]]
    """The draft's, each with its record if it has begun; then any task that an earlier draft left open."""

    @property
    def tasks(self) -> list[StoredAction]:
        return [begun for _, begun in self.actions if begun and begun.state in _FOR_A_PERSON]

    @property
    def casework(self) -> Casework:
        has_own = self.draft is not None and bool(self.draft.checklist or self.draft.evidence)
        return (self.draft if has_own else self.escalation) or Casework()

    @property
    def nearest_passages(self) -> list[Evidence]:
        """What the search found and no answer uses."""
        cited = {name for item in self.casework.checklist for name in item.evidence}
        return [item for item in self.casework.evidence if item.kind is EvidenceKind.ARTICLE and item.id not in cited]

    @property
    def is_anothers_draft(self) -> bool:
        return self.draft is not None and self.draft.author != self.operator

    @property
    def is_with_a_person(self) -> bool:
        return self.ticket.status in (Status.REVIEW, Status.ESCALATED)

    @property
    def can_be_approved(self) -> bool:
        return self.draft is not None and self.is_with_a_person

    @property
    def is_customer_last(self) -> bool:
        mails = [message for message in self.messages if message.from_customer or message.direction is Direction.OUT]
        return bool(mails) and mails[-1].from_customer

    @property
    def request_translation(self) -> str:
        """The customer's open request in the operator's language, if a model has translated it."""
        return next((each.request_translation for each in (self.draft, self.escalation) if each), "")

    @property
    def latest_from_customer(self) -> Message | None:
        return next((message for message in reversed(self.messages) if message.from_customer), None)


def read_details(store: Store, config: Config, operator: str, ticket_id: int, most_messages: int) -> TicketDetails:
    with store.snapshot():
        ticket = store.tickets.get(ticket_id)
        messages = store.messages.conversation(ticket_id, most_messages + 1, with_side=True)
        draft, approval = store.drafts.current(ticket), store.approvals.latest(ticket_id)
        is_side_mail = draft is not None and draft.side is not None
        return TicketDetails(
            operator=operator,
            ticket=ticket,
            messages=messages[-most_messages:],
            has_earlier=len(messages) > most_messages,
            recipients=envelopes.recipients_of(store, config.desk, ticket, draft),
            signed_text=_signed_text(config, ticket, draft, approval, operator),
            inbox_address=config.desk.inbox(ticket.inbox).address if config.inboxes else "",
            draft=draft,
            text_sent_back=_text_sent_back(store, ticket, draft),
            escalation=store.tickets.escalation(ticket),
            why_parked=spam.why_parked(store, ticket),
            approval=approval,
            unsaved=None if is_side_mail else edits.get(store, ticket_id, operator),
            stopped=_stopped_reply(store, ticket, approval),
            last_event=store.journal.latest(ticket_id),
            spend=spend.of_ticket(store, ticket_id),
            incident=store.incidents.of_ticket(ticket_id),
            suggestions=[] if is_side_mail else offers.of_ticket(store, ticket),
            actions=_actions(store, ticket, draft),
        )


def _text_sent_back(store: Store, ticket: Ticket, draft: StoredDraft | None) -> str:
    return store.tickets.guidance(ticket).rejected_draft if draft and not actors.is_person(draft.author) else ""


def _signed_text(
    config: Config, ticket: Ticket, draft: StoredDraft | None, approval: Approval | None, operator: str
) -> str:
    if draft is None or draft.side:
        return draft.text if draft else ""
    signer = approval.approver if approval and ticket.status is Status.SENDING else operator
    return compose.signed(config.desk, ticket, draft.text, signer)


def _stopped_reply(store: Store, ticket: Ticket, approval: Approval | None) -> StoredDraft | None:
    if approval is None or approval.state is not ApprovalState.VOID:
        return None
    voided = store.journal.latest(ticket.id, events.ApprovalVoided.kind)
    if voided is None or voided.fields["cause"] != "new_message" or ticket.status in (Status.WAITING, Status.RESOLVED):
        return None
    stopped = store.drafts.get(ticket.id, approval.version)
    return None if stopped and stopped.side else stopped


def _actions(store: Store, ticket: Ticket, draft: StoredDraft | None) -> list[tuple[Action, StoredAction | None]]:
    actions = acting.progress(store, ticket, draft) if draft else []
    listed = {begun.id for _, begun in actions if begun}
    left_open = [b for b in store.actions.of_ticket(ticket.id) if b.state in _FOR_A_PERSON and b.id not in listed]
    return [*actions, *((begun.action, begun) for begun in left_open)]
