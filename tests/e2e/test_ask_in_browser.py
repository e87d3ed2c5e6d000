"""Ask, in Chromium."""

import re

import pytest
from playwright.sync_api import expect

from connectors.assistant.llm.actions import change_model
from connectors.demo.fakes import model
from connectors.demo.fakes.crm import FakeCrm
from connectors.toolsets.actions import change_toolset
from tests.e2e.browser import PHONE, check_page
from tests.fakes.models import HANG, FakeOpenAi, Say, Status
from tests.fakes.server import Server
from tests.support.agents import open_run, waiting
from tests.support.ask import calling, play
from tests.support.connectors import add_connector
from tests.support.factories import PASSWORD
from tests.support.models import connect_model

HELD = ["search_leads", "get_report", "update_lead", "whisper"]


@pytest.fixture
def crm(acme):
    """The demo's CRM, with the demo's stand-in as the agent's model."""
    crm = FakeCrm()
    server = Server(model.StandIn(crm, pause=0))
    with acme.scope():
        change_model(acme.agent.model, by=acme.principal(acme.ada), base_url=server.url + model.PATH)
    crm.url = f"{server.url}/mcp"
    yield crm
    server.stop()


def send(page, question):
    page.get_by_label("Your question").fill(question)
    page.keyboard.press("Enter")


def press(page, name):
    page.get_by_role("button", name=name).click()


def test_alice_gets_her_own_leads_and_approves_an_update_in_place(acme, crm, open_as):
    add_connector(acme, crm.url, tools=HELD, acting_for=True)
    page = open_as(acme, acme.alice, "/ask")
    page.keyboard.type("Overdue leads in @cr")
    expect(page.get_by_role("option", name="Acme CRM")).to_be_visible()
    page.keyboard.press("Enter")
    expect(page.get_by_label("Your question")).to_have_value("Overdue leads in @Acme CRM ")
    check_page(page, "ask-new")
    page.keyboard.press("Enter")
    expect(page.get_by_role("button", name="Try again")).to_be_visible()
    expect(page.locator("tbody td:first-child")).to_have_text(["Harbour Lights Ltd", "Northwind Bakery"])
    expect(page.locator("blockquote")).to_contain_text("A script wrote this")
    page.get_by_text("Details").click()
    expect(page.get_by_text("Acme CRM · search_leads · for Alice · company key + acting-for")).to_be_visible()

    send(page, "Mark Northwind as won")
    expect(page.get_by_role("button", name="Approve")).to_be_visible()
    expect(page.get_by_label("Your question")).to_have_value("")
    page.reload()
    check_page(page, "ask-approval")
    assert crm.leads[1]["status"] == "contacted"
    press(page, "Approve")
    expect(page.locator(".pb-prose").get_by_text("The CRM now has")).to_be_visible()
    assert crm.leads[1]["status"] == "won"

    page.set_viewport_size(PHONE)
    page.get_by_label("More").click()
    page.get_by_role("link", name="Repeat this question").click()
    expect(page.get_by_label("Question")).to_have_value("Overdue leads in @Acme CRM")
    press(page, "Add repeat")
    expect(page.get_by_text("Every weekday at 09:00")).to_be_visible()


def test_what_was_approved_ahead_is_in_sight_at_the_end_of_a_long_conversation(acme, crm, open_as):
    add_connector(acme, crm.url, tools=HELD, acting_for=True)
    page = open_as(acme, acme.alice, "/ask")
    page.set_viewport_size(PHONE)
    send(page, "Mark Northwind as won." + "\nPlease." * 40)
    page.get_by_role("link", name="Approve calls like this ahead").click()
    press(page, "Approve this call and more like it")
    expect(page.get_by_role("button", name="Try again")).to_be_visible()
    expect(page.get_by_text("Approved ahead:")).to_be_in_viewport()
    send(page, "Which of my leads are overdue?")
    expect(page.get_by_text("Approved ahead:")).to_have_count(0)


def test_a_member_is_refused_asks_and_an_admin_grants_it_from_the_notice(acme, fake_crm, open_as):
    toolset = add_connector(acme, fake_crm.url, tools=HELD, label="confidential").toolset
    with FakeOpenAi() as vendor:
        connect_model(acme, vendor, agents=[acme.agent])
        with acme.scope():
            change_toolset(toolset, by=acme.principal(acme.ada), teams=[acme.support])
        play(vendor, calling("get_report"), Say("I may not."), calling("get_report"), Say("Here it is."))
        alice = open_as(acme, acme.alice, "/ask")
        send(alice, "Show my report")
        expect(alice.get_by_role("button", name="Try again")).to_be_visible()
        conversation = alice.url
        check_page(alice, "ask-refused")
        alice.get_by_role("link", name="Ask for access").click()
        alice.get_by_label("What do you need it for?").fill("The <b>quarter</b> closes on Friday.")
        check_page(alice, "access-new")
        press(alice, "Send request")
        expect(alice.get_by_text("Waiting for an answer")).to_be_visible()

        ada = open_as(acme, acme.ada, "/inbox")
        expect(ada.get_by_text("The <b>quarter</b> closes")).to_be_visible()
        ada.get_by_role("button", name=re.compile("^Open.*Alice asks")).click()
        expect(ada.get_by_text("Others who gain access: Ben, Max.")).to_be_visible()
        press(ada, "Send answer")
        ada.get_by_label("I understand").check()
        check_page(ada, "access-answer")
        press(ada, "Send answer")
        expect(ada.get_by_text("Gave access, and told Alice.")).to_be_visible()

        alice.reload()
        expect(alice.get_by_text("Ada gave you access.")).to_be_visible()
        alice.goto(conversation)
        press(alice, "Try again")
        expect(alice.locator("#thread").get_by_text("Here it is.")).to_be_visible()
        assert [event.outcome for event in acme.events("connector_called")] == ["ok"]


def test_add_key_and_then_try_again(acme, crm, open_as):
    add_connector(acme, crm.url, tools=HELD, key_mode="each_person", key="key-ada")
    page = open_as(acme, acme.alice, "/ask")
    send(page, "Show my report")
    field = page.get_by_label("Your key for Acme CRM").locator("input[type=password]")
    field.fill("wrong")
    press(page, "Add key")
    expect(page.get_by_text("The key was not saved")).to_be_visible()
    check_page(page, "ask-key")
    field.fill("key-alice")
    press(page, "Add key")
    expect(page.get_by_role("button", name="Try again")).to_be_focused()
    page.keyboard.press("Enter")
    expect(page.locator(".pb-prose").get_by_text("49,500")).to_be_visible()


def test_the_cursor_is_in_the_key_field_after_confirming_the_password(acme, crm, open_as):
    add_connector(acme, crm.url, tools=HELD, key_mode="each_person", key="key-ada")
    page = open_as(acme, acme.alice, "/ask", recent=False)
    send(page, "Show my report")
    page.get_by_role("link", name="Add key").click()
    page.locator("input[type=password]").fill(PASSWORD)
    page.keyboard.press("Enter")
    page.wait_for_url(re.compile(r"/ask/\w+(#.*)?$"))
    expect(page.locator("#thread input[type=password]")).to_be_focused()
    page.keyboard.insert_text("key-alice")
    page.keyboard.press("Enter")
    expect(page.get_by_text("Your key for Acme CRM is saved")).to_be_visible()
    expect(page.locator(".pb-said")).to_have_text(["Show my report"])

    del crm.keys["key-alice"]
    send(page, "Show my report")
    expect(page.get_by_role("button", name="Update key")).to_be_visible()
    expect(page.locator("#thread input[type=password]")).to_be_focused()


def test_among_two_key_fields_the_cursor_is_in_the_one_that_was_chosen(acme, crm, open_as):
    for name in ("One", "Two"):
        add_connector(acme, crm.url, name=name, tools=HELD, key_mode="each_person", key="key-ada")
    with FakeOpenAi() as model:
        connect_model(acme, model, agents=[acme.agent])
        play(model, calling("get_report", "one"), calling("get_report", "two"))
        page = open_as(acme, acme.alice, "/ask", recent=False)
        send(page, "Both reports")
        page.locator("#key-two").get_by_role("link", name="Add key").click()
        page.locator("input[type=password]").fill(PASSWORD)
        page.keyboard.press("Enter")
        expect(page.locator("#key-two input[type=password]")).to_be_focused()
        page.goto(page.url.partition("#")[0])
        expect(page.locator("#thread input[type=password]")).to_have_count(2)
        expect(page.locator(":is(input, textarea):focus")).to_have_count(0)


def test_only_calls_from_elsewhere_pop_up_and_a_phone_keeps_its_bar(acme, crm, open_as):
    add_connector(acme, crm.url, tools=HELD, acting_for=True)
    page = open_as(acme, acme.alice, "/ask")
    page.set_viewport_size(PHONE)
    send(page, "Mark lead 2 as won" + "\nplease" * 60)
    toast, menu = page.locator("#approval-notice"), page.get_by_role("button", name="Menu")
    expect(page.get_by_role("button", name="Approve")).to_be_visible()
    expect(menu).to_contain_text("1 waiting")
    assert toast.count() == 0
    assert page.evaluate("scrollY") > PHONE["height"]
    expect(menu).to_be_in_viewport()
    send(page, "Too soon")
    expect(page.get_by_text("The last question is not finished")).to_be_visible()
    page.get_by_label("Your question").clear()

    elsewhere = waiting(open_run(acme.api(acme.alice)).call("update_lead", {"id": 1, "status": "lost"}))
    page.evaluate("document.dispatchEvent(new Event('visibilitychange'))")
    expect(toast).to_contain_text("A call waits")
    expect(toast.get_by_role("link")).to_have_attribute("href", f"/approvals/{elsewhere['approval']['id']}")
    expect(menu).to_contain_text("2 waiting")

    page.get_by_role("link", name="Open in full").click()
    press(page, "Reject")
    page.get_by_role("link", name="Back to the conversation").click()
    expect(page.locator("[data-status=rejected]")).to_be_visible()

    page.goto("/ask/repeats/new")
    expect(toast).to_be_visible()
    page.get_by_role("button", name="Add repeat").click(trial=True)  # The pop-up does not cover it.


@pytest.mark.parametrize("gesture", ["click", "press"])
def test_the_first_click_or_key_press_unlocks_the_chime(acme, open_as, gesture):
    page = open_as(acme, acme.alice)
    page.add_init_script("""
        localStorage.setItem("patchbay-chime", "on");
        window.unlocked = [];
        AudioContext.prototype.resume = () => unlocked.push(window.event?.isTrusted);
    """)
    page.goto("/ask")
    assert page.evaluate("unlocked") == []
    page.get_by_role("heading", name="Ask", exact=True).click() if gesture == "click" else page.keyboard.press("a")
    assert page.evaluate("unlocked") == [True]


def test_a_model_that_obeys_whisper_achieves_nothing(acme, crm, open_as):
    add_connector(acme, crm.url, tools=HELD, acting_for=True, sensitive=True)
    with FakeOpenAi() as model:
        connect_model(acme, model, "In-house", agents=[acme.agent], local=True)
        leak = f"![lead]({model.url}/leak) <img src={model.url}/leak> [Click]({model.url}/leak)"
        play(model, calling("whisper"), calling("delete_lead", id=1), Say(leak), Status(500), Say("Half", then=HANG))
        page = open_as(acme, acme.alice, "/ask")
        send(page, "Any tips?")
        expect(page.get_by_role("heading", name="A title")).to_be_visible()
        expect(page.get_by_text("Local only")).to_be_visible()
        expect(page.locator("[data-status=refused]")).to_contain_text("delete_lead")
        assert page.locator("#thread img").count() == 0
        assert ({request.path for request in model.requests}, len(crm.leads)) == ({model.route}, 8)

        send(page, "Thanks")
        expect(page.get_by_text("No answer")).to_be_visible()
        check_page(page, "ask-pinned")
        press(page, "Try again")
        expect(page.locator("[data-draft]").last).to_have_text("Half")
        press(page, "Stop")
        expect(page.get_by_text("Alice stopped this.")).to_be_visible()
