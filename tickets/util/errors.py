"""Errors whose message is a plain sentence for the user."""


class DeskError(Exception):
    """Something the user can act on. The CLI and the TUI show the message and no traceback."""


class Refused(DeskError):
    """The ticket's state does not allow what was asked. Nothing changed."""


class ClaimLost(Exception):
    """A person or a new message took the ticket from the AI, whose work on it is now void."""
