"""Notices which of a folder's files have changed."""

import os
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Generic, TypeVar

T = TypeVar("T")


def stamps(folder: Path, suffix: str | tuple[str, ...], *, deep: bool = False) -> dict[str, str]:
    """For each file, by its path within the folder, a value that changes when it does. Hidden ones are left out."""
    return dict(sorted(_scan(str(folder), "", suffix, deep, set()))) if folder.is_dir() else {}


def _scan(
    folder: str, prefix: str, suffix: str | tuple[str, ...], deep: bool, entered: set[str]
) -> Iterator[tuple[str, str]]:
    # With os.scandir and plain strings, because it runs for every ticket and pathlib takes several times as long.
    entered.add(os.path.realpath(folder))
    with os.scandir(folder) as listing:
        entries = [entry for entry in listing if not entry.name.startswith(".")]
    for entry in entries:
        try:
            if entry.is_dir():
                if deep and os.path.realpath(entry) not in entered:
                    yield from _scan(entry.path, f"{prefix}{entry.name}/", suffix, deep, entered)
            elif entry.name.lower().endswith(suffix):
                stat = entry.stat()
                yield prefix + entry.name, f"{stat.st_mtime_ns} {stat.st_ctime_ns} {stat.st_size}"
        except OSError:
            # A broken link or a closed folder. It is listed all the same, so that reading it names the fault.
            yield prefix + entry.name, ""


class Watched(Generic[T]):
    """A folder's files, each read once and again only after it changes."""

    def __init__(self, folder: Path, pattern: str, read: Callable[[Path], T]) -> None:
        self._folder = folder
        self._suffix = pattern.removeprefix("*")
        self._read = read
        self._stamps: dict[Path, str] = {}
        self.files: dict[Path, T] = {}

    def refresh(self) -> bool:
        """True if anything changed. If a file cannot be read, this raises and keeps what it had."""
        found = {self._folder / name: stamp for name, stamp in stamps(self._folder, self._suffix).items()}
        if found == self._stamps:
            return False
        self.files = {
            path: self.files[path] if self._stamps.get(path) == stamp else self._read(path)
            for path, stamp in found.items()
        }
        self._stamps = found
        return True
