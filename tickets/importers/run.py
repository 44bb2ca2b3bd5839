"""Imports files and folders into a desk."""

import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from tempfile import TemporaryDirectory

from tickets.importers import formats, mails
from tickets.importers.base import Options, Readings, Rejection, Source, rereadable
from tickets.importers.dates import Order
from tickets.models import DEFAULT_INBOX, Arrival
from tickets.operations import intake
from tickets.operations.intake import Receipt
from tickets.operations.outlines import Outlines
from tickets.settings import DeskSettings
from tickets.store import Store
from tickets.util.errors import DeskError

MOST_REJECTIONS = 10_000
"""Beyond these they are counted and not listed."""

_BATCH_MESSAGES = 1000
_BATCH_BYTES = 2**22
# A transaction is long enough to make up for its fsync, and short enough that nobody notices the lock.
_LOCK_SECONDS = 0.25

Progress = Callable[[int], object]
"""Is told how many bytes of all the files are done."""


@dataclass
class Report:
    tickets: int = 0
    messages: int = 0
    duplicates: int = 0
    rejected: list[Rejection] = field(default_factory=list)
    partial: str = ""
    """The last file, if it is a page of an API's answer that says that another follows."""


def import_paths(
    store: Store,
    settings: DeskSettings,
    paths: Iterable[Path],
    *,
    history: bool = False,
    inbox: str = DEFAULT_INBOX,
    columns: dict[str, str] | None = None,
    date_order: Order | None = None,
    progress: Progress = lambda done: None,
) -> Report:
    """Commits as it goes. What is stored already counts as a duplicate, so an interrupted import can be run again."""
    settings.require_inbox(inbox)
    writer = _Writer(store, settings, history, inbox)
    reader = _FileReader(Options(settings, columns or {}, date_order))
    for batch in _batches(reading for path in paths for reading in reader.read(path)):
        writer.write(batch)
        progress(reader.done)
    if writer.unlisted:
        writer.report.rejected.append(
            Rejection("the rest", f"{writer.unlisted:,} more were rejected, too many to list.")
        )
    writer.report.partial = reader.partial
    return writer.report


class _Writer:
    """Stores what was read, in transactions so short that operators and the service can write in between."""

    def __init__(self, store: Store, settings: DeskSettings, history: bool, inbox: str) -> None:
        self.report = Report()
        self.unlisted = 0
        self._store = store
        self._settings = settings
        self._history = history
        self._inbox = inbox
        self._outlines = Outlines(store)
        self._head = store.journal.head()

    def write(self, batch: list[Arrival | Rejection]) -> None:
        waiting = deque(batch)
        while waiting:
            self._write_some(waiting)

    def _write_some(self, waiting: deque[Arrival | Rejection]) -> None:
        store = self._store
        with store.bulk_transaction(), store.messages.indexed_together():
            deadline = time.monotonic() + _LOCK_SECONDS
            if store.journal.head() != self._head:
                self._outlines = Outlines(store)  # Someone else has written, and may have merged or erased.
            while waiting:
                self._take(waiting.popleft())
                if time.monotonic() >= deadline:
                    break
            self._head = store.journal.head()

    def _take(self, reading: Arrival | Rejection) -> None:
        report = self.report
        if isinstance(reading, Arrival):
            if reading.inbox != self._inbox:
                reading = replace(reading, inbox=self._inbox)
            receipt = intake.receive(
                self._store, self._settings, reading, imported=True, history=self._history, outlines=self._outlines
            )
            report.tickets += receipt is Receipt.OPENED
            report.messages += receipt is not Receipt.DUPLICATE
            report.duplicates += receipt is Receipt.DUPLICATE
        elif len(report.rejected) < MOST_REJECTIONS:
            report.rejected.append(reading)
        else:
            self.unlisted += 1


@contextmanager
def throwaway_copy(store: Store) -> Iterator[Store]:
    """Yields a copy of the desk for a dry run. One long transaction, rolled back, would lock everyone out meanwhile."""
    with TemporaryDirectory(prefix="desk-dry-run-") as folder:
        store.copy_to(Path(folder) / "desk.db")
        with Store(Path(folder) / "desk.db") as copy:
            yield copy


def size_of(paths: Iterable[Path]) -> int:
    found = (file for path in paths for file in _files(path, sort_mail=False) if isinstance(file, Path))
    return sum(file.stat().st_size for file in found if file.is_file())


def _batches(readings: Readings) -> Iterator[list[Arrival | Rejection]]:
    """Reading happens between batches, outside the lock."""
    batch: list[Arrival | Rejection] = []
    size = 0
    for reading in readings:
        batch.append(reading)
        if isinstance(reading, Arrival):
            size += len(reading.raw or reading.mail.text) + len(reading.mail.full_text) + sum(map(len, reading.files))
        del reading
        if len(batch) >= _BATCH_MESSAGES or size >= _BATCH_BYTES:
            yield batch
            batch.clear()
            size = 0
    yield batch


def _files(path: Path, *, sort_mail: bool = True, above: tuple[Path, ...] = ()) -> Iterator[Path | Rejection]:
    """The file itself, a folder's files in name order, or a Maildir's in order of time."""
    try:
        if not path.is_dir():
            yield path
        elif mails.is_maildir(path):
            yield from mails.maildir_files(path) if sort_mail else path.rglob("*")
        elif (real := path.resolve()) not in above:
            for child in sorted(path.iterdir()):
                is_wanted = not child.name.startswith(".") and not mails.is_index(child)
                if is_wanted and (child.is_dir() or child.is_file() or not child.exists()):
                    yield from _files(child, sort_mail=sort_mail, above=(*above, real))
    except OSError as error:
        yield Rejection(str(path), f"{error.strerror}.")


class _FileReader:
    def __init__(self, options: Options) -> None:
        self._options = options
        self._finished = 0
        self.partial = ""
        self._source: Source | None = None

    @property
    def done(self) -> int:
        return self._finished + (self._source.done if self._source else 0)

    def read(self, path: Path) -> Readings:
        for file in _files(path):
            if isinstance(file, Rejection):
                yield file
                continue
            try:
                with rereadable(file) as real:
                    self._source = Source(real, self._options, str(file))
                    yield from formats.reader_for(self._source)(self._source)
                    self._finished += real.stat().st_size
                    self.partial = str(file) if self._source.has_next_page else ""
            except OSError as error:
                yield Rejection(str(file), f"{error.strerror}.")
            except DeskError as error:
                yield Rejection(str(file), str(error))
            self._source = None
