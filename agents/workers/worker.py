"""What a file in workers/ says: a worker, or a team of them."""

from collections.abc import Sequence
from typing import Annotated, Self

from pydantic import Field, PrivateAttr, StringConstraints

from agents.workers.actions import CANCEL, KINDS, REFUND, Kind
from tickets.settings import Section

_ActionName = Annotated[str, StringConstraints(pattern=r"^[a-z][a-z0-9]*(_[a-z0-9]+)*$", max_length=40)]


class OwnAction(Section):
    """An action of the desk's own, which a person does and ticks off before the reply goes."""

    description: str = Field(min_length=1)
    """Tells a model what it does, and what to give as its details."""
    effect: str = Field(pattern=r"^([^{}]|\{(customer|details)\})+$")
    """Tells a person what to do. It may hold {customer} and {details}."""


class Worker(Section):
    name: str
    description: str = Field(min_length=1)
    """Which asks are this worker's. The planner routes by it."""
    prompt: str = ""
    """What a language model is told about this worker's abilities and limits."""
    tools: list[str] = ["procedures", "help_centre", "records"]
    examples: list[str] = []
    """Requests that belong to this worker, for the local router."""
    clarify: str = "Could you tell me a little more about what you need?"
    """What the local engine asks when a request is too vague to answer."""
    owns: list[str] = []
    """The built-in actions that this worker takes over from their usual owner."""
    actions: dict[_ActionName, OwnAction] = {}
    members: list[str] = []
    """Makes this a team of these workers and teams. `description` and `prompt` are then its lead's."""
    _teams: tuple[str, ...] = PrivateAttr(())

    def placed(self, teams: Sequence[str], owns: list[str]) -> Self:
        """Returns a copy that is in these teams, and owns these built-in actions."""
        copy = self.model_copy(update={"owns": owns})
        copy._teams = tuple(teams)
        return copy

    @property
    def teams(self) -> tuple[str, ...]:
        """The teams that it is in, outermost first."""
        return self._teams

    @property
    def role(self) -> str:
        """What the journal calls it: `commerce/refunds`."""
        return "/".join([*self.teams, self.name])

    @property
    def kinds(self) -> list[Kind]:
        """The actions that it may propose, besides those of its MCP servers."""
        own = [Kind(name, self.name, action.description, action.effect) for name, action in self.actions.items()]
        return [*(KINDS[name] for name in self.owns), *own]

    @property
    def reads_stripe(self) -> bool:
        return self.name == KINDS[REFUND].worker or REFUND in self.owns or CANCEL in self.owns
