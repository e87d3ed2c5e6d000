from people import notices

AGENT = "sales-assistant"


def test_bad_input_names_its_field(acme):
    ada = acme.session(acme.ada)
    for route, body, field in [
        ("agents", {"name": "A", "routed": True}, "routed"),
        ("agents", {"name": "A\x00"}, "name"),
        ("agents", {"name": "A\x1b"}, "name"),
        ("agents", {"name": "A", "team": "Nobody"}, "team"),
        ("agents", {"name": "A", "approval_seconds": 10**30}, "approval_seconds"),
        ("agents", {"name": "A", "aprovers": []}, "aprovers"),
        ("models", {"name": "M", "base_url": "ftp://models.example"}, "base_url"),
        ("models", {"name": "M", "key": "sample"}, "key"),
        ("models", {"name": "M", "pin_target": True}, "pin_target"),
        ("models", {"name": "M", "clearance": "top"}, "clearance"),
        ("teams", {"name": " SALES "}, "name"),
        ("delegations", {"agent": AGENT}, "person"),
        ("delegations", {"agent": AGENT, "team": "Sales", "everybody": True}, "person"),
        ("delegations", {"agent": AGENT, "everybody": True, "expires_at": "2001-01-01"}, "expires_at"),
        ("delegations", {"agent": AGENT, "everybody": True, "expires_at": "9999-12-31T23:59-12:00"}, "expires_at"),
        ("tokens", {"kind": "vouch"}, "agents"),
        ("tokens", {"kind": "agent"}, "agent"),
        ("tokens", {"agent": AGENT, "scopes": ["manage"]}, "scopes"),
        ("people", {}, "emails"),
        ("people", {"emails": [1]}, "emails"),
    ]:
        reply = ada.post(f"/api/{route}", json=body)
        assert (reply.status_code, list(reply.json().get("fields", ()))) == (400, [field]), body
    assert acme.events() == []


def test_an_odd_address_is_not_found(acme):
    ada = acme.api(acme.ada)
    for route in ("agents", "people", "teams", "models", "grants", "tokens", "delegations"):
        assert ada.get(f"/api/{route}/a%00%ff").status_code in (400, 404)


def test_settings_that_are_off_are_accepted_and_shown(acme):
    off = {"base_url": "", "key": "", "pin_target": False}
    made = acme.api(acme.ada).post("/api/models", json={"name": "Own", "clearance": " Restricted", **off}).json()
    shown = {"name": "Own", "model": "", "clearance": "restricted", "local": False, "kind": "openai", "has_key": False}
    unset = {"request_settings": {}, "context_tokens": None}
    assert made == {"id": made["id"], "base_url": "", "pin_target": False, **unset, **shown}


def test_roles_are_tidied_and_an_address_stays(acme):
    ada, ben = acme.api(acme.ada), f"/api/people/{acme.ben.pk}"
    assert ada.patch(ben, json={"roles": [" Key  buyer", "key buyer"]}).json()["roles"] == ["Key buyer"]
    assert ada.patch(ben, json={"email": "other@sample.example"}).status_code == 400


def test_the_inbox_is_newest_first_and_ones_own(acme):
    with acme.scope():
        for title in ("First", "Second"):
            notices.notify([acme.alice, acme.ben], "sample", title)
    alice = acme.api(acme.alice)
    alice.post(f"/api/inbox/{alice.get('/api/inbox').json()['results'][0]['id']}/read")
    acme.api(acme.ben).post("/api/inbox/read")
    shown = [(notice["title"], bool(notice["read_at"])) for notice in alice.get("/api/inbox").json()["results"]]
    assert shown == [("Second", True), ("First", False)]
