"""Every section of desk.toml that the agents read."""

from typing import Annotated

from pydantic import StringConstraints

from agents.actions.settings import ActionSettings, McpSettings, StripeSettings
from agents.engines.settings import EngineSettings
from agents.knowledge.settings import KnowledgeSettings
from agents.routing.settings import GateSettings
from agents.settings import ReplySettings, SupervisorSettings, WorkerSettings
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
