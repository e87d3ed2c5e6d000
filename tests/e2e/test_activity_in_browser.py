"""Approvals, the home page, the Inbox and the explanations, in Chromium."""

import pytest
from playwright.sync_api import expect

from connectors.registry.actions.connectors import create_connector
from connectors.registry.models import Connector, Tool
from people.notices import notify
from tests.e2e.browser import check_page
from tests.fakes.mcp import FakeMcp, tool
from tests.support.agents import decide, open_run, waiting
from tests.support.connectors import add_connector

AWKWARD = {
    "lead_id": 41,
    "code": "41",
    "note": "Call back on Monday\u200b.\nPay \u202eevil\u202c" + "\n" * 80 + "and שלום עולם 100 200",
    "owner ": {"tags": ["hot", True, None], "email": ""},
    "history": "A line of history.\n" * 40,
}


@pytest.fixture
def run(acme):
    tools = [tool("search_leads"), tool("update_lead", "write", inputSchema={"type": "object"})]
    with FakeMcp(tools, key={"company-key"}) as fake:
        add_connector(acme, fake.url)
        yield open_run(acme.api(acme.alice))


def poll_now(page):
    with page.expect_response("**/approvals/waiting*") as reply:
        page.evaluate("document.dispatchEvent(new Event('visibilitychange'))")
    reply.value.finished()


def test_a_write_is_approved_from_the_toast(acme, run, open_as):
    run.call("search_leads")
    page = open_as(acme, acme.alice, "/")
    call = waiting(run.call("update_lead", AWKWARD))

    toast = page.locator("#approval-notice")
    expect(toast).to_contain_text("Sales assistant wants to use update_lead in Acme CRM")
    expect(page.locator("#approvals-badge")).to_have_text("1 waiting")
    expect(page.get_by_role("heading", name="Waiting for your approval")).to_be_visible()
    check_page(page, "home-member")
    toast.get_by_role("link", name="Review").click()
    expect(page.locator(".pb-arguments mark")).to_have_text(["⟦U+200B⟧", "⟦U+202E⟧", "⟦U+202C⟧", "⟦U+000A x80⟧"])
    check_page(page, "card")
    page.get_by_role("button", name="Approve", exact=True).click()

    expect(page.get_by_text("The call was made")).to_be_visible()
    expect(page.locator("#approvals-badge")).to_be_hidden()
    assert run.read(call)["status"] == "ok"
    waiting(run.call("update_lead"))
    for path in ("/approvals", "/profile/approvals", "/approvals/unknown"):
        page.goto(path)
        check_page(page)


def test_a_toast_stays_dismissed_and_pages_follow_a_decision(acme, run, open_as):
    first, alice = waiting(run.call("update_lead")), acme.session(acme.alice)
    page = open_as(acme, acme.alice, "/inbox")
    toast = page.locator("#approval-notice")
    toast.get_by_role("button", name="Dismiss").click()
    page.reload()
    expect(page.locator("#approvals-badge")).to_have_text("1 waiting")
    expect(toast).to_be_hidden()

    second = waiting(run.call("update_lead"))
    poll_now(page)
    expect(toast).to_contain_text("2 calls wait")
    decide(alice, second, "reject")
    poll_now(page)
    expect(toast).to_be_hidden()

    page.goto(f"/approvals/{first['approval']['id']}")
    decide(alice, first, "reject")
    expect(page.get_by_text("Nothing was sent")).to_be_visible()


def test_the_chime_is_remembered_and_a_hidden_tab_is_silent(acme, run, open_as):
    page = open_as(acme, acme.alice, "/approvals")
    switch = page.get_by_role("switch", name="Chime")
    expect(switch).not_to_be_checked()
    switch.check()
    with page.expect_response("**/approvals/waiting"):
        page.reload()
    expect(switch).to_be_checked()
    page.evaluate("() => { window.notes = 0; OscillatorNode.prototype.stop = () => notes++ }")

    waiting(run.call("update_lead"))
    expect(page.get_by_text("wants to use update_lead")).to_be_visible()
    assert page.evaluate("notes") > 0

    polls_once_hidden = """() => {
        let polls = 0;
        window.fetch = () => polls++;
        Object.defineProperty(document, "hidden", { value: true });
        document.dispatchEvent(new Event("visibilitychange"));
        return polls;
    }"""
    assert page.evaluate(polls_once_hidden) == 0


def test_an_admin_follows_a_refusal_to_its_reason(acme, run, open_as):
    page = open_as(acme, acme.ada, "/")
    check_page(page, "home-first-steps")
    run.call("search_leads")
    with acme.scope():
        Connector.objects.update(key_mode="each_person")
        Tool.objects.filter(name="update_lead").update(state="paused")
        create_connector(by=acme.principal(acme.max), name="Billing", address="https://billing.example/mcp")
        notify([acme.ada], "tools_changed", "Acme CRM changed its tools", body="update_lead now deletes.", link="/")
    run.call("update_lead")
    page.reload()
    check_page(page, "home-admin")

    page.get_by_role("table").get_by_role("link", name="Why?").click()
    expect(page.get_by_text("This call would be refused")).to_be_visible()
    expect(page.get_by_role("link", name="Fix this")).to_have_attribute(
        "href", "/connectors/acme-crm/tools#tool-update_lead"
    )
    check_page(page, "why")
    page.get_by_label("Asked by").fill("be")
    expect(page.locator("#people option", has_text="Ben")).to_have_attribute("value", acme.ben.email)
    page.get_by_label("Asked by").fill(acme.ben.email)
    page.get_by_label("Tool").select_option(label="search_leads")
    page.get_by_role("button", name="Explain").click()
    expect(page.get_by_text("Ben would be told")).to_be_visible()

    page.get_by_role("link", name="Who can reach this?").click()
    expect(page.get_by_text("5 people have a way")).to_be_visible()
    check_page(page, "reach")
    page.get_by_role("searchbox").fill("SAM@")
    expect(page.locator("#results tbody tr")).to_have_count(1)
    page.goto("/inbox")
    check_page(page)


def test_choosing_another_agent_keeps_the_asker_and_only_a_tool_on_its_list(acme, run, open_as):
    acme.api(acme.ada).post("/api/agents", json={"name": "Scout"}).raise_for_status()
    page = open_as(acme, acme.ada, "/why?agent=scout&tool=conn.elsewhere.lookup")
    page.get_by_label("Asked by").fill(acme.ben.email)
    page.locator("#agent").select_option(acme.agent.slug)
    expect(page.locator("#tool")).to_have_value("conn.acme-crm.search_leads")
    expect(page.get_by_label("Asked by")).to_have_value(acme.ben.email)

    page.locator("#tool").select_option(label="update_lead")
    page.locator("#agent").select_option("scout")
    expect(page.locator("#tool option:checked")).to_have_text("Acme CRM · update_lead")
