"""Turns Stripe's customers, charges, invoices and subscriptions into evidence with plain columns."""

from decimal import Decimal
from typing import Any

from tickets import money
from tickets.models import Evidence, EvidenceKind
from tickets.util import clock

Json = dict[str, Any]

# These have no minor unit, yet Stripe sends them in hundredths.
_SENT_IN_HUNDREDTHS = ("UGX",)
_ENDED = ("canceled", "incomplete_expired")


def customer(thing: Json) -> Evidence:
    return _evidence("customers", thing, name=thing.get("name"), currency=(thing.get("currency") or "").upper())


def charge(thing: Json) -> Evidence:
    is_only_reserved = thing["status"] == "succeeded" and not thing["captured"]
    return _evidence(
        "charges",
        thing,
        amount=_number(thing["amount_captured" if thing["captured"] else "amount"], thing["currency"]),
        currency=thing["currency"].upper(),
        status="uncaptured" if is_only_reserved else thing["status"],
        refunded=_number(thing["amount_refunded"], thing["currency"]),
        disputed="yes" if thing["disputed"] else "no",
        description=thing.get("description"),
    )


def invoice(thing: Json) -> Evidence:
    return _evidence(
        "invoices",
        thing,
        number=thing.get("number"),
        amount=_number(thing.get("total"), thing["currency"]),
        currency=thing["currency"].upper(),
        status=thing.get("status"),
        url=thing.get("hosted_invoice_url"),
    )


def subscription(thing: Json) -> Evidence:
    """With one item, `amount` is its unit price. With several, it is their total, and there is no `quantity`."""
    items, currency = thing["items"]["data"], thing["currency"]
    is_single = len(items) == 1
    ends_at = _ends_at(thing)
    period_end = min(filter(None, [_period_end(thing), ends_at]), default=None)
    return _evidence(
        "subscriptions",
        thing,
        plan=" + ".join(filter(None, map(_plan_name, items))),
        amount=_number(_unit_amount(items[0], currency) if is_single else _total(thing), currency),
        currency=currency.upper(),
        quantity=str(items[0].get("quantity") or "") if is_single else "",
        items="" if is_single else "; ".join(_describe_item(item, currency) for item in items),
        status=thing["status"],
        period_end=_day(period_end),
        ending="yes" if will_not_renew(thing) else "no",
        ends=_day(ends_at),
        schedule=thing.get("schedule"),
    )


def will_not_renew(thing: Json) -> bool:
    """Stripe's customer portal records a cancellation in `cancel_at`, and leaves `cancel_at_period_end` false."""
    if thing["cancel_at_period_end"] or thing["status"] in _ENDED:
        return True
    cancel_at: int | None = thing.get("cancel_at")
    return cancel_at is not None and cancel_at <= (_period_end(thing) or cancel_at)


def _period_end(thing: Json) -> int | None:
    """When the subscription is next billed. Its items can each have a period of their own."""
    return min(filter(None, (item.get("current_period_end") for item in thing["items"]["data"])), default=None)


def _ends_at(thing: Json) -> int | None:
    at_period_end = _period_end(thing) if thing["cancel_at_period_end"] else None
    return thing.get("ended_at") or thing.get("cancel_at") or at_period_end


def _plan_name(item: Json) -> str:
    return item["price"].get("nickname") or item["price"].get("lookup_key") or ""


def _unit_amount(item: Json, currency: str) -> int | None:
    """A price has its amount in its own currency, and the others among its options. A tiered one has none."""
    price = item["price"]
    if price["currency"] != currency:
        price = (price.get("currency_options") or {}).get(currency, {})
    amount: int | None = price.get("unit_amount")
    return amount


def _total(thing: Json) -> int | None:
    """None unless every item has a fixed amount, and all are billed equally often."""
    items, total = thing["items"]["data"], 0
    recurrences = [item["price"].get("recurring") or {} for item in items]
    intervals = {(recurring.get("interval"), recurring.get("interval_count")) for recurring in recurrences}
    if len(intervals) != 1 or thing["items"].get("has_more"):
        return None
    for item in items:
        unit_amount = _unit_amount(item, thing["currency"])
        if unit_amount is None or item.get("quantity") is None or item["price"].get("transform_quantity"):
            return None
        total += unit_amount * item["quantity"]
    return total


def _describe_item(item: Json, currency: str) -> str:
    quantity = "" if item.get("quantity") is None else f"{item['quantity']} x "
    each = _number(_unit_amount(item, currency), currency)
    price = f" at {each} {currency.upper()} each" if each else ""
    return f"{quantity}{_plan_name(item) or 'an unnamed price'}{price}"


def _evidence(table: str, thing: Json, **columns: str | None) -> Evidence:
    cells = {"id": thing["id"], "date": _day(thing["created"]), **columns}
    fields = {name: value or "" for name, value in cells.items()}
    return Evidence(
        id=f"stripe:{thing['id']}",
        kind=EvidenceKind.STRIPE,
        source=f"stripe/{table}",
        title=f"Stripe {table.removesuffix('s')} {thing['id']}",
        text=", ".join(f"{name}: {value}" for name, value in fields.items() if value),
        fields=fields,
    )


def _day(seconds: int | None) -> str:
    return clock.from_epoch(seconds).date().isoformat() if seconds else ""


def _number(minor: int | None, currency: str) -> str:
    if minor is None:
        return ""
    if currency.upper() in _SENT_IN_HUNDREDTHS:
        return f"{Decimal(minor) / 100:f}"
    return money.Money(minor=minor, currency=currency.upper()).number
