"""How fast `desk import` is, how much memory it takes, and whether awkward input costs more than its length.

python -m benchmarks.importing [SCALE]
"""

import json
import os
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from email.message import EmailMessage
from email.utils import formatdate
from pathlib import Path

from desk.home import Home
from tickets.importers.run import import_paths
from tickets.mail.reading.parse import parse
from tickets.settings import DeskSettings
from tickets.store import Store
from tickets.util.errors import DeskError

ROWS = 30_000
MAILS = 5_000
THREAD = 2_000

_random = random.Random(1)
_WORDS = ["".join(_random.choices("etaoinshrdlucmfwypé", k=_random.randint(2, 9))) for _ in range(20_000)]


def prose(words: int) -> str:
    """Common words are far more common, as in real text, which is what the search index feels."""
    return " ".join(_WORDS[int(len(_WORDS) ** _random.random()) - 1] for _ in range(words))


def rows(count: int) -> Iterator[bytes]:
    for number in range(count):
        row = {"id": number, "from": f"c{_random.randrange(count)}@example.org", "subject": prose(6), "body": prose(70)}
        yield json.dumps(row | {"date": "2026-03-02T09:14:00Z"}).encode() + b"\n"


def mails(count: int) -> Iterator[bytes]:
    """Threads of three, in text and HTML with quoted history. One in twenty has a 100 kB attachment."""
    for number in range(count):
        first, text = number - number % 3, "\n".join(prose(10) for _ in range(12))
        ours, customer = number % 3 == 1, f"c{first}@example.org"
        message = EmailMessage()
        message["From"], message["To"] = ("support@example.com", customer)[:: 1 if ours else -1]
        message["Subject"], message["Message-ID"] = f"Matter {first}", f"<{number}@example.org>"
        message["Date"] = formatdate(1_700_000_000 + 60 * number)
        if number > first:
            message["References"] = " ".join(f"<{earlier}@example.org>" for earlier in range(first, number))
            text += "\n\nOn 2 March 2026, Ana wrote:\n" + "\n".join(f"> {prose(10)}" for _ in range(12))
        message.set_content(text)
        message.add_alternative(f"<div>{text}</div>", subtype="html")
        if number % 20 == 0:
            message.add_attachment(_random.randbytes(100_000), "image", "png", filename="screen.png")
        yield b"From a Mon Mar  2 09:00:00 2026\n" + message.as_bytes() + b"\n"


def thread(count: int) -> Iterator[bytes]:
    """One conversation between a customer, a colleague of theirs and the team."""
    people = ("ana@example.org", "ben@example.org", "support@example.com")
    for number in range(count):
        top = f"From: {people[number % 3]}\nTo: {people[number % 3 - 1]}\nCc: {people[number % 3 - 2]}\n"
        top += f"Subject: Re: Calendar\nDate: {formatdate(1_700_000_000 + 60 * number)}\n"
        top += f"Message-ID: <{number}@example.org>\nIn-Reply-To: <{number - 1}@example.org>\n"
        yield f"From a Mon Mar  2 09:00:00 2026\n{top}\n{prose(60)}\n\n".encode()


def largest_mail(_count: int) -> Iterator[bytes]:
    yield b"From a Mon Mar  2 09:00:00 2026\nFrom: a@example.org\nContent-Type: image/png\n"
    yield b"Content-Transfer-Encoding: base64\n\n"
    yield from (b"QUJD" * 19 + b"\n" for _ in range(50 * 2**20 // 77 - 10))


def imported(name: str, make: Callable[[int], Iterator[bytes]], count: int) -> tuple[float, float, float]:
    """The whole command's processor seconds, wall seconds and peak megabytes."""
    with tempfile.TemporaryDirectory() as folder:
        path, home = Path(folder) / name, Home(Path(folder) / "desk")
        with path.open("wb") as file:
            file.writelines(make(count))
        home.create("")
        started = time.perf_counter()
        command = [sys.executable, "-m", "desk", "--home", str(home.path), "import", str(path), "--json"]
        with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
            report = json.load(process.stdout)
            _, _, usage = os.wait4(process.pid, 0)
        assert report["messages"] == count, report
        megabytes = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
        return usage.ru_utime + usage.ru_stime, time.perf_counter() - started, megabytes


class TimedStore(Store):
    """Notes the longest that it held the write lock, by the clock and in processor seconds."""

    longest = (0.0, 0.0)

    @contextmanager
    def write_lock(self) -> Iterator[None]:
        with super().write_lock():
            wall, cpu = time.perf_counter(), time.process_time()
            yield
            self.longest = max(self.longest, (time.perf_counter() - wall, time.process_time() - cpu))


def imported_here(name: str, make: Callable[[int], Iterator[bytes]], count: int) -> tuple[float, tuple[float, float]]:
    """The import's processor seconds without the command's start, and its longest hold of the lock."""
    with tempfile.TemporaryDirectory() as folder, TimedStore(Path(folder) / "desk.db") as store:
        path = Path(folder) / name
        with path.open("wb") as file:
            file.writelines(make(count))
        started = time.process_time()
        report = import_paths(store, DeskSettings(), [path])
        assert report.messages == count and (make is not thread or report.tickets == 1), report
        return time.process_time() - started, store.longest


def threads_and_locks(scale: float) -> None:
    count = round(THREAD * scale)
    _, (short, _), (long, _) = (imported_here("a.mbox", thread, mails) for mails in (3, count // 10, count))
    print(f"A thread of {count:,} mails: {long:.2f} s, {long / short:.1f}x the time of {count // 10:,}.")
    for label, name, make, many in (
        ("rows", "a.jsonl", rows, round(ROWS * scale)),
        ("mails", "a.mbox", mails, round(MAILS * scale)),
        ("mails in one thread", "a.mbox", thread, count),
        ("mail of 50 MB", "a.mbox", largest_mail, 1),
    ):
        _, (wall, cpu) = imported_here(name, make, many)
        print(f"The write lock, importing {many:,} {label}: held for at most {wall:.2f} s ({cpu:.2f} s of processor).")


_TOP = "From: a@example.org\nSubject: Re: x\n"
AWKWARD: dict[str, Callable[[int], str]] = {
    "one long line": lambda size: f"{_TOP}\n" + "On 1 wrote " * (size // 11) + ":\n> x",
    "blank lines": lambda size: f"{_TOP}\nx" + "\n" * size + "x",
    "header blocks": lambda size: f"{_TOP}\nx\n" + "From: a\n" * (size // 8),
    "attributions": lambda size: f"{_TOP}To: b@c\n\nx\n" + "On 9:00 <b@c> wrote:\n>\n" * (size // 120),
    "unclosed styles": lambda size: f"{_TOP}Content-Type: text/html\n\n" + "<style a/>" * (size // 10),
    "quote marks": lambda size: f"{_TOP}Content-Type: text/plain; format=flowed\n\n" + "> \n" * (size // 3),
    "open HTML tags": lambda size: f"{_TOP}Content-Type: text/html\n\n" + "<div><a href=http:x>x" * (size // 21),
    "stray HTML end tags": lambda size: (
        f"{_TOP}Content-Type: text/html\n\n" + "<b>" * (size // 7) + "</i>" * (size // 7)
    ),
    "open brackets": lambda size: _TOP + ("To: " + '("<' * 20_000 + "\n") * (size // 60_000),
    "encoded words": lambda size: _TOP + ("Cc: " + "=?a?q?" * 10_000 + "\n") * (size // 60_000),
    "near boundaries": lambda size: f"{_TOP}Content-Type: multipart/mixed; boundary=-\n\n" + "-" * size,
    "base64 padding": lambda size: f"{_TOP}Content-Transfer-Encoding: base64\n\n" + "QQ==" * (size // 4),
}


def seconds_to_parse(text: str) -> float:
    started = time.process_time()
    with suppress(DeskError):
        parse(text.encode())
    return time.process_time() - started


def main(scale: float) -> None:
    for label, name, make, count in (("JSON Lines", "a.jsonl", rows, ROWS), ("mbox", "a.mbox", mails, MAILS)):
        count = round(count * scale)
        (small, _, small_peak), (cpu, wall, peak) = imported(name, make, count // 5), imported(name, make, count)
        print(f"{label}: {count:,} at {count / cpu:,.0f} a processor second ({count / wall:,.0f} by the clock)", end="")
        growth = f"{cpu / small:.1f}x the time, {peak / small_peak:.2f}x the memory"
        print(f", {peak:.0f} MB. Five times the input takes {growth}.")
    threads_and_locks(scale)
    cpu, _, peak = imported("a.mbox", largest_mail, 1)
    print(f"One 50 MB mail: {cpu:.1f} s, {peak:.0f} MB.")
    seconds_to_parse(AWKWARD["open HTML tags"](100))
    for label, awkward in AWKWARD.items():
        small, large = seconds_to_parse(awkward(240_000)), seconds_to_parse(awkward(960_000))
        print(f"1 MB of {label}: {large:.2f} s, {large / small:.1f}x a quarter of it.")


if __name__ == "__main__":
    main(float(sys.argv[1]) if sys.argv[1:] else 1)
