"""Makes the engine that desk.toml names."""

from agents.config import AgentsConfig
from agents.engines.local.engine import LocalEngine
from agents.engines.protocol import Engine
from agents.library import Library


def make_engine(config: AgentsConfig, library: Library) -> Engine:
    return LocalEngine(config)
