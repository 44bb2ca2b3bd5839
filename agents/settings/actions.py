"""The sections of desk.toml that limit actions, and say where they run."""

from decimal import Decimal
from typing import Annotated, Self

from pydantic import Field, StringConstraints, model_validator

from tickets.settings import Section

Currency = Annotated[str, StringConstraints(pattern="^[A-Z]{3}$")]


class Caps(Section):
    max_amount: Decimal = Field(Decimal(200), ge=0)
    """The most that one refund or credit may be, in whole units of its currency (dollars, not cents)."""
    max_per_day: Decimal = Field(Decimal(1000), ge=0)
    """The most that all refunds and credits in one currency may come to in any 24 hours."""


class ActionSettings(Caps):
    currency: Currency = "USD"
    """The currency of a record or a credit that names none."""
    refundable_statuses: list[str] = []
    """Further statuses of a charge that allow a refund, such as "delivered", besides the likes of paid."""
    currencies: dict[Currency, Caps] = {}
    """Other caps for a currency, as in [actions.currencies.JPY]."""

    def caps(self, currency: str) -> Caps:
        own = self.currencies.get(currency)
        return self.model_copy(update=own.model_dump(exclude_unset=True)) if own else self


class StripeSettings(Section):
    api_key_env: str = Field("", pattern=r"^([A-Z_][A-Z0-9_]*)?$")
    """The variable that holds a Stripe key, such as "STRIPE_API_KEY". Setting this turns Stripe on."""
    base_url: str = ""
    """Another address for Stripe's API, such as a proxy's."""
    timeout_seconds: float = Field(30, gt=0)
    """How long to wait for one answer."""


class McpSettings(Section):
    worker: str
    """The one worker that gets this server's tools."""
    command: list[str] = []
    """The program that serves over stdio, with arguments. It starts in the desk's folder, or in / if that is shared."""
    env: list[str] = []
    """The names of the environment variables that the program needs. It gets no others but the likes of PATH."""
    url: str = ""
    """The address of a server that speaks streamable HTTP, instead of a command."""
    token_env: str = ""
    """The variable that holds a bearer token for that address."""
    tools: list[Annotated[str, StringConstraints(pattern=r"^[\w./-]{1,64}$")]] = Field(min_length=1)
    """The tools that the worker gets. Each counts as an action, and so needs approval."""
    read_only: list[str] = []
    """Those of the tools that only read, which the worker may call freely."""
    unattended: list[str] = []
    """Those of the actions that may run under act_alone. No cap applies to them, so list none that moves money."""
    customer_argument: str
    """The argument of every tool that the desk fills with the customer's address; "" if they concern no customer."""
    timeout_seconds: float = Field(30, gt=0)
    """How long one call may take, the server's start included."""

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if bool(self.command) == bool(self.url):
            raise ValueError("set either command or url")
        if strays := [name for name in (*self.read_only, *self.unattended) if name not in self.tools]:
            raise ValueError(f"{strays[0]} is not in tools")
        return self
