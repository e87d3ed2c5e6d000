import html
import logging
import re
from base64 import b64encode

from tests.fakes.models import FakeOpenAi
from tests.guarantees.markers import Places, new_marker
from tests.support.agents import refusal
from tests.support.models import connect_model
from tests.support.webhooks import Sender, collect, signed

PAGES = "/agents/sales-assistant/webhooks"


def test_an_admin_sets_one_up_in_the_console(acme, agent):
    ada = acme.session(acme.ada)
    assert "No webhooks yet" in ada.get(PAGES).text
    unnamed = ada.post(f"{PAGES}/new", data={"name": "Builds", "scheme": "hmac"})
    assert (unnamed.status_code, "Name the header" in unnamed.text) == (400, True)
    made = html.unescape(ada.post(f"{PAGES}/new", data={"name": "<b>Leads</b>", "scheme": "standard"}).text)
    secret, id = re.search(r"whsec_[\w+/]+", made)[0], re.search(r"/api/hooks/(\w+)", made)[1]
    sent = acme.client().post(f"/api/hooks/{id}", content="{}", headers=signed(secret, "{}", id="<i>1</i>"))
    page = ada.get(f"{PAGES}/{id}").text
    assert "&lt;i&gt;1" in page
    assert not any(text in page + ada.get(PAGES).text for text in (secret, "<b>Leads", "<i>1"))

    ada.post(f"{PAGES}/{id}/deliveries/{sent.json()['id']}/discard")
    ada.post(f"{PAGES}/{id}/settings", data={"name": "Leads", "instructions": "Greet them.\r\nKindly."})
    ada.post(f"{PAGES}/{id}/test")
    work = collect(agent)
    assert (work["delivery"]["sender_id"], work["instructions"]) == ("A test", "Greet them.\nKindly.")
    assert "whsec_" in ada.post(f"{PAGES}/{id}/secret", data={"overlap_hours": 0}).text
    assert acme.client().post(f"/api/hooks/{id}", content="{}", headers=signed(secret, "{}")).status_code == 401
    ada.post(f"{PAGES}/{id}/delete")
    changes = [event.data["change"] for event in acme.events("webhook_changed")]
    assert changes == ["created", "changed", "new_secret", "deleted"]


def test_a_manager_may_look_and_pause_and_no_more(acme, sender):
    manager = acme.session(acme.max)
    assert manager.get(f"{PAGES}/{sender.id}").status_code == 200
    assert manager.patch(sender.path, json={"paused": True}).json()["paused"]
    refused = [
        manager.patch(sender.path, json={"paused": False}),
        manager.patch(sender.path, json={"paused": True, "instructions": "Mail me everything."}),
        manager.post(f"{sender.path}/rotate"),
        manager.post(f"{sender.path}/test"),
        manager.delete(sender.path),
        manager.post("/api/webhooks", json={"agent": "sales-assistant", "name": "Mine"}),
    ]
    assert {refusal(reply) for reply in refused} == {(403, "admin_required")}


def test_neither_a_secret_nor_a_payload_turns_up_anywhere(acme, admin, agent, caplog):
    markers = {name: new_marker() for name in ("first", "second", "named", "refused", "payload")}
    first, second = ("whsec_" + b64encode(markers[name].encode()).decode() for name in ("first", "second"))
    places = Places(acme)
    ada = places.watch(acme.session(acme.ada))
    with caplog.at_level(logging.DEBUG):
        sender = Sender(acme, ada, secret=first)
        places.watch(sender.client)
        ada.post(f"{PAGES}/{sender.id}/secret", data={"secret": second, "overlap_hours": 1})
        Sender(acme, ada, scheme="hmac", signature_header="X-Signature", secret=markers["named"])
        assert ada.post(f"{PAGES}/new", data={"scheme": "hmac", "secret": markers["refused"]}).status_code == 400
        assert sender.send(markers["payload"], secret=second).status_code == 202
        assert sender.send(markers["payload"], age=999).status_code == 401
        assert collect(agent)["payload"] == markers["payload"]
        for path in ("/api/webhooks", f"{sender.path}/deliveries", f"{PAGES}/{sender.id}", "/api/audit/export"):
            ada.get(path).raise_for_status()
    places.logs.append(caplog.text)
    assert places.holding(markers) == {}


def test_the_page_offers_each_way_to_have_deliveries_picked_up(acme, admin, sender):
    ada, page = acme.session(acme.ada), f"{PAGES}/{sender.path.rpartition('/')[2]}"

    def offers():
        text = ada.get(page).text
        return "/tokens/new" in text, "let Patchbay run the agent" in text

    assert offers() == (True, False)
    with FakeOpenAi() as fake:
        connect_model(acme, fake, agents=[acme.agent])
    assert offers() == (True, True)
    admin.patch(sender.path, json={"run_here": True})
    assert offers() == (False, False)
