import html
import random
import re
import statistics
from datetime import timedelta

import pytest
from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from audit import chain
from connectors.console.usage import tallies, tasks
from connectors.console.usage.counts import UsageCounts
from connectors.console.usage.models import Tally
from people.models import Person
from tests.fakes.mcp import FakeMcp, tool
from tests.support.agents import open_run
from tests.support.connectors import add_connector
from tests.support.usage import count, put_on_record


def rows_in(page, card):
    section = re.search(rf'id="{card}".*?</section>', page, re.DOTALL)[0]
    rows = [re.findall(r"<td.*?>(.*?)</td>", row) for row in section.split("<tr>")[2:]]
    return [[html.unescape(re.sub("<.*?>", "", cell)) for cell in row] for row in rows]


def totals(page):
    return re.findall(r"<dd>(.*?)</dd>", page)[:3]


def test_real_calls_are_counted_once_for_their_own_organisation(acme, globex):
    with FakeMcp([tool("search")]) as server:
        add_connector(acme, server.url, name="Acme CRM")
        run = open_run(acme.api(acme.alice))
        for _ in range(2):
            assert [run.call(name).status_code for name in ("search", "search", "missing")] == [200, 200, 403]
            chain.catch_up(acme.organisation.pk)
            assert acme.organisation.pk in tallies.organisations_behind()
            tasks.count_usage()
            assert acme.organisation.pk not in tallies.organisations_behind()
            count(acme)
    page = acme.session(acme.ada).get("/usage").text
    assert totals(page) == ["4", "0", "2"]
    assert [row[:4] for row in rows_in(page, "connector")] == [
        ["Acme CRM", "4", "0", "0"],
        ["Tools that were not given", "0", "0", "2"],
    ]
    assert [row[:4] for row in rows_in(page, "agent")] == [[acme.agent.name, "4", "0", "2"]]
    assert "Tool not given" in page
    assert "No calls in this period" in globex.session(globex.gus).get("/usage").text


def test_periods_and_filters(acme, monkeypatch):
    monkeypatch.setattr(tallies, "BATCH", 3)
    put_on_record(acme, 4, connector="crm", agent="one", ms=100)
    put_on_record(acme, 1, connector="crm", agent="two", outcome="upstream_timeout", ms=None)
    put_on_record(acme, 2, connector="<i>wiki", agent="two", outcome="tool_error", ms=3000, ago=timedelta(days=3))
    put_on_record(acme, 3, connector="crm", agent="two", outcome="refused", ago=timedelta(days=20))
    put_on_record(acme, 5, ago=timedelta(days=40))
    count(acme)
    ada = acme.session(acme.ada)
    for query, expected in {
        "": ["5", "1", "0"],
        "period=nonsense": ["5", "1", "0"],
        "period=7d": ["7", "3", "0"],
        "period=30d": ["7", "3", "3"],
        "period=30d&agent=two": ["3", "3", "3"],
        "period=30D&agent=+Two&connector=crm": ["1", "1", "3"],
        "connector=%ff%0a<b>": [],
    }.items():
        assert totals(ada.get(f"/usage?{query}").raise_for_status().text) == expected, query
    assert rows_in(ada.get("/usage?period=7d").text, "connector") == [
        ["crm", "5", "1", "0", "97 ms", "97 ms"],
        ["<i>wiki", "2", "2", "0", "2.8 s", "2.8 s"],
    ]

    later = timezone.now() + timedelta(days=12)
    monkeypatch.setattr(timezone, "now", lambda: later)
    tasks.forget_old_usage()
    with acme.scope():
        assert {(it.grain, bool(it.counts["refusals"])) for it in Tally.objects.all()} == {("day", False)}


def test_two_workers_at_once_count_nothing_twice(acme, monkeypatch):
    put_on_record(acme, 3)
    chain.catch_up(acme.organisation.pk)
    read = tallies._count

    def overtaken(*arguments):
        monkeypatch.undo()
        count(acme)
        return read(*arguments)

    monkeypatch.setattr(tallies, "_count", overtaken)
    count(acme)
    assert totals(acme.session(acme.ada).get("/usage").text) == ["3", "0", "0"]


def test_it_says_when_it_is_behind(acme, monkeypatch):
    monkeypatch.setattr("connectors.console.usage.periods.USUAL_DELAY", timedelta())
    ada = acme.session(acme.ada)
    put_on_record(acme, 1)
    assert "are behind" in ada.get("/usage").text
    chain.catch_up(acme.organisation.pk)
    assert "are behind" in ada.get("/usage").text
    count(acme)
    assert "are behind" not in ada.get("/usage").text


def test_an_auditor_may_look_and_a_member_may_not(acme):
    assert acme.session(acme.sam).get("/usage").status_code == 403
    with acme.scope():
        Person.objects.filter(pk=acme.sam.pk).update(auditor=True)
    assert acme.session(acme.sam).get("/usage").status_code == 200


def test_more_usage_takes_no_more_queries(acme):
    client, queries = Client(headers={"host": "localhost"}), []
    client.force_login(acme.ada.user)
    client.get("/usage")
    for names in (1, 8):
        for number in range(names):
            put_on_record(acme, 2, connector=f"c{number}", agent=f"a{number}", ago=timedelta(days=number))
        count(acme)
        with CaptureQueriesContext(connection) as captured:
            assert len(rows_in(client.get("/usage?period=30d").text, "agent")) == names
        queries.append(len(captured))
    assert queries[0] == queries[1]


@pytest.mark.parametrize("seed", range(5))
def test_a_percentile_is_within_twelve_percent(seed):
    chance, counts = random.Random(seed), UsageCounts()
    times = [chance.lognormvariate(seed + 1, 1.5) for _ in range(1001)]
    for milliseconds in times:
        counts.note_sent("ok", milliseconds)
    assert counts.median == pytest.approx(statistics.median(times), rel=0.12)
    assert counts.p95 == pytest.approx(sorted(times)[950], rel=0.12)


def test_a_new_agent_starts_without_a_deleted_namesakes_usage(acme):
    ada = acme.session(acme.ada)
    for calls in (5, 3):
        assert ada.post("/api/agents", json={"name": "Helper"}).json()["slug"] == "helper"
        put_on_record(acme, calls)
        ada.delete("/api/agents/helper").raise_for_status()
    ada.post("/api/agents", json={"name": "Helper"}).raise_for_status()
    put_on_record(acme, 1)
    count(acme)
    rows = [row[:2] for row in rows_in(ada.get("/usage").text, "agent")]
    assert rows == [["helper (deleted)", "5"], ["helper (deleted)", "3"], ["Helper", "1"]]
    assert [totals(ada.get(path).text)[0] for path in ("/usage", "/usage?agent=helper")] == ["9", "1"]
