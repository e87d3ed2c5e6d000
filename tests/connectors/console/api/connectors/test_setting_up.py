import pytest

from tests.fakes.mcp import FakeMcp, tool
from tests.support.connectors import add_connector
from tests.support.managing import CRM, inbox, key_owners, ok, refusal, tools_of


def test_an_admin_goes_from_an_address_to_a_live_connector(acme):
    api = acme.api(acme.ada)
    with FakeMcp([tool("find"), tool("save", "write")], key="company-key") as fake:
        made = api.post("/api/connectors", json={"name": "Acme CRM", "address": fake.url})
        assert (made.status_code, made.json()["slug"], made.json()["state"]) == (201, "acme-crm", "draft")
        assert api.post("/api/connectors/acme-crm/test").json()["ok"] is False
        assert api.post("/api/connectors/acme-crm/live").json()["code"] == "not_tested"
        assert api.post("/api/connectors/acme-crm/test", json={"key": "company-key"}).json()["ok"]
        assert add_connector(acme, fake.url).slug == "acme-crm-2"
    assert [tool["on"] for tool in api.get("/api/connectors/acme-crm/tools").json()["results"]] == [False, False]
    assert api.patch("/api/connectors/acme-crm/tools/find", json={"on": True}).json()["on"]
    toolset = {"name": "Leads", "tools": ["find"], "agents": ["sales-assistant"], "understood": True}
    assert api.post("/api/connectors/acme-crm/toolsets", json=toolset).json()["tools"] == ["find"]
    live = api.post("/api/connectors/acme-crm/live").json()
    assert (live["state"], live["tools_in_use"], live["agents"]) == ("live", 1, ["sales-assistant"])


@pytest.mark.parametrize(
    ("settings", "field"),
    [
        ({"name": "x" * 81}, "name"),
        ({"address": "ftp://crm.example"}, "address"),
        ({"kind": "soap"}, "kind"),
        ({"kind": "openapi"}, "document"),
        ({"key_format": "digest"}, "key_format"),
        ({"sensitive": "very"}, "sensitive"),
        ({"oauth_client": {"id": "x"}}, "oauth_client"),
        ({"document": "{}"}, "document"),
        ({"key_mode": "each_person", "key_format": "none"}, "key_mode"),
        ({"key_mode": "each_person", "company_key": "k"}, "company_key"),
        ({"key_mode": "each_person", "acting_for": True}, "acting_for"),
        ({"key_format": "none", "company_key": "k"}, "company_key"),
        ({"key_format": "prefix"}, "key_prefix"),
        ({"header": "Host"}, "header"),
        ({"extra_headers": {"authorization": "x"}}, "extra_headers"),
        ({"extra_headers": {"x-acting-for": "x"}, "acting_for": True}, "extra_headers"),
        ({"extra_headers": {"x-team": "a\r\nb"}}, "extra_headers"),
        ({"hourly_limit": 10**30}, "hourly_limit"),
        ({"timeout_seconds": "nan"}, "timeout_seconds"),
        ({"company_key": "one\ntwo"}, "company_key"),
    ],
)
def test_a_setting_that_cannot_work_is_refused_by_name(admin, server, settings, field):
    reply = admin.post("/api/connectors", json={"name": "Acme CRM", "address": server.url, **settings})
    assert (reply.status_code, list(reply.json()["fields"])) == (400, [field])
    assert ok(admin.get("/api/connectors"))["results"] == ok(admin.get("/api/connections"))["results"] == []


def test_a_server_that_wants_no_key_needs_only_a_name_and_an_address(admin, server):
    server.key = None
    empty = {"sensitive": False, "oauth_client": None}
    ok(admin.post("/api/connectors", json={"name": " Acme  CRM ", "address": f" {server.url}\n", **empty}))
    assert ok(admin.post(f"{CRM}/test"))["ok"]
    live = ok(admin.post(f"{CRM}/live"))
    assert (live["name"], live["state"], live["key_format"], live["sensitive"]) == ("Acme CRM", "live", "none", False)


def test_going_live_needs_a_test_of_the_present_endpoint(admin, server):
    ok(admin.post("/api/connectors", json={"name": "Acme CRM", "address": server.url, "company_key": "company-key"}))
    assert ok(admin.post(f"{CRM}/test"))["ok"]
    ok(admin.patch(CRM, json={"header": "x-api-key", "key_format": "raw", "company_key": "company-key"}))
    assert refusal(admin.post(f"{CRM}/live")) == (409, "not_tested")


def test_a_shared_connection_changes_for_all_or_is_left_behind(acme, admin, server):
    connection = add_connector(acme, server.url).connection_id
    for name in ("Two", "Three"):
        ok(admin.post("/api/connectors", json={"name": name, "connection": connection, "company_key": "second-key"}))
    assert ok(admin.patch("/api/connectors/three", json={"header": "x-other"}))["connection"] != connection
    assert ok(admin.get(CRM))["has_company_key"]

    changed = ok(admin.patch(f"/api/connections/{connection}", json={"header": "x-api-key"}))
    assert (changed["connectors"], key_owners(acme)) == (["acme-crm", "two"], set())
    assert ok(admin.get(CRM))["state"] == "needs_attention"
    assert len(inbox(acme, acme.ada, "needs_attention")) == 1
    assert refusal(admin.delete(f"/api/connections/{connection}")) == (409, "in_use")
    for path in (CRM, "/api/connectors/two", f"/api/connections/{connection}"):
        ok(admin.delete(path))
    assert inbox(acme, acme.ada, "needs_attention") == []


def test_switches_risks_and_marks_keep_their_guards(acme, admin, server):
    add_connector(acme, server.url)
    erase, mystery = f"{CRM}/tools/erase", f"{CRM}/tools/mystery"
    assert refusal(admin.patch(erase, json={"on": True})) == (400, "destructive_not_allowed")
    assert admin.patch(f"{CRM}/tools", json={"tools": {"find": False, "erase": True}}).status_code == 400
    assert tools_of(admin)["find"]["on"]
    ok(admin.patch(CRM, json={"allow_destructive": True}))
    assert refusal(admin.patch(erase, json={"risk": "medium"})) == (400, "confirmation_required")
    assert admin.patch(erase, json={"risk": "low", "confirm": "LOWER"}).status_code == 400
    assert ok(admin.patch(erase, json={"on": True, "risk": "medium", "confirm": "LOWER"}))["on"]
    ok(admin.patch(CRM, json={"allow_destructive": False}))
    assert not tools_of(admin)["erase"]["on"]

    assert refusal(acme.api(acme.ada).patch(mystery, json={"kind": "read"})) == (403, "session_required")
    assert admin.patch(f"{CRM}/tools/save", json={"kind": "read"}).status_code == 400
    assert ok(admin.patch(mystery, json={"kind": "read"}))["risk"] == "low"
    assert acme.events("tool_changed", tool="mystery")[-1].data["after"]["marked_read"]


def test_raised_caps_serve_longer_descriptions_at_once(acme, admin, server):
    server.tools = [tool("find", description="word " * 500)]
    add_connector(acme, server.url)
    assert tools_of(admin)["find"]["cuts"]
    ok(admin.patch(CRM, json={"raised_caps": True}))
    assert (tools_of(admin)["find"]["cuts"], len(tools_of(admin)["find"]["description"])) == ([], 2500)


@pytest.mark.parametrize("path", ["connectors/%00", "connectors/acme-crm/tools/%00", "toolsets/%00", "connections/%00"])
def test_a_name_that_cannot_exist_is_not_found(acme, admin, server, path):
    add_connector(acme, server.url)
    assert admin.get(f"/api/{path}").status_code in (400, 404)


def test_a_name_is_not_given_twice_but_stored_namesakes_still_save(acme, globex, admin, server):
    for name in ("Acme CRM", "Acme CRM", "Équipe"):
        add_connector(acme, server.url, name=name)
    taken = {"name": " équipe", "address": server.url}
    for reply in (admin.post("/api/connectors", json=taken), admin.patch(CRM, json=taken)):
        assert (reply.status_code, reply.json()["code"]) == (400, "name_taken")
    assert ok(admin.patch(f"{CRM}-2", json={"name": "Acme CRM", "hourly_limit": 5}))["hourly_limit"] == 5
    ok(globex.api(globex.gus).post("/api/connectors", json=taken))
