import pytest

from tests.support.messages_api import MessagesApi


@pytest.fixture
def api(desk, monkeypatch):
    """The desk's engine is claude, and this is its server. No test may make a request that it rejects."""
    with MessagesApi() as api:
        api.attach(desk, monkeypatch)
        yield api
    assert api.rejected == []
