"""Why?, Who can reach this? and My agents, held against real requests."""

import pytest

from connectors.registry.models import Connector
from connectors.toolsets.models import Toolset
from tests.connectors.broker.mcp.resources.servers import GET, READ
from tests.support.door import door_for, messages_in


@pytest.mark.parametrize("request_", [READ, GET])
def test_the_explanations_agree_with_the_door(acme, crm, given, request_):
    name, admin, ada = request_[0], acme.api(acme.ada), acme.session(acme.ada)
    reach, tool = f"/api/connectors/acme-crm/tools/{name}/reach", f"conn.acme-crm.{name}"
    admin.patch(f"/api/toolsets/{crm.toolset.pk}", json={"teams": [acme.sales.pk]}).raise_for_status()
    with acme.scope():
        Connector.objects.update(key_mode="both")
    acme.session(acme.alice).put("/api/me/connector-keys/acme-crm", json={"key": "key-alice"}).raise_for_status()

    for person, code in ((acme.alice, None), (acme.ben, "personal_key_missing"), (acme.sam, "toolset_not_for_person")):
        answer = messages_in(door_for(acme, person).post(*request_))[-1]
        why = admin.get("/api/why", params={"agent": acme.agent.slug, "person": person.email, "tool": tool}).json()
        assert why["code"] == answer.get("error", {}).get("data", {}).get("code") == code
    ways = {it["person"]: it["through"][0]["needs_key"] for it in admin.get(reach).json()["results"]}
    assert [ways.get(person.email) for person in (acme.alice, acme.ben, acme.sam)] == [False, True, None]
    assert acme.api(acme.max).get(reach).json() == admin.get(reach).json()
    assert acme.alice.email in ada.get("/connectors/acme-crm/reach", params={"tool": name}).text
    assert [tool in acme.session(person).get("/why").text for person in (acme.ben, acme.sam)] == [True, False]

    with acme.scope():
        Toolset.objects.update(resources=False, prompts=False)
    assert admin.get(reach).status_code == 404
    assert admin.get("/api/why", params={"agent": acme.agent.slug, "tool": tool}).json()["code"] == "tool_not_given"


def test_my_agents_names_them_and_the_key_that_only_they_need(acme, given):
    with acme.scope():
        Connector.objects.update(key_mode="both")
    page = acme.session(acme.alice).get("/my-agents").text
    assert "resources and prompts" in page
    assert "Add your key for Acme CRM" in page
