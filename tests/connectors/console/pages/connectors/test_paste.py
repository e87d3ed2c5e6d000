"""What people paste into the wizard in place of an MCP address."""

import json

from connectors.registry.models import Connector
from tests.connectors.console.pages.connectors.browsing import press, visit
from tests.connectors.upstream.openapi.support import document, operation
from tests.fakes.mcp import FakeMcp
from tests.fakes.rest import FakeRest

PASTE = "/connectors/new/paste"


def config(url):
    servers = {
        "crm": {"url": url, "headers": {"Authorization": "Bearer marker-key-1"}},
        "files": {"command": "npx", "args": ["files-mcp"], "env": {"FILES_TOKEN": "marker-key-2"}},
        "hook": {"url": "https://hooks.example.com/s/marker-key-0123456789abcdef/mcp"},
        "odd": {"url": "ftp://example.com/marker-key-3"},
    }
    return json.dumps({"mcpServers": servers})


def test_a_file_pasted_as_the_address_becomes_a_draft_whose_key_works(acme):
    ada = acme.session(acme.ada)
    with FakeMcp(key="marker-key-1") as fake:
        page = visit(ada, "/connectors/new").send(ada, "address", address=config(fake.url))
        for said in ("crm", "Saved as a draft, with its key", "key_env: FILES_TOKEN", "Left out. The address must"):
            assert said in page.text
        assert "marker-key" not in f"{page.reply.text} {[vars(event) for event in acme.events()]}"
        assert not fake.requests
        assert press(ada, PASTE, config=config(fake.url)).text.count("Already added") == 2
        with acme.scope():
            assert sorted(Connector.objects.values_list("slug", "state")) == [("crm", "draft"), ("hook", "draft")]
        page = visit(ada, "/connectors/crm/setup").send(ada, "address").send(ada, "header").send(ada, "key")
        assert page.path == "/connectors/crm/setup/4"


def test_a_broken_file_is_not_written_back_and_a_member_may_paste_none(acme):
    text = config("https://mcp.example.com/mcp")
    page = press(acme.session(acme.ada), "/connectors/new", address=text[:-1])
    assert (page.status, "not valid JSON" in page.text, "marker-key" in page.reply.text) == (400, True, False)
    assert press(acme.session(acme.ben), PASTE, config=text).status == 403


def test_an_openapi_address_on_the_mcp_tab_leads_to_a_rest_api(acme):
    ada = acme.session(acme.ada)
    with FakeRest() as rest:
        rest.answers["/swagger.v1.json"] = 200, document({"/me": {"get": operation("me")}}, servers=[{"url": "/v1"}])
        page = press(ada, "/connectors/new", name="Till", address=f"{rest.url}/swagger.v1.json")
        fields = page.form("address")["fields"]
        assert (fields["name"], fields["address"]) == (["Till"], [f"{rest.url}/v1"])
        assert page.send(ada, "address").path == "/connectors/till/setup/2"
    with acme.scope():
        assert list(Connector.objects.values_list("connection__kind", flat=True)) == ["openapi"]
