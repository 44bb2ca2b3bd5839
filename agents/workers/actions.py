"""The built-in actions. Each has exactly one worker that may propose it."""

from dataclasses import dataclass
from typing import Self

REFUND, CREDIT, CANCEL = "refund", "credit", "cancel_subscription"


@dataclass(frozen=True)
class Kind:
    name: str
    worker: str
    """Its owner, unless a file in workers/ takes it over."""
    description: str
    """Tells a model what it does, and how to fill in the proposal."""
    effect: str = ""
    """Tells a person what it does."""


@dataclass(frozen=True)
class McpName:
    """What workers and procedures call a tool of an MCP server: `crm__unlock`."""

    server: str
    tool: str

    @classmethod
    def parse(cls, name: str) -> Self | None:
        server, _, tool = name.partition("__")
        return cls(server, tool) if server and tool else None

    def __str__(self) -> str:
        return f"{self.server}__{self.tool}"


KINDS = {
    kind.name: kind
    for kind in (
        Kind(
            REFUND,
            "billing",
            "Pays back a charge. target: the charge's evidence id. amount: how much; empty for all that remains.",
            "Refund {money} of charge {target} to {customer}.",
        ),
        Kind(
            CREDIT,
            "billing",
            'Credits the account against future invoices. amount: how much, with its currency, as in "10.00 USD".',
            "Credit {money} to the account of {customer}.",
        ),
        Kind(
            CANCEL,
            "billing",
            "Cancels a subscription at the end of the paid period. target: the subscription's evidence id.",
            "Cancel subscription {target} of {customer} at the end of the paid period.",
        ),
        Kind("unlock", "account", "Unlocks this customer's account.", "Unlock the account of {customer}."),
        Kind(
            "password_reset",
            "account",
            "Sends a password-reset mail to this customer's own address.",
            "Send a password-reset mail to {customer}.",
        ),
        Kind(
            "bug_report",
            "technical",
            "Reports a fault to engineering. details: what happens, what should happen, and how to reproduce it.",
            "Report to engineering: {details}",
        ),
    )
}
