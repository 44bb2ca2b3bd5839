"""HTML to the text that a plain mail would have had: quotes marked with `>`, and links with their addresses."""

import re
from collections.abc import Mapping

from lxml import etree

_UNSEEN = frozenset({"script", "style", "title", "template", "xml"})
_PARAGRAPHS = frozenset({"p", "h1", "h2", "h3", "h4", "h5", "h6", "ul", "ol", "table", "pre", "blockquote"})
_BLOCKS = _PARAGRAPHS | {"div", "tr", "li", "dt", "dd", "hr", "section", "article", "header", "footer", "address"}
_HIDDEN = re.compile(r"display\s*+:\s*+none", re.I)
_SPACE = re.compile(r"[ \t\r\n\f]+")
# libxml2 stops reading at these, and programs that append a footer leave them in the middle.
_ENDINGS = re.compile(r"</(?:html|body)\s*+>|\x00", re.I)
_DEEPEST_QUOTE = 20


def to_text(html: str) -> str:
    parser = etree.HTMLParser(target=_Page(), encoding="utf-8", huge_tree=True)
    parser.feed(b"<html>" + _ENDINGS.sub("", html).encode())
    return str(parser.close())


class _Page:
    """Takes lxml's events. No tree is built, so nesting of any depth loses nothing."""

    def __init__(self) -> None:
        self._lines: list[str] = []
        self._line: list[str] = []
        self._open: list[tuple[str, str]] = []
        """For each open element: what it is to us, and a link's address."""
        self._inside = {"unseen": 0, "quote": 0, "pre": 0, "": 0}
        self._link_text: list[str] = []

    def start(self, tag: str, attributes: Mapping[str, str]) -> None:
        if tag in _BLOCKS:
            self._end_line(paragraph=tag in _PARAGRAPHS and "Mso" not in attributes.get("class", ""))
        role = _role(tag, attributes)
        self._inside[role] += 1
        self._open.append((role, attributes.get("href", "") if tag == "a" else ""))
        if tag == "br":
            self._end_line(even_if_empty=True)
        elif tag == "hr":
            self.data("_" * 32)
        elif tag == "li":
            self.data("- ")
        elif tag == "a":
            self._link_text = []
        elif tag == "img" and (alt := attributes.get("alt", "").strip()):
            self.data(f"[{alt}]")
        elif tag in ("td", "th") and self._line:
            self._line.append("  ")

    def end(self, tag: str) -> None:
        role, address = self._open.pop() if self._open else ("", "")
        if address.startswith(("http:", "https:")):
            shown = "".join(self._link_text).strip().rstrip("/")
            if shown and not address.rstrip("/").endswith(shown):
                self.data(f" <{address}>")
            self._link_text = []
        if tag in _BLOCKS:
            self._end_line()
        self._inside[role] -= 1
        if tag in _PARAGRAPHS and tag != "p":
            self._put("")

    def data(self, text: str) -> None:
        if self._inside["unseen"]:
            return
        self._link_text.append(text)
        if self._inside["pre"]:
            first, *rest = text.replace("\r", "").split("\n")
            self._line.append(first)
            for line in rest:
                self._end_line(even_if_empty=True)
                self._line.append(line)
            return
        text = _SPACE.sub(" ", text)
        if text := text if self._line and not self._line[-1].endswith(" ") else text.lstrip(" "):
            self._line.append(text)

    def _end_line(self, *, paragraph: bool = False, even_if_empty: bool = False) -> None:
        if self._line or even_if_empty:
            self._put("".join(self._line).replace("\xa0", " ").rstrip())
            self._line = []
        if paragraph:
            self._put("")

    def _put(self, line: str) -> None:
        if line or (self._lines and self._lines[-1].strip("> ")):
            self._lines.append(("> " * min(self._inside["quote"], _DEEPEST_QUOTE) + line).rstrip())

    def close(self) -> str:
        self._end_line()
        return "\n".join(self._lines).strip("\n")


def _role(tag: str, attributes: Mapping[str, str]) -> str:
    style = attributes.get("style", "")
    if tag in _UNSEEN or _HIDDEN.search(style):
        return "unseen"
    # A bare <blockquote> is also how editors indent a customer's own words.
    is_marked = attributes.get("type") == "cite" or "quote" in attributes.get("class", "") or "border-left" in style
    if tag == "blockquote" and is_marked:
        return "quote"
    return "pre" if tag == "pre" or "pre-wrap" in style else ""
