"""What `desk train` has learnt: a shift of each score by what a mail means. It holds numbers, and no text."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Self

import numpy as np
from pydantic import Field, FiniteFloat, ValidationError

from agents.language.encoder import Floats
from agents.routing.logistic import Doubles
from agents.routing.reader import Reading
from tickets.models import Model
from tickets.util import files
from tickets.util.errors import DeskError

FILE = "router.json"
NOVEL = "*novel"
"""Stands among the workers' names for the chance that a mail is none of theirs. No worker can be called this."""

_Shift = Annotated[list[FiniteFloat], Field(min_length=385, max_length=385)]


def with_bias(meanings: Floats) -> Doubles:
    return np.hstack([meanings, np.ones((len(meanings), 1))])


class Corrections(Model):
    network: str = ""
    """Identifies the shipped weights that these shifts correct."""
    through: int = 0
    """The last event of the journal that they were learnt from."""
    shifts: dict[str, _Shift] = {}

    @classmethod
    def load(cls, home: Path) -> Self:
        try:
            return cls.model_validate_json((home / FILE).read_bytes())
        except FileNotFoundError:
            return cls()
        except ValidationError:
            raise DeskError(f"{home / FILE} is damaged; run `desk train --reset`, and then `desk train`.") from None

    def save(self, home: Path) -> None:
        files.write_whole(home / FILE, self.model_dump_json().encode())

    def applied(self, logits: Mapping[str, float], reading: Reading) -> dict[str, float]:
        if not self.shifts:
            return dict(logits)
        meaning = reading.meaning[np.newaxis]
        return {name: logit + float(self.shift(name, meaning)[0]) for name, logit in logits.items()}

    def shift(self, name: str, meanings: Floats) -> Doubles:
        return with_bias(meanings) @ self.shifts[name] if name in self.shifts else np.zeros(len(meanings))
