"""The limits on an action. They are checked when it is proposed, and again on fresh facts just before it runs."""

from collections.abc import Mapping
from datetime import timedelta

from agents.settings.actions import ActionSettings
from agents.tools.records.tables import truth
from agents.workers.actions import CANCEL, REFUND
from tickets import money
from tickets.importers.tables import plain_name
from tickets.models import Action, Evidence
from tickets.money import Money
from tickets.store import Store
from tickets.util import clock
from tickets.util.errors import DeskError

_REFUNDED_COLUMNS = ("refunded", "is_refunded", "amount_refunded", "refunded_amount")
_REFUND_TRACES = ("refunded_at", "refunded_on", "refund_date", "refund_id")
_STATUS_COLUMNS = ("status", "payment_status", "charge_status", "financial_status", "transaction_status")
_PARTLY_REFUNDED = "partially_refunded"
_REFUNDABLE = {"paid", "succeeded", "success", "successful", "captured", "settled", "complete", "completed"}
_REFUNDABLE |= {_PARTLY_REFUNDED}
# How databases and their exports write "true".
_TRUE_OR_AN_AMOUNT = ("1", "-1", "1.0")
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


def _refunded(charge: Evidence, paid: int, currency: str) -> int:
    """Returns how much the record says was paid back. Raises OverLimit for a cell that could mean two things."""
    refunded = 0
    for column in _REFUNDED_COLUMNS:
        said = charge.fields.get(column, "")
        if said in _TRUE_OR_AN_AMOUNT and "amount" not in column:
            one = Money.parse("1", currency)
            raise OverLimit(
                f"The {column} of {charge.title} is {said}, which could mean yes or {one}; write yes or {one}."
            )
        if truth(said):
            refunded = max(refunded, paid)
        elif truth(said) is None and said.strip("-"):
            refunded = max(refunded, abs(_amount(charge, column, currency)))
    traces = [
        column for column in _REFUND_TRACES if charge.fields.get(column, "").strip("-0").lower() not in ("", "null")
    ]
    traces += [column for column in _STATUS_COLUMNS if plain_name(charge.fields.get(column, "")) == _PARTLY_REFUNDED]
    if traces and not refunded:
        raise OverLimit(f"The {traces[0]} of {charge.title} tells of a refund, but no refunded column says how much.")
    return refunded


def remaining(
    store: Store, settings: ActionSettings, customer: str, action: Action, charge: Evidence, but: int | None = None
) -> Money:
    """What can still be refunded. A file may lag behind the desk's own refunds, so those count too, `but` one."""
    currency = currency_of(charge.fields.get("amount", ""), charge.fields, settings)
    paid = _amount(charge, "amount", currency)
    left = paid - _refunded(charge, paid, currency)
    own = [begun.leaves for begun in store.actions.like(customer, action) if begun.id != but]
    return Money(minor=max(0, min([left, *(leaves for leaves in own if leaves is not None)])), currency=currency)


def _check_refundable(settings: ActionSettings, action: Action, charge: Evidence) -> None:
    """A file with no status column lists only what was paid. In one that has it, what is not known is refused."""
    allowed = _REFUNDABLE | set(map(plain_name, settings.refundable_statuses))
    for column in _STATUS_COLUMNS:
        status = charge.fields.get(column)
        if status is not None and plain_name(status) not in allowed:
            raise OverLimit(
                f"The {column} of {action.target} is {status.lower() or 'empty'}, which is not known to mean paid."
                " If it does, add it to refundable_statuses under [actions]."
            )


def _check_cancellable(action: Action, subscription: Evidence) -> None:
    if (status := subscription.fields.get("status", "").lower()) in _ENDED:
        raise OverLimit(f"The status of {action.target} is {status}.")
    if truth(subscription.fields.get("ending", "")):
        raise OverLimit(f"Subscription {action.target} is already cancelled, and will not renew.")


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
    if action.kind == CANCEL:
        _check_cancellable(action, record)
    else:
        _check_refundable(settings, action, record)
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
