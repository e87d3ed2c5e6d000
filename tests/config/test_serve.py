"""`patchbay serve` and its parts, as real processes."""

import os
import re
import resource
import signal
import socket
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from tests.support.processes import Site, alive, wait_for

pytestmark = pytest.mark.slow

OTHER_KEY = "another-master-key-of-enough-length"


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    with Site(tmp_path_factory.mktemp("site")) as site:
        assert site.web().stop() == 0
        yield site


def all_running(server, count=3):
    return wait_for(lambda: len(pids := server.children()) == count and pids, "web, worker and beat")


def assert_one_line(result, words, failed=1):
    status, output = result
    assert status == failed
    assert output.startswith("patchbay: ")
    assert output.count("\n") == 1
    assert words in output


def test_two_first_starts_at_once_both_serve_and_offer_the_set_up(tmp_path):
    with Site(tmp_path, migrated=False) as site:
        servers = [site.launch("serve", "--port", 0), site.launch("web", "--port", 0, PATCHBAY_DEV="1")]
        statuses = []
        for server in servers:
            assert server.ready().client().get("/readyz").json() == {"status": "ok"}
        for server in servers:
            link = server.wait_for_output(re.escape(server.url) + r"/\S+")[0]
            statuses.append(server.client().get(link, follow_redirects=True).status_code)
        assert sorted(server.output.startswith("Migrating the database.") for server in servers) == [False, True]
        assert sorted(statuses) == [200, 404]
        assert (site.data_dir / "master.key").stat().st_mode & 0o777 == 0o600

        assert site.run("createsuperuser", "--noinput", "--email", "operator@sample.example")[0] == 0
        later = site.web()
        assert later.stop() == 0
        assert later.output == f"Patchbay is ready at {later.url}\n"


def test_sigterm_lets_a_request_finish_and_leaves_nothing(site):
    server = site.serve("--workers", 2)
    children = all_running(server, 4)
    address = ("127.0.0.1", urlsplit(server.url).port)
    with socket.create_connection(address, timeout=60) as caller:
        caller.sendall(
            b"POST /api/nothing HTTP/1.1\r\nHost: localhost\r\nContent-Length: 2\r\nExpect: 100-continue\r\n\r\n"
        )
        assert b" 100 " in caller.recv(1000)
        server.popen.terminate()
        wait_for(lambda: len(alive(children)) == 1, "the idle processes to end")
        caller.sendall(b"{}")
        assert b" 404 " in caller.recv(1000)
    assert server.stop() == 0
    assert not alive(children)
    with pytest.raises(ConnectionRefusedError):
        socket.create_connection(address)
    assert not re.search("Traceback|WARNING|ERROR|Warning", server.output)


def test_a_dead_child_is_replaced_and_none_outlives_kill_9(site):
    server = site.serve()
    first = all_running(server)
    for pid in first:
        os.kill(pid, signal.SIGKILL)
    wait_for(lambda: not alive(first))
    assert server.client().get("/readyz").status_code == 200
    second = all_running(server)

    # It forks, which is safe only while it has one thread and no connection to share by mistake.
    assert len(list(Path(f"/proc/{server.pid}/task").iterdir())) == 1
    held = [str(link.readlink()) for link in Path(f"/proc/{server.pid}/fd").iterdir()]
    assert not [name for name in held if "sqlite3" in name]
    assert sum(name.startswith("socket:") for name in held) == 1 + len(second)  # The listener and the lifelines.

    server.stop(signal.SIGKILL)
    wait_for(lambda: not alive(second), "the children to end")


def test_loading_the_code_reads_no_setting_that_a_rotation_hands_down(site):
    """The children learn those from the database, after they have been forked."""
    script = (
        "from django.conf import settings; from config.celery import app; from config.serving import roles\n"
        "roles.load_code(); print({'SECRET_KEY', 'REDIS_PREFIX'} & vars(settings).keys(), app.configured)"
    )
    assert site.run("shell", "--no-imports", "-c", script) == (0, "set() False\n")


@pytest.mark.parametrize("command", [("serve", "--port", 0), ("web", "--port", 0), ("worker",), ("beat",)])
def test_a_wrong_master_key_stops_every_start(site, command):
    assert_one_line(site.run(*command, PATCHBAY_MASTER_KEY=OTHER_KEY), "master key is not the one")


def test_the_same_master_key_fits_however_it_is_given(site, tmp_path):
    key = (site.data_dir / "master.key").read_text().strip()
    assert site.web(PATCHBAY_MASTER_KEY=f" {key}\r\n").stop() == 0


def test_a_process_is_not_ready_while_its_database_cannot_write(tmp_path):
    with Site(tmp_path, DATABASE_URL="") as site:
        server = site.web()
        probe = server.client()
        assert probe.get("/readyz").status_code == 200
        for pid in (server.pid, *server.children()):
            resource.prlimit(pid, resource.RLIMIT_FSIZE, (1, resource.RLIM_INFINITY))
        refusal = wait_for(lambda: probe.get("/readyz").json().get("message"), "the probe to fail")
        assert "disk is probably full" in refusal
        assert probe.get("/healthz").status_code == 200


def test_a_busy_port_is_one_line(site):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert_one_line(site.run("serve", "--port", taken.getsockname()[1]), "already in use")


def test_a_database_that_is_down_is_one_line_without_its_password(site):
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        url = f"postgres://patchbay:marker-password@127.0.0.1:{silent.getsockname()[1]}/patchbay"
        result = site.run("serve", "--port", 0, DATABASE_URL=url)
    assert_one_line(result, "Check DATABASE_URL")
    assert "marker-password" not in result[1]


def test_a_file_that_is_no_database_is_one_line(site, tmp_path):
    (tmp_path / "notes").write_text("Not a database. " * 100)
    assert_one_line(site.run("worker", DATABASE_URL=f"sqlite:///{tmp_path}/notes"), "not a database")


@pytest.mark.parametrize("command", ["worker", "migrate"])
def test_a_data_folder_that_cannot_be_made_is_one_line(site, tmp_path, command):
    (tmp_path / "file").touch()
    assert_one_line(site.run(command, PATCHBAY_DATA_DIR=f"{tmp_path}/file/data"), "cannot be written to")


@pytest.mark.parametrize(("proxies", "caller"), [("", "127.0.0.1"), ("127.0.0.0/8", "203.0.113.9")])
def test_only_a_named_proxy_may_say_who_is_calling(site, proxies, caller):
    server = site.web(PATCHBAY_TRUSTED_PROXIES=proxies, PATCHBAY_ACCESS_LOG="1")
    server.client().get("/healthz", headers={"X-Forwarded-For": "203.0.113.9"})
    assert server.wait_for_output(r"([\d.]+):\d+ - \"GET /healthz")[1] == caller
    server.stop()


def test_a_command_that_finds_no_installation_says_where_it_looked(site, tmp_path):
    result = site.run("audit", "verify", DATABASE_URL=f"sqlite:///{tmp_path}/empty.sqlite3")
    assert_one_line(result, "The database is empty", failed=2)
