import asyncio
import json
from base64 import b64decode
from dataclasses import replace

import pytest

from connectors.demo.fakes.google.app import InjectedFault
from connectors.demo.fakes.google.drive import add_file
from connectors.demo.fakes.google.exchange import FakeAnswer
from connectors.demo.fakes.google.samples import ALICE, ALICE_HOME, BEN
from connectors.upstream.errors import ReplyTooLarge, TimedOut, UpstreamError
from connectors.upstream.google.scopes import scopes
from connectors.upstream.google.workspace import Workspace
from connectors.upstream.source import Limits
from tests.connectors.upstream.google.desk import EVERYTHING

MAIL = {"to": [BEN], "subject": "Hello", "body": "Hello"}


def names(result):
    return [file["name"] for file in result["files"]]


def test_a_read_takes_one_account_a_list_or_all_and_only_ones_own(desk):
    desk.connect("home", ALICE_HOME)
    assert names(desk.call("search_files", query="plan", account=" Home ")) == ["Holiday plan"]
    for account in ("*", ["work", "home", "work"], f"work, {ALICE_HOME}"):
        reply = desk.reply("search_files", query="plan", account=account)
        merged = reply.result["structuredContent"]
        assert [(it["account"], names(it)) for it in merged["results"]] == [
            ("work", ["Alice's Q1 plan"]),
            ("home", ["Holiday plan"]),
        ]
        assert (merged["partial"], reply.reached) == (False, ("work", "home"))
    desk.fake.requests.clear()
    for arguments in ({"account": BEN}, {"account": ["work", "ben"]}, {}):
        assert desk.error("search_files", **arguments)["message"].endswith("accounts are: work, home.")
    for arguments in ({"account": 7}, {"account": "*", "pageToken": "page-1"}):
        assert desk.error("search_files", **arguments)["type"] == "invalid"
    assert desk.call("list_accounts")["accounts"][1] == {"alias": "home", "email": ALICE_HOME}
    assert not desk.fake.requests


def test_a_write_takes_exactly_one_account(desk):
    desk.connect("home", ALICE_HOME)
    for account in ("*", ["work", "home"], "work,home", None, []):
        assert desk.error("send_message", account=account, **MAIL)["type"] == "invalid"
    assert desk.call("send_message", account="home", **MAIL)["from"] == ALICE_HOME
    assert [request.email for request in desk.fake.requests] == [ALICE_HOME]


def test_the_accounts_that_fail_make_a_read_partial(desk):
    desk.connect("home", ALICE_HOME)
    desk.connect("narrow", "narrow@acme.example", scopes("gmail.readonly"))
    desk.fake.sign_in.revoke(ALICE_HOME)
    reply = desk.reply("search_files", account="*")
    merged = reply.result["structuredContent"]
    assert (merged["partial"], reply.result["isError"], len(merged["results"])) == (True, False, 1)
    assert {it["account"]: it["type"] for it in merged["errors"]} == {
        "home": "sign_in_again",
        "narrow": "scope_missing",
    }
    assert (reply.reached, list(reply.failures)) == (("work", "home"), ["home", "narrow"])
    assert desk.reply("search_files", account=["home", "narrow"]).result["isError"]


def test_five_accounts_are_read_at_once_and_a_sixth_waits_for_a_place(desk):
    for number in range(5):
        desk.connect(f"a{number}", f"a{number}@acme.example")
    barrier, arrivals = asyncio.Barrier(5), []

    async def meet(request):
        """Nobody is answered until five are waiting, so reads made one after another would never end."""
        arrivals.append(request.email)
        if len(arrivals) <= 5:
            await asyncio.wait_for(barrier.wait(), 10)
            await asyncio.sleep(0.05)
            arrivals.append("answered")

    desk.fake.before = meet
    assert len(desk.call("list_recent_files", account="*")["results"]) == 6
    assert arrivals.index("answered") == 5


def test_an_account_that_hangs_costs_only_its_own_result(desk):
    desk.connect("home", ALICE_HOME)
    desk.endpoint = replace(desk.endpoint, limits=Limits(idle_seconds=0.7))
    desk.fake.delays[ALICE_HOME] = 60
    merged = desk.call("list_labels", account="*")
    assert (merged["results"][0]["account"], merged["errors"][0]["type"]) == ("work", "upstream_timeout")
    with pytest.raises(TimedOut) as caught:
        desk.reply("send_message", account="home", **MAIL)
    assert caught.value.may_have_run


def test_a_stale_token_is_refreshed_once_and_the_write_happens_once(desk, alice):
    del desk.fake.sign_in.access_tokens[desk.token]
    desk.call("send_message", **MAIL)
    assert (desk.refused, len(alice.mail)) == ([desk.token], 3)
    desk.fake.fail(401, "authError", "Invalid Credentials", times=9)
    assert desk.error("list_labels")["type"] == "sign_in_again"
    assert len(desk.refused) == 2


@pytest.mark.parametrize(
    ("status", "reason", "kind", "tries"),
    [
        (403, "insufficientPermissions", "scope_missing", 1),
        (403, "accessNotConfigured", "api_not_enabled", 1),
        (403, "domainPolicy", "forbidden", 1),
        (403, "rateLimitExceeded", "rate_limited", 4),
        (429, "", "rate_limited", 4),
        (404, "notFound", "not_found", 1),
        (400, "invalid", "invalid", 1),
    ],
)
def test_errors_are_typed_and_keep_the_sentence(desk, status, reason, kind, tries):
    desk.fake.fail(status, reason, "Google's own\nwords.", times=9)
    error = desk.error("list_labels")
    assert (error["type"], len(desk.fake.requests)) == (kind, tries)
    assert error["message"].endswith(f"(HTTP {status}): Google's own words.")


def test_the_newer_form_of_error_and_replies_that_are_not_json(desk):
    error = {"error": {"code": 403, "message": "Off.", "details": [{"reason": "SERVICE_DISABLED"}]}}
    desk.fake.faults += [
        InjectedFault(FakeAnswer(403, json.dumps(error).encode())),
        InjectedFault(FakeAnswer(404, b"<html>")),
        InjectedFault(FakeAnswer(200, b"<html>")),
    ]
    assert [desk.error("list_labels")["type"] for _ in range(2)] == ["api_not_enabled", "not_found"]
    with pytest.raises(UpstreamError, match="not the JSON"):
        desk.reply("list_labels")


def test_a_read_is_retried_unless_google_asks_for_a_long_wait(desk):
    desk.fake.limit_rate()
    desk.fake.fail(503, "backendError")
    desk.fake.fail(429, "", retry_after="0")
    assert desk.call("list_labels")["labels"]
    desk.fake.fail(429, "", retry_after="3600")
    assert desk.error("list_labels")["type"] == "rate_limited"
    assert len(desk.fake.requests) == 5


def test_a_write_is_never_retried(desk, alice):
    desk.fake.limit_rate()
    assert desk.error("send_message", **MAIL)["type"] == "rate_limited"
    desk.fake.fail(503, "backendError", after_acting=True)
    with pytest.raises(UpstreamError) as caught:
        desk.reply("send_message", **MAIL)
    assert caught.value.may_have_run
    assert (len(desk.writes), len(alice.mail)) == (2, 3)


def test_a_write_whose_first_read_fails_has_certainly_not_run(desk):
    desk.fake.fail(500, "backendError", times=9)
    with pytest.raises(UpstreamError) as caught:
        desk.reply("send_message", replyToMessageId="renewal", **MAIL)
    assert not caught.value.may_have_run
    assert not desk.writes


def test_a_token_is_masked_wherever_it_is_echoed(desk, alice):
    add_file(alice, desk.token, "text/plain", id="echo", _bytes=("x" * 19_990 + desk.token).encode())
    read = desk.call("read_file_content", fileId="echo")
    assert (read["name"], read["text"][-9:]) == ("[hidden]", "x[hidden]")
    blob = desk.reply("download_file_content", fileId="echo").result["content"][1]["resource"]["blob"]
    assert b64decode(blob).endswith(b"x[hidden]")
    desk.fake.fail(400, "invalid", f"Bad {desk.token}")
    assert desk.error("list_labels")["message"].endswith("Bad [hidden]")


def test_a_reply_past_the_limit_is_refused(desk):
    desk.endpoint = replace(desk.endpoint, limits=Limits(reply_bytes=100))
    with pytest.raises(ReplyTooLarge):
        desk.reply("search_files")


def test_diagnose_probes_each_account_and_service(desk):
    desk.lacks_scopes = True
    desk.connect("reader", ALICE, Workspace().scopes - scopes("gmail.readonly"))
    desk.connect("gone", ALICE_HOME, EVERYTHING.scopes)
    desk.fake.sign_in.revoke(ALICE_HOME)
    desk.fake.disabled.add("sheets")
    found = {(it.account, it.service): it for it in desk.ask("diagnose")}
    codes = {alias: [it.code for it in found.values() if it.account == alias] for alias in desk.accounts}
    assert codes["work"] == ["ok", "ok", "ok", "api_not_enabled", "ok"]
    assert codes["gone"] == ["sign_in_again"] * 5
    assert found["reader", "drive"].message.startswith("Reading works.")
    assert "insufficient authentication scopes" in found["reader", "gmail"].message
    assert not desk.writes
