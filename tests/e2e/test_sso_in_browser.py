"""Single sign-on from set-up to a deactivation, against npm's oidc-provider."""

import subprocess

import pytest
from playwright.sync_api import expect

from connectors.console.sso.models import redirect_uri
from tests.connectors.broker.mcp.node import node_for
from tests.e2e.browser import check_page
from tests.fakes.everything import NODE_FOLDER
from tests.support.sso import newcomer

SECRET = "sample secret+/:%"


@pytest.fixture
def issuer(acme):
    node = node_for(NODE_FOLDER / "node_modules" / "oidc-provider")
    command = [node, NODE_FOLDER / "provider.mjs", SECRET, redirect_uri(acme.organisation)]
    with subprocess.Popen(command, env={}, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield next(line.strip() for line in process.stdout if line.startswith("http://"))
        finally:
            process.kill()


def through_provider(page, issuer, email, *, consent=True):
    page.origins.add(issuer)
    page.get_by_role("button", name="Continue to sign in").click()
    page.locator("[name=login]").fill(email)
    page.locator("[name=password]").fill("any")
    page.keyboard.press("Enter")
    if consent:
        page.get_by_role("button", name="Continue", exact=True).click()


def test_from_set_up_to_deactivation(acme, issuer, open_as):
    admin = open_as(acme, acme.ada, "/organisation/sso")
    admin.get_by_role("link", name="Set up single sign-on").click()
    typed = {"issuer": issuer, "client_id": "patchbay", "client_secret": SECRET, "domains": "sample.example"}
    for name, text in {**typed, "extra_scopes": "groups"}.items():
        admin.locator(f"[name={name}]").fill(text)
    admin.get_by_label("Let people join by signing in").check()
    check_page(admin, "sso-provider")
    admin.get_by_role("button", name="Save").click()
    admin.get_by_role("link", name="Map a group").click()
    admin.locator("[name=group]").fill("helpdesk")
    admin.locator("[name=team]").select_option(label="Support")
    admin.get_by_role("button", name="Map the group").click()
    admin.get_by_role("link", name="Try it now").click()
    through_provider(admin, issuer, acme.ada.email)
    admin.get_by_role("button", name="Require it").click()
    admin.get_by_role("dialog").get_by_role("button", name="Require it").click()
    expect(admin.get_by_text("Single sign-on is now required.")).to_be_visible()
    check_page(admin, "sso")
    admin.get_by_role("link", name="Provisioning").click()
    admin.get_by_role("link", name="Make a SCIM token").click()
    admin.locator("[name=name]").fill("Directory")
    admin.get_by_role("button", name="Make the token").click()
    directory = acme.client(admin.locator("[data-secret] pre").inner_text())
    admin.get_by_role("link", name="Done").click()
    check_page(admin, "scim")

    email, page = newcomer(), open_as(acme, path="/profile")
    page.get_by_role("link", name="Sign in with SSO").click()
    page.get_by_label("short name").fill(acme.organisation.slug)
    check_page(page, "sso-choose")
    page.get_by_role("button", name="Continue").click()
    through_provider(page, issuer, email)
    expect(page.locator(".pb-facts")).to_contain_text("Support")
    page.goto("/accounts/reauthenticate/?next=/profile")
    through_provider(page, issuer, email, consent=False)
    expect(page.get_by_label("Your name")).to_have_value("Sample Newcomer")

    (user,) = directory.get("/scim/v2/Users", params={"filter": f'userName eq "{email}"'}).json()["Resources"]
    directory.put(user["meta"]["location"], json={**user, "active": False}).raise_for_status()
    # The open page's next poll signs the session out, and may come first.
    assert page.request.get("/api/me").json()["code"] in ("no_organisation", "not_authenticated")
    page.goto(f"/sso/{acme.organisation.slug}")
    page.get_by_role("button", name="Continue to sign in").click()
    expect(page.get_by_text("Your access to Acme has ended")).to_be_visible()
