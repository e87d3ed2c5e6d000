import csv
import io
import json
from datetime import UTC, datetime, timedelta, timezone

import pytest
import time_machine

from audit import chain
from audit.types import Actor, EventType
from tests.audit.recording import audit, write


def ids(client, **query):
    reply = client.get("/api/audit/events", params=query)
    assert reply.status_code == 200, reply.text
    return [event["id"] for event in reply.json()["results"]]


def test_events_are_flat_and_paged_newest_first(acme, globex):
    written = write(acme, 5, connector="acme-crm", outcome="ok", duration_ms=12, id="not the id")
    write(globex)
    client, address, events = acme.api(acme.ada), "/api/audit/events?limit=2", []
    while address:
        page = client.get(address).json()
        assert set(page) == {"results", "next"}
        events, address = events + page["results"], page["next"]
        write(acme)
    assert [event["id"] for event in events] == written[::-1]
    assert events[0].items() >= {"connector": "acme-crm", "person": None, "duration_ms": 12, "door": "api"}.items()


def test_others_see_only_what_they_did_or_was_done_in_their_name(acme):
    alice = acme.alice.email
    own = write(acme, person=alice) + write(acme, actor=Actor("person", alice, "web"), person=acme.ben.email)
    own += write(acme, actor=Actor("person", alice, "web"), person=alice)
    others = write(acme, person=acme.ben.email) + write(acme, actor=Actor("front_end", alice, "api"))
    client = acme.api(acme.alice)
    assert ids(client) == own[::-1]
    assert ids(client, person=acme.ben.email) == [own[1]]
    assert ids(acme.api(acme.add_person("Aud", auditor=True))) == (own + others)[::-1]
    exported = client.get("/api/audit/export", params={"type": "connector_called"}).text.splitlines()
    assert [json.loads(line)["id"] for line in exported] == own[::-1]
    for path in ("events", "export"):
        assert acme.api(acme.ada, scopes=["ask"]).get(f"/api/audit/{path}").status_code == 403
        assert acme.client().get(f"/api/audit/{path}").status_code == 401


def test_filters_are_read_as_people_type_them(acme):
    write(acme, type=EventType.RUN_OPENED, actor=Actor("person", acme.ben.email, "web"))
    about = {"agent": "sales-assistant", "connector": "acme-crm", "tool": "search_leads", "outcome": "tool_error"}
    wanted = write(acme, person=acme.alice.email, run="abc123", **about)
    client = acme.api(acme.ada)
    for name, spellings in {
        "type": ["connector_called", " Connector called "],
        "person": [f" {acme.alice.email.upper()}", "alice", f"Alice <{acme.alice.email}>"],
        "actor": ["sales-assistant", "Sales  Assistant"],
        "agent": ["SALES-ASSISTANT", "Sales assistant"],
        "connector": ["acme-crm", "Acme CRM"],
        "tool": ["Search_Leads", "conn.acme-crm.search_leads"],
        "run": ["ABC123\n"],
        "outcome": ["tool_error", "Tool error"],
    }.items():
        for spelling in spellings:
            assert ids(client, **{name: spelling}) == wanted, (name, spelling)
        assert name == "type" or ids(client, **{name: "another"}) == []
    assert ids(client, tool="conn.other.search_leads") == []


def test_a_period_includes_both_its_ends(acme):
    first, second, third = write(acme) + write(acme) + write(acme)
    moments = [event.at for event in acme.events()]
    client = acme.api(acme.ada)
    in_india = moments[1].astimezone(timezone(timedelta(hours=5, minutes=30))).isoformat()
    for middle in (moments[1].isoformat(), in_india, in_india.replace("+", " "), f"{moments[1]:%F %T.%f} utc"):
        assert ids(client, since=middle) == [third, second]
        assert ids(client, until=middle) == [second, first]
    assert len(ids(client, since=f"{moments[0]:%F}", until=f"{moments[2]:%F}")) == 3
    assert len(ids(client, since="0001-01-01", until="9999-12-31")) == 3
    assert ids(client, until=f"{moments[0] - timedelta(days=1):%F}") == []


def test_a_period_covers_the_whole_of_the_unit_that_was_typed(acme):
    written = []
    for clock in ("12:59:59.9", "13:41:00", "13:41:07.25", "13:41:07.9", "13:41:59.999999", "13:42:00", "23:59:59.9"):
        with time_machine.travel(datetime.fromisoformat(f"2025-12-29T{clock}Z"), tick=False):
            written += write(acme)
    client = acme.session(acme.ada)
    for typed, wanted in {
        "2025-12-29": written,
        "2025-12-29T13": written[1:6],
        "2025-12-29 13:41": written[1:5],
        " 2025-12-29  13:41 utc": written[1:5],
        "2025-12-29t19:11+05:30": written[1:5],
        "20251229T1341Z": written[1:5],
        "2025-12-29 08:41:07-05:00": written[2:4],
        "2025-12-29 13:41:07.2": written[2:3],
    }.items():
        assert ids(client, since=typed, until=typed) == wanted[::-1], typed
    minute = {"since": "2025-12-29 13:41", "until": "2025-12-29 13:41"}
    for text in (
        client.get("/audit", params=minute).text,
        client.get("/api/audit/export", params=minute).text,
        audit("export", acme, *(f"--{name}={typed}" for name, typed in minute.items()))[1],
    ):
        assert [id for id in written if id in text] == written[1:5]


def test_the_record_carries_on_after_the_clock_was_put_forward_and_back(acme):
    client, now = acme.api(acme.ada), datetime.now(UTC)
    with time_machine.travel(now + timedelta(hours=1)):
        ahead = write(acme)
    later = write(acme, 2)
    assert ids(client, since=now.isoformat(), until=datetime.now(UTC).isoformat()) == later[::-1]
    assert ids(client, since=(now + timedelta(minutes=59)).isoformat()) == ahead
    chain.catch_up(acme.organisation.pk)
    assert "OK, 3 events verified" in audit("verify", acme)[1]


@pytest.mark.parametrize(
    ("address", "field"),
    [
        ("events?since=soon", "since"),
        ("events?since=0001-01-01T00:00%2B14:00", "since"),
        ("events?since=2026-02-02&until=2026-02-01", "until"),
        ("events?type=connector_caled", "type"),
        ("events?conector=crm", "conector"),
        ("events?cursor=x", "cursor"),
        (f"events?tool={'x' * 301}", "tool"),
        ("export?format=xml", "format"),
        ("export?until=2026-13-01", "until"),
    ],
)
def test_bad_filters_are_named(acme, address, field):
    reply = acme.api(acme.ada).get(f"/api/audit/{address}")
    assert (reply.status_code, list(reply.json()["fields"])) == (400, [field])
    assert acme.events() == []


def test_an_export_holds_every_event_and_is_recorded(acme):
    written = write(acme, 2100, note="one\u2028line")
    client = acme.api(acme.ada)
    reply = client.get("/api/audit/export", params={"type": "connector_called"})
    events = [json.loads(line) for line in reply.text.splitlines()]
    assert [event["id"] for event in events] == written[::-1]
    assert events[0] == client.get("/api/audit/events?type=connector_called").json()["results"][0]
    (exported,) = acme.events(EventType.EXPORTED)
    assert exported.actor == acme.ada.email
    assert exported.data == {"format": "jsonl", "filters": {"type": "connector_called"}}


def test_csv_cells_stay_text(acme):
    formulas = ["=1+1", "+1", "-1", "@SUM(A1)", "\t=1", " =1", "\r=1", "＝1"]
    for text in [*formulas, 'a,"b"\n=c;ü']:
        write(acme, tool=text, code=text, note=text, duration_ms=3)
    reply = acme.api(acme.ada).get("/api/audit/export?format=CSV&type=connector_called")
    plain, *guarded = csv.DictReader(io.StringIO(reply.content.decode("utf-8-sig"), newline=""))
    assert (plain["tool"], plain["duration_ms"], plain["person"]) == ('a,"b"\n=c;ü', "3", "")
    for row, text in zip(guarded, formulas[::-1], strict=True):
        assert (row["tool"], row["code"], json.loads(row["details"])) == (f"'{text}", f"'{text}", {"note": text})
