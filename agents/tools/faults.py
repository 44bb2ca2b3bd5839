"""A file or a connector that cannot be used just now. It holds up only the tickets that need it."""

from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from tickets.models import Evidence, EvidenceKind
from tickets.util.errors import DeskError

T = TypeVar("T")

CONNECTORS = "connectors/"
STRIPE = f"{CONNECTORS}stripe"


def mcp_source(server: str) -> str:
    return f"{CONNECTORS}mcp.{server}"


class Unavailable(DeskError):
    """Its message goes into a banner, so it holds nothing of a customer's."""

    def __init__(self, source: str, message: str) -> None:
        super().__init__(message)
        self.source = source
        """What is at fault, as in records/charges.csv or connectors/stripe."""

    def copy(self) -> "Unavailable":
        """Returns one to raise. Raising the stored one again and again would keep every ticket's frames alive."""
        return Unavailable(self.source, str(self))

    def as_evidence(self) -> Evidence:
        """Tells a worker that there is a gap, which it must not take for a customer who has no such data."""
        return Evidence(
            id=f"unavailable:{self.source}",
            kind=EvidenceKind.UNAVAILABLE,
            source=self.source,
            title=f"{self.source} cannot be read",
            text="Nothing is known of what it holds on this customer. Whatever needs it cannot be answered for now.",
        )


def file_fault(path: Path, message: str) -> Unavailable:
    return Unavailable(f"{path.parent.name}/{path.name}", message)


def read_or_fault(read: Callable[[Path], T], path: Path) -> T | Unavailable:
    """Returns what `read` makes of the file, or why it cannot."""
    try:
        return read(path)
    except DeskError as error:
        return file_fault(path, str(error))
    except OSError as error:
        return file_fault(path, f"{path} cannot be read: {error.strerror}.")
