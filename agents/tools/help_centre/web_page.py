"""Finds the article in a built web page, among its menus and footers."""

import warnings

from bs4 import BeautifulSoup, Tag

from agents.language.words import words
from agents.tools.help_centre.front_matter import Settings

# What themes put inside the article itself.
_FURNITURE = """nav, footer, form, script, style, [role=navigation], [role=search], [role=tablist],
    [class*=breadcrumb i], .headerlink, .hash-link, .header-anchor, .sr-only, .visually-hidden, .toc, .linenos,
    .table-of-contents, .article-votes, .article-meta, .article-comments, .article-relatives, .feedback,
    .md-source-file"""
# An element with fewer words could be found in the article's text by chance.
_TELLING_WORDS = 4


def read_page(page: str) -> tuple[Settings, Tag]:
    """Returns what the page's head says, under the names that front matter uses, and the article."""
    soup = BeautifulSoup(f"<!doctype html>{page}", "lxml")
    settings = _head(soup)
    _label_tabs(soup)
    for part in soup.select(_FURNITURE):
        # Some sites wrap the whole page in a form, or name its layout after the breadcrumbs.
        if part.name not in ("html", "body") and not part.find(("h1", "article", "main")):
            part.extract()
    for button in soup("button"):
        if not (button.has_attr("aria-expanded") or button.find_parent(("p", "li", "h2", "h3", "h4"))):
            button.extract()
    # A file with no head is an article's body alone, as help desks export it.
    article = _article(soup) if soup.head or soup.find(("main", "article")) else soup
    if heading := article.find("h1") or article.find_previous("h1"):
        article.insert(0, heading.extract())
    text, links = article.get_text(), article("a", href=True)
    linked = sum(len(words(link.get_text())) for link in links)
    settings["index"] = len(links) > 2 and linked > 0.7 * len(words(text))
    return settings, article


def _head(soup: BeautifulSoup) -> Settings:
    settings: Settings = {"title": soup.title.get_text() if soup.title else ""}
    for meta in soup("meta"):
        content = str(meta.get("content", ""))
        if meta.get("name") in ("description", "internal", "draft"):
            settings[str(meta["name"])] = content
        if str(meta.get("http-equiv")).lower() == "refresh" and "url" in content.lower():
            settings["redirect"] = content
    if canonical := soup.select_one("link[rel=canonical]"):
        settings["url"] = str(canonical.get("href", ""))
    return settings


def _label_tabs(soup: BeautifulSoup) -> None:
    """Moves each tab's name from the row of tabs to the top of its panel."""
    for tabs, panels in (("[role=tab]", "[role=tabpanel]"), (".tabbed-labels > label", ".tabbed-block")):
        names, bodies = soup.select(tabs), soup.select(panels)
        if len(names) == len(bodies):
            for name, body in zip(names, bodies, strict=True):
                body.insert(0, soup.new_tag("p", string=f"{name.extract().get_text().strip()}:"))


def _article(soup: BeautifulSoup) -> Tag:
    """Returns the smallest element that holds all that trafilatura takes for the article.

    Trafilatura's own output is not used, because it rewrites code samples and numbered lists.
    """
    with warnings.catch_warnings():
        # On import it warns that it could not use a SOCKS proxy. It fetches nothing here.
        warnings.simplefilter("ignore")
        import trafilatura

    marked = soup.select("article:has(h1)") or soup.select("main, [role=main]") or soup("article")
    region = marked[0] if len(marked) == 1 else soup.body or soup
    page = f"<html><body>{region}</body></html>"
    extracted = "".join(words(trafilatura.extract(page, favor_recall=True, include_comments=False) or ""))
    parts = []
    for part in region.find_all(("p", "li", "pre", "td", "dd", "h2", "h3")):
        said = words(part.get_text())
        if len(said) >= _TELLING_WORDS and "".join(said) in extracted:
            parts.append(part)
    if not parts:
        return region
    around_last = {id(parent) for parent in parts[-1].parents}
    for parent in parts[0].parents:
        is_whole = parent.name in ("div", "article", "main", "body") and len(parent.get_text()) > len(extracted)
        if parent is region or (id(parent) in around_last and is_whole):
            return parent
    return region
