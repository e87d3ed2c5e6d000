from people.models import Token


def test_a_token_is_shown_once_and_can_revoke_itself(acme):
    alice = acme.session(acme.alice)
    made = alice.post("/api/tokens", json={"name": "Laptop", "agents": ["sales-assistant"]}).json()
    assert (made["scopes"], made["named_agents_only"], made["token"][:4]) == (["ask"], True, "pbp_")
    with acme.scope():
        kept = str(Token.objects.values()) + alice.get("/api/tokens").text + str([e.data for e in acme.events()])
    assert made["token"] not in kept
    laptop = acme.client(made["token"])
    assert laptop.delete(f"/api/tokens/{made['id']}").status_code == 204
    assert laptop.get("/api/me").status_code == 401
    assert [event.data["change"] for event in acme.events("token_changed")] == ["created", "revoked"]


def test_the_kind_follows_from_what_is_given(acme):
    ada = acme.session(acme.ada)
    for body, kind, scopes in [
        ({"scope": "manage"}, "person", ["manage"]),
        ({"scopes": "Ask, manage"}, "person", ["ask", "manage"]),
        ({"agent": "sales-assistant"}, "agent", []),
        ({"scopes": ["vouch"], "agents": ["sales-assistant"]}, "vouch", []),
    ]:
        made = ada.post("/api/tokens", json=body).json()
        me = acme.client(made["token"]).get("/api/me").json()
        assert (me["token"]["kind"], me["token"]["scopes"]) == (kind, scopes)


def test_a_person_allows_a_front_end_for_themselves(acme):
    bot = acme.token_client("vouch", agents=[acme.agent]).token
    alice, address = acme.session(acme.alice), f"/api/me/front-ends/{bot.pk}"
    assert alice.put(address).json()["allowed"] is True
    assert acme.session(acme.ben).get("/api/me/front-ends").json()["results"][0]["allowed"] is False
    alice.delete(address)
    assert [event.data["after"] for event in acme.events("consent_changed")] == [{"allowed": True}, {"allowed": False}]
