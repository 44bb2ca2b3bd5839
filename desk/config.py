"""desk.toml: every package's sections, composed."""

from agents.config import AgentsConfig
from desk.tui.settings import ScreenSettings


class Config(AgentsConfig):
    screen: ScreenSettings = ScreenSettings()
