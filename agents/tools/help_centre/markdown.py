"""Turns Markdown, as site generators leave it, into HTML."""

import html
import re
from textwrap import dedent, indent

from markdown_it import MarkdownIt

from agents.tools.help_centre.components import without_components
from agents.tools.help_centre.front_matter import Settings
from agents.tools.help_centre.includes import INCLUDE, Includes
from agents.tools.help_centre.site_syntax import as_components, without_comments

_PARSER = MarkdownIt("commonmark").enable(["table", "strikethrough"])
_FENCED = (
    r"^(?P<margin>[ \t>]*(?:(?:[-*+]|\d+[.)]) +)?)(?P<fence>`{3,}+|~{3,}+)(?P<info>[^`\n]*)\n"
    r"(?P<block>(?s:.*?))(?:^[ \t>]*(?P=fence)[`~]*[ \t]*$|\Z)"
)
_INLINE = r"(?<![`{\\])(?P<ticks>`++)(?P<span>(?:[^\n]|\n(?![ \t]*(?:\n|```))){1,1000}?)(?<!`)(?P=ticks)(?!`)"
_VERBATIM = r"\{%-?\s*raw\s*-?%\}(?P<raw>[^`]{0,5000}?)\{%-?\s*endraw\s*-?%\}"
_HIGHLIGHTED = (
    r"\{(?:%|\{[<%])-? *highlight\b.*\n(?P<listing>(?s:.*?))(?:\{(?:%|\{[<%])-? *(?:end|/ ?)highlight.*|\Z)"
    r"|<CodeBlock\b[^<>]*>\s*\{`(?P<literal>[^`]*)`\}\s*</CodeBlock>"
)
_CODE = re.compile("|".join([_FENCED, _INLINE, _VERBATIM, _HIGHLIGHTED]), re.M)
_RAW_TAG = re.compile(r"\{%-?\s*(?:end)?raw\s*-?%\}\n?")
_LINE_MARK = re.compile(r" *(?://|#|<!--) *\[!code [^\]\n]*\](?: *-->)?")
_CAPTION = re.compile(r'\[([^\]]+)\]|\btitle="([^"]+)"')
_CONTAINER = re.compile(r"^(?:<(?:[A-Z][a-z]|div|details|table|[ou]l)|!!! |\?\?\?|=== |:::|\{\{[<%]|\{%)", re.M)
_HTML_GRID = re.compile(r"^<(table|ol|ul)\b.*?(?:^</\1>|</\1>\n\n|\Z)", re.M | re.S)
_MARKER = re.compile("\ue000(\\d+)\ue001")
_SPACES = re.compile("[\xa0\u2007\u2009\u202f]")
_INVISIBLE = re.compile("[\x00\u200b\ufeff\xad\ue000-\ue003]")


def tidy(text: str) -> str:
    """Returns the text with plain spaces and line ends."""
    return _INVISIBLE.sub("", _SPACES.sub(" ", text.replace("\r\n", "\n").replace("\r", "\n")))


def to_html(markdown: str, includes: Includes) -> str:
    samples = _CodeSamples()
    text = _expanded(markdown, {}, includes, samples)
    # Markdown would take what is indented in an HTML table or list for code.
    text = _HTML_GRID.sub(lambda grid: re.sub(r"\n[ \t]+", "\n", grid[0]), text)
    return samples.put_back(_PARSER.render(without_components(as_components(text))))


def without_templates(page: str, includes: Includes) -> str:
    """Returns the HTML of a page that Jekyll or Hugo has yet to build."""
    samples = _CodeSamples()
    text = _expanded(re.sub(r"(?m)^[ \t]+", "", page), {}, includes, samples)
    return samples.put_back(without_components(as_components(text)))


class _CodeSamples:
    """Keeps code out of the way, since it may show the very syntax that is removed from the prose."""

    def __init__(self) -> None:
        self._samples: list[str] = []

    def take_marked(self, markdown: str) -> str:
        return _CODE.sub(self._take_one, markdown)

    def take_indented(self, markdown: str) -> str:
        # Where there are containers, indentation shows what is inside one, and is no sign of code.
        if _CONTAINER.search(markdown) or not re.search(r"^(?: {4}|\t)", markdown, re.M):
            return markdown
        lines = markdown.split("\n")
        for token in reversed(_PARSER.parse(markdown)):
            if token.type == "code_block" and token.map and not _MARKER.search(token.content):
                first, end = token.map
                margin = lines[first].removesuffix(lines[first].lstrip())
                lines[first:end] = [margin + self._listing(token.content)]
        return "\n".join(lines)

    def put_back(self, page: str) -> str:
        return _MARKER.sub(lambda marker: self._samples[int(marker[1])], page)

    def _take_one(self, code: re.Match[str]) -> str:
        if code["span"]:
            return self._marker(f"<code>{html.escape(' '.join(_RAW_TAG.sub('', code['span']).split()))}</code>")
        if code["raw"] is not None:
            return self._marker(html.escape(code["raw"]))
        if not code["fence"]:
            return self._listing(code["listing"] or code["literal"] or "")
        if code["info"].strip() == "mdx-code-block":
            return code["block"]
        if code["info"].strip() == "mermaid":
            return ""
        block = re.sub(r"(?m)^[ \t]*> ?", "", code["block"]) if ">" in code["margin"] else code["block"]
        caption = _CAPTION.search(code["info"])
        label = self._marker(f"<p>{html.escape(caption[1] or caption[2])}:</p>") if caption else ""
        return f"{code['margin']}{label}{self._listing(block)}\n"

    def _listing(self, code: str) -> str:
        plain = _LINE_MARK.sub("", _RAW_TAG.sub("", code))
        return self._marker(f"<pre>{html.escape(dedent(plain))}</pre>")

    def _marker(self, sample: str) -> str:
        self._samples.append(sample)
        return f"\ue000{len(self._samples) - 1}\ue001"


def _expanded(markdown: str, given: Settings, includes: Includes, samples: _CodeSamples) -> str:
    """Returns the Markdown without its comments, and with its variables and includes filled in."""
    text = samples.take_indented(without_comments(samples.take_marked(markdown)))
    text = includes.with_variables(text, given)
    imported = includes.imported(text)

    def include(tag: re.Match[str]) -> str:
        found = includes.included(tag, imported)
        if found is None:
            return tag[0]
        part, passed = found
        margin = text[max(tag.start() - 40, 0) : tag.start()].rpartition("\n")[2]
        return indent(_expanded(tidy(part), passed, includes, samples), " " * len(margin) * margin.isspace()).lstrip()

    return INCLUDE.sub(include, text)
