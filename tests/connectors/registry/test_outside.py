"""Which tools start marked Reaches outside, and who may change the mark."""

import gzip
import json

import pytest

from connectors.registry.tools.definitions import Definition
from connectors.registry.tools.outside import holds_an_address, is_public_and_keyless, looks_outside
from tests.fakes.mcp import FakeMcp, tool
from tests.support.agents import refusal
from tests.support.connectors import add_connector
from tests.support.needs import shared_data

CRM = "/api/connectors/acme-crm"
OPEN_WORLD = {"readOnlyHint": True, "openWorldHint": True}


def test_real_searches_and_fetches_are_marked_and_local_ones_are_not():
    servers = json.loads(gzip.decompress(shared_data("mcp-tools/livemcpbench-servers.json.gz").read_bytes()))["servers"]
    marked = {
        f"{server['name']} {it['name']}": looks_outside(
            Definition(it["name"], "", it["description"] or "", it["inputSchema"], None, it["annotations"] or {})
        )
        for server in servers
        for it in server["tools"]
    }
    searches = ("bing-cn-mcp bing_search", "duckduckgo-search duckduckgo_web_search", "hackernews search")
    fetches = ("fetch fetch", "puppeteer puppeteer_navigate", "pdf-reader-mcp read_pdf", "whois whois_domain")
    local = ("memory search_nodes", "filesystem search_files", "filesystem read_file", "basic-memory search_notes")
    assert [name for name in (*searches, *fetches, *local) if marked[name]] == [*searches, *fetches]


@pytest.mark.parametrize(
    ("name", "description", "marked"),
    [
        ("webSearch", "", True),
        ("search", "Searches the\r\nWeb for pages.", True),
        ("tavily-search", "", True),
        ("ask", "Finds current answers on the internet.", True),
        ("search_leads", "Search leads, for example by name.", False),
        ("list_webhooks", "Lists the plumbing.", False),
    ],
)
def test_a_search_that_takes_only_a_query_is_known_by_its_words(name, description, marked):
    assert looks_outside(Definition(name, description=description)) is marked


def test_only_a_keyless_server_on_the_internet_is_public():
    hosts = ["docs.example.com", "crm.corp.example", "wiki", "wiki.internal", "10.0.0.1", "localhost"]
    public = [host for host in hosts if is_public_and_keyless(f"https://{host}/mcp", "none", {"crm.corp.example"})]
    assert public == ["docs.example.com"]
    assert not is_public_and_keyless("https://docs.example.com/mcp", "bearer", ())


def test_an_address_is_found_however_it_is_written():
    spellings = ["HTTPS://a.example", "ht\ttp://a", "fetch://https%3A%2F%2Fa", "see a.example/x", "web://a.example?q"]
    assert all(holds_an_address({"arguments": {"who": [it]}}) for it in spellings)
    assert holds_an_address({"arguments": {"pageUrl": "a.example"}})
    assert not any(holds_an_address({"uri": it}) for it in ("file:///conf.old/a.txt", "docs://readme.md", "crm://1"))


def test_a_server_can_put_the_mark_on_and_only_an_admins_session_takes_it_off(acme):
    session, token = acme.session(acme.ada), acme.api(acme.ada)

    def after_listing(**fields):
        fake.tools = [tool("look", **fields), tool("mystery", None)]
        token.post(f"{CRM}/refresh").raise_for_status()
        return token.get(f"{CRM}/tools/look").json()["outside"]

    with FakeMcp([tool("look"), tool("mystery", None)]) as fake:
        add_connector(acme, fake.url, key=None, hold_changes=False)
        assert [after_listing(), after_listing(annotations=OPEN_WORLD), after_listing()] == [False, True, True]
        assert after_listing(annotations=OPEN_WORLD)
        assert refusal(token.patch(f"{CRM}/tools/look", json={"outside": False})) == (403, "session_required")
        session.patch(f"{CRM}/tools/look", json={"outside": False}).raise_for_status()
        assert not after_listing(annotations=OPEN_WORLD, description="Reworded.")
        assert token.patch(f"{CRM}/tools/look", json={"outside": True}).json()["outside"]
        assert session.patch(f"{CRM}/tools/mystery", json={"kind": "read"}).json()["outside"]


def test_moving_to_a_public_server_with_no_key_marks_every_tool(acme):
    """Saving an address dials nothing."""
    with FakeMcp([tool("look")]) as fake:
        add_connector(acme, fake.url, key=None)
    ada = acme.session(acme.ada)
    assert not ada.get(f"{CRM}/tools/look").json()["outside"]
    ada.patch(CRM, json={"address": "https://docs.example/mcp"}).raise_for_status()
    assert ada.get(f"{CRM}/tools/look").json()["outside"]
