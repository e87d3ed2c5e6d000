"""Shaping a tool on its page."""

import pytest

from connectors.console.pages.connectors.shaping import field_key
from connectors.registry.models import Connector
from tests.connectors.console.pages.connectors.browsing import CRM, visit
from tests.fakes.mcp import FakeMcp, tool
from tests.support.connectors import add_connector

TEXT = {"type": "string"}


def taking(name, **properties):
    return tool(name, inputSchema={"type": "object", "properties": properties})


@pytest.fixture
def fake():
    more = {"limit": {"type": "integer"}, "to": {"type": "array"}, "<b>": TEXT, "order": {"enum": ["new", "old"]}}
    nested = {"type": "object", "properties": {"labels": {"type": "array", "items": TEXT}}}
    tools = [
        taking("find", repo=TEXT, query=TEXT, **more),
        taking("list", Repo=TEXT, where=nested),
        taking("time", utc={"type": "boolean"}),
    ]
    with FakeMcp(tools) as fake:
        yield fake


@pytest.fixture
def path(acme, fake):
    connector = add_connector(acme, fake.url, key=None)
    with acme.scope():
        return f"{CRM}/tools/{connector.tools.get(name='find').pk}"


def fixing(**values):
    fields = {}
    for name, value in values.items():
        mode = value if value in ("free", "email") else "value"
        fields |= {f"mode_{field_key(name)}": mode, f"value_{field_key(name)}": value}
    return fields


def test_an_admin_fixes_arguments_sees_what_is_left_open_and_tries_it(acme, fake, path):
    add_connector(acme, fake.url, key=None, name="Other", tools=["list"])
    ada = acme.session(acme.ada)
    page, stale_try = visit(ada, path), visit(ada, CRM)
    refused = page.send(ada, "shaping", alias="issues", **fixing(limit="many"))
    assert (refused.status, refused.form("shaping")["fields"]["alias"]) == (400, ["issues"])
    assert "The value of limit: For find, limit does not fit" in refused.text
    assert 'use one of "new", "old"' in page.send(ada, "shaping", **fixing(order="newest")).text

    page.send(ada, "shaping", alias="issues", **fixing(repo=" 007 ", to="email"))
    saved = page.send(ada, "shaping", **fixing(limit=" 5"))
    assert "conn.acme-crm.issues" in saved.text
    assert "repo is 007" in saved.text
    loopholes = saved.text.partition("narrow the key.")[2].partition("Safeguards")[0]
    assert "This tool Free text: <b>, query" in loopholes
    assert "list Leaves free: Repo Free text: where Held by" in loopholes
    assert "list at Other Leaves free: Repo Held by" in loopholes
    assert "time" not in loopholes

    assert "Nothing was sent" in stale_try.send(ada, "attempt", **{"argument-0": "theirs"}).text
    visit(ada, CRM).send(ada, "attempt", **{"argument-0": "open"})
    assert [it.arguments for it in fake.calls] == [{"repo": "007", "to": [acme.ada.email], "limit": 5, "query": "open"}]
    freed = saved.send(ada, "shaping", **fixing(repo="free", to="free", limit="free"))
    assert "Other ways to name it" not in freed.text
    assert "An admin changed find: name, fixed arguments." in visit(ada, f"{CRM}/history").text


def test_a_manager_cannot_shape_a_tool(acme, path):
    with acme.scope():
        Connector.objects.update(created_by=acme.max)
    manager = acme.session(acme.max)
    page = visit(manager, path)
    assert (page.status, "Apply the shape" in page.text) == (200, False)
    assert acme.api(acme.max).patch(f"/api{CRM}/tools/find", json={"alias": "mine"}).status_code == 403
