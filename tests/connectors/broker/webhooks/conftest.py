import pytest

from tests.support.webhooks import Sender


@pytest.fixture
def admin(acme):
    return acme.api(acme.ada)


@pytest.fixture
def sender(acme, admin):
    return Sender(acme, admin, instructions="Look the lead up.")


@pytest.fixture
def agent(acme):
    return acme.token_client("agent", agent=acme.agent)
