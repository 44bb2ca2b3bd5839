"""One two-domain ticket through this desk, pydantic-ai and LangChain: `make bench-peers`.

All of them talk to the same scripted model on loopback, through the anthropic SDK. The peers are given the system
prompts and the evidence that the desk sent; their supervisor both plans and replies, so it gets both prompts. They
end with the same independent reading of the reply. Their look-ups return at once, and they match and store
nothing, while the desk searches, matches the reading to the evidence and writes its journal.
"""

import argparse
import json
import math
import os
import re
import shutil
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from desk.demo import COMPANY
from desk.home import Home
from tests.support.desk import SETTINGS, Desk
from tests.support.messages_api import (
    KEY,
    KEY_ENV,
    MessagesApi,
    approval,
    finding,
    message,
    plan,
    reading,
    statement,
    tool_use,
)

TWO_DOMAINS = (
    "Hi,\n\nI was upgrading to the Studio plan at {time} and your checkout page froze with a timeout error. "
    "I pressed Pay again, and now my bank shows two charges of $49 at {time}. "
    "Could you refund the second one, and tell me what went wrong at {time}?\n\nThanks,\nMaya"
)
ONE_TOPIC = "Could you send me a copy of the invoice for my subscription payment at {time}?"
ANSWERS = {
    "billing": "Your account shows two charges of 49.00 USD. A duplicate goes back to the card that paid it.",
    "technical": "Checkout timed out after taking the payment, so pressing Pay again submitted it a second time.",
}
REPLY = "\n\n".join(["Hi Maya,", *ANSWERS.values(), "Best regards,\nSupport"])
PEERS = {"pydantic-ai": "with_pydantic_ai", "LangChain": "with_langchain"}
# Neither a real key nor a tracing service may find its way into a contestant.
ENVIRONMENT = {
    name: value for name, value in os.environ.items() if not name.startswith(("ANTHROPIC_", "CLAUDE_", "LANG"))
} | {KEY_ENV: KEY}


def read(brief):
    """A reading with a fact for each answer in the reply, each backed by the first evidence in the brief."""
    source, proof = re.search(r'<data kind="\w+" id="([^"]+)".*\n(.{,60})', brief).groups()
    answers = [text for text in ANSWERS.values() if text in brief]
    facts = [sentence for text in answers for sentence in text.split(". ")]
    return reading(*(statement("fact", fact, action="", figure="", source=source, proof=proof) for fact in facts))


class Model(MessagesApi):
    """Plays the desk's roles by their schemas, and the peers' by their tools. It counts the bytes both ways."""

    def __init__(self, latency, checkers_brief=""):
        super().__init__()
        self.latency, self.sizes, self.checkers_brief = latency, [], checkers_brief
        self.defaults["planner"] = plan("billing", "technical")
        self.defaults["worker"] = lambda call: finding(call, ANSWERS[call.role])
        self.defaults["checker"] = lambda call: read(call.text)
        self.defaults["reviewer"] = lambda call: approval(call, REPLY if len(call.asks) > 1 else None)

    def answer(self, path, headers, body):
        is_desk = "format" in body.get("output_config", {})
        answer = super().answer(path, headers, body) if is_desk else self._completed(self._for_peer(body), body)
        self.sizes.append(int(headers["content-length"]) + len(json.dumps(answer.body)))
        time.sleep(self.latency)
        return answer

    def _for_peer(self, body):
        messages, tools = body["messages"], [tool["name"] for tool in body.get("tools", [])]
        if not tools:
            return message(json.dumps(read(self.checkers_brief)))
        if "look_up" in tools:
            if "<data kind" not in json.dumps(messages):
                return message(tool_use("look_up", "double charge at checkout"), stop="tool_use")
            return message(next(text for name, text in ANSWERS.items() if f"the {name} specialist" in str(body)))
        if len(messages) > 1:
            return message(REPLY)
        request = {"input": {"request": texts(TWO_DOMAINS, 1)[0]}}
        return message(*(tool_use(name, "", n) | request for n, name in enumerate(tools)), stop="tool_use")


@dataclass
class Result:
    calls: float
    tokens: float
    wall: float
    cpu: float
    apart: float


def texts(template, number):
    """No two have a sentence in common, so that no cache hides the embedding."""
    return [template.format(time=f"{n // 60 + 9}:{n % 60:02}") for n in range(number)]


def new_desk(folder, model, tickets):
    """The sample company's help centre, procedures and records, with these tickets waiting."""
    home = Home(Path(folder) / "desk")
    home.create(SETTINGS + model.settings("[supervisor]\nconcurrency = 20"))
    for name in ("knowledge", "procedures"):
        shutil.copytree(COMPANY / name, home.path / name, dirs_exist_ok=True)
    with home.open() as store:
        desk, customers = Desk(home, store), [f"maya{n}@example.org" for n in range(len(tickets))]
        for path in (COMPANY / "records").glob("*.csv"):
            header, *rows = path.read_text().splitlines()
            own = [row.partition(",")[2] for row in rows if row.startswith("maya@")]
            desk.write(f"records/{path.name}", "\n".join([header, *(f"{c},{row}" for c in customers for row in own)]))
        for customer, text in zip(customers, tickets, strict=True):
            desk.mail(text, subject="My payment", sender=f"Maya <{customer}>")
    return home


def run(python, contestant, model, job):
    command = [python, "-m", f"benchmarks.contestants.{contestant}"]
    done = subprocess.run(
        command, input=json.dumps(job), stdout=subprocess.PIPE, text=True, check=True, env=ENVIRONMENT
    )
    tickets = len(job["tickets"])
    return Result(len(model.sizes) / tickets, sum(model.sizes) / tickets / 4, **json.loads(done.stdout))


def run_desk(latency, tickets, **answers):
    with Model(latency) as model, TemporaryDirectory() as folder:
        model.defaults |= answers
        job = {"home": str(new_desk(folder, model, tickets).path), "tickets": tickets}
        return run(sys.executable, "with_desk", model, job), model


def run_peer(python, contestant, latency, tickets, desks_model, beforehand):
    planner, reviewer = desks_model.of("planner")[0], desks_model.of("reviewer")[0]
    workers = {}
    for name in ANSWERS:
        call = desks_model.of(name)[0]
        evidence = [block["text"] for block in call.body["messages"][0]["content"] if ' id="' in block["text"]]
        workers[name] = {"model": call.body["model"], "prompt": call.system, "evidence": "\n".join(evidence)}
    supervisor = {"model": planner.body["model"], "prompt": f"{planner.system}\n\n{reviewer.system}"}
    check = desks_model.of("checker")[0]
    schema = json.dumps(check.body["output_config"]["format"]["schema"])
    checker = {"model": check.body["model"], "prompt": f"{check.system}\n\n{schema}", "brief": check.text}
    with Model(latency, check.text) as model:
        job = {"url": model.url, "key": KEY, "tickets": tickets, "beforehand": beforehand, "reply": REPLY}
        return run(python, contestant, model, job | supervisor | {"workers": workers, "checker": checker})


def throughput(latency, number):
    """Seconds from the first claim to the last draft, through `desk run --once`."""
    with Model(latency) as model, TemporaryDirectory() as folder:
        home = new_desk(folder, model, texts(TWO_DOMAINS, number))
        subprocess.run(
            [sys.executable, "-m", "desk", "--home", home.path, "run", "--once"], check=True, env=ENVIRONMENT
        )
        with home.open() as store:
            assert store.tickets.counts()["review"] == number
            last_draft = max(store.journal.latest(n + 1, "drafted").at for n in range(number))
            return (last_draft - store.journal.latest(1, "claimed").at).total_seconds()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("python", help="the Python of a virtual environment with peers-requirements.txt")
    parser.add_argument("--latency", type=float, default=1, help="L, the seconds that each model call takes")
    parser.add_argument("--tickets", type=int, default=200, help="how many tickets the throughput is measured on")
    options = parser.parse_args()
    latency, few, many = options.latency, texts(TWO_DOMAINS, 4), texts(TWO_DOMAINS, min(31, options.tickets))

    def row(name, slow, quick):
        print(f"{name:36}{quick.calls:6g}{quick.tokens:8,.0f}{slow.wall / latency:8.2f} L{quick.cpu * 1000:8.1f}")
        return quick.cpu

    print(f"{'Two domains, per ticket':36}{'Calls':>6}{'Tokens':>8}{'Wall':>10}{'CPU ms':>8}")
    desk, model = run_desk(0, many)
    row("desk, journal on", run_desk(latency, few)[0], desk)
    best = {}
    for how, beforehand in (("as documented", False), ("look-ups beforehand", True)):
        best[how] = min(
            row(
                f"{name}, {how}",
                run_peer(options.python, contestant, latency, few, model, beforehand),
                run_peer(options.python, contestant, 0, many, model, beforehand),
            )
            for name, contestant in PEERS.items()
        )
    print(f"\nThe desk's embedding, apart from that: {desk.apart * 1000:.1f} ms of CPU")
    for how, cpu in best.items():
        print(f"The desk's CPU against the best peer's, {how}: {desk.cpu / cpu:.2f}")
    print(f"Calls for a confident single topic: {run_desk(0, texts(ONE_TOPIC, 4))[0].calls:g}")
    seconds, ideal = throughput(latency, options.tickets), math.ceil(options.tickets / 20) * 4 * latency
    print(
        f"{options.tickets} tickets, 20 at a time: {seconds:.1f} s, {seconds / ideal:.2f} times the ideal {ideal:g} s"
    )


if __name__ == "__main__":
    main()
