"""Imports files and folders into a desk."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

from tickets.errors import DeskError
from tickets.importers import mails, rows
from tickets.importers.base import Readings, Rejection
from tickets.operations import intake
from tickets.settings import DeskSettings
from tickets.store import Store

_READERS: dict[str, Callable[[Path], Readings]] = {
    ".eml": mails.read_eml,
    ".mbox": mails.read_mbox,
    ".jsonl": rows.read_json_lines,
    ".csv": rows.read_csv,
}
_BATCH = 200


@dataclass
class Report:
    tickets: int = 0
    messages: int = 0
    duplicates: int = 0
    rejected: list[Rejection] = field(default_factory=list)


def read(path: Path) -> Readings:
    """Everything in a file, or in a folder's files in name order."""
    try:
        if path.is_dir():
            for child in sorted(path.iterdir()):
                if not child.name.startswith("."):
                    yield from read(child)
        elif reader := _READERS.get(path.suffix.lower()):
            yield from reader(path)
        else:
            yield Rejection(str(path), "Only .eml, .mbox, .jsonl and .csv files can be imported.")
    except OSError as error:
        yield Rejection(str(path), f"{error.strerror}.")
    except DeskError as error:
        yield Rejection(str(path), str(error))


def import_paths(store: Store, settings: DeskSettings, paths: Iterable[Path], *, history: bool = False) -> Report:
    report = Report()
    readings = (reading for path in paths for reading in read(path))
    while batch := list(islice(readings, _BATCH)):
        with store.transaction():
            for reading in batch:
                if isinstance(reading, Rejection):
                    report.rejected.append(reading)
                    continue
                outcome = intake.receive(store, settings, reading, imported=True, history=history)
                report.tickets += outcome is intake.Outcome.OPENED
                report.messages += outcome is not intake.Outcome.DUPLICATE
                report.duplicates += outcome is intake.Outcome.DUPLICATE
    return report
