"""Indexes the team's past replies, and gives suggestions to the tickets that wait for a person."""

import asyncio
from collections.abc import Callable

from agents.case.resources import Resources
from agents.suggestions.suggester import Suggester
from desk.home import Home
from tickets.lifecycle import Status
from tickets.operations import banners
from tickets.store import Store, past_replies
from tickets.util.text import count

# `desk run --once` must end, so it leaves the rest of a large history to later runs.
_MOST_REPLIES_IN_ONE_RUN = 3000
_BACKLOG_WORTH_A_BANNER = 200


class SuggestionKeeper:
    def __init__(self, home: Home, store: Store, resources: Callable[[], Resources | None], *, once: bool) -> None:
        self._home = home
        self._store = store
        self._resources = resources
        self._once = once
        self._suggester: Suggester | None = None
        self._indexed = 0
        self._idle_at: object = None

    async def suggest_due(self) -> int:
        resources = self._resources()
        if resources is None or not resources.help_centre.digest:
            return 0
        moment = (self._store.journal.head(), resources.help_centre.digest)
        if moment == self._idle_at:
            return 0
        if self._suggester is None:
            self._suggester = Suggester(resources.help_centre, resources.embed, self._home.config.desk)
        done = await asyncio.to_thread(self._step, self._suggester)
        if not done:
            self._idle_at = moment
        return done

    def _step(self, suggester: Suggester) -> int:
        with self._home.open() as store:
            indexed = suggester.index_replies(store) if self._may_index(store) else 0
            self._indexed += indexed
            backlog = past_replies.count_unread(store) if indexed else 0
            news = f"Indexing past replies, newest first: {count(backlog, 'message')} to go."
            banners.show(store, "past_replies", news if backlog > _BACKLOG_WORTH_A_BANNER else "", is_fault=False)
            if self._once and backlog:
                return indexed
            return indexed + suggester.suggest_due(store, is_indexing=bool(backlog))

    def _may_index(self, store: Store) -> bool:
        if not self._once:
            return True
        waiting = store.tickets.counts()
        return self._indexed < _MOST_REPLIES_IN_ONE_RUN and bool(waiting[Status.REVIEW] + waiting[Status.ESCALATED])
