"""Finds the article in a built web page, among its menus and footers."""

from bs4 import BeautifulSoup, Tag

from agents.tools.help_centre.front_matter import Settings


def read_page(page: str) -> tuple[Settings, Tag]:
    """Returns what the page's head says, under the names that front matter uses, and the article."""
    soup = BeautifulSoup(page, "lxml")
    settings: Settings = {"title": soup.title.get_text() if soup.title else ""}
    for meta in soup("meta"):
        settings[str(meta.get("name", ""))] = str(meta.get("content", ""))
        if str(meta.get("http-equiv")).lower() == "refresh":
            settings["redirect"] = str(meta.get("content", ""))
    if canonical := soup.select_one("link[rel=canonical]"):
        settings["url"] = str(canonical.get("href", ""))
    article = soup.find("article") or soup.find("main") or soup
    for part in article.select("footer, form, button"):
        part.extract()
    return settings, article
