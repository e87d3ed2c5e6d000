import pytest

from people.models import User
from tests.connectors.broker.calls.conftest import crm, fake, run

__all__ = ["crm", "fake", "run"]


@pytest.fixture
def operator(globex):
    """The browser of Gus, who is an operator and no member of Acme."""
    User.objects.filter(pk=globex.gus.user_id).update(is_staff=True)
    return globex.session(globex.gus)
