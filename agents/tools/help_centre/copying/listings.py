"""Finds out which articles a site has: from Zendesk's or Intercom's API, from llms.txt or from a sitemap."""

import json
import re
import zlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, Literal
from urllib.parse import urldefrag, urlencode, urljoin, urlsplit

from lxml import etree
from markdown_it import MarkdownIt

from agents.tools.help_centre.copying.pages import Page, path_of
from agents.tools.help_centre.copying.site import LARGEST, Download, Refused, Site
from tickets.models import Model
from tickets.util.errors import DeskError

MOST_ARTICLES = 5000
_MOST_LISTS = 300
"""Of sitemaps, or of pages of an API's answer."""
_NO_ARTICLE = re.compile(
    r"\.(?:txt|xml|json|ya?ml|pdf|zip|gz|png|jpe?g|gif|svg|webp|mp4|css|js)$|/collections/\d", re.I
)

Kind = Literal["Zendesk Guide", "Intercom", "llms.txt", "sitemap"]
Json = dict[str, Any]


class Origin(Model):
    """Where a copy comes from."""

    url: str
    """As its owner gave it."""
    kind: Kind
    lists: list[str]
    """The addresses that list its articles."""
    within: str = "/"
    """Only pages under this path are copied."""
    token_env: str = ""


@dataclass
class Listing:
    pages: list[Page] = field(default_factory=list)
    """The articles that came whole with the list."""
    links: dict[str, str] = field(default_factory=dict)
    """The addresses of the others, each with its title if that is known."""


class _NotAList(DeskError):
    def __init__(self, url: str, kind: Kind) -> None:
        super().__init__(f"{url} is not the list of articles that was expected ({kind}).")


def discover(site: Site, url: str, token_env: str) -> tuple[Origin, Listing]:
    """Returns the first way of listing the site's articles that gives any."""
    reasons = []
    for origin in _candidates(site, url, token_env):
        try:
            listing = list_articles(site, origin)
        except (Refused, _NotAList) as error:
            reasons.append(str(error))
            continue
        if listing.pages or listing.links:
            return origin, listing
        reasons.append(f"{origin.lists[0]} lists no public article on this site under {origin.within}.")
    telling = [reason for reason in reasons if "answered 404" not in reason and "was expected" not in reason]
    advice = telling[-1] if telling else "It needs an llms.txt, a sitemap or Zendesk Guide's API."
    raise DeskError(f"No articles were found at {url}. {advice}")


def _candidates(site: Site, url: str, token_env: str) -> Iterator[Origin]:
    path = urlsplit(url).path
    if token_env:
        api = url if path.rstrip("/").endswith("/articles") else urljoin(url, "/articles")
        yield Origin(url=url, kind="Intercom", lists=[api], token_env=token_env)
        return
    for ending, kind in _NAMED_LISTS:
        if path.endswith(ending):
            yield Origin(url=url, kind=kind, lists=[url])
            return
    locale = re.match(r"/hc(/[a-z]{2}(?:-\w+)?)(?:/|$)", path)
    api = f"/api/v2/help_center{locale[1] if locale else ''}/articles.json?page[size]=100"
    if path.strip("/") in ("", "hc") or locale:
        yield Origin(url=url, kind="Zendesk Guide", lists=[urljoin(url, api)])
    within = re.sub(r"[^/]*\.html?$", "", path).rstrip("/") + "/"
    folders = [within[: slash.end()] for slash in re.finditer("/", within)][::-1]
    for folder in folders:
        yield Origin(url=url, kind="llms.txt", lists=[urljoin(url, f"{folder}llms.txt")], within=within)
    if announced := [sitemap for sitemap in site.robots.site_maps() or [] if site.holds(sitemap)]:
        yield Origin(url=url, kind="sitemap", lists=announced, within=within)
    for folder in folders:
        yield Origin(url=url, kind="sitemap", lists=[urljoin(url, f"{folder}sitemap.xml")], within=within)


_NAMED_LISTS: list[tuple[str, Kind]] = [
    (".txt", "llms.txt"),
    (".xml", "sitemap"),
    (".xml.gz", "sitemap"),
    ("/articles.json", "Zendesk Guide"),
]


def list_articles(site: Site, origin: Origin) -> Listing:
    """Raises if any part of the list is missing, since an article that is not listed counts as removed."""
    listing = Listing()
    waiting, asked = list(origin.lists), set()
    while waiting:
        if (url := waiting.pop(0)) in asked:
            continue
        asked.add(url)
        try:
            waiting += _READERS[origin.kind](site.get(url), listing)
        except (ValueError, LookupError, TypeError, AttributeError, zlib.error, etree.LxmlError) as error:
            raise _NotAList(url, origin.kind) from error
        listing.links = {link: title for link, title in listing.links.items() if _is_wanted(site, origin, link)}
        if len(listing.pages) + len(listing.links) > MOST_ARTICLES or len(asked) > _MOST_LISTS:
            raise DeskError(
                f"{origin.url} lists more than {MOST_ARTICLES:,} pages, or has more than {_MOST_LISTS} lists. "
                "Give the address of one language or section."
            )
    return listing


def _is_wanted(site: Site, origin: Origin, url: str) -> bool:
    if not site.holds(url):
        return False
    path = urlsplit(url).path
    return f"{path.removesuffix('.md')}/".startswith(origin.within) and not _NO_ARTICLE.search(path)


# Each reader adds one answer's articles to the listing, and returns the addresses of further lists.


def _llms_txt(download: Download, listing: Listing) -> list[str]:
    if download.is_html:
        raise ValueError("a web page")
    tokens = MarkdownIt().parse(download.text)
    for token in tokens:
        # Only a list's items name pages. Their level is 3 or more.
        children = (token.children or []) if token.level >= 3 else []
        for position, child in enumerate(children):
            if child.type == "link_open":
                address = urldefrag(urljoin(download.url, str(child.attrs["href"]))).url
                listing.links[address] = children[position + 1].content
                break
    return []


def _sitemap(download: Download, listing: Listing) -> list[str]:
    data = download.data
    if data.startswith(b"\x1f\x8b"):
        data = zlib.decompressobj(wbits=31).decompress(data, LARGEST)
    root = etree.fromstring(data.lstrip(), etree.XMLParser(resolve_entities=False))
    if etree.QName(root).localname not in ("urlset", "sitemapindex"):
        raise ValueError("no sitemap")
    for entry in root.iterfind("{*}url"):
        listing.links[urldefrag(urljoin(download.url, entry.findtext("{*}loc", "").strip())).url] = ""
    return [urljoin(download.url, (place.text or "").strip()) for place in root.iterfind("{*}sitemap/{*}loc")]


def _zendesk(download: Download, listing: Listing) -> list[str]:
    answer = json.loads(download.text)
    for article in answer["articles"]:
        if not (article.get("draft") or article.get("user_segment_id") or article.get("user_segment_ids")):
            listing.pages.append(_page(article, article.get("html_url")))
    following = answer["links"]["next"] if answer.get("meta", {}).get("has_more") else answer.get("next_page")
    # Under a company's own domain the link names its zendesk.com one, so only the query is taken.
    return [urljoin(download.url, f"?{urlsplit(following).query}")] if following else []


def _intercom(download: Download, listing: Listing) -> list[str]:
    answer = json.loads(download.text)
    for article in answer["data"]:
        if article["state"] == "published" and article.get("help_center_audience") in (None, "everyone"):
            listing.pages.append(_page(article, article.get("url")))
    pages = answer.get("pages") or {}
    following = pages.get("next")
    if isinstance(following, str):
        query = urlsplit(following).query
    elif following and following.get("starting_after"):
        query = urlencode({"starting_after": following["starting_after"]})
    elif pages.get("page", 1) < pages.get("total_pages", 1):
        query = urlencode({"page": pages["page"] + 1})
    else:
        return []
    return [urljoin(download.url, f"?{query}")]


def _page(article: Json, url: str | None) -> Page:
    name = path_of(url or "").rpartition("/")[2]
    # The id keeps apart two articles of one name.
    path = name if str(article["id"]) in name else f"{article['id']}-{article['title']}"
    body = article.get("body") or ""
    description = article.get("description") or ""
    return Page(
        url or "", f"article {article['id']}", path.replace("/", "-"), ".html", article["title"], description, body
    )


_READERS = {"llms.txt": _llms_txt, "sitemap": _sitemap, "Zendesk Guide": _zendesk, "Intercom": _intercom}
