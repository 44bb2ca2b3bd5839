"""HTML to the text that a plain mail would have had: quotes marked with `>`, and links with their addresses.

inscriptis lays the text out. This module tells it what in a mail is a quote, a link or hidden.
"""

import re
from functools import cache
from typing import TYPE_CHECKING, Any

from tickets.mail.reading import quote_markers

if TYPE_CHECKING:
    from inscriptis.model.config import ParserConfig

_DEEPEST_QUOTE = 20
# Each stands on a line of its own while the page is laid out. They are noncharacters, which no text may hold.
_QUOTE, _INDENT, _END = "\ufdd0", "\ufdd1", "\ufdd2"
# lxml refuses controls, and drops whatever follows the end of the body.
_IN_THE_WAY = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufdd0-\ufdd2\ufffe\uffff]|</(?:body|html)\\s*>", re.I)
_TAG = re.compile(r"</?(?!style|script|title)([a-z][a-z0-9:]*+)[^<>]*+>", re.I)
_LINE_TAGS = ("p", "div", "br", "li", "tr", "blockquote")
_HIDDEN = re.compile(r"display\s*+:\s*+none", re.I)


def to_text(html: str) -> str:
    from inscriptis.html_engine import Inscriptis

    page = _tree(_IN_THE_WAY.sub("", html))
    for element in list(page.iter("*")):
        _annotate(element)
    return _with_quote_marks(Inscriptis(page, _layout()).get_text())


def _tree(html: str) -> Any:
    import lxml.html

    parser = lxml.html.HTMLParser(encoding="utf-8", remove_comments=True, remove_pis=True)
    page = lxml.html.document_fromstring(f"<html>{html}".encode(errors="replace"), parser)
    if parser.error_log.filter_from_fatals():
        # lxml gives up where tags are nested 256 deep. Without its tags the page still has all of its words.
        flat = _TAG.sub(lambda tag: "<br>" if tag[1].lower() in _LINE_TAGS else "", html)
        flat = re.sub(r"<(?!/?(?:br>|style|script|title|!--))", "&lt;", flat, flags=re.I)
        page = lxml.html.document_fromstring(f"<html>{flat}".encode(errors="replace"), parser)
    return page


@cache
def _layout() -> "ParserConfig":
    from inscriptis.css_profiles import CSS_PROFILES
    from inscriptis.html_properties import Display
    from inscriptis.model.config import ParserConfig
    from inscriptis.model.html_element import HtmlElement
    from inscriptis.model.tag import CustomHtmlTagHandlerMapping

    css = dict(CSS_PROFILES["strict"])
    css |= {tag: HtmlElement(display=Display.none) for tag in ("template", "xml")}
    css |= {tag: HtmlElement(display=Display.block) for tag in ("tr", "dt", "dd", "section")}
    css |= {tag: HtmlElement(display=Display.block, margin_before=1, margin_after=1) for tag in ("table", "ul", "ol")}
    css |= {tag: HtmlElement(suffix=" ") for tag in ("td", "th")}
    css["hr"] = HtmlElement(display=Display.block)
    # Mail uses tables to place things. Set in columns, the lines of neighbouring cells would be interleaved.
    no_columns: dict[str, Any] = dict.fromkeys(("table", "tr", "td", "th"))
    handlers = CustomHtmlTagHandlerMapping(no_columns, no_columns)
    return ParserConfig(css=css, display_images=True, custom_html_tag_handler_mapping=handlers)


def _annotate(element: Any) -> None:
    """Writes into the element what its attributes mean for the text, and removes them, margins and all."""
    attributes = dict(element.attrib)
    style, classes = attributes.get("style", ""), attributes.get("class", "")
    for name in attributes.keys() & {"style", "align", "valign", "title", "value"}:
        del element.attrib[name]
    if _HIDDEN.search(style):
        element.set("style", "display: none")
    elif "pre-wrap" in style:
        element.set("style", "white-space: pre-wrap")
    if element.tag == "p" and "Mso" in classes:
        element.tag = "div"  # Word makes a paragraph of every line.
    if element.tag == "div" and _is_blank_line(element):
        element.append(_element(element, "br", ""))
    elif element.tag == "hr":
        element.text = "_" * 32
    elif element.tag == "a":
        _add_address(element, attributes.get("href", ""))
    elif element.tag == "blockquote" or "yahoo_quoted" in classes:
        # A bare <blockquote> is also how editors indent a customer's own words.
        is_marked = attributes.get("type") == "cite" or "quote" in classes or "border-left" in style
        opening = _element(element, "div", _QUOTE if is_marked else _INDENT)
        element.insert(0, opening)
        element.insert(1, _element(element, "span", element.text or ""))
        element.text = None
        element.append(_element(element, "div", _END))


def _is_blank_line(element: Any) -> bool:
    """Whether it holds only a no-break space, which is how Outlook writes a blank line."""
    return len(element) <= 1 and element.find(".//div") is None and element.text_content().strip(" \n") == "\xa0"


def _add_address(link: Any, address: str) -> None:
    shown = link.text_content().strip().rstrip("/")
    if shown and address.startswith(("http:", "https:", "mailto:")) and not address.rstrip("/").endswith(shown):
        link.append(_element(link, "span", f" <{address}>"))


def _element(neighbour: Any, tag: str, text: str) -> Any:
    element = neighbour.makeelement(tag)
    element.text = text if text in (_QUOTE, _INDENT, _END) else _IN_THE_WAY.sub("", text)
    return element


def _with_quote_marks(text: str) -> str:
    lines: list[str] = []
    depths = [0]
    for line in text.replace("\xa0", " ").split("\n"):
        mark = line.strip(" *+o-")  # In a list, a bullet comes first.
        if mark in (_QUOTE, _INDENT):
            is_quote = mark == _QUOTE or _ends_in_attribution(lines)
            _add_line(lines, "", depths[-1])
            depths.append(min(depths[-1] + is_quote, _DEEPEST_QUOTE))
        elif mark == _END:
            depths = depths[:-1] or [0]
            _add_line(lines, "", depths[-1])
        else:
            _add_line(lines, _IN_THE_WAY.sub("", line).rstrip(), depths[-1])
    return "\n".join(lines).strip("\n")


def _add_line(lines: list[str], line: str, depth: int) -> None:
    """Adds the line under its quote marks, unless it is a second blank one."""
    if line or (lines and lines[-1].strip("> ")):
        lines.append(("> " * depth + line).rstrip())


def _ends_in_attribution(lines: list[str]) -> bool:
    last = next((line for line in reversed(lines[-2:]) if line), "")
    return last.endswith(":") and quote_markers.names_a_mail(last)
