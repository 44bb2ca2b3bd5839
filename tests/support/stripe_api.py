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
HANG_UP = (None, None)


def error(status, message, kind="invalid_request_error"):
    return status, {"error": {"type": kind, "message": message}}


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

    def subscription(self, customer):
        price = {"object": "price", "nickname": "Pro", "unit_amount": 4900, "currency": "usd"}
        items = {"object": "list", "data": [{"price": price, "quantity": 1, "current_period_end": 1_900_000_000}]}
        state = {"status": "active", "cancel_at_period_end": False}
        return self._add("subscription", customer=customer["id"], currency="usd", items=items, **state)

    def refund(self, charge, amount, metadata=None):
        charge["amount_refunded"] += amount
        charge["refunded"] = charge["amount_refunded"] == charge["amount"]
        return self._add("refund", charge=charge["id"], amount=amount, status=self.refund_status, metadata=metadata)

    def answer(self, method, path, form, headers):
        if self.is_down:
            return HANG_UP
        if headers["Authorization"] != f"Bearer {KEY}":
            return error(401, f"Invalid API Key provided: {headers['Authorization']}")
        with self._lock:
            return self._get(path, form) if method == "GET" else self._post(path, form, headers["Idempotency-Key"])

    def _get(self, path, form):
        table, _, name = path.removeprefix("/v1/").partition("/")
        if name == "search":
            wanted = re.fullmatch(r'email:"(.*)"', form["query"])[1].lower()
            found = [customer for customer in self.all("customer") if customer["email"].lower() == wanted]
            return 200, {"object": "search_result", "url": path, "data": found, "has_more": False, "next_page": None}
        if name not in self.things and name:
            return error(404, f"No such {table[:-1]}: '{name}'")
        if name:
            thing = self.things[name]
            return 200, thing | ({"customer": self.things[thing["customer"]]} if "expand[0]" in form else {})
        filters = {key: form[key] for key in ("email", "customer", "charge") if key in form}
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
