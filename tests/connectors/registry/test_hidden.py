"""Extra headers and the secrets in addresses are kept like keys."""

import gzip
import json
import logging
from importlib import import_module

import pytest
from django.apps import apps

from connectors.registry.models import Connection, Connector
from connectors.upstream.secret_parts import MARK
from people.admin_site.rows import address as admin_address
from people.models import User
from tests.connectors.console.operators.commands import patchbay
from tests.connectors.console.pages.connectors.browsing import CRM, visit
from tests.connectors.registry.oauth import signing_in
from tests.connectors.registry.oauth.signing_in import ENTERED, OWN, ok
from tests.fakes.mcp import FakeMcp, text
from tests.fakes.models import FakeOpenAi, Say
from tests.fakes.oauth import ProtectedMcp
from tests.fakes.rest import FakeRest
from tests.guarantees.markers import Places, new_marker
from tests.support.agents import decide, open_run, waiting
from tests.support.connectors import add_connector
from tests.support.models import answer, chat, connect_model

API = f"/api{CRM}"


@pytest.fixture
def places(acme, caplog):
    places = Places(acme)
    caplog.set_level(logging.DEBUG)
    # The test's own requests are made on this thread, and are not Patchbay's to keep out of the log.
    places.addFilter(lambda record: not (record.name.startswith("http") and record.threadName == "MainThread"))
    logging.root.addHandler(places)
    yield places
    logging.root.removeHandler(places)


@pytest.fixture
def ada(acme, places):
    return places.watch(acme.session(acme.ada))


@pytest.fixture
def markers():
    return {name: new_marker() for name in ("token", "header", "other")}


def carried(request):
    return request.query.get("token"), request.headers.get("x-second")


@pytest.fixture
def fake():
    with FakeMcp(handlers={"echo": lambda call: text("{} {}".format(*carried(call.request)))}) as server:
        yield server


@pytest.fixture
def connector(acme, fake, markers):
    headers = {"X-Second": markers["header"], "X-Region": "eu"}
    return add_connector(acme, f"{fake.url}?v=2&token={markers['token']}", extra_headers=headers)


@pytest.fixture
def apply(tmp_path):
    def apply(tenant, text):
        (tmp_path / "set-up.yaml").write_text(text)
        status, printed = patchbay("apply", tmp_path / "set-up.yaml", "--organisation", tenant.organisation.slug)
        assert status == 0, printed
        return printed

    return apply


def sent(acme, fake):
    assert open_run(acme.api(acme.alice)).call("echo").status_code == 200
    return carried(fake.calls[-1].request)


def test_they_reach_the_server_and_nobody_else(acme, ada, fake, connector, markers, places, tmp_path):
    echoed = ok(open_run(places.watch(acme.api(acme.alice))).call("echo"))
    assert echoed["result"]["content"][0]["text"] == "[hidden] [hidden]"
    assert carried(fake.calls[-1].request) == (markers["token"], markers["header"])
    shown = ok(ada.get(API))
    assert MARK.sub("*", shown["address"]) == f"{fake.url}?v=2&token=*"
    assert shown["extra_headers"] == {"X-Second": None, "X-Region": None}

    User.objects.filter(pk=acme.ada.user_id).update(is_staff=True)
    assert "token=[hidden:" in ada.get(admin_address(Connection, "change", connector.connection_id)).text
    for path in (CRM, f"{CRM}/settings", "/api/connections", "/api/audit/events"):
        ada.get(path).raise_for_status()
    assert patchbay("backup", tmp_path / "backup")[0] == 0
    places.replies += [gzip.decompress((tmp_path / "backup").read_bytes()), patchbay("export", acme.organisation.slug)]
    assert places.holding(markers) == {}


def test_other_changes_keep_them(acme, ada, fake, connector, markers, apply):
    shown, exported = ok(ada.get(API)), patchbay("export", acme.organisation.slug)[1]
    call = waiting(open_run(acme.api(acme.alice)).call("write"))
    ok(ada.patch(API, json={"address": shown["address"], "extra_headers": shown["extra_headers"], "hourly_limit": 9}))
    assert visit(ada, f"{CRM}/settings").send(ada, "extra_headers", hourly_limit="8").status == 200
    ok(ada.patch(API, json={"address": f"{fake.url}?v=2&token={markers['token']}"}))
    apply(acme, exported)
    assert sent(acme, fake) == (markers["token"], markers["header"])
    assert ok(decide(acme.session(acme.alice), call))
    assert fake.calls[-1].name == "write"

    changes = {"address": f"{fake.url}?v=2&token={markers['other']}", "company_key": "company-key"}
    ok(ada.patch(API, json=changes | {"extra_headers": {"x-second": None}}))
    apply(acme, exported)
    assert sent(acme, fake) == (markers["other"], markers["header"])
    assert ada.patch(API, json={"extra_headers": {"X-Third": None}}).status_code == 400


@pytest.mark.parametrize("of_connection", [False, True])
def test_they_do_not_follow_the_connector_to_another_address(acme, ada, fake, connector, markers, of_connection):
    path = f"/api/connections/{connector.connection_id}" if of_connection else API
    with FakeMcp() as other:
        ok(ada.patch(path, json={"address": ok(ada.get(API))["address"].replace(fake.url, other.url)}))
        assert "Enter the whole address again" in ok(ada.post(f"{API}/test", json={"key": "k-1"}))["message"]
        ok(ada.patch(path, json={"address": other.url}))
        assert "X-Second has no value" in ok(ada.post(f"{API}/test", json={"key": "k-1"}))["message"]
        assert other.requests == []
        ok(ada.patch(API, json={"extra_headers": {"X-Second": markers["header"], "X-Region": None}}))
        assert ok(ada.post(f"{API}/test", json={"key": "k-1"}))["ok"]
        assert other.requests[0].headers.items() >= {"x-second": markers["header"], "x-region": "eu"}.items()


def test_a_copied_mark_opens_nothing(acme, globex, ada, fake, connector, markers, apply):
    printed = apply(globex, patchbay("export", acme.organisation.slug)[1].replace("@", "@copy."))
    assert "hidden part of address" in printed
    ok(ada.post("/api/connectors", json={"name": "Copy", "address": ok(ada.get(API))["address"]}))
    fake.requests.clear()
    for admin, path in ((ada, "/api/connectors/copy"), (globex.session(globex.gus), API)):
        assert not ok(admin.post(f"{path}/test", json={"key": "k-1"}))["ok"]
    assert fake.requests == []


def test_lost_secrets_can_be_entered_again_without_losing_the_key(acme, ada, fake, connector, markers):
    with acme.scope():  # As after a restore without keys.
        Connection.objects.update(sealed_values=b"")
        Connector.objects.update(sealed_values=b"")
    assert open_run(acme.api(acme.alice)).call("echo").status_code == 502
    headers = {"X-Second": markers["header"], "X-Region": "eu"}
    ok(ada.patch(API, json={"address": f"{fake.url}?v=2&token={markers['token']}", "extra_headers": headers}))
    assert sent(acme, fake) == (markers["token"], markers["header"])


def test_a_connector_that_leaves_a_shared_connection_takes_them_along(acme, ada, fake, connector, markers):
    ok(ada.post("/api/connectors", json={"name": "Second", "connection": connector.connection_id}))
    ok(ada.patch("/api/connectors/second", json={"key_format": "none"}))
    assert ok(ada.post("/api/connectors/second/test"))["ok"]
    assert fake.seen("tools/list")[-1].query["token"] == markers["token"]
    assert sent(acme, fake) == (markers["token"], markers["header"])


def test_a_whole_address_can_be_secret(acme, ada, fake, markers, places):
    fake.handlers["echo"] = lambda call: text(call.request.path)
    for _ in range(2):
        entered = {"name": "Zap", "address": f"{fake.url}/{markers['token']}", "secret_address": "on"}
        assert visit(ada, "/connectors/new").send(ada, "address", **entered).status == 200
    assert [it["slug"] for it in ok(ada.get("/api/connectors"))["results"]] == ["zap"]
    add_connector(acme, f"{fake.url}/{markers['other']}", key=None, secret_address=True)
    assert visit(ada, f"{CRM}/settings").send(ada, "extra_headers", hourly_limit="8").status == 200
    assert ok(open_run(acme.api(acme.alice)).call("echo"))["result"]["content"][0]["text"] == "/[hidden]"
    assert fake.calls[-1].request.path == f"/mcp/{markers['other']}"
    assert ada.patch(API, json={"secret_address": False}).status_code == 400
    assert places.holding(markers) == {}


def test_a_documents_address(acme, ada, markers, places):
    with FakeRest() as api:
        paths = {"/orders": {"get": {"operationId": "listOrders"}}}

        def document(seen):
            info = {"title": "Shop", "version": "1", "description": seen.target}
            paths["/orders"]["get"]["summary"] = seen.target
            whole = {"openapi": "3.0.0", "info": info, "paths": paths}
            return (200, whole) if seen.target.endswith(markers["token"]) else (404, {})

        api.answers["/openapi.json"] = document
        url = f"{api.url}/openapi.json?token={markers['token']}"
        confirming = visit(ada, "/connectors/new?kind=openapi").send(ada, "document_url", document_url=url)
        assert confirming.send(ada, "address", address=f"{api.url}?key={markers['other']}").status == 200
        ok(ada.patch("/api/connectors/shop", json={"key_format": "none"}))
        assert visit(ada, "/connectors/shop/document").send(ada, "document_url").status == 200
        assert ok(ada.post("/api/connectors/shop/test"))["ok"]
        assert api.last.target == f"/orders?key={markers['other']}"
    assert places.holding(markers) == {}


def test_a_models_address(acme, ada, markers, places):
    with FakeOpenAi(key="ollama") as vendor:
        vendor.url += f"?token={markers['token']}"
        model = connect_model(acme, vendor, agents=[acme.agent])
        path = f"/api/models/{model.pk}"
        ok(ada.patch(path, json={"name": "Other", "base_url": ok(ada.get(path))["base_url"]}))
        vendor.script.append(Say(f"Run ollama serve with {markers['token']}"))
        assert answer(chat(open_run(acme.api(acme.alice)))) == "Run ollama serve with [hidden]"
        assert vendor.requests[-1].query == {"token": markers["token"]}
    ada.get(f"/models/{model.pk}").raise_for_status()
    assert places.holding(markers) == {}


@pytest.mark.parametrize("entered", [False, True])
def test_signing_in_tells_nobody(acme, ada, markers, places, entered):
    with ProtectedMcp() as fake:
        fake.url += f"?token={markers['token']}"  # Its metadata repeats this as the resource.
        endpoints = fake.service.endpoints
        client = {**ENTERED, **endpoints, "token_endpoint": f"{endpoints['token_endpoint']}?key={markers['other']}"}
        signing_in.live(ada, fake.url, oauth_client=client if entered else None)
        ok(ada.patch(API, json={"oauth_client": {"scopes": ["read"]}}))
        assert signing_in.whoami(open_run(acme.api(acme.ada))) == "ada"
        assert "resource=" in ok(ada.post(f"{OWN}/authorize"))["url"]
        assert markers["token"] not in json.dumps(fake.service.asked)
    assert places.holding(markers) == {}


def test_what_was_stored_in_the_clear_is_sealed_and_goes_on_working(acme, ada, fake, markers, monkeypatch):
    migration = import_module("connectors.broker.migrations.0011_seal_hidden_values")
    # Approvals have another shape today. tests/upgrade has the release's own.
    monkeypatch.setattr(migration.Organisation, "move_approvals", lambda *arguments: None)
    query = f"?token={markers['token']}"
    with ProtectedMcp() as protected, FakeOpenAi(key="model-key") as vendor:
        with monkeypatch.context() as released:
            released.setattr("connectors.registry.actions.connectors.hide_settings", lambda row, wanted: wanted)
            released.setattr("connectors.assistant.llm.actions.hide_address", lambda row, typed, present: typed)
            add_connector(acme, fake.url + query, extra_headers={"X-Second": markers["header"]})
            signing_in.draft(ada, protected.url + query, name="Signed", key_mode="company", oauth_client=ENTERED)
            signing_in.connect(ada, "company", "/api/connectors/signed")
            vendor.url += query
            connect_model(acme, vendor, agents=[acme.agent])

        with acme.scope():
            for _ in range(2):
                migration.Organisation(apps, acme.organisation.pk).seal()
        shown = [ada.get(path).text for path in ("/api/connectors", "/api/models", f"{CRM}/settings")]
        assert not [marker for marker in markers.values() if marker in str(shown)]

        assert sent(acme, fake) == (markers["token"], markers["header"])
        assert ok(ada.post("/api/connectors/signed/test"))["ok"]
        signing_in.connect(ada, "again", "/api/connectors/signed")
        assert answer(chat(open_run(acme.api(acme.alice)))) == "Hello there."
