"""Makes the text of an article's file from what a site sends."""

import re
from dataclasses import dataclass
from pathlib import PurePosixPath
from urllib.parse import urlsplit

from agents.tools.help_centre import front_matter
from agents.tools.help_centre.articles import LONGEST, Article, read_article
from agents.tools.help_centre.copying.site import Download, Refused
from agents.tools.help_centre.markdown import tidy
from agents.tools.help_centre.web_page import read_page

# Some generators open each page's Markdown with a note that sends language models to the index.
_NOTE_TO_MODELS = re.compile(r"\A\s*(?:>.*\n)*?>.*llms\.txt.*\n(?:>.*\n)*")


@dataclass(frozen=True)
class Page:
    url: str
    """The address to give a customer. It is "" for an article that has none."""
    listed_as: str
    """What the site's list calls it: an address or an id. A later sync knows its file by this."""
    path: str
    """What its file is named after."""
    suffix: str
    title: str
    description: str
    body: str

    def article(self) -> Article:
        return read_article(f"{PurePosixPath(self.path).name or 'index'}{self.suffix}", self.body)


def page_from(download: Download, listed_as: str, listed_title: str) -> Page | None:
    """Returns the page with only its article kept, or None for a draft, a redirect or an index page."""
    if not (download.is_html or download.media_type.startswith("text/") or download.url.endswith((".md", ".mdx"))):
        return None
    if len(download.text) > LONGEST * 5:
        raise Refused(f"{download.url} is too long to be an article.")
    url = download.url
    if download.is_html:
        try:
            settings, article = read_page(tidy(download.text))
        except RecursionError:
            raise Refused(f"{download.url} has markup that is nested too deeply.") from None
        suffix, body = ".html", article.decode_contents()
    else:
        settings, body = front_matter.split(tidy(download.text))
        suffix, body = ".md", _NOTE_TO_MODELS.sub("", body)
        url = re.sub(r"(?:(?<=/)index(?:\.html)?)?\.mdx?$", "", url)
    is_withheld = front_matter.is_on(settings, "draft", "index") or front_matter.is_internal("", settings)
    if is_withheld or front_matter.value(settings, "redirect", "redirect_to"):
        return None
    title = front_matter.value(settings, "title") or ("" if re.search(r"^# |<h1", body, re.M) else listed_title)
    return Page(url, listed_as, path_of(url), suffix, title, front_matter.value(settings, "description"), body.strip())


def path_of(url: str) -> str:
    parts = urlsplit(url)
    return re.sub(r"\.html?$", "", parts.path.strip("/")) + (f"-{parts.query}" if parts.query else "")
