"""The official conformance suite's client scenarios, through Patchbay's wire."""

import asyncio
import json
import sys
from pathlib import Path
from socketserver import StreamRequestHandler, ThreadingTCPServer
from threading import Thread

import pytest

from tests.connectors.broker.mcp.node import run_program
from tests.connectors.registry.oauth.conformance_client import Client
from tests.support.door import LEGACY, MODERN

pytestmark = pytest.mark.slow

DRIVER = Path(__file__).with_name("conformance_driver.py")


class Scenario(StreamRequestHandler):
    def handle(self):
        client = Client(*(self.rfile.readline().decode().strip() for _ in range(3)))
        try:
            fault = asyncio.run(client.run())
        except Exception as error:
            fault = repr(error)
        self.wfile.write(fault.encode())


class Driven(ThreadingTCPServer):
    request_queue_size = 64


@pytest.mark.parametrize(
    ("selection", "least"),
    [
        (["--suite", "all", "--spec-version", MODERN], 33),
        (["--suite", "all", "--spec-version", LEGACY], 19),
        (["--suite", "backcompat"], 2),
        (["--scenario", "auth/client-credentials-basic"], 1),
        (["--scenario", "auth/client-credentials-jwt"], 1),
    ],
    ids=[MODERN, LEGACY, "2025-03-26", "client credentials", "private key"],
)
def test_the_client_scenarios_pass(selection, least, tmp_path):
    with Driven(("127.0.0.1", 0), Scenario) as server:
        Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        command = f"{sys.executable} -I -S {DRIVER} {server.server_address[1]}"
        options = [*selection, "--timeout", "60000", "-o", tmp_path]
        suite = run_program("conformance", "client", "--command", command, *options, folder=tmp_path)
        server.shutdown()
    results = {file.parent: json.loads(file.read_text()) for file in tmp_path.rglob("checks.json")}
    faults = [
        f"{folder.name} {check['id']}: {check.get('errorMessage')} {(folder / 'stderr.txt').read_text()}"
        for folder, checks in results.items()
        for check in checks
        if check["status"] in ("FAILURE", "WARNING")
    ]
    assert not faults, "\n".join(faults)
    assert suite.returncode == 0, suite.stdout[-4000:] + suite.stderr[-2000:]
    assert sum(any(check["status"] == "SUCCESS" for check in checks) for checks in results.values()) >= least
