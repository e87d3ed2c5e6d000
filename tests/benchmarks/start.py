"""A first start and the memory of all of `serve`, beside the last release's; then two web processes against one."""

import compileall
import re
import subprocess
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import uvloop

from tests.benchmarks import gateways, load
from tests.benchmarks.report import Figure, table
from tests.support.needs import ROOT
from tests.support.processes import Site, wait_for

RELEASE = "8a18c17"
PACKAGES = ["config", "audit", "people", "vault", "connectors", "templates"]
ROUNDS, SECONDS = 3, 1.5


class Start(NamedTuple):
    seconds_until_ready: float
    processor_seconds: float
    """Until the worker and beat have started too."""
    resident_mb: float
    proportional_mb: float
    """A page that several processes share is counted once in this, and once for each in the resident size."""


def main():
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        archive = subprocess.check_output(["git", "archive", RELEASE, *PACKAGES], cwd=ROOT)
        subprocess.run(["tar", "-x", "-C", folder], input=archive, check=True)
        before, now = _first_start(folder, folder / "before"), _first_start(ROOT, folder / "now")
    headings = ["First start", "Seconds until ready", "Processor seconds", "MB resident", "MB, shared pages once"]
    table(headings, [[RELEASE, *before], ["This version", *now]])

    one, two = _calls_per_second()
    table(["Web processes", "Calls a second", "Times one"], [[1, one, 1.0], [2, two, two / one]])
    return [
        Figure(
            f"Start: time until ready, over {RELEASE}'s",
            now.seconds_until_ready / before.seconds_until_ready,
            at_most=0.5,
        ),
        Figure(
            f"Start: processor time, over {RELEASE}'s", now.processor_seconds / before.processor_seconds, at_most=0.5
        ),
    ]


def _first_start(code, folder):
    """Both versions run on this environment's libraries, compiled as an installed package is."""
    for package in PACKAGES:
        compileall.compile_dir(code / package, quiet=1)
    with Site(folder, migrated=False, PYTHONPATH=str(code)) as site:
        started = time.perf_counter()
        server = site.serve()
        seconds = time.perf_counter() - started
        wait_for(lambda: len(_family(server.pid)) == 4 and _is_idle(server.pid), "serve to settle")
        start = Start(seconds, _processor_seconds(server.pid), *(_mb(server.pid, kind) for kind in ("Rss", "Pss")))
        assert server.client().get("/readyz").is_success
        assert server.stop() == 0
    return start


def _family(pid):
    return [pid, *Path(f"/proc/{pid}/task/{pid}/children").read_text().split()]


def _processor_seconds(pid):
    """With that of the children that have ended."""
    stats = [Path(f"/proc/{each}/stat").read_text().rpartition(")")[2].split() for each in _family(pid)]
    return sum(int(ticks) for stat in stats for ticks in stat[11:15]) / 100


def _is_idle(pid):
    before = _processor_seconds(pid)
    time.sleep(1)
    return _processor_seconds(pid) - before < 0.05


def _mb(pid, kind):
    sizes = [Path(f"/proc/{each}/smaps_rollup").read_text() for each in _family(pid)]
    return sum(int(re.search(rf"^{kind}:\s*(\d+)", size, re.M)[1]) for size in sizes) / 1024


def _calls_per_second():
    """The best of several turns each."""
    with gateways.echo_server() as (upstream, folder), Site(folder / "site") as site:
        demo = gateways.add_echo(site.demo(), upstream)
        targets = [gateways.doors_of(web).target for web in (demo, site.web("--workers", 2))]
        rates = [[uvloop.run(load.calls_per_second(target, SECONDS)) for target in targets] for _ in range(ROUNDS)]
    return map(max, zip(*rates, strict=True))
