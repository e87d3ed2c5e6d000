from datetime import timedelta

import pytest
from django.db.models import F

from connectors.registry.actions.tools import remove_gone_tools
from connectors.registry.models import Tool
from people.models import Revision
from tests.fakes.mcp import Status, tool
from tests.support.connectors import add_connector
from tests.support.listings import list_automatically
from tests.support.managing import CRM, inbox, managers_draft, ok, refusal, tools_of


def refresh(admin, server, *tools):
    server.tools = list(tools)
    return [change["code"] for change in ok(admin.post(f"{CRM}/refresh"))["changes"]]


def row(admin, name="it"):
    found = tools_of(admin)[name]
    return found["state"], found["on"], found["kind"], found["risk"]


@pytest.mark.parametrize(
    ("was", "on", "now", "after", "confirmed"),
    [
        ("read", True, "write", ("paused", True, "read", "low"), ("ok", True, "write", "medium")),
        ("write", True, "destructive", ("paused", True, "write", "medium"), ("ok", False, "destructive", "high")),
        ("write", True, "read", ("paused", True, "write", "medium"), ("ok", True, "read", "medium")),
        ("destructive", True, "write", ("ok", True, "write", "high"), None),
        ("read", False, "destructive", ("ok", False, "destructive", "high"), None),
    ],
)
def test_a_change_of_kind(acme, admin, server, was, on, now, after, confirmed):
    server.tools = [tool("it", was)]
    add_connector(acme, server.url, tools=["it"] if on else [], allow_destructive=was == "destructive")
    refresh(admin, server, tool("it", now))
    assert (row(admin), len(inbox(acme, acme.ada, "tools_changed"))) == (after, 1 if confirmed else 0)
    if confirmed:
        assert refusal(acme.api(acme.ada).post(f"{CRM}/tools/it/confirm")) == (403, "session_required")
        assert refusal(admin.post(f"{CRM}/tools/it/confirm", json={"digest": "older"})) == (409, "tool_changed")
        ok(admin.post(f"{CRM}/tools/it/confirm"))
        assert (row(admin), inbox(acme, acme.ada, "tools_changed")) == (confirmed, [])


@pytest.mark.parametrize(("hold", "state", "shown"), [(False, "ok", "New words."), (True, "paused", "The it tool.")])
def test_a_new_description_is_applied_or_held(acme, admin, server, hold, state, shown):
    server.tools = [tool("it")]
    add_connector(acme, server.url, hold_changes=hold)
    refresh(admin, server, tool("it", description="New words."))
    assert (row(admin)[0], tools_of(admin)["it"]["description"]) == (state, shown)
    (line,) = ok(admin.get(f"{CRM}/history"))["results"]
    assert (line["waits"], line["diff"][0]["lines"]) == (hold, ["-The it tool.", "+New words."])


def test_a_pause_outlasts_switching_and_ends_when_the_change_is_taken_back(acme, admin, server):
    server.tools = [tool("it")]
    add_connector(acme, server.url)
    assert refresh(admin, server, tool("it", annotations={"readOnlyHint": False})) == ["does_more"]
    for on in (False, True):
        assert ok(admin.patch(f"{CRM}/tools/it", json={"on": on}))["state"] == "paused"
    assert refresh(admin, server, tool("it")) == ["changed_back"]
    assert row(admin) == ("ok", True, "read", "low")


def test_a_mark_lapses_with_the_description(acme, admin, server):
    add_connector(acme, server.url)
    ok(admin.patch(f"{CRM}/tools/mystery", json={"kind": "read"}))
    assert refresh(admin, server, *server.tools[:3], tool("mystery", None, description="Other.")) == ["mark_lapsed"]
    assert ok(admin.post(f"{CRM}/tools/mystery/confirm"))["kind"] == "write"


def test_a_gone_tool_stays_in_its_toolset_and_returns_new(acme, admin, server):
    server.tools = [tool("it"), tool("spare")]
    toolset = add_connector(acme, server.url, tools=["it"], key_mode="both").toolset
    ok(admin.patch(f"{CRM}/tools/it", json={"needs_own_key": True, "risk": "medium"}))
    assert refresh(admin, server) == ["gone", "gone"]
    for days, left in ((29, {"it", "spare"}), (2, {"it"})):
        with acme.scope():
            Tool.objects.update(gone_at=F("gone_at") - timedelta(days=days))
        remove_gone_tools()
        assert tools_of(admin).keys() == left
    assert ok(admin.get(f"/api/toolsets/{toolset.pk}"))["tools"] == ["it"]
    assert refresh(admin, server, tool("it")) == ["returned"]
    assert (row(admin), tools_of(admin)["it"]["needs_own_key"]) == (("new", False, "read", "medium"), True)


def test_one_notice_a_day_gathers_what_waits(acme, admin, server):
    managers_draft(acme, server)
    ok(admin.post(f"{CRM}/live"))
    for name in ("first", "second"):
        assert refresh(admin, server, *server.tools, tool(name)) == ["new"]
    assert row(admin, "first") == ("new", False, "read", "low")
    for person in (acme.ada, acme.max):
        (notice,) = inbox(acme, person, "tools_changed")
        assert (len(notice.body.splitlines()), notice.link) == (2, "/connectors/acme-crm/history")
    ok(admin.patch(f"{CRM}/tools/first", json={"on": True}))
    assert "first" not in inbox(acme, acme.ada, "tools_changed")[0].body
    ok(admin.patch(f"{CRM}/tools", json={"tools": {"second": False}}))
    assert inbox(acme, acme.ada, "tools_changed") == inbox(acme, acme.alice, "tools_changed") == []


def test_an_unchanged_or_empty_automatic_listing_writes_nothing_that_the_gate_reads(acme, admin, server):
    connector = add_connector(acme, server.url)
    revision = Revision.current(acme.organisation.pk)
    assert refresh(admin, server, *(dict(reversed(entry.items())) for entry in server.tools)) == []
    server.tools = []
    assert list_automatically(connector).changes == []
    assert Revision.current(acme.organisation.pk) == revision


def test_automatic_listings_use_no_personal_or_refused_key(acme, admin, server):
    connector = add_connector(acme, server.url)
    assert list_automatically(add_connector(acme, server.url, key="key-ada", key_mode="each_person")) is None
    server.fail("tools/list", Status(401))
    assert not list_automatically(connector).ok
    assert list_automatically(connector) is None
    assert ok(admin.get(CRM))["state"] == "needs_attention"
