"""Applies the numbered files in migrations/. A released file is never edited: add the next number."""

from functools import partial
from pathlib import Path

from sqlite_utils import Database, Migrations

from tickets.util.errors import DeskError

_FILES = sorted((Path(__file__).parent / "migrations").glob("*.sql"))


def _run(path: Path, db: Database) -> None:
    db.executescript(path.read_text("utf-8"))


def _migrations() -> Migrations:
    migrations = Migrations("desk")
    for path in _FILES:
        migrations(name=path.stem)(partial(_run, path))  # type: ignore[type-var]
    return migrations


def is_current(db: Database) -> bool:
    applied = {step.name for step in _migrations().applied(db)}
    known = {path.stem for path in _FILES}
    if applied - known:
        raise DeskError("This desk was written by a newer version of desk; upgrade to open it.")
    if not applied and set(db.table_names()) - {Migrations.migrations_table}:
        raise DeskError("desk.db is some other program's database, and was left as it is.")
    return applied == known


def migrate(db: Database) -> None:
    _migrations().apply(db)
