"""Works out who gets an incident's mail, and each customer's own copy."""

from dataclasses import dataclass, field

from agents.case import letter
from agents.case.judgements import Plan
from agents.groups.other_asks import Coverage, first_reports
from agents.language.embeddings import Embed, NoModel, load_embedder
from agents.settings import AgentsConfig
from tickets import events
from tickets.lifecycle import Status
from tickets.mail.conversation import open_request
from tickets.models import Envelope, Reason, Ticket
from tickets.operations import incident_mail, incidents
from tickets.operations.incident_mail import Letter
from tickets.store import Store
from tickets.store.journal import ERASED
from tickets.util.text import one_line

_NEVER_TOLD = "the customer was never told"
_ANSWERED = (Status.WAITING, Status.RESOLVED)


@dataclass(frozen=True)
class Mailing:
    """What a person reads before they approve."""

    incident_id: int
    text: str
    resolves: bool
    letters: list[Letter] = field(default_factory=list)
    left_out: list[tuple[Ticket, str]] = field(default_factory=list)
    """Each ticket that gets nothing, with the reason. Those that have had the reply are not listed again."""
    warnings: list[str] = field(default_factory=list)

    @property
    def untold(self) -> int:
        """How many are left out of an update only because they never had the reply."""
        return sum(why == _NEVER_TOLD for _, why in self.left_out)


def prepare(
    store: Store,
    config: AgentsConfig,
    incident_id: int,
    actor: str,
    text: str,
    *,
    resolves: bool,
    also_untold: bool = False,
) -> Mailing:
    """A reply goes to those who have not been told, and the update that `resolves` to those who have. It blocks."""
    incident = incidents.current(store, incident_id)
    embed = _search_model(config)
    mailing = Mailing(incident_id, text.strip(), resolves)
    tickets, reports = store.incidents.tickets(incident_id), first_reports(store, incident_id)
    members = {ticket.id for ticket in tickets}
    told = {ticket.id for ticket in tickets if incident_mail.told_by(store, incident_id, ticket.id)}
    # A customer with two tickets gets one mail.
    reached = {} if resolves else {ticket.customer: ticket.id for ticket in tickets if ticket.id in told}
    for ticket in sorted(tickets, key=lambda ticket: ticket.id not in told):
        if (ticket.id in told and not resolves) or ticket.merged_into in members:
            continue
        why = incident_mail.why_left_out(store, incident_id, ticket, actor)
        if not why and ticket.customer in reached:
            why = f"this customer is told on ticket {reached[ticket.customer]}"
        if not why and resolves and ticket.id not in told and not also_untold:
            why = _NEVER_TOLD
        if why:
            mailing.left_out.append((ticket, why))
            continue
        reached[ticket.customer] = ticket.id
        still_open = []
        if ticket.status not in _ANSWERED:
            coverage = Coverage(embed, reports, incident.reply or text, ticket.id, config.desk.name)
            still_open = _still_open(store, ticket, coverage)
            if ticket.id in told and not still_open:
                still_open = ["What kept it open after the first reply."]
        mailing.letters.append(Letter(ticket, letter_for(config, ticket, mailing.text), still_open))
    mailing.warnings.extend(_customers_named(tickets, text))
    return mailing


def _search_model(config: AgentsConfig) -> Embed | None:
    try:
        return load_embedder(config.knowledge, lambda _: None)
    except NoModel:
        return None  # Words do instead. The service's banner and `desk doctor` say why.


def letter_for(config: AgentsConfig, ticket: Ticket, text: str) -> str:
    """Returns the text between this customer's greeting and their inbox's signature."""
    return letter.letter(config, ticket, [with_name(ticket, text)])


def with_name(ticket: Ticket, text: str) -> str:
    return text.replace("{name}", letter.first_name(ticket.customer_name))


def _still_open(store: Store, ticket: Ticket, coverage: Coverage) -> list[str]:
    request = open_request(store.messages.conversation(ticket.id))
    still_open = [f"“{one_line(words, 200)}”" for words in coverage.left_open(request, _planned_asks(store, ticket))]
    if draft := store.drafts.current(ticket):
        still_open += [f"A proposed action: {action.effect}" for action in draft.actions]
        if draft.envelope not in (Envelope(), Envelope(cc=[])):
            still_open.append("A draft with the recipients or files that a person set.")
    if ticket.reason is Reason.FOLLOW_UP:
        still_open.append("A follow-up that the customer is owed.")
    if ticket.reason is Reason.ASKED_FOR_HUMAN:
        still_open.append("The customer asked for a person.")
    return still_open


def _planned_asks(store: Store, ticket: Ticket) -> list[str]:
    planned = store.journal.latest(ticket.id, events.Planned.kind)
    plan = store.journal.resolve(planned.fields["plan"]) if planned else ERASED
    return [] if plan is ERASED else [ask.quote for ask in Plan.model_validate(plan).asks]


def _customers_named(tickets: list[Ticket], text: str) -> list[str]:
    warnings = []
    for ticket in tickets:
        full_name = ticket.customer_name if " " in ticket.customer_name else ""
        for detail in filter(None, [ticket.customer, full_name]):
            if detail.casefold() in text.casefold():
                warnings.append(f"The text names the customer of ticket {ticket.id}, {detail}, to all the others.")
    return warnings
