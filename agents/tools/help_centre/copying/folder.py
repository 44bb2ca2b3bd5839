"""Keeps a copy's files, and tells them from its owner's.

Each copied file carries a checksum of its own name and text. One that was edited, moved or added by hand has no
matching checksum, so it is the owner's, and is never replaced or removed.
"""

import hashlib
import re
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import unquote

import yaml

from agents.tools.help_centre import front_matter
from agents.tools.help_centre.articles import SUFFIXES
from agents.tools.help_centre.copying.pages import Page
from agents.tools.help_centre.markdown import tidy
from tickets.util.files import make_folder, write_whole
from tickets.util.text import decode, storable
from tickets.util.watch import stamps

_CHECKSUM = re.compile(r"^checksum: (\w+)\n", re.M)
_LONGEST_NAME = 60
_MOST_FOLDERS = 5


@dataclass
class Changes:
    added: int = 0
    updated: int = 0
    unchanged: int = 0
    removed: int = 0
    edited: list[str] = field(default_factory=list)
    """The copied files that were left alone because their owner has changed them."""


def safe_name(text: str) -> str:
    """Returns a name that is one visible file on any system, whatever the text holds."""
    return re.sub(r"[\W_]+", "-", unquote(text).lower())[:_LONGEST_NAME].strip("-")


def update(folder: Path, pages: list[Page], unreached: set[str]) -> Changes:
    """Makes the folder hold these pages. Copies of the `unreached` addresses stay as they are."""
    changes = Changes()
    ours: dict[str, str] = {}
    edited = set()
    for name in stamps(folder, SUFFIXES, deep=True):
        text = tidy(decode((folder / name).read_bytes())) if (folder / name).is_file() else ""
        if _is_untouched(name, text):
            ours[name] = text
        elif _CHECKSUM.search(text):
            changes.edited.append(name)
            edited.add(_identity(text))
    names = {_identity(text): name for name, text in ours.items()}
    kept = {names[url] for url in unreached if url in names}
    for page in pages:
        if page.listed_as in edited:
            continue
        name = names.get(page.listed_as, "")
        if not name.endswith(page.suffix):
            name = _free_name(folder, page)
        kept.add(name)
        text = _file_text(name, page)
        if ours.get(name) == text:
            changes.unchanged += 1
            continue
        _write(folder, name, text)
        changes.updated += name in ours
        changes.added += name not in ours
    for name in ours.keys() - kept:
        (folder / name).unlink()
        changes.removed += 1
    return changes


def _identity(text: str) -> str:
    return front_matter.value(front_matter.split(text)[0], "listed_as")


def _checksum(name: str, text: str) -> str:
    return hashlib.sha256(f"{name}\n{text}".encode()).hexdigest()[:16]


def _is_untouched(name: str, text: str) -> bool:
    stated = _CHECKSUM.search(text)
    return stated is not None and stated[1] == _checksum(name, _CHECKSUM.sub("", text, count=1))


def _file_text(name: str, page: Page) -> str:
    settings = {
        "title": page.title,
        "description": page.description,
        "copied_from": page.url,
        "listed_as": page.listed_as,
    }
    lines = {key: " ".join(storable(text).split()) for key, text in settings.items() if text}
    rest = tidy(
        f"{yaml.safe_dump(lines, allow_unicode=True, sort_keys=False, width=10_000)}---\n\n{storable(page.body)}\n"
    )
    checksum = _checksum(name, f"---\n{rest}")
    return f"---\nchecksum: {checksum}\n{rest}"


def _free_name(folder: Path, page: Page) -> str:
    parts = [part for part in map(safe_name, page.path.split("/")) if part][-_MOST_FOLDERS:] or ["index"]
    # A site's public /internal/ pages are not the desk's internal articles.
    stem = "/".join("internal-pages" if part == "internal" else part for part in parts)
    name, number = f"{stem}{page.suffix}", 1
    while (folder / name).exists() or (folder / name).is_symlink():
        number += 1
        name = f"{stem}-{number}{page.suffix}"
    return name


def _write(folder: Path, name: str, text: str) -> None:
    *parents, last = name.split("/")
    for parent in parents:
        folder = make_folder(folder / parent)
    write_whole(folder / last, text.encode())
