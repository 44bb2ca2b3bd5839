"""Every section of desk.toml that the agents read."""

from typing import Annotated

from pydantic import StringConstraints

from agents.settings.actions import ActionSettings, McpSettings, StripeSettings
from agents.settings.engine import EngineSettings
from agents.settings.gate import GateSettings
from agents.settings.knowledge import KnowledgeSettings
from agents.settings.supervisor import ReplySettings, SupervisorSettings, WorkerSettings
from tickets.settings import DeskSettings, Section


class AgentsConfig(Section):
    desk: DeskSettings = DeskSettings()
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
