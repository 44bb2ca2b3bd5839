"""Copying a help centre, from sites on loopback."""

import gzip
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from agents.tools.help_centre.articles import SUFFIXES, read_article
from agents.tools.help_centre.copying import copies
from tickets.util.errors import DeskError

REFUNDS = "We refund any plan within thirty days of the payment."
EXPORTS = "Open the settings and choose Export to get all your data."


class Web:
    """Serves `pages`: a body, a (status, headers) pair, or a list of either to be served in turn."""

    def __init__(self):
        self.pages, self.asked = {}, []
        web = self

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                web.asked.append((self.path, self.headers.get("Authorization")))
                page = web.pages.get(self.path, (404, {}))
                page = page.pop(0) if isinstance(page, list) else page
                status, headers = page if isinstance(page, tuple) else (200, {})
                body = json.dumps(page) if isinstance(page, dict) else "" if isinstance(page, tuple) else page
                self.send_response(status)
                for name, value in {"Content-Type": "text/plain", **headers}.items():
                    self.send_header(name, value)
                self.end_headers()
                self.wfile.write(body.encode() if isinstance(body, str) else body)

            def log_message(self, *_):
                pass

        self.server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server.server_port}"
        threading.Thread(target=self.server.serve_forever, args=(0.01,), daemon=True).start()

    def list(self, **articles):
        self.pages["/llms.txt"] = "# Acme\n\n## Docs\n\n" + "".join(f"- [{name}](/{name}.md)\n" for name in articles)
        self.pages |= {f"/{name}.md": page for name, page in articles.items()}

    def sitemap(self, *paths, root="urlset", entry="url"):
        entries = "".join(f"<{entry}><loc>{self.url}{path}</loc></{entry}>" for path in paths)
        return f'<?xml version="1.0"?><{root} xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">{entries}</{root}>'

    def close(self):
        self.server.shutdown()
        self.server.server_close()


@pytest.fixture
def web(monkeypatch):
    monkeypatch.setattr("agents.tools.help_centre.copying.site._PAUSE_SECONDS", 0)
    web = Web()
    yield web
    web.close()


@pytest.fixture
def other_web():
    web = Web()
    yield web
    web.close()


@pytest.fixture
def knowledge(tmp_path):
    return tmp_path / "knowledge"


def read(folder):
    """Each article's title, text and link, by its file."""
    found = {}
    for file in folder.rglob("*"):
        if file.suffix in SUFFIXES:
            name = str(file.relative_to(folder))
            article = read_article(name, file.read_text())
            found[name] = (article.title, "\n".join(part.text for part in article.passages), article.link(name, ""))
    return found


def built(title, body):
    return f"""<!doctype html><html><head><title>{title} | Acme</title></head><body><nav><a href="/">Home</a></nav>
    <main><h1>{title}</h1>{body}</main><footer><p>Copyright Acme, all rights reserved.</p></footer></body></html>"""


def test_llms_txt_gives_its_pages_and_nothing_from_another_site(web, other_web, knowledge):
    web.list(
        refunds=f"> Fetch the index at /llms.txt first.\n\n# Refunds\n\n{REFUNDS}",
        soon="---\ndraft: true\n---\nNot yet.",
        moved=(302, {"Location": f"{other_web.url}/a"}),
    )
    web.pages["/llms.txt"] += f"- [Elsewhere]({other_web.url}/b.md): notes\n"
    copied = copies.add(knowledge, web.url)
    assert read(copied.folder) == {"refunds.md": ("Refunds", REFUNDS, f"{web.url}/refunds")}
    assert (copied.skipped, list(copied.failures), other_web.asked) == (1, [f"{web.url}/moved.md"], [])


def test_a_sitemap_gives_the_articles_under_the_address_that_robots_allow(web, knowledge):
    links = "".join(f'<p><a href="/help/{number}">How to do thing number {number}</a></p>' for number in range(4))
    listed = web.sitemap("/help/", "/help/billing/refunds/", "/help/closed", "/help/lost", "/blog/news")
    web.pages = {
        "/robots.txt": f"User-agent: *\nDisallow: /help/closed\nSitemap: {web.url}/maps.xml",
        "/help/llms.txt": built("Not found", "<p>A site that answers every address.</p>"),
        "/maps.xml": web.sitemap("/one.xml.gz", "/maps.xml", root="sitemapindex", entry="sitemap"),
        "/one.xml.gz": gzip.compress(listed.encode()),
        "/help/": built("Help", links),
        "/help/billing/refunds/": built("Refunds", f"<p>{REFUNDS}</p>"),
    }
    copied = copies.add(knowledge, f"{web.url}/help")
    assert read(copied.folder) == {"billing/refunds.html": ("Refunds", REFUNDS, f"{web.url}/help/billing/refunds/")}
    assert {"/help/closed", "/blog/news"}.isdisjoint(path for path, _ in web.asked)


def test_zendesk_gives_every_page_of_public_articles_and_is_waited_for(web, other_web, knowledge):
    def article(number, title, text, **more):
        url = f"{web.url}/hc/de/articles/{number}-{title}"
        return {"id": number, "title": title, "body": f"<p>{text}</p>", "html_url": url, **more}

    api = "/api/v2/help_center/de/articles.json"
    hidden = [article(2, "Soon", "No.", draft=True), article(3, "Staff", "No.", user_segment_id=7)]
    web.pages[f"{api}?page[size]=100"] = {
        "articles": [article(1, "Refunds", REFUNDS), *hidden],
        "meta": {"has_more": True},
        "links": {"next": f"{other_web.url}{api}?after=x"},
    }
    last = {"articles": [article(4, "Exports", EXPORTS)], "meta": {"has_more": False}}
    web.pages[f"{api}?after=x"] = [(429, {"Retry-After": "0"}), last]
    assert read(copies.add(knowledge, f"{web.url}/hc/de").folder) == {
        "1-refunds.html": ("Refunds", REFUNDS, f"{web.url}/hc/de/articles/1-Refunds"),
        "4-exports.html": ("Exports", EXPORTS, f"{web.url}/hc/de/articles/4-Exports"),
    }


@pytest.mark.parametrize(
    ("following", "query"),
    [({"starting_after": "x"}, "starting_after=x"), ("/articles?page=2", "page=2"), (None, "page=2")],
)
def test_intercom_gives_what_is_published_for_everyone(web, knowledge, monkeypatch, following, query):
    def article(number, text, **more):
        return {"id": str(number), "title": "Help", "body": text, "state": "published", "url": None, **more}

    hidden = [article(2, "No.", state="draft"), article(3, "No.", help_center_audience="restricted")]
    pages = {"page": 1, "total_pages": 2, "next": following}
    web.pages["/articles"] = {"data": [article(1, REFUNDS), *hidden], "pages": pages}
    web.pages[f"/articles?{query}"] = {"data": [article(4, EXPORTS)], "pages": {"page": 2, "total_pages": 2}}
    with pytest.raises(DeskError, match="Set TOKEN"):
        copies.add(knowledge, web.url, "TOKEN")
    monkeypatch.setenv("TOKEN", "dummy")
    folder = copies.add(knowledge, web.url, "TOKEN").folder
    assert read(folder) == {"1-help.html": ("Help", REFUNDS, ""), "4-help.html": ("Help", EXPORTS, "")}
    assert {token for _, token in web.asked} == {"Bearer dummy"}
    assert not any("dummy" in file.read_text() for file in folder.iterdir())
    assert copies.sync(folder).changes.unchanged == 2


def test_sync_follows_the_site_and_leaves_the_owners_files(web, knowledge):
    web.list(same="Same.", changed="Old.", removed="Gone.", edited="Theirs.", edited_and_removed="Ours.")
    folder = copies.add(knowledge, web.url).folder
    (folder / "new.md").write_text("Mine.")
    for name in ("edited.md", "edited-and-removed.md"):
        (folder / name).write_text((folder / name).read_text() + "And mine.")
    (folder / "same.md").write_bytes((folder / "same.md").read_bytes().replace(b"\n", b"\r\n"))
    web.list(same="Same.", changed="New.", edited="Rewritten.", new="Added.")
    changes = copies.sync(folder).changes
    assert {name: text for name, (_, text, _) in read(folder).items()} == {
        "same.md": "Same.",
        "changed.md": "New.",
        "edited.md": "Theirs.\nAnd mine.",
        "edited-and-removed.md": "Ours.\nAnd mine.",
        "new.md": "Mine.",
        "new-2.md": "Added.",
    }
    assert (changes.added, changes.updated, changes.unchanged, changes.removed) == (1, 1, 1, 1)
    assert copies.add(knowledge, f"{web.url}/").folder == folder


@pytest.mark.parametrize(
    "broken",
    [
        {"/llms.txt": (500, {})},
        {"/llms.txt": (404, {})},
        {"/llms.txt": "# Acme"},
        {"/llms.txt": built("Sign in", "")},
        {"/a.md": (503, {}), "/b.md": (403, {})},
        {"/a.md": "Back soon.", "/b.md": "Back soon."},
    ],
)
def test_a_failed_sync_loses_nothing(web, knowledge, broken):
    web.list(a=REFUNDS, b=EXPORTS)
    folder = copies.add(knowledge, web.url).folder
    before = read(folder)
    web.pages |= broken
    with pytest.raises(DeskError):
        copies.sync(folder)
    assert read(folder) == before


@pytest.mark.parametrize("answer", [(500, {}), "", (302, {"Location": "/a.md"})])
def test_one_page_that_fails_keeps_its_copy(web, knowledge, answer):
    web.list(a=REFUNDS, b="Old.")
    folder = copies.add(knowledge, web.url).folder
    web.list(a=answer, b="New.")
    copies.sync(folder)
    assert {name: text for name, (_, text, _) in read(folder).items()} == {"a.md": REFUNDS, "b.md": "New."}


def test_any_address_makes_a_plain_name_inside_the_copy(web, knowledge):
    names = ["..%2F..%2Fdesk", ".hidden", "A", "a", "x" * 400, "internal/a%00b"]
    web.list(**{name: f"Text {number}." for number, name in enumerate(names)})
    found = read(copies.add(knowledge, web.url).folder)
    assert set(found) == {"desk.md", "hidden.md", "a.md", "a-2.md", "x" * 60 + ".md", "internal-pages/a-b.md"}


def test_too_many_pages_are_refused_before_any_is_fetched(web, knowledge):
    web.pages["/sitemap.xml"] = web.sitemap(*(f"/{number}" for number in range(5001)))
    with pytest.raises(DeskError, match="more than 5,000 pages"):
        copies.add(knowledge, f"{web.url}/sitemap.xml")
    assert (len(web.asked), knowledge.exists()) == (1, False)


@pytest.mark.parametrize("address", ["file:///help", "http://", "http://[", ""])
def test_what_is_no_web_address_is_refused(knowledge, address):
    with pytest.raises(DeskError, match="not a web address"):
        copies.add(knowledge, address)


def test_the_commands_say_what_changed_and_one_failure_does_not_stop_the_rest(desk, web, other_web):
    assert "It needs an llms.txt" in desk.cli("knowledge", "add", web.url).stderr
    web.list(refunds=REFUNDS)
    other_web.list(exports=EXPORTS)
    added = desk.cli("knowledge", "add", web.url)
    assert (added.stdout, added.stderr) == (f"knowledge/127-0-0-1, from {web.url} (llms.txt): 1 added.\n", "")
    copies.add(desk.home.path / "knowledge", other_web.url)
    web.pages.clear()
    other_web.list(exports="New.")
    synced = desk.cli("knowledge", "sync")
    assert synced.returncode == 1
    assert "1 updated" in synced.stdout
    assert "llms.txt answered 404" in synced.stderr
