"""Saving a search as a queue, and moving tickets between inboxes."""

from desk.tui.screens.dialogs import Choose, Confirm, Prompt
from desk.tui.text import style
from desk.tui.verbs.registry import Group, on_desk, on_marked
from desk.tui.verbs.sorting import change_each, name_of
from desk.tui.verbs.ui import UI
from desk.views import queues, saved_queues
from tickets.models import Ticket
from tickets.operations import filing
from tickets.store import Store
from tickets.util.errors import Refused


@on_desk("", "save as queue", Group.DESK)
async def save_queue(ui: UI) -> None:
    """Save the search in view as a queue, for everyone"""
    text = ui.tickets.search
    if not text:
        raise Refused("Search first; then save the search as a queue.")
    if name := await ui.ask(Prompt("Save as a queue called", style.line(text, style.DIM, 200))):
        queue = saved_queues.save(ui.session.home, name, text)
        ui.tickets.show_queue(queue)
        ui.tickets.inbox.focus()
        ui.tell(f"Saved the queue {queue.name}.")


@on_desk("", "delete queue", Group.DESK)
async def delete_queue(ui: UI) -> None:
    """Delete the saved queue in view; its tickets stay"""
    queue = ui.tickets.queue
    if queue.search is None or ui.tickets.search is not None:
        raise Refused("Go to a saved queue first; the desk's own queues cannot be deleted.")
    if await ui.ask(Confirm(f"Delete the queue {queue.name}", style.line(queue.search, style.DIM, 200), "delete")):
        saved_queues.delete(ui.session.home, queue.name)
        ui.tickets.show_queue(queues.REVIEW)
        ui.tell(f"Deleted the queue {queue.name}.")


@on_marked("", "move to inbox", Group.SORT)
async def move_to_inbox(ui: UI, tickets: list[Ticket]) -> None:
    """Move to another inbox, whose address replies then leave from"""
    settings = ui.session.config.desk
    names = list(settings.inboxes)
    options = [style.dotted(style.line(name), style.line(settings.inbox(name).address, style.DIM)) for name in names]
    index = await ui.ask(Choose("Move to the inbox", options))
    if index is None:
        return

    def move(store: Store, ticket_id: int, operator: str) -> None:
        filing.move(store, settings, ticket_id, operator, names[index])

    await change_each(ui, tickets, move)
    ui.tell(f"Moved {name_of(tickets)} to the inbox {names[index]}. A draft keeps its old signature.")
