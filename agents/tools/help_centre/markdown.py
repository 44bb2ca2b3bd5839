"""Turns Markdown into blocks of plain text that read well in a mail."""

import html
import re
from collections.abc import Iterator
from dataclasses import dataclass
from textwrap import indent

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

_PARSER = MarkdownIt("commonmark").enable(["table", "strikethrough"])
# Only HTML's own tags go: a placeholder such as <hostname> is part of the instructions.
_TAG = re.compile(
    r"<!--.*?-->|<(script|style)\b.*?</\1>|</?(?:a|b|big|blockquote|center|code|details|div|em|figcaption|figure|font"
    r"|h[1-6]|hr|i|iframe|img|kbd|li|mark|ol|p|pre|section|small|source|span|strong|sub|summary|sup|table|tbody|td|th"
    r"|thead|tr|u|ul|video)(?:\s[^<>]*)?/?>",
    re.I | re.S,
)
_BREAK = re.compile(r"<br\s*/?>|</(?:li|p|tr)>", re.I)
# What site generators add to Markdown: call-out fences, template tags and heading anchors.
_DIRECTIVE = re.compile(r"^(?::::|!!! ).*$|^\{%.*%\}[ \t]*$|^\[TOC\]$| \{#[\w-]+\}$", re.M)
_ALERT = re.compile(r"^\[!(\w+)\]\s*")
# A line of this length was most likely broken by its author's editor, not by its author.
_WRAPPED = range(55, 125)


@dataclass(frozen=True)
class Block:
    text: str
    level: int = 0
    """1 to 6 for a heading."""


def blocks(markdown: str) -> list[Block]:
    tree = SyntaxTreeNode(_PARSER.parse(_DIRECTIVE.sub("", markdown)))
    found = [Block(_block(node), int(node.tag[1]) if node.type == "heading" else 0) for node in tree.children]
    return [block for block in found if block.text.strip()]


def _block(node: SyntaxTreeNode) -> str:
    match node.type:
        case "inline":
            return _ALERT.sub(lambda alert: f"{alert[1].capitalize()}: ", _unwrapped(_inline(node)))
        case "fence" | "code_block":
            return indent(node.content.rstrip(), "    ")
        case "html_block":
            return "\n".join(filter(None, map(_tidy, html.unescape(_untagged(node.content)).splitlines())))
        case "bullet_list" | "ordered_list":
            return "\n".join(_items(node))
        case "table":
            return "\n".join(_rows(node))
    return "\n".join(filter(None, map(_block, node.children)))


def _inline(node: SyntaxTreeNode) -> str:
    match node.type:
        case "text" | "code_inline":
            return node.content
        case "softbreak" | "hardbreak":
            return "\n"
        case "html_inline":
            return _untagged(node.content)
        case "image" | "s":
            return ""
    text = "".join(map(_inline, node.children))
    # A link within the help centre leads nowhere from a mail, so only its words stay.
    address = str(node.attrs.get("href", "")).removeprefix("mailto:")
    leads_out = address.startswith(("http://", "https://")) or "@" in address
    return f"{text} ({address})" if text and leads_out and address != text else text


def _untagged(markup: str) -> str:
    return _TAG.sub("", _BREAK.sub("\n", markup).replace("</td>", " "))


def _tidy(line: str) -> str:
    return " ".join(line.split())


def _unwrapped(text: str) -> str:
    lines = [line for line in map(_tidy, text.splitlines()) if line]
    joined = lines[:1]
    for above, line in zip(lines, lines[1:], strict=False):  # noqa: RUF007
        runs_on = line[0].islower() or (len(above) in _WRAPPED and not above.endswith(":"))
        joined += [" " if runs_on else "\n", line]
    return "".join(joined)


def _items(node: SyntaxTreeNode) -> Iterator[str]:
    for number, item in enumerate(node.children, int(node.attrs.get("start", 1))):
        marker = f"{number}. " if node.type == "ordered_list" else "- "
        if text := _block(item):
            yield marker + indent(text, " " * len(marker)).lstrip()


def _rows(table: SyntaxTreeNode) -> Iterator[str]:
    """Columns do not line up in a proportional font, so each row becomes a line that names its cells."""
    header, *rows = ([_block(cell) for cell in row.children] for part in table.children for row in part.children)
    for first, *rest in rows:
        named = (
            f"{name}: {cell}" if name and len(rest) > 1 else cell
            for name, cell in zip(header[1:], rest, strict=True)
            if cell
        )
        details = "; ".join(named)
        yield (
            f"- {first} ({details})" if len(rest) > 1 and details else f"- {': '.join(filter(None, (first, details)))}"
        )
