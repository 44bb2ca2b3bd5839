"""Every section of desk.toml that the agents read."""

import re
from typing import Annotated, Self

from pydantic import Field, StringConstraints, model_validator

from agents.settings.actions import ActionSettings, McpSettings, StripeSettings
from agents.settings.engine import EngineSettings
from agents.settings.gate import GateSettings
from agents.settings.knowledge import KnowledgeSettings
from agents.settings.supervisor import ReplySettings, SupervisorSettings, WorkerSettings
from tickets.mail.settings import InboxSettings
from tickets.models import DEFAULT_INBOX
from tickets.settings import DeskSettings, Section


class AgentsConfig(Section):
    desk: DeskSettings = Field(default_factory=DeskSettings)
    inboxes: dict[str, InboxSettings] = {}
    engine: EngineSettings = EngineSettings()
    supervisor: SupervisorSettings = SupervisorSettings()
    reply: ReplySettings = ReplySettings()
    gate: GateSettings = GateSettings()
    knowledge: KnowledgeSettings = KnowledgeSettings()
    workers: dict[str, WorkerSettings] = {}
    actions: ActionSettings = ActionSettings()
    stripe: StripeSettings = StripeSettings()
    mcp: dict[
        Annotated[str, StringConstraints(pattern=r"^[a-z0-9]+([_-][a-z0-9]+)*$", max_length=20)], McpSettings
    ] = {}

    @model_validator(mode="after")
    def _add_inboxes(self) -> Self:
        taken = {self.desk.address.lower(): DEFAULT_INBOX}
        for name, inbox in self.inboxes.items():
            if name == DEFAULT_INBOX:
                raise ValueError("The inbox called default is set in [desk], [imap] and [smtp]")
            if not re.fullmatch(r"[a-z0-9][a-z0-9_-]{0,39}", name):
                raise ValueError(f"The inbox {name!r} needs a short name of lower-case letters, digits and hyphens")
            if (other := taken.setdefault(inbox.address.lower(), name)) != name:
                raise ValueError(f"The inboxes {other} and {name} have the same address")
        self.desk.add_inboxes(self.inboxes)
        return self
