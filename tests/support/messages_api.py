"""A fake Messages API on loopback. It rejects what the hosted one is documented to reject, and answers by script.

    with MessagesApi() as api:
        api.attach(desk, monkeypatch)                 # kind = "claude", base_url and a dummy key
        api.script("billing", error(529), finding)    # the next answers of a role; after them, the defaults below

An answer is a dict (the JSON output), a `Raw` (any HTTP response), or a function from the `Call` to either.
"""

import json
import re
import threading
from collections import defaultdict, deque
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.support.messages_rules import MODELS, signature, violation

KEY_ENV, KEY = "FAKE_MODEL_KEY", "dummy-key-for-the-fake"
_ROLES = {"tasks": "planner", "decision": "reviewer", "passed": "checker", "answers": "worker"}


@dataclass
class Raw:
    status: int
    body: dict | bytes
    headers: dict = field(default_factory=dict)


@dataclass
class Call:
    body: dict
    headers: dict

    @property
    def system(self):
        return "".join(block["text"] for block in self.body.get("system", []))

    @property
    def role(self):
        """planner, reviewer, checker, a worker's name, or a lead's, as in commerce/planner."""
        if worker := re.search(r"You are the (\w+) specialist", self.system):
            return worker[1]
        schema = self.body.get("output_config", {}).get("format", {}).get("schema")
        schema = schema or json.loads(self.system.rpartition("JSON Schema: ")[2])
        role = next(role for key, role in _ROLES.items() if key in schema["properties"])
        lead = re.search(r"You lead the (\w+) team", self.system)
        return f"{lead[1]}/{role}" if lead else role

    @property
    def text(self):
        """All that the user turns say, tool results included."""
        turns = [message["content"] for message in self.body["messages"] if message["role"] == "user"]
        return "\n".join(block.get("text") or block.get("content", "") for turn in turns for block in turn)

    @property
    def asks(self):
        return [int(number) for number in re.findall(r"^Ask (\d+):", self.text, re.M)]

    @property
    def evidence(self):
        return re.findall(r'^<data kind="\w+" id="([^"]+)"', self.text, re.M)


def message(*blocks, stop="end_turn", usage=None, **more):
    """A 200. A string stands for a text block."""
    content = [{"type": "text", "text": block} if isinstance(block, str) else block for block in blocks]
    body = {"id": "msg_1", "type": "message", "role": "assistant", "content": content, "stop_reason": stop, **more}
    return Raw(200, body | ({"usage": usage} if usage else {}))


def events(body):
    """A whole message as the events of a stream."""
    start = body | {"content": [], "stop_reason": None, "usage": body["usage"] | {"output_tokens": 1}}
    yield {"type": "message_start", "message": start}
    for index, block in enumerate(body["content"]):
        empty, delta = {
            "text": lambda b: ({"text": ""}, {"type": "text_delta", "text": b["text"]}),
            "thinking": lambda b: ({"signature": ""}, {"type": "signature_delta", "signature": b["signature"]}),
            "tool_use": lambda b: ({"input": {}}, {"type": "input_json_delta", "partial_json": json.dumps(b["input"])}),
        }[block["type"]](block)
        yield {"type": "content_block_start", "index": index, "content_block": block | empty}
        yield {"type": "content_block_delta", "index": index, "delta": delta}
        yield {"type": "content_block_stop", "index": index}
    yield {"type": "message_delta", "delta": {"stop_reason": body["stop_reason"]}, "usage": body["usage"]}
    yield {"type": "message_stop"}


def stream(*events):
    text = "".join(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in events)
    return Raw(200, text.encode(), {"content-type": "text/event-stream"})


def tool_use(name, query, number=1):
    return {"type": "tool_use", "id": f"toolu_{number}", "name": name, "input": {"query": query}}


def error(status, kind="api_error", text="Something went wrong.", code=None, **headers):
    details = {"details": {"error_code": code}} if code else {}
    body = {"type": "error", "error": {"type": kind, "message": text, **details}}
    return Raw(status, body, {name.replace("_", "-"): str(value) for name, value in headers.items()})


def plan(*workers, confidence=0.95, **more):
    """One ask for each worker."""
    return {
        "asks": [{"id": n, "summary": f"The {name} ask", "quote": name} for n, name in enumerate(workers, 1)],
        "tasks": [{"worker": name, "asks": [n], "depends_on": []} for n, name in enumerate(workers, 1)],
        "confidence": confidence,
        "reason": "The planner's own reason.",
    } | more


def finding(call, text=None, answered=True, **more):
    answer = {"answered": answered, "text": text or f"The {call.role} answer.", "evidence": call.evidence[:1]}
    return {"answers": [{"ask": ask, **answer} for ask in call.asks], **more}


def statement(kind, quote, **more):
    return {"kind": kind, "quote": quote, **more}


def reading(*statements, **more):
    """The checker's answer."""
    return {"passed": True, "problems": [], "statements": list(statements)} | more


def approval(call, reply=None, **more):
    reply = reply or " ".join(re.findall(r"^Answer: (.*)", call.text, re.M))
    return {"decision": "approve", "reason": "It answers everything.", "reply": reply, "answered": call.asks} | more


class MessagesApi:
    def __init__(self, *, hosted=True):
        """A server that is not `hosted` takes any model, as llama.cpp does."""
        self.calls, self.rejected = [], []
        self.defaults = {
            "planner": plan("billing", "technical"),
            "worker": finding,
            "reviewer": approval,
            "checker": {"passed": True, "problems": []},
        }
        self.down = None
        """While it is set, every request gets this answer."""
        self._hosted = hosted
        self._scripts = defaultdict(deque)

    def script(self, role, *answers):
        self._scripts[role].extend(answers)

    def of(self, role):
        return [call for call in self.calls if call.role == role]

    def settings(self, more=""):
        return f'\n[engine]\nkind = "claude"\nbase_url = "{self.url}"\napi_key_env = "{KEY_ENV}"\n{more}\n'

    def attach(self, desk, monkeypatch, more=""):
        """`more` continues the [engine] table. Child processes inherit the key."""
        monkeypatch.setenv(KEY_ENV, KEY)
        desk.configure(self.settings(more))

    def answer(self, path, headers, body):
        call = Call(body, headers)
        self.calls.append(call)
        if path != "/v1/messages" or (self._hosted and body.get("model") not in MODELS):
            return error(404, "not_found_error", f"model: {body.get('model')}")
        if headers.get("authorization") != f"Bearer {KEY}":
            return error(401, "authentication_error", f"Invalid key: {headers.get('authorization')}")
        if self._hosted and (wrong := violation(headers, body)):
            self.rejected.append(wrong)
            return error(400, "invalid_request_error", wrong)
        script = self._scripts[call.role]
        answer = self.down or (script.popleft() if script else self._default(call.role))
        answer = answer(call) if callable(answer) else answer
        answer = answer if isinstance(answer, Raw) else message(json.dumps(answer))
        return self._completed(answer, body) if isinstance(answer.body, dict) and "content" in answer.body else answer

    def _default(self, role):
        return self.defaults.get(role) or self.defaults.get(role.rpartition("/")[2], self.defaults["worker"])

    def _completed(self, answer, request):
        """Adds the usage, and the signed thinking block that the current models begin with."""
        thinking = {"type": "thinking", "thinking": "", "signature": signature(request, len(request["messages"]))}
        content = [thinking] * self._hosted + answer.body["content"]
        usage = {"input_tokens": len(json.dumps(request)) // 4, "output_tokens": len(json.dumps(content)) // 4}
        return Raw(200, {"model": request["model"], "usage": usage} | answer.body | {"content": content})

    def __enter__(self):
        self._server = _Server(("127.0.0.1", 0), _Handler)
        self._server.api = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()


class _Server(ThreadingHTTPServer):
    request_queue_size = 128


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        # A client that timed out or was killed has hung up.
        with suppress(ConnectionError):
            super().handle()

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["content-length"])))
        answer = self.server.api.answer(self.path, {k.lower(): v for k, v in self.headers.items()}, request)
        if request.get("stream") and isinstance(answer.body, dict) and "content" in answer.body:
            answer = stream(*events(answer.body))
        is_json = isinstance(answer.body, dict)
        body = json.dumps(answer.body).encode() if is_json else answer.body
        self.send_response(answer.status)
        headers = {"content-type": "application/json" if is_json else "text/html", "content-length": str(len(body))}
        for name, value in (headers | answer.headers).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass
