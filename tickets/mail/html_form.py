"""The HTML form of a mail that was written as text: paragraphs, links and a quotation, and nothing else."""

import re
from html import escape

_LINK = re.compile(r"""(https?://[^\s<>"]*[^\s<>"'.,;:!?)\]”’])""")
_QUOTE_STYLE = "margin:0 0 0 .8ex;border-left:1px solid #ccc;padding-left:1ex"


def html_form(text: str, history: str) -> str:
    """`history` is empty, or a line that says who wrote, with their words below it, each line after a `>`."""
    parts = [_paragraphs(text, with_links=True)]
    if history:
        attribution, *lines = history.split("\n")
        words = "\n".join(line.removeprefix(">").removeprefix(" ") for line in lines)
        # The customer's own addresses are not made into links: they would seem to come from us.
        quotation = _paragraphs(words, with_links=False)
        parts.append(f"<div>{escape(attribution)}</div>")
        parts.append(f'<blockquote type="cite" style="{_QUOTE_STYLE}">\n{quotation}\n</blockquote>')
    return "\n".join(["<!DOCTYPE html>", "<html><body>", *parts, "</body></html>"])


def _paragraphs(text: str, *, with_links: bool) -> str:
    paragraphs = []
    for paragraph in re.split(r"\n{2,}", text.strip()):
        marked_up = _linked(paragraph) if with_links else escape(paragraph)
        # HTML would run spaces together, and so undo the indenting of a list or a command.
        spaced = re.sub(r"(?m)^ | (?= )", "&nbsp;", marked_up)
        paragraphs.append("<p>" + spaced.replace("\n", "<br>\n") + "</p>")
    return "\n".join(paragraphs)


def _linked(text: str) -> str:
    pieces = [escape(piece) for piece in _LINK.split(text)]
    for place in range(1, len(pieces), 2):
        pieces[place] = f'<a href="{pieces[place]}">{pieces[place]}</a>'
    return "".join(pieces)
