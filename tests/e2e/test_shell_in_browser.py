import re

import pytest
from playwright.sync_api import expect

from people.models import Team
from tests.connectors.console.pages.sample_pages import (
    URLS,
    sample_templates,  # noqa: F401
)
from tests.e2e.browser import PHONE, check_page
from tests.support.factories import PASSWORD, PersonFactory

pytestmark = [pytest.mark.urls(URLS), pytest.mark.usefixtures("sample_templates")]


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def test_signing_in_and_out(acme, open_as):
    page = open_as(acme, path="/sample")
    page.get_by_label("Email").fill(acme.ada.email)
    page.get_by_label("Password").fill("wrong")
    button(page, "Sign in").click()
    expect(page.get_by_role("alert")).to_be_focused()
    check_page(page)
    page.get_by_label("Password").fill(PASSWORD)
    button(page, "Sign in").click()
    expect(page).to_have_title("Samples · Patchbay")
    check_page(page)
    expect(page.locator(".pb-user")).to_be_in_viewport(ratio=1)
    page.locator(".pb-user").click()
    button(page, "Sign out").click()
    expect(page).to_have_url(re.compile("/accounts/login/|/$"))
    page.goto("/sample")
    expect(page).to_have_title("Sign in · Patchbay")


@pytest.mark.parametrize(
    "path",
    [
        "/accounts/password/reset/",
        "/accounts/password/change/",
        "/accounts/2fa/",
        "/nowhere",
    ],
)
def test_account_and_error_pages(acme, open_as, path):
    page = open_as(acme, acme.ada, path)
    expect(page).to_have_url(path)
    check_page(page)


def test_confirming_a_sign_in_leads_back_to_the_page(acme, open_as):
    page = open_as(acme, acme.ada, "/sample/guarded", recent=False)
    check_page(page)
    page.get_by_label("Password").fill(PASSWORD)
    button(page, "Confirm").click()
    expect(page).to_have_url("/sample/guarded")
    page.goto("/accounts/2fa/totp/activate/")
    expect(page.get_by_alt_text("QR code")).to_be_visible()
    check_page(page)


def test_a_form_from_errors_to_saved(acme, open_as):
    page = open_as(acme, acme.ada, "/sample/new")
    page.get_by_label("Filter Tools").fill(" LEADS ")
    expect(page.get_by_role("checkbox")).to_have_count(1)
    page.get_by_role("checkbox").check()
    button(page, "Save").click()
    page.get_by_role("alert").get_by_role("link", name="Name").click()
    expect(page.get_by_label("Name")).to_be_focused()
    expect(page.get_by_text("1 of 12 chosen")).to_be_visible()
    check_page(page)
    page.get_by_label("Name").fill("wide")
    button(page, "Save").click()
    page.get_by_label("I understand").check()
    button(page, "Save").click()
    expect(page.get_by_text("Saved wide.")).to_be_visible()


def test_buttons_ask_first_and_post_once(acme, open_as):
    page = open_as(acme, acme.ada, "/sample")
    posts = []
    page.on("request", lambda request: posts.append(request) if request.method == "POST" else None)
    button(page, "Remove").click()
    check_page(page, "confirm")
    button(page, "Cancel").click()
    assert posts == []
    button(page, "Remove").click()
    button(page.get_by_role("dialog"), "Remove").click()
    expect(page.get_by_text("Saved removed.")).to_be_visible()
    with acme.scope():
        assert Team.objects.filter(name="removed").count() == len(posts) == 1

    page.wait_for_load_state()
    sent = button(page, "Widen").evaluate(
        "b => { let n = 0; b.form.addEventListener('submit', () => n++); b.click(); b.click(); return n }"
    )
    assert sent == 1
    page.get_by_label("I understand").check()
    button(page, "Continue").click()
    expect(page.get_by_text("Saved wide.")).to_be_visible()
    expect(page).to_have_url("/sample")


def test_htmx_answers_and_failures_reach_the_screen(acme, open_as):
    page = open_as(acme, acme.ada, "/sample")
    page.get_by_role("searchbox").fill("ben")
    expect(page.locator("[data-name]")).to_have_text(["Ben"])
    expect(page.get_by_role("searchbox")).to_be_focused()
    button(page, "Copy the sample").click()
    expect(page.get_by_text("Copied")).to_be_visible()
    assert page.evaluate("navigator.clipboard.readText()") == '{"name": "Ada"}'
    button(page, "Send nothing").click()
    expect(page.get_by_role("alert")).to_be_focused()
    button(page, "Try").click()
    expect(page.get_by_role("log")).to_contain_text("It is in use.")
    assert page.faults == []
    page.context.set_offline(True)
    button(page, "Try").click()
    expect(page.get_by_role("log")).to_contain_text("Patchbay could not be reached")
    page.faults.clear()


def test_the_phone_menu_the_theme_and_the_switcher(acme, globex, open_as):
    with globex.scope():
        PersonFactory(user=acme.ada.user, name="Ada")
    page = open_as(acme, acme.ada, "/sample")
    page.set_viewport_size(PHONE)
    expect(page.get_by_role("link", name="Inbox")).to_be_hidden()
    button(page, "Menu").click()
    page.locator(".pb-user").click()
    button(page, "Dark").click()
    page.locator(".pb-organisation").click()
    page.get_by_role("link", name="Globex").click()
    expect(page.locator(".pb-organisation")).to_contain_text("Globex")
    expect(page.locator("html")).to_have_attribute("data-bs-theme", "dark")


def test_the_checks_notice_a_bad_page(acme, open_as):
    page = open_as(acme, path="/accounts/login/")
    bad = '<input tabindex="-1"><canvas width="900"></canvas><p style="color: red">Inline</p>'
    page.locator("main").evaluate("(main, bad) => main.insertAdjacentHTML('beforeend', bad)", bad)
    page.get_by_text("Inline").evaluate("p => p.style.cssText = 'color: #222; background: light-dark(#fff, #111)'")
    expected = r"(?s)dark: color-contrast.*light: label.*scrolls sideways.*cannot reach <input"
    with pytest.raises(AssertionError, match=expected):
        check_page(page, "bad")
    assert any("CSP" in fault for fault in page.faults)
    page.faults.clear()
