"""The figures as the text that `desk stats` prints."""

from collections.abc import Iterator

from desk.stats import autonomy, tables
from desk.stats.figures import Operator, Overview, Share, Spend, Topics, Week, WorkerRecord
from desk.stats.wording import dollars, duration, percent, rest_of_topics, spark, verdict
from tickets.models import Reason
from tickets.util.text import count, one_line


def report(figures: Overview) -> str:
    sections = (
        [f"{figures.days[0].date} to {figures.days[-1].date}"],
        tables.aligned(list(_headlines(figures)), "<<"),
        _section("Escalations", tables.aligned([(why, f"{n:,}") for why, n in figures.escalations.items()], "<>")),
        _section("Drafts sent unedited", _workers(figures.workers)),
        _section("Tokens and cost", _spend(figures.spend)),
        _section("Tickets answered with an unedited draft", _weeks(figures.weeks)),
        _section("Operators", _operators(figures.operators)),
        _section("Tags", _shares("tag", figures.tags)),
        _section("Inboxes", _shares("inbox", figures.inboxes) if len(figures.inboxes) > 1 else []),
        _section("Topics", _topics(figures.topics)),
        _section("Questions that the help centre could not answer", _unanswered(figures)),
    )
    return "\n\n".join("\n".join(lines) for lines in sections if lines)


def _headlines(figures: Overview) -> Iterator[tuple[str, str]]:
    backlog, first, ends, revisions = figures.backlog, figures.first_reply, figures.resolution, figures.revisions
    yield "Opened", f"{spark([day.opened for day in figures.days])}  {figures.opened:,}"
    yield "Replies", f"{spark([day.replies for day in figures.days])}  {figures.replies:,}"
    now = f"{backlog.tickets:,} now, {backlog.overdue:,} overdue"
    yield "Backlog", f"{spark([day.backlog for day in figures.days])}  {now}"
    if first.answered:
        yield "First reply", f"median {duration(first.median_seconds)}, 90% within {duration(first.p90_seconds)}"
        on_time = f"{first.within_target:,} of {first.answered:,} within {duration(first.target_seconds)}"
        yield "", f"{on_time}; {first.still_waiting:,} still waiting"
    else:
        yield "First reply", f"none yet; {first.still_waiting:,} waiting"
    alone = f"{percent(ends.share_alone)}: {ends.alone:,} of {ends.closed:,} closed; {ends.reopened:,} had reopened"
    yield "Resolved alone", alone if ends.closed else "no ticket closed yet"
    if stopped := figures.escalations.get(Reason.SENSITIVE):
        yield "Sensitive", f"{stopped:,} stopped; people said that {figures.not_sensitive:,} of them were not"
    if figures.spam:
        yield "Spam", f"{figures.spam:,} parked, and left out of these figures"
    by_the_desk = f"{revisions.by_reviewer:,} by the reviewer, {revisions.by_checks:,} by checks"
    yield "Revisions", f"{by_the_desk}, {revisions.by_people:,} by people; {count(revisions.reroutes, 're-route')}"


def _workers(records: list[WorkerRecord]) -> list[str]:
    if not records:
        return []
    rows = [
        (r.worker, f"{r.unedited:,}/{r.judged:,}", percent(r.share), percent(r.lower_bound), r.autonomy, verdict(r))
        for r in records
    ]
    return [
        *tables.aligned([("worker", "unedited", "share", "at least", "dial", "record"), *rows], "<>>><<"),
        f"“At least” is the 95% lower bound; act_alone is supported from {percent(autonomy.BAR)}.",
        *(f"{r.worker} also sent {count(r.sent_alone, 'draft')} alone." for r in records if r.sent_alone),
    ]


def _spend(spend: Spend) -> list[str]:
    if not spend.by_model:
        return []
    rows = [
        (
            model,
            *(f"{n:,}" for n in (u.calls, u.input_tokens, u.cache_read_tokens + u.cache_write_tokens, u.output_tokens)),
            dollars(u.cost_micros),
        )
        for model, u in (*spend.by_model.items(), ("total", spend.total))
    ]
    return [
        *tables.aligned([("model", "calls", "input", "cache", "output", "cost"), *rows], "<>>>>>"),
        f"Cost per ticket: {dollars(spend.cost_micros_per_ticket)}, over {count(spend.tickets, 'ticket')}.",
    ]


def _weeks(weeks: list[Week]) -> list[str]:
    rows = [(f"from {week.start}", percent(week.share), f"{week.unedited:,} of {week.tickets:,}") for week in weeks]
    return tables.aligned(rows, "<>>") if any(week.tickets for week in weeks) else []


def _operators(operators: list[Operator]) -> list[str]:
    return tables.aligned(tables.operators(operators), "<>>>>") if operators else []


def _shares(kind: str, shares: list[Share]) -> list[str]:
    return tables.aligned(tables.shares(kind, shares), "<>>>>>") if shares else []


def _topics(topics: Topics) -> list[str]:
    if not topics.groups:
        return []
    rows = [
        (f"{topic.count:,}", spark(topic.days), f"{topic.trend:+,}", percent(topic.drafted / topic.count), topic.title)
        for topic in topics.groups
    ]
    return [
        *tables.aligned([("tickets", "by day", "trend", "drafted", "topic"), *rows], "><>><"),
        rest_of_topics(topics),
    ]


def _unanswered(figures: Overview) -> list[str]:
    rows = [(f"{len(q.tickets)}×", f"#{q.tickets[0]}", one_line(q.text, 100)) for q in figures.unanswered]
    return tables.aligned(rows, ">><")


def _section(title: str, lines: list[str]) -> list[str]:
    return [title, *(f"  {line}" for line in lines)] if lines else []
