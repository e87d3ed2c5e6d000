import pytest

from tests.fakes.oidc import FakeProvider
from tests.support.sso import set_up


@pytest.fixture(scope="session")
def running_provider():
    provider = FakeProvider()
    yield provider
    provider.stop()


@pytest.fixture
def provider(running_provider, acme):
    """Acme's."""
    running_provider.reset()
    set_up(acme, acme.ada, running_provider).raise_for_status()
    return running_provider
