"""Approving ahead, and deciding many calls at once, in Chromium."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from playwright.sync_api import expect

from tests.e2e.browser import check_page, screenshot
from tests.fakes.mcp import FakeMcp, tool
from tests.support.agents import open_run, waiting
from tests.support.connectors import add_connector
from tests.support.door import door_for, with_sdk
from tests.support.processes import wait_for

TICKET = {"project": {"type": "string"}, "title": {"type": "string"}, "points": {"type": "integer"}}


@pytest.fixture
def desk(acme):
    tools = [tool("find_tickets"), tool("file_ticket", "write", inputSchema={"type": "object", "properties": TICKET})]
    with FakeMcp(tools, key={"company-key"}) as fake:
        add_connector(acme, fake.url, name="Desk")
        yield fake


def ticket(number):
    return {"project": "Apollo", "title": f"Ticket {number}", "points": 3}


def test_one_decision_on_a_card_covers_fifty_writes_of_a_client(acme, desk, open_as):
    run = open_run(acme.api(acme.alice))
    run.call("find_tickets", connector="desk").raise_for_status()
    page = open_as(acme, acme.alice, waiting(run.call("file_ticket", ticket(0), connector="desk"))["approval"]["url"])
    page.get_by_text("Approve calls like this ahead").click()
    page.get_by_role("group", name="title").get_by_label("Anything").check()
    page.get_by_role("group", name="points").get_by_label("At most").check()
    page.get_by_label("Calls a day").fill("50")
    page.get_by_label("For", exact=True).select_option(label="A week")
    check_page(page, "card-ahead")
    page.get_by_role("button", name="Approve this call and more like it").click()
    expect(page.get_by_text("Only when project is “Apollo”, title is anything, points is at most 3")).to_be_visible()

    async def write(client):
        return [await client.call_tool("desk__file_ticket", ticket(number)) for number in range(1, 52)]

    door = door_for(acme, acme.alice)
    with ThreadPoolExecutor(1) as apart:  # Playwright has this thread's event loop.
        *covered, last = apart.submit(with_sdk, door, write).result()
    assert not any(result.is_error for result in covered)
    assert "today's calls (50) are used up" in last.content[0].text
    assert [call.arguments for call in desk.calls[1:]] == [ticket(number) for number in range(51)]

    page.goto("/agents/sales-assistant/standing-approvals")
    expect(page.get_by_text("50 of 50 used")).to_be_visible()
    check_page(page, "agent-standing")
    page.get_by_role("link", name="file_ticket").click()
    expect(page.locator("tbody tr")).to_have_count(50)
    screenshot(page, "standing")
    page.go_back()
    page.get_by_role("checkbox", name="file_ticket").check()
    page.get_by_role("button", name="Set the bounds").click()
    check_page(page, "standing-new")


def test_enter_in_the_reason_rejects_the_ticked_calls(acme, desk, open_as):
    job = open_run(acme.token_client("agent", agent=acme.agent))
    held = [waiting(job.call("file_ticket", ticket(number), connector="desk")) for number in range(2)]
    page = open_as(acme, acme.ada, "/approvals")
    page.locator("[data-tick-all]").check()
    page.get_by_label("Reason for rejecting").fill("Not yet")
    page.get_by_label("Reason for rejecting").press("Enter")

    expect(page.locator("[name=ids]")).to_have_count(0)
    assert [job.read(call)["status"] for call in held] == ["rejected", "rejected"]
    assert not desk.calls


def test_an_admin_decides_two_hundred_calls_in_three_clicks(acme, desk, open_as):
    job = open_run(acme.token_client("agent", agent=acme.agent))

    def hold(numbers):
        return [waiting(job.call("file_ticket", ticket(number), connector="desk")) for number in numbers]

    hold(range(3))
    page = open_as(acme, acme.ada, "/approvals")
    check_page(page, "queue")  # While it is short: tabbing through 400 controls takes a minute.
    page.goto("/inbox")
    hold(range(3, 200))

    page.locator("a[href='/approvals']").first.click()
    expect(page.locator("[name=ids]")).to_have_count(200)
    [late] = hold([200])
    expect(page.locator("[data-stale]")).to_be_visible()
    page.locator("[data-tick-all]").check()
    page.locator("button[value=approve]").click(timeout=180_000)

    expect(page.locator("[name=ids]")).to_have_count(1, timeout=180_000)
    wait_for(lambda: len(desk.calls) >= 200)
    assert sorted(call.arguments["title"] for call in desk.calls) == sorted(ticket(it)["title"] for it in range(200))
    assert job.read(late)["status"] == "waiting_approval"
