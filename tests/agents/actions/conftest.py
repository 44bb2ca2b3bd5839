import pytest

from tests.support.acting import CHARGES
from tests.support.stripe_api import KEY, KEY_ENV, StripeApi


@pytest.fixture
def stripe(desk, monkeypatch):
    """Ana has ch_1, for 49.00 USD. Bo has ch_2."""
    monkeypatch.setenv(KEY_ENV, KEY)
    with StripeApi() as api:
        api.charge(api.customer("ana@example.org"), 4900)
        api.charge(api.customer("bo@example.net"), 9900)
        desk.configure(api.settings())
        yield api


@pytest.fixture
def charges(desk):
    """The same two charges, in a file."""
    rows = "ana@example.org,ch_1,49.00,USD,,no,paid\nbo@example.net,ch_2,99.00,USD,,no,paid\n"
    return desk.write("records/charges.csv", CHARGES + rows)
