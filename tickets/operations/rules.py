"""rules.toml: what to do with the tickets that a search finds."""

import re
from collections.abc import Collection
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, field_validator, model_validator

from tickets.settings import Section
from tickets.store import query
from tickets.util import toml
from tickets.util.errors import DeskError

FILE = "rules.toml"

_KNOWN_ONLY_AFTERWARDS = ("worker", "reason")

Names = Annotated[list[str], BeforeValidator(lambda given: [given] if isinstance(given, str) else given)]
"""A list, or one name without the brackets."""


class Rule(Section):
    when: str
    tag: Names = []
    assign: str = ""
    priority: Literal["low", "normal", "high", "urgent"] | None = None
    route: Names = []
    park: bool = False

    @field_validator("when")
    @classmethod
    def _is_a_search(cls, text: str) -> str:
        if mistake := query.mistake(text):
            raise ValueError(mistake)
        return text

    @field_validator("priority", mode="before")
    @classmethod
    def _in_any_case(cls, level: object) -> object:
        return level.lower() if isinstance(level, str) else level

    @field_validator("tag")
    @classmethod
    def _are_single_words(cls, tags: list[str]) -> list[str]:
        names = [tag.lower().removeprefix("#") for tag in tags]
        if not all(re.fullmatch(r"[^\s,#]+", name) for name in names):
            raise ValueError('a tag is one word; write several as ["vip", "eu"]')
        return names

    @model_validator(mode="after")
    def _can_act(self) -> Self:
        if not (self.tag or self.assign or self.priority or self.route or self.park):
            raise ValueError("it does nothing; add tag, assign, priority, route or park")
        if self.route and self.park:
            raise ValueError("it cannot both route and park")
        too_late = [name for name in _KNOWN_ONLY_AFTERWARDS if name in query.parse(self.when).filters]
        if too_late and (self.route or self.park):
            raise ValueError(f"{too_late[0]}: is known only after the workers have run, too late to route or park")
        return self


class _File(Section):
    rules: dict[str, Rule] = {}


def load(path: Path, workers: Collection[str], inboxes: Collection[str]) -> dict[str, Rule]:
    """Returns the rules by name, in the file's order."""
    rules = toml.load(path, _File).rules
    for name, rule in rules.items():
        named = [("route", "worker", rule.route, workers)]
        filters = query.parse(rule.when).filters
        named += [("when", "worker", filters.get("worker", []), workers)]
        named += [("when", "inbox", filters.get("inbox", []), inboxes)]
        for key, kind, given, known in named:
            if unknown := [value for value in given if value not in known]:
                place = toml.where(path, ["rules", name, key])
                raise DeskError(f"{place}: There is no {kind} called {unknown[0]}; the desk has {', '.join(known)}.")
    return rules
