"""Verbs on the desk as a whole."""

from agents.engines import outage
from desk.stats.article_start import article_start
from desk.tui.text import style
from desk.tui.verbs.answering import write_article
from desk.tui.verbs.registry import Group, on_desk
from desk.tui.verbs.ui import UI
from tickets.operations import pausing
from tickets.util.text import count


@on_desk("S", "overview", Group.DESK)
async def overview(ui: UI) -> None:
    """Volume, backlog, escalations, cost, topics, open questions"""
    from desk.stats.overview import overview as figures
    from desk.tui.screens.overview import OverviewScreen

    chosen = await ui.ask(OverviewScreen(await ui.session.read(figures, ui.session.config)))
    if chosen and chosen.article_on:
        start = await ui.session.read(article_start, chosen.article_on, chosen.tickets)
        await write_article(ui, start.title, start.body, start.tickets)
    elif chosen and len(chosen.tickets) == 1:
        ui.go_to(chosen.tickets[0])
    elif chosen:
        ui.search_for(f"tickets:{','.join(map(str, chosen.tickets))}")


@on_desk("P", "pause", Group.DESK)
async def pause(ui: UI) -> None:
    """Pause all that happens without a person, or resume"""
    session = ui.session
    if pausing.paused_by(session.store):
        await session.write(pausing.resume, session.operator)
        ui.tell("Resumed.")
    else:
        await session.write(pausing.pause, session.operator)


@on_desk("ctrl+r", "retry held", Group.DESK)
async def retry(ui: UI) -> None:
    """Retry the tickets that a model outage held"""
    retried = await ui.session.write(outage.retry_held, ui.session.operator)
    ui.tell(f"Retrying {count(len(retried), 'ticket')}." if retried else "No ticket is held.")


@on_desk("", "sent alone", Group.DESK)
async def alone(ui: UI) -> None:
    """List what the desk sent without a person"""
    ui.search_for("is:alone")


@on_desk("", "theme", Group.DESK, while_writing=True)
async def theme(ui: UI) -> None:
    """Switch between the light and the dark theme"""
    ui.app.theme = style.THEMES["light" if ui.app.current_theme.dark else "dark"].name
