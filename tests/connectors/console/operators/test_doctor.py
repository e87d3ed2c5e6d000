import json
import socket
from datetime import timedelta

import pytest
from django.utils import timezone

from people.models import Heartbeat, Revision
from people.tasks import note_heartbeat
from tests.connectors.console.operators.commands import patchbay
from tests.support.connectors import add_connector
from tests.support.processes import Site, wait_for
from vault.models import Key


@pytest.fixture
def closed_port():
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield held.getsockname()[1]


def faults(tenant, *, beating=True):
    if beating:
        note_heartbeat()
    status, said = patchbay("doctor", "--json", "--wait=0", "--organisation", tenant.organisation.slug)
    found = [finding for finding in json.loads(said.splitlines()[0])["findings"] if finding["level"] == "fault"]
    assert status == (1 if found else 0)
    assert all(finding["fix"] for finding in found)
    assert "hunter2" not in said
    return [finding["subject"].split("/")[-1] for finding in found]


def test_a_probe_finds_a_refused_key_and_changes_nothing(acme, crm, fake):
    before = len(acme.events()), Revision.current(acme.organisation.pk)
    assert faults(acme) == []
    fake.key = "another"
    assert faults(acme) == ["acme-crm"]
    assert (len(acme.events()), Revision.current(acme.organisation.pk)) == before


def test_a_persons_key_is_checked_but_never_sent(acme, fake):
    add_connector(acme, fake.url, key="key-alice", key_mode="each_person")
    before = len(fake.requests)
    assert faults(acme) == []
    with acme.scope():
        Key.objects.update(sealed=b"damaged")
    assert faults(acme) == ["acme-crm"]
    assert len(fake.requests) == before


def test_bad_settings_are_named_and_never_repeated(acme, settings, closed_port, tmp_path):
    settings.PUBLIC_URL = "http://patchbay.example"
    settings.EMAIL_BACKEND = "django.core.mail.backends.smtp.EmailBackend"
    settings.EMAIL_HOST, settings.EMAIL_PORT, settings.EMAIL_HOST_PASSWORD = "127.0.0.1", closed_port, "hunter2"
    settings.EGRESS_PROXY, settings.EGRESS_CA_BUNDLE = "user:hunter2@proxy", str(tmp_path / "missing.pem")
    settings.REDIS_URL = f"redis://:hunter2@127.0.0.1:{closed_port}/0"
    settings.DATA_DIR = tmp_path
    (tmp_path / "master.key").touch()
    for path in (tmp_path, tmp_path / "master.key"):
        path.chmod(0o755)
    network = ["Public address", "Development mode", "Mail", "Egress proxy", "CA bundle"]
    assert faults(acme) == [*network, "Data folder", "Master key file", "Redis"]


def test_a_missing_worker_is_told_from_a_missing_beat(acme):
    Heartbeat.objects.all().delete()
    assert faults(acme, beating=False) == ["Worker"]
    Heartbeat.objects.create(sender="doctor", at=timezone.now() + timedelta(hours=1))
    assert faults(acme, beating=False) == ["Beat"]


@pytest.mark.slow
def test_beside_real_processes(tmp_path, closed_port):
    with Site(tmp_path) as site:
        demo = site.demo(PATCHBAY_ACCESS_LOG="1")
        client = demo.client()
        for path in ("/invitations/", "/login-link/", "/setup/", "/accounts/login/?next=%2Finvitations%2F"):
            client.get(f"{path}one-time-token")
        assert client.get("/static/mark.svg").status_code == 200
        wait_for(lambda: "mark.svg" in demo.output)
        assert (demo.output.count("[hidden]"), "one-time-token" in demo.output) == (4, False)
        assert "synchronous" not in demo.output

        status, said = site.run("doctor", "--wait", 60)
        assert (status, "its server lists its tools" in said) == (0, True), said
        status, said = site.run("connector", "test", "acme-crm", "--as", demo.person("ada")["email"])
        assert (status, "Connected" in said) == (0, True), said
        for subject, broken in {
            "Master key": {"PATCHBAY_MASTER_KEY": "hunter2" * 6},
            "Database": {"DATABASE_URL": f"postgres://user:hunter2@127.0.0.1:{closed_port}/patchbay"},
            "Database: Migrations": {"DATABASE_URL": f"sqlite:///{tmp_path}/empty.sqlite3"},
        }.items():
            status, said = site.run("doctor", **broken)
            assert (status, f"fault   {subject}" in said) == (1, True), said
            assert "Traceback" not in said
            assert "hunter2" not in said
