import os
import shutil
from pathlib import Path

import pytest

from agents.language.embeddings import NoModel, load_embedder
from agents.settings.knowledge import KnowledgeSettings

BOOKINGS = Path(__file__).parents[1] / "support/bookings"


@pytest.fixture(scope="session")
def embed():
    try:
        return load_embedder(KnowledgeSettings(), lambda _: None)
    except NoModel as error:
        stop = pytest.fail if os.environ.get("REQUIRE_SEARCH_MODEL") else pytest.skip
        stop(str(error))


@pytest.fixture
def stocked(desk, embed, monkeypatch):
    """A desk with a small model-written help centre. The real model is loaded once for all of them."""
    monkeypatch.setattr("agents.case.resources.load_embedder", lambda *_: embed)
    shutil.copytree(BOOKINGS / "knowledge", desk.home.path / "knowledge", dirs_exist_ok=True)
    return desk
