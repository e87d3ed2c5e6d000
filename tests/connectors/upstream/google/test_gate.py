"""Calls through the broker: whose accounts, which kind, and what an approval binds."""

from datetime import datetime, timedelta

import pytest
from django.utils import timezone

from connectors.demo.fakes.google.drive import add_file
from connectors.demo.fakes.google.samples import ALICE, ALICE_HOME, BEN
from tests.connectors.registry.oauth.signing_in import ok
from tests.connectors.upstream.google.office import CONNECTOR, OWN, Office
from tests.support.agents import decide, open_run, refusal, waiting
from tests.support.door import ASKS, door_for

MAIL = {"to": [BEN], "subject": "Hello", "body": "Hi"}
PROFILE = "/profile/connections?org={}#key-google"


def names(result):
    return {file["name"] for file in result["files"]}


def approved(office, call, **fields):
    ok(decide(office.alice, call, **fields))
    return office.run.read(call, wait=30)


def hatch(office, method, account="work", **arguments):
    return office.call("call_google_method", method=method, arguments=arguments, account=account)


def test_each_person_reaches_only_their_own_accounts(office, acme):
    bens = office.run_of(acme.ben)
    assert "search_files" in bens.offered()
    missing = office.call("search_files", bens, account="work")
    assert refusal(missing) == (403, "personal_key_missing")
    assert missing.json()["fix_url"].endswith(PROFILE.format(acme.organisation.slug))

    office.connect(BEN, "work", office.ben)
    assert names(office.data("search_files", bens)) == {"Ben's territory plan", "Commission"}
    assert names(office.data("search_files", account=" Home ")) == {"Holiday plan", "Household budget"}
    for account in ("home", ALICE):
        assert refusal(office.call("search_files", bens, account=account)) == (422, "invalid_arguments")
    assert office.data("list_accounts", bens) == {"accounts": [{"alias": "work", "email": BEN}]}
    assert "home, work" in office.call("search_files").json()["message"]

    trigger = open_run(acme.token_client("agent", agent=acme.agent), origin="schedule")
    assert refusal(office.call("search_files", trigger, account="*")) == (403, "personal_key_not_asked")
    assert [event.data.get("account") for event in acme.events("connector_called")] == [BEN, ALICE_HOME, None]


def test_a_read_of_all_accounts_is_partial_once_one_is_revoked(office, fake, acme):
    whole = ok(office.call("search_files", account="*"))
    merged = whole["result"]["structuredContent"]
    assert ([it["account"] for it in merged["results"]], merged["partial"]) == (["home", "work"], False)
    assert whole["details"].endswith(f"for Alice · home ({ALICE_HOME}), work ({ALICE})")
    assert acme.events("connector_called")[0].data["account"] == f"{ALICE_HOME}, {ALICE}"

    fake.sign_in.revoke(ALICE_HOME)
    for _ in range(2):  # Before and after Patchbay has learnt of it.
        merged = office.data("search_files", account="*")
        [error] = merged["errors"]
        assert (merged["partial"], error["account"], error["type"]) == (True, "home", "sign_in_again")
        assert error["fix_url"].endswith(PROFILE.format(acme.organisation.slug))
        assert {alias: it["works"] for alias, it in office.accounts().items()} == {"home": False, "work": True}
    assert refusal(office.call("search_files", account="home")) == (403, "personal_key_rejected")

    office.connect(ALICE_HOME, "home")
    assert office.data("search_files", account="*")["partial"] is False


def test_an_mcp_client_waits_for_the_account_that_its_call_names(office, fake, acme, settings):
    fake.sign_in.revoke(ALICE_HOME)
    office.data("search_files", account="home")
    settings.MCP_WAIT_SECONDS = 0.1
    door, search = door_for(acme, acme.alice, capabilities=ASKS), ("google__search_files", {"account": "home"})
    asked = door.call(*search)
    willing = {"inputResponses": {name: {"action": "accept"} for name in asked["inputRequests"]}}
    still = door.call(*search, requestState=asked["requestState"], **willing)
    assert still["isError"]
    office.connect(ALICE_HOME, "home")
    assert "Holiday plan" in names(door.call(*search, requestState=asked["requestState"])["structuredContent"])
    about = door.call("google__call_google_method", {"method": "drive.about.get", "account": "work"})
    assert not about["isError"]


def test_a_token_that_google_turns_away_is_renewed_once(office, fake):
    office.data("search_files", account="work")
    fake.sign_in.access_tokens.clear()
    assert "Pipeline" in names(office.data("search_files", account="work"))
    assert fake.sign_in.refreshes == 1


def test_an_unticked_scope_is_refused_with_the_link(office, fake, acme):
    office.connect(ALICE_HOME, "home", without=("gmail.readonly", "gmail.modify"))
    refused = office.call("search_messages", account="home")
    assert refusal(refused) == (403, "scope_missing")
    assert refused.json()["fix_url"].endswith(PROFILE.format(acme.organisation.slug))
    assert refusal(office.call("send_message", account="home", **MAIL)) == (403, "scope_missing")
    assert not fake.requests
    assert "search_messages" in office.run.offered()
    assert [error["type"] for error in office.data("search_messages", account="*")["errors"]] == ["scope_missing"]


def test_a_mail_waits_and_is_sent_from_the_named_account(office, acme):
    for account in ("*", ["work", "home"], None):
        assert refusal(office.call("send_message", account=account, **MAIL)) == (422, "invalid_arguments")
    call = waiting(office.call("send_message", account="home", **MAIL))
    assert ALICE_HOME in office.alice.get(f"/approvals/{call['approval']['id']}").text
    assert not office.writes
    assert approved(office, call)["status"] == "ok"
    assert [request.email for request in office.writes] == [ALICE_HOME]
    [event] = acme.events("connector_called")
    assert (event.data["account"], event.data["alias"]) == (ALICE_HOME, "home")


@pytest.mark.parametrize("change", ["another account takes the alias", "it is disconnected"])
def test_an_approval_is_void_once_its_account_is_another(office, change):
    call = waiting(office.call("send_message", account="home", **MAIL))
    if change == "it is disconnected":
        ok(office.alice.delete(OWN, params={"alias": "home"}))
    else:
        office.connect(BEN, "home")
    assert approved(office, call)["code"] == "approval_void"
    assert not office.writes


def test_a_standing_approval_covers_one_account_and_never_the_escape_hatch(office, acme):
    approved(office, waiting(office.call("create_draft", account="work", **MAIL)), standing_hours=1)
    assert "In force" in office.alice.get("/profile/approvals").text
    waiting(office.call("create_draft", office.run_of(acme.alice), account="home", **MAIL))
    assert office.call("create_draft", office.run_of(acme.alice), account="work", **MAIL).status_code == 200
    call = waiting(hatch(office, "drive.files.update", fileId="plan", body={"name": "New"}))
    assert decide(office.alice, call, standing_hours=1).status_code == 400


def test_approving_one_account_ahead_does_not_extend_anothers(office, acme):
    calls = [waiting(office.call("create_draft", account=alias, **MAIL)) for alias in ("work", "home", "home")]
    for call, hours in zip(calls, (1, 100, 700), strict=True):
        approved(office, call, standing_hours=hours)
    ends = sorted(it["expires_at"] for it in ok(office.alice.get("/api/standing-approvals"))["results"])
    assert [round((datetime.fromisoformat(it) - timezone.now()) / timedelta(hours=1)) for it in ends] == [1, 700]
    for alias in ("work", "home"):
        assert office.call("create_draft", office.run_of(acme.alice), account=alias, **MAIL).status_code == 200


def test_the_escape_hatch_is_judged_by_its_method(office, acme):
    assert hatch(office, "drive.about.get", account="*").json()["status"] == "ok"
    assert refusal(hatch(office, "drive.no.such")) == (422, "invalid_arguments")
    assert refusal(hatch(office, "drive.files.update", account="*", fileId="plan")) == (422, "invalid_arguments")
    renaming = waiting(hatch(office, "drive.files.update", fileId="plan", body={"name": "New"}))
    assert approved(office, renaming)["status"] == "ok"
    assert refusal(hatch(office, "drive.files.delete", fileId="plan")) == (403, "tool_off")

    office.change(allow_destructive=True)
    office.give_all()
    deleted = approved(office, waiting(hatch(office, "drive.files.delete", fileId="plan")))
    assert (deleted["status"], deleted["result"]["structuredContent"]["done"]) == ("ok", True)
    assert [(it.data["method"], it.data["kind"], it.data["risk"]) for it in acme.events("connector_called")] == [
        ("drive.about.get", "read", "low"),
        ("drive.files.update", "write", "medium"),
        ("drive.files.delete", "destructive", "high"),
    ]
    rule = {"name": "Keep", "when": 'kind == "destructive"', "effect": "deny"}
    ok(office.ada.post("/api/rules", json=rule))
    assert refusal(hatch(office, "drive.files.delete", fileId="order")) == (403, "policy_denied")


def test_an_escape_hatch_that_was_switched_on_as_a_read_never_writes(acme, fake):
    office = Office(acme, fake, escape_hatch=True, writable=[])
    office.change(writable=["drive"])
    office.connect(ALICE, "work")
    assert refusal(hatch(office, "drive.files.update", fileId="plan", body={"name": "New"})) == (403, "tool_off")
    assert hatch(office, "drive.about.get").json()["status"] == "ok"


def test_the_allowlist_refuses_before_anyone_is_asked_and_again_at_approval(office, acme):
    early = waiting(office.call("send_message", account="work", **{**MAIL, "to": ["eve@far.example"]}))
    assert office.change(outbound_allowlist=[" @Acme.example\r\n"])["outbound_allowlist"] == ["acme.example"]
    assert approved(office, early)["code"] == "outbound_refused"

    refused = office.call("send_message", account="work", **{**MAIL, "to": ["eve@far.example"]})
    assert refusal(refused) == (403, "outbound_refused")
    assert "eve@far.example" in refused.json()["message"]
    assert "eve@far.example" not in str(office.run.read(refused.json()))
    anyone = hatch(office, "drive.permissions.create", fileId="plan", body={"type": "anyone", "role": "reader"})
    assert refusal(anyone) == (403, "outbound_refused")
    waiting(office.call("send_message", account="work", **MAIL))
    office.change(outbound_allowlist=[])
    assert refusal(office.call("send_message", account="work", **MAIL)) == (403, "outbound_refused")
    assert not office.writes


def test_making_a_service_read_only_holds_at_once_whatever_the_scopes(office):
    office.change(writable=["drive"], services=["drive", "gmail"])
    assert {"create_file", "search_messages"} <= office.run.offered()
    assert not {"send_message", "list_events"} & office.run.offered()
    assert refusal(office.call("send_message", account="work", **MAIL)) == (403, "tool_off")
    assert refusal(office.call("list_calendars", account="work")) == (403, "tool_off")


def test_an_added_api_becomes_tools_and_asks_for_its_scope(office):
    office.change(added_apis=["Tasks V1"])
    office.give_all()
    assert {name for name in office.run.offered() if name.startswith("tasks.")} == {"tasks.tasks.list"}
    assert refusal(office.call("tasks.tasks.list", tasklist="@default", account="work")) == (403, "scope_missing")
    office.connect(ALICE, "work")
    assert office.data("tasks.tasks.list", tasklist="@default", account="work")["result"]["items"]

    office.change(added_apis=["nothing v1"])
    outcome = ok(office.ada.post(f"{CONNECTOR}/test"))
    assert not outcome["ok"]
    assert "no Discovery document for nothing v1" in outcome["message"]
    assert refusal(office.call("tasks.tasks.list", tasklist="@default", account="work")) == (403, "tool_off")


def test_a_long_result_is_cut_and_not_repeated_whole(office):
    office.change(text_cap=50)
    result = ok(office.call("search_files", account="work"))["result"]
    assert "structuredContent" not in result
    assert result["content"][-1]["text"].startswith("[Cut")


def test_no_offset_reads_the_end_of_a_redacted_value(office, fake):
    add_file(fake.accounts[ALICE], "Notes", "text/plain", id="notes", _bytes=b"Card 4111111111111111.")
    office.change(redact={"kinds": ["cards"]})
    reply = ok(office.call("read_file_content", fileId="notes", offset=6, account="work"))
    assert (reply["result"]["structuredContent"]["text"], reply["redacted"]) == ("redacted card].", {"cards": 1})


def test_no_token_shows_in_a_reply_a_page_or_the_record(office, fake, acme):
    token = next(iter(fake.sign_in.access_tokens))
    fake.fail(400, "badRequest", f"Bad token {token}")
    seen = [office.call("search_files", account="work").text, office.alice.get("/profile/connections").text]
    seen += [office.alice.post(f"{OWN}/diagnose").text, office.ada.get(CONNECTOR).text]
    seen += [str(event.data) for event in acme.events()]
    assert "Bad token" in seen[0]
    secrets = [*fake.sign_in.access_tokens, *fake.sign_in.refresh_tokens, *fake.sign_in.clients.values()]
    assert not [secret for secret in secrets if secret in "".join(seen)]
