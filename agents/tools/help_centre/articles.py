"""Reads a help centre's file as an article: its title, its passages, its address and who may see it."""

import posixpath
import re
from pathlib import Path, PurePosixPath
from urllib.parse import quote, urljoin

from bs4 import BeautifulSoup

from agents.tools.help_centre import front_matter
from agents.tools.help_centre.blocks import Block, blocks
from agents.tools.help_centre.front_matter import Settings, is_off, is_on, value
from agents.tools.help_centre.includes import Includes
from agents.tools.help_centre.markdown import tidy, to_html, without_templates
from agents.tools.help_centre.passages import Passage, passages
from agents.tools.help_centre.web_page import read_page
from tickets.models import Model

__all__ = ["LONGEST", "NO_TEXT", "SUFFIXES", "VERSION", "Article", "Passage", "read_article"]

VERSION = 6
"""Raise it with any change to what `read_article` returns: articles are then indexed again."""
SUFFIXES = (".md", ".mdx", ".markdown", ".html", ".htm")
LONGEST = 2_000_000
"""In characters."""
NO_TEXT = "it has no text to quote"

_INDEX_NAMES = frozenset({"index", "_index", "readme"})
_TEMPLATE_FOLDERS = frozenset({"_includes", "_layouts"})
_PARTIAL_FOLDERS = frozenset({"includes", "partials", "snippets", "_partials", "_snippets"})
# In characters. A page that lists others, and has less prose than this, is only a way to them.
_LEAST_PROSE = 300


class Article(Model):
    title: str
    passages: list[Passage]
    description: str = ""
    internal: bool = False
    """Workers may read it, but it is never quoted or linked."""
    left_out: str = ""
    """Why it is no source, such as "it is a draft". Such an article has no passages."""
    has_page: bool = True
    """False for one that exists only here, and so is never linked."""
    url: str = ""
    """Its own address, whole or from the site's root."""
    slug: str = ""
    """Its own name in an address: a whole path if it starts with a slash, and otherwise the last part of one."""
    copied_from: str = ""
    """The page that `desk knowledge add` copied it from."""
    includes: list[str] = []
    """The other files under knowledge/ that it was read from. It is out of date when one of them changes."""
    missing: list[str] = []
    """The includes and variables that it names, and that were not found."""

    def in_context(self, passage: Passage) -> str:
        return "\n".join(filter(None, [self.title, passage.heading, passage.text]))

    def link(self, source: str, article_url: str) -> str:
        """Returns the address to give a customer, or "" if there is none."""
        if self.internal or not self.has_page:
            return ""
        # Only `article_url` turns links on for the owner's own files, whatever their front matter says.
        if self.copied_from or not article_url:
            return self.copied_from
        base = article_url.partition("{slug}")[0]
        if self.url:
            return urljoin(urljoin(base, "/"), quote(self.url, safe="/%:?=&#"))
        # A site may be served from a folder, which its pages' own paths may or may not repeat.
        from_root = urljoin(base, quote(self.slug))
        if self.slug.startswith("/") and from_root.startswith(base) and base != urljoin(base, "/"):
            return from_root
        # Jekyll serves a collection, such as _docs/, without its underscore.
        path = PurePosixPath(re.sub(r"^_(?=[^/]+/)", "", source))
        if self.slug.startswith("/"):
            slug = self.slug.lstrip("/")
        elif self.slug:
            slug = posixpath.normpath(path.parent / self.slug)
        elif path.stem.lower() in _INDEX_NAMES and article_url.endswith(("{slug}", "{slug}/")):
            slug = "/".join(path.parent.parts)
        else:
            slug = str(path.with_suffix(""))
        link = article_url.replace("{slug}", quote(slug))
        return link[:-1] if link.endswith("//") else link


def read_article(source: str, text: str, folder: Path | None = None) -> Article:
    """Returns the article in a file. `source` is its path under `folder`, where its includes are looked for."""
    path = PurePosixPath(source)
    name = path.parent.name if path.stem.lower() in _INDEX_NAMES and path.parent.name else path.stem
    name = re.sub(r"[-_]+", " ", name).strip().capitalize()
    if len(text) > LONGEST:
        return Article(title=name, passages=[], left_out=f"it is longer than {LONGEST:,} characters")
    settings, text = front_matter.split(tidy(text))
    includes = Includes(source, settings, folder)
    try:
        if path.suffix.lower() in (".html", ".htm"):
            is_template = settings and "copied_from" not in settings
            head, page = read_page(without_templates(text, includes) if is_template else text)
            settings = head | settings
        else:
            page = BeautifulSoup(to_html(text, includes), "html.parser")
        title, body = _title(includes.with_variables(value(settings, "title"), {}), blocks(page))
    except RecursionError:
        return Article(title=name, passages=[], left_out="its markup is nested too deeply")
    except Exception as error:
        # One bad file must not end the service, as it would again at every start.
        return Article(title=name, passages=[], left_out=f"its markup cannot be read ({type(error).__name__})")
    found = passages(body)
    left_out = _why_unpublished(path, settings, title) or _why_no_answer(path, settings, body, found)
    permalink = value(settings, "permalink")
    return Article(
        title=title or name,
        passages=[] if left_out else found,
        description=value(settings, "description", "summary", "excerpt"),
        internal=front_matter.is_internal(source, settings),
        left_out=left_out,
        has_page=not is_off(settings, "link"),
        url=value(settings, "url", "html_url", "canonical_url") or (permalink if "://" in permalink else ""),
        # A permalink with a colon is a pattern, such as /:title/.
        slug="/" + permalink.lstrip("/") if permalink and ":" not in permalink else value(settings, "slug"),
        copied_from=value(settings, "copied_from"),
        includes=sorted(includes.files),
        missing=sorted(set(includes.missing)),
    )


def _title(stated: str, body: list[Block]) -> tuple[str, list[Block]]:
    """Returns the title, and the blocks after it."""
    start = next((number for number, block in enumerate(body) if block.kind != "picture"), 0)
    if not body or body[start].kind != "heading":
        return stated, body
    first, *rest = body[start:]
    is_alone = all(block.level != first.level for block in rest)
    # A stated title often ends with the site's name, which the heading leaves off.
    if re.match(rf"{re.escape(first.text)}(?:$| [-|–—·:] )", stated):
        return first.text, rest
    if (first.level == 1 and (is_alone or not stated)) or (is_alone and not stated):
        return stated or first.text, rest
    return stated, body


def _why_unpublished(path: PurePosixPath, settings: Settings, title: str) -> str:
    is_draft = is_on(settings, "draft") or is_off(settings, "published") or "_drafts" in path.parts
    if is_draft or value(settings, "status", "state").lower() == "draft":
        return "it is a draft"
    if value(settings, "redirect", "redirect_to", "redirectTo") or value(settings, "layout") == "redirect":
        return "it only redirects to another page"
    is_named_as_part = _PARTIAL_FOLDERS & set(path.parts) or (path.name.startswith("_") and path.stem != "_index")
    if _TEMPLATE_FOLDERS & set(path.parts) or is_on(settings, "headless") or (is_named_as_part and not title):
        return "it is a part of other pages"
    return "it is the page for a wrong address" if path.name in ("404.html", "404.md") and len(path.parts) == 1 else ""


def _why_no_answer(path: PurePosixPath, settings: Settings, body: list[Block], found: list[Passage]) -> str:
    menu = sum(block.menu_length for block in body)
    prose = sum(len(block.text) for block in body if block.kind != "heading") - menu
    is_named_index = path.stem.lower() in _INDEX_NAMES
    is_list = path.stem == "_index" or is_on(settings, "has_children") or menu > (0 if is_named_index else prose * 1.5)
    if settings.get("index") is True or path.name == "SUMMARY.md" or (is_list and prose < _LEAST_PROSE):
        return "it is an index page"
    if not found:
        return "it is an index page" if is_named_index else NO_TEXT
    is_stub = prose < _LEAST_PROSE and re.match(
        r"Redirecting\b|This (?:page|article) has (?:been )?moved", found[0].text
    )
    return "it only redirects to another page" if is_stub else ""
