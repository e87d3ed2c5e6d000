import pytest

from people.models import Grant
from tests.support.managing import CRM, inbox, managers_draft, ok, refusal

# On a live connector that Max set up: the request, and whether he may make it. Admins always may.
REQUESTS = [
    *(("GET", f"{CRM}/{tab}", None, True) for tab in ("tools", "toolsets", "history", "people")),
    *(("POST", f"{CRM}/{verb}", None, True) for verb in ("test", "refresh", "pause")),
    ("POST", f"{CRM}/resume", None, False),
    ("POST", f"{CRM}/live", None, False),
    ("POST", f"{CRM}/test", {"key": "second-key"}, False),
    ("PATCH", CRM, {"note_for_people": "Ask IT."}, True),
    *(
        ("PATCH", CRM, {name: True}, False)
        for name in ("allow_destructive", "acting_for", "raised_caps", "allow_sampling")
    ),
    *(("PATCH", CRM, {name: "other"}, False) for name in ("name", "note_for_agents", "company_key", "header")),
    ("PATCH", CRM, {"hourly_limit": 5}, False),
    ("PATCH", CRM, {"key_mode": "both"}, False),
    ("PATCH", CRM, {"key_format": "raw"}, False),
    ("PATCH", CRM, {"address": "https://other.example"}, False),
    ("PATCH", f"{CRM}/tools/save", {"on": True}, False),
    ("PATCH", f"{CRM}/tools/save", {"risk": "low"}, False),
    ("PATCH", f"{CRM}/tools/save", {"on": False, "risk": "high"}, True),
    ("PATCH", f"{CRM}/tools/mystery", {"kind": "read"}, False),
    ("PATCH", f"{CRM}/tools", {"tools": {"mystery": True}}, False),
    ("POST", f"{CRM}/toolsets", {"name": "More", "tools": ["save"]}, True),
    ("POST", f"{CRM}/toolsets", {"name": "Lower", "tools": ["find"], "label": "internal"}, False),
    ("PATCH", "{toolset}", {"label": "internal"}, False),
    ("PUT", "{toolset}/agents/sales-assistant", None, True),
    ("DELETE", "{toolset}/agents/sales-assistant", None, True),
    ("GET", "{connection}", None, False),
    ("PATCH", "{connection}", {"header": "x-key"}, False),
]


def test_each_kind_of_person_against_each_action(acme, globex, admin, server):
    manager = managers_draft(acme, server)
    toolset = ok(manager.post(f"{CRM}/toolsets", json={"name": "Leads", "tools": ["find"]}))["id"]
    connection = ok(admin.post(f"{CRM}/live"))["connection"]
    with acme.scope():
        Grant.objects.create(person=acme.sam, team=acme.support)
    others = {
        "outsider": (globex.api(globex.gus), 404),
        "other manager": (acme.api(acme.sam), 403),
        "member": (acme.session(acme.alice), 403),
        "admin's ask token": (acme.api(acme.ada, scopes=["ask"]), 403),
        "agent": (acme.token_client("agent", agent=acme.agent), 403),
        "nobody": (acme.client(), 401),
    }
    removals = [("DELETE", "{toolset}", None, True), ("DELETE", CRM, None, True)]
    for method, pattern, body, manager_may in [*REQUESTS, *removals]:
        path = pattern.format(toolset=f"/api/toolsets/{toolset}", connection=f"/api/connections/{connection}")
        for who, (client, status) in others.items():
            assert client.request(method, path, json=body).status_code == status, (who, method, pattern, body)
        status = manager.request(method, path, json=body).status_code
        assert status < 300 if manager_may else status == 403, (method, pattern, body, status)
        if (method, pattern, body, manager_may) in REQUESTS:
            ok(admin.request(method, path, json=body))


def test_others_see_only_the_name_state_and_key_mode(acme, server):
    manager = managers_draft(acme, server)
    with acme.scope():
        Grant.objects.all().delete()
    summary = {"slug": "acme-crm", "name": "Acme CRM", "state": "draft", "health": "working", "key_mode": "company"}
    for client in (manager, acme.api(acme.alice)):
        assert ok(client.get("/api/connectors"))["results"] == [ok(client.get(CRM))] == [summary]
        assert client.post("/api/connectors", json={"name": "Mine", "address": server.url}).status_code == 403


def test_a_manager_corrects_a_first_entry_only_until_it_has_worked(acme, server):
    manager = acme.session(acme.max)
    made = ok(manager.post("/api/connectors", json={"name": "Acme CRM", "address": "mistyped.example"}))
    assert manager.post("/api/connectors", json={"name": "Two", "connection": made["connection"]}).status_code == 403
    assert not ok(manager.post(f"{CRM}/test"))["ok"]
    ok(manager.patch(CRM, json={"address": server.url, "header": "x-api-key", "key_format": "raw"}))
    assert ok(manager.post(f"{CRM}/test", json={"key": "company-key"}))["ok"]
    server.key = "another"
    assert not ok(manager.post(f"{CRM}/test"))["ok"]
    for change in ({"address": "other.example"}, {"header": "x-key"}, {"company_key": "another"}):
        assert manager.patch(CRM, json=change).status_code == 403


@pytest.mark.parametrize(
    ("verb", "body", "title"), [("live", None, "is live"), ("return", {"note": "No."}, "returned")]
)
def test_review_tells_the_admins_and_then_the_manager(acme, admin, server, verb, body, title):
    manager = managers_draft(acme, server)
    for _ in range(2):
        assert ok(manager.post(f"{CRM}/review"))["in_review"]
    assert len(inbox(acme, acme.ada, "review")) == 1
    assert refusal(manager.post(f"{CRM}/{verb}", json=body)) == (403, "admin_required")
    assert not ok(admin.post(f"{CRM}/{verb}", json=body))["in_review"]
    assert (inbox(acme, acme.ada, "review"), title in inbox(acme, acme.max, "review")[0].title) == ([], True)


def test_a_manager_lifts_their_own_pause(acme, admin, server):
    manager = managers_draft(acme, server)
    ok(admin.post(f"{CRM}/live"))
    assert ok(manager.post(f"{CRM}/pause"))["paused_by"] == acme.max.email
    assert ok(manager.post(f"{CRM}/resume"))["state"] == "live"
