"""The lowest version of each library that pyproject.toml allows is enough for the demo's main job."""

import os
import shutil
import subprocess

import pytest

from tests.support.agents import decide, open_run, waiting
from tests.support.needs import ROOT
from tests.support.processes import Site

pytestmark = [pytest.mark.slow, pytest.mark.timeout(600)]


@pytest.fixture
def program(tmp_path):
    uv = shutil.which("uv", path=f"{os.environ['PATH']}:{ROOT}/.tools/bin") or pytest.skip("uv is absent")
    venv = tmp_path / "venv"
    subprocess.run([uv, "venv", "-q", "--python", ROOT / ".venv", venv], check=True)
    lowest = ["--resolution", "lowest-direct", "--only-binary", ":all:"]
    subprocess.run([uv, "pip", "install", "-q", "--python", venv, *lowest, "--editable", ROOT], check=True)
    return venv / "bin/patchbay"


def test_the_demo_reads_and_approves_a_write(program, tmp_path):
    with Site(tmp_path, program=program, migrated=False) as site:
        demo = site.demo()
        run, alice = open_run(demo.api("alice")), demo.session("alice")
        assert run.offered() >= {"search_leads", "get_report", "update_lead"}
        [lead, *_] = run.call("search_leads", {"query": "overdue"}).json()["result"]["structuredContent"]["leads"]

        write = waiting(run.call("update_lead", {"id": lead["id"], "status": "won"}))
        assert alice.get("/").status_code == 200
        assert decide(alice, write).is_success
        assert run.read(write, wait=30)["status"] == "ok"

        request = {"jsonrpc": "2.0", "id": 1, "method": "tools/list"}
        headers = {"Accept": "application/json, text/event-stream"}
        assert "search_leads" in demo.api("alice").post("/mcp/acme/sales-assistant", json=request, headers=headers).text
        assert demo.stop() == 0
        assert "Traceback" not in demo.output
