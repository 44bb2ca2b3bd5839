"""Times the screen and `desk list` on a desk of a million tickets, beside one of a thousand.

python -m benchmarks.scale [TICKETS [FOLDER]]; the desks are kept in FOLDER for the next run, if one is given.

Each desk's past goes through the real import, and both have the same 300 drafts in review. Every ticket's text starts
with a word of its own, which the screen shows only when that ticket is open.
"""

import json
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.importing import prose
from benchmarks.terminal import Terminal
from desk import demo
from desk.home import Home
from tickets.importers.run import import_paths
from tickets.lifecycle import Status
from tickets.models import Arrival, Draft, Mail, Ticket
from tickets.operations import intake, triage, work
from tickets.store import Store, search

IN_REVIEW = 300
LONG_THREAD = 500
REPEATS = 7
WIDE, NARROW = (140, 45), (80, 24)
QUERIES = (
    "invoice",
    "seldom",
    '"charged twice"',
    "invoice status:resolved",
    "from:c7@example.org",
    "worker:billing crash",
    "tag:vip",
    "since:2d invoice",
)
_SELECT_ALL = "\x1b[1;2H"  # Shift+Home
_PHRASES = ("my invoice", "charged twice", "a crash", "the password", "an invoice")

Times = dict[str, list[float]]


def text_of(number: int) -> str:
    return f"ref{number}x {_PHRASES[number % 5]} {'seldom' * (number % 97 == 3)} {prose(60)}"


def command(home: Home, *arguments: str) -> list[str]:
    return [sys.executable, "-m", "desk", "--home", str(home.path), *arguments]


def build(folder: Path, size: int) -> Home:
    home, past = Home(folder / str(size)), folder / "past.jsonl"
    if home.exists():
        return home
    home.create("")
    with past.open("w") as file:
        for number in range(1, size - IN_REVIEW + 1):
            row = {"from": f"c{number % (size // 4)}@example.org", "subject": prose(5), "body": text_of(number)}
            print(json.dumps(row | {"date": "2026-03-02T09:14:00Z"}), file=file)
    subprocess.run(command(home, "import", "--history", str(past)), check=True, stdout=subprocess.DEVNULL)
    past.unlink()
    with home.open() as store, store.transaction():
        # Imported history has no workers, which would make that filter free.
        store.db.execute("""UPDATE tickets SET workers = iif(id % 3, '["billing"]', '["technical"]')""")
        for number in range(size - IN_REVIEW + 1, size + 1):
            _draft(home, store, number, LONG_THREAD if number == size - IN_REVIEW + 2 else 1)
        triage.tag(store, size, "sam", ["vip"])
    return home


def _draft(home: Home, store: Store, number: int, messages: int) -> None:
    for place in range(messages):
        mail = Mail(sender=f"o{number}@example.org", subject=f"Matter {number}", text=text_of(number))
        arrival = Arrival(mail, source_id=f"{number}.{place}", thread=str(number))
        intake.receive(store, home.config.desk, arrival, imported=True)
    claim = work.claim_next(store, "benchmark", "local")
    assert claim and len(store.messages.conversation(claim.ticket_id)) == messages
    work.hand_in(store, claim, "ai:supervisor", Draft(text=prose(80)), None)


@contextmanager
def service(home: Home) -> Iterator[None]:
    """As on a team's host. Without one, the screen would start its own."""
    with subprocess.Popen(command(home, "run"), stderr=subprocess.DEVNULL) as process:
        time.sleep(5)
        try:
            yield
        finally:
            process.terminate()


def _opening_words(home: Home, find: Callable[[Store], list[Ticket]]) -> list[str]:
    with home.open() as store:
        return [store.messages.conversation(ticket.id, 1)[0].text.split()[0] for ticket in find(store)]


def _in_review(home: Home) -> list[str]:
    return _opening_words(home, lambda store: search.queue(store, (Status.REVIEW,), 60))


def _searches(home: Home, terminal: Terminal) -> list[float]:
    """Each query is pasted whole over one with no matches, so that no earlier keystroke has done part of the work."""

    def paste(query: str, until: str) -> float:
        terminal.press(_SELECT_ALL)
        return terminal.press(f"\x1b[200~{query}\x1b[201~", until)

    terminal.press("/")
    times = []
    for query in QUERIES * 5:
        (first,) = _opening_words(home, partial(search.find, text=query, limit=1))
        paste("zzzz", "No ticket matches")
        times.append(paste(query, first))
    return times


def screen(home: Home) -> Times:
    words, times = _in_review(home), Times()
    for _ in range(REPEATS):
        with Terminal(command(home), *WIDE) as terminal:
            times.setdefault("First paint", []).append(terminal.wait_for(words[0], terminal.started))
    with Terminal(command(home), *WIDE) as terminal:
        terminal.wait_for(words[0], terminal.started)
        turns = [(terminal.press("j", words[1]), terminal.press("k", words[0])) for _ in range(20)]
        times[f"Move to a thread of {LONG_THREAD}"] = [down for down, _ in turns]
        times["Move to the next ticket"] = [terminal.press("j", word) for word in words[1:]]
        times["Search"] = _searches(home, terminal)
        times["Memory, MB"] = [terminal.megabytes()]
    with Terminal(command(home), *NARROW) as terminal:
        terminal.wait_for("Review", terminal.started)
        for word in words[2:22]:
            terminal.press("jj" if word == words[2] else "j")
            times.setdefault("Open a ticket, 80x24", []).append(terminal.press("\r", word))
            terminal.press("\x1b", "Review")
    return times


def listing(home: Home) -> Times:
    def milliseconds(*arguments: str) -> float:
        began = time.perf_counter()
        assert json.loads(subprocess.check_output(command(home, "list", *arguments, "--json")))
        return 1000 * (time.perf_counter() - began)

    return {
        "desk list": [milliseconds() for _ in range(REPEATS)],
        "desk list QUERY": [milliseconds(query) for query in QUERIES * 2],
    }


def _sample_texts() -> list[str]:
    with TemporaryDirectory() as folder:
        home = Home(Path(folder) / "desk")
        home.create("")
        with home.open() as store:
            import_paths(store, home.config.desk, [demo.MAIL])
            return [store.messages.conversation(ticket.id)[0].text for ticket in store.tickets.where("true")]


def while_working(home: Home) -> Times:
    """The local engine works through a backlog of the sample company's mail. Last, since it changes the desk."""
    words, mails = _in_review(home), _sample_texts()
    with Terminal(command(home), *WIDE) as terminal, home.open() as store:
        terminal.wait_for(words[0], terminal.started)
        terminal.press("j", words[1])
        before = store.journal.head()[0]
        with store.transaction():
            for number, mail in enumerate(mails * 300):
                arrival = Arrival(Mail(sender=f"w{before}.{number}@example.org", text=mail))
                intake.receive(store, home.config.desk, arrival, imported=True)
        times = {"Move, while workers run": [terminal.press("j", word) for word in words[2:]]}
        times["Search, while workers run"] = _searches(home, terminal)
        assert store.tickets.counts()[Status.NEW], "the backlog ran out before the measuring did"
        with store.transaction():
            for ticket in store.tickets.where("customer GLOB 'w*' AND status != 'resolved'"):
                triage.close(store, ticket.id, "sam")
    return times


def _summary(values: list[float]) -> tuple[float, float]:
    return statistics.median(values), sorted(values)[round(0.95 * (len(values) - 1))]


def main(largest: int, folder: Path) -> None:
    sizes = (1_000, largest)
    results = []
    for home in [build(folder, size) for size in sizes]:
        with service(home):
            results.append(screen(home) | listing(home) | while_working(home))
    print(f"{'Milliseconds: median (p95)':<28}{sizes[0]:>16,}{sizes[1]:>16,}   ratio")
    for name in results[0]:
        small, large = (_summary(times[name]) for times in results)
        cells = "".join(f"{f'{median:.0f} ({p95:.0f})':>16}" for median, p95 in (small, large))
        print(f"{name:<28}{cells}{large[0] / small[0]:>8.2f}")


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        main(int(sys.argv[1]) if sys.argv[1:] else 1_000_000, Path(sys.argv[2] if sys.argv[2:] else scratch))
