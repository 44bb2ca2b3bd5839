"""Each inbox has its own banners, so that one's recovery does not hide another's fault."""

from desk.config import Config
from tickets.models import DEFAULT_INBOX
from tickets.operations import banners
from tickets.store import Store

_PREFIX = "inboxes."


def show(store: Store, inbox: str, subject: str, fault: str) -> None:
    """Says what is wrong with this inbox's `imap` or `smtp`. An empty fault takes the banner down."""
    if inbox == DEFAULT_INBOX:
        banners.show(store, subject, fault)
    else:
        banners.show(store, f"{_PREFIX}{inbox}.{subject}", fault and f"Inbox {inbox}: {fault}")


def clear_removed(store: Store, config: Config) -> None:
    """Takes down the banners of inboxes that are no longer in desk.toml."""
    for notice in store.notices.all():
        if notice.key.startswith(_PREFIX) and notice.key.split(".")[1] not in config.inboxes:
            banners.show(store, notice.key, "")
