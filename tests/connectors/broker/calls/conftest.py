import pytest

from tests.fakes.mcp import FakeMcp, tool
from tests.support.agents import open_run
from tests.support.connectors import add_connector

NOTE = {"type": "object", "properties": {"lead_id": {"type": "integer"}, "note": {"type": "string"}}}


@pytest.fixture
def fake():
    tools = [tool("search"), tool("update", "write", inputSchema=NOTE), tool("erase", "destructive")]
    with FakeMcp(tools, key={"company-key", "key-alice", "key-ben"}) as server:
        yield server


@pytest.fixture
def crm(acme, fake):
    return add_connector(acme, fake.url, name="Acme CRM", allow_destructive=True)


@pytest.fixture
def run(acme, crm):
    """Alice's ask of the sales assistant."""
    return open_run(acme.api(acme.alice))
