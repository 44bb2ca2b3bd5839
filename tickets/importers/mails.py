"""Reads .eml and mbox files."""

import mailbox
from contextlib import closing
from pathlib import Path

from tickets.errors import DeskError
from tickets.importers.base import Readings, Rejection
from tickets.mail.parse import parse


def read_eml(path: Path) -> Readings:
    yield parse(path.read_bytes())


def read_mbox(path: Path) -> Readings:
    with closing(mailbox.mbox(path, create=False)) as box:
        for number, key in enumerate(box.iterkeys(), 1):
            try:
                yield parse(box.get_bytes(key))
            except DeskError as error:
                yield Rejection(f"{path}, message {number}", str(error))
