import socket
from concurrent.futures import ThreadPoolExecutor

import pytest

from connectors.registry.models import Connection, Connector
from connectors.toolsets.models import Gift, Toolset
from people.models import Agent
from tests.connectors.console.pages.connectors.browsing import CRM, press, visit
from tests.support.connectors import add_connector


def begin(client, address, name="Acme CRM"):
    return press(client, "/connectors/new", name=name, address=address)


def to_step_three(client, fake_crm):
    return begin(client, fake_crm.url).send(client, "header")


def to_step_five(client, fake_crm, **key):
    tools = to_step_three(client, fake_crm).send(client, "key", **{"key": "company-key", **key})
    return tools.send(client, "on", on=["search_leads"]).send(client, "label")


def agents_field(page):
    return next(name for form in page.forms for name in form["fields"] if name.startswith("agents-"))


def count(tenant, *models):
    with tenant.scope():
        return [model.objects.count() for model in models]


def test_continue_setup_opens_the_first_unanswered_step(acme, fake_crm):
    ada = acme.session(acme.ada)
    page = begin(ada, f" {fake_crm.url.replace('http', 'HTTP')}\n")
    answers = [
        ("2", "header", {}),
        ("3", "key", {"key": " company-key "}),
        ("4", "on", {"on": ["search_leads"]}),
        ("4", "label", {}),
    ]
    for step, holding, typed in answers:
        assert visit(ada, f"{CRM}/setup").path == visit(ada, f"{CRM}/setup/5").path == f"{CRM}/setup/{step}"
        page = page.send(ada, holding, **typed)
    assert page.path == visit(ada, f"{CRM}/setup").path == f"{CRM}/setup/5"


def test_an_address_needs_no_scheme_and_a_failed_one_is_corrected_in_the_same_draft(acme, fake_crm):
    ada = acme.session(acme.ada)
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{silent.getsockname()[1]}/mcp"
        failed = begin(ada, address)
    assert failed.path == f"{CRM}/setup/1"
    assert "Patchbay could not connect" in failed.text
    assert failed.form("address")["fields"]["address"] == [f"https://{address}"]
    assert begin(ada, fake_crm.url).path == f"{CRM}/setup/2"
    assert count(acme, Connector, Connection) == [1, 1]


@pytest.mark.parametrize(
    ("name", "address", "cause"),
    [("Kept", "two words", "no valid host"), ("x" * 81, "a b", "1 to 80"), ("Kept", "", "required")],
)
def test_bad_input_is_kept_and_explained(acme, name, address, cause):
    page = begin(acme.session(acme.ada), address, name)
    assert (page.status, page.form("name")["fields"]["name"]) == (400, [name])
    assert cause in page.text
    assert count(acme, Connector) == [0]


def test_a_refused_key_keeps_the_other_answers_and_is_never_shown(acme, fake_crm):
    manager = acme.session(acme.max)
    typed = {"key_mode": "both", "note_for_people": "Ask IT.", "key": "marker-wrong-key"}
    page = to_step_three(manager, fake_crm).send(manager, "key", **typed)
    assert page.status == 400
    assert "marker-wrong-key" not in page.reply.text
    assert "Ask IT." in page.form("key")["fields"]["note_for_people"][0]
    assert page.send(manager, "key", key="company-key").path == f"{CRM}/setup/4"


def test_racing_submissions_duplicate_nothing(acme, fake_crm):
    clients = [acme.session(acme.ada) for _ in range(3)]
    ada = clients[0]

    def race(send):
        with ThreadPoolExecutor(3) as pool:
            pages = list(pool.map(send, clients))
        done = [page for page in pages if "already being done" not in page.text]
        assert {(page.status, page.path) for page in done} == {(200, done[0].path)}
        return done[0]

    key = race(lambda client: begin(client, fake_crm.url)).send(ada, "header")
    toolsets = key.send(ada, "key", key="company-key").send(ada, "on", on=["search_leads"])
    last = race(lambda client: toolsets.send(client, "label"))
    made = race(lambda client: last.send(client, "new_agent", name="Scout"))
    live = race(lambda client: made.send(client, agents_field(made), understood="on"))
    assert live.path == CRM
    assert count(acme, Connector, Connection, Toolset, Agent, Gift) == [1, 1, 1, 2, 1]
    assert "already a connector called “Acme CRM”" in begin(ada, fake_crm.url).text


def test_making_it_live_waits_for_the_shared_key_warning(acme, fake_crm):
    ada = acme.session(acme.ada)
    last = to_step_five(ada, fake_crm)
    warned = last.send(ada, agents_field(last))
    assert (warned.status, count(acme, Gift)) == (409, [0])
    assert "Everyone who uses Sales assistant" in warned.text
    assert "is live" in warned.send(ada, agents_field(last), understood="on").text


def test_a_first_agent_is_made_in_the_last_step_and_can_call(globex, fake_crm):
    with globex.scope():
        model = globex.agent.model
        globex.agent.delete()
        model.delete()
    gus = globex.session(globex.gus)
    empty = to_step_five(gus, fake_crm, acting_for="on")
    assert "Make your first agent" in empty.text
    made = empty.send(gus, "new_agent", name="Scout")
    assert "It works" in made.send(gus, agents_field(made)).send(gus, "attempt").text


def test_the_last_step_warns_of_a_model_that_is_not_cleared(acme, fake_crm):
    with acme.scope():
        Agent.objects.update(model=None)
    assert "until its model is cleared for restricted data" in to_step_five(acme.session(acme.ada), fake_crm).text


def test_a_review_is_returned_with_a_note_then_made_live(acme, fake_crm):
    manager, ada = acme.session(acme.max), acme.session(acme.ada)
    last = to_step_five(manager, fake_crm)
    assert "Waiting for an admin" in last.send(manager, agents_field(last), understood="on").text
    assert press(manager, f"{CRM}/live").status == 403
    review = visit(ada, CRM)
    assert all(words in review.text for words in (fake_crm.url, "search_leads", "Sales assistant acts for everybody"))
    assert review.send(ada, "note", note=" ").status == 400
    review.send(ada, "note", note="Use fewer tools.")
    assert "Use fewer tools." in visit(manager, f"{CRM}/setup").text
    assert press(ada, f"{CRM}/live").status == 409
    assert "is live" in press(ada, f"{CRM}/live", understood="on").text


def test_a_stale_wizard_leaves_a_live_connector_alone(acme, fake_crm):
    connector = add_connector(acme, fake_crm.url)
    assert press(acme.session(acme.ada), f"{CRM}/setup/2", key_format="none").path == CRM
    with acme.scope():
        assert Connection.objects.get(pk=connector.connection_id).key_format == "bearer"


def test_only_an_admin_takes_over_a_connection(acme, fake_crm):
    address = f"/connectors/new?connection={add_connector(acme, fake_crm.url).connection_id}"
    ada = acme.session(acme.ada)
    assert visit(acme.session(acme.max), address).status == 403
    visit(ada, address).send(ada, "name", name="Second")
    assert count(acme, Connector, Connection) == [2, 1]


@pytest.mark.parametrize("key", ["", "mistyped"])
def test_a_refused_choice_of_each_person_keeps_the_company_key(acme, fake_crm, key):
    ada = acme.session(acme.ada)
    to_step_five(ada, fake_crm)
    assert visit(ada, f"{CRM}/setup/3").send(ada, "key", key_mode="each_person", key=key).status == 400
    step = visit(ada, f"{CRM}/setup/3")
    assert step.form("key")["fields"]["key_mode"] == ["company"]
    assert step.send(ada, "key").path == f"{CRM}/setup/4"


@pytest.mark.parametrize("page", ["", "/setup/5"])
def test_making_it_live_approves_only_what_was_shown(acme, fake_crm, page):
    manager, ada = acme.session(acme.max), acme.session(acme.ada)
    last = to_step_five(manager, fake_crm, acting_for="on")
    last.send(manager, agents_field(last))
    stale = visit(ada, CRM + page)
    visit(manager, f"{CRM}/setup/4").send(manager, "on", on=["search_leads", "update_lead"])
    visit(manager, f"{CRM}/setup/toolsets").send(manager, "label", label="internal")
    visit(manager, f"{CRM}/setup/3").send(manager, "key", acting_for=[], understood="on")
    refused = stale.send(ada, "as_shown", understood="on")
    for change in ("update_lead: was off, now on", "label: was Personal, now Internal", "asking: was on, now off"):
        assert change in refused.text
    assert ada.get(f"/api{CRM}").json()["state"] == "draft"
    assert "is live" in refused.send(ada, "as_shown", understood="on").text


LATER = {"finish_later": "yes"}


def stored(client, part=""):
    return client.get(f"/api{CRM}{part}").json()


def test_finish_later_saves_each_step_and_asks_for_nothing_more(acme, fake_crm):
    ada = acme.session(acme.ada)
    begin(ada, fake_crm.url)

    def later(step, holding, **typed):
        page = visit(ada, f"{CRM}/setup/{step}").send(ada, holding, **typed, **LATER)
        assert (page.path, "Saved." in page.text) == (CRM, bool(typed)), page.text
        return stored(ada)

    assert later(1, "name", name="Leads")["name"] == "Leads"
    assert later(2, "_baseline")["header"] == "Authorization", "A suggestion is not an answer."
    assert later(2, "_baseline", header="x-api-key", key_format="raw", key_prefix="x")["header"] == "x-api-key"
    assert later(3, "key", acting_for="on", acting_for_header="X-User")["acting_for_header"] == "X-User"
    saved = later(3, "key", key_mode="each_person", key="key-ada", note_for_people="Ask IT.")
    assert (saved["key_mode"], saved["note_for_people"], saved["people_with_key"]) == ("each_person", "Ask IT.", 1)
    assert later(4, "on", on=["search_leads"])["tools_in_use"] == 1
    later("toolsets", "label", name="Mine")
    later("toolsets?toolset=new", "label")
    field = agents_field(visit(ada, f"{CRM}/setup/5"))
    saved = later(5, field, **{field: [acme.agent.slug]})
    assert (saved["state"], count(acme, Toolset, Gift)) == ("draft", [1, 1])


def test_finish_later_neither_drops_a_refused_key_nor_destroys_a_saved_one(acme, fake_crm):
    ada = acme.session(acme.ada)
    to_step_three(ada, fake_crm).send(ada, "key", key="company-key")
    for typed in ({"key": "wrong-key-1"}, {"key_mode": "each_person"}):
        assert visit(ada, f"{CRM}/setup/3").send(ada, "key", **typed, **LATER).status == 400
        assert (stored(ada)["has_company_key"], stored(ada)["last_test"]["verdict"]) == (True, "passed")


def test_adding_a_connector_never_takes_the_place_of_another(acme, fake_crm):
    ada = acme.session(acme.ada)
    begin(ada, fake_crm.url)
    assert "carries on with that draft" in begin(ada, fake_crm.url).text
    assert begin(ada, fake_crm.url, "Billing").path == "/connectors/billing/setup/2"
    for name, address in [("Acme CRM", f"{fake_crm.url}/other"), (" acme  crm ", f"{fake_crm.url}/other")]:
        refused = begin(ada, address, name)
        assert (refused.status, refused.form("address")["fields"]["address"]) == (400, [address])
    assert (stored(ada)["name"], stored(ada)["address"], count(acme, Connector)) == ("Acme CRM", fake_crm.url, [2])


def test_going_back_to_mend_the_capitals_of_a_name_carries_on_with_the_draft(acme, fake_crm):
    ada = acme.session(acme.ada)
    begin(ada, fake_crm.url, "acme crm")
    assert "carries on with that draft" in begin(ada, fake_crm.url, " Acme  CRM ").text
    assert (stored(ada)["name"], count(acme, Connector)) == ("Acme CRM", [1])


def test_an_agent_that_was_there_is_not_called_new(acme, fake_crm):
    ada = acme.session(acme.ada)
    page = to_step_five(ada, fake_crm).send(ada, "new_agent", name=acme.agent.name, team=acme.sales.pk)
    assert (page.status, "Made the agent" in page.text, "already an agent" in page.text) == (400, False, True)


def test_the_wizard_sets_only_the_risks_that_were_moved(acme, fake_crm):
    ada = acme.session(acme.ada)
    page = to_step_three(ada, fake_crm).send(ada, "key", key="company-key")
    ada.patch(f"/api{CRM}/tools/get_report", json={"risk": "medium"}).raise_for_status()
    typed = {"on": ["search_leads"], "risk": ["", "update_lead high", "delete_lead medium"]}
    assert "confirm with the word LOWER" in page.send(ada, "on", **typed).text
    assert page.send(ada, "on", **typed, confirm="LOWER").status == 200
    risks = {tool["name"]: tool["risk"] for tool in stored(ada, "/tools")["results"]}
    assert [risks[name] for name in ("get_report", "update_lead", "delete_lead")] == ["medium", "high", "medium"]


def test_a_manager_mends_a_returned_draft_and_no_key_follows_the_address(acme, fake_crm):
    manager, ada = acme.session(acme.max), acme.session(acme.ada)
    last = to_step_five(manager, fake_crm, acting_for="on")
    last.send(manager, agents_field(last))
    moved = {"address": f"{fake_crm.url}?region=eu"}
    assert manager.patch(f"/api{CRM}", json=moved).status_code == 403
    visit(ada, CRM).send(ada, "note", note="Use the European server.")
    second = visit(manager, f"{CRM}/setup/1").send(manager, "address", **moved)
    assert not stored(manager)["has_company_key"]
    second.send(manager, "key_format").send(manager, "key", key="company-key")
    assert "Waiting for an admin" in press(manager, f"{CRM}/review").text
    assert manager.patch(f"/api{CRM}", json={"address": fake_crm.url}).status_code == 403
