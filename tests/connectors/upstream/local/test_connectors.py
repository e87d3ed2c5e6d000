"""Local servers through the front door."""

import json
import os
import shutil
import signal
import subprocess

import pytest

from connectors.console.doctor import local_servers
from tests.fakes.everything import PROGRAM
from tests.fakes.server import wait_until
from tests.guarantees.markers import Places, new_marker
from tests.support.agents import open_run, refusal
from tests.support.connectors import add_connector
from tests.support.health import look, reasons
from tests.support.local import declare, fake_server, runs


def pids_with(marker):
    listed = subprocess.check_output(["ps", "-Aww", "-o", "pid=,args="], text=True)
    return {int(line.split()[0]) for line in listed.splitlines() if marker in line}


@pytest.mark.slow
def test_server_everything_with_each_persons_key(acme, file, monkeypatch, caplog):
    if not (shutil.which("node") and PROGRAM.exists()):
        pytest.skip("server-everything needs Node, and `npm ci` in tests/node.")
    node, tag = subprocess.check_output(["node", "-p", "process.execPath"], text=True).strip(), new_marker()
    server = {"command": node, "args": [str(PROGRAM), "stdio", tag], "key_env": "API_KEY", "env": {"MODE": "test"}}
    declare(file, **{acme.organisation.slug: {"everything": server}})
    keys, places = {name: new_marker() for name in ("ada", "alice", "patchbay")}, Places(acme)
    monkeypatch.setenv("PATCHBAY_MASTER_KEY", keys["patchbay"])
    add_connector(acme, "everything", kind="stdio", key=keys["ada"], key_mode="each_person", tools=["get-env"])
    acme.session(acme.alice).put("/api/me/connector-keys/acme-crm", json={"key": keys["alice"]}).raise_for_status()
    wait_until(lambda: not pids_with(tag))
    ada, alice, ben = (open_run(places.watch(acme.api(person))) for person in (acme.ada, acme.alice, acme.ben))

    environment = json.loads(alice.call("get-env").json()["result"]["content"][0]["text"])
    assert set(environment) == {"API_KEY", "MODE", "PATH", "HOME", "TMPDIR"}
    assert (environment["API_KEY"], environment["HOME"] == os.environ.get("HOME")) == ("[hidden]", False)
    [hers] = pids_with(tag)
    assert ada.call("get-env").status_code == alice.call("get-env").status_code == 200
    assert refusal(ben.call("get-env")) == (403, "personal_key_missing")
    assert len(pids_with(tag)) == 2

    os.kill(hers, signal.SIGKILL)
    wait_until(lambda: not runs(hers))
    assert alice.call("get-env").json()["status"] == "ok"
    assert len(pids_with(tag) - {hers}) == 2
    places.logs.append(caplog.text)
    assert places.holding(keys) == {}


def test_a_tenant_only_ever_picks_one_of_its_own(acme, globex, file):
    declare(file, **{acme.organisation.slug: {"crm": fake_server()}, globex.organisation.slug: {"hr": fake_server()}})
    ada = acme.api(acme.ada)

    def add(**fields):
        return ada.post("/api/connectors", json={"name": "New", "kind": "stdio", "address": "crm", **fields})

    theirs, missing = add(address="hr").json(), add(address="xx").json()
    assert theirs["message"].replace("called hr", "called xx") == missing["message"]
    wrong = {"address": "python3", "command": "python3", "header": "MODE", "key_format": "none", "acting_for": True}
    for field, value in {**wrong, "extra_headers": {"A": "b"}}.items():
        assert list(add(**{field: value}).json()["fields"]) == [field]
    manager = acme.api(acme.max).post("/api/connectors", json={"name": "New", "kind": "stdio", "address": "crm"})
    assert manager.status_code == 403
    made = add(address=" CRM ", company_key="company-key").json()
    assert (made["address"], made["key_format"]) == ("crm", "raw")
    assert ada.post(f"/api/connectors/{made['slug']}/test").json()["ok"]


def test_the_companys_key_with_acting_for(acme, file):
    slug = acme.organisation.slug
    declare(file, **{slug: {"crm": fake_server(acting_for_env="USER_EMAIL")}})
    add_connector(acme, "crm", kind="stdio", acting_for=True)
    people = acme.alice, acme.ben
    alice, ben = (open_run(acme.api(person)) for person in people)
    seen = [run.call("who").json()["result"]["structuredContent"] for run in (alice, ben)]
    assert [about["env"]["USER_EMAIL"] for about in seen] == [person.email for person in people]
    declare(file, **{slug: {"crm": fake_server()}})
    assert "no longer be told who is asking" in alice.call("who").json()["message"]


def test_the_wizard_and_the_settings(acme, file):
    ada, new = acme.session(acme.ada), "/connectors/new?kind=stdio"
    assert "There are no local servers yet" in ada.get(new).text
    servers = {"crm": fake_server(description="Leads & deals"), "open": fake_server(key_env=None)}
    declare(file, **{acme.organisation.slug: servers | {"broken": fake_server("broken", key_env=None)}})
    page = ada.get(new).text
    assert ("Leads &amp; deals" in page, "stdio.py" in page) == (True, False)

    def post(path, **data):
        return ada.post(path, data=data, follow_redirects=True)

    assert "Choose one of these" in post(new, name="Shell", address="python3").text
    assert "stopped with status 3" in post(new, name="Open", address="broken").text
    assert "takes no key" in post("/connectors/open/setup/1", name="Open", address="open").text
    assert post("/connectors/open/setup/2", key_format="none").url.path.endswith("/setup/4")
    assert "<code>API_KEY</code>" in post(new, name="CRM", address="crm").text
    assert post("/connectors/crm/setup/2", key_format="raw").url.path.endswith("/setup/3")
    assert "crash_writing" in post("/connectors/crm/setup/3", key_mode="company", key="company-key").text
    page = ada.get("/connectors/crm/settings").text
    assert ("<code>API_KEY</code>" in page, "Extra headers" in page) == (True, False)


def test_the_doctor_names_each_fault(acme, file):
    servers = {"crm": fake_server(), "typo": {"comand": "x"}, "gone": {"command": "no-such-program"}}
    declare(file, **{acme.organisation.slug: servers, "nobody": {"crm": fake_server()}})
    file.chmod(0o666)
    findings = [(finding.level, finding.message) for finding in local_servers.check("")]
    wanted = ["Did you mean", "Others can write", "key in API_KEY", "no program no-such-program", "the slug nobody"]
    assert [level for level, _ in findings] == ["fault", "warning", "ok", "fault", "fault"]
    assert all(words in message for words, (_, message) in zip(wanted, findings, strict=True))


def test_a_crash_is_on_record_and_its_last_words_are_kept(acme, file):
    declare(file, **{acme.organisation.slug: {"crm": fake_server()}})
    add_connector(acme, "crm", kind="stdio", tools=["crash"])
    open_run(acme.api(acme.alice)).call("crash")
    assert (reasons(acme), look(acme)) == ([("unreachable", None)], "working")
    assert ">Error: the key [hidden] was" in acme.session(acme.alice).get("/connectors/acme-crm").text
