import pytest

from tests.fakes.models import FakeAnthropic, FakeOpenAi
from tests.support.agents import open_run
from tests.support.models import connect_model


@pytest.fixture(params=[FakeOpenAi, FakeAnthropic])
def vendor(request):
    with request.param(key="vendor-key") as fake:
        yield fake


@pytest.fixture
def run(acme, vendor):
    """Alice's ask of the sales assistant, which is routed to the vendor."""
    connect_model(acme, vendor, agents=[acme.agent])
    return open_run(acme.api(acme.alice))
