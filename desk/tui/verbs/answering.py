"""Answering from the help centre and from past replies, and adding to the help centre."""

from agents.suggestions import offers, picking, saving
from agents.suggestions.offers import OF_EACH_KIND, Suggestion
from agents.suggestions.past_reply import Reusable
from desk.tui.screens.dialogs import Choose, Confirm
from desk.tui.screens.knowledge import FindAnswer, NewArticle, WriteArticle
from desk.tui.text import style, suggestions
from desk.tui.verbs.registry import Group, InFooter, on_ticket
from desk.tui.verbs.ui import UI
from desk.tui.verbs.writing import insert_text
from desk.views.ticket import TicketDetails
from tickets import actors
from tickets.models import Ticket
from tickets.util.errors import Refused


def _register_pick(number: int) -> None:
    async def pick(ui: UI, details: TicketDetails) -> None:
        if number > len(details.suggestions):
            raise Refused(f"There is no suggestion {number}; {ui.keys['find_answer']} searches for an answer.")
        await _make_draft(ui, details, details.suggestions[number - 1])

    pick.__name__, pick.__doc__ = f"pick_{number}", f"Make suggestion {number} the draft"
    on_ticket(str(number), f"suggestion {number}", Group.WRITE)(pick)


for _number in range(1, 2 * OF_EACH_KIND + 1):
    _register_pick(_number)


async def _make_draft(ui: UI, details: TicketDetails, chosen: Suggestion) -> None:
    session, ticket, draft = ui.session, details.ticket, details.draft
    is_own_words = draft is not None and actors.is_person(draft.author) and not _is_a_pick(details)
    if draft and (draft.actions or is_own_words):
        lost = "its action" if draft.actions else "what was written in it"
        question = style.text(f"This replaces draft {draft.version}, and {lost} goes with it.")
        if not await ui.ask(Confirm("Replace the draft", question, "replace it")):
            return
    await session.write(picking.pick, session.config, ticket.id, session.operator, chosen, ticket.last_message_id)
    ui.reveal_ticket()
    ui.tell(f"Drafted from “{chosen.title}”. {ui.keys['approve']} approves it, {ui.keys['edit']} edits it.")


def _is_a_pick(details: TicketDetails) -> bool:
    """Returns whether the draft is a suggestion as it stands, which one key would bring back."""
    paragraphs = details.draft.text.split("\n\n")[1:-1] if details.draft else []
    body = "\n\n".join(paragraphs)
    return any(body in (each.text, picking.quotable(each)) for each in details.suggestions)


def _insert(ui: UI, details: TicketDetails, chosen: Suggestion) -> None:
    insert_text(ui, details, picking.quotable(chosen))
    if chosen.placeholders:
        ui.tell(f"It was written to another customer: fill in or remove {', '.join(chosen.placeholders)}.")
    elif chosen.kind == "reply":
        ui.tell("It was written to another customer: check that it all fits.")


@on_ticket(
    "f ctrl+f",
    "find answer",
    Group.WRITE,
    footer=InFooter(38, lambda details: details.is_with_a_person),
    while_writing=True,
)
async def find_answer(ui: UI, details: TicketDetails) -> None:
    """Search the help centre and past replies, and take any section"""
    session = ui.session

    async def search(words: str) -> list[Suggestion]:
        return await session.read(lambda store: session.look_up.search(store, words, details.ticket))

    makes_draft = ui.editor.writing is None and details.unsaved is None and details.is_with_a_person
    chosen = await ui.ask(FindAnswer(search, details.suggestions, "make it the draft" if makes_draft else "insert"))
    if chosen and makes_draft:
        await _make_draft(ui, details, chosen)
    elif chosen:
        _insert(ui, details, chosen)


@on_ticket("I", "insert passage", Group.WRITE, while_writing=True)
async def insert(ui: UI, details: TicketDetails) -> None:
    """Insert a suggestion into your reply"""
    offered = details.suggestions or [offers.of_passage(passage) for passage in details.nearest_passages]
    if not offered:
        raise Refused("The help centre had no passage near this ticket.")
    options = [style.dotted(suggestions.heading(each), style.line(each.text, style.DIM)) for each in offered]
    index = await ui.ask(Choose("Insert a passage", options)) if len(offered) > 1 else 0
    if index is not None:
        _insert(ui, details, offered[index])


@on_ticket("A", "save as article", Group.WRITE)
async def save_as_article(ui: UI, details: TicketDetails) -> None:
    """Save this ticket's reply as an article, without the customer's details"""
    reply = await ui.session.read(saving.proposed_text, details.ticket)
    title = await ui.session.read(saving.proposed_title, details.ticket)
    await write_article(ui, title, reply, [details.ticket])


async def write_article(ui: UI, title: str, start: Reusable, answered: list[Ticket]) -> None:
    """Lets the operator read and finish an article, and saves it as the answer to these tickets."""
    advice = "Other customers will get this text. Take out whatever was meant for one of them alone."
    if start.placeholders:
        advice += f" Their details stand as {', '.join(start.placeholders)}: reword those parts."
    article = await ui.ask(WriteArticle(NewArticle(title, start.text), style.text(advice, style.DIM)))
    if article:
        session = ui.session
        within = session.config.desk.inbox(answered[0].inbox).knowledge if answered else []
        source = await session.write(saving.save, session.home.path, article.title, article.text, answered, within)
        ui.tell(f"Saved as knowledge/{source}. The next such mail gets it.")
