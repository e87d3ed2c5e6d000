"""Has a released Patchbay write the data that the upgrade test opens. Every key and person in it is made up.

    python -m tests.upgrade.write_data PATH/TO/RELEASED/patchbay tests/upgrade/RELEASE

Run it once plainly, and once with TEST_DATABASE_URL set and `pg_dump` at hand.
"""

import gzip
import json
import re
import sqlite3
import subprocess
import sys
import tarfile
import tempfile
import time
from contextlib import closing
from pathlib import Path

import httpx

from tests.support import databases
from tests.support.agents import decide, open_run, waiting
from tests.support.processes import Site, wait_for
from tests.upgrade.systems import ADDRESS_TOKEN, ALICE_KEY, COMPANY_KEY, HEADER_SECRET, MODEL_KEY, PASSWORD, Systems, ok

AGENT = "sales-assistant"


def add_people(systems, web):
    link = re.search(r"/setup/\S+", web.wait_for_output(r"/setup/\S+\n")[0])[0]
    ada = systems.submit(web.url, link, organisation="Acme", name="Ada", email="ada@acme.example", password=PASSWORD)
    sales = ok(ada.post("/api/teams", json={"name": "Sales"}))
    alice = systems.submit(web.url, invite(ada, "alice", teams=[sales["id"]]), name="Alice", password=PASSWORD)
    model = {"name": "Model", "base_url": systems.model.url, "model": "m", "key": MODEL_KEY, "clearance": "restricted"}
    model = ok(ada.post("/api/models", json=model))
    ok(ada.post("/api/agents", json={"name": "Sales assistant", "team": sales["id"], "model": model["id"]}))
    ok(ada.post("/api/delegations", json={"agent": AGENT, "everybody": True}))
    return ada, alice


def invite(ada, name, **terms):
    invited = ok(ada.post("/api/invitations", json={"email": f"{name}@acme.example", **terms}))
    return re.search(r"/invitations/[\w-]+", json.dumps(invited))[0]


def add_connectors(systems, ada, alice):
    address, headers = f"{systems.crm.url}?token={ADDRESS_TOKEN}", {"X-Second-Key": HEADER_SECRET}
    crm = {"name": "Acme CRM", "address": address, "extra_headers": headers, "company_key": COMPANY_KEY}
    ok(ada.post("/api/connectors", json=crm))
    ok(ada.post("/api/connectors", json={"name": "Wiki", "address": systems.wiki.url, "key_mode": "each_person"}))
    files = {"name": "Files", "address": systems.files.url, "key_format": "oauth", "key_mode": "each_person"}
    ok(ada.post("/api/connectors", json=files))
    consent(ada, "ada")
    for slug, test in {"acme-crm": {}, "wiki": {"key": "ada-7d20c6f4b1"}, "files": {}}.items():
        path = f"/api/connectors/{slug}"
        assert ok(ada.post(f"{path}/test", json=test))["ok"]
        names = [tool["name"] for tool in ok(ada.get(f"{path}/tools"))["results"]]
        for name in names:
            ok(ada.patch(f"{path}/tools/{name}", json={"on": True}))
        toolset = {"name": slug, "label": "confidential", "tools": names, "agents": [AGENT], "understood": True}
        ok(ada.post(f"{path}/toolsets", json=toolset))
        ok(ada.post(f"{path}/live"))
    ok(alice.put("/api/me/connector-keys/wiki", json={"key": ALICE_KEY}))
    consent(alice, "alice")


def consent(session, account):
    url = ok(session.post("/api/me/connector-keys/files/authorize", json={}))["url"]
    back = httpx.get(f"{url}&account={account}", trust_env=False).headers["location"]
    assert session.get(back).status_code == 302


def use(systems, web, ada, alice):
    rule = {"name": "No exports", "when": '"Sales" in person.teams && has(arguments.export)', "effect": "deny"}
    ok(ada.post("/api/rules", json=rule))
    token = ok(alice.post("/api/tokens", json={"name": "Script", "scopes": ["ask"]}))["token"]
    api = systems.client(web.url, token)

    ok(decide(alice, waiting(open_run(api).call("note", {"text": "first"})), standing_hours=72))
    wait_for(lambda: systems.crm.calls)
    reviewed = open_run(api, conversation="reviewed")
    read = ok(reviewed.call("search", {"q": "overdue"}, key="first-read"))
    assert read["review_mode"]
    call = waiting(reviewed.call("update", {"status": "won"}))

    chat = alice.post("/ask", data={"agent": AGENT, "question": "Which leads are overdue?"}).headers["location"]
    wait_for(lambda: "Two leads are overdue." in alice.get(chat).text and len(systems.model.requests) > 1)
    run = {"id": reviewed.id, "token": reviewed.token}
    return {"token": token, "run": run, "read": read["id"], "waiting": call, "chat": httpx.URL(chat).path}


def queue_jobs(systems, web, ada):
    """No worker runs, so these stay in the queue."""
    ok(ada.delete("/api/me/connector-keys/files"))
    systems.submit(web.url, "/accounts/password/reset/", email="alice@acme.example")
    return invite(ada, "ben")


def command(site, *arguments):
    status, output = site.run(*arguments)
    assert status == 0, output
    return output


def keep(site, target):
    if databases.SERVER:
        options = ["--inserts", "--no-owner", "--no-privileges"]
        dump = subprocess.check_output(["pg_dump", *options, site.environment["DATABASE_URL"]], text=True)
        # These lines are for psql, or for one version of the server.
        dump = re.sub(r"(?m)^(\\(un)?restrict |SET transaction_timeout).*\n", "", dump)
        (target / "database.sql.gz").write_bytes(gzip.compress(dump.encode()))
    else:
        with closing(sqlite3.connect(site.data_dir / "patchbay.sqlite3")) as database:
            database.execute("VACUUM")
    with tarfile.open(target / "data.tar.gz", "w:gz") as archive:
        archive.add(site.data_dir, "data", filter=lambda it: it.replace(uid=0, gid=0, uname="", gname="", deep=False))


def main(program, target):
    target.mkdir(parents=True, exist_ok=True)
    (target / "backup.gz").unlink(missing_ok=True)
    with (
        tempfile.TemporaryDirectory() as folder,
        Site(folder, program=program, migrated=False, PATCHBAY_DEV="1") as site,
        Systems() as systems,
    ):
        web = site.web()
        ada, alice = add_people(systems, web)
        add_connectors(systems, ada, alice)
        facts = use(systems, web, ada, alice)
        (target / "checkpoints.jsonl").write_text(command(site, "audit", "checkpoint"))
        facts["invitation"] = queue_jobs(systems, web, ada)
        facts["events"] = ok(ada.get("/api/audit/events", params={"limit": 200}))["results"]
        facts["cookies"] = dict(alice.cookies)
        web.stop()
        (target / "acme.yaml").write_text(command(site, "export", "acme"))
        command(site, "backup", target / "backup.gz")
        keep(site, target)
        facts |= {"at": time.time(), "systems": systems.memory()}
        (target / "facts.json").write_text(json.dumps(facts) + "\n")


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]).absolute() / ("postgresql" if databases.SERVER else "sqlite"))
