from urllib.parse import unquote, urlsplit

import pytest
from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext

from connectors.registry.actions.connectors import create_connector
from connectors.registry.models import Connection, Connector, Tool
from connectors.toolsets.actions import create_toolset
from connectors.toolsets.models import Gift
from people import page_urls
from people.models import Notice
from tests.connectors.console.pages.connectors.browsing import CRM, press, visit
from tests.fakes.mcp import FakeMcp, tool
from tests.support.agents import open_run
from tests.support.connectors import add_connector
from tests.support.factories import AgentFactory
from vault.models import Key

PAGES = ["tools", "toolsets", "toolsets/new", "agents", "keys", "history", "settings", "delete", "setup"]
BUTTONS = ["test", "refresh", "pause", "resume", "live", "review", "delete", "settings", "tools", "agents", "setup/2"]


def stored(tenant, name):
    with tenant.scope():
        return Connector.objects.get().tools.get(name=name)


def test_those_who_do_not_manage_it_see_only_its_name_state_and_key_mode(acme, globex, fake_crm):
    add_connector(acme, fake_crm.url)
    for tenant, person, status in [(acme, acme.max, 403), (acme, acme.alice, 403), (globex, globex.gus, 404)]:
        client = tenant.session(person)
        assert {client.get(f"{CRM}/{page}").status_code for page in PAGES} == {status}
        assert {client.post(f"{CRM}/{button}").status_code for button in BUTTONS} == {status}
        assert client.post(CRM, data={"tool": "search_leads"}).status_code == status
        assert client.get("/connections").status_code == (200 if person.is_admin else 403)
    for path in (CRM, "/connectors"):
        page = visit(acme.session(acme.alice), path)
        assert all(words in page.text for words in ("Acme CRM", "Live", "Company"))
        assert fake_crm.url not in page.text
        assert "search_leads" not in page.text


def test_a_manager_is_offered_only_what_they_may_use(acme, fake_crm):
    add_connector(acme, fake_crm.url)
    with acme.scope():
        Connector.objects.update(created_by=acme.max)
    manager = acme.session(acme.max)
    settings = visit(manager, f"{CRM}/settings")
    offered = set(settings.form("_baseline")["fields"]) - {"_baseline", "csrfmiddlewaretoken"}
    assert offered == {"note_for_people", "timeout_seconds", "text_cap"}
    assert {"id_company_key", "id_hourly_limit"} <= settings.ids
    assert settings.send(manager, "_baseline", text_cap="500", hourly_limit="9", company_key="other").status == 200
    with acme.scope():
        assert Connector.objects.values_list("text_cap", "hourly_limit").get() == (500, None)
    tools = visit(manager, f"{CRM}/tools").send(manager, "on", on=["get_report"])
    assert tools.send(manager, "on", on=["get_report", "search_leads"]).status == 403
    press(acme.session(acme.ada), f"{CRM}/pause")
    assert f"{CRM}/resume" not in visit(manager, CRM).reply.text


@pytest.mark.parametrize("name", ["Acme CRM", "顧客 管理"])
def test_every_link_lands_on_its_field_or_row(acme, fake_crm, name):
    slug = add_connector(acme, fake_crm.url, name=name, key_mode="both", hourly_limit=1).slug
    ada, run = acme.session(acme.ada), open_run(acme.api(acme.alice))
    refusals = [run.call(name, connector=slug) for name in ("delete_lead", "search_leads", "search_leads")]
    fake_crm.keys.clear()
    ada.post(f"{page_urls.connector(slug)}/test")
    with acme.scope():
        notice = Notice.objects.filter(person=acme.ada).get()
    addresses = [refusals[0].json()["fix_url"], refusals[2].json()["fix_url"], notice.link]
    addresses += [page_urls.company_key(slug), page_urls.own_key(slug)]
    for address in map(urlsplit, addresses):
        assert unquote(address.fragment) in visit(ada, address.path).ids, address
    assert {visit(ada, page_urls.connector(slug, tab)).status for tab in ("", *PAGES)} == {200}


def test_settings_keep_keys_unless_the_endpoint_changes(acme, fake_crm):
    add_connector(acme, fake_crm.url, extra_headers={"X-Region": "eu"})
    ada = acme.session(acme.ada)
    stale = visit(ada, f"{CRM}/settings")
    before = len(acme.events())
    assert stale.send(ada, "_baseline").status == 200
    assert len(acme.events()) == before
    refused = stale.send(ada, "_baseline", company_key="marker-typo")
    assert (refused.status, "marker-typo" in refused.reply.text) == (400, False)
    assert open_run(acme.api(acme.alice)).call("get_report").status_code == 200
    assert stale.send(ada, "_baseline", extra_headers="no colon", hourly_limit="0").status == 400
    moved = stale.send(ada, "_baseline", address=f"{fake_crm.url}/")
    assert "Its tools are stopped" in moved.text
    assert "Its tools are stopped" not in moved.send(ada, "_baseline", company_key="company-key").text
    assert stale.send(ada, "_baseline", hourly_limit="9").form("address")["fields"]["address"] == [f"{fake_crm.url}/"]
    assert open_run(acme.api(acme.alice)).call("get_report").status_code == 200
    assert "Your key has not been used" in stale.send(ada, "_baseline", company_key="company-key").text


def test_each_widening_waits_for_the_warning(acme, fake_crm):
    connector = add_connector(acme, fake_crm.url, label="personal", tools=["get_report"])
    ada = acme.session(acme.ada)
    with acme.scope():
        other = AgentFactory(name="Scout")
    field, toolset = f"agents-{connector.toolset.pk}", f"toolsets/{connector.toolset.pk}"
    visit(ada, f"{CRM}/settings").send(ada, "_baseline", acting_for="on")
    for path, holding, change in [
        ("settings", "_baseline", {"acting_for": []}),
        ("agents", field, {field: [acme.agent.slug, other.slug]}),
        (toolset, "label", {"tools": ["get_report", "search_leads"]}),
        (toolset, "label", {"label": "confidential"}),
    ]:
        before = len(acme.events())
        warned = visit(ada, f"{CRM}/{path}").send(ada, holding, **change)
        assert (warned.status, len(acme.events())) == (409, before), path
        assert warned.send(ada, "understood", understood="on").status == 200
        assert len(acme.events()) > before
    with acme.scope():
        Gift.objects.update(acknowledged=None)
    assert "has yet to accept" in visit(ada, f"{CRM}/toolsets").text
    warned = press(ada, f"{CRM}/{toolset}/accept")
    assert "has yet to accept" not in warned.send(ada, "understood", understood="on").text


def test_a_stale_tools_page_changes_only_what_was_moved(acme, fake_crm):
    add_connector(acme, fake_crm.url, tools=["get_report", "search_leads"])
    ada = acme.session(acme.ada)
    stale = visit(ada, f"{CRM}/tools")
    stale.send(ada, "on", on=["get_report"])
    stale.send(ada, "on", on=["get_report", "search_leads", "mystery"])
    assert [stored(acme, name).on for name in ("search_leads", "mystery")] == [False, True]


def test_risks_and_marks(acme, fake_crm):
    add_connector(acme, fake_crm.url)
    ada = acme.session(acme.ada)
    page = visit(ada, f"{CRM}/tools/{stored(acme, 'delete_lead').pk}")
    assert page.send(ada, "risk", risk="medium").status == 400
    page.send(ada, "risk", risk="medium", confirm="LOWER")
    visit(ada, f"{CRM}/tools/{stored(acme, 'mystery').pk}").send(ada, "risk", marked_read="on")
    assert (stored(acme, "delete_lead").risk, stored(acme, "mystery").kind) == ("medium", "read")


def test_a_servers_words_stay_text_and_only_the_change_that_was_read_is_confirmed(acme):
    markup = '"><img src=x onerror=alert(1)>{{ 7|add:7 }}'
    schema = {"type": "object", "properties": {markup: {"enum": [markup], "description": markup}}}
    with FakeMcp([tool("find", description=markup, inputSchema=schema), tool(markup)]) as fake:
        add_connector(acme, fake.url, key=None, hold_changes=True)
        ada, find = acme.session(acme.ada), stored(acme, "find")
        fake.tools = [tool("find", description=f"{markup}\u202e"), tool(markup)]
        press(ada, f"{CRM}/refresh")
    for path in ("", "/tools", f"/tools/{find.pk}", "/history"):
        page = visit(ada, f"{CRM}{path}")
        assert markup in page.text
        assert not any("onerror" in has for _, has in page.tags)
    assert "[U+202E]" in page.text
    assert "changed find again" in press(ada, f"{CRM}/tools/{find.pk}/confirm").text
    press(ada, f"{CRM}/tools/{find.pk}/confirm", digest=stored(acme, "find").proposed.digest)
    assert stored(acme, "find").state == "ok"


def test_delete_asks_for_the_name_and_leaves_a_connection_to_remove(acme, fake_crm):
    connector, ada = add_connector(acme, fake_crm.url), acme.session(acme.ada)
    assert press(ada, f"{CRM}/delete", name="Acme").status == 400
    assert press(ada, f"{CRM}/delete", name=" acme  crm ").path == "/connectors"
    assert "Unused" in visit(ada, "/connections").text
    ada.post(f"/connections/{connector.connection_id}/remove")
    with acme.scope():
        assert not Connection.objects.exists()


def test_a_person_adds_and_removes_their_own_key(acme, fake_crm):
    add_connector(acme, fake_crm.url, key_mode="each_person", key="key-ada")
    alice, path = acme.session(acme.alice), "/profile/connections"
    refused = visit(alice, path).send(alice, "key", key="marker-wrong")
    assert (refused.status, "marker-wrong" in refused.reply.text) == (400, False)
    assert "The key was not saved" in refused.text
    assert "Added" in refused.send(alice, "key", key="key-alice").text
    assert "Alice" in visit(acme.session(acme.ada), f"{CRM}/keys?q=ALI").text
    with acme.scope():
        Key.objects.filter(person=acme.alice).update(works=False)
    assert "Needs a new key" in visit(alice, path).text
    stale = acme.session(acme.alice, recent=False)
    assert "next=%2Fprofile%2Fconnections%23key-acme-crm" in stale.get(path).text
    assert "reauthenticate" in stale.post(path, data={"connector": "acme-crm", "key": "key-alice"}).headers["location"]
    alice.post(f"{path}/acme-crm/remove")
    assert "Not added" in visit(alice, path).text


def test_the_list_is_searched_and_filtered(acme, fake_crm):
    add_connector(acme, fake_crm.url)
    add_connector(acme, fake_crm.url, name="Billing")
    ada = acme.session(acme.ada)
    ada.post(f"{CRM}/pause")
    for query, found in {"q=+BILL+": ["billing"], "state=paused": ["acme-crm"], "q=bill&state=paused": []}.items():
        html = ada.get(f"/connectors?{query}").text
        assert [slug for slug in ("acme-crm", "billing") if f'href="/connectors/{slug}"' in html] == found


def test_lists_use_a_fixed_number_of_queries(acme, fake_crm):
    connector = add_connector(acme, fake_crm.url, key_mode="both")
    client = Client()
    for name, value in acme.session(acme.ada).cookies.items():
        client.cookies[name] = value
    paths = ["/connectors", "/connections", "/profile/connections", f"{CRM}/toolsets", f"{CRM}/agents", f"{CRM}/keys"]

    def queries(path):
        with CaptureQueriesContext(connection) as captured:
            assert client.get(path).status_code == 200
        return len(captured)

    def add(number):
        with acme.scope():
            by = acme.principal(acme.ada)
            create_connector(by=by, name=f"System {number}", address=fake_crm.url, key_mode="both")
            agents = [AgentFactory(team=acme.sales)]
            create_toolset(connector, by=by, name=str(number), tools=["mystery"], agents=agents, understood=True)
            Key.objects.create(connector_id=connector.pk, person=acme.add_person(f"Person{number}"))

    add(0)
    queries(paths[0])
    few = {path: queries(path) for path in paths}
    for number in range(1, 4):
        add(number)
    assert {path: queries(path) for path in paths} == few


def test_a_tick_answers_only_the_warning_that_was_shown(acme, fake_crm):
    connector = add_connector(acme, fake_crm.url, label="personal", acting_for=True)
    ada = acme.session(acme.ada)
    warned = visit(ada, f"{CRM}/settings").send(ada, "_baseline", acting_for=[])
    [tick] = [has["value"] for _, has in warned.tags if has.get("name") == "understood"]
    with acme.scope():
        Gift.objects.create(toolset=connector.toolset, agent=AgentFactory(name="Scout"))
    again = warned.send(ada, "_baseline", understood=tick)
    assert (again.status, "Scout" in again.text) == (409, True)


def test_a_key_is_not_replaced_by_a_save_that_is_refused(acme, fake_crm):
    add_connector(acme, fake_crm.url, label="personal", acting_for=True)
    ada, before = acme.session(acme.ada), len(acme.events())
    warned = visit(ada, f"{CRM}/settings").send(ada, "_baseline", acting_for=[], company_key="company-key")
    assert (warned.status, len(acme.events())) == (409, before)


def test_a_switch_turns_on_only_the_tool_that_was_shown(acme, fake_crm):
    add_connector(acme, fake_crm.url, tools=["get_report"])
    ada = acme.session(acme.ada)
    stale = visit(ada, f"{CRM}/tools")
    with acme.scope():
        Tool.objects.filter(name="search_leads").update(kind="write")
    refused = stale.send(ada, "on", on=["get_report", "search_leads"])
    assert (refused.status, "Tool search_leads: was read" in refused.text) == (409, True)
    assert stale.send(ada, "on", on=["get_report", "whisper"]).status == 200


def test_a_toolset_cannot_take_anothers_name_in_other_letters(acme, fake_crm):
    add_connector(acme, fake_crm.url)
    ada = acme.session(acme.ada)
    visit(ada, f"{CRM}/toolsets/new").send(ada, "name", name="Reports", label="personal")
    twin = visit(ada, f"{CRM}/toolsets/new").send(ada, "name", name="reports ", label="internal")
    assert "already has a toolset with this name" in twin.text
