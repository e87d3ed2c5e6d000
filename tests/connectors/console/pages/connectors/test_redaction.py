from connectors.registry.models import Connector, State
from tests.connectors.console.pages.connectors.browsing import CRM, press, visit
from tests.fakes.mcp import FakeMcp, text, tool
from tests.support.connectors import add_connector

TAB, OFF = f"{CRM}/redaction", {"kinds": [], "fields": [], "patterns": []}
TYPED = {
    "redact-kinds": ["emails"],
    "redact-names": " Salary\r\n\r\ndob, salary\r\n",
    "redact-patterns": "EMP-\\d+\r\n",
}
SAVED = {"kinds": ["emails"], "fields": ["Salary", "dob"], "patterns": ["EMP-\\d+"]}


def test_an_admin_tries_a_sample_then_saves_and_history_tells(acme, fake_crm):
    add_connector(acme, fake_crm.url)
    ada, sample = acme.session(acme.ada), {"redact-sample": '<b>a@x.example</b> {"salary": 5}'}
    tried = visit(ada, TAB).send(ada, "_baseline", preview="yes", **TYPED, **sample)
    assert 'After<b>[redacted email]</b> {"salary": "[redacted]"}' in tried.text
    assert ("Emails: 1 · Fields: 1" in tried.text, ada.get(f"/api{CRM}").json()["redact"]) == (True, OFF)
    refused = tried.send(ada, "_baseline", **{"redact-patterns": "(a"})
    assert (refused.status, "missing )" in refused.text) == (400, True)
    assert "redacted from now on" in tried.send(ada, "_baseline").text
    assert ada.get(f"/api{CRM}").json()["redact"] == SAVED

    for bad in ({"patterns": ["(a"]}, {"kinds": ["names"]}, {"field": ["a"]}, ["emails"]):
        assert ada.patch(f"/api{CRM}", json={"redact": bad}).status_code == 400
    assert ada.patch(f"/api{CRM}", json={"redact": None}).json()["redact"] == OFF
    history = visit(ada, f"{CRM}/history").text
    assert all(it in history for it in ("turned on", "Added: The field Salary", "turned off", "Removed: Email add"))


def test_only_an_admin_turns_it_off_or_sees_a_result_as_it_came(acme):
    with FakeMcp([tool("read")], handlers={"read": lambda call: text("For a@x.example, EMP-7")}) as fake:
        add_connector(acme, fake.url, redact={"kinds": ["emails"]})
        with acme.scope():
            Connector.objects.update(created_by=acme.max)
        ada, manager = acme.session(acme.ada), acme.session(acme.max)
        page = visit(ada, TAB)
        tried = page.send(ada, "attempt", **TYPED)
        assert "BeforeFor a@x.example, EMP-7 AfterFor [redacted email], [redacted]" in tried.text
        [event] = acme.events("connector_called")
        assert (event.data["shown_unredacted"], event.data["redacted"]) == (True, {"emails": 1})
        assert "a@x.example" not in page.send(ada, "attempt").text  # A repeat reads what was stored.

        assert "Email addresses Only an admin can change what is redacted" in visit(manager, TAB).text
        fields = {name: it for name, it in page.form("attempt")["fields"].items() if name != "csrfmiddlewaretoken"}
        assert press(manager, TAB, **fields).status == 403
        assert manager.patch(f"/api{CRM}", json={"redact": None}).status_code == 403
        assert "For [redacted email]" in visit(manager, CRM).send(manager, "attempt").text


def test_the_wizard_offers_it_with_a_personal_label(acme, fake_crm):
    add_connector(acme, fake_crm.url, acting_for=True)
    with acme.scope():
        Connector.objects.update(state=State.DRAFT)
    ada = acme.session(acme.ada)
    for label, kinds in (("internal", []), ("personal", ["phones"])):
        assert visit(ada, f"{CRM}/setup/toolsets").send(ada, "_baseline", label=label, redact="phones").status == 200
        assert ada.get(f"/api{CRM}").json()["redact"]["kinds"] == kinds
