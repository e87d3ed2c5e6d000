import pytest

from tests.fakes.oauth import ProtectedMcp
from tests.support.cast import Globex


@pytest.fixture
def fake():
    with ProtectedMcp() as fake:
        yield fake


@pytest.fixture
def service(fake):
    return fake.service


@pytest.fixture
def ada(acme):
    acme.organisation_id = acme.organisation.pk  # Deleting the organisation empties its own.
    return acme.session(acme.ada)


@pytest.fixture(scope="module")
def shared_admin(patchbay):
    """For tests that change nothing."""
    tenant = Globex(patchbay)
    yield tenant.api(tenant.gus)
    tenant.close()
