import re
import time

from allauth.mfa.totp.internal.auth import format_hotp_value, hotp_value
from playwright.sync_api import expect

from audit.ids import new_id
from connectors.toolsets.actions import create_toolset
from people.actions import first_run
from people.actions.accounts import make_login_link
from people.models import User
from tests.e2e.browser import check_page
from tests.fakes.mcp import FakeMcp, tool
from tests.support.connectors import add_connector
from tests.support.directory import furnish, pages
from tests.support.factories import PASSWORD, PersonFactory


def press(page, name):
    page.get_by_role("main").get_by_role("button", name=name, exact=True).click()


def code(secret, steps_on=0):
    return format_hotp_value(hotp_value(secret, int(time.time()) // 30 + steps_on))


def test_every_page(acme, open_as):
    made = furnish(acme)
    with FakeMcp([tool("find_invoice")]) as server:
        connector = add_connector(acme, server.url, agents=[made.agent], label="confidential")
    with acme.scope():
        create_toolset(connector, by=acme.principal(acme.ada), name="Look-ups")
    page, faults = open_as(acme, acme.ada), []
    for name, path in pages(acme, made).items():
        assert page.goto(path).ok
        page.wait_for_function("() => !document.querySelector('[data-picker] .pb-choices:empty')")
        try:
            check_page(page, name)
        except AssertionError as fault:
            faults.append(str(fault))
    assert not faults, "\n".join(faults)


def test_first_run_then_two_factor(acme, open_as):
    User.objects.filter(is_staff=True).update(is_staff=False)  # Those that earlier tests left behind.
    email = f"ines-{new_id()[-8:]}@sample.example".lower()
    page = open_as(acme, None, first_run.make_setup_link())
    check_page(page, "setup")
    page.get_by_label("organisation").fill("Initech")
    page.get_by_label("email").fill(email)
    page.get_by_label("password").fill(PASSWORD)
    press(page, "Set up")
    page.get_by_role("link", name="Profile").first.click()
    page.get_by_role("link", name="Turn on").click()
    page.get_by_label("password").fill(PASSWORD)
    press(page, "Confirm")
    expect(page.get_by_role("img", name="QR code")).to_be_visible()
    check_page(page, "mfa-activate")
    secret = page.locator("[data-copy]").get_attribute("data-copy")
    page.get_by_label("code").fill(code(secret))
    press(page, "Turn on")
    expect(page.get_by_role("heading", name="Recovery codes")).to_be_visible()
    check_page(page, "mfa-recovery-codes")
    recovery = page.locator("[data-copy]").get_attribute("data-copy").split()
    page.get_by_role("link", name="Done").click()
    check_page(page, "mfa")

    for second_factor in (code(secret, 1), recovery[0]):
        page.context.clear_cookies()
        page.goto("/profile")
        page.get_by_label("email").fill(email)
        page.get_by_label("password").fill(PASSWORD)
        press(page, "Sign in")
        page.get_by_label("code").fill(second_factor)
        if second_factor in recovery:
            check_page(page, "mfa-sign-in")
        press(page, "Sign in")
        expect(page.get_by_text("Signing in takes a code from your app.")).to_be_visible()


def test_someone_is_invited_joins_and_is_given_an_agent(acme, open_as):
    email = f"nina@{acme.organisation.slug}.example"
    admin = open_as(acme, acme.ada, "/people/invite")
    admin.get_by_label("Email addresses").fill(f"Nina Rao <{email.upper()}>, {acme.ben.email}")
    press(admin, "Send invitations")
    link = admin.locator("[data-secret] pre").inner_text()
    check_page(admin, "invited")
    admin.reload()
    expect(admin).to_have_url(re.compile("/people/invitations$"))

    nina = open_as(acme, None, link)
    check_page(nina, "invitation")
    nina.get_by_label("password").fill(PASSWORD)
    press(nina, "Join")
    expect(nina.get_by_role("navigation", name="Main")).to_contain_text("Nina Rao")
    nina.goto(link)
    check_page(nina, "dead-link")
    nina.goto(make_login_link(email, operator="operator"))
    check_page(nina, "login-link")
    press(nina, "Sign in")
    expect(nina.get_by_role("navigation", name="Main")).to_contain_text("Nina Rao")

    admin.goto("/agents/sales-assistant/delegations/new")
    admin.get_by_label("One person").check()
    expect(admin.get_by_role("combobox", name="Team")).to_be_hidden()
    admin.get_by_role("searchbox").fill("rao")
    expect(admin.get_by_role("radio", name="Ada")).to_be_hidden()
    admin.get_by_role("radio", name="Nina Rao").check()
    admin.get_by_role("searchbox").fill("sam@")
    expect(admin.get_by_role("radio", name="Sam")).to_be_visible()
    press(admin, "Add")
    expect(admin.locator("#delegations")).to_contain_text(email)

    nina.goto("/agents/sales-assistant/code")
    nina.get_by_role("link", name="Make a token").click()
    nina.get_by_label("Name", exact=True).fill("Laptop")
    press(nina, "Make token")
    expect(nina.get_by_role("heading", name="Your token is ready")).to_be_visible()
    check_page(nina, "token-ready")
    nina.reload()
    expect(nina.locator("[data-secret]")).to_have_count(0)


def test_switching_organisation_from_a_page_that_the_other_lacks(acme, globex, open_as):
    with globex.scope():
        PersonFactory(user=acme.ada.user)
    page = open_as(acme, acme.ada, "/agents/sales-assistant")
    page.locator("summary.pb-organisation").click()
    with page.expect_navigation() as arrival:
        page.get_by_role("link", name="Globex").click()
    assert arrival.value.ok
    expect(page.locator("summary.pb-organisation")).to_contain_text("Globex")


def test_back_after_a_mistake_opens_the_form(acme, open_as):
    page = open_as(acme, acme.ada, "/agents/new")
    for name, then in (("Sales assistant", "There is already an agent"), ("Helper", "Added Helper.")):
        page.locator("#id_name").fill(name)
        page.get_by_role("button", name="Add agent").click()
        expect(page.get_by_text(then).first).to_be_visible()
    page.go_back()
    expect(page.get_by_role("heading", name="Add an agent")).to_be_visible()
