"""The limits on an action. They are checked when it is proposed, and again on fresh facts just before it runs."""

from collections.abc import Mapping
from datetime import timedelta

from agents.settings.actions import ActionSettings
from agents.tools.records.tables import truth
from agents.workers.actions import CANCEL, REFUND
from tickets import money
from tickets.models import Action, Evidence
from tickets.money import Money
from tickets.store import Store
from tickets.util import clock
from tickets.util.errors import DeskError

_REFUNDED_COLUMNS = ("refunded", "amount_refunded", "refunded_amount")
_NOT_REFUNDABLE = {"pending", "failed", "declined", "unpaid", "open", "void", "uncaptured", "canceled", "cancelled"}
_NOT_REFUNDABLE |= {"refunded", "disputed", "chargeback"}
_ENDED = {"canceled", "cancelled", "ended", "expired", "incomplete_expired"}


class OverLimit(DeskError):
    """The action is not allowed. Nothing was done."""


def currency_of(text: str, fields: Mapping[str, str], settings: ActionSettings) -> str:
    """The record's own, else what the amount's sign or code says, else the desk's."""
    named = fields.get("currency", "")
    allowed = money.currencies(f"0 {named}" if named else text)
    if named and not allowed:
        raise OverLimit(f"{named!r} is not a currency code such as USD.")
    return settings.currency if not allowed or settings.currency in allowed else allowed[0]


def _amount(record: Evidence, column: str, currency: str) -> int:
    try:
        return Money.parse(record.fields.get(column, ""), currency).minor
    except ValueError as error:
        raise OverLimit(f"The {column} of {record.title} cannot be read: {error}.") from error


def remaining(
    store: Store, settings: ActionSettings, customer: str, action: Action, charge: Evidence, but: int | None = None
) -> Money:
    """What can still be refunded. A file may lag behind the desk's own refunds, so those count too, `but` one."""
    currency = currency_of(charge.fields.get("amount", ""), charge.fields, settings)
    left = paid = _amount(charge, "amount", currency)
    for column in _REFUNDED_COLUMNS:
        said = charge.fields.get(column, "")
        if truth(said):
            left = 0
        elif truth(said) is None and said.strip("-"):
            left = min(left, paid - abs(_amount(charge, column, currency)))
    own = [begun.leaves for begun in store.actions.like(customer, action) if begun.id != but]
    return Money(minor=max(0, min([left, *(leaves for leaves in own if leaves is not None)])), currency=currency)


def check_target(
    store: Store,
    settings: ActionSettings,
    customer: str,
    action: Action,
    record: Evidence | None,
    but: int | None = None,
) -> int | None:
    """Raises OverLimit. For a refund, returns what it leaves of the charge."""
    if action.kind not in (REFUND, CANCEL):
        return None
    if record is None:
        raise OverLimit(f"{action.target} is not among this customer's records.")
    status = record.fields.get("status", "").lower()
    if status in (_NOT_REFUNDABLE if action.kind == REFUND else _ENDED):
        raise OverLimit(f"The status of {action.target} is {status}.")
    if action.money is None:
        return None
    disputed = record.fields.get("disputed", "")
    if disputed.strip("-0") and truth(disputed) is not False:
        raise OverLimit(f"Charge {action.target} is disputed, so a refund could pay it back twice.")
    left = remaining(store, settings, customer, action, record, but)
    if not left.minor:
        raise OverLimit(f"Nothing remains of charge {action.target} to refund.")
    if left.currency != action.money.currency or left.minor < action.money.minor:
        raise OverLimit(f"Only {left} remains of charge {action.target}, so {action.money} cannot be refunded.")
    return left.minor - action.money.minor


def check_caps(store: Store, settings: ActionSettings, amounts: list[Money]) -> None:
    """Raises OverLimit unless all of these can be paid now."""
    try:
        whole = money.total(amounts)
    except ValueError:
        raise OverLimit("One reply cannot move money in two currencies.") from None
    if whole is None:
        return
    caps, currency = settings.caps(whole.currency), whole.currency
    unit = 10 ** money.decimals(currency)
    for amount in amounts:
        if amount.minor <= 0:
            raise OverLimit(f"{amount} is not an amount that can be paid.")
        if amount.minor > caps.max_amount * unit:
            raise OverLimit(f"{amount} is over the cap of {caps.max_amount:f} {currency} for one action.")
    moved = Money(minor=store.actions.moved_since(clock.now() - timedelta(days=1), currency), currency=currency)
    if moved.minor + whole.minor > caps.max_per_day * unit:
        cap = f"{caps.max_per_day:f} {currency}"
        raise OverLimit(f"{whole} on top of the {moved} of the last 24 hours is over the daily cap of {cap}.")
