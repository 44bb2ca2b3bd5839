"""A fake OAuth authority on loopback. It checks PKCE, rotates refresh tokens, and revokes one that is used twice."""

import base64
import hashlib
import json
import secrets
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlencode, urlsplit

from tests.support.mail import SECRET


class Authority:
    def __init__(self):
        self.url = ""
        self.lifetime = 3600
        self.rotates = True
        self.outage = None
        self.refresh_token = None
        self.requests = []
        self._consents = {}

    def consent(self, address):
        """What a person's browser does with the address that `desk login` prints. Returns where it is sent."""
        assert address.startswith(self.url)
        asked, code = dict(parse_qsl(urlsplit(address).query)), secrets.token_hex()
        self._consents[code] = self.asked = asked
        return f"{asked['redirect_uri']}/?{urlencode({'code': code, 'state': asked['state']})}"

    def answer(self, path, form):
        self.requests.append(form | {"path": path})
        if self.outage:
            return self.outage, {}
        is_first = form["grant_type"] == "authorization_code"
        if not (self._is_consented(form) if is_first else form["refresh_token"] == self.refresh_token):
            self.refresh_token = None
            words = f"Token {form.get('refresh_token')} is revoked. Trace ID: {secrets.token_hex()}"
            return 400, {"error": "invalid_grant", "error_description": words}
        token = {"access_token": SECRET, "token_type": "Bearer", "expires_in": self.lifetime}
        if is_first or self.rotates:
            token["refresh_token"] = self.refresh_token = f"refresh-{secrets.token_hex()}"
        return 200, token

    def _is_consented(self, form):
        asked = self._consents.pop(form["code"], {})
        challenge = base64.urlsafe_b64encode(hashlib.sha256(form["code_verifier"].encode()).digest()).rstrip(b"=")
        expected = {"code_challenge": challenge.decode(), **{key: form[key] for key in ("redirect_uri", "client_id")}}
        return expected.items() <= asked.items()


@contextmanager
def authority():
    fake = Authority()

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            form = dict(parse_qsl(self.rfile.read(int(self.headers["Content-Length"])).decode()))
            status, body = fake.answer(self.path, form)
            self.send_response(status)
            self.end_headers()
            self.wfile.write(json.dumps(body).encode())

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        fake.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        yield fake
        server.shutdown()
