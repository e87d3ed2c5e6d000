import csv

from playwright.sync_api import expect

from audit import chain
from tests.benchmarks.record import fill
from tests.e2e.browser import check_page


def test_an_admin_filters_exports_and_sets_retention(acme, open_as):
    fill(acme.organisation.pk, 9, people=[acme.alice.email, acme.ben.email])
    acme.api(acme.ada).patch("/api/organisation", json={"name": "Acme & <Sons>"}).raise_for_status()
    chain.catch_up(acme.organisation.pk)
    page = open_as(acme, acme.ada, "/audit")
    check_page(page, "audit-log")

    page.get_by_label("Person").fill(" ada ")
    page.get_by_role("button", name="Filter", exact=True).click()
    expect(page.get_by_text("No events match")).to_be_visible()
    page.get_by_label("Person").fill("")
    page.get_by_text("More filters").click()
    page.get_by_label("Actor").fill("Ada")
    page.keyboard.press("Enter")
    expect(page.locator("tbody tr")).to_have_count(1)
    with page.expect_download() as download:
        page.get_by_role("button", name="Export CSV").click()
    rows = csv.DictReader(download.value.path().read_text("utf-8-sig").splitlines())
    assert [row["type"] for row in rows] == ["audit_exported", "organisation_changed"]

    page.get_by_role("link", name="Organisation changed").click()
    expect(page.get_by_role("cell", name="Acme & <Sons>")).to_be_visible()
    check_page(page, "audit-event")

    page.go_back()
    page.get_by_role("link", name="Chain and retention").click()
    page.get_by_label("Days to keep events").fill("400")
    page.get_by_role("button", name="Save").click()
    page.get_by_role("dialog").get_by_role("button", name="Save").click()
    expect(page.get_by_text("Events are now kept for 400 days.")).to_be_visible()
    check_page(page, "audit-chain")

    page.get_by_label("Days to keep events").fill("")
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_text("Events are now kept for ever.")).to_be_visible()
