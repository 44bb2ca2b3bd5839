import json
import re
import stat
from html.parser import HTMLParser
from pathlib import Path

import pytest

from tests.support import audit
from tests.support.messages_api import MessagesApi
from tickets.audit import case_file
from tickets.audit.erase import erase
from tickets.audit.narrate import narrate
from tickets.events import Content, Event
from tickets.operations import triage
from tickets.util.errors import DeskError

ARTICLE = "# Refunds for a double charge\n\nIf you were charged twice, we refund the second payment within {} days.\n"


def told(desk, ticket_id=1):
    return {step.title: step for step in narrate(desk.events(ticket_id))}


async def test_replay_shows_what_was_known_then_and_calls_nothing(desk, monkeypatch):
    desk.write("knowledge/refunds.md", ARTICLE.format("five"))
    with MessagesApi() as api:
        api.attach(desk, monkeypatch)
        desk.mail("I was charged twice, please refund the second payment.")
        await desk.run()
        sent = [call.body for call in api.calls]
        before = desk.json("replay", 1)
        desk.write("knowledge/refunds.md", ARTICLE.format("ninety"))
        desk.configure(api.settings() + "[supervisor]\nmax_rounds = 2\n")
        assert desk.json("replay", 1) == before
        assert len(api.calls) == len(sent) > 0
    assert "within five days" in json.dumps([event for event in before if event["kind"] == "looked_up"])
    shown = [json.loads(step.sections["Request"]) for step in narrate(desk.events(kind="model_called"))]
    assert all(request in sent for request in shown)
    assert len(shown) == len(sent)


def test_the_edit_the_approval_the_refund_and_the_mail_as_sent(desk):
    audit.refunded(desk)
    steps = told(desk)
    assert steps["Draft 2"].diff == [" Hello,", "-We have refunded 49.00 USD.", "+Sorry! We have refunded 49.00 USD."]
    assert steps["Draft 2"].sections["Actions"] == f"• {audit.REFUND.effect}"
    assert steps["Approved draft 2"].entry.actor == "sam"
    assert steps["Action 1 is done"].sections == {"Result": "Refunded in the dashboard."}
    assert steps["We replied"].sections["As sent"].encode() == desk.outbox()[0].read_bytes()
    assert "+Sorry! We have" in desk.cli("replay", 1).stdout


def test_a_survivor_shows_the_tickets_merged_into_it(desk):
    for subject in ("One", "Two", "Three"):
        desk.mail(f"Mail {subject}", subject=subject)
    triage.merge(desk.store, 3, 2, "sam")
    triage.merge(desk.store, 2, 1, "sam")
    assert told(desk)["#3: The customer wrote"].sections["Text"] == "Mail Three"


def test_an_event_of_an_unknown_kind_is_shown_as_it_is(desk):
    class Rated(Event):
        def __init__(self):
            self.stars, self.comment = 5, Content.of("Quick!")

    desk.mail("Hello")
    with desk.store.transaction():
        desk.store.journal.append(1, "desk:intake", Rated())
    assert told(desk)["Rated"].sections == {"stars": "5", "comment": '"Quick!"'}


@pytest.mark.parametrize(
    "change",
    [
        "UPDATE events SET body = replace(body, 'intake', 'other')",
        "UPDATE content SET data = x'7b7d' WHERE id = 1",
        "DELETE FROM content WHERE id = 1",
    ],
)
def test_altered_history_is_not_passed_off_as_true(desk, change):
    desk.mail("Hello")
    desk.store.db.execute(change)
    with pytest.raises(DeskError, match="Event 1 is not as it was written"):
        desk.events()


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.links, self.text = set(), [], ""
        self.feed(path.read_text())

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.links += [value for name, value in attributes if name in ("href", "src") or name.startswith("on")]

    def handle_data(self, data):
        self.text += data


def test_the_case_file_answers_who_approved_what(desk, tmp_path):
    audit.refunded(desk, files={"receipt.pdf": b"%PDF"})
    done = desk.cli("audit", "export", 1, "--into", tmp_path)
    page, data = map(Path, done.stdout.split())
    summary = Page(page).text.partition("Every step")[0]
    assert all(fact in summary for fact in ("sam (a person)", "Draft 2", "refund of 49.00 USD: done", "not mailed"))
    assert "data:application/octet-stream;base64,JVBERg==" in Page(page).links
    assert json.loads(data.read_text())["events"] == desk.json("replay", 1)
    assert {stat.S_IMODE(path.stat().st_mode) for path in (page, data)} == {0o600}


def test_a_customers_markup_stays_text_and_the_page_needs_nothing_else(desk, tmp_path):
    markup = '</div><script>alert(1)</script><img src="x" onerror="alert(1)">{{ 7 * 7 }}'
    audit.refunded(desk, f"{markup}\x1b[2J\u202e", subject=markup, files={'" onclick="x.html': markup.encode()})
    page = Page(case_file.write(desk.store, 1, tmp_path)[0])
    assert page.tags.isdisjoint({"script", "img", "link", "iframe"})
    assert all(link.startswith(("#event-", "data:application/octet-stream;")) for link in page.links)
    assert f"{markup}\ufffd[2J\ufffd" in page.text


def test_an_erased_case_keeps_its_decisions(desk, tmp_path):
    audit.refunded(desk)
    erase(desk.store, desk.home.outbox, "ana@example.org", "kim")
    page, data = case_file.write(desk.store, 1, tmp_path)
    assert "refund of 49.00 USD: done" in Page(page).text
    assert json.loads(data.read_text())["proof"]["content"] == {}


def test_the_manuals_check_accepts_a_case_file_and_rejects_an_altered_one(desk, tmp_path, monkeypatch):
    manual = (Path(__file__).parents[3] / "docs/reference/audit.md").read_text()
    (check,) = re.findall(r"```python\n(.*?)```", manual, re.S)
    audit.refunded(desk)
    monkeypatch.chdir(tmp_path)
    data = case_file.write(desk.store, 1, tmp_path)[1]
    exec(check, {})
    case = json.loads(data.read_text())
    case["proof"]["content"]["1"]["base64"] = "e30="
    data.write_text(json.dumps(case))
    with pytest.raises(AssertionError):
        exec(check, {})
