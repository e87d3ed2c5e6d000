"""Google's refusals in the audit log, its waits, and its health."""

from datetime import timedelta

from connectors.demo.fakes.google.samples import ALICE_HOME
from connectors.registry.health import rules
from connectors.upstream.google import session
from tests.support.agents import refusal
from tests.support.health import look, reasons


async def unavailable(scope, receive, send):
    await send({"type": "http.response.start", "status": 503})
    await send({"type": "http.response.body"})


def test_typed_errors_are_on_record_and_a_wait_holds_one_account(acme, office, fake):
    for status, reason in ((403, "accessNotConfigured"), (403, "insufficientPermissions"), (404, "notFound")):
        fake.fail(status, reason, "Google's own words.")
        office.call("list_labels", account="work")
    fake.fail(403, "userRateLimitExceeded", retry_after="900")
    assert office.call("list_labels", account="work").json()["retry_after"] == 900
    assert reasons(acme) == [
        ("api_not_enabled", 403),
        ("scope_missing", 403),
        ("not_found", 404),
        ("rate_limited", 403),
    ]
    assert ">Google&#x27;s own words.<" in office.alice.get("/connectors/google").text
    assert "own words" not in office.ada.get("/connectors/google").text

    asked = len(fake.requests)
    assert refusal(office.call("list_labels", account="work")) == (429, "rate_limited")
    both = office.data("list_labels", account="*")
    assert [it["account"] for it in both["results"]] == ["home"]
    assert [(it["account"], it["type"], it["retry_after"] > 0) for it in both["errors"]] == [
        ("work", "rate_limited", True)
    ]
    assert len(fake.requests) == asked + 1


def test_google_is_known_by_calls_and_checked_without_a_token(acme, office, fake, request, monkeypatch):
    monkeypatch.setattr(rules, "BLIP", timedelta(microseconds=1))
    monkeypatch.setattr(session, "RETRIES", 0)
    office.call("list_accounts")
    assert look(acme) == "unknown"
    office.data("list_labels", account=ALICE_HOME)
    assert look(acme) == "working"
    slot, _ = request.getfixturevalue("_served")
    slot.fake = unavailable
    office.call("list_labels", account="work")
    assert look(acme, 2) == "failing"
    slot.fake = fake
    assert look(acme) == "working"
