"""A read over five Google accounts against the slowest of them alone, through a running Patchbay, at the fake."""

import statistics
import tempfile
import time

import httpx

from connectors.demo.fakes.google.app import FakeGoogle
from connectors.demo.fakes.google.exchange import FakeAccount
from connectors.demo.fakes.google.sign_in import CLIENT_ID, CLIENT_SECRET
from tests.benchmarks.report import Figure, table
from tests.fakes.server import serve
from tests.support.agents import open_run
from tests.support.processes import Site

DELAYS = {"a": 0.1, "b": 0.15, "c": 0.2, "d": 0.25, "e": 0.3}
ROUNDS, WARM_UP = 15, 2


def main():
    fake = FakeGoogle()
    with tempfile.TemporaryDirectory() as folder, serve(fake) as server, Site(folder) as site:
        demo = site.demo()
        _add_connector(demo.api("ada"), server.url)
        alice = demo.session("alice")
        for alias, delay in DELAYS.items():
            email = f"{alias}@acme.example"
            fake.accounts[email], fake.delays[email] = FakeAccount(email, alias), delay
            _connect(alice, alias, email)
        run = open_run(demo.api("alice"))
        times = [[_milliseconds(run, accounts) for accounts in (["e"], list(DELAYS))] for _ in range(WARM_UP + ROUNDS)]
    slowest, five = (statistics.median(column) for column in zip(*times[WARM_UP:], strict=True))
    table(["Google read", "Median ms"], [["The slowest account", slowest], ["All five", five]])
    return [Figure("Five Google accounts / the slowest alone", five / slowest, at_most=1.2)]


def _add_connector(ada, url):
    client = {"client_id": CLIENT_ID, "client_secret": CLIENT_SECRET}
    for path, body in {
        "": {"name": "Bench", "kind": "google", "address": url, "oauth_client": client},
        "/bench/test": {},
        "/bench/preset": {"preset": "read_only"},
        "/bench/toolsets": {"name": "Bench", "tools": ["list_recent_files"], "agents": ["sales-assistant"]},
        "/bench/live": {},
    }.items():
        ada.post(f"/api/connectors{path}", json=body).raise_for_status()


def _connect(session, alias, email):
    url = session.post("/api/me/connector-keys/bench/authorize", json={"alias": alias}).json()["url"]
    form = {"decision": "allow", "account": email, "scope": httpx.URL(url).params["scope"].split()}
    session.get(httpx.post(url, data=form, trust_env=False).headers["location"])


def _milliseconds(run, accounts):
    started = time.perf_counter()
    reply = run.call("list_recent_files", {"account": accounts}, connector="bench").raise_for_status()
    elapsed = time.perf_counter() - started
    assert len(reply.json()["result"]["structuredContent"]["results"]) == len(accounts)
    return elapsed * 1000
