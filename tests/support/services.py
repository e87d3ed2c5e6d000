"""A PostgreSQL and a Redis of a test's own, which it may stop, and a relay that cuts or stalls connections."""

import os
import select
import shutil
import signal
import socket
import subprocess
import tempfile
import threading
import uuid
from contextlib import suppress
from pathlib import Path
from urllib.parse import urlsplit

import pytest
import redis

from tests.fakes.server import free_port
from tests.support import databases
from tests.support.processes import PATIENCE, wait_for


class Service:
    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()


class PgBouncer(Service):
    """In transaction mode, in front of the suite's server. It wipes a session after each transaction, so that whatever
    leans on one fails every time."""

    def __init__(self):
        program = shutil.which("pgbouncer", path=f"{os.environ['PATH']}:/usr/sbin")
        if not (program and databases.SERVER):
            pytest.skip("It needs PgBouncer and TEST_DATABASE_URL")
        self._folder, self.port = Path(tempfile.mkdtemp(prefix="patchbay-pgbouncer-")), free_port()
        self._folder.chmod(0o755)
        server = urlsplit(databases.SERVER)
        (self._folder / "users").write_text(f'"{server.username}" "{server.password or ""}"\n')
        (self._folder / "ini").write_text(
            f"[databases]\n* = host={server.hostname} port={server.port or 5432}\n"
            f"[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {self.port}\nunix_socket_dir =\n"
            f"auth_type = trust\nauth_file = {self._folder}/users\n"
            "pool_mode = transaction\nserver_reset_query_always = 1\n"
        )
        user = {"user": "nobody"} if os.geteuid() == 0 else {}
        self._process = subprocess.Popen([program, "--quiet", self._folder / "ini"], **user)
        wait_for(self._listens, "PgBouncer")

    def _listens(self):
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0

    def in_front_of(self, url):
        parts = urlsplit(url)
        return parts._replace(netloc=f"{parts.username}@127.0.0.1:{self.port}").geturl()

    def close(self):
        self._process.kill()
        self._process.wait()
        shutil.rmtree(self._folder)


class Postgres(Service):
    def __init__(self):
        found = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb")) or [shutil.which("initdb")]
        if not found[-1]:
            pytest.skip("PostgreSQL is not installed")
        self._programs = Path(found[-1]).parent
        self._folder = tempfile.mkdtemp(prefix="patchbay-postgres-")
        self._as = {"user": "postgres", "group": "postgres"} if os.geteuid() == 0 else {}
        if self._as:
            shutil.chown(self._folder, **self._as)
        self.port = free_port()
        self._run("initdb", "--username=postgres", "--auth=trust", "--encoding=UTF8", "--no-locale", "--no-sync")
        self.start()

    def start(self):
        # Its process may die, but never its machine, so nothing needs to reach the disk.
        options = f"-h 127.0.0.1 -p {self.port} -k {self._folder} -c fsync=off"
        self._run("pg_ctl", "start", "--wait", "--log=log", f"--options={options}")

    def copy_schema(self):
        """From the suite's server, which costs far less than migrating."""
        name = f"patchbay_dump_{uuid.uuid4().hex}"
        databases.create_postgresql(name)
        try:
            dump = subprocess.check_output(
                [self._programs / "pg_dump", "-Ox", databases.url_of(name)], timeout=PATIENCE
            )
        finally:
            databases.drop_postgresql(name)
        url = f"postgres://postgres@127.0.0.1:{self.port}/postgres"
        command = [self._programs / "psql", "--no-psqlrc", "--set=ON_ERROR_STOP=1", url]
        subprocess.run(command, input=dump, check=True, stdout=subprocess.DEVNULL, timeout=PATIENCE)

    def stop(self, mode="fast"):
        self._run("pg_ctl", "stop", "--wait", f"--mode={mode}")

    def close(self):
        with suppress(subprocess.CalledProcessError):
            self.stop("immediate")
        shutil.rmtree(self._folder)

    def _run(self, program, *arguments):
        command = [self._programs / program, *arguments, "--pgdata=data"]
        subprocess.run(command, cwd=self._folder, check=True, stdout=subprocess.DEVNULL, timeout=PATIENCE, **self._as)


class Redis(Service):
    def __init__(self):
        if not shutil.which("redis-server"):
            pytest.skip("Redis is not installed")
        self._folder = tempfile.mkdtemp(prefix="patchbay-redis-")
        self.port = free_port()
        self.url = f"redis://127.0.0.1:{self.port}/0"
        self.client = redis.Redis.from_url(self.url, decode_responses=True)
        self.start()

    def start(self):
        command = ["redis-server", "--bind", "127.0.0.1", "--port", str(self.port), "--save", ""]
        self._process = subprocess.Popen(command, cwd=self._folder, stdout=subprocess.DEVNULL)
        wait_for(self._answers, "Redis")

    def stop(self):
        self._process.kill()
        self._process.wait()

    def freeze(self):
        self._process.send_signal(signal.SIGSTOP)

    def thaw(self):
        self._process.send_signal(signal.SIGCONT)

    def close(self):
        self.client.close()
        self.stop()
        shutil.rmtree(self._folder)

    def _answers(self):
        with suppress(redis.ConnectionError):
            return self.client.ping()


class Relay(Service):
    """Stands in front of a PostgreSQL on loopback. Clear `flowing`, and the database seems to hang."""

    def __init__(self, port):
        self.flowing, self.has_cut = threading.Event(), threading.Event()
        self.flowing.set()
        self._target, self._cut = port, None
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.port = self._listener.getsockname()[1]
        threading.Thread(target=self._accept, daemon=True).start()

    def cut_commit(self, *, after, how):
        """Drops the connection at the first COMMIT that follows the bytes `after`.

        The COMMIT is "lost", or "made" with its answer lost, or "late": made only once the client has come back.
        """
        self.has_cut.clear()
        self._cut = after, how

    def close(self):
        self.flowing.set()
        with suppress(OSError):
            self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()

    def _accept(self):
        with suppress(OSError):
            while True:
                threading.Thread(target=self._carry, args=[self._listener.accept()[0]], daemon=True).start()

    def _carry(self, client):
        with suppress(OSError), client, socket.create_connection(("127.0.0.1", self._target)) as server:
            for end in (client, server):
                end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            doomed = None
            while True:
                source = select.select([client, server], [], [])[0][0]
                data = source.recv(1 << 16)
                self.flowing.wait()
                if not data:
                    return
                if source is client and self._cut and self._cut[0] in data:
                    doomed, self._cut = self._cut[1], None
                if doomed and source is client and b"COMMIT" in data:
                    self._drop(client, server, data, doomed)
                    return
                (server if source is client else client).sendall(data)

    def _drop(self, client, server, commit, how):
        self.has_cut.set()
        if how == "late":
            client.close()
            threading.Event().wait(0.5)
        if how != "lost":
            server.sendall(commit)
            server.recv(1 << 16)
