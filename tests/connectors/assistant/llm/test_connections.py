"""Connecting a model, over the API and in the console."""

import logging

from django.core.management import call_command

from connectors.upstream.llm.chat import base_address
from people.models import LanguageModel
from tests.fakes.models import FakeOpenAi, Say, Status
from tests.guarantees.markers import Places, new_marker
from tests.support.agents import open_run, refusal
from tests.support.models import answer, chat, connect_model, failure


def test_an_address_has_one_spelling():
    for typed in (" llm.example/v1/\n", "https://LLM.example/v1/chat/completions", "llm.example:443/v1/messages/"):
        assert base_address(typed) == "https://llm.example/v1"
    assert base_address("llm.example/a/chat/completions?api-version=1") == "https://llm.example/a?api-version=1"
    assert base_address("https://messages/") == "https://messages"


def test_the_key_goes_with_the_address_that_it_was_given_for(acme):
    with FakeOpenAi(key="right") as first, FakeOpenAi() as second:
        ada = acme.api(acme.ada)
        made = ada.post("/api/models", json={"name": "Own", "base_url": first.url, "key": "wrong"}).json()
        path = f"/api/models/{made['id']}"

        def tested(**changes):
            ada.patch(path, json=changes).raise_for_status()
            return ada.post(f"{path}/test").json()["message"]

        assert tested() == "The server refused the key (HTTP 401)."
        assert (
            tested(key=" Bearer right\n")
            == tested(key="", base_url=f"{first.url}/")
            == "Own called a tool and answered."
        )
        assert tested(base_url=second.url) == "Own called a tool and answered."
        assert "authorization" not in second.requests[0].headers
        assert tested(base_url=first.url) == "The server needs a key (HTTP 401)."
        assert tested(key="right") == "Own called a tool and answered."
        assert tested(remove_key=True) == "The server needs a key (HTTP 401)."
        assert "often ends in /v1" in tested(base_url=first.url.removesuffix("/v1"))
        assert refusal(acme.api(acme.max).post(f"{path}/test")) == (403, "admin_required")
    fates = [event.data["after"].get("key") for event in acme.events("model_changed")]
    assert fates == ["added", "replaced", "cleared", None, "added", "removed", None]


def test_a_private_address_needs_the_operator(acme, settings):
    ada = acme.api(acme.ada)
    with FakeOpenAi() as fake:
        model = connect_model(acme, fake, agents=[acme.agent], local=True)
        settings.DEVELOPMENT = False
        ada.patch(f"/api/models/{model.pk}", json={"name": "Renamed"}).raise_for_status()
        run, command = open_run(acme.api(acme.alice)), f"patchbay network allow {acme.organisation.slug} 127.0.0.1"
        assert command in ada.post("/api/models", json={"name": "B", "base_url": fake.url}).json()["message"]
        assert command in ada.post(f"/api/models/{model.pk}/test").json()["message"]
        assert (failure(chat(run)), fake.requests) == ((502, "model_unreachable"), [])
        call_command("network", "allow", acme.organisation.slug, "127.0.0.1")
        assert answer(chat(run)) == "Hello there."


def test_the_console_connects_tests_and_routes(acme, vendor):
    ada, earlier = acme.session(acme.ada), connect_model(acme, vendor, "Earlier", local=True, pin_target=True)
    form = {"name": "Own", "clearance": "restricted", "base_url": vendor.url, "kind": earlier.kind, "model": "m"}
    refused = ada.post("/models/new", data={**form, "key": vendor.key, "pin_target": "on"})
    assert (refused.status_code, "Only a local model" in refused.text, vendor.key in refused.text) == (400, True, False)
    ada.post("/models/new", data={**form, "key": vendor.key, "pin_target": "on", "local": "on"})
    with acme.scope():
        own = LanguageModel.objects.get(pin_target=True)
    assert ada.post(f"/models/{own.pk}", data={**form, "name": "Ours"}).status_code == 302
    assert "Ours called a tool and answered." in ada.post(f"/models/{own.pk}/test", follow_redirects=True).text
    agent = {"name": "Routed", "model": own.pk, "routed": "on"}
    assert ada.post("/agents/new", data=agent).status_code == 302
    assert answer(chat(open_run(acme.api(acme.ada), "routed"))) == "Hello there."
    assert "through Patchbay" in ada.post(f"/models/{own.pk}", data={**form, "base_url": ""}).text


def test_neither_the_key_nor_what_is_said_is_kept_or_shown(acme, vendor, caplog):
    key, question, places = new_marker(), new_marker(), Places(acme)
    caplog.set_level(logging.DEBUG)
    logging.root.addHandler(places)
    try:
        vendor.key = key
        model = connect_model(acme, vendor, agents=[acme.agent])
        run, ada = open_run(places.watch(acme.api(acme.alice))), places.watch(acme.session(acme.ada))
        echoes = [Say(f"It is {key}"), *(Status(code, {"error": {"message": key}}) for code in (200, 400, 401, 500))]
        for echo in echoes:
            vendor.script += [echo] if isinstance(echo, Say) else [echo, echo]
            chat(run, question)
            ada.post(f"/api/models/{model.pk}/test")
        vendor.script.append(Say(then=key))
        assert "[hidden]" in chat(run, question, stream=True).text
        for page in ("/models", f"/models/{model.pk}", "/api/models", "/api/audit/events"):
            ada.get(page).raise_for_status()
    finally:
        logging.root.removeHandler(places)
    assert vendor.saw(key)
    assert vendor.saw(question)
    assert places.holding({"key": key, "question": question}) == {}
