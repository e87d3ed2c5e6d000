import pytest

from tests.fakes.mcp import FakeMcp, tool
from tests.support.agents import open_run
from tests.support.connectors import add_connector

_FIELDS = {"limit": {"type": "integer"}, "note": {"type": "string"}, "to": {"type": "array"}}
SCHEMA = {"type": "object", "properties": _FIELDS}


def sample_tools():
    return [tool("search", inputSchema=SCHEMA), tool("export"), tool("update", "write", inputSchema=SCHEMA)]


@pytest.fixture
def fake():
    with FakeMcp(sample_tools(), key={"company-key"}) as server:
        yield server


@pytest.fixture
def crm(acme, fake):
    return add_connector(acme, fake.url, name="Acme CRM")


@pytest.fixture
def run(acme, crm):
    return open_run(acme.api(acme.alice))


@pytest.fixture
def ada(acme):
    return acme.api(acme.ada)


def add_rule(admin, name, when, effect="deny"):
    reply = admin.post("/api/rules", json={"name": name, "when": when, "effect": effect})
    assert reply.status_code == 201, reply.text
    return reply.json()
