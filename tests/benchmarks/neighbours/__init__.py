"""A bystander's calls beside each kind of noisy tenant, on each database. `NEIGHBOURS` picks rows by name."""

import os
import sys
from contextlib import closing
from pathlib import Path

from tests.benchmarks import gateways
from tests.benchmarks.neighbours import bodies, changes, waiting
from tests.benchmarks.neighbours.stage import Stage
from tests.benchmarks.report import table
from tests.fakes.server import free_port
from tests.support.needs import ROOT
from tests.support.processes import Site

ROWS = [
    waiting.waiters,
    waiting.ask_pages,
    waiting.tabs,
    bodies.large_calls,
    bodies.redacted_results,
    changes.invitations,
    changes.held_lock,
    changes.tokens,
    changes.runs,
    changes.set_up_files,
    bodies.large_import,
    changes.budget,
    changes.purge,
]


def main():
    databases = {"SQLite": {"DATABASE_URL": ""}, **({"PostgreSQL": {}} if os.environ.get("TEST_DATABASE_URL") else {})}
    words = os.environ.get("NEIGHBOURS", "").replace(",", " ").split()
    rows = [row for row in ROWS if row.__name__ in words] or ROWS
    figures, port, script = [], free_port(), Path(__file__).with_name("heavy_upstream.py")
    with gateways.echo_server() as (echo, folder), gateways.running([sys.executable, "-P", script, port], port, folder):
        for database in [name for name in databases if name in words] or databases:
            with Site(folder / database, PYTHONPATH=str(ROOT), **databases[database]) as site:
                stage = Stage(database, site, echo, f"http://127.0.0.1:{port}")
                with closing(stage.bystander):
                    for row in rows:
                        row(stage)
            headings = ["Seconds", "Quiet p50 ms", "Quiet p95", "Beside it, p95", "Slowest"]
            table([f"On {database}, one tenant", *headings], stage.rows)
            figures += stage.figures
    return figures
