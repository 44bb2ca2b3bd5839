"""Puts up and takes down the notices that every screen shows as a banner."""

from tickets.store import Store
from tickets.store.notices import Notice


def show(store: Store, key: str, text: str, *, is_fault: bool = True) -> None:
    """Makes the banner with this key say `text`; empty text takes it down. Writes only if that changes something."""
    standing = next((notice for notice in store.notices.all() if notice.key == key), None)
    wanted = Notice(key, text, is_fault) if text else None
    if wanted == standing:
        return
    with store.transaction():
        if wanted:
            store.notices.post(key, text, is_fault=is_fault)
        else:
            store.notices.clear(key)
