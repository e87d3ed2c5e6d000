"""Two tenants in one demo: Acme makes the noise, and Globex stands by."""

import secrets
import statistics
import time
from contextlib import contextmanager

from tests.benchmarks.gateways import processor_seconds
from tests.benchmarks.load import Target
from tests.benchmarks.neighbours.bystander import Bystander
from tests.benchmarks.report import Figure

QUIET_SECONDS = 2


def connect(admin, name, address, tools, agents, **settings):
    given = {"name": name, "address": address, "company_key": secrets.token_hex(20), "acting_for": True, **settings}
    path = "/api/connectors/" + admin.post("/api/connectors", json=given).raise_for_status().json()["slug"]
    admin.post(f"{path}/test").raise_for_status()
    admin.patch(f"{path}/tools", json={"tools": dict.fromkeys(tools, True)}).raise_for_status()
    toolset = {"name": name, "label": "internal", "tools": tools, "agents": agents}
    admin.post(f"{path}/toolsets", json=toolset).raise_for_status()
    admin.post(f"{path}/live").raise_for_status()


def _p95(times):
    return statistics.quantiles(times, n=20, method="inclusive")[-1] if len(times) > 1 else times[0]


class Stage:
    def __init__(self, database, site, echo, heavy):
        self.database, self.site, self.echo, self.heavy = database, site, echo, heavy
        self.demo = site.demo()
        self.ada, self.rows, self.figures = self.demo.api("ada"), [], []
        connect(self.ada, "Bench", echo, ["echo", "note"], ["sales-assistant"])
        connect(self.demo.api("gus"), "Bench", echo, ["echo"], ["assistant"])
        self.bystander = Bystander(self.target(agent="assistant", person="gus"))
        with self.bystander.calling():
            time.sleep(1)

    def target(self, tool="bench.echo", agent="sales-assistant", person="alice"):
        """A new run, whose calls go to one tool."""
        run = self.demo.api(person).post("/api/runs", json={"agent": agent}).raise_for_status().json()
        return Target(
            f"{self.demo.url}/api/runs/{run['id']}/calls",
            {"Authorization": f"Bearer {run['token']}"},
            lambda number, arguments: {"tool": f"conn.{tool}", "arguments": arguments},
        )

    def add_agent(self, slug, **delegation):
        like = self.ada.get("/api/agents/sales-assistant").json()
        agent = {"name": slug, "team": like["team"], "model": like["model"]}
        self.ada.post("/api/agents", json=agent).raise_for_status()
        given = {"agent": slug, "everybody": True, **delegation}
        return self.ada.post("/api/delegations", json=given).raise_for_status().json()["id"]

    def web_seconds(self):
        """The processor time that the web process has used."""
        return processor_seconds(self.demo.children("web")[0])

    def figure(self, name, value, **target):
        self.figures.append(Figure(f"{self.database}: {name}", value, **target))

    @contextmanager
    def noise(self, name, *, quiet=None, arrival=False):
        """Times the bystander alone, unless given `quiet` times, and then beside whatever the block does.

        A crowd's arrival lasts a moment, so its percentile says more about the window than about Patchbay.
        """
        if quiet is None:
            time.sleep(1)
            with self.bystander.calling() as quiet:
                time.sleep(QUIET_SECONDS)
        started = time.perf_counter()
        with self.bystander.calling() as beside:
            yield quiet
        median = statistics.median(quiet)
        self.rows.append([name, time.perf_counter() - started, median, _p95(quiet), _p95(beside), max(beside)])
        if not arrival:
            self.figure(f"{name}: bystander's p95, times quiet", _p95(beside) / _p95(quiet), at_most=3)
        self.figure(f"{name}: its slowest, times quiet median", max(beside) / median, at_most=50)
