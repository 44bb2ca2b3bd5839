"""Notices which of a folder's files have changed."""

from collections.abc import Callable
from pathlib import Path
from typing import Generic, TypeVar

T = TypeVar("T")


class Watched(Generic[T]):
    """A folder's files, each read once and again only after it changes."""

    def __init__(self, folder: Path, pattern: str, read: Callable[[Path], T]) -> None:
        self._folder = folder
        self._pattern = pattern
        self._read = read
        self._stamps: dict[Path, tuple[int, int]] = {}
        self.files: dict[Path, T] = {}

    def refresh(self) -> bool:
        """True if anything changed. If a file cannot be read, this raises and keeps what it had."""
        paths = (path for path in sorted(self._folder.glob(self._pattern)) if not path.name.startswith("."))
        stamps = {path: (stat.st_mtime_ns, stat.st_size) for path in paths for stat in [path.stat()]}
        if stamps == self._stamps:
            return False
        self.files = {
            path: self.files[path] if self._stamps.get(path) == stamp else self._read(path)
            for path, stamp in stamps.items()
        }
        self._stamps = stamps
        return True
