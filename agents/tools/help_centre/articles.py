"""Reads a help centre's file as an article: its title, its passages, its address and who may see it."""

import re
from pathlib import PurePosixPath
from urllib.parse import quote, urljoin

from bs4 import BeautifulSoup

from agents.tools.help_centre import front_matter
from agents.tools.help_centre.blocks import Block, blocks
from agents.tools.help_centre.front_matter import Settings, is_off, is_on, value
from agents.tools.help_centre.markdown import tidy, to_html
from agents.tools.help_centre.passages import Passage, passages
from agents.tools.help_centre.web_page import read_page
from tickets.models import Model

__all__ = ["SUFFIXES", "VERSION", "Article", "Passage", "read_article"]

VERSION = 2
"""Raise it with any change to what `read_article` returns: articles are then indexed again."""
SUFFIXES = (".md", ".mdx", ".markdown", ".html", ".htm")

_INDEX_NAMES = frozenset({"index", "_index", "readme"})
_PARTIALS = frozenset({"_includes", "_layouts", "_partials", "_snippets", ".gitbook"})
# In characters. A page named index with less prose than this only leads to other pages.
_LEAST_PROSE = 200


class Article(Model):
    title: str
    passages: list[Passage]
    description: str = ""
    internal: bool = False
    """Workers may read it, but it is never quoted or linked."""
    left_out: str = ""
    """Why it is no source, such as "it is a draft". Such an article has no passages."""
    url: str = ""
    """Its own address, whole or from the site's root."""
    copied_from: str = ""
    """The page that `desk knowledge add` copied it from."""
    slug: str = ""
    """Its own name in an address: a whole path if it starts with a slash, and otherwise the last part of one."""

    def in_context(self, passage: Passage) -> str:
        return "\n".join(filter(None, [self.title, passage.heading, passage.text]))

    def link(self, source: str, article_url: str) -> str:
        """Returns the address to give a customer, or "" if there is none."""
        if self.internal:
            return ""
        # Only `article_url` turns links on for the owner's own files, whatever their front matter says.
        if self.copied_from or not article_url:
            return self.copied_from
        if self.url.startswith(("http://", "https://")):
            return self.url
        if self.url:
            return _from_root(self.url, article_url)
        path = PurePosixPath(source)
        if self.slug:
            slug = str(path.parent / self.slug).lstrip("/")
        elif path.stem.lower() in _INDEX_NAMES:
            slug = str(path.parent)
        else:
            slug = str(path.with_suffix(""))
        return article_url.replace("{slug}", quote("" if slug == "." else slug))


def _from_root(path: str, article_url: str) -> str:
    """A site may be served from a folder, which its pages' own paths may or may not repeat."""
    base = article_url.partition("{slug}")[0]
    whole = urljoin(base, "/" + quote(path.lstrip("/"), safe="/%"))
    return whole if whole.startswith(base) else base.rstrip("/") + "/" + quote(path.lstrip("/"), safe="/%")


def read_article(source: str, text: str) -> Article:
    """Returns the article in a file. `source` is its path under knowledge/."""
    path = PurePosixPath(source)
    settings, text = front_matter.split(tidy(text))
    if path.suffix.lower() in (".html", ".htm"):
        head, page = read_page(text)
        settings = head | settings
    else:
        page = BeautifulSoup(to_html(text), "html.parser")
    title, body = _title(value(settings, "title"), blocks(page))
    found = passages(body)
    left_out = _why_left_out(path, settings, found)
    return Article(
        title=title or re.sub(r"[-_]+", " ", path.stem).capitalize(),
        passages=[] if left_out else found,
        description=value(settings, "description", "summary", "excerpt"),
        internal=_is_internal(path, settings),
        left_out=left_out,
        url=value(settings, "url", "permalink"),
        copied_from=value(settings, "copied_from"),
        slug=value(settings, "slug"),
    )


def _title(stated: str, body: list[Block]) -> tuple[str, list[Block]]:
    """Returns the title, and the blocks after it."""
    if not body or body[0].kind != "heading":
        return stated, body
    first, *rest = body
    # A stated title often ends with the site's name, which the heading leaves off.
    if stated.startswith(first.text):
        return first.text, rest
    is_alone = not stated and all(block.level != first.level for block in rest)
    return (stated or first.text, rest) if first.level == 1 or is_alone else (stated, body)


def _is_internal(path: PurePosixPath, settings: Settings) -> bool:
    in_folder = any(folder.lower().strip("_") == "internal" for folder in path.parent.parts)
    audience = value(settings, "visibility", "audience", "access").lower()
    is_marked = is_on(settings, "internal", "private", "params.internal") or is_off(settings, "public")
    return in_folder or is_marked or audience in ("internal", "private", "staff", "agents")


def _why_left_out(path: PurePosixPath, settings: Settings, found: list[Passage]) -> str:
    if is_on(settings, "draft") or is_off(settings, "published") or "_drafts" in path.parts:
        return "it is a draft"
    if value(settings, "redirect", "redirect_to", "redirectTo") or value(settings, "layout") == "redirect":
        return "it only redirects to another page"
    is_index = path.stem.lower() in _INDEX_NAMES
    if _PARTIALS & set(path.parts):
        return "it is a part of other pages"
    if path.name == "SUMMARY.md" or (
        is_index and path.stem == "_index" and sum(len(p.text) for p in found) < _LEAST_PROSE
    ):
        return "it is an index page"
    if not found:
        return "it is an index page" if is_index else "it has no text to quote"
    return ""
