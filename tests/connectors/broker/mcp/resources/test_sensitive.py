"""A sensitive connector's resources and prompts reach only a client whose model is local."""

from tests.connectors.broker.mcp.resources.servers import GET, LISTS, READ, error


def test_resources_and_prompts_need_a_local_client_and_pin_it(acme, fake, given):
    ada = acme.api(acme.ada)
    ada.patch("/api/connectors/acme-crm", json={"sensitive": True}).raise_for_status()
    assert {error(given, *asked)["data"]["code"] for asked in (READ, GET)} == {"local_model_required"}
    assert [given.result(method)[key] for method, key in LISTS.items()] == [[], [], []]
    assert not any(fake.seen(method) for method in fake.methods)

    ada.patch(f"/api/tokens/{given.http.token.pk}", json={"local": True}).raise_for_status()
    assert given.result(*READ)["contents"][0]["text"] == "The plan"
    assert [event.tool for event in acme.events("conversation_pinned")] == ["resources/read"]
