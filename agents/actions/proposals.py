"""Turns what the workers propose into exact actions on this customer's own records, or refuses it."""

from agents.actions import limits
from agents.actions.limits import OverLimit
from agents.case.case import Case, Escalate
from agents.case.judgements import Finding
from agents.case.toolbox import Kit
from agents.settings import AgentsConfig
from agents.settings.supervisor import Autonomy
from agents.tools.faults import Unavailable, mcp_source
from agents.tools.records.tables import ID_COLUMNS, identifier
from agents.workers.actions import CANCEL, CREDIT, REFUND, Kind, McpName
from tickets.models import Action, ActionState, ConnectorKind, Draft, Evidence, EvidenceKind, Proposal, Reason
from tickets.money import Money
from tickets.operations import acting
from tickets.store import Store
from tickets.util.errors import DeskError
from tickets.util.text import one_line

# Stripe counts these in units of its own, which were never confirmed; a person refunds them.
_BY_HAND = ("ISK", "HUF", "TWD", "UGX")
_PAYMENT_IDS = [name for name in ID_COLUMNS if name != "subscription_id"]
_SO_FAR = {
    ActionState.TASK: "is still an open task",
    ActionState.STARTED: "has begun",
    ActionState.PENDING: "is pending",
    ActionState.DONE: "was done",
    ActionState.UNKNOWN: "may have been done",
}


async def actions(
    store: Store, case: Case, config: AgentsConfig, findings: dict[str, Finding], level: Autonomy
) -> list[Action]:
    """One refusal escalates the ticket, so that no reply speaks of an action that is missing."""
    made: dict[tuple[str, str], Action] = {}
    try:
        for worker, finding in sorted(findings.items()):
            kit = await case.tools.kit(case.workers[worker])
            for proposal in finding.actions:
                action = _exact(store, case, config, worker, _kind(case, kit, worker, proposal), proposal)
                if not made.setdefault((action.kind, action.target), action).is_same(action):
                    raise OverLimit(f"Two different amounts were proposed for one {action.kind}.")
        _check(store, case, config, list(made.values()))
    except Unavailable:
        raise
    except DeskError as error:
        raise Escalate(Reason.OVER_LIMIT, f"An action was refused, and nothing was done. {error}") from error
    only_suggested = {"connector": ConnectorKind.NONE} if level is Autonomy.PROPOSE else {}
    return [action.model_copy(update=only_suggested) for action in made.values()]


def _check(store: Store, case: Case, config: AgentsConfig, proposed: list[Action]) -> None:
    pairs = acting.progress(store, case.ticket, Draft(text="", actions=proposed))
    new = [action for action, begun in pairs if begun is None]
    for action in new:
        named = (e for e in case.tools.seen.values() if (e.source, identifier(e)) == (action.source, action.target))
        limits.check_target(store, config.actions, case.ticket.customer, action, next(named, None))
    limits.check_caps(store, config.actions, [action.money for action in new if action.money])


def _kind(case: Case, kit: Kit, worker: str, proposal: Proposal) -> Kind:
    for kind in kit.actions:
        if kind.name.lower() == proposal.kind.strip().lower():
            return kind
    if (tool := McpName.parse(proposal.kind)) and (source := mcp_source(tool.server)) in case.tools.gaps():
        raise Unavailable(source, f"The action {tool} needs the MCP server {tool.server}.")
    raise OverLimit(f"The {worker} worker has no action called {one_line(proposal.kind, 60)}.")


def _exact(store: Store, case: Case, config: AgentsConfig, worker: str, kind: Kind, proposal: Proposal) -> Action:
    customer = case.ticket.customer
    if not customer:
        raise OverLimit("The ticket has no sender, so there is no account to act on.")
    if McpName.parse(kind.name):
        return case.tools.connectors.mcp_tool(kind.name).action(customer, proposal.details)
    if "{details}" in kind.effect and not proposal.details.strip():
        raise OverLimit(f"The {kind.name} has no details.")
    action = Action(kind=kind.name, worker=worker, effect="")
    if kind.name in (REFUND, CANCEL):
        record = _target(case, proposal)
        connector = ConnectorKind.STRIPE if record.kind == EvidenceKind.STRIPE else ConnectorKind.NONE
        action = action.model_copy(update={"source": record.source, "target": identifier(record)})
        money = _refund(store, case, config, action, record, proposal.amount) if kind.name == REFUND else None
        # Stripe refuses to cancel a subscription that a schedule manages.
        by_hand = money.currency in _BY_HAND if money else bool(record.fields.get("schedule"))
        action = action.model_copy(update={"money": money, "connector": ConnectorKind.NONE if by_hand else connector})
    elif kind.name == CREDIT:
        account = case.tools.seen.get(proposal.target)
        currency = limits.currency_of(proposal.amount, account.fields if account else {}, config.actions)
        action = action.model_copy(update={"money": _money(proposal.amount, currency)})
    words = {"money": action.money, "target": action.target, "details": one_line(proposal.details, 2000)}
    return action.model_copy(update={"effect": kind.effect.format(customer=customer, **words)})


def _target(case: Case, proposal: Proposal) -> Evidence:
    """Only what was looked up for this customer can be named, by its evidence id or by its own."""
    records = [found for found in case.tools.seen.values() if found.kind in (EvidenceKind.RECORD, EvidenceKind.STRIPE)]
    records.sort(key=lambda record: record.kind != EvidenceKind.STRIPE)
    name = proposal.target.strip()
    record = next((record for record in records if name and name in (record.id, identifier(record))), None)
    if record is None:
        for source, why in case.tools.gaps().items():
            raise Unavailable(source, why)
        raise OverLimit(f"{one_line(name, 80) or 'Its target'} is not among this customer's records.")
    if not identifier(record):
        raise OverLimit(f"{record.title} has no id, so the desk could not tell it from another later.")
    wanted = "stripe/charges" if proposal.kind.strip().lower() == REFUND else "stripe/subscriptions"
    if record.kind == EvidenceKind.STRIPE and record.source != wanted:
        raise OverLimit(f"{identifier(record)} is not one of {wanted}.")
    return record


def _refund(store: Store, case: Case, config: AgentsConfig, action: Action, charge: Evidence, amount: str) -> Money:
    left = limits.remaining(store, config.actions, case.ticket.customer, action, charge)
    if amount.strip():
        return _money(amount, left.currency)
    # If this very ticket refunded the rest, that refund is the one meant. It is not repeated.
    own = {begun.id for begun in store.actions.of_ticket(case.ticket.id)}
    earlier = [begun.action.money for begun in store.actions.like(case.ticket.customer, action) if begun.id in own]
    return (earlier[-1] or left) if earlier and not left.minor else left


def _money(amount: str, currency: str) -> Money:
    try:
        return Money.parse(one_line(amount, 40), currency)
    except ValueError as error:
        raise OverLimit(f"The amount cannot be read: {error}.") from error


def _under_each_id(case: Case, action: Action) -> list[Action]:
    """One payment can go by two ids, as an invoice's row that names its charge shows."""
    rows = [{record.fields.get(name) for name in _PAYMENT_IDS} for record in case.tools.seen.values()]
    others = {name for ids in rows if action.target in ids for name in ids if name} if action.target else set()
    return [action.model_copy(update={"target": name}) for name in sorted(others | {action.target})]


def warnings(store: Store, case: Case, proposed: list[Action]) -> list[str]:
    """What was begun earlier, which a person has to weigh: a reply that never told of it, or money paid before."""
    standing = [begun for begun in store.actions.of_ticket(case.ticket.id) if begun.state is not ActionState.FAILED]
    untold = [begun for begun in standing if acting.is_untold(store, begun)]
    payments = [same for action in proposed if action.money for same in _under_each_id(case, action)]
    paid = [begun for action in payments for begun in store.actions.like(case.ticket.customer, action)]
    return [
        f"On ticket {begun.ticket_id}, this {_SO_FAR[begun.state]}: {begun.action.effect}"
        for begun in {begun.id: begun for begun in untold + paid[-3:]}.values()
    ]
