"""Keeps rules.toml applied: to each new message, and again when the workers have finished with it."""

from agents.case.resources import checked_workers
from desk.home import Home
from tickets.operations import banners, rules, ruling
from tickets.operations.rules import Rule
from tickets.store import Store, changes
from tickets.util.errors import DeskError
from tickets.util.watch import stamps

NOTICE = "rules"
_CURSOR = "rules_through"
_EVENTS_A_ROUND = 200
"""Few enough that a round, which holds the write lock, is short even when each event is a new ticket."""


class RuleKeeper:
    """Follows the journal from a stored cursor, so a ticket meets the rules however and whenever it came in."""

    def __init__(self, home: Home, store: Store) -> None:
        self._home = home
        self._store = store
        self._stamp: object = None
        self._rules: dict[str, Rule] = {}
        self._through = 0

    def apply_due(self) -> bool:
        """Does one round, and returns whether more is due. Applying a rule again changes nothing."""
        self._reload()
        if not self._rules:
            return False
        store, head = self._store, self._store.journal.head()[0]
        while self._through < head:
            through = min(self._through + _EVENTS_A_ROUND, head)
            ticket_ids = changes.tickets_with_news(store, self._through, through)
            if ticket_ids:
                with store.transaction():
                    for ticket_id in ticket_ids:
                        ruling.apply(store, ticket_id, self._rules)
                    store.meta.set(_CURSOR, str(through))
            self._through = through
            if ticket_ids:
                break
        return self._through < head

    def _reload(self) -> None:
        """Reads the file if it or a worker has changed. While it is faulty no rule runs, and the cursor waits."""
        stamp = (stamps(self._home.path, rules.FILE), stamps(self._home.path / "workers", ".toml"))
        if stamp == self._stamp:
            return
        self._stamp, self._rules, fault = stamp, {}, ""
        try:
            self._rules = load(self._home)
        except DeskError as error:
            fault = f"No rule is being applied. {error}"
        with self._store.transaction():
            banners.show(self._store, NOTICE, fault)
            if self._rules or fault:
                self._through = int(self._store.meta.get(_CURSOR) or changes.before_new_tickets(self._store))
                self._store.meta.set(_CURSOR, str(self._through))
            else:
                self._store.meta.delete(_CURSOR)  # Rules that are written later are not for all that came meanwhile.


def load(home: Home) -> dict[str, Rule]:
    """Returns the desk's rules, checked against its workers and inboxes."""
    path = home.path / rules.FILE
    if not path.exists():
        return {}
    try:
        return rules.load(path, checked_workers(home.path, home.config), home.config.desk.inboxes)
    except OSError as error:
        raise DeskError(f"{path} cannot be read: {error.strerror}.") from error
