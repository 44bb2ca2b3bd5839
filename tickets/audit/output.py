"""Writes the files that leave a desk: backups, exports and case files."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from tickets.util.errors import DeskError


def make_folder(folder: Path) -> None:
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise DeskError(f"The folder {folder} could not be made: {error.strerror}.") from error


@contextmanager
def replacing(target: Path) -> Iterator[Path]:
    """Yields a scratch file that becomes `target` once it is complete. It holds customers' mail, so it is private."""
    real = target.resolve()
    if real.exists() and not real.is_file():
        raise DeskError(f"{target} is not an ordinary file; name a file to write.")
    try:
        descriptor, name = tempfile.mkstemp(dir=real.parent, prefix=f".{real.name}.", suffix=".part")
        try:
            yield Path(name)
            os.fsync(descriptor)
            Path(name).replace(real)
        finally:
            os.close(descriptor)
            Path(name).unlink(missing_ok=True)
    except OSError as error:
        raise DeskError(f"{target} could not be written: {error.strerror}.") from error
