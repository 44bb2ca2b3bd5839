"""Replaces components, such as `<Tabs>` and `<Accordion title="...">`, with the prose inside them."""

import html
import re
from dataclasses import dataclass, field
from textwrap import dedent, indent

BRACES = r"\{(?:[^{}]|\{(?:[^{}]|\{(?:[^{}]|\{[^{}]*\})*\})*\})*\}"
_TAG = re.compile(rf"""<(/?)([A-Za-z][\w.-]*+|(?=>))((?:\s(?:"[^"]*"|'[^']*'|{BRACES}|[^<>"'{{}}])*?)?)(/?)>""")
_ATTRIBUTE = re.compile(rf"""([\w-]+)\s*=\s*(?:\{{?"([^"]*)"|\{{?'([^']*)'|{BRACES}|([^\s"']+))""")

_HTML_LAYOUT = frozenset({"article", "aside", "center", "details", "div", "figure", "main", "section", "summary"})
_HTML = _HTML_LAYOUT | frozenset(
    """a abbr audio b big blockquote br button caption cite code col colgroup dd del dl dt em figcaption font footer
    h1 h2 h3 h4 h5 h6 header hr i iframe img ins kbd li mark nav noscript ol p picture pre q s samp small source span
    strike strong sub sup svg table tbody td tfoot th thead tr tt u ul var video wbr""".split()  # noqa: SIM905
)
_UNSEEN = frozenset({"comment", "head", "script", "style", "svg", "internal", "mermaid", "contentref", "toc"})
_FOLDED = frozenset({"accordion", "accordionitem", "collapse", "collapsible", "details", "expand", "expandable", "faq"})
_TABS = frozenset({"tab", "tabitem", "tabpanel"})
_CODE = frozenset({"codeblock", "highlight"})
_WARNINGS = frozenset({"warning", "caution", "danger", "important"})
_CALL_OUTS = _WARNINGS | {"admonition", "alert", "callout", "hint", "info", "note", "notice", "success", "tip"}
# In characters. A longer tab is a section of its own, and shorter ones are quoted together.
_LONG_TAB = 400
_DEEPEST = 50
NOT_SHOWN = "<img>"
"""Stands for what a mail cannot show, so that the words that announce it go too."""


@dataclass
class _Element:
    name: str
    attributes: dict[str, str] = field(default_factory=dict)
    margin: str | None = None
    """The indentation of its opening tag, or None within a line of text."""
    parts: list[str] = field(default_factory=list)
    steps: int = 0

    @property
    def kind(self) -> str:
        return re.sub(r"[-_]", "", self.name.lower())

    def attribute(self, *names: str) -> str:
        return next((self.attributes[name] for name in names if self.attributes.get(name)), "")


def attributes(text: str) -> dict[str, str]:
    """Returns a tag's attributes, without those that are JavaScript."""
    found = {name.lower(): "".join(values) for name, *values in _ATTRIBUTE.findall(text)}
    without_a_value = {"hidden", "data-hidden"}.intersection(_ATTRIBUTE.sub("", text).split())
    return found | dict.fromkeys(without_a_value, "")


def without_components(text: str) -> str:
    """Returns Markdown whose only tags are HTML's own. A placeholder, such as <hostname>, stays as text."""
    closed = set(re.findall(r"</([\w.-]*)\s*>", text))
    stack = [_Element("")]
    position = 0
    for tag in _TAG.finditer(text):
        stack[-1].parts.append(text[position : tag.start()])
        position = tag.end()
        closes, name, settings, is_empty = tag.groups()
        is_html = name in _HTML or (name.isupper() and name.lower() in _HTML)
        if is_html and name not in _HTML_LAYOUT and name not in _UNSEEN:
            stack[-1].parts.append(_html_tag(tag))
        elif closes:
            while any(element.name == name for element in stack[1:]) and _close(stack) != name:
                pass
        elif is_empty or name in closed:
            if len(stack) < _DEEPEST:
                stack.append(_Element(name, attributes(settings), _margin(text, tag.start())))
                if is_empty:
                    _close(stack)
        elif not is_html and "=" not in settings:
            stack[-1].parts.append(tag[0] if "@" in tag[0] else html.escape(tag[0], quote=False))
    stack[-1].parts.append(text[position:])
    while len(stack) > 1:
        _close(stack)
    return "".join(stack[0].parts)


def _html_tag(tag: re.Match[str]) -> str:
    """Returns the tag as Markdown can read it: on one line, and without JSX."""
    kept = "".join(f' {name}="{value.replace(chr(34), "&quot;")}"' for name, value in attributes(tag[3]).items())
    return f"<{tag[1]}{tag[2]}{' '.join(['', *kept.split()]) if kept else ''}{tag[4]}>"


def _margin(text: str, position: int) -> str | None:
    before = text[max(position - 80, 0) : position].rpartition("\n")[2]
    if not before.strip():
        return before
    return " " * (len(before) - len(before.lstrip())) if before.rstrip().endswith(">") else None


def _close(stack: list[_Element]) -> str:
    """Ends the innermost element, and returns its name."""
    element = stack.pop()
    parent = stack[-1]
    inner = "".join(element.parts)
    is_block = element.kind in _FOLDED | _TABS | _CALL_OUTS | _HTML_LAYOUT | {"step", "card"} or "\n" in inner
    if element.margin is None and "|" in "".join(parent.parts[-1:]).rpartition("\n")[2]:
        is_block = False
    is_hidden = "hidden" in element.attributes or "display:none" in element.attribute("style").replace(" ", "")
    is_for_some = element.attribute("for") == "agents" or "v-if" in element.attributes
    if element.kind in _UNSEEN or is_hidden or is_for_some:
        return element.name
    if not inner.strip() and element.kind in _CALL_OUTS:
        inner = element.attribute("text", "content", "message")
    if not inner.strip() and element.margin is not None and element.name not in _HTML:
        inner = element.attribute("answer") or NOT_SHOWN
    if not is_block:
        parent.parts.append(inner)
        return element.name
    first, _, rest = inner.partition("\n")
    prose = _prose(element, f"{first.strip()}\n{dedent(rest)}".strip("\n").rstrip(), parent)
    margin = element.margin or ""
    parent.parts.append(f"\n\n{indent(prose, margin)}\n\n{margin}")
    return element.name


def _prose(element: _Element, inner: str, parent: _Element) -> str:
    title = element.attribute("label", "title", "summary", "question", "header", "heading", "tabname")
    if element.kind in _TABS:
        title = title or element.attribute("name", "value", "argument")
    elif element.kind in _FOLDED:
        title = title or element.attribute("argument")
    if element.kind in _CODE:
        code = dedent(inner.strip().removeprefix("{`").removesuffix("`}")).strip("\n")
        return f"<pre>{html.escape(html.unescape(code))}</pre>" if code else ""
    if element.kind == "summary":
        return f"<summary>\n\n{inner}\n\n</summary>"
    if element.kind in _FOLDED or (element.kind in _TABS and len(inner) > _LONG_TAB):
        summary = f"<summary>\n\n{title}\n\n</summary>\n\n" if title else ""
        return f"<details>\n\n{summary}{inner}\n\n</details>"
    if element.kind == "step":
        parent.steps += 1
        marker = f"{parent.steps}. "
        return marker + indent(f"{title}\n\n{inner}".strip(), " " * len(marker)).lstrip()
    if element.name in _HTML_LAYOUT or inner in ("", NOT_SHOWN):
        return inner
    if element.kind.endswith("card") and title and element.attribute("href", "link"):
        return f'<a href="{html.escape(element.attribute("href", "link"))}">{title}</a>: {inner}'
    if element.kind.endswith("field"):
        title = element.attribute("name", "path", "query", "body") or title
    severity = {element.kind, element.attribute("type", "style", "color", "argument").lower()} & _WARNINGS
    if severity and not title and inner[0].isalpha():
        return f"{min(severity).capitalize()}: {inner}"
    if title:
        return f"{title}{'' if title.endswith(('.', ':', '?', '!')) else ':'}\n\n{inner}"
    return inner
