from urllib.parse import urlencode

from playwright.sync_api import expect

from tests.e2e.browser import check_page
from tests.fakes.mcp import FakeMcp, tool
from tests.fakes.server import serve
from tests.support.connectors import add_connector
from tests.support.factories import PASSWORD
from tests.support.oauth import OAuthClient, query_of


async def desktop_app(scope, receive, send):
    await send({"type": "http.response.start", "status": 200, "headers": [(b"content-type", b"text/html")]})
    await send({"type": "http.response.body", "body": b"<h1>Connected</h1>"})


def test_from_sign_in_to_a_connected_client_and_back(acme, open_as):
    with FakeMcp([tool("find"), tool("list"), tool("amend", "write")]) as fake:
        add_connector(acme, fake.url)
        add_connector(acme, fake.url, name="Calendar", key_mode="each_person", tools=["find"])
    with serve(desktop_app) as desktop:
        app, page = OAuthClient(acme, redirect_uri=f"{desktop.url}/callback"), open_as(acme)
        page.origins.add(desktop.url)
        page.goto(f"/oauth/authorize?{urlencode(app.request())}")
        page.locator("[name=login]").fill(acme.alice.email)
        page.locator("[name=password]").fill(PASSWORD)
        page.keyboard.press("Enter")
        expect(page.get_by_role("heading", name="Let this client act as you?")).to_be_visible()
        check_page(page, "consent")
        page.get_by_role("button", name="Allow").click()
        expect(page.get_by_role("heading", name="Connected")).to_be_visible()
    tokens = app.exchange(query_of(page.url)["code"]).raise_for_status().json()

    page.goto(f"/oauth/authorize?{urlencode(app.request(resource=f'{app.resource}x'))}")
    check_page(page, "refused")
    page.get_by_role("link", name="Go to My agents").click()
    expect(page.get_by_role("link", name="Add your key for Calendar")).to_be_visible()
    check_page(page, "my-agents")
    page.get_by_role("link", name="Set up a client").click()
    page.get_by_role("link", name="Claude Desktop").click()
    expect(page.get_by_text("If Patchbay is on a private network")).to_be_visible()
    check_page(page, "my-agent")
    page.goto("/profile/clients")
    check_page(page, "clients")
    page.get_by_role("button", name="Revoke").click()
    page.get_by_role("dialog").get_by_role("button", name="Revoke").click()
    expect(page.get_by_text("No clients yet")).to_be_visible()
    assert app.refresh(tokens).json()["error"] == "invalid_grant"
