"""Works the figures out from the record."""

from collections import Counter, defaultdict
from collections.abc import Collection
from datetime import date, datetime, time, timedelta, tzinfo
from math import ceil
from statistics import median

from agents.settings.supervisor import WorkerSettings
from desk.config import Config
from desk.stats import autonomy, breakdowns, topics
from desk.stats.figures import (
    Backlog,
    Day,
    FirstReply,
    Overview,
    Resolution,
    Revisions,
    Spend,
    WorkerRecord,
)
from tickets.store import Store, stats
from tickets.store.stats import BACKLOG, Fate, Span, TicketFacts, Usage
from tickets.util import clock
from tickets.util.hours import BusinessHours


def overview(store: Store, config: Config, days: int = 30) -> Overview:
    """The last `days` calendar days in the desk's time zone, today included.

    It takes time in proportion to the work done in those days, so a screen calls it in a thread.
    """
    now = clock.now()
    hours = config.desk.business_hours
    zone = hours.zone
    dates = [now.astimezone(zone).date() - timedelta(days=ago) for ago in reversed(range(days))]
    with store.snapshot():
        window = _span(store, dates[0], dates[-1], zone)
        tickets = [_in_business_hours(ticket, hours) for ticket in window.tickets()]
        by_day = _by_day(tickets, dates, zone)
        counts = store.tickets.counts()
        waiting = {status: counts[status] for status in BACKLOG}
        backlog = Backlog(sum(waiting.values()), stats.overdue(store, now), waiting)
        spans = {day: _span(store, day, day, zone) for day in dates}
        usage = {day: span.usage() for day, span in spans.items()}
        daily = _daily(spans, usage, backlog.tickets)
        revisions = window.revisions()
        return Overview(
            days=daily,
            opened=sum(day.opened for day in daily),
            replies=sum(day.replies for day in daily),
            backlog=backlog,
            first_reply=_first_reply(tickets, config.desk.first_reply_hours * 3600),
            escalations=dict(window.escalations().most_common()),
            not_sensitive=window.not_sensitive(),
            spam=window.spam(),
            workers=_workers(window, config),
            resolution=_resolution(window),
            revisions=Revisions(
                by_reviewer=revisions["reviewed"],
                by_checks=revisions["checked"],
                by_people=revisions["revision_requested"],
                reroutes=revisions["rerouted"],
            ),
            spend=_spend(usage.values(), window.tickets_with_model_calls()),
            unanswered=topics.unanswered(store, window),
            topics=topics.topics(store, window, by_day),
            operators=breakdowns.operators(window, tickets),
            tags=breakdowns.by_tag(tickets),
            inboxes=breakdowns.by_inbox(tickets),
            weeks=breakdowns.weeks(by_day),
        )


def _in_business_hours(ticket: TicketFacts, hours: BusinessHours) -> TicketFacts:
    """Returns the facts with the wait for a first reply counted in working time only."""
    if ticket.first_reply_seconds is None or hours.is_always_open:
        return ticket
    opened = clock.from_epoch(ticket.created_at)
    waited = hours.between(opened, opened + timedelta(seconds=ticket.first_reply_seconds))
    return ticket._replace(first_reply_seconds=waited.total_seconds())


def _span(store: Store, first: date, last: date, zone: tzinfo | None) -> Span:
    start, end = (datetime.combine(day, time(), zone).astimezone() for day in (first, last + timedelta(days=1)))
    return Span(store, start, end)


def _by_day(tickets: list[TicketFacts], dates: list[date], zone: tzinfo | None) -> dict[date, list[TicketFacts]]:
    days: dict[date, list[TicketFacts]] = {day: [] for day in dates}
    for ticket in tickets:
        days[datetime.fromtimestamp(ticket.created_at, zone).date()].append(ticket)
    return days


def _daily(spans: dict[date, Span], usage: dict[date, dict[str, Usage]], backlog: int) -> list[Day]:
    """Only today's backlog is known outright; each earlier one follows from how the day after moved it."""
    days = []
    for day, span in reversed(spans.items()):
        days.append(Day(day, span.opened(), span.replies(), backlog, _total(usage[day].values()).cost_micros))
        backlog -= span.backlog_change()
    return days[::-1]


def _first_reply(tickets: list[TicketFacts], target: float) -> FirstReply:
    waits = sorted(ticket.first_reply_seconds for ticket in tickets if ticket.first_reply_seconds is not None)
    return FirstReply(
        answered=len(waits),
        within_target=sum(seconds <= target for seconds in waits),
        still_waiting=sum(ticket.first_reply_seconds is None and ticket.status in BACKLOG for ticket in tickets),
        target_seconds=target,
        median_seconds=round(median(waits)) if waits else None,
        p90_seconds=round(waits[ceil(0.9 * len(waits)) - 1]) if waits else None,
    )


def _workers(window: Span, config: Config) -> list[WorkerRecord]:
    """A draft counts for every worker behind it: an edit does not say whose part was wrong."""
    fates: dict[str, Counter[Fate]] = defaultdict(Counter)
    for workers, fate, drafts in window.fates():
        for worker in workers:
            fates[worker][fate] += drafts
    return [_record(worker, fates[worker], config.workers.get(worker, WorkerSettings())) for worker in sorted(fates)]


def _record(worker: str, fates: Counter[Fate], settings: WorkerSettings) -> WorkerRecord:
    unedited = fates[Fate.UNEDITED]
    judged = unedited + fates[Fate.EDITED] + fates[Fate.REJECTED]
    bound = autonomy.lower_bound(unedited, judged)
    return WorkerRecord(
        worker=worker,
        autonomy=settings.autonomy,
        judged=judged,
        unedited=unedited,
        edited=fates[Fate.EDITED],
        rejected=fates[Fate.REJECTED],
        sent_alone=fates[Fate.ALONE],
        share=unedited / judged if judged else None,
        lower_bound=bound,
        supports_act_alone=bound >= autonomy.BAR,
        still_needed=autonomy.still_needed(unedited, judged),
    )


def _resolution(window: Span) -> Resolution:
    how = window.resolutions()
    closed = how.total()
    return Resolution(closed, how["alone"], how["reopened"], how["alone"] / closed if closed else None)


def _spend(days: Collection[dict[str, Usage]], tickets: int) -> Spend:
    models = sorted({model for day in days for model in day})
    by_model = {model: _total([day[model] for day in days if model in day]) for model in models}
    total = _total(by_model.values())
    each = round(total.cost_micros / tickets) if tickets and total.cost_micros is not None else None
    return Spend(total, by_model, tickets, each)


def _total(parts: Collection[Usage]) -> Usage:
    costs = [part.cost_micros for part in parts if part.cost_micros is not None]
    return Usage(
        calls=sum(part.calls for part in parts),
        input_tokens=sum(part.input_tokens for part in parts),
        output_tokens=sum(part.output_tokens for part in parts),
        cache_read_tokens=sum(part.cache_read_tokens for part in parts),
        cache_write_tokens=sum(part.cache_write_tokens for part in parts),
        cost_micros=sum(costs) if len(costs) == len(parts) else None,
    )
