import pytest

from tests.connectors.broker.mcp.resources.servers import give, stock
from tests.support.door import door_for


@pytest.fixture
def given(acme, fake, crm):
    """Alice's client, with the CRM's resources and prompts switched on."""
    stock(fake)
    give(acme, crm)
    return door_for(acme, acme.alice)
