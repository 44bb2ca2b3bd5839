"""Turns an article's HTML into blocks of plain text, each of which reads well in a mail."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from textwrap import dedent, indent
from typing import Literal

from bs4 import Tag
from bs4.element import NavigableString, PageElement, PreformattedString

from agents.tools.help_centre.standalone import LINK_END, LINK_START, standing_alone, without_link_marks

_HEADINGS = ("h1", "h2", "h3", "h4", "h5", "h6")
_UNSEEN = frozenset(
    """audio del figcaption head iframe nav noscript s script select strike style svg template video""".split()  # noqa: SIM905
)
_CONTAINERS = frozenset(
    """article aside blockquote body caption center dd div dl dt figure footer form header hr html li main p section
    summary tbody td th thead tr""".split()  # noqa: SIM905
)
_BLOCKS = _CONTAINERS | {*_HEADINGS, "details", "ol", "pre", "table", "ul"}
_ALERT = re.compile(r"^\[!(\w+)\][+-]?\s*")
# A line of this length was most likely broken by its author's editor, not by its author.
_WRAPPED = range(55, 125)
_BREAK = "\x00"
QUESTION = 7
"""The level of a FAQ's question in bold, which is under every real heading."""
IN_BOLD = 8


@dataclass(frozen=True)
class Block:
    kind: Literal["heading", "text", "list", "code", "picture", "fold", "unfold"]
    """A `fold` opens a part that the page shows on a click, such as an accordion, and an `unfold` ends it."""
    text: str = ""
    level: int = 0
    """A heading's level. Text has one if it is a line in bold, which labels what follows."""
    link_length: int = 0
    """How many of its characters are links to other pages of the site."""
    menu_length: int = 0
    """How many are in paragraphs or bullets that open with such a link, as on an index page."""


def blocks(element: Tag) -> list[Block]:
    found: list[Block] = []
    line: list[PageElement] = []
    for child in element.children:
        if isinstance(child, Tag) and _is_unseen(child):
            if child.name in ("video", "iframe"):
                found += [*_paragraph(line), Block("picture")]
                line = []
        elif isinstance(child, Tag) and _holds_blocks(child):
            found += [*_paragraph(line), *_block(child)]
            line = []
        else:
            line.append(child)
    return [*found, *_paragraph(line)]


def without_empty_promises(found: list[Block]) -> list[Block]:
    """Returns the blocks without their pictures, and without the colon that announced one."""
    kept: list[Block] = []
    for number, block in enumerate(found):
        if block.kind != "picture":
            kept.append(block)
            continue
        is_continued = any(after.kind in ("list", "code") for after in found[number + 1 : number + 2])
        is_announced = kept and kept[-1].kind == "text" and kept[-1].text.endswith(":") and not is_continued
        if is_announced and (text := standing_alone(kept.pop().text, announces_picture=True)):
            kept.append(Block("text", text))
    return kept


def _holds_blocks(tag: Tag) -> bool:
    return any(isinstance(inner, Tag) and inner.name in _BLOCKS for inner in tag.self_and_descendants)


def _is_unseen(tag: Tag) -> bool:
    is_hidden = tag.has_attr("hidden") or "display:none" in str(tag.get("style", "")).replace(" ", "")
    is_hidden = is_hidden or tag.has_attr("v-if")
    return tag.name in _UNSEEN or (is_hidden and tag.get("role") not in ("tabpanel", "region"))


def _block(tag: Tag) -> list[Block]:
    if tag.name in _HEADINGS:
        title = _one_line(tag).strip("#¶ ")
        return [Block("heading", title, int(tag.name[1]))] if title else []
    match tag.name:
        case "pre":
            return _code(tag)
        case "ul" | "ol":
            return _list(tag)
        case "table":
            rows = "\n".join(_rows(tag))
            return [Block("list", rows)] if rows else []
        case "dt":
            term = _one_line(tag)
            return [Block("heading", term, QUESTION) if term.endswith("?") else Block("text", f"{term.rstrip(':')}:")]
        case "details":
            summary = tag.find("summary")
            label, *rest = (blocks(summary.extract()) if summary else []) or [Block("text")]
            return [Block("fold", label.text, label.level), *rest, *blocks(tag), Block("unfold")]
    return blocks(tag)


def _code(tag: Tag) -> list[Block]:
    for line_break in tag.find_all("br"):
        line_break.replace_with("\n")
    # Highlighters put each line in an element of its own, often with no line end.
    for line in tag.select("code > div"):
        if not line.get_text().endswith("\n"):
            line.append("\n")
    code = dedent(tag.get_text()).strip("\n").rstrip()
    return [Block("code", indent(code, "    "))] if code else []


def _paragraph(nodes: list[PageElement]) -> Iterator[Block]:
    tags = [node for node in nodes if isinstance(node, Tag)]
    marked = _unwrapped("".join(map(_inline, nodes)))
    level = 0
    if tags and tags[0].name in ("strong", "b"):
        question = _one_line(tags[0])
        if question.endswith("?") and marked.startswith(question):
            yield Block("heading", re.sub(r"^Q[:.] *", "", question), QUESTION)
            marked = re.sub(r"^A[:.] +", "", marked.removeprefix(question).lstrip())
        elif marked == question and len(marked) < 80 and marked[-1:].isalnum():
            marked, level = f"{marked}:", IN_BOLD
    if marked.lower() in ("note", "tip", "info", "warning", "caution", "danger", "important"):
        marked = f"{marked.capitalize()}:"
    marked = _ALERT.sub(lambda alert: f"{alert[1].capitalize()}: ", marked)
    if text := standing_alone(marked):
        links = re.findall(f"{LINK_START}(.*?){LINK_END}", marked)
        link_length = sum(len(link) for link in links if link in text)
        is_entry = re.match(f"{LINK_START}[^{LINK_END}]*{LINK_END}(?:$|:| [-–—])", marked)
        yield Block("text", text, level, link_length, menu_length=len(text) if is_entry else 0)
    if any(tag.name == "img" or tag.find("img") for tag in tags):
        yield Block("picture")


def _inline(node: PageElement) -> str:
    if isinstance(node, NavigableString):
        return "" if isinstance(node, PreformattedString) else str(node).replace("\u200b", "")
    if not isinstance(node, Tag) or _is_unseen(node):
        return ""
    if node.name == "br":
        return _BREAK
    text = "".join(map(_inline, node.children))
    if node.name in _BLOCKS:
        return f" {text} "
    if node.name != "a" or not node.has_attr("href") or not text.strip():
        return text
    address = str(node["href"])
    if address.startswith(("mailto:", "tel:")):
        address = address.partition(":")[2].partition("?")[0]
    elif not address.startswith(("http://", "https://")):
        # A link within the help centre leads nowhere from a mail, so only its words stay.
        return f"{LINK_START}{text}{LINK_END}"
    return address if text.strip() in (address, address.rstrip("/")) else f"{text} ({address})"


def _one_line(tag: Tag) -> str:
    return " ".join(without_link_marks(_inline(tag)).replace(_BREAK, " ").split())


def _unwrapped(text: str) -> str:
    """Joins the lines that an editor wrapped, and keeps those that the author broke."""
    kept = []
    for part in text.split(_BREAK):
        above = ""
        for line in part.splitlines():
            if not (line := " ".join(line.split())):
                continue
            runs_on = line[0].islower() or (len(above) in _WRAPPED and not above.endswith(":"))
            kept += [" " if above and runs_on else "\n", line]
            above = line
    return "".join(kept[1:])


def _joined(found: Iterable[Block], joint: str) -> str:
    return joint.join(block.text for block in without_empty_promises(list(found)) if block.text)


def _list(tag: Tag) -> list[Block]:
    start = str(tag.get("start", ""))
    number = int(start) if start.isdecimal() and len(start) < 9 else 1
    items = []
    link_length = menu_length = 0
    for item in tag.find_all(True, recursive=False):
        inner = _block(item)
        if not (text := _joined(inner, "\n")):
            continue
        link_length += sum(block.link_length for block in inner)
        menu_length += sum(block.menu_length for block in inner)
        if item.name in ("ul", "ol"):
            items.append(indent(text, "  "))
            continue
        marker = f"{number}. " if tag.name == "ol" else "- "
        items.append(marker + indent(re.sub(r"^\[[ xX]\] ", "", text), " " * len(marker)).lstrip())
        number += 1
    return [Block("list", "\n".join(items), link_length=link_length, menu_length=menu_length)] if items else []


def _cells(table: Tag) -> list[list[str]]:
    """Returns the table's rows, with a cell that spans several rows or columns repeated in each."""
    rows = [row for row in table.find_all("tr") if row.find_parent("table") is table]
    grid: list[dict[int, str]] = [{} for _ in rows]
    for number, row in enumerate(rows):
        column = 0
        for cell in row.find_all(("td", "th"), recursive=False):
            while column in grid[number]:
                column += 1
            text = " ".join(_joined(blocks(cell), " ").split()).removesuffix(":")
            for covered in grid[number : number + _span(cell, "rowspan")]:
                covered.update(dict.fromkeys(range(column, column + _span(cell, "colspan")), text))
    # GitBook keeps a hidden column's cells in the file.
    hidden = {column for column, cell in enumerate(rows[0]("th") if rows else []) if cell.has_attr("data-hidden")}
    shown = ([row.get(column, "") for column in range(max(row) + 1) if column not in hidden] for row in grid if row)
    return [cells for cells in shown if cells]


def _span(cell: Tag, name: str) -> int:
    span = str(cell.get(name, ""))
    return max(int(span), 1) if span.isdecimal() and len(span) < 3 else 1


def _rows(table: Tag) -> Iterator[str]:
    """Columns do not line up in a proportional font, so each row becomes a line that names its cells."""
    top = table.find("tr")
    has_header = top is not None and (
        table.find("thead") is not None or all(cell.name == "th" or cell.find(("b", "strong")) for cell in top("td"))
    )
    rows = _cells(table)
    header = rows.pop(0) if has_header and len(rows) > 1 else []
    names = header[1:]
    if len(header) == 2 and any(header):
        yield " / ".join(filter(None, header)) + ":"
    for first, *rest in rows:
        if set(rest) == {first}:
            rest = []
        details = []
        for column, cell in enumerate(rest):
            name = names[column] if len(rest) > 1 and column < len(names) else ""
            if cell:
                details.append(f"{name}: {cell}" if name else cell)
        if len(rest) > 1 and details and first:
            yield f"- {first} ({'; '.join(details)})"
        elif first or details:
            yield f"- {': '.join(filter(None, (first, '; '.join(details))))}"
