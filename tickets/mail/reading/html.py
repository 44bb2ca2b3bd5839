"""HTML to the text that a plain mail would have had: quotes marked with `>`, and links with their addresses."""

import re
from collections import Counter
from collections.abc import Mapping
from html import unescape

from tickets.mail.reading import quote_markers

_UNSEEN = frozenset({"title", "template", "xml"})
_PARAGRAPHS = frozenset({"p", "h1", "h2", "h3", "h4", "h5", "h6", "ul", "ol", "table", "pre", "blockquote"})
_BLOCKS = _PARAGRAPHS | {"div", "tr", "li", "dt", "dd", "hr", "section", "article", "header", "footer", "address"}
_HIDDEN = re.compile(r"display\s*+:\s*+none", re.I)
_SPACE = re.compile(r"[ \t\r\n\f]+")
_VOID = frozenset({"br", "hr", "img", "meta", "link", "input", "col", "area", "base", "wbr", "source"})
_ENDED_BY_ITS_LIKE = frozenset({"p", "li", "td", "th", "tr", "dt", "dd"})
# Whatever starts a token ends one too, at the end of the text if need be, so nothing is scanned twice.
_TOKEN = re.compile(
    r"<!--.*?(?:-->|\Z)|<(?P<raw>script|style)\b(?![^<>]{0,200}/>).*?(?:</(?P=raw)\s*+>|\Z)|<[!?][^>]*+>?"
    r"|<(?P<end>/)?(?P<tag>[a-z][a-z0-9:-]*+)(?=[\s/>])(?P<attributes>(?:=\s*+\"[^\"]*+\"|=\s*+'[^']*+'|[^>])*+)>?"
    r"|(?P<text><?[^<]*+)",
    re.I | re.S,
)
_ATTRIBUTE = re.compile(r"""([^\s=]++)(?:\s*+=\s*+(?:"([^"]*+)"|'([^']*+)'|(\S*+)))?""")
_ENDLESS_NUMBER = re.compile(r"&#(?=\d{20})")
_DEEPEST_QUOTE = 20


def to_text(html: str) -> str:
    # Not lxml or html.parser: both take minutes over a megabyte of unbalanced tags.
    page = _Page()
    for token in _TOKEN.finditer(_ENDLESS_NUMBER.sub("&amp;#", html)):
        if token["text"]:
            page.data(unescape(token["text"]))
        elif token["end"]:
            page.end(token["tag"].lower())
        elif token["tag"]:
            found = _ATTRIBUTE.findall(token["attributes"])
            attributes = {name.lower(): unescape("".join(value)) for name, *value in found}
            is_empty = token["attributes"] == "/" or token["attributes"].endswith(('"/', "'/", " /"))
            page.start(token["tag"].lower(), attributes, is_empty=is_empty)
    return page.close()


class _Page:
    def __init__(self) -> None:
        self._lines: list[str] = []
        self._line: list[str] = []
        self._open: list[tuple[str, str, str]] = []
        """For each open element: its tag, what it is to us, and a link's address."""
        self._open_tags: Counter[str] = Counter()
        self._inside = {"unseen": 0, "quote": 0, "pre": 0, "": 0}
        self._link_text: list[str] = []

    def start(self, tag: str, attributes: Mapping[str, str], *, is_empty: bool) -> None:
        if self._open and self._open[-1][0] == tag and tag in _ENDED_BY_ITS_LIKE:
            self.end(tag)
        elif tag in _BLOCKS and self._open and self._open[-1][0] == "p":
            self.end("p")
        if tag == "body":
            self.end("title")
        if tag in _BLOCKS:
            self._end_line(paragraph=tag in _PARAGRAPHS and "Mso" not in attributes.get("class", ""))
        role = "quote" if tag == "blockquote" and self._follows_an_attribution() else _role(tag, attributes)
        self._inside[role] += 1
        self._open_tags[tag] += 1
        self._open.append((tag, role, attributes.get("href", "") if tag == "a" else ""))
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
        if tag in _VOID or is_empty:
            self.end(tag)

    def _follows_an_attribution(self) -> bool:
        last = next((line for line in reversed(self._lines[-2:]) if line), "")
        return last.endswith(":") and quote_markers.names_a_mail(last)

    def end(self, tag: str) -> None:
        """Also ends what was left open inside it."""
        while self._open_tags[tag] and self._end_innermost() != tag:
            pass

    def _end_innermost(self) -> str:
        tag, role, address = self._open.pop()
        self._open_tags[tag] -= 1
        if address.startswith(("http:", "https:", "mailto:")):
            shown = "".join(self._link_text).strip().rstrip("/")
            if shown and not address.rstrip("/").endswith(shown):
                self.data(f" <{address}>")
            self._link_text = []
        if tag in _BLOCKS:
            self._end_line()
        self._inside[role] -= 1
        if tag in _PARAGRAPHS and tag != "p":
            self._put("")
        return tag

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
    if (tag == "blockquote" and is_marked) or "yahoo_quoted" in attributes.get("class", ""):
        return "quote"
    return "pre" if tag == "pre" or "pre-wrap" in style else ""
