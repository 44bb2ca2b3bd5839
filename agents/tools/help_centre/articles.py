"""Splits an article into passages: the parts that search finds and that a reply can quote."""

import re
from collections.abc import Iterator
from itertools import groupby
from pathlib import PurePosixPath

from agents.language.words import sentences
from agents.tools.help_centre.markdown import Block, blocks
from tickets.models import Model

_FRONT_MATTER = re.compile(r"\A---[ \t]*\n(\w[\w-]*:.*?)\n---[ \t]*(?:\n|\Z)", re.S)
_TITLE = re.compile(r"^title:[ \t]*[\"']?(.+?)[\"']?[ \t]*$", re.M)
_ITEM = re.compile(r"\n(?=- |\d+\. )")
# In characters. Paragraphs are gathered up to the first; a list of steps stays whole up to the second.
_COMFORTABLE = 800
_LONGEST = 1600


class Passage(Model):
    heading: str
    """Empty for the text right under the title."""
    text: str


class Article(Model):
    title: str
    passages: list[Passage]

    def in_context(self, passage: Passage) -> str:
        return "\n".join(filter(None, [self.title, passage.heading, passage.text]))


def read_article(source: str, markdown: str) -> Article:
    markdown = markdown.replace("\r\n", "\n").replace("\r", "\n").lstrip("\ufeff")
    title = ""
    if front := _FRONT_MATTER.match(markdown):
        markdown, title = markdown[front.end() :], "".join(_TITLE.findall(front[1])[:1])
    body = blocks(markdown)
    if body and _is_title(body[0], body[1:]):
        title, body = title or body[0].text, body[1:]
    title = title or re.sub(r"[-_]+", " ", PurePosixPath(source).stem).capitalize()
    passages = [
        Passage(heading=heading, text=text) for heading, section in _sections(body) for text in _gathered(section)
    ]
    return Article(title=title, passages=passages)


def _is_title(first: Block, rest: list[Block]) -> bool:
    return first.level == 1 or (first.level > 0 and all(block.level != first.level for block in rest))


def _sections(body: list[Block]) -> Iterator[tuple[str, list[str]]]:
    above: dict[int, str] = {}
    for is_heading, run in groupby(body, key=lambda block: block.level > 0):
        if not is_heading:
            yield " › ".join(above.values()), [block.text for block in run]
            continue
        for heading in run:
            above = {level: text for level, text in above.items() if level < heading.level}
            above[heading.level] = heading.text


def _gathered(section: list[str]) -> Iterator[str]:
    """A section that is short enough stays whole."""
    if sum(map(len, section)) <= _COMFORTABLE * 1.5:
        yield "\n\n".join(piece for block in section for piece in _pieces(block))
        return
    held: list[str] = []
    for piece in (piece for block in section for piece in _pieces(block)):
        size = sum(map(len, held)) + len(piece)
        # A line that introduces something stays with it.
        introduced = bool(held) and held[-1].endswith(":") and size <= _LONGEST + _COMFORTABLE
        if held and size > _COMFORTABLE and not introduced:
            yield "\n\n".join(held)
            held = []
        held.append(piece)
    yield "\n\n".join(held)


def _pieces(block: str) -> list[str]:
    """A wall of text becomes paragraphs, and an endless list or listing several."""
    if block.startswith("    "):
        return _packed(block.split("\n"), "\n", _LONGEST)
    if _ITEM.match("\n" + block):
        return _packed(_ITEM.split(block), "\n", _LONGEST)
    if len(block) <= _COMFORTABLE * 0.75:
        return [block]
    lines = [part for line in block.split("\n") for part in _packed(sentences(line), " ", _COMFORTABLE // 2)]
    return _packed(lines, "\n", _COMFORTABLE // 2)


def _packed(units: list[str], joint: str, limit: int) -> list[str]:
    packs: list[str] = []
    for unit in units:
        if packs and (len(packs[-1]) + len(unit) < limit or (packs[-1].endswith(":") and len(packs[-1]) < limit * 2)):
            packs[-1] += joint + unit
        else:
            packs.append(unit)
    return packs
