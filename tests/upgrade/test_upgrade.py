"""What the released version stored opens whole, and works. `write_data.py` made the files beside this one."""

import gzip
import json
import re
import tarfile
from multiprocessing import get_context
from pathlib import Path

import psycopg
import pytest

from tests.support import databases
from tests.support.agents import Run, decide, open_run, refusal, waiting
from tests.support.processes import PATIENCE, Site, wait_for
from tests.upgrade import backstage
from tests.upgrade.schema import schema_of
from tests.upgrade.systems import ADDRESS_TOKEN, ALICE_KEY, COMPANY_KEY, HEADER_SECRET, PASSWORD, Systems, ok

pytestmark = [pytest.mark.slow, pytest.mark.timeout(300)]

RELEASE = Path(__file__).parent / "8a18c17"
THIS, OTHER = ("postgresql", "sqlite") if databases.SERVER else ("sqlite", "postgresql")


class Upgraded:
    """The data folder of this kind of database, or the backup of the other kind."""

    def __init__(self, folder, systems, *, restored):
        self.systems, self.restored = systems, restored
        self.files = RELEASE / (OTHER if restored else THIS)
        self.facts = json.loads((self.files / "facts.json").read_text())
        self.site = systems.enter_context(Site(folder, migrated=False, PATCHBAY_DEV="1", EMAIL_URL="memorymail://"))
        self._unpack()
        self.queued = [json.loads(job.read_text())["headers"] for job in self.site.data_dir.glob("jobs/*.msg")]

        systems.recall(self.facts["systems"])
        routes = list(zip(self.facts["systems"]["ports"], systems.ports, strict=True))
        self._process = systems.enter_context(get_context("spawn").Pool(1))
        self.inside(backstage.join, self.site.environment, self.facts["at"] + 60, routes)
        if restored:
            self.command("restore", self.files / "backup.gz")
        self.url = self.inside(backstage.start)
        self.api = systems.client(self.url, self.facts["token"])
        self.ada, self.alice = (
            systems.submit(self.url, "/accounts/login/", login=f"{name}@acme.example", password=PASSWORD)
            for name in ("ada", "alice")
        )

    def _unpack(self):
        with tarfile.open(self.files / "data.tar.gz") as archive:
            wanted = [archive.getmember("data/master.key")] if self.restored else None
            archive.extractall(self.site.folder, wanted, filter="data")
        if databases.SERVER and not self.restored:
            with psycopg.connect(self.site.environment["DATABASE_URL"]) as database:
                database.execute(gzip.decompress((self.files / "database.sql.gz").read_bytes()))

    def inside(self, function, *arguments):
        return self._process.apply_async(function, arguments).get(2 * PATIENCE)

    def command(self, *arguments):
        status, output = self.inside(backstage.patchbay, *arguments)
        assert status == 0, output
        return output


@pytest.fixture(scope="module", params=["data folder", "backup"])
def old(request, tmp_path_factory):
    with Systems() as systems:
        yield Upgraded(tmp_path_factory.mktemp("upgrade"), systems, restored=request.param == "backup")


def test_the_waiting_write_is_sent_once_approved_but_never_from_a_backup(old):
    run, call = Run(old.systems.client(old.url, old.facts["run"]["token"]), old.facts["run"]), old.facts["waiting"]
    assert run.read({"id": old.facts["read"]})["result"]["content"]
    assert decide(old.alice, call).is_success != old.restored
    assert (run.read(call, wait=30)["status"] == "ok") != old.restored
    sent = [it.arguments for it in old.systems.crm.calls if it.name == "update"]
    assert sent == ([] if old.restored else [{"status": "won"}])


def test_every_kind_of_key_reaches_its_server(old):
    run = open_run(old.api)
    assert ok(run.call("search"))["status"] == ok(run.call("search", connector="wiki"))["status"] == "ok"
    seen = old.systems.crm.calls[-1].request
    assert (seen.key, seen.headers["x-second-key"], seen.query["token"]) == (COMPANY_KEY, HEADER_SECRET, ADDRESS_TOKEN)
    assert old.systems.wiki.calls[-1].request.key == ALICE_KEY
    assert ok(run.call("whoami", connector="files"))["result"]["content"][0]["text"] == "alice"
    assert old.systems.files.service.seen("refresh_token")


def test_invisible_text_in_a_stored_description_is_not_served(old):
    offered = {tool["name"]: tool["description"] for tool in open_run(old.api).tools()}
    assert offered["conn.acme-crm.search"] == "Finds leads."


def test_the_standing_approval_holds_except_in_the_conversation_under_review(old):
    assert ok(open_run(old.api).call("note", {"text": "second"}))["status"] == "ok"
    waiting(open_run(old.api, conversation="reviewed").call("note", {"text": "third"}))
    assert [it.arguments for it in old.systems.crm.calls if it.name == "note"] == [{"text": "second"}]


def test_the_conversation_under_review_has_read_something_unknown(old):
    held = waiting(open_run(old.api, conversation="reviewed").call("update", {"status": "lost"}))
    assert "(unknown)" in held["conversation"]["read"]


def test_the_rule_binds_and_an_idempotency_key_is_remembered(old):
    before = len(old.systems.crm.calls)
    assert refusal(open_run(old.api).call("search", {"export": True}))[0] == 403
    again = open_run(old.api, conversation="reviewed").call("search", {"q": "overdue"}, key="first-read")
    assert (ok(again)["id"], len(old.systems.crm.calls)) == (old.facts["read"], before)


def test_the_conversation_in_ask_goes_on(old):
    chat = old.facts["chat"]
    page = old.alice.get(chat).text
    assert "Which leads are overdue?" in page
    assert "Two leads are overdue." in page
    assert old.alice.post(chat, data={"question": "And which are won?"}).status_code < 400
    wait_for(lambda: old.systems.model.saw("And which are won?"))
    assert old.systems.model.saw("Two leads are overdue.")


def test_an_invitation_works_and_a_session_lasts_unless_restored(old):
    browser = old.systems.client(old.url)
    assert "ben@acme.example" in browser.get(old.facts["invitation"]).text
    browser.cookies.update(old.facts["cookies"])
    assert browser.get("/api/me").is_success != old.restored


def test_the_set_up_file_describes_the_same_organisation(old):
    before = old.command("export", "acme")
    old.command("apply", old.files / "acme.yaml", "--prune")
    assert old.command("export", "acme") == before
    assert ok(open_run(old.api).call("search"))["status"] == "ok"
    assert old.systems.crm.calls[-1].request.query["token"] == ADDRESS_TOKEN


@pytest.mark.parametrize("old", ["data folder"], indirect=True)
def test_queued_jobs_run(old):
    assert len({job["task"] for job in old.queued}) >= 4
    old.inside(backstage.start_worker)
    wait_for(lambda: {job["id"] for job in old.queued} <= set(old.inside(backstage.jobs)), "the queued jobs")
    states = old.inside(backstage.jobs)
    assert {states[job["id"]] for job in old.queued} == {"SUCCESS"}
    assert old.systems.files.service.live_accounts() == ["alice"]
    links = {(to, *re.findall(r"/(invitations|reset/key)/", body)) for to, body in old.inside(backstage.mails)}
    assert links >= {("ben@acme.example", "invitations"), ("alice@acme.example", "reset/key")}


def test_the_record_is_whole_and_verifies(old):
    written = old.facts["events"]
    period = {"since": written[-1]["at"], "until": written[0]["at"], "limit": 200}
    found = ok(old.ada.get("/api/audit/events", params=period))["results"]
    assert [{name: now[name] for name in then} for now, then in zip(found, written, strict=True)] == written
    old.command("audit", "checkpoint")
    old.command("audit", "verify", "--checkpoints", old.files / "checkpoints.jsonl")


def test_migrating_step_by_step_gave_the_schema_that_a_new_database_gets_at_once(old, tmp_path):
    with Site(tmp_path) as new:
        at_once, by_steps = schema_of(new), schema_of(old.site)
    assert at_once == by_steps, "\n".join(sorted(at_once ^ by_steps))
    assert any("append-only" in row for row in at_once)
