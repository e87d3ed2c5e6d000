from playwright.sync_api import expect

from people.models import User
from tests.e2e.browser import check_page


def test_an_operator_finds_someone_and_offboards_them(acme, globex, open_as):
    User.objects.filter(pk=globex.gus.user_id).update(is_staff=True)
    page = open_as(globex, globex.gus, "/admin/")
    check_page(page, "admin-index")
    page.goto(f"/admin/people/person/?q={acme.ben.email}")
    check_page(page, "admin-list")
    page.get_by_role("link", name=acme.ben.email).click()
    check_page(page, "admin-row")
    page.get_by_role("button", name="Offboard").click()
    expect(page.get_by_text("Their access ends at once")).to_be_visible()
    check_page(page, "admin-confirm")
    page.get_by_role("button", name="Offboard").click()
    expect(page.get_by_text("Offboard, Ben: done.")).to_be_visible()
    page.goto("/admin/people/organisation/add/")
    page.get_by_role("button", name="Create an organisation").click()
    expect(page.get_by_text("This field is required.").first).to_be_visible()
    check_page(page, "admin-add")
