"""Rewrites what site generators add to Markdown: imports, template tags, shortcodes and call-outs.

Each kind of container becomes a component, so that `components.py` is the one place that says how a tab or a
warning reads.
"""

import html
import re

from agents.tools.help_centre.components import BRACES, NOT_SHOWN, attributes
from agents.tools.help_centre.front_matter import value

_COMMENT = re.compile(
    r"<!--(?! *@include:).*?(?:-->|\Z)|^\[(?://|comment|_\w*)\]: *(?:#|<>)[^\n]*|"
    r"\{\s*/\*.*?(?:\*/\s*\}|\Z)|\{#(?![\w-]+[^{}\n#]*\}).*?(?:#\}|\Z)"
    r"|\{\{-?\s*/\*.*?(?:\*/\s*-?\}\}|\Z)|\{::comment\}.*?(?:\{:/\w*\}|\Z)"
    r"|\{%-?\s*comment\s*-?%\}.*?(?:\{%-?\s*endcomment\s*-?%\}|\Z)",
    re.S | re.M,
)
_IMPORT = re.compile(r"""^import +(?:[\w* ,]*(?:\{[^{}]*\} *)?from +)?["'][^"'\n]+["'];?[ \t]*(?://.*)?$""", re.M)
_EXPORT = re.compile(r"export\s+(?:(?:const|let|var)\s+\w+\s*[=:]|(?:async\s+)?function\b|default\s|\{)")
_SHORTCODE = re.compile(r"\{\{[<%]-?\s*(/?)\s*([\w./-]+)((?:(?!\{\{).)*?)(/?)\s*-?[>%]\}\}", re.S)
_LIQUID = re.compile(r"\{%-?\s*(end)?([\w@/#-]*)((?:(?!\{%).)*?)(/?)-?%\}", re.S)
_OTHERWISE = re.compile(r"\{%-?\s*(?:else|elsif|elif)\b(?:(?!\{%-?\s*(?:end)?(?:if|unless)).)*", re.S)
_CLOSING = re.compile(r"\{(?:%|\{[<%])-?\s*(?:end|/ ?)([\w./-]*\w)")
# What the public site does not show to everyone: GitBook's content for some visitors, and Jekyll's for a preview.
_NOT_PUBLIC = re.compile(
    r"""\{%-?\s*(?:if (?:false\b|\(*visitor\.|jekyll\.environment *(?:!= *["']prod|== *["'](?!prod)))"""
    r"""|unless jekyll\.environment *== *["']prod).*?(?:\{%-?\s*(?:endif|endunless|else)\s*-?%\}|\Z)""",
    re.S,
)
_LATER_CASES = re.compile(r"(\{%-?\s*when\b(?:(?!\{%-?\s*(?:when|endcase)).)*)(?:(?!\{%-?\s*endcase).)*", re.S)
_EXPRESSION = re.compile(rf"=?{BRACES}")
_JAVASCRIPT = re.compile(r"""\{\s*[!(\[]*[A-Za-z_$][^{<]{0,200}?(?:&&|=>|\s\?\s*[(<"'])""")
_TEMPLATE_CODE = re.compile(r"\{\{-? [^{}\n]*\}\}")
_TAB_LINE = re.compile(r"^== (\w.*)$", re.M)
_ARGUMENT = re.compile(r"""\s*(?:"([^"]*)"|([\w-]+)(?:\s|$))""")
_COLON_FENCE = re.compile(r"([ \t]*):{3,}[ \t]*\{?([\w-]*)\}?[ \t]*(.*)")
_INDENTED_BOX = re.compile(r"""([ \t]*)(!!!|\?\?\?\+?|===[+!]?)[ \t]+(?=[\w"])([\w -]*)(?:"(.*)")?[ \t]*""")
_DECORATION = re.compile(
    r"^[ \t]*(?:\[\[?_?(?:TOC|toc)_?\]\]?|(?:[*-]|1\.) .*\n\{:\s*toc\}|-+8<-+.*|<<< .*|\*\[[^\]\n]+\]:.*)[ \t]*$"
    r"|\\?\{(?::|[ \t]*[#.][A-Za-z])[^{}\n]*\}|(?<=\))\{[^{}\n]*=[^{}\n]*\}"
    r"|:(?:material|fontawesome|octicons|simple)-[\w-]+:|\[\^[\w-]+\](?!:)|^\[\^[\w-]+\]:.*",
    re.M,
)
_KEYS = re.compile(r"(?<![\w+])\+\+(\w[\w-]*(?:\+[\w-]+)*)\+\+")
_JS_STRING = re.compile(r"""(?<![={])\{(["'])([^"'{}\n]*)\1\}""")
_PICTURES = frozenset({"embed", "figure", "image", "img", "picture", "screenshot", "video", "vimeo", "youtube"})
_NEVER_SHOWN = frozenset({"capture", "for"})


def without_comments(text: str) -> str:
    return _COMMENT.sub("", text)


def as_components(text: str) -> str:
    """Returns Markdown with no generator's syntax in it but components."""
    text = _without_exports(_IMPORT.sub("", text))
    closed = set(_CLOSING.findall(text))
    text = _SHORTCODE.sub(lambda tag: _template_tag(tag, closed), text)
    # Which branch of a condition applies is known only when the site is built, so the first is taken.
    text = _OTHERWISE.sub("", _LATER_CASES.sub(r"\1", _NOT_PUBLIC.sub("", text)))
    text = _LIQUID.sub(lambda tag: _template_tag(tag, closed), text)
    text = _TAB_LINE.sub(r"\1:\n", _TEMPLATE_CODE.sub("", text))
    # What MDX shows by a condition or a loop is known only in the reader's browser.
    text = _EXPRESSION.sub(lambda braces: "" if _JAVASCRIPT.match(braces[0]) else braces[0], text)
    text = _indented_boxes(_colon_fences(text))
    text = _KEYS.sub(lambda keys: keys[1].title(), text)
    return _DECORATION.sub("", _JS_STRING.sub(r"\2", text))


def _without_exports(text: str) -> str:
    """An export runs until its brackets are closed."""
    kept = []
    depth = 0
    for line in text.split("\n"):
        if depth > 0 or _EXPORT.match(line):
            depth = max(depth + sum(map(line.count, "([{")) - sum(map(line.count, ")]}")), 0)
        else:
            kept.append(line)
    return "\n".join(kept)


def _component(name: str) -> str:
    # The hyphen keeps a shortcode named `figure` or `code` apart from HTML's tag.
    return "Comment" if name in _NEVER_SHOWN else re.sub(r"\W", "", name).capitalize() + "-"


def _template_tag(tag: re.Match[str], closed: set[str]) -> str:
    closes, name, arguments, is_empty = tag.groups()
    # Markdoc closes with a slash, and Liquid with "end".
    if closes or name.startswith("/"):
        return f"</{_component(name)}>" if name.strip("/") else ""
    if not name[:1].isalpha():
        return ""
    # A tag with no end shows something that a mail cannot: a figure, a video or an address within the site.
    if is_empty or name not in closed:
        if tag.string.endswith(("](", "]: ", '="'), 0, tag.start()):
            return "#"
        return NOT_SHOWN if name in _PICTURES else value(attributes(arguments), "text", "content", "message")
    settings = re.findall(r"""[\w-]+=(?:"[^"]*"|'[^']*')""", arguments)
    if first := _ARGUMENT.match(arguments):
        settings.append(f'argument="{first[1] or first[2]}"')
    return f"<{' '.join([_component(name), *settings])}>"


def _opening(margin: str, name: str, title: str) -> str:
    return f'{margin}<{_component(name)} title="{html.escape(title)}">'


def _colon_fences(text: str) -> str:
    """Rewrites `:::tip Title`, as in Docusaurus and VitePress."""
    lines = []
    names: list[str] = []
    for line in text.split("\n"):
        fence = _COLON_FENCE.fullmatch(line)
        if not fence:
            lines.append(line)
            continue
        margin, name, rest = fence.groups()
        if name and rest.endswith(":::"):
            lines.append(f"{_opening(margin, name, '')}{rest.rstrip(': ')}</{_component(name)}>")
        elif name:
            names.append(name)
            lines.append(
                _opening(margin, name, re.sub(r"\{.*\}", "", rest).strip().removeprefix("[").removesuffix("]"))
            )
        elif names:
            lines.append(f"{margin}</{_component(names.pop())}>")
    return "\n".join(lines + [f"</{_component(name)}>" for name in reversed(names)])


def _indented_boxes(text: str) -> str:
    """Rewrites MkDocs' `!!! note`, `??? question` and `=== "Tab"`, which end where their indentation does."""
    lines = []
    boxes: list[tuple[str, str]] = []
    for line in text.split("\n"):
        while boxes and line.strip() and len(line) - len(line.lstrip()) <= len(boxes[-1][0]):
            margin, name = boxes.pop()
            lines.append(f"{margin}</{_component(name)}>")
        if box := _INDENTED_BOX.fullmatch(line):
            margin, marker, kind, title = box.groups("")
            name = {"?": "details", "=": "tab"}.get(marker[0]) or kind.partition(" ")[0] or "note"
            boxes.append((margin, name))
            line = _opening(margin, name, title)
        lines.append(line)
    return "\n".join(lines + [f"{margin}</{_component(name)}>" for margin, name in reversed(boxes)])
