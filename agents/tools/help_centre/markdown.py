"""Turns Markdown, as site generators leave it, into HTML."""

import html
import re
from textwrap import dedent

from markdown_it import MarkdownIt

from agents.tools.help_centre.components import without_components
from agents.tools.help_centre.site_syntax import as_components, without_comments

_PARSER = MarkdownIt("commonmark").enable(["table", "strikethrough"])
_FENCED = r"^(?P<margin>[ \t>]*(?:(?:[-*+]|\d+[.)]) +)?)(?P<fence>`{3,}+|~{3,}+)(?P<info>[^`\n]*)\n(?P<block>(?s:.*?))(?:^[ \t>]*(?P=fence)[`~]*[ \t]*$|\Z)"  # noqa: E501
_INLINE = r"(?<![`{\\])(?P<ticks>`++)(?P<span>(?:[^\n]|\n(?![ \t]*(?:\n|```))){1,1000}?)(?<!`)(?P=ticks)(?!`)"
_VERBATIM = r"\{%-?\s*raw\s*-?%\}(?P<raw>[^`]*?)\{%-?\s*endraw\s*-?%\}"
_HIGHLIGHTED = r"\{(?:%|\{[<%])-? *highlight\b.*\n(?P<listing>(?s:.*?))\{(?:%|\{[<%])-? *(?:end|/ ?)highlight.*"
_CODE = re.compile("|".join([_FENCED, _INLINE, _VERBATIM, _HIGHLIGHTED]), re.M)
_RAW_TAG = re.compile(r"\{%-?\s*(?:end)?raw\s*-?%\}\n?")
_CONTAINER = re.compile(r"^(?:<(?:[A-Z][a-z]|div|details)|!!! |\?\?\?|=== |:::|\{\{[<%]|\{%)", re.M)
_MARKER = re.compile("\ue000(\\d+)\ue001")
_SPACES = re.compile("[\xa0\u2007\u2009\u202f]")
_INVISIBLE = re.compile("[\u200b\ufeff\xad\ue000-\ue003]")


def tidy(text: str) -> str:
    """Returns the text with plain spaces and line ends."""
    return _INVISIBLE.sub("", _SPACES.sub(" ", text.replace("\r\n", "\n").replace("\r", "\n")))


def to_html(markdown: str) -> str:
    # Code samples are set aside, since they may show the very syntax that is removed from the prose.
    samples: list[str] = []

    def set_aside(sample: str) -> str:
        samples.append(sample)
        return f"\ue000{len(samples) - 1}\ue001"

    def set_code_aside(code: re.Match[str]) -> str:
        if code["span"]:
            return set_aside(f"<code>{html.escape(' '.join(_RAW_TAG.sub('', code['span']).split()))}</code>")
        if code["raw"] is not None:
            return set_aside(html.escape(code["raw"]))
        if code["listing"] is not None:
            return set_aside(_listing(code["listing"]))
        if code["info"].strip() == "mdx-code-block":
            return code["block"]
        if code["info"].strip() == "mermaid":
            return ""
        block = re.sub(r"(?m)^[ \t]*> ?", "", code["block"]) if ">" in code["margin"] else code["block"]
        return code["margin"] + set_aside(_listing(block)) + "\n"

    text = without_comments(_CODE.sub(set_code_aside, markdown))
    if _CONTAINER.search(text):
        # Here indentation shows what is inside a container, and is no sign of code.
        text = without_components(as_components(text))
    else:
        lines = text.split("\n")
        for token in reversed(_PARSER.parse(text)):
            if token.type == "code_block" and token.map and not _MARKER.search(token.content):
                first, end = token.map
                lines[first:end] = [
                    lines[first].removesuffix(lines[first].lstrip()) + set_aside(_listing(token.content))
                ]
        text = without_components(as_components("\n".join(lines)))
    return _MARKER.sub(lambda marker: samples[int(marker[1])], _PARSER.render(text))


def _listing(code: str) -> str:
    return f"<pre>{html.escape(dedent(_RAW_TAG.sub('', code)))}</pre>"
