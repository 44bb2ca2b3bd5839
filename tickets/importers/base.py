"""What the readers share."""

from collections.abc import Iterator
from dataclasses import dataclass

from tickets.models import Arrival


@dataclass(frozen=True)
class Rejection:
    where: str
    why: str


Readings = Iterator[Arrival | Rejection]
