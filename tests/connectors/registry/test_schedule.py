"""When connectors are listed. Jobs are caught as they are queued, and the test does the worker's part."""

from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import pytest
from django.utils import timezone
from hypothesis import given, settings
from hypothesis import strategies as st

from connectors.registry import tasks
from connectors.registry.listing import automatic, schedule
from connectors.registry.listing.automatic import DAY, next_listing
from connectors.registry.models import ConnectorStatus
from people.models import Grant
from people.scope import all_tenants
from tests.fakes.mcp import HANG, RpcError, Status, text, tool
from tests.support.agents import open_run
from tests.support.connectors import add_connector
from tests.support.listings import list_automatically, set_status, start_if_due
from tests.support.managing import CRM, inbox, managers_draft, ok, tools_of
from tests.support.processes import wait_for

NOON = datetime(2030, 1, 1, 12, tzinfo=UTC)


@pytest.fixture
def queued(database, monkeypatch):
    """The ids of the connectors whose job was queued. Those of earlier tests are first made to wait."""
    with all_tenants():
        ConnectorStatus.objects.update(due_at=timezone.now() + DAY, queued_at=None, leased_until=None)
    ids = []
    monkeypatch.setattr(schedule.list_connector, "apply_async", lambda args: ids.append(args[1]))
    return ids


def ago(**span):
    return timezone.now() - timedelta(**span)


def make_due(*connectors):
    for connector in connectors:
        set_status(connector, due_at=timezone.now())


@settings(derandomize=True, deadline=None)
@given(st.uuids().map(str), st.timedeltas(timedelta(0), 400 * DAY), st.integers(1, 10**6))
def test_a_connector_keeps_its_time_of_day(id, later, failures):
    now = NOON + later
    due = next_listing(id, now)
    assert now < next_listing(id, now, failures) <= due <= now + DAY
    assert due.time() == next_listing(id, NOON).time()
    assert next_listing(id, due) == due + DAY


def test_listings_are_spread_over_the_day():
    hours = Counter(next_listing(f"connector-{number}", NOON).hour for number in range(24_000))
    assert all(880 < hours[hour] < 1120 for hour in range(24))


def test_the_sweep_queues_what_is_due_and_needs_no_person(acme, globex, admin, server, queued):
    terms = [{}, {"key": None, "key_format": "none"}, {"key_mode": "both"}, {"key_mode": "each_person"}]
    server.key = None
    paused, early = add_connector(acme, server.url), add_connector(acme, server.url, name="Early")
    *listed, personal = (add_connector(globex, server.url, name=f"C{n}", **each) for n, each in enumerate(terms))
    ok(admin.post(f"{CRM}/pause"))
    make_due(paused, personal, *listed)
    tasks.sweep_listings()
    assert sorted(queued) == sorted(connector.pk for connector in listed)
    assert [start_if_due(connector) for connector in (paused, early, personal)] == [None] * 3
    assert ok(admin.get(CRM))["next_listing_at"] is None
    assert all(start_if_due(connector).result(60).ok for connector in listed)
    tasks.sweep_listings()
    assert len(queued) == len(listed)


def test_a_backlog_is_queued_in_batches_and_again_only_once_lost(acme, server, queued, monkeypatch):
    monkeypatch.setattr(schedule, "MOST_QUEUED", 2)
    failing, *working = (add_connector(acme, server.url, name=name) for name in "ABC")
    make_due(failing, *working)
    set_status(failing, listing_failures=1)
    for _ in range(3):
        tasks.sweep_listings()
    assert sorted(queued) == sorted(connector.pk for connector in working)
    set_status(working[0], queued_at=ago(minutes=2))
    tasks.sweep_listings()
    assert queued[2:] == [working[0].pk]


def test_one_organisation_cannot_take_every_place(acme, globex, server, queued, monkeypatch):
    monkeypatch.setattr(schedule, "MOST_UNDER_WAY_FOR_ONE", 1)
    busy, more = (add_connector(acme, server.url, name=name) for name in "AB")
    other = add_connector(globex, server.url)
    make_due(busy, more, other)
    set_status(busy, leased_until=timezone.now() + DAY)
    tasks.sweep_listings()
    assert queued == [other.pk]


def test_a_failing_server_backs_off_and_shows(acme, admin, server):
    connector = add_connector(acme, server.url)
    server.fail("tools/list", Status(500), times=-1)
    for failures, minutes in ((1, 5), (2, 10), (3, 20)):
        assert not list_automatically(connector).ok
        shown = ok(admin.get(CRM))
        failed_at, next_try = (datetime.fromisoformat(shown[name]) for name in ("listing_failed_at", "next_listing_at"))
        expected = min(failed_at + timedelta(minutes=minutes), next_listing(connector.pk, failed_at))
        assert abs(next_try - expected) < timedelta(seconds=5)
        assert (shown["listing_failures"], shown["state"], "500" in shown["listing_error"]) == (failures, "live", True)
    assert all(words in admin.get("/connectors/acme-crm").text for words in ("3 times in a row", "Next try"))
    assert start_if_due(connector) is None
    server._faults.clear()
    assert list_automatically(connector).ok
    shown = ok(admin.get(CRM))
    assert (shown["listing_failures"], shown["listing_error"], shown["listing_failed_at"]) == (0, "", None)


def test_a_listing_that_cannot_be_applied_backs_off_too(acme, admin, server, monkeypatch):
    connector = add_connector(acme, server.url)
    monkeypatch.setattr(automatic, "apply_listing", None)
    assert not list_automatically(connector).ok
    assert ok(admin.get(CRM))["listing_failures"] == 1


def test_one_worker_at_a_time_and_a_late_one_changes_nothing(acme, admin, server, queued, settings):
    settings.MAX_LISTING_SECONDS = 3
    connector = add_connector(acme, server.url)
    server.fail("tools/list", HANG)
    server.requests.clear()
    make_due(connector)
    with ThreadPoolExecutor(4) as workers:
        (late,) = filter(None, workers.map(start_if_due, [connector] * 4))
    tasks.sweep_listings()
    assert queued == []
    wait_for(lambda: server.seen("tools/list"))
    set_status(connector, leased_until=ago(seconds=1))
    assert start_if_due(connector).result(60).ok
    assert late.result(60) is None
    assert ok(admin.get(CRM))["listing_failures"] == 0


def refuse(code, message):
    def handler(_):
        raise RpcError(code, message)

    return handler


@pytest.mark.parametrize(
    "answer", [refuse(-32602, "Unknown tool: find"), lambda _: text("Tool find not found", isError=True)]
)
def test_an_unknown_tool_prompts_a_listing_once_in_ten_minutes(acme, admin, server, queued, answer):
    connector = add_connector(acme, server.url)
    server.tools, server.handlers = server.tools[1:], {"find": answer}
    open_run(acme.api(acme.alice)).call("find")
    wait_for(lambda: queued)
    assert start_if_due(connector).result(60).ok
    assert tools_of(admin)["find"]["state"] == "gone"
    for minutes, times in ((9, 1), (11, 2)):
        set_status(connector, prompted_at=ago(minutes=minutes))
        with ThreadPoolExecutor(4) as processes:
            list(processes.map(schedule.prompt_listing, [acme.organisation.pk] * 4, [connector.pk] * 4))
        assert queued == [connector.pk] * times


def test_words_in_an_answer_prompt_nothing(acme, server, monkeypatch):
    prompts = []
    monkeypatch.setattr("connectors.broker.calls.dispatch.prompt_listing", lambda *ids: prompts.append(ids))
    add_connector(acme, server.url)
    run = open_run(acme.api(acme.alice))
    for server.handlers["find"] in (
        lambda _: text("Unknown tool: find"),
        lambda _: text("Unknown tool: save", isError=True),
        lambda _: text("The note says Unknown tool: find", isError=True),
        refuse(-32602, "The query is missing."),
        refuse(-32602, "Unknown tool: find"),
    ):
        assert prompts == []
        run.call("find")
    assert len(wait_for(lambda: prompts)) == 1


def test_a_prompt_uses_no_personal_key(acme, server, queued):
    connector = add_connector(acme, server.url, key="key-ada", key_mode="each_person")
    schedule.prompt_listing(acme.organisation.pk, connector.pk)
    assert queued == []


def test_a_manager_who_no_longer_may_reads_no_later_change(acme, admin, server):
    managers_draft(acme, server)
    ok(admin.post(f"{CRM}/live"))
    for name, notices in (("first", 1), ("second", 0)):
        server.tools.append(tool(name))
        ok(admin.post(f"{CRM}/refresh"))
        assert len(inbox(acme, acme.max, "tools_changed")) == notices
        with acme.scope():
            Grant.objects.filter(person=acme.max).delete()
