"""A fake of the part of Stripe that the desk uses, on loopback: idempotency keys, paging, pending refunds, faults.

with StripeApi() as stripe:
    desk.configure(stripe.settings())             # with KEY_ENV set to KEY
    stripe.charge(stripe.customer("ana@example.org"), 4900)
    stripe.faults.append("lose_response")         # what happens to the next POST
"""

import json
import re
import threading
import time
from collections import deque
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

KEY_ENV, KEY = "FAKE_STRIPE_KEY", "dummy-key-for-the-fake-stripe"
_PREFIXES = {"customer": "cus", "charge": "ch", "invoice": "in", "subscription": "sub", "refund": "re"}
_PREFIXES |= {"price": "price", "checkout.session": "cs"}
PERIOD_END = 1_900_000_000
HANG_UP = (None, None)


def error(status, message, kind="invalid_request_error"):
    return status, {"error": {"type": kind, "message": message}}


def _without_options(price):
    return {key: value for key, value in price.items() if key != "currency_options"}


class StripeApi:
    def __init__(self):
        self.things = {}
        self.posts = []
        self.keys = {}
        """By idempotency key, the parameters and the saved answer. Clear it to let a day pass."""
        self.faults = deque()
        """lose_request, lose_response, 500_before, 500_after or decline."""
        self.refund_status = "succeeded"
        self.is_down = False
        self.forbidden = set()
        """The lists that a restricted key may not read, such as "charges"."""
        self.headers = []
        self._lock = threading.Lock()

    def settings(self):
        return f'\n[stripe]\napi_key_env = "{KEY_ENV}"\nbase_url = "http://127.0.0.1:{self._server.server_port}"\n'

    def all(self, kind):
        return [thing for thing in self.things.values() if thing["object"] == kind]

    def _add(self, kind, **fields):
        name = f"{_PREFIXES[kind]}_{len(self.all(kind)) + 1}"
        self.things[name] = {"id": name, "object": kind, "created": int(time.time()), **fields}
        return self.things[name]

    def customer(self, email):
        return self._add("customer", email=email, name=email.partition("@")[0], currency="usd")

    def charge(self, customer, amount, **more):
        paid = {"amount": amount, "amount_captured": amount, "captured": True, "status": "succeeded"}
        untouched = {"amount_refunded": 0, "refunded": False, "disputed": False}
        return self._add("charge", **{"customer": customer["id"], "currency": "usd", **paid, **untouched, **more})

    def invoice(self, customer, total, number):
        return self._add("invoice", customer=customer["id"], total=total, currency="usd", number=number, status="paid")

    def guest_charge(self, email, amount):
        """A one-off payment through Checkout, which makes no Customer."""
        payment = {"payment_intent": f"pi_{len(self.things)}", "customer": None}
        self._add("checkout.session", customer_details={"email": email}, status="complete", **payment)
        return self.charge({"id": None}, amount, payment_intent=payment["payment_intent"])

    def price(self, nickname, unit_amount, interval="month", **in_other_currencies):
        options = {currency: {"unit_amount": amount} for currency, amount in in_other_currencies.items()}
        usual = {"currency": "usd", "recurring": {"interval": interval, "interval_count": 1}}
        return self._add("price", nickname=nickname, unit_amount=unit_amount, currency_options=options, **usual)

    def subscription(self, customer, *items, **more):
        """Each item is a price and its quantity."""
        data = [
            {"price": _without_options(price), "quantity": quantity, "current_period_end": PERIOD_END}
            for price, quantity in items or [(self.price("Pro", 4900), 1)]
        ]
        usual = {"currency": "usd", "status": "active", "cancel_at_period_end": False, "cancel_at": None}
        usual |= {"schedule": None, "items": {"object": "list", "data": data, "has_more": False}}
        return self._add("subscription", customer=customer["id"], **usual | more)

    def refund(self, charge, amount, metadata=None):
        charge["amount_refunded"] += amount
        charge["refunded"] = charge["amount_refunded"] == charge["amount"]
        return self._add("refund", charge=charge["id"], amount=amount, status=self.refund_status, metadata=metadata)

    def answer(self, method, path, form, headers):
        self.headers.append(headers)
        if self.is_down:
            return HANG_UP
        if headers["Authorization"] != f"Bearer {KEY}":
            return error(401, f"Invalid API Key provided: {headers['Authorization']}")
        with self._lock:
            return self._get(path, form) if method == "GET" else self._post(path, form, headers["Idempotency-Key"])

    def _get(self, path, form):
        table, _, name = path.removeprefix("/v1/").replace("checkout/", "checkout.").partition("/")
        if table in self.forbidden:
            return error(403, "The provided key does not have the required permissions for this endpoint.")
        if name == "search":
            wanted = re.fullmatch(r'email:"(.*)"', form["query"])[1].lower()
            found = [customer for customer in self.all("customer") if customer["email"].lower() == wanted]
            return 200, {"object": "search_result", "url": path, "data": found, "has_more": False, "next_page": None}
        if name not in self.things and name:
            return error(404, f"No such {table[:-1]}: '{name}'")
        if name:
            thing = self.things[name]
            if form.get("expand[0]") == "customer":
                return 200, thing | {"customer": self.things.get(thing["customer"])}
            return 200, thing if form.get("expand[0]") == "currency_options" else _without_options(thing)
        filters = {key: form[key] for key in ("email", "customer", "charge", "payment_intent") if key in form}
        if email := form.get("customer_details[email]"):
            filters["customer_details"] = {"email": email}
        rows = [thing for thing in self.all(table[:-1])[::-1] if filters.items() <= thing.items()]
        if "starting_after" in form:
            rows = rows[rows.index(self.things[form["starting_after"]]) + 1 :]
        limit = min(int(form.get("limit", 10)), 100)
        return 200, {"object": "list", "url": path, "data": rows[:limit], "has_more": len(rows) > limit}

    def _post(self, path, form, key):
        self.posts.append((key, form))
        fault = self.faults.popleft() if self.faults else None
        if fault == "lose_request":
            return HANG_UP
        if key not in self.keys:
            answer = error(400, "This charge cannot be refunded.")
            if fault not in ("500_before", "decline"):
                answer = self._change(path, form)
            self.keys[key] = form, error(500, "Oops.", "api_error") if "500" in (fault or "") else answer
        if self.keys[key][0] != form:
            return error(400, "This key was used with other parameters.", "idempotency_error")
        return HANG_UP if fault == "lose_response" else self.keys[key][1]

    def _change(self, path, form):
        if path != "/v1/refunds":
            subscription = self.things[path.rpartition("/")[2]]
            if subscription["schedule"]:
                return error(400, "The subscription is managed by a subscription schedule.")
            subscription["cancel_at_period_end"] = form["cancel_at_period_end"].lower() == "true"
            return 200, subscription
        charge, amount = self.things[form["charge"]], int(form["amount"])
        if charge["disputed"] or amount > charge["amount"] - charge["amount_refunded"]:
            return error(400, "The amount is more than can be refunded.")
        metadata = {key[9:-1]: value for key, value in form.items() if key.startswith("metadata[")}
        return 200, dict(self.refund(charge, amount, metadata))

    def __enter__(self):
        api = self

        class Handler(BaseHTTPRequestHandler):
            def respond(self):
                url = urlsplit(self.path)
                form = url.query or self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
                status, body = api.answer(self.command, url.path, dict(parse_qsl(form)), self.headers)
                if status:
                    self.send_response(status)
                    self.send_header("Content-Type", "application/json")
                    self.end_headers()
                    self.wfile.write(json.dumps(body).encode())

            do_GET = do_POST = respond

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()
