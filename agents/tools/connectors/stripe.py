"""A Stripe account, through the official library: look-ups, refunds and cancellations."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import stripe

from agents.settings.actions import StripeSettings
from agents.tools import Query
from agents.tools.connectors.protocol import Outcome, secret, sentence, without_secrets
from agents.workers.actions import REFUND
from tickets.models import Action, ActionState, Evidence, EvidenceKind
from tickets.money import Money
from tickets.util import clock
from tickets.util.errors import DeskError

_MOST = 20
_MARK = "desk_action"
_REFUND_STATES = {"succeeded": ActionState.DONE, "failed": ActionState.FAILED, "canceled": ActionState.FAILED}
# After any other error, the request may have been carried out.
_TURNED_DOWN = (400, 401, 402, 403, 404)

Json = dict[str, Any]


class StripeAccount:
    name = "stripe"
    description = "This customer's charges, invoices and subscriptions in Stripe."

    def __init__(self, settings: StripeSettings) -> None:
        self._settings = settings
        self._api = stripe.StripeClient(
            secret(settings.api_key_env, "Stripe"),
            base_addresses={"api": settings.base_url.rstrip("/")} if settings.base_url else None,
            # The executor decides what is safe to send again.
            max_network_retries=0,
            http_client=stripe.RequestsClient(timeout=settings.timeout_seconds),
        ).v1

    def _explain(self, error: stripe.StripeError) -> str:
        if isinstance(error, stripe.AuthenticationError):
            return f"Stripe does not accept the key in {self._settings.api_key_env}."
        if isinstance(error, stripe.APIConnectionError):
            return "Stripe did not answer."
        return sentence(without_secrets(f"Stripe says: {error.user_message}", [self._settings.api_key_env]))

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except stripe.StripeError as error:
            raise DeskError(self._explain(error)) from None

    def health(self) -> str:
        with self._reading():
            self._api.customers.list({"limit": 1})
        return "Stripe accepts the key."

    def look_up(self, query: Query) -> list[Evidence]:
        found: list[Evidence] = []
        with self._reading():
            for customer in self._customers(query.customer) if query.customer else []:
                theirs: Any = {"customer": customer["id"], "limit": _MOST}
                found += [_evidence("customers", customer, _customer)]
                found += [_evidence("charges", one.to_dict(), _charge) for one in self._api.charges.list(theirs)]
                found += [_evidence("invoices", one.to_dict(), _invoice) for one in self._api.invoices.list(theirs)]
                subscriptions = self._api.subscriptions.list(theirs | {"status": "all"})
                found += [_evidence("subscriptions", one.to_dict(), _subscription) for one in subscriptions]
        return sorted(found, key=lambda evidence: evidence.fields["date"], reverse=True)

    def _customers(self, address: str) -> list[Json]:
        """The list's filter minds case, and search lags behind writes, so search only makes up for a miss."""
        found = list(self._api.customers.list({"email": address, "limit": 100}).auto_paging_iter())
        if not found and not set(address) & set("\"'\\"):
            try:
                found = list(self._api.customers.search({"query": f'email:"{address}"'}).auto_paging_iter())
            except stripe.InvalidRequestError:
                return []  # Not every account has search.
        return [customer for one in found if _is(customer := one.to_dict(), address)]

    def read(self, customer: str, action: Action) -> Evidence | None:
        with self._reading():
            if action.kind == REFUND:
                charge = self._api.charges.retrieve(action.target, {"expand": ["customer"]}).to_dict()
                return _evidence("charges", charge, _charge) if _is(charge["customer"], customer) else None
            plan = self._api.subscriptions.retrieve(action.target, {"expand": ["customer"]}).to_dict()
            return _evidence("subscriptions", plan, _subscription) if _is(plan["customer"], customer) else None

    def run(self, action: Action, key: str) -> Outcome:
        try:
            if action.money:
                refund: Any = {"charge": action.target, "amount": action.money.minor, "metadata": {_MARK: key}}
                return _refund_outcome(self._api.refunds.create(refund, {"idempotency_key": key}).to_dict())
            self._api.subscriptions.update(action.target, {"cancel_at_period_end": True}, {"idempotency_key": key})
        except stripe.StripeError as error:
            state = ActionState.FAILED if error.http_status in _TURNED_DOWN else ActionState.STARTED
            return Outcome(state, self._explain(error))
        return _ending(action)

    def find(self, action: Action, key: str) -> Outcome | None:
        """Stripe forgets an idempotency key after a day, but not the mark on the refund."""
        with self._reading():
            if action.kind != REFUND:
                plan = self._api.subscriptions.retrieve(action.target)
                return _ending(action) if plan.cancel_at_period_end or plan.status == "canceled" else None
            for one in self._api.refunds.list({"charge": action.target, "limit": 100}).auto_paging_iter():
                if ((refund := one.to_dict()).get("metadata") or {}).get(_MARK) == key:
                    return _refund_outcome(refund)
        return None


def _is(customer: Json | None, address: str) -> bool:
    return ((customer or {}).get("email") or "").lower() == address.lower()


def _refund_outcome(refund: Json) -> Outcome:
    why = f" ({refund['failure_reason']})" if refund.get("failure_reason") else ""
    state = _REFUND_STATES.get(refund["status"], ActionState.PENDING)
    return Outcome(state, f"Stripe refund {refund['id']}: {refund['status']}{why}.")


def _ending(action: Action) -> Outcome:
    return Outcome(ActionState.DONE, f"Stripe subscription {action.target} will not renew.")


def _evidence(table: str, thing: Json, columns: Callable[[Json], dict[str, str | None]]) -> Evidence:
    cells = {"id": thing["id"], "date": _day(thing["created"]), **columns(thing)}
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


def _money(thing: Json, name: str) -> str:
    return "" if thing.get(name) is None else Money(minor=thing[name], currency=thing["currency"].upper()).number


def _customer(customer: Json) -> dict[str, str | None]:
    return {"name": customer.get("name"), "currency": (customer.get("currency") or "").upper()}


def _charge(charge: Json) -> dict[str, str | None]:
    is_only_reserved = charge["status"] == "succeeded" and not charge["captured"]
    return {
        "amount": _money(charge, "amount_captured" if charge["captured"] else "amount"),
        "currency": charge["currency"].upper(),
        "status": "uncaptured" if is_only_reserved else charge["status"],
        "refunded": _money(charge, "amount_refunded"),
        "disputed": "yes" if charge["disputed"] else "no",
        "description": charge.get("description"),
    }


def _invoice(invoice: Json) -> dict[str, str | None]:
    return {
        "number": invoice.get("number"),
        "amount": _money(invoice, "total"),
        "currency": invoice["currency"].upper(),
        "status": invoice.get("status"),
        "url": invoice.get("hosted_invoice_url"),
    }


def _subscription(subscription: Json) -> dict[str, str | None]:
    item: Json = next(iter(subscription["items"]["data"]), {})
    price = item.get("price") or {}
    return {
        "plan": price.get("nickname") or price.get("lookup_key"),
        "amount": _money(price, "unit_amount"),
        "currency": subscription["currency"].upper(),
        "quantity": str(item.get("quantity") or ""),
        "status": subscription["status"],
        "period_end": _day(item.get("current_period_end")),
        "ending": "yes" if subscription["cancel_at_period_end"] else "no",
    }
