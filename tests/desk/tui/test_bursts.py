"""Keys that arrive in one packet do what they would do if typed slowly, or are refused."""

import asyncio
import math
import random

import pytest
from textual import events

from desk.home import Home
from desk.tui import workbench
from desk.tui.app import Crash
from desk.tui.input_queue import EscapeAwareParser
from desk.tui.verbs.registry import VERBS
from tests.support.desk import SETTINGS, Desk
from tests.support.screen import NARROW, WIDE, operator, worked
from tickets.audit.replay import replay
from tickets.operations import review, triage
from tickets.store import edits

TICKETS = range(1, 9)
# Every verb's key, so that a new verb is tried too. $EDITOR needs a terminal, and q would end the run.
KEYS = [key for verb in VERBS.values() for key in verb.keys.split() if verb.id != "edit_outside"]
KEYS += ["j", "k", "J", "K", "!", "/", "?", "tab", "backspace", "down", "ctrl+p", *["enter", "escape"] * 5]
PHRASES = [["n", "h", "i", "enter"], ["w", "x", "y", "ctrl+s"], ["s", "2", "h", "enter"], ["y"], ["escape", "!"]]


def statuses(desk, count):
    return [desk.ticket(number).status for number in range(1, count + 1)]


def random_bursts(seed, count):
    chance = random.Random(seed)
    for _ in range(count):
        parts = [chance.choice(PHRASES) if chance.random() < 0.3 else [chance.choice(KEYS)] for _ in range(5)]
        yield [key for part in parts for key in part]


async def record_of(folder, size, bursts, *, slowly):
    """Returns all that the keys did to a new desk. The slow typist gives up on a burst at a refusal, having seen it."""
    home = Home(folder)
    home.create(SETTINGS + "undo_seconds = 600\n")
    with home.open() as store:
        desk = Desk(home, store)
        for number in TICKETS:
            escalation = {"reason": "novel", "detail": "Odd."} if number < 6 else None
            worked(desk, f"Question {number}.", {"text": f"Answer {number}."}, escalation)
        async with operator(desk, size=size) as sam:
            refusals, refuse = [], sam.workbench.refuse
            sam.workbench.refuse = lambda reason: (refusals.append(reason), refuse(reason))
            for burst in bursts:
                before = len(refusals)
                for packet in [[key] for key in burst] if slowly else [burst]:
                    if len(refusals) == before:
                        await sam.burst(*packet)
            ended_on = sam.ticket_id, type(sam.app.screen)
        return {
            "ended on": ended_on,
            "refusals": len(refusals),
            "journal": sorted((entry.seq, n, entry.actor, entry.kind) for n in TICKETS for entry in replay(store, n)),
            "messages": [message.text for n in TICKETS for message in store.messages.conversation(n)],
            "drafts": [desk.draft(n) and desk.draft(n).text for n in TICKETS],
            "unsaved": [edits.get(store, n, "sam") for n in TICKETS],
        }


@pytest.mark.parametrize(("seed", "size"), [(1, WIDE), (2, NARROW)])
async def test_random_bursts_leave_the_journal_of_slow_typing(tmp_path, monkeypatch, seed, size):
    monkeypatch.setattr(workbench, "READING_SECONDS", -math.inf)
    bursts = [["n", "a", "enter"], *random_bursts(seed, 6)]
    fast = await record_of(tmp_path / "fast", size, bursts, slowly=False)
    assert fast == await record_of(tmp_path / "slow", size, bursts, slowly=True)
    assert "a" in fast["messages"]


async def test_words_typed_ahead_land_in_the_reply_and_the_note(desk):
    desk.configure("undo_seconds = 600")
    desk.drafted(), desk.drafted(), desk.drafted()
    async with operator(desk) as sam:
        await sam.burst(*"ynxy", "enter", "p", "enter", "enter", *"wSorry, my next fix")
        assert "Sorry, my next fix" in sam.screen
    assert statuses(desk, 3) == ["sending", "review", "review"]
    assert desk.store.messages.conversation(2)[-1].text == "xy"
    assert desk.ticket(2).priority.name == "URGENT"


async def test_keys_wait_for_a_slow_verb(desk):
    desk.drafted(), desk.drafted(), desk.drafted()
    async with operator(desk) as sam:
        with desk.store.transaction():
            typing = asyncio.create_task(sam.burst("x", "j", "x"))
            await asyncio.sleep(0.3)
        await typing
    assert statuses(desk, 3) == ["resolved", "review", "resolved"]


async def test_what_follows_a_refused_key_is_dropped(desk):
    desk.configure("undo_seconds = 600")
    desk.drafted(), desk.drafted(), desk.drafted()
    async with operator(desk) as sam:
        await sam.burst("y", "y", "x")
        assert "Ignored 1 key typed after it" in sam.screen
        review.approve(desk.store, 2, "kim")
        await sam.sees("→ sending")
        await sam.burst(*"wjxjx")
    assert statuses(desk, 3) == ["sending", "sending", "review"]


@pytest.mark.parametrize("packet", ["\x1b\r", "\x1bx\r", "\x1b\r\x1b[A"])
async def test_esc_in_one_packet_with_the_next_key_confirms_nothing(desk, packet):
    desk.drafted()
    async with operator(desk) as sam:
        await sam.press("p")
        parser = EscapeAwareParser()
        for key in [*parser.feed(packet), *parser.feed("")]:
            sam.app.post_message(key)
        await sam.settle()
        await sam.press("escape")
    assert desk.events(1, "prioritised") == []
    assert desk.ticket().status == "review"


async def test_a_paste_keeps_its_place_among_the_keys(desk):
    desk.drafted()
    async with operator(desk) as sam:
        for event in (events.Key("n", "n"), events.Paste("pasted"), events.Key("enter", "\r")):
            sam.app.post_message(event)
        await sam.settle()
    assert desk.store.messages.conversation(1)[-1].text == "pasted"


async def test_a_crash_prints_where_it_happened_and_no_customers_text(desk, monkeypatch, capsys):
    def broken(store, ticket_id, actor):
        mail = store.messages.conversation(ticket_id)[0].text
        raise ValueError(mail)

    monkeypatch.setattr(triage, "close", broken)
    desk.drafted("My diagnosis is private.", subject="Diagnosis")
    with pytest.raises(Crash):
        async with operator(desk) as sam:
            sam.app.post_message(events.Key("x", "x"))
            await sam.app._exception_event.wait()
    printed = "".join(capsys.readouterr())
    assert "ValueError" in printed
    assert "in broken" in printed
    assert "diagnosis" not in printed.lower()
