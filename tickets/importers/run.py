"""Imports files and folders into a desk."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory

from tickets.importers import formats, mails
from tickets.importers.base import Options, Readings, Rejection, Source, rereadable
from tickets.importers.dates import Order
from tickets.models import Arrival
from tickets.operations import intake
from tickets.settings import DeskSettings
from tickets.store import Store
from tickets.util.errors import DeskError

MOST_REJECTIONS = 10_000
"""Beyond these they are counted and not listed."""

# A batch is one transaction: long enough to make up for its fsync, short enough that nobody notices the lock.
_BATCH_MESSAGES = 1000
_BATCH_BYTES = 2**22

Progress = Callable[[int], object]
"""Is told how many bytes of all the files are done."""


@dataclass
class Report:
    tickets: int = 0
    messages: int = 0
    duplicates: int = 0
    rejected: list[Rejection] = field(default_factory=list)


def import_paths(
    store: Store,
    settings: DeskSettings,
    paths: Iterable[Path],
    *,
    history: bool = False,
    columns: dict[str, str] | None = None,
    date_order: Order | None = None,
    progress: Progress = lambda done: None,
) -> Report:
    """Commits as it goes. What is stored already counts as a duplicate, so an interrupted import can be run again."""
    report, unlisted = Report(), 0
    reader = _Reader(Options(settings, columns or {}, date_order))
    for batch in _batches(reading for path in paths for reading in reader.read(path)):
        with store.transaction(), store.messages.indexed_together():
            for reading in batch:
                if isinstance(reading, Arrival):
                    outcome = intake.receive(store, settings, reading, imported=True, history=history)
                    report.tickets += outcome is intake.Outcome.OPENED
                    report.messages += outcome is not intake.Outcome.DUPLICATE
                    report.duplicates += outcome is intake.Outcome.DUPLICATE
                elif len(report.rejected) < MOST_REJECTIONS:
                    report.rejected.append(reading)
                else:
                    unlisted += 1
        progress(reader.done)
    if unlisted:
        report.rejected.append(Rejection("the rest", f"{unlisted:,} more were rejected, too many to list."))
    return report


@contextmanager
def rehearsal(store: Store) -> Iterator[Store]:
    """A throwaway copy of the desk. One long transaction, rolled back, would lock everyone out meanwhile."""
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


class _Reader:
    def __init__(self, options: Options) -> None:
        self._options = options
        self._finished = 0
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
            except OSError as error:
                yield Rejection(str(file), f"{error.strerror}.")
            except DeskError as error:
                yield Rejection(str(file), str(error))
            self._source = None
