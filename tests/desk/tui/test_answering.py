"""Suggestions, the search for an answer, and saving a reply as an article, by their keys."""

import asyncio

import pytest
from textual.app import App

from agents.suggestions.offers import Suggestion
from desk.tui.screens.knowledge import FindAnswer
from tests.support.screen import NARROW, WIDE, operator

ARTICLES = {
    "invoices.md": "# Download an invoice\n\nInvoices are under Billing.\n\n## VAT number\n\nAdd it under Company.",
    "export.md": "# Export clients\n\nChoose Clients, then Export.",
    "internal/refunds.md": "# Goodwill refunds\n\nWe quietly refund anything under fifty.",
}


@pytest.fixture
async def waiting(desk):
    desk.configure("[knowledge]\nsearch_model = false\nconfident = 1.0\n")
    for name, text in ARTICLES.items():
        desk.write(f"knowledge/{name}", text)
    desk.mail("Where can I download my invoice INV-20391?", subject="Invoice for Ana Silva")
    await desk.run()
    return desk


@pytest.mark.parametrize("size", [WIDE, NARROW])
async def test_a_digit_makes_a_suggestion_the_draft(waiting, size):
    async with operator(waiting, size=size) as sam:
        await sam.press("6")
        assert waiting.draft() is None
        await sam.press("1")
        await sam.sees("Invoices are under Billing.")
    assert (waiting.draft().sources, waiting.draft().author) == (["invoices.md"], "sam")


async def test_search_takes_any_section_as_the_draft_or_into_the_editor(waiting):
    async with operator(waiting) as sam:
        await sam.burst("f", *"vat number", "enter")
        assert "Add it under Company." in waiting.draft().text
        await sam.burst("e", "ctrl+f", *"export", "enter", "ctrl+s")
        assert "Choose Clients, then Export." in waiting.draft().text
        await sam.burst("f", *"goodwill")
        await sam.sees("We quietly refund")
        await sam.press("enter", "enter")
        await sam.sees("is internal")
    assert "quietly" not in waiting.draft().text


async def test_a_reply_is_read_without_the_customers_details_before_it_is_saved(waiting):
    async with operator(waiting) as sam:
        await sam.burst("w", *"Ana, invoice INV-20391 is in your portal.", "ctrl+s", "A")
        await sam.sees("Invoice for [name]")
        assert not (waiting.home.path / "knowledge/saved").exists()
        await sam.press("ctrl+s")
    (saved,) = (waiting.home.path / "knowledge/saved").iterdir()
    assert saved.read_text().endswith("\n\nInvoice [id] is in your portal.\n")


async def test_enter_before_the_search_has_ended_takes_its_result():
    is_allowed, taken = asyncio.Event(), []

    async def search(words):
        await is_allowed.wait()
        return [Suggestion("ticket:2", words, "Found.")]

    async with App().run_test() as pilot:
        await pilot.app.push_screen(FindAnswer(search, [Suggestion("ticket:1", "", "Stale.")], "take"), taken.append)
        await pilot.press("v", "enter")
        assert taken == []
        is_allowed.set()
        await pilot.app.workers.wait_for_complete()
        await pilot.pause()
    assert [each.text for each in taken] == ["Found."]
