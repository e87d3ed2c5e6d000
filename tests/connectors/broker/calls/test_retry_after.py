import random

import pytest
from django.utils import timezone

from connectors.broker.approvals.actions import send_after_wait
from connectors.broker.models import Approval
from connectors.registry.models import KeyWait
from connectors.upstream.reasons import LONGEST_WAIT_SECONDS, seconds_to_wait
from people.models import Revision
from people.principal import Principal
from tests.fakes.mcp import Status
from tests.support.agents import decide, open_run, refusal, waiting
from tests.support.connectors import add_connector
from tests.support.door import door_for
from tests.support.listings import list_automatically

SLOW_DOWN = Status(429, {"message": "Slow down."}, {"retry-after": "900"})


def end_the_wait(acme):
    with acme.scope():
        KeyWait.objects.update(until=timezone.now())
        Approval.objects.exclude(send_at=None).update(send_at=timezone.now())
    for _ in range(2):
        send_after_wait(by=Principal.of_system(acme.organisation))


@pytest.mark.parametrize(
    ("header", "seconds"),
    [
        (" 30 ", 30),
        ("1.5", 2),
        ("9" * 400, LONGEST_WAIT_SECONDS),
        ("Sun, 06 Nov 1994 08:50:37 GMT", 60),
        ("Sunday, 06-Nov-94 08:50:37 GMT", 60),
        ("Sun Nov  6 08:50:37 1994", 60),
        ("Sat, 05 Nov 1994 08:49:37 GMT", 0),
        *((text, None) for text in ("", "-5", "soon", "nan", "٣", "1.2.3")),
    ],
)
def test_the_header_is_read_as_seconds_or_a_date(header, seconds):
    assert seconds_to_wait(header, "Sun, 06 Nov 1994 08:49:37 GMT") == seconds


def test_no_header_escapes_the_bounds():
    seeded, pieces = (
        random.Random(1),
        ["Sun,", "06", "Nov", "1994", "0001", "9" * 30, "08:49:37", "-9999", "+0100", "."],
    )
    for _ in range(3000):
        header = " ".join(seeded.choices(pieces, k=seeded.randint(1, 7)))
        assert 0 <= (seconds_to_wait(header, header[3:]) or 0) <= LONGEST_WAIT_SECONDS


def test_nothing_reaches_a_server_that_asked_for_a_wait(acme, fake, crm, run):
    door, by_session = door_for(acme, acme.ben), open_run(acme.session(acme.alice))
    revision = Revision.current(acme.organisation.pk)
    fake.fail("*", SLOW_DOWN)
    first = run.call("search", key="once")
    assert (first.status_code, first.json()["retry_after"], first.headers["retry-after"]) == (502, 900, "900")
    assert 0 < run.read(first.json())["retry_after"] <= 900

    fake.requests.clear()
    for later in (run.call("search"), by_session.call("search")):
        assert refusal(later) == (429, "rate_limited")
        assert 0 < later.json()["retry_after"] == int(later.headers["retry-after"]) <= 900
    assert "asks for a wait" in acme.session(acme.ada).post("/api/connectors/acme-crm/test").json()["message"]
    assert list_automatically(crm) is None
    assert Revision.current(acme.organisation.pk) == revision
    over_mcp = door.call("acme-crm__search")
    assert f"{over_mcp['_meta']['patchbay/call']['retry_after']} seconds" in over_mcp["content"][0]["text"]
    assert [request for request in fake.requests if request.method == "POST"] == []

    end_the_wait(acme)
    assert run.call("search").json()["status"] == "ok"


def test_a_wait_that_a_listing_met_holds_that_key_alone(acme, fake):
    add_connector(acme, fake.url, key_mode="each_person")
    acme.session(acme.alice).put("/api/me/connector-keys/acme-crm", json={"key": "key-alice"}).raise_for_status()
    fake.fail("tools/list", SLOW_DOWN)
    assert not acme.session(acme.ada).post("/api/connectors/acme-crm/test").json()["ok"]
    assert refusal(open_run(acme.api(acme.ada)).call("search")) == (429, "rate_limited")
    assert open_run(acme.api(acme.alice)).call("search").json()["status"] == "ok"


def test_a_write_approved_during_a_wait_is_sent_once_after_it(acme, fake, crm, run):
    fake.fail("tools/call", SLOW_DOWN)
    run.call("search")
    call, alice = waiting(run.call("update", {"note": "Hi"})), acme.session(acme.alice)
    for _ in range(2):
        decide(alice, call).raise_for_status()
    send_after_wait(by=Principal.of_system(acme.organisation))

    held = run.read(call)
    assert (held["status"], held["approval"]["approvers"], fake.calls) == ("waiting_approval", [], [])
    assert held["message"].startswith("Approved.")
    assert "asked for a wait" in alice.get(call["approval"]["url"]).text
    with acme.scope():
        approval = Approval.objects.get()
        assert approval.call.deadline == approval.expires_at > approval.send_at

    end_the_wait(acme)
    assert run.read(call, wait=30)["status"] == "ok"
    assert [it.arguments for it in fake.calls] == [{"note": "Hi"}]


def test_what_was_revoked_during_the_wait_is_not_sent(acme, fake, crm, run):
    call = waiting(run.call("update"))
    fake.fail("tools/call", SLOW_DOWN)
    run.call("search")
    decide(acme.session(acme.alice), call).raise_for_status()
    acme.api(acme.ada).post("/api/connectors/acme-crm/pause").raise_for_status()
    end_the_wait(acme)
    assert (run.read(call)["code"], fake.calls) == ("connector_paused", [])


def test_an_approved_write_that_is_turned_away_says_so_and_is_not_sent_again(acme, fake, crm, run):
    fake.fail("tools/call", SLOW_DOWN)
    call = waiting(run.call("update"))
    decide(acme.session(acme.alice), call)
    ended = run.read(call, wait=30)
    end_the_wait(acme)
    assert (ended["code"], ended["retry_after"] > 0, len(fake.seen("tools/call"))) == ("upstream_error", True, 1)


def test_why_shows_the_wait(acme, fake, crm, run):
    def why(tool, path="/api/why"):
        asked = {"agent": acme.agent.slug, "person": acme.alice.email, "tool": f"conn.acme-crm.{tool}"}
        return acme.session(acme.alice).get(path, params=asked)

    fake.fail("*", SLOW_DOWN)
    run.call("search")
    read, write = why("search").json(), why("update").json()
    assert (read["verdict"], read["code"], write["verdict"]) == ("refused", "rate_limited", "waiting_approval")
    assert all(0 < answer["retry_after"] <= 900 for answer in (read, write))
    assert all("asks for a wait" in why(tool, "/why").text for tool in ("search", "update"))
    end_the_wait(acme)
    assert why("search").json().items() >= {"verdict": "allowed", "retry_after": 0}.items()
