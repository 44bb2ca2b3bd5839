"""Search: what it finds, when it abstains, and the index behind it."""

import json
import os
import shutil
from pathlib import Path

import pytest

from agents.settings.knowledge import KnowledgeSettings
from agents.tools import Query
from agents.tools.help_centre.search import HelpCentre

BOOKINGS = Path(__file__).parents[3] / "support/bookings"
FORM = """# Printer shows error PX-12

## Symptom

The receipt printer blinks and shows error PX-12.

## Resolution

Hold the feed button for five seconds.

## Related articles

- Printer error codes
"""


@pytest.fixture
def home(tmp_path):
    shutil.copytree(BOOKINGS / "knowledge", tmp_path / "knowledge")
    return tmp_path


def opened(home, embed, report=lambda _: None, url=""):
    centre = HelpCentre(home, embed, KnowledgeSettings(), url, report)
    centre.refresh()
    return centre


def quoted(found):
    """The passage that would be drafted with no warning."""
    return next((each for each in found if each.confident and each.chance >= KnowledgeSettings().confident), None)


def with_printer_forms(home, text):
    """A form shows as one only when several articles follow it."""
    (home / "knowledge/printer.md").write_text(text)
    for thing in ("till", "scanner"):
        form = f"# The {thing} is dead\n\n## Symptom\n\nThe {thing} is dark.\n\n## Resolution\n\nPlug it in.\n"
        (home / f"knowledge/{thing}.md").write_text(form)


def counting(embed):
    def counted(text):
        counted.texts.append(text)
        return embed(text)

    counted.texts = []
    return counted


def score(centre):
    questions = [json.loads(line) for line in (BOOKINGS / "questions.jsonl").read_text().splitlines()]
    given = [(quoted(centre.search(f"{q['subject']}\n\n{q['body']}")), q["article"]) for q in questions]
    right = sum(passage.source == article for passage, article in given if passage)
    return right / sum(bool(passage) for passage, _ in given), right / sum(bool(article) for _, article in given)


def test_paraphrased_mail_finds_its_article_in_a_small_help_centre(home, embed):
    precision, coverage = score(opened(home, embed))
    assert precision >= 0.75
    assert coverage >= 0.6


def test_words_alone_answer_less_but_as_safely(home):
    precision, coverage = score(opened(home, None))
    assert precision >= 0.75
    assert coverage >= 0.25


def test_it_quotes_the_section_that_answers_and_links_to_the_article(home, embed):
    centre = opened(home, embed, url="https://help.example.com/{slug}")
    passage = quoted(centre.search("Hi,\n\nOur VAT number is missing from the March invoice.\n\nThanks,\nAna"))
    assert passage.title == "Invoices and receipts › Adding a VAT number or company address"
    assert passage.text.startswith("Adding a VAT number or company address:\nEnter them under Settings > Billing")
    assert passage.link == "https://help.example.com/invoices"


def test_it_quotes_the_remedy_with_the_symptom(home, embed):
    with_printer_forms(home, FORM)
    found = opened(home, embed).search("My receipt printer blinks and shows PX-12")
    assert "Hold the feed button for five seconds." in quoted(found).text


def test_an_excerpt_says_where_the_rest_is(home, embed):
    (home / "knowledge/gifts.md").write_text("# Gift cards\n\n" + "Sell gift cards under Shop. " * 160)
    passage = quoted(opened(home, embed).search("How do I sell gift cards?"))
    assert passage.link == "“Gift cards”, in our help centre"


def test_each_problem_of_an_article_has_its_own_remedy(home, embed):
    more = "## Symptom\n\nThe paper comes out blank.\n\n## Resolution\n\nTurn the roll over.\n"
    with_printer_forms(home, f"{FORM}\n{more}")
    passage = quoted(opened(home, embed).search("The printer's paper comes out blank"))
    assert "Turn the roll over." in passage.text and "feed button" not in passage.text


def test_when_nothing_fits_it_abstains_and_still_offers_the_nearest(home, embed):
    found = opened(home, embed).search("Is there a waiting list for classes that are full?")
    assert len(found) == 3
    assert quoted(found) is None


def test_a_near_copy_of_an_article_does_not_hide_the_answer(home, embed):
    question = "How do I export my clients to Excel?"
    assert quoted(opened(home, embed).search(question))
    shutil.copy(home / "knowledge/export.md", home / "knowledge/export-old.md")
    assert quoted(opened(home, embed).search(question)).source.startswith("export")


@pytest.mark.parametrize("by_meaning", [True, False])
def test_a_lone_article_answers_only_what_it_is_about(tmp_path, embed, by_meaning):
    (tmp_path / "knowledge").mkdir()
    shutil.copy(BOOKINGS / "knowledge/password.md", tmp_path / "knowledge")
    centre = opened(tmp_path, embed if by_meaning else None)
    assert quoted(centre.search("I forgot my password. How do I reset it?"))
    assert not quoted(centre.search("Why was I charged twice this month?"))


def test_an_empty_help_centre_finds_nothing_and_writes_nothing(tmp_path, embed):
    assert opened(tmp_path, embed).search("Where is my invoice?") == []
    assert not (tmp_path / "index.db").exists()


def test_a_rejected_passage_does_not_give_way_to_an_unrelated_one(home, embed):
    centre, question = opened(home, embed), "Is it cheaper to pay yearly with annual billing?"
    first = quoted(centre.search(question))
    again = centre.search(question, [first.id])
    assert first.id not in [passage.id for passage in again]
    assert quoted(again) is None


def test_an_operator_drops_the_whole_article_unless_they_name_a_part_of_it(home, embed):
    centre, question = opened(home, embed), "How do I cancel my subscription?"
    first = quoted(centre.search(question))

    def revised(hint):
        return centre.look_up(Query("", "billing", question, hint, [first.id]))

    assert first.source not in [passage.source for passage in revised("No, that is the wrong one.")]
    assert not quoted(revised("This is not about pausing the subscription."))
    assert quoted(revised("Offer to pause the subscription instead")).title.endswith("Pausing instead")


def test_articles_are_embedded_once_and_an_edit_costs_only_that_article(home, embed):
    opened(home, embed)
    counted = counting(embed)
    os.utime(home / "knowledge/plans.md", (1, 1))
    centre = opened(home, counted)
    assert counted.texts == []
    (home / "knowledge/export.md").write_text("# Gift cards\n\nSell gift cards under Shop.")
    (home / "knowledge/invoices.md").unlink()
    centre.refresh()
    assert counted.texts == ["Gift cards\nSell gift cards under Shop.", "Gift cards"]
    assert quoted(centre.search("Can I sell gift cards?")).text == "Sell gift cards under Shop."
    assert "invoices.md" not in [passage.source for passage in opened(home, embed).search("Where is my invoice?")]


def test_an_index_made_without_the_model_gains_its_vectors_later(home, embed):
    question = "How do I end my membership so that it doesn't renew?"
    assert not quoted(opened(home, None).search(question))
    assert quoted(opened(home, embed).search(question)).source == "cancelling.md"


def test_indexing_shows_progress_and_goes_on_where_it_was_stopped(tmp_path, embed, monkeypatch):
    monkeypatch.setattr("tickets.util.progress._SECONDS_BETWEEN_LINES", 0)
    (tmp_path / "knowledge").mkdir()
    for number in range(40):
        (tmp_path / f"knowledge/{number}.md").write_text(f"Part {number}.")

    def impatient(line):
        if line.endswith(" 40%"):
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        opened(tmp_path, embed, impatient)
    lines = []
    opened(tmp_path, embed, lines.append)
    assert lines == [f"Indexing 24 articles: {percent}%" for percent in (0, 67, 100)] + [""]


def test_a_damaged_index_is_made_again(home):
    opened(home, None)
    (home / "index.db").write_bytes(b"not a database" * 100)
    assert quoted(opened(home, None).search("I get error SYNC-401")).source == "calendar-sync.md"


def test_odd_files_are_read_or_named_and_never_stop_the_search(home):
    folder = home / "knowledge"
    (folder / "Shop").mkdir()
    (folder / "Shop/Café.MD").write_bytes("# Café vouchers\n\nCafé vouchers last a year.".encode("utf-16"))
    (folder / "Shop/loop").symlink_to(folder)
    (folder / ".trash").mkdir()
    (folder / ".trash/old.md").write_text("# Café vouchers\n\nCafé vouchers last a week.")
    (folder / "empty.md").touch()
    (folder / "broken.md").symlink_to(folder / "nowhere")
    lines = []
    found = opened(home, None, lines.append).search("How long do café vouchers last?")
    assert quoted(found).source == "Shop/Café.MD"
    assert "knowledge/broken.md: No such file" in lines[-1]


def test_an_edited_partial_reaches_the_articles_that_include_it(tmp_path):
    (tmp_path / "knowledge/_includes").mkdir(parents=True)
    partial = tmp_path / "knowledge/_includes/days.md"
    partial.write_text("Refunds take five days.")
    (tmp_path / "knowledge/refunds.md").write_text("# Refunds\n\n{% include days.md %}")
    centre = opened(tmp_path, None)
    partial.write_text("Refunds take nine days.")
    centre.refresh()
    assert centre.search("How long do refunds take?")[0].text == "Refunds take nine days."


def test_an_inbox_is_answered_from_its_own_folders(home):
    (home / "knowledge/shop").mkdir()
    (home / "knowledge/shop/invoices.md").write_text("# Shop invoices\n\nAn invoice is in each parcel.")
    found = opened(home, None).search("Where is my invoice?", within=["shop"])
    assert [each.source for each in found] == ["shop/invoices.md"]
