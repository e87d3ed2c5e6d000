import pytest

from tests.connectors.console.pages.connectors.browsing import press
from tests.support.connectors import add_connector
from tests.support.managing import CRM, managers_draft, ok, refusal

SWITCHES = pytest.mark.parametrize("switch", ["resources", "prompts"])


@SWITCHES
def test_turning_one_on_widens_what_the_company_key_shows(acme, admin, server, switch):
    path = f"/api/toolsets/{add_connector(acme, server.url, label='personal').toolset.pk}"
    assert refusal(admin.patch(path, json={switch: True})) == (409, "shared_key_warning")
    assert ok(admin.get(path))[switch] is False
    assert ok(admin.patch(path, json={switch: True, "understood": True}))[switch] is True
    ok(admin.patch(path, json={switch: False}))
    assert refusal(admin.patch(path, json={switch: True})) == (409, "shared_key_warning")


@SWITCHES
def test_once_live_a_manager_can_only_narrow(acme, admin, server, switch):
    manager = managers_draft(acme, server)
    path = f"/api/toolsets/{ok(manager.post(f'{CRM}/toolsets', json={'name': 'Notes', switch: True}))['id']}"
    ok(admin.post(f"{CRM}/live", json={"understood": True}))
    assert manager.patch(path, json={"label": "internal"}).status_code == 403
    ok(manager.patch(path, json={"name": "Files", switch: True}))
    ok(manager.patch(path, json={switch: False}))
    assert manager.patch(path, json={switch: True}).status_code == 403
    assert manager.post(f"{CRM}/toolsets", json={"name": "More", switch: True}).status_code == 403


def test_the_page_sets_both(acme, admin, server):
    toolset, session = add_connector(acme, server.url).toolset, acme.session(acme.ada)
    page = f"/connectors/acme-crm/toolsets/{toolset.pk}"
    press(session, page, name="All", label="internal", resources="on", prompts="on")
    assert "resources and prompts" in session.get("/connectors/acme-crm/toolsets").text
    press(session, page, name="All", label="internal", prompts="on")
    saved = ok(admin.get(f"/api/toolsets/{toolset.pk}"))
    assert (saved["resources"], saved["prompts"]) == (False, True)
