"""The local engine's asks: the router's topics, each given to the worker whose procedure it is."""

from collections.abc import Collection

from agents.case.case import Case
from agents.case.judgements import MissedAsk
from agents.routing.models import Topic
from agents.tools.procedures.procedure import Procedures
from tickets.util.text import one_line


def topics(procedures: Procedures, case: Case, confident: float) -> list[Topic]:
    """Returns the things that the mail asks for, in the customer's order. It blocks: use it in a thread."""
    found = _without_splinters(case, confident)
    asks: dict[object, Topic] = {}
    for topic in found:
        procedure = procedures.best_match(topic.quote, case.request)
        # "The checkout bug charged me twice" is billing's procedure, and is the technical worker's matter as well.
        is_covered = procedure and any(
            other.matter == topic.matter and other.worker == procedure.worker != topic.worker for other in found
        )
        # A second matter that only resembles the procedure of the first would vanish into it, and go unanswered.
        is_second = procedure and procedure.title in asks and asks[procedure.title].matter != topic.matter
        if (
            procedure is None
            or is_covered
            or (is_second and procedure not in procedures.requested(topic.quote).values())
        ):
            asks[topic.worker, topic.quote] = topic
        elif earlier := asks.get(procedure.title):
            asks[procedure.title] = _joined(earlier, topic)
        else:
            asks[procedure.title] = topic.model_copy(update={"worker": procedure.worker})
    return list(asks.values())


def _without_splinters(case: Case, confident: float) -> list[Topic]:
    """Returns the router's topics, with a matter kept whole unless the router is sure that it needs a second worker.

    If it is unsure of a worker, it is unsure of the routing, so the draft is flagged for a person in any case.
    """
    scores = case.routing.scores
    kept: list[Topic] = []
    for topic in sorted(case.routing.topics, key=lambda topic: -scores.get(topic.worker, 1)):
        host = next((at for at, other in enumerate(kept) if other.matter == topic.matter), None)
        if host is None or scores.get(topic.worker, 1) >= confident:
            kept.append(topic)
        else:
            kept[host] = _joined(kept[host], topic)
    order = [(topic.worker, topic.matter) for topic in case.routing.topics]
    return sorted(kept, key=lambda topic: order.index((topic.worker, topic.matter)))


def _joined(topic: Topic, other: Topic) -> Topic:
    if other.quote in topic.quote:
        return topic
    return topic.model_copy(update={"quote": f"{topic.quote} {other.quote}"})


def missed(procedures: Procedures, case: Case, asks: list[tuple[str, str]], cited: Collection[str]) -> list[MissedAsk]:
    """Returns the procedures that the mail requests and no ask led to.

    `asks` holds each ask's worker and words, and `cited` the titles of the sources that answered them.
    """
    looked_for = set()
    for worker, quote in asks:
        if procedure := procedures.best_match(quote, case.request):
            looked_for.add((worker, procedure.title))
    return [
        MissedAsk(worker=procedure.worker, summary=one_line(sentence, 120), quote=sentence)
        for sentence, procedure in procedures.requested(case.request).items()
        if procedure.title not in cited and (procedure.worker, procedure.title) not in looked_for
    ]
