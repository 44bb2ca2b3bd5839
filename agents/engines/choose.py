"""Makes the engine that desk.toml names."""

from agents.case.resources import Library
from agents.engines.local.engine import LocalEngine
from agents.engines.protocol import Engine
from agents.settings import AgentsConfig


def make_engine(config: AgentsConfig, library: Library) -> Engine:
    if config.engine.kind == "claude":
        # Imported here because the SDK takes seconds to load.
        from agents.engines.claude.engine import ClaudeEngine

        return ClaudeEngine(config, library.home)
    return LocalEngine(config, library)
