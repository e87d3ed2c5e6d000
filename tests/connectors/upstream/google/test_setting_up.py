"""A Google connector's settings, presets and accounts, through the API."""

import re

import httpx
import pytest

from connectors.demo.fakes.google.samples import ALICE, ALICE_HOME, BEN
from connectors.registry.google.options import clean_added_apis
from connectors.upstream.google.hosts import ADDRESS
from tests.connectors.registry.oauth.signing_in import ok, run_revocations
from tests.connectors.upstream.google.office import CONNECTOR, OWN, Office, client_at
from tests.support.agents import refusal


def test_a_name_is_enough_and_the_address_is_googles(acme):
    made = ok(acme.api(acme.ada).post("/api/connectors", json={"name": "Google", "kind": "google"}))
    assert (made["address"], made["key_format"], made["key_mode"]) == (ADDRESS, "oauth", "each_person")
    assert acme.api(acme.max).post("/api/connectors", json={"name": "Mine", "kind": "google"}).status_code == 403


def test_settings_that_cannot_work_name_their_field(acme, fake):
    ada = acme.api(acme.ada)
    for field, value in [
        ("address", "https://google.example"),
        ("key_mode", "company"),
        ("key_format", "bearer"),
        ("extra_headers", {"X-HTTP-Method-Override": "DELETE"}),
        ("oauth_client", {**client_at(fake), "scopes": ["more"]}),
        ("services", ["drive", "maps"]),
        ("services", []),
        ("writable", ["tasks"]),
        ("added_apis", ["tasks"]),
        ("added_apis", ["drive v2"]),
        ("added_apis", ["tasks v1", "tasks v2"]),
        ("outbound_allowlist", ["not an address"]),
    ]:
        reply = ada.post("/api/connectors", json={"name": "G", "kind": "google", "address": fake.url, field: value})
        assert (reply.status_code, list(reply.json()["fields"])) == (400, [field])


@pytest.mark.parametrize(
    "typed",
    [
        "\ufeff Tasks  V1 \r\n",
        "tasks/v1, tasks:v1",
        "https://tasks.googleapis.com/$discovery/rest?version=v1",
        "https://www.googleapis.com/discovery/v1/apis/tasks/v1/rest",
    ],
)
def test_an_api_is_named_as_people_paste_it(typed):
    assert clean_added_apis(typed) == ["tasks:v1"]


def test_listing_takes_no_grant_and_consent_is_read_only_by_default(acme, fake):
    office = Office(acme, fake, writable=None, services=["Gmail ", "drive"], oauth_client=None)
    assert {tool["kind"] for tool in ok(office.ada.get(f"{CONNECTOR}/tools"))["results"]} == {"read"}
    assert ok(office.ada.get(CONNECTOR))["next_listing_at"]
    whole = client_at(fake)
    for client in ({"client_id": whole["client_id"]}, whole):
        assert refusal(office.alice.post(f"{OWN}/authorize", json={})) == (409, "oauth_client_missing")
        office.change(oauth_client=client)
    asked = httpx.URL(ok(office.alice.post(f"{OWN}/authorize", json={}))["url"]).params
    scopes = {scope.rpartition("/")[2] for scope in asked["scope"].split()}
    assert scopes == {"openid", "email", "drive.readonly", "gmail.readonly"}
    assert (asked["access_type"], asked["code_challenge_method"], asked.get("resource")) == ("offline", "S256", None)


def test_presets_set_the_switches(acme, fake):
    office = Office(acme, fake)

    def on(preset):
        ok(office.ada.post(f"{CONNECTOR}/preset", json={"preset": preset}))
        tools = ok(office.ada.get(f"{CONNECTOR}/tools"))["results"]
        return {it["name"] for it in tools if it["on"]} & {"read_message", "create_draft", "send_message", "trash_file"}

    assert on("Read only") == {"read_message"}
    assert on("safe_writes") == {"read_message", "create_draft"}
    assert on("everything") == {"read_message", "create_draft", "send_message"}
    office.change(allow_destructive=True)
    assert "trash_file" in on("everything")
    assert office.ada.post(f"{CONNECTOR}/preset", json={"preset": "most"}).status_code == 400


def test_disconnecting_revokes_only_an_accounts_last_grant(office, fake, acme):
    office.connect(ALICE, "work")
    office.connect(ALICE_HOME, session=office.ben)
    assert list(office.accounts(office.ben)) == ["alice-home"]
    assert ok(office.ada.get(CONNECTOR))["people_with_key"] == 2
    assert office.alice.delete(OWN, params={"alias": "nothing"}).status_code == 404
    ok(office.alice.delete(OWN, params={"alias": "Home"}))
    assert {outcome for _, outcome in run_revocations(acme)} == {"still_in_use"}
    assert (list(office.accounts()), fake.sign_in.revoked) == (["work"], [])

    ok(office.ben.delete(OWN))
    assert run_revocations(acme)[-1] == ("removed_by_owner", "revoked")
    assert fake.sign_in.revoked == [ALICE_HOME]
    assert office.data("search_files")["account"] == "work"


def test_the_profile_says_when_each_account_was_connected(office):
    assert len(re.findall(r">\d\d? [A-Z][a-z]{2} \d{4}<", office.alice.get("/profile/connections").text)) == 2


def test_diagnose_probes_each_account_and_service(office, fake, acme):
    office.connect(BEN, "shared", without=("calendar.events",))
    office.change(writable=["calendar"])
    fake.disabled.add("gmail")
    fake.sign_in.revoke(ALICE_HOME)
    found = {it["alias"]: it for it in ok(office.alice.post(f"{OWN}/diagnose"))["results"]}
    codes = {
        alias: {it["service"]: it["code"] for it in found[alias]["services"] if it["code"] != "ok"} for alias in found
    }
    assert codes["work"] == {"gmail": "api_not_enabled"}
    assert codes["shared"] == {"gmail": "api_not_enabled", "calendar": "scope_missing"}
    assert list(codes["home"].values()) == ["sign_in_again"] * 5
    tools = found["shared"]["tools"]
    assert tools["needs_consent"] == ["create_event", "update_event", "delete_event"]
    assert "send_message" in tools["unavailable"]
    assert "list_events" in tools["callable"]

    ok(office.ada.post(f"{CONNECTOR}/test"))
    assert not office.accounts()["home"]["works"]
    assert [event.person for event in acme.events("connector_tested") if event.person] == [acme.alice.email]
    assert refusal(office.ben.post(f"{OWN}/diagnose")) == (409, "personal_key_missing")
    assert refusal(acme.api(acme.alice).post(f"{OWN}/diagnose")) == (403, "session_required")


def test_diagnose_probes_an_added_api(office, fake):
    def codes():
        results = ok(office.alice.post(f"{OWN}/diagnose"))["results"]
        return {it["alias"]: found["code"] for it in results for found in it["services"] if found["service"] == "tasks"}

    office.change(added_apis=["tasks v1"])
    office.give_all()
    office.connect(ALICE, "work")
    assert codes() == {"home": "scope_missing", "work": "ok"}
    fake.disabled.add("tasks")
    assert codes()["work"] == "api_not_enabled"
    assert not office.writes
