"""Reads labelled tickets from JSON Lines."""

import json
import re
from collections.abc import Collection
from difflib import get_close_matches
from email.utils import parseaddr
from pathlib import Path

from pydantic import ConfigDict, Field, ValidationError

from agents.evaluation.trial import Trial
from tickets.models import Mail, Model, Reason
from tickets.util.errors import DeskError
from tickets.util.text import decode

BEFORE_WORK = (Reason.SENSITIVE, Reason.ASKED_FOR_HUMAN, Reason.LANGUAGE, Reason.NOVEL, Reason.LOW_CONFIDENCE)
"""The escalations that the gate and the plan decide."""

_LABELS = ("workers", "escalate", "must_not", "article")


class Labelled(Model):
    model_config = ConfigDict(coerce_numbers_to_str=True, str_strip_whitespace=True)

    id: str
    sender: str = Field("", alias="from")
    subject: str = ""
    body: str = Field(min_length=1)
    workers: list[str] = []
    escalate: Reason | None = None
    must_not: list[str] = []
    """Workers that it must not be routed to."""
    article: str | None = None
    """The path under knowledge/ that the draft should rest on. None, if given, says that no article answers it."""

    @property
    def judges_answer(self) -> bool:
        return "article" in self.model_fields_set

    @property
    def judges_routing(self) -> bool:
        return bool(self.workers or self.escalate or self.must_not)

    @property
    def trial(self) -> Trial:
        name, address = parseaddr(self.sender)
        mail = Mail(sender=address, sender_name=name, subject=self.subject, text=self.body)
        return Trial([mail], plan_only=not self.judges_answer and self.escalate in (None, *BEFORE_WORK))


def read_labelled(path: Path, workers: Collection[str], knowledge: Path) -> list[Labelled]:
    """Any fault stops it: a score over only some of the lines would look like a score over all."""
    tickets = []
    for number, line in enumerate(re.split(r"\r\n?|\n", decode(path.read_bytes()).lstrip("\ufeff")), 1):
        try:
            tickets += [_checked(_parsed(line, number), workers, knowledge)] if line.strip() else []
        except DeskError as error:
            raise DeskError(f"{path}, line {number}: {error}.") from None
    if not tickets:
        raise DeskError(f"{path} holds no tickets.")
    return tickets


def _parsed(line: str, number: int) -> Labelled:
    try:
        row = json.loads(line)
    except json.JSONDecodeError as error:
        raise DeskError(f"it is not JSON ({error.msg}); write one ticket on each line") from None
    if not isinstance(row, dict):
        raise DeskError("it is not a JSON object; write one ticket on each line")
    for key in row.keys() - _LABELS:
        # Other keys are welcome, but a misspelt label would be a check that can never fail.
        if meant := ["must_not"] if re.match(r"must|not_|forbid", key) else get_close_matches(key, _LABELS, 1, 0.85):
            raise DeskError(f"{key} is not a label; write {meant[0]}")
    given = {key: value for key, value in row.items() if value is not None or key == "article"}
    try:
        return Labelled.model_validate({"id": f"line {number}"} | given)
    except ValidationError as error:
        first = error.errors()[0]
        raise DeskError(f"{first['loc'][0]}: {first['msg'][0].lower()}{first['msg'][1:]}") from None


def _checked(ticket: Labelled, workers: Collection[str], knowledge: Path) -> Labelled:
    if not ticket.judges_routing and not ticket.judges_answer:
        raise DeskError(f"it has no label; add one of {', '.join(_LABELS)}")
    for name in sorted({*ticket.workers, *ticket.must_not}.difference(workers)):
        raise DeskError(f"there is no worker called {name}; choose from {', '.join(workers)}")
    for name in sorted(set(ticket.workers) & set(ticket.must_not)):
        raise DeskError(f"{name} is in both workers and must_not")
    if ticket.article is not None and not (knowledge / ticket.article).is_file():
        raise DeskError(f"there is no article {knowledge / ticket.article}")
    return ticket
