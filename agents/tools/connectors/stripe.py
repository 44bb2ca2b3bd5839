"""A Stripe account, through the official library: look-ups, refunds and cancellations."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import stripe

from agents.settings.actions import StripeSettings
from agents.tools import Query
from agents.tools.connectors import stripe_evidence
from agents.tools.connectors.protocol import ActionResult, secret, sentence, without_secrets
from agents.tools.connectors.stripe_evidence import Json
from agents.workers.actions import REFUND
from tickets.models import Action, ActionState, Evidence
from tickets.util.errors import DeskError

_MOST = 20
_MARK = "desk_action"
_REFUND_STATES = {"succeeded": ActionState.DONE, "failed": ActionState.FAILED, "canceled": ActionState.FAILED}
# After any other error, the request may have been carried out.
_TURNED_DOWN = (400, 401, 402, 403, 404)

# Otherwise the library reports on earlier requests, and on this machine, with each new one.
stripe.enable_telemetry = False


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

    def check_reading(self) -> None:
        """Raises DeskError unless the key can read everything that a look-up needs."""
        api = self._api
        self._try_lists(
            {
                "customers": api.customers,
                "charges": api.charges,
                "invoices": api.invoices,
                "subscriptions": api.subscriptions,
            }
        )

    def health(self) -> str:
        """Says what the key can do. Whether it may write cannot be learnt without writing."""
        self.check_reading()
        self._try_lists({"refunds": self._api.refunds})
        said = ["Stripe accepts the key, and it can read what the desk needs."]
        if not self._may_list(self._api.checkout.sessions):
            said.append("It cannot read Checkout Sessions, so payments by guests are not found.")
        if not self._may_list(self._api.prices):
            said.append("It cannot read prices, so a subscription in a second currency shows no amount.")
        return " ".join(said)

    def _try_lists(self, lists: dict[str, Any]) -> None:
        for name, service in lists.items():
            if not self._may_list(service):
                raise DeskError(f"The Stripe key in {self._settings.api_key_env} may not read {name}.")

    def _may_list(self, service: Any) -> bool:
        with self._reading():
            try:
                service.list({"limit": 1})
            except stripe.PermissionError:
                return False
        return True

    def look_up(self, query: Query) -> list[Evidence]:
        if not query.customer:
            return []
        found: list[Evidence] = []
        with self._reading():
            for customer in self._customers(query.customer):
                theirs: Any = {"customer": customer["id"], "limit": _MOST}
                found += [stripe_evidence.customer(customer)]
                found += [stripe_evidence.charge(one.to_dict()) for one in self._api.charges.list(theirs)]
                found += [stripe_evidence.invoice(one.to_dict()) for one in self._api.invoices.list(theirs)]
                subscriptions = self._api.subscriptions.list(theirs | {"status": "all"})
                found += [self._subscription(one.to_dict()) for one in subscriptions]
            found += self._guest_charges(query.customer)
        return sorted(found, key=lambda evidence: evidence.fields["date"], reverse=True)

    def _customers(self, address: str) -> list[Json]:
        """The list's filter minds case, and search lags behind writes, so it takes both to find them all."""
        found = list(self._api.customers.list({"email": address, "limit": 100}).auto_paging_iter())
        if not set(address) & set("\"'\\"):
            with suppress(stripe.InvalidRequestError):  # Not every account has search.
                found += self._api.customers.search({"query": f'email:"{address}"'}).auto_paging_iter()
        customers = {one.id: one.to_dict() for one in found}
        return [customer for customer in customers.values() if _has_address(customer, address)]

    def _guest_sessions(self, address: str, **filters: Any) -> list[Json]:
        """A one-off payment through Checkout makes no Customer; only its session has the address."""
        wanted: Any = {"status": "complete", "limit": _MOST, **filters}
        try:
            sessions = [one.to_dict() for one in self._api.checkout.sessions.list(wanted)]
        except stripe.PermissionError:
            return []  # The key works without this right, and `desk doctor` says what that leaves out.
        guests = [session for session in sessions if session.get("payment_intent") and not session.get("customer")]
        return [session for session in guests if _has_address(session.get("customer_details"), address)]

    def _guest_charges(self, address: str) -> Iterator[Evidence]:
        for session in self._guest_sessions(address, customer_details={"email": address}):
            for one in self._api.charges.list({"payment_intent": session["payment_intent"], "limit": _MOST}):
                yield stripe_evidence.charge(one.to_dict())

    def _subscription(self, subscription: Json) -> Evidence:
        """A price's amounts in other currencies come only when they are asked for."""
        for item in subscription["items"]["data"]:
            if item["price"]["currency"] != subscription["currency"]:
                with suppress(stripe.PermissionError):  # The amount is then left empty, as `desk doctor` says.
                    price = self._api.prices.retrieve(item["price"]["id"], {"expand": ["currency_options"]})
                    item["price"] = price.to_dict()
        return stripe_evidence.subscription(subscription)

    def read(self, customer: str, action: Action) -> Evidence | None:
        with self._reading():
            if action.kind == REFUND:
                charge = self._api.charges.retrieve(action.target, {"expand": ["customer"]}).to_dict()
                return stripe_evidence.charge(charge) if self._was_paid_by(charge, customer) else None
            plan = self._api.subscriptions.retrieve(action.target, {"expand": ["customer"]}).to_dict()
            return self._subscription(plan) if _has_address(plan["customer"], customer) else None

    def _was_paid_by(self, charge: Json, address: str) -> bool:
        if charge["customer"] or not charge.get("payment_intent"):
            return _has_address(charge["customer"], address)
        return bool(self._guest_sessions(address, payment_intent=charge["payment_intent"]))

    def run(self, action: Action, key: str) -> ActionResult:
        try:
            if action.money:
                refund: Any = {"charge": action.target, "amount": action.money.minor, "metadata": {_MARK: key}}
                return _refund_outcome(self._api.refunds.create(refund, {"idempotency_key": key}).to_dict())
            self._api.subscriptions.update(action.target, {"cancel_at_period_end": True}, {"idempotency_key": key})
        except stripe.StripeError as error:
            state = ActionState.FAILED if error.http_status in _TURNED_DOWN else ActionState.STARTED
            return ActionResult(state, self._explain(error))
        return _ending(action)

    def find(self, action: Action, key: str) -> ActionResult | None:
        """Stripe forgets an idempotency key after a day, but not the mark on the refund."""
        with self._reading():
            if action.kind != REFUND:
                plan = self._api.subscriptions.retrieve(action.target).to_dict()
                return _ending(action) if stripe_evidence.will_not_renew(plan) else None
            for one in self._api.refunds.list({"charge": action.target, "limit": 100}).auto_paging_iter():
                if ((refund := one.to_dict()).get("metadata") or {}).get(_MARK) == key:
                    return _refund_outcome(refund)
        return None


def _has_address(person: Json | None, address: str) -> bool:
    return ((person or {}).get("email") or "").lower() == address.lower()


def _refund_outcome(refund: Json) -> ActionResult:
    why = f" ({refund['failure_reason']})" if refund.get("failure_reason") else ""
    state = _REFUND_STATES.get(refund["status"], ActionState.PENDING)
    return ActionResult(state, f"Stripe refund {refund['id']}: {refund['status']}{why}.")


def _ending(action: Action) -> ActionResult:
    return ActionResult(ActionState.DONE, f"Stripe subscription {action.target} will not renew.")
