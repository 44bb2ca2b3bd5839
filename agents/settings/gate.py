"""The `[gate]` section of desk.toml."""

import re

from pydantic import Field, field_validator

from tickets.settings import Section


class GateSettings(Section):
    threshold: float = Field(0.3, gt=0, lt=1)
    """A message is sensitive from this score up. Lower catches more, with more false alarms.
    A message that scores less, but 0.1 or more, goes on with a warning."""
    phrases: dict[str, list[str]] = {}
    """Words that always make a message sensitive, by category, such as {safety = ["caught fire", "overheat*"]}.
    A category is security, legal, harassment, privacy, self_harm, safety or one of your own."""

    @field_validator("phrases")
    @classmethod
    def _usable(cls, phrases: dict[str, list[str]]) -> dict[str, list[str]]:
        for category, listed in phrases.items():
            if not re.fullmatch(r"[a-z][a-z0-9_]{0,29}", category):
                raise ValueError(f"name a category with one word in lower case, not {category!r}")
            if not all(re.search(r"\w", phrase) for phrase in listed):
                raise ValueError(f"each phrase under {category} needs at least one word")
        return phrases
