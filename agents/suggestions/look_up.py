"""An operator's own search of the help centre and the past replies."""

from pathlib import Path

from agents.language.embeddings import embedder_if_here
from agents.settings import AgentsConfig
from agents.suggestions import offers, past_reply
from agents.suggestions.history import History
from agents.suggestions.offers import Suggestion
from agents.tools.help_centre.search import HelpCentre
from tickets.models import Ticket
from tickets.store import Store

_SECTIONS, _REPLIES = 8, 4


class LookUp:
    """It blocks, so use it in a thread, and in one at a time."""

    def __init__(self, home: Path, config: AgentsConfig, *, may_index: bool) -> None:
        """Unless it `may_index`, it searches what the service has indexed so far, and so never takes long."""
        embed = embedder_if_here(config.knowledge)
        self._help_centre = HelpCentre(home, embed, config.knowledge, config.reply.article_url, lambda _: None)
        self._history = History(embed)
        self._may_index = may_index

    def search(self, store: Store, words: str, ticket: Ticket | None = None) -> list[Suggestion]:
        """Returns the best sections, the best past replies as they could be said on this ticket, then more sections."""
        self._help_centre.refresh(may_index=self._may_index)
        sections = [offers.of_passage(section) for section in self._help_centre.sections(words, _SECTIONS)]
        replies = []
        for message_id in self._history.search(store, words, _REPLIES, ticket.id if ticket else 0):
            if reply := past_reply.read(store, message_id):
                replies.append(offers.of_reply(store, ticket, reply))
        # The last sections are weak, and would push the replies off a small screen.
        return sections[: offers.OF_EACH_KIND] + replies + sections[offers.OF_EACH_KIND :]
