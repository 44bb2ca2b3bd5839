"""The system prompts. Each is a file that a desk can replace with its own, in its prompts/ folder."""

import hashlib
import re
from dataclasses import dataclass
from pathlib import Path

from agents.engines.claude.fences import RULE
from tickets.util import files
from tickets.util.errors import DeskError
from tickets.util.text import decode
from tickets.util.watch import Watched

SHIPPED = Path(__file__).parent / "prompts"
_HEADER = re.compile(r"version: *([A-Za-z0-9_.-]{1,30}) *\n")


@dataclass(frozen=True)
class Prompt:
    text: str
    version: str


class Prompts:
    def __init__(self, folder: Path) -> None:
        self._shipped = {path.stem: _read(path) for path in SHIPPED.glob("*.md")}
        self._folder = folder
        self._own = Watched(folder, "*.md", self._read_own)
        self._own.refresh()

    def _read_own(self, path: Path) -> Prompt:
        if path.stem not in self._shipped:
            names = ", ".join(f"{name}.md" for name in sorted(self._shipped))
            raise DeskError(f"{path} replaces no prompt; the prompts are {names}.")
        prompt = _read(path)
        return Prompt(prompt.text, f"desk/{prompt.version}")

    def get(self, name: str, *sections: str) -> Prompt:
        """The file, the sections that describe this desk, and the rule on fenced data, which no file can drop.

        The version ends in a hash of it all, so it changes also when nobody remembered to change the number.
        """
        self._own.refresh()
        prompt = self._own.files.get(self._folder / f"{name}.md") or self._shipped[name]
        text = "\n\n".join(filter(None, [prompt.text, *sections, RULE]))
        return Prompt(text, f"{prompt.version}+{hashlib.sha256(text.encode()).hexdigest()[:8]}")


def _read(path: Path) -> Prompt:
    text = decode(files.read_bytes(path)).replace("\r\n", "\n")
    header = _HEADER.match(text)
    if not (body := text[header.end() if header else 0 :].strip()):
        raise DeskError(f"{path} is empty; remove it to use the shipped prompt.")
    return Prompt(body, f"{path.stem}.{header[1]}" if header else path.stem)
