"""What a connector's pages say of its last test, its tools and their calls."""

import re

from connectors.registry.models import Tool
from tests.connectors.console.pages.connectors.browsing import CRM, Page, press, visit
from tests.fakes.mcp import FakeMcp, tool
from tests.support.agents import decide, open_run, waiting
from tests.support.connectors import add_connector


def last_test(client):
    return re.search("Last test ?(.*)Signs in with", visit(client, CRM).text)[1]


def test_a_new_draft_has_not_failed(acme, fake_crm):
    ada = acme.session(acme.ada)
    press(ada, "/connectors/new", name="Acme CRM", address=fake_crm.url)
    assert last_test(ada).startswith("Asked for a key")
    assert "Not chosen yet" in visit(ada, CRM).text
    assert "Failed" not in visit(ada, "/connectors").text
    ada.post(f"/api{CRM}/test", json={"key": "wrong-key-1"})
    assert last_test(ada).startswith("Failed")


def test_the_last_test_is_of_the_saved_key_and_address(acme, fake_crm):
    add_connector(acme, fake_crm.url)
    ada = acme.session(acme.ada)
    assert visit(ada, f"{CRM}/settings").send(ada, "_baseline", company_key="wrong-key-1").status == 400
    assert last_test(ada).startswith("Passed")
    assert "failed" in [event.outcome for event in acme.events("connector_tested")]
    visit(ada, f"{CRM}/settings").send(ada, "_baseline", address=f"{fake_crm.url}/")
    assert last_test(ada).startswith("Out of date")
    assert not ada.get(f"/api{CRM}").json()["last_test"]["ok"]


def test_unusable_tools_are_marked_and_deciding_on_one_keeps_the_switches(acme):
    with FakeMcp([tool(name) for name in ("altered", "dropped", "kept")]) as fake:
        add_connector(acme, fake.url, key=None, hold_changes=True)
        ada = acme.session(acme.ada)
        fake.tools = [tool("altered", description="Another."), tool("kept"), tool("newcomer")]
        press(ada, f"{CRM}/refresh")
    assert "altered Paused dropped Gone kept" in " ".join(re.sub("<.*?>", " ", ada.get(f"{CRM}/toolsets").text).split())
    form = visit(ada, f"{CRM}/toolsets/new").text
    assert all(words in form for words in ("· paused", "· gone", "· new"))
    overview = visit(ada, CRM)
    assert overview.form("attempt")["fields"]["tool"] == ["kept"]
    assert all(words in overview.text for words in ("altered (paused)", "dropped (gone)"))
    assert "This tool is paused" in visit(ada, f"{CRM}?tool=altered").text

    with acme.scope():
        altered = Tool.objects.get(name="altered")
    fields = visit(ada, f"{CRM}/tools").form("on")["fields"] | {"on": ["altered", "dropped"]}
    fields["digest"] = altered.proposed.digest
    back = Page(ada.post(f"{CRM}/tools/{altered.pk}/confirm", data=fields, follow_redirects=True))
    assert ("It is not saved yet" in back.text, back.form("on")["fields"]["on"]) == (True, ["altered", "dropped"])
    with acme.scope():
        assert set(Tool.objects.filter(on=True, state="ok").values_list("name", flat=True)) == {"altered", "kept"}


def test_a_rejected_calls_arguments_are_not_said_to_have_been_sent(acme, fake_crm):
    add_connector(acme, fake_crm.url)
    alice = acme.session(acme.alice)
    call = waiting(open_run(acme.api(acme.alice)).call("update_lead", {"id": 8, "status": "won"}))
    decide(alice, call, "reject").raise_for_status()
    card = visit(alice, f"/approvals/{call['approval']['id']}").text
    assert ("Nothing was sent" in card, "were sent" in card) == (True, False)
