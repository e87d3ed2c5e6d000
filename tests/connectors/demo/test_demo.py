"""`patchbay demo`, as a newcomer meets it."""

import os
import re
import shutil
import subprocess
from functools import partial

import pytest

from connectors.demo.fakes.google.samples import ALICE, ALICE_HOME
from tests.connectors.demo.tour import paste
from tests.connectors.upstream.google.office import consent
from tests.fakes.models import FakeOpenAi
from tests.people.browsing import sign_in
from tests.support.ask import ask
from tests.support.managing import tools_of
from tests.support.needs import ROOT
from tests.support.processes import Site, alive, wait_for

pytestmark = pytest.mark.slow


def call(client, tool, **arguments):
    run = client.post("/api/runs", json={"agent": "sales-assistant"}).json()
    reply = client.post(f"/api/runs/{run['id']}/calls", json={"tool": f"conn.acme-crm.{tool}", "arguments": arguments})
    assert reply.status_code == 200, reply.text
    return reply.json()["result"]["structuredContent"]


def google_files(demo, connecting):
    """What the printed search finds, once Alice has connected those accounts."""
    alice = demo.session("alice")
    for email in connecting:
        url = alice.post("/api/me/connector-keys/google-workspace/authorize", json={}).json()["url"]
        alice.get(consent(url, email))
    [reply] = paste(demo, slice(5, 6))
    return [file["name"] for it in reply["result"]["structuredContent"]["results"] for file in it["files"]]


def tools_are(client, states):
    return states.items() <= {name: tool["state"] for name, tool in tools_of(client).items()}.items()


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_the_printed_commands_work_and_a_restart_keeps_everything(tmp_path):
    with Site(tmp_path) as site:
        demo = site.demo()
        (file,) = tmp_path.glob("*.json")
        assert file.stat().st_mode & 0o777 == 0o600
        assert demo.info["url"] == demo.url
        assert demo.info["password"] in demo.output
        cast = {slug: [*found["people"], *found["agents"]] for slug, found in demo.info["organisations"].items()}
        assert cast == {
            "acme": ["ada", "max", "alice", "ben", "sam", "sales-assistant"],
            "globex": ["gus", "assistant"],
        }
        assert demo.api("gus").get("/api/connectors").json()["results"] == []
        operator = sign_in(demo, "operator@patchbay.example", demo.info["password"])
        assert operator.get("/").headers["location"] == "/admin/"
        assert "Globex" in operator.get("/admin/people/organisation/").text

        tools, read, write, record = paste(demo, slice(4))
        assert {tool["name"].rpartition(".")[2] for tool in tools["results"]} == {
            "search_leads",
            "get_report",
            "update_lead",
        }
        assert {lead["owner"] for lead in read["result"]["structuredContent"]["leads"]} == {"alice@acme.example"}
        assert write["status"] == "waiting_approval"
        assert {"search_leads", "update_lead"} <= {event["tool"] for event in record["results"]}

        for states in ({"get_report": "paused", "export_leads": "new", "mystery": "gone"}, {"get_report": "ok"}):
            assert "changed" in paste(demo, slice(4, 5))[0]
            wait_for(partial(tools_are, demo.api("ada"), states), "the worker to catch the change")

        alice = demo.session("alice")
        assert alice.post(f"/api/approvals/{write['approval']['id']}/approve").is_success
        assert demo.api("alice").get(f"/api/calls/{write['id']}?wait=30").json()["status"] == "ok"
        ada = demo.session("ada")
        assert ada.patch("/api/connectors/acme-crm", json={"key_mode": "both"}).is_success
        assert ada.patch("/api/connectors/acme-crm/tools/search_leads", json={"needs_own_key": True}).is_success
        assert alice.put("/api/me/connector-keys/acme-crm", json={"key": "key-ben"}).is_success
        address = re.search(r"its document, (\S+)", demo.output)[1]
        helpdesk = {"name": "Desk", "kind": "openapi", "document_url": address, "company_key": "company-key"}
        helpdesk |= {"address": address.replace("openapi.yaml", "v1"), "header": "X-Helpdesk-Key", "key_format": "raw"}
        assert ada.post("/api/connectors", json=helpdesk).is_success
        assert paste(demo, slice(5, 6))[0]["code"] == "personal_key_missing"
        assert google_files(demo, connecting=[ALICE, ALICE_HOME]) == ["Alice's Q1 plan", "Holiday plan"]
        assert "A script wrote this, not a language model" in ask(alice, "Who are you?").text
        talk = ask(alice, "Mark lead 3 as lost", then="waiting")
        children = wait_for(lambda: len(pids := demo.children()) == 3 and pids)
        assert demo.stop() == 0
        assert not alive(children)
        assert not re.search("Traceback|WARNING|ERROR|Warning", demo.output)

        again = site.demo()
        assert again.info["password"] == demo.info["password"]
        assert len(again.api("ada").get("/api/connectors").json()["results"]) == 3
        assert google_files(again, connecting=[ALICE, ALICE_HOME]) == ["Alice's Q1 plan", "Holiday plan"]
        assert again.api("ada").post("/api/connectors/desk/test").json()["message"] == "Connected, and found 7 tools."
        by_own_key = call(again.client(demo.person("alice")["token"]), "search_leads")["leads"]
        assert {lead["owner"] for lead in by_own_key} == {"ben@acme.example"}
        assert call(again.api("alice"), "get_report")["by_status"] == {"won": 1, "contacted": 1, "new": 1}
        talk.client = again.session("alice")
        # The fake has moved to another port, and an approval covers only the address that it was asked for.
        assert "changed while this call waited" in talk.until("waiting").decide().until("answered").text

        status, output = site.run("serve", "--port", 0)
        assert status == 1
        assert "belongs to a demo" in output
        assert site.web().api("ada").get("/api/connectors").status_code == 200


def test_what_was_deleted_stays_deleted(tmp_path):
    with Site(tmp_path) as site:
        demo = site.demo()
        ada = demo.session("ada")
        assert ada.delete("/api/connectors/acme-crm").is_success
        assert ada.delete("/api/agents/sales-assistant").is_success
        assert ada.delete("/api/connectors/google-workspace").is_success
        assert ada.delete("/api/agents/office-assistant").is_success
        demo.stop()

        with FakeOpenAi("From a real server.", key="its-key") as model:
            again = site.demo(PATCHBAY_DEMO_MODEL=f" {model.url}/#small ", PATCHBAY_DEMO_MODEL_KEY="its-key")
            assert "From a real server." in ask(again.session("gus"), agent="assistant").text
            assert model.bodies[0]["model"] == "small"
        assert again.info["organisations"]["acme"]["agents"] == {}
        assert again.api("ada").get("/api/connectors").json()["results"] == []
        assert "curl" not in again.output


def test_the_demo_refuses_a_real_installation_and_changes_nothing(tmp_path):
    with Site(tmp_path, PATCHBAY_MASTER_KEY="the-master-key-of-a-real-installation") as site:
        site.web().stop()
        database = site.environment.get("DATABASE_URL", f"sqlite:///{site.data_dir}/patchbay.sqlite3")
        before = contents(site.data_dir)

        its_folder = site.run("demo", "--port", 0, PATCHBAY_MASTER_KEY="", DATABASE_URL="")
        assert contents(site.data_dir) == before
        its_database = site.run("demo", "--port", 0, PATCHBAY_DATA_DIR=f"{tmp_path}/other", DATABASE_URL=database)

        for status, output in (its_folder, its_database):
            assert status == 1
            assert "belongs to a real installation" in output
        count = site.run("shell", "-v0", "-c", "print(User.objects.count(), Organisation.objects.count())")
        assert count == (0, "0 0\n")


def test_the_built_wheel_runs_the_demo_from_another_folder(tmp_path):
    uv = shutil.which("uv", path=f"{os.environ['PATH']}:{ROOT}/.tools/bin") or pytest.skip("uv is absent")
    pins, venv = tmp_path / "pins.txt", tmp_path / "venv"
    subprocess.run([uv, "build", "-q", "--wheel", "--out-dir", tmp_path], cwd=ROOT, check=True)
    subprocess.run(
        [uv, "export", "-q", "--frozen", "--no-emit-project", "--no-hashes", "-o", pins], cwd=ROOT, check=True
    )
    subprocess.run([uv, "venv", "-q", "--python", ROOT / ".venv", venv], check=True)
    subprocess.run([uv, "pip", "install", "-q", "--python", venv, "-c", pins, *tmp_path.glob("*.whl")], check=True)

    home = tmp_path / "home"
    untouched = {"HOME": str(home), "PATCHBAY_DATA_DIR": "", "DATABASE_URL": ""}
    with Site(home, program=venv / "bin/patchbay", migrated=False, **untouched) as site:
        (home / "config.py").write_text("raise SystemExit('The current folder was on the import path.')")
        demo = site.demo()
        assert call(demo.api("ben"), "get_report")["leads"] == 3
        browser = demo.client()
        static_files = re.findall(r'"(/static/[^"]+)"', browser.get("/accounts/login/").text)
        assert {browser.get(path).status_code for path in static_files} == {200}
        assert demo.stop() == 0
    assert [path.name for path in (home / ".local/share").iterdir()] == ["patchbay-demo"]
