import socket
from concurrent.futures import ThreadPoolExecutor

import pytest

from connectors.registry.models import Connection, Connector
from connectors.toolsets.models import Gift, Toolset
from people.models import Agent
from tests.connectors.console.connector_pages.browsing import CRM, press, visit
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
    assert begin(ada, fake_crm.url).path == CRM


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
