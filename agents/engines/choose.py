"""Makes the engine that desk.toml names."""

from agents.case.resources import Resources
from agents.engines.local.engine import LocalEngine
from agents.engines.protocol import Engine
from agents.settings import AgentsConfig


def make_engine(config: AgentsConfig, resources: Resources) -> Engine:
    if config.engine.kind == "claude":
        # Imported here because the SDK takes seconds to load.
        from agents.engines.claude.engine import ClaudeEngine

        return ClaudeEngine(config, resources.home)
    return LocalEngine(config, resources)
