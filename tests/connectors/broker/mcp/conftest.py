import pytest

from tests.connectors.broker.calls.conftest import crm, fake
from tests.fakes.everything import server_everything
from tests.support.door import ERAS, door_for

__all__ = ["crm", "fake"]


@pytest.fixture(scope="package")
def everything():
    with server_everything() as url:
        yield url


@pytest.fixture(params=ERAS)
def era(request):
    return request.param


@pytest.fixture
def door(acme, crm, era):
    """Alice's client at the sales assistant's address, in each era."""
    return door_for(acme, acme.alice, era)
