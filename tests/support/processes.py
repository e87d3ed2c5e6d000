"""Real `patchbay` processes, on a data folder and a database of their own.

with Site(tmp_path) as site:
    demo = site.demo()                # demo.url, demo.info, demo.api("ada"), demo.session("ada")
    second = site.web()               # another web process on the same data
    site.start("worker").stop()
"""

import json
import os
import re
import signal
import subprocess
import sys
import time
import uuid
from pathlib import Path

import httpx

from tests.support import databases

PATCHBAY = Path(sys.executable).with_name("patchbay")
PATIENCE = 150

_SETTINGS = ("DATABASE_URL", "REDIS_URL", "EMAIL_URL", "DJANGO_SETTINGS_MODULE")


def wait_for(condition, what="the condition", seconds=PATIENCE):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, f"Waited {seconds} s for {what}."
        time.sleep(0.05)
    return found


def clean_environment():
    return {name: value for name, value in os.environ.items() if not name.startswith(("PATCHBAY_", *_SETTINGS))}


def _processes():
    """Each live process as (pid, parent's pid, name)."""
    listing = subprocess.check_output(["ps", "-A", "-ww", "-o", "pid=,ppid=,stat=,comm="], text=True, errors="replace")
    rows = [line.split(None, 3) for line in listing.splitlines()]
    return [(int(row[0]), int(row[1]), row[-1]) for row in rows if not row[2].startswith("Z")]


def alive(pids):
    return {pid for pid, _, _ in _processes()} & set(pids)


class Process:
    def __init__(self, command, environment, folder):
        self._log = folder / f"{uuid.uuid4().hex}.log"
        with self._log.open("wb") as log:
            self.popen = subprocess.Popen(
                command, env=environment, cwd=folder, stdin=subprocess.DEVNULL, stdout=log, stderr=log
            )
        self.pid = self.popen.pid
        self.url = self.info = None
        self._clients = []

    @property
    def output(self):
        return self._log.read_text()

    def wait_for_output(self, pattern):
        def printed():
            ended = self.popen.poll() is not None
            found = re.search(pattern, self.output)
            assert found or not ended, f"It ended with status {self.popen.returncode}:\n{self.output}"
            return found

        return wait_for(printed, f"{pattern!r} in {self._log}")

    def ready(self):
        line = self.wait_for_output(r"Patchbay.* is ready.*\n")[0]
        self.url = next(reversed(re.findall(r"http://[^\s)]+", line)), None)
        return self

    def children(self, role=""):
        """The pids of its web, worker and beat processes, or of those with one role."""
        names = [f"patchbay-{each}" for each in ([role] if role else ["web", "worker", "beat"])]
        return [pid for pid, parent, name in _processes() if parent == self.pid and name in names]

    def client(self, token=None):
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        self._clients.append(httpx.Client(base_url=self.url, headers=headers, timeout=60, trust_env=False))
        return self._clients[-1]

    def person(self, name):
        return next(found["people"][name] for found in self.info["organisations"].values() if name in found["people"])

    def api(self, name):
        """A client with the token of one of the demo's people."""
        return self.client(self.person(name)["token"])

    def session(self, name):
        """A client that signed in through the form as one of the demo's people."""
        client = self.client()
        client.get("/accounts/login/")
        form = {"login": self.person(name)["email"], "password": self.info["password"]}
        reply = client.post("/accounts/login/", data=form, headers={"X-CSRFToken": client.cookies["csrftoken"]})
        assert reply.status_code == 302, reply.text
        client.headers["X-CSRFToken"] = client.cookies["csrftoken"]
        return client

    def stop(self, how=signal.SIGTERM):
        """Returns the exit status. After SIGKILL, its children end by themselves a moment later."""
        self.popen.send_signal(how)
        status = self.popen.wait(PATIENCE)
        for client in self._clients:
            client.close()
        return status


class Site:
    """One installation: SQLite, or a new database when TEST_DATABASE_URL is set. Keywords become its environment.

    Its database has no rows, and no tables either unless it is `migrated`.
    """

    def __init__(self, folder, *, program=PATCHBAY, migrated=True, **environment):
        self.folder = Path(folder)
        self.folder.mkdir(parents=True, exist_ok=True)
        self.data_dir = self.folder / "data"
        self.program = program
        self.environment = {**clean_environment(), "PATCHBAY_DATA_DIR": str(self.data_dir), **environment}
        self.info = None
        self._started = []
        self._server = "DATABASE_URL" not in environment and databases.SERVER
        self._database = f"patchbay_site_{uuid.uuid4().hex}"
        if self._server:
            databases.create_postgresql(self._database, migrated=migrated)
            self.environment["DATABASE_URL"] = databases.url_of(self._database)
        elif migrated and not environment.get("DATABASE_URL"):
            databases.copy_sqlite(self.data_dir / "patchbay.sqlite3")

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()

    def launch(self, *arguments, **environment):
        """Starts a command without waiting for it."""
        process = Process([self.program, *map(str, arguments)], {**self.environment, **environment}, self.folder)
        process.info = self.info
        self._started.append(process)
        return process

    def start(self, *arguments, **environment):
        return self.launch(*arguments, **environment).ready()

    def run(self, *arguments, **environment):
        """Runs a command to its end, and returns its exit status and all that it printed."""
        process = self.launch(*arguments, **environment)
        return process.popen.wait(PATIENCE), process.output

    def serve(self, *arguments, **environment):
        return self.start("serve", "--port", 0, *arguments, **environment)

    def web(self, *arguments, **environment):
        return self.start("web", "--port", 0, *arguments, **environment)

    def demo(self, *arguments, **environment):
        """From here on the site is in development mode, which lets `web`, `worker` and `beat` join the demo."""
        file = self.folder / f"{uuid.uuid4().hex}.json"
        process = self.start("demo", "--port", 0, "--fake-port", 0, "--json", file, *arguments, **environment)
        wait_for(file.exists, "the demo's file")
        self.info = process.info = json.loads(file.read_text())
        self.environment["PATCHBAY_DEV"] = "1"
        return process

    def close(self):
        for process in self._started:
            process.stop(signal.SIGKILL)
        if self._server:
            databases.drop_postgresql(self._database)
