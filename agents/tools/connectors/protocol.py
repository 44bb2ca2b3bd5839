"""What carries an action out somewhere else."""

import os
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Protocol

from tickets.models import Action, ActionState, Evidence
from tickets.util.errors import DeskError
from tickets.util.text import one_line


@dataclass(frozen=True)
class ActionResult:
    state: ActionState
    """`started` means that no clear answer came, so the action may or may not have happened."""
    note: str


class Connector(Protocol):
    """Every method blocks, and runs in a thread."""

    def read(self, customer: str, action: Action) -> Evidence | None:
        """The target as it is now, if this customer has it. Raises DeskError when that cannot be learnt."""
        ...

    def run(self, action: Action, key: str) -> ActionResult: ...

    def find(self, action: Action, key: str) -> ActionResult | None:
        """What became of an earlier `run`. None only if it left no trace, and running it again is safe."""
        ...


def secret(variable: str, whose: str) -> str:
    if not (value := os.environ.get(variable, "").strip()):
        raise DeskError(f"{whose} needs the environment variable {variable}, which is not set.")
    return value


def without_secrets(text: str, variables: Iterable[str]) -> str:
    """A service may echo a key, and what it says is journalled."""
    for variable in variables:
        # A short value is a switch, such as DEBUG=1, and no secret.
        if len(value := os.environ.get(variable, "").strip()) >= 8:
            text = text.replace(value, f"${variable}")
    return text


def sentence(text: str) -> str:
    return one_line(text, 400).rstrip(".") + "."
