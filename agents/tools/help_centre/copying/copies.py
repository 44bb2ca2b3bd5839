"""Adds a copy of a help centre, and brings one up to date. Nothing is written until all has been fetched."""

import os
from collections import Counter
from contextlib import closing
from dataclasses import dataclass, field, replace
from pathlib import Path
from urllib.parse import urldefrag, urlsplit

from pydantic import ValidationError

from agents.tools.help_centre.articles import NO_TEXT
from agents.tools.help_centre.copying.folder import Changes, safe_name, update
from agents.tools.help_centre.copying.listings import Listing, Origin, discover, list_articles
from agents.tools.help_centre.copying.pages import Page, page_from
from agents.tools.help_centre.copying.site import Gone, Site, Unavailable
from tickets.util.errors import DeskError
from tickets.util.files import make_folder, open_bytes, others_can_write, write_whole
from tickets.util.progress import progress
from tickets.util.text import count

_ORIGIN_FILE = ".origin.json"
_MOST_FAILURES_IN_A_ROW = 10


@dataclass
class Copied:
    folder: Path
    origin: Origin
    changes: Changes = field(default_factory=Changes)
    skipped: int = 0
    """Pages that are no articles, or that robots.txt forbids."""
    failures: dict[str, str] = field(default_factory=dict)
    """Why each page that could not be fetched was not, by its address."""


def copies(knowledge: Path) -> list[Path]:
    """Returns the folder of each copy."""
    return sorted(file.parent for file in knowledge.glob(f"*/{_ORIGIN_FILE}"))


def add(knowledge: Path, url: str, token_env: str = "") -> Copied:
    """Copies the help centre at this address. If it was added before, that copy is brought up to date."""
    url = _checked(url)
    with closing(Site(url, _token(url, token_env))) as site:
        origin, listing = discover(site, url, token_env)
        return _copy(site, listing, Copied(_folder_for(knowledge, origin), origin))


def sync(folder: Path) -> Copied:
    origin = _origin(folder, for_its_token=True)
    with closing(Site(origin.url, _token(origin.url, origin.token_env))) as site:
        return _copy(site, list_articles(site, origin), Copied(folder, origin))


def _checked(url: str) -> str:
    whole = url.strip() if "://" in url else f"https://{url.strip()}"
    try:
        parts = urlsplit(whole)
        is_web_address = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        is_web_address = False
    if not is_web_address:
        raise DeskError(f"{url} is not a web address. Give one such as https://help.example.com.")
    if parts.username:
        raise DeskError("Only a public help centre can be copied, so give its address without a name and password.")
    return urldefrag(whole).url


def _token(url: str, token_env: str) -> str:
    if not token_env:
        return ""
    parts = urlsplit(url)
    if parts.scheme != "https" and parts.hostname not in ("localhost", "127.0.0.1", "::1"):
        raise DeskError("A token is sent only over https.")
    token = os.environ.get(token_env, "").strip()
    if not (token and token.isascii() and token.isprintable()):
        raise DeskError(f"Set {token_env} to Intercom's access token.")
    return token


def _origin(folder: Path, *, for_its_token: bool = False) -> Origin:
    """The file names a variable and a host, so a colleague who could write it could have any secret sent anywhere."""
    path = folder / _ORIGIN_FILE
    with open_bytes(path) as file:
        data, opened = file.read(), os.fstat(file.fileno())
    is_ours = opened.st_uid == os.geteuid() and not others_can_write(opened)
    try:
        origin = Origin.model_validate_json(data)
    except ValidationError as error:
        raise DeskError(f"{folder / _ORIGIN_FILE} is damaged. Delete it, and add the help centre again.") from error
    if for_its_token and origin.token_env and not is_ours:
        raise DeskError(
            f"Someone else can write {path}, so no token is sent. Use `desk knowledge add` with --token-env."
        )
    return origin


def _folder_for(knowledge: Path, origin: Origin) -> Path:
    for folder in copies(knowledge):
        known = _origin(folder)
        if known.url.rstrip("/") == origin.url.rstrip("/") or (known.lists, known.within) == (
            origin.lists,
            origin.within,
        ):
            return folder
    stem = safe_name(f"{urlsplit(origin.url).hostname}{origin.within}")
    folder, number = knowledge / stem, 1
    while (folder / _ORIGIN_FILE).exists():
        number += 1
        folder = knowledge / f"{stem}-{number}"
    return folder


def _copy(site: Site, listing: Listing, copied: Copied) -> Copied:
    pages = []
    empty = set()
    within = copied.origin.within.strip("/")
    for page in {
        page.url or page.listed_as: page for page in [*listing.pages, *_fetch(site, listing, copied)]
    }.values():
        page = replace(page, path=f"{page.path}/".removeprefix(f"{within}/").rstrip("/"))
        if why := page.article().left_out:
            copied.skipped += 1
            # An article that suddenly comes empty is more likely a fault of the site's than a removal.
            if why == NO_TEXT:
                empty.add(page.listed_as)
        else:
            pages.append(page)
    if not pages:
        why = next(iter(copied.failures.values()), "Its pages are empty, need JavaScript or are closed by robots.txt.")
        raise DeskError(f"{copied.origin.url} gave no articles, so nothing was changed. {why}")
    # A sign-in or maintenance page is often sent under every address, as if all were well.
    if Counter(page.body for page in pages).most_common(1)[0][1] > max(len(pages) / 2, 1):
        raise DeskError(f"{copied.origin.url} sent the same page for most addresses, so nothing was changed.")
    make_folder(copied.folder.parent)
    write_whole(
        make_folder(copied.folder) / _ORIGIN_FILE, copied.origin.model_dump_json(indent=2).encode(), only_we_write=True
    )
    copied.changes = update(copied.folder, pages, {*copied.failures, *empty})
    return copied


def _fetch(site: Site, listing: Listing, copied: Copied) -> list[Page]:
    pages = []
    failures_in_a_row = 0
    with progress(f"Copying {count(len(listing.links), 'page')}", lambda _: None) as advance:
        for done, (url, title) in enumerate(listing.links.items()):
            advance(done / len(listing.links))
            try:
                page = page_from(site.get(url), url, title) if site.allows(url) else None
            except Gone:
                page = None
            except Unavailable as error:
                copied.failures[url] = str(error)
                failures_in_a_row += 1
                if failures_in_a_row == _MOST_FAILURES_IN_A_ROW:
                    raise DeskError(f"{error} So many pages fail that nothing was changed.") from error
                continue
            failures_in_a_row = 0
            if page:
                pages.append(page)
            else:
                copied.skipped += 1
    return pages
