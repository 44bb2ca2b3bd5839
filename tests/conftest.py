import os
from pathlib import Path

import pytest

from desk.home import Home
from tests.support.desk import SETTINGS, Desk

# Before HOME moves: the search model is downloaded once for all tests, into the usual cache.
os.environ.setdefault("HF_HOME", str(Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "huggingface"))
for name in [name for name in os.environ if name.startswith(("ANTHROPIC_", "CLAUDE_", "DESK_", "XDG_"))]:
    del os.environ[name]


@pytest.fixture(autouse=True)
def _own_home(tmp_path, monkeypatch):
    """No test can reach a real desk, or an SDK profile on disk."""
    monkeypatch.setenv("HOME", str(tmp_path))


@pytest.fixture
def desk(tmp_path):
    home = Home(tmp_path / "desk")
    home.create(SETTINGS)
    with home.open() as store:
        yield Desk(home, store)
