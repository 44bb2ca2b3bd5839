"""Splits a Markdown article into the sections that a reply can quote."""

import re
from dataclasses import dataclass
from pathlib import Path

from tickets.mail import charsets

_HEADING = re.compile(r"^#{1,6} +(.+)$", re.M)


@dataclass(frozen=True)
class Passage:
    id: str
    source: str
    title: str
    text: str


def read_article(path: Path, folder: Path) -> list[Passage]:
    source = path.relative_to(folder).as_posix()
    preamble, *rest = _HEADING.split(charsets.decode(path.read_bytes()).replace("\r\n", "\n"))
    title = rest[0] if rest else path.stem
    return [
        Passage(f"article:{source}#{number}", source, " › ".join(dict.fromkeys((title, heading))), _plain(body))
        for number, (heading, body) in enumerate([(title, preamble), *zip(rest[::2], rest[1::2], strict=True)])
        if body.strip()
    ]


def _plain(markdown: str) -> str:
    text = re.sub(r"\[([^\]\n]+)\]\((https?://[^)\s]+)\)", r"\1 (\2)", markdown)
    return text.replace("**", "").strip()
