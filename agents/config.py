"""Every section of desk.toml that the agents read."""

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
