"""A REST API's errors in the audit log, its waits, and its health."""

from datetime import timedelta

from connectors.registry.health import rules
from tests.connectors.upstream.openapi.test_connectors import KEY, call, connect, shop
from tests.fakes.rest import FakeRest
from tests.support.agents import refusal
from tests.support.health import look, reasons


def test_an_error_result_has_its_status_and_an_outage_is_seen(acme, monkeypatch):
    monkeypatch.setattr(rules, "BLIP", timedelta(microseconds=1))
    with FakeRest() as rest:
        _, run = connect(acme, rest.url, ["me", "order"], document=shop())
        for status in (404, 422, 500):
            rest.answers["/orders/7"] = (status, {"error": {"message": f"No order for {KEY}."}})
            assert call(run, "order", id="7").json()["status"] == "tool_error"
        assert reasons(acme) == [("not_found", 404), ("invalid", 422), ("server_error", 500)]
        assert ">No order for [hidden].<" in acme.session(acme.ada).get("/connectors/shop").text
        assert look(acme, 2) == "working"

        rest.answers["/me"] = (503, {}, {"retry-after": "Fri, 01 Jan 2100 00:00:00 GMT"})
        assert call(run, "me").json()["retry_after"] == 3600
        last = rest.last
        assert refusal(call(run, "order", id="7")) == (429, "rate_limited")
        assert (look(acme, 2), rest.last is last) == ("failing", True)
