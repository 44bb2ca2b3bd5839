"""Who did something. A person is their login; a login cannot hold a colon, so every other actor does."""

import os
import pwd

DESK = "desk:service"
INTAKE = "desk:intake"
INCIDENT = "ai:incident"
"""Offers an incident's reply to a new report. That draft is no worker's, and counts in no worker's record."""
RULES = "desk:rules"


def ai(role: str) -> str:
    return f"ai:{role}"


def is_person(actor: str) -> bool:
    return ":" not in actor


def login() -> str:
    """Asks the system, not $USER, which anyone can set to a colleague's name."""
    try:
        return pwd.getpwuid(os.getuid()).pw_name
    except KeyError:
        return f"uid{os.getuid()}"
