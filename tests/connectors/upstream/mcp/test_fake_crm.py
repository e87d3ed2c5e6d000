import pytest

from connectors.demo.fakes.crm import FakeCrm
from tests.connectors.upstream.mcp.wire import Wire
from tests.fakes.server import serve


@pytest.fixture
def url():
    with serve(FakeCrm()) as server:
        yield f"{server.url}/mcp"


def leads(wire, **arguments):
    return wire.call("search_leads", arguments)["structuredContent"]["leads"]


@pytest.mark.parametrize(
    ("caller", "owners"),
    [
        ({"key": "key-alice"}, {"alice"}),
        ({"key": "key-alice", "acting_for": ("X-Acting-For", "ben@acme.example")}, {"alice"}),
        ({"key": "company-key", "acting_for": ("X-Acting-For", "ben@acme.example")}, {"ben"}),
        ({"key": "company-key", "key_format": "raw", "header": "x-api-key"}, {"ada", "alice", "ben", "max"}),
    ],
)
def test_people_see_their_own_leads(url, caller, owners):
    assert {lead["owner"].partition("@")[0] for lead in leads(Wire(url, **caller))} == owners


def test_it_names_its_header_and_has_six_tools(url):
    assert Wire(url).listing_failure().suggested_header == "x-api-key"
    assert len(Wire(url, key="key-sam").list().tools) == 6


def test_a_lead_is_changed_only_by_its_owner(url):
    alice, ben = Wire(url, key="key-alice"), Wire(url, key="key-ben")
    assert ben.call("update_lead", {"id": 1, "status": "lost"})["isError"]
    alice.call("update_lead", {"id": 1, "status": "won", "note": "Signed"})
    assert [lead["note"] for lead in leads(alice, query="Overdue won")] == ["Signed"]
    alice.call("delete_lead", {"id": 1})
    assert alice.call("get_report")["structuredContent"]["leads"] == 2
