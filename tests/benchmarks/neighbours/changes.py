"""Noise from changes to an organisation, and from its agents' own bursts and budgets."""

import asyncio
import json
import statistics
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import replace

import psycopg
import uvloop
import yaml

from tests.benchmarks import load
from tests.benchmarks.neighbours.stage import connect

LOCK_SECONDS, INVITED, RUNS, USED = 45, 500, 150, 1_000_000
ROUNDS, SECONDS = 3, 4
LONGEST_COMMAND_SECONDS = 600


@contextmanager
def _in_background(work):
    """`work` is given an event that is set when the block ends."""
    ended = threading.Event()
    with ThreadPoolExecutor(1) as pool:
        working = pool.submit(work, ended)
        try:
            yield
        finally:
            ended.set()
        working.result()


def _agent_calling(target):
    async def call(ended):
        caller = await load.Caller.connect(target)
        while not ended.is_set():
            await caller.call()
            await asyncio.sleep(0.01)
        caller.transport.close()

    return _in_background(lambda ended: uvloop.run(call(ended)))


def _command(stage, *arguments):
    process = stage.site.launch(*arguments)
    assert process.popen.wait(LONGEST_COMMAND_SECONDS) == 0, process.output
    return process.output


def invitations(stage):
    emails, ada = [f"person{number}@sample.example" for number in range(INVITED)], stage.demo.session("ada")
    target = stage.target()
    with stage.noise(f"Invites {INVITED} people while its agent calls"), _agent_calling(target):
        ada.post("/api/invitations", json={"emails": emails}).raise_for_status()
        time.sleep(1)


def held_lock(stage):
    """SQLite has one lock for everyone, which is why changes are short."""
    if not (url := stage.site.environment["DATABASE_URL"]):
        return
    acme, target = "(SELECT id FROM people_organisation WHERE slug = 'acme')", stage.target()
    with stage.noise(f"Its lock is held for {LOCK_SECONDS} s"), _agent_calling(target), psycopg.connect(url) as holder:
        assert holder.execute(f"SELECT 1 FROM people_revision WHERE organisation_id = {acme} FOR UPDATE").fetchone()
        time.sleep(LOCK_SECONDS)


def set_up_files(stage):
    people = [{"email": f"applied{number}@sample.example"} for number in range(200)]
    agents = [{"slug": f"helper-{it}", "name": f"Helper {it}", "acts_for": [{"team": "Sales"}]} for it in range(50)]
    file, target = stage.site.folder / "acme.yaml", stage.target()
    file.write_text(yaml.safe_dump({"organisation": {"slug": "acme"}, "people": people, "agents": agents}))
    with stage.noise("Applies 200 people and 50 agents"), _agent_calling(target):
        _command(stage, "apply", file)
    with stage.noise("Is exported"), _agent_calling(target):
        assert "helper-49" in _command(stage, "export", "acme")


def tokens(stage):
    stage.add_agent("wide")
    for name in ("Many", "More", "Further", "Last"):
        connect(stage.ada, name, f"{stage.heavy}/many", [f"find_{number}" for number in range(500)], ["wide"])
    target, ada = stage.target("many.find_7", "wide"), stage.demo.session("ada")

    def make(ended):
        while True:
            ada.post("/api/tokens", json={"name": "Another", "scopes": ["ask"]}).raise_for_status()
            if ended.wait(2):
                return

    def rate():
        """Over the time of one token."""
        return uvloop.run(load.calls_per_second(target, 1.9))

    uvloop.run(load.make_calls(target, 160))
    with stage.noise("Makes a token every 2 s, with 2,000 tools"), _agent_calling(target), _in_background(make):
        time.sleep(2 * SECONDS)
    shares = []
    for _ in range(2 * ROUNDS + 1):
        alone = rate()
        with _in_background(make):
            shares.append(100 * rate() / alone)
    stage.figure("per cent of its rate that it keeps while making tokens", statistics.median(shares), at_least=80)


def runs(stage):
    token = {"Authorization": stage.demo.api("alice").headers["Authorization"]}
    target = replace(stage.target(), headers=token)

    async def burst():
        callers, body = [await load.Caller.connect(target) for _ in range(RUNS)], {"agent": "sales-assistant"}
        replies = await asyncio.gather(*(it.send("POST /api/runs", json.dumps(body).encode()) for it in callers))
        assert {status for status, _ in replies} == {201}
        for caller in callers:
            caller.transport.close()

    with stage.noise(f"Opens {RUNS} runs at once, once a second"):
        for _ in range(SECONDS):
            uvloop.run(burst())
            time.sleep(1)


def use_budget(delegation):
    """Runs inside the demo's site. It makes the calls' own rows too, so that counting those would show."""
    from django.conf import settings
    from django.db import connection

    from connectors.broker.models import Call

    settings.DATABASE_TIMEOUT_SECONDS = LONGEST_COMMAND_SECONDS
    columns = ", ".join(f'"{it.column}"' for it in Call._meta.concrete_fields if not it.primary_key)
    with connection.cursor() as cursor:
        cursor.execute(
            f"WITH RECURSIVE numbers(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < {USED})"
            f" INSERT INTO broker_call (id, {columns}) SELECT '0' || (n + {10 * USED}), {columns}"
            " FROM numbers, (SELECT * FROM broker_call WHERE delegation_id = %s LIMIT 1) AS one",
            [delegation],
        )
        cursor.execute("UPDATE broker_counter SET calls = calls + %s WHERE name LIKE %s", [USED, f"{delegation} %"])
        assert cursor.rowcount == 1


def budget(stage):
    delegations = {slug: stage.add_agent(slug, daily_budget=2 * USED) for slug in ("thrifty", "spender")}
    connect(stage.ada, "Counted", stage.echo, ["echo"], list(delegations))
    empty, used = (stage.target("counted.echo", slug) for slug in delegations)
    uvloop.run(load.make_calls(used, 1, callers=1))
    time.sleep(1)
    seeding = f"from {__name__} import use_budget; use_budget({delegations['spender']!r})"
    _command(stage, "shell", "-c", seeding)
    times = [[uvloop.run(load.median_ms(it, 0.5)) for it in (empty, used)] for _ in range(2 * ROUNDS + 1)]
    with stage.noise(f"Has used {USED:,} calls of a budget"), _agent_calling(used):
        time.sleep(SECONDS)
    cost = statistics.median(spender / thrifty for thrifty, spender in times)
    stage.figure("a call on that budget, times one on an empty budget", cost, at_most=1.2)


def purge(stage):
    """Last, with all that the other rows left in it."""
    with stage.noise("Is purged"):
        _command(stage, "purge", "acme", "--yes")
