"""Makes a ticket's draft from an article or a past reply that an operator chose."""

import os
from pathlib import Path, PurePosixPath

from agents.case import letter
from agents.checks import reply as reply_checks
from agents.settings import AgentsConfig
from agents.suggestions import offers, past_reply
from agents.suggestions.offers import Suggestion
from agents.tools.help_centre import quoting
from tickets.mail.conversation import open_request
from tickets.models import About, Draft, Evidence, Item, Message, Ticket
from tickets.operations import review
from tickets.store import Store
from tickets.util.errors import DeskError, Refused
from tickets.util.text import count, decode, one_line


def resolve(store: Store, home: Path, config: AgentsConfig, ticket: Ticket, source: str) -> Suggestion:
    """Returns what `source` names: a suggestion's number, `ticket:ID`, or an article's path under knowledge/."""
    offered = offers.of_ticket(store, ticket)
    if source.isdecimal():
        if not 1 <= int(source) <= len(offered):
            raise Refused(f"Ticket {ticket.id} has {count(len(offered), 'suggestion')}, so there is no {source}.")
        source = offered[int(source) - 1].source
    kind, _, number = source.partition(":")
    if kind != "ticket" or not number.isdecimal():
        return offers.of_passage(_best_passage(store, home / "knowledge", config, ticket, source, offered))
    if suggested := next((each for each in offered if each.source == source), None):
        return suggested
    reply = past_reply.last_of(store, store.tickets.survivor(int(number)))
    if reply is None:
        raise Refused(f"Ticket {number} has no reply of ours that can be used again.")
    return offers.of_reply(store, ticket, reply)


def _best_passage(
    store: Store, folder: Path, config: AgentsConfig, ticket: Ticket, source: str, offered: list[Suggestion]
) -> Evidence:
    """Reads the file itself, so that it needs no index and never quotes what the article no longer says."""
    from agents.language.embeddings import embedder_if_here
    from agents.tools.help_centre.articles import SUFFIXES, read_article
    from agents.tools.help_centre.index import indexed
    from agents.tools.help_centre.search import Articles, question_in

    path = PurePosixPath(source)
    if path.parts[:1] == (folder.name,) and not os.path.isfile(folder / path):  # noqa: PTH113
        path = path.relative_to(folder.name)
    is_read = not path.is_absolute() and not any(part.startswith(".") for part in path.parts)
    # Not `Path.is_file`, which raises for a name that is too long.
    if not is_read or path.suffix.lower() not in SUFFIXES or not os.path.isfile(folder / path):  # noqa: PTH113
        raise DeskError(f"There is no article {source} in {folder}; `desk knowledge search` lists the paths.")
    source = str(path)
    article = read_article(source, decode((folder / path).read_bytes()), folder)
    if article.left_out:
        raise Refused(f"{source} is no source, as {article.left_out}.")
    if article.internal or len(article.passages) == 1:
        return quoting.quote(source, article, [0], config.reply.article_url)
    whole = "\n".join(f"{passage.heading}\n{passage.text}" for passage in article.passages)
    for suggestion in offered:
        if suggestion.passage and suggestion.source == source and _still_says(whole, suggestion.text):
            return suggestion.passage
    embed = embedder_if_here(config.knowledge)
    alone = Articles([indexed(source, article, embed)], embed, config.reply.article_url)
    question = question_in(open_request(store.messages.conversation(ticket.id)))
    answers = (alone.answer(match) for match in alone.matches(question, ()))
    return next(filter(None, answers), None) or quoting.quote(source, article, [0], config.reply.article_url)


def _still_says(article: str, quoted: str) -> bool:
    return all(line.removesuffix(":") in article for line in quoted.splitlines())


def quotable(suggestion: Suggestion) -> str:
    """Returns the suggestion's text with its link, or refuses if no customer may read it."""
    if suggestion.passage is None:
        return suggestion.text
    if suggestion.is_internal:
        raise Refused(f"{suggestion.source} is internal, so it is never quoted to a customer.")
    return "\n\n".join([suggestion.text, *letter.links([suggestion.passage])])


def pick(
    store: Store, config: AgentsConfig, ticket_id: int, actor: str, chosen: Suggestion, seen_message: int
) -> Ticket:
    """Saves the suggestion, as a letter, as the ticket's next draft."""
    with store.transaction():
        ticket = store.tickets.get(ticket_id)
        conversation = store.messages.conversation(ticket_id)
        evidence = [chosen.passage.model_copy(update={"confident": True})] if chosen.passage else []
        answer = Item(
            summary=one_line(ticket.subject or open_request(conversation), 120),
            quote=open_request(conversation),
            worker=next(iter(ticket.workers), actor),
            answered=True,
            note="" if chosen.passage else f"From the reply on {chosen.source.replace(':', ' ')}.",
            evidence=[each.id for each in evidence],
        )
        draft = Draft(
            text=letter.letter(config, ticket, [quotable(chosen)]),
            sources=[each.source for each in evidence],
            checklist=[answer],
            evidence=evidence,
        )
        warnings = _what_is_left_behind(store, ticket)
        warnings += quoting.warnings(chosen.passage) if chosen.passage else _details_to_check(chosen, conversation)
        return review.replace_draft(store, ticket_id, actor, draft.warned(About.TEXT, *warnings), seen_message)


def _what_is_left_behind(store: Store, ticket: Ticket) -> list[str]:
    earlier = store.drafts.current(ticket)
    warnings = [f"Dropped with the earlier draft: {action.effect}" for action in earlier.actions] if earlier else []
    casework = earlier or store.tickets.escalation(ticket)
    if casework and len(casework.checklist) > 1:
        warnings.append(f"The mail asks {len(casework.checklist)} things: check that this covers them all.")
    return warnings


def _details_to_check(chosen: Suggestion, conversation: list[Message]) -> list[str]:
    warnings = [f"This was written to another customer, on {chosen.source.replace(':', ' ')}: check that it all fits."]
    if chosen.placeholders:
        warnings.append(f"Their details were taken out: fill in or remove {', '.join(chosen.placeholders)}.")
    return warnings + reply_checks.grounding(chosen.text, conversation, [])
