"""The audit log, pushed and pulled."""

import pytest
from django.db import connection
from django.utils import timezone

from audit import chain, retention, sequence
from connectors.console import tasks as sweeps
from connectors.console.destinations import feeds, tasks
from connectors.console.destinations.models import Feed
from connectors.upstream import loop
from people.changes import changing
from people.models import Alert, Revision
from tests.fakes.destinations import Collector, Splunk, Webhook, checked_chain, link_hash
from tests.fakes.server import wait_until
from tests.support.agents import refusal
from tests.support.destinations import add_destination, deliver, due_in, end_waits, write_events

AWKWARD = {"name": 'é"\\\u2028😀', "huge": 10**30, "part": 0.1, "none": None}
CLASHING = {"door": "theirs", "chain": [{}]}


def feed_of(ada, receiver):
    return ada.get(receiver.api).json()["feeds"][0]


@pytest.mark.parametrize("kind", [Webhook, Splunk, Collector])
def test_every_event_arrives_in_order_with_links_that_can_be_checked(acme, globex, ada, kind):
    id = acme.organisation.pk
    write_events(id, 508, agent="sample", origin="ask")
    write_events(id, 1)
    write_events(id, 1, **CLASHING)
    write_events(id, 1, **AWKWARD)
    write_events(globex.organisation.pk, 1)
    chain.catch_up(globex.organisation.pk)
    with kind("" if kind is Webhook else "sample-key") as receiver:
        add_destination(ada, receiver)
        assert feed_of(ada, receiver)["behind"] == 512
        revision = Revision.current(id)
        deliver(acme)
    events = checked_chain(receiver.records)
    assert [event["id"] for event in events] == [event.pk for event in acme.events()]
    assert (list(map(len, receiver.taken)), events[510]["name"]) == ([500, 12], AWKWARD["name"])
    assert link_hash(events[0] | {"agent": "another"}) != events[0]["chain"]["hash"]
    assert feed_of(ada, receiver).items() >= {"state": "working", "behind": 0}.items()
    assert (Revision.current(id), due_in(id)) == (revision, [])


def test_it_can_start_from_now(acme, ada, hook):
    write_events(acme.organisation.pk, 3)
    deliver(acme)
    add_destination(ada, hook, history=False)
    deliver(acme)
    assert [event["type"] for event in checked_chain(hook.records, first=4)] == ["destination_changed"]


def test_an_outage_is_waited_out_and_told_once(acme, ada, hook, outbox, later):
    add_destination(ada, hook)
    hook.answers = [(503, "")] * 4 + [(429, "", {"retry-after": "200"})]
    for wait in (5, 10, 20, 40, 200):
        deliver(acme)
        later(seconds=wait - 1)
        assert due_in(acme.organisation.pk) == []
        later(seconds=1)
    assert feed_of(ada, hook).items() >= {"state": "failing", "behind": 1}.items()
    assert "Webhook is not taking the audit log" in ada.get("/inbox").text
    assert "Webhook needs attention" in ada.get("/").text
    for _ in range(2):
        deliver(acme)
    assert len({headers["webhook-id"] for headers in hook.requests}) == 1
    assert [sent.subject for sent in outbox] == [
        "Patchbay: Webhook is not taking the audit log",
        "Patchbay: Webhook is taking the audit log again",
    ]
    assert "not taking" not in ada.get("/inbox").text
    assert len(checked_chain(hook.records)) == 1


def test_a_batch_that_is_too_large_is_halved_and_an_event_that_is_stops_the_feed(acme, ada, hook):
    id = acme.organisation.pk
    add_destination(ada, hook)
    write_events(id, 40)
    write_events(id, 1, note="x" * 6000)
    write_events(id, 2, note="x" * 300_000)
    hook.largest = 5000
    deliver(acme)
    assert len(checked_chain(hook.records)) == 41
    assert "too large" in feed_of(ada, hook)["error"]
    hook.largest = 450_000
    assert ada.post(f"{hook.api}/test").json()["ok"]
    hook.taken.pop()
    deliver(acme)
    assert len(checked_chain(hook.records)) == len(acme.events())


def test_records_that_a_collector_rejects_are_not_skipped(acme, ada):
    with Collector("sample-key") as collector:
        collector.header = "api-key"
        add_destination(ada, collector, key="api-key: sample-key")
        collector.answers = [(200, {"partialSuccess": {"rejectedLogRecords": "1"}})]
        deliver(acme)
        assert "rejected some" in feed_of(ada, collector)["error"]
        end_waits(acme.organisation.pk)
        deliver(acme)
    assert len(checked_chain(collector.records)) == 1


def test_a_fault_of_our_own_counts_as_a_failure(acme, ada, hook, monkeypatch):
    add_destination(ada, hook)
    monkeypatch.setattr(sequence, "read", None)
    deliver(acme)
    assert feed_of(ada, hook).items() >= {"state": "failing", "behind": 1}.items()


def test_a_destination_that_hangs_holds_no_thread_lock_or_other_destination(acme, ada, hook, settings):
    id, settings.DESTINATION_SECONDS = acme.organisation.pk, 100
    with Webhook() as hung:
        hung.released.clear()
        for number in range(5):
            add_destination(ada, hung, name=f"Hung {number}")
        chain.catch_up(id)
        for feed_id in due_in(id):
            tasks.push_feed(id, feed_id)
            tasks.push_feed(id, feed_id)
        wait_until(lambda: len(hung.requests) == 5)
        add_destination(ada, hook)
        deliver(acme)
        assert (len(checked_chain(hook.records)), len(hung.requests)) == (6, 5)
        hung.released.set()
        with acme.scope():
            wait_until(lambda: not Feed.objects.exclude(lease="").exists())


def test_pushing_does_not_wait_for_the_organisations_lock(acme, ada, hook, monkeypatch):
    add_destination(ada, hook)
    chain.catch_up(id := acme.organisation.pk)
    [feed_id] = due_in(id)
    if connection.vendor == "sqlite":  # There any write waits for any other.
        monkeypatch.setattr(Revision, "lock", None)
        loop.run(feeds.push(id, feed_id))
    else:
        with changing(acme.principal(acme.ada)):
            loop.spawn(feeds.push(id, feed_id)).result(60)
    assert len(hook.records) == 1


def test_a_worker_that_lost_its_lease_moves_nothing(acme, ada, hook):
    add_destination(ada, hook)
    chain.catch_up(id := acme.organisation.pk)
    hook.released.clear()
    stale = loop.spawn(feeds.push(id, *due_in(id)))
    assert hook.holding.wait(60)
    with Webhook() as new:
        new.key = ada.patch(hook.api, json={"address": new.url}).json()["key"]
        hook.released.set()
        stale.result(60)
        deliver(acme)
    assert len(checked_chain(new.records)) == 2


def test_admins_hear_of_a_destination_that_cannot_keep_up(acme, ada, hook, later, monkeypatch):
    add_destination(ada, hook)
    with monkeypatch.context() as patch:
        patch.setattr(feeds, "TURN_SECONDS", 0)
        for _ in range(2):
            write_events(acme.organisation.pk, 1)
            deliver(acme)
            later(minutes=6)
    assert feed_of(ada, hook).items() >= {"state": "slow", "behind": 3}.items()
    deliver(acme)
    with acme.scope():
        assert [alert.kind for alert in Alert.objects.order_by("at")] == ["destination_failing", "destination_back"]


def test_admins_hear_of_one_that_fails_every_other_time_and_falls_behind(acme, ada, hook, later):
    add_destination(ada, hook)
    for _ in range(2):
        write_events(acme.organisation.pk, 5, note="x" * 250_000)
        hook.answers = [(204, ""), (503, "")]
        deliver(acme)
        later(minutes=6)
    assert "Webhook is falling behind with the audit log" in ada.get("/inbox").text


def test_retention_waits_for_a_destination_and_tells_a_cursor_that_it_passed(acme, ada, hook, monkeypatch):
    id, token = acme.organisation.pk, acme.api(acme.ada)
    add_destination(ada, hook)
    deliver(acme)
    cursor = token.get("/api/audit/events?after=0").json()["cursor"]
    ada.patch("/api/audit/chain", json={"retention_days": 30}).raise_for_status()
    write_events(id, 3)
    real, future = retention.apply_retention, timezone.now().replace(year=2999, day=1)
    monkeypatch.setattr(retention, "apply_retention", lambda it, now, **kept: it == id and real(it, future, **kept))
    sweeps.apply_retention()
    assert chain.chain_of(id).removed_number == 1
    assert len(checked_chain(token.get("/api/audit/events", params={"after": cursor}).json()["results"], 2)) == 5
    deliver(acme)
    assert len(checked_chain(hook.records)) == 6
    sweeps.apply_retention()
    assert refusal(token.get("/api/audit/events", params={"after": cursor})) == (409, "events_removed")
    assert checked_chain(token.get("/api/audit/events?after=0").json()["results"], first=7)


def test_a_cursor_pulls_the_same_order(acme, globex, ada, hook):
    id, token = acme.organisation.pk, acme.api(acme.ada)
    empty = token.get("/api/audit/events?after=").json()
    assert empty == {"results": [], "next": None, "cursor": "0"}
    write_events(id, 4, **AWKWARD)
    add_destination(ada, hook)
    page, pulled = {"next": "/api/audit/events?after=0&limit=2"}, []
    while page["next"]:
        page = token.get(page["next"]).json()
        pulled += page["results"]
    deliver(acme)
    assert checked_chain(pulled) == hook.records
    listed = token.get("/api/audit/events").json()["results"][::-1]
    assert pulled == [event | {"chain": linked["chain"]} for event, linked in zip(listed, pulled, strict=True)]

    def after(cursor, client=token, **filters):
        return client.get("/api/audit/events", params={"after": cursor, **filters})

    assert after(page["cursor"]).json() == {"results": [], "next": None, "cursor": page["cursor"]}
    assert after(f" {pulled[2]['id'].upper()} ").json()["results"] == pulled[3:]
    assert after(0, type="destination changed").json()["results"] == pulled[4:]
    assert refusal(after("soon")) == (400, "invalid")
    assert refusal(after(0, acme.api(acme.alice))) == (403, "auditor_required")
    # Another chain of the same length, as after a restore.
    write_events(globex.organisation.pk, 5)
    for cursor in (page["cursor"], pulled[0]["id"], 6):
        assert refusal(after(cursor, globex.api(globex.gus))) == (409, "cursor_unknown")


@pytest.mark.parametrize(("code", "behind"), [(24, 0), (25, 0), (17, 1)])
def test_splunks_warning_of_a_filling_queue_is_no_refusal(acme, ada, code, behind):
    with Splunk("token") as splunk:
        splunk.answers = [(200, {"text": "Sample", "code": code})]
        chain.catch_up(acme.organisation.pk)
        add_destination(ada, splunk, history=False)
        deliver(acme)
    assert feed_of(ada, splunk)["behind"] == behind
