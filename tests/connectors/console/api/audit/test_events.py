import csv
import io
import json
from datetime import timedelta, timezone

import pytest

from audit.types import Actor, EventType
from tests.audit.recording import write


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
