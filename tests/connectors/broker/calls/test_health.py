import html
import re
from datetime import timedelta

import pytest
from django.utils import timezone

from connectors.broker.tasks import sweep_health
from connectors.console.doctor import connectors as doctor
from connectors.registry.health import checks, rules
from connectors.registry.models import ConnectorStatus
from people.models import Alert, Revision
from tests.connectors.console.operators.commands import patchbay
from tests.fakes.mcp import Status, text
from tests.support.agents import open_run
from tests.support.cast import let_outcomes_land
from tests.support.connectors import add_connector
from tests.support.health import look
from tests.support.listings import set_status


@pytest.fixture
def no_blip(monkeypatch):
    """Any second failed check is then late enough."""
    monkeypatch.setattr(rules, "BLIP", timedelta(microseconds=1))


def alerts(acme):
    with acme.scope():
        return [kind for kind, count in Alert.objects.order_by("pk").values_list("kind", "count") for _ in range(count)]


def test_a_stopped_server_is_failing_and_comes_back_with_no_call(acme, fake, crm, run, no_blip):
    revision = Revision.current(acme.organisation.pk)
    fake.stop()
    assert {run.call("search").status_code for _ in range(6)} == {502}

    assert look(acme, 4) == "failing"

    ada, why = acme.session(acme.ada), "connection refused"
    assert all(why in ada.get(path).text for path in ("/connectors/acme-crm", "/", "/inbox"))
    assert "Failing" in ada.get("/connectors").text
    assert acme.session(acme.alice).get("/api/connectors/acme-crm").json()["health"] == "failing"
    assert why not in acme.session(acme.ben).get("/connectors/acme-crm").text
    assert run.call("search").json()["code"] == "upstream_unreachable"
    assert alerts(acme) == ["connector_failing"]

    assert "  failing  " in patchbay("connector", "list", "--as", acme.sam.email)[1]
    assert "Failing since" in next(doctor.check(acme.organisation.slug)).message

    fake.start(port=fake.server.port)
    assert look(acme, 2) == "working"
    assert alerts(acme) == ["connector_failing", "connector_back"]
    assert why not in ada.get("/inbox").text
    assert Revision.current(acme.organisation.pk) == revision
    heard = len(fake.seen("tools/list"))
    look(acme)
    assert len(fake.seen("tools/list")) == heard


def test_an_open_page_finds_out_a_server_that_nobody_calls(acme, fake, crm, no_blip):
    ada, htmx = acme.session(acme.ada), {"HX-Request": "true"}
    fake.stop()
    set_status(crm, answered_at=timezone.now() + timedelta(hours=1))
    poll = html.unescape(re.search(r'hx-get="(\S+\?health=working\S+)"', ada.get("/connectors/acme-crm").text)[1])
    assert look(acme, 2) == "working"

    set_status(crm, answered_at=timezone.now() - timedelta(minutes=1))
    assert ada.get("/connectors/acme-crm?health=working&until=1", headers=htmx).status_code == 286
    acme.session(acme.ben).get("/connectors/acme-crm")
    assert look(acme, 2) == "working"
    assert ada.get(poll, headers=htmx).status_code == 204
    assert (look(acme, 2), alerts(acme)) == ("failing", ["connector_failing"])
    assert "It is failing" in ada.get(poll, headers=htmx).text


@pytest.mark.parametrize(
    "answer", [Status(500), Status(200, "<html>Sign in"), Status(302, headers={"location": "https://sso.example/"})]
)
def test_how_a_server_turns_a_stranger_away_is_not_ill_health(acme, fake, answer, no_blip):
    set_status(add_connector(acme, fake.url, key_mode="each_person"), answered_at=None)
    fake.fail("*", answer, times=None)
    fake.requests.clear()
    acme.session(acme.ada).get("/connectors/acme-crm")
    assert (look(acme, 2), alerts(acme)) == ("working", [])
    assert fake.requests


def test_peoples_keys_are_not_used_to_check(acme, fake, no_blip):
    add_connector(acme, fake.url, key_mode="each_person")
    fake.fail("*", Status(503), times=None)
    open_run(acme.api(acme.ada)).call("search")
    fake.requests.clear()
    assert look(acme, 2) == "failing"
    fake._faults.clear()
    assert look(acme) == "working"
    assert {request.key for request in fake.requests if request.method == "POST"} <= {None, ""}


@pytest.mark.parametrize("answer", [text("No such lead.", isError=True), Status(403), Status(429), Status(500)])
def test_one_tools_errors_are_not_ill_health(acme, fake, crm, run, answer, no_blip):
    fake.handlers["search"] = lambda call: answer
    for _ in range(rules.CALLS_IN_A_ROW):
        run.call("search")
    assert (look(acme, 2), alerts(acme)) == ("working", [])


def test_a_blip_is_not_ill_health(acme, fake, crm, run):
    fake.fail("*", Status(502), times=None)
    run.call("search")
    assert look(acme) == "working"
    fake._faults.clear()
    assert (look(acme), alerts(acme)) == ("working", [])


def test_a_server_that_lists_but_serves_no_call_is_failing_until_it_serves_one(acme, fake, crm, run, no_blip):
    fake.fail("tools/call", Status(503, {"message": "Marker of a lead"}), times=rules.CALLS_IN_A_ROW)
    for _ in range(rules.CALLS_IN_A_ROW):
        run.call("search")
    assert look(acme, 3) == "failing"
    with acme.scope():
        assert Alert.objects.get().body == "The server reports a fault of its own (HTTP 503)."
    run.call("search")
    assert look(acme) == "working"


def test_an_unknown_connector_is_known_by_its_first_call(acme, fake, crm, run):
    set_status(crm, seen_health="unknown", answered_at=None)
    assert look(acme) == "unknown"
    run.call("search")
    assert (look(acme), alerts(acme)) == ("working", [])
    assert acme.api(acme.ada).post("/api/connectors/acme-crm/pause").json()["health"] == "unknown"


def test_a_flapping_server_raises_four_alerts_in_all():
    status, start, told = ConnectorStatus(), timezone.now(), []
    for second in range(0, 4 * 3600, 10):
        now = start + timedelta(seconds=second)
        is_down = second < 3 * 3600 and second % 120 < 60
        rules.weigh(status, [], rules.Sign(now, "unreachable" if is_down else ""), now)
        if news := rules.news_for_admins(status, now):
            told.append((second, news))
    assert told == [(10, "failing"), (60, "working"), (130, "failing"), (3 * 3600 - 60 + 1800, "working")]
    assert rules.next_look(status, now) is None


@pytest.mark.parametrize(("owners", "health"), [("a", "working"), ("ab", "failing")])
def test_what_only_one_persons_key_meets_is_not_ill_health(owners, health):
    status, now = ConnectorStatus(seen_health="working"), timezone.now()
    calls = [
        rules.Sign(now + timedelta(seconds=5 * n), "unreachable", own_key_of=owners[n % len(owners)]) for n in range(9)
    ]
    rules.weigh(status, calls, None, calls[-1].at)
    assert status.seen_health == health


def test_a_new_address_is_unknown_until_it_is_heard_from(acme, fake, monkeypatch):
    fake.key = None
    crm = add_connector(acme, fake.url, key=None)
    moved = acme.api(acme.ada).patch("/api/connectors/acme-crm", json={"address": f"{fake.url}?v=2"})
    assert (moved.json()["health"], look(acme)) == ("unknown", "unknown")
    assert open_run(acme.api(acme.alice)).call("search").status_code == 200
    let_outcomes_land()
    queued = []
    monkeypatch.setattr(checks, "queue", lambda task, organisation_id, connector_id: queued.append(connector_id))
    sweep_health()
    assert crm.pk in queued
    assert look(acme) == "working"
