"""docs/getting-started.md, followed word for word on a new installation."""

import re
from types import SimpleNamespace

from playwright.sync_api import expect

from tests.support.needs import ROOT
from tests.support.processes import Site

GUIDE = " ".join((ROOT / "docs" / "getting-started.md").read_text().split())


def named(label):
    assert f"**{label}**" in GUIDE
    return label


def press(page, label, *, under=None):
    if under:
        expect(page.get_by_role("heading", name=named(under))).to_be_visible()
    page.wait_for_load_state()
    page.get_by_role("button", name=named(label), exact=True).click()


def test_the_guide_leads_from_serve_to_an_approved_write(tmp_path, open_as, fake_crm):
    with Site(tmp_path) as site:
        serve = site.serve()
        link = serve.wait_for_output(re.escape(serve.url) + r"/setup\S+")[0]
        page = open_as(SimpleNamespace(url=serve.url), path=link)
        page.get_by_label("Your organisation's name").fill("Acme")
        page.get_by_label("Your email address").fill("ada@acme.example")
        page.get_by_label("Choose a password").fill("seven lamps on a quay")
        press(page, "Set up")
        page.get_by_role("link", name="Connectors", exact=True).first.click()
        assert site.run("network", "allow", "acme", "127.0.0.1")[0] == 0

        page.get_by_role("link", name="Add a connector").click()
        page.get_by_label("Name").fill("CRM")
        page.get_by_label("Address").fill(fake_crm.url)
        press(page, "Test and continue", under="Where is it?")
        press(page, "Use it", under="How does it sign in?")
        page.locator("#id_key").fill("company-key")
        press(page, "Test and continue", under="Whose key is used?")
        press(page, "Turn on reads", under="Which tools?")
        page.get_by_role("switch", name="update_lead").check()
        press(page, "Continue")
        press(page, "Continue", under="Group them into a toolset")
        expect(page.get_by_role("heading", name=named("Make your first agent"))).to_be_visible()
        page.get_by_label("Name").fill("Sales assistant")
        press(page, "Make the agent")
        press(page, "Save and make live", under="Who gets them?")
        page.get_by_label(named("I understand")).check()
        press(page, "Save and make live")

        page.wait_for_url("**/connectors/crm")
        page.locator("#try-tool").select_option("search_leads")
        page.get_by_label("query").fill("overdue")
        press(page, "Make the call", under="Try a call")
        answer = page.locator("#answer")
        expect(answer).to_contain_text(named("It works"))

        page.locator("#try-tool").select_option("update_lead")
        page.get_by_label("status").select_option("won")
        page.get_by_label("id", exact=True).fill("1")
        press(page, "Make the call")
        expect(answer).to_contain_text(named("Waiting for approval"))
        assert [call.tool for call in fake_crm.calls] == ["search_leads"]
        with page.expect_popup() as card:
            answer.get_by_role("link", name=named("Open the approval")).click()
        press(card.value, "Approve")
        expect(answer).to_contain_text("It works")
        assert [call.tool for call in fake_crm.calls] == ["search_leads", "update_lead"]

        page.get_by_role("link", name=named("Audit log")).click()
        for words in ("search_leads", "update_lead", "Approval given"):
            expect(page.get_by_role("table")).to_contain_text(words)
        page.context.close()
