"""Starts a real Gitea on loopback and in offline mode, with one user."""

import os
import shutil
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

import pytest

from tests.fakes.server import free_port, listens
from tests.support.needs import ROOT
from tests.support.processes import wait_for

PROGRAMS = ROOT / ".tools" / "gitea" / "bin"
SETTINGS = """
RUN_MODE = prod
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = {port}
ROOT_URL = http://127.0.0.1:{port}/
OFFLINE_MODE = true
DISABLE_SSH = true
[database]
DB_TYPE = sqlite3
SQLITE_JOURNAL_MODE = MEMORY
[security]
INSTALL_LOCK = true
[oauth2]
ENABLED = false
[actions]
ENABLED = false
[indexer]
ISSUE_INDEXER_TYPE = db
[cron.update_checker]
ENABLED = false
[log]
LEVEL = warn
"""


@contextmanager
def gitea(user, scopes):
    """Gives its address, and the user's token with those scopes."""
    if not (PROGRAMS / "gitea").exists():
        pytest.skip("Gitea is absent: run `micromamba create -p .tools/gitea -c conda-forge gitea`")
    port = free_port()
    with tempfile.TemporaryDirectory(prefix="gitea-") as home:
        # Gitea does not run as root, and another user may be unable to reach the checkout.
        program, settings = shutil.copy(PROGRAMS / "gitea", home), Path(home) / "app.ini"
        settings.write_text(SETTINGS.format(port=port))
        owner = "nobody" if os.geteuid() == 0 else None
        for path in (home, settings) if owner else ():
            shutil.chown(path, owner)
        command = [program, "--work-path", home, "--config", settings]
        environment = {"HOME": home, "USER": "git", "PATH": f"{os.defpath}:{PROGRAMS}"}
        options = {"user": owner, "cwd": home, "env": environment, "stdin": subprocess.DEVNULL}

        def admin(*words):
            return subprocess.check_output(
                [*command, "admin", "user", *words, "--username", user], text=True, **options
            )

        with subprocess.Popen([*command, "web"], **options) as process:
            try:
                url = f"http://127.0.0.1:{port}"
                wait_for(lambda: process.poll() is not None or listens(port), "Gitea")
                assert process.poll() is None, "Gitea stopped as it started."
                admin(
                    "create", "--email", f"{user}@sample.example", "--random-password", "--must-change-password=false"
                )
                yield url, admin("generate-access-token", "--raw", "--scopes", ",".join(scopes)).split()[-1]
            finally:
                process.kill()
