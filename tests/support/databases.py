"""New databases, copied from a template that is migrated once for each state of the migrations."""

import fcntl
import hashlib
import os
import shutil
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from functools import cache
from importlib.metadata import version
from pathlib import Path
from urllib.parse import urlsplit

import psycopg

from tests.support.needs import ROOT

SERVER = os.environ.get("TEST_DATABASE_URL", "")
FOLDER = Path(tempfile.gettempdir()) / f"patchbay-test-databases-{os.getuid()}"
PACKAGES = ("audit", "people", "vault", "connectors")
LIBRARIES_WITH_TABLES = ("django", "django-allauth", "django-oauth-toolkit")


def url_of(name):
    return urlsplit(SERVER)._replace(path=name).geturl()


def copy_sqlite(path):
    template = FOLDER / f"{_version()}.sqlite3"
    with _alone():
        if not template.exists():
            draft = template.with_suffix(f".{os.getpid()}")
            _migrate(f"sqlite:///{draft}")
            draft.replace(template)
    Path(path).parent.mkdir(mode=0o700, exist_ok=True)
    shutil.copyfile(template, path)


def create_postgresql(name, *, migrated=True):
    template = f"patchbay_template_{_version()}" if migrated else "template1"
    with _alone():
        if not _exists(template):
            _on_server(f"CREATE DATABASE {name}")
            _migrate(url_of(name))
            _on_server(f"ALTER DATABASE {name} RENAME TO {template}")
    _on_server(f"CREATE DATABASE {name} TEMPLATE {template}")


def drop_postgresql(name):
    _on_server(f"DROP DATABASE {name} WITH (FORCE)")


@cache
def _parts():
    """What the schema is made from: each migration with its digest, and each library with its version."""
    files = [path for package in PACKAGES for path in (ROOT / package).rglob("migrations/0*.py")]
    files.append(ROOT / "connectors/console/first_schema.py")
    ours = {f"{path.relative_to(ROOT)} {hashlib.sha256(path.read_bytes()).hexdigest()}" for path in files}
    return ours | {f"{library} {version(library)}" for library in LIBRARIES_WITH_TABLES}


def _version():
    return hashlib.sha256("\n".join(sorted(_parts())).encode()).hexdigest()[:16]


@contextmanager
def _alone():
    FOLDER.mkdir(mode=0o700, exist_ok=True)
    with (FOLDER / f"{_version()}.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def _migrate(url):
    with tempfile.TemporaryDirectory() as folder:
        environment = {"PATCHBAY_DATA_DIR": folder, "DATABASE_URL": url}
        command = [Path(sys.executable).with_name("patchbay"), "migrate", "--verbosity=0", "--skip-checks"]
        subprocess.run(command, env=environment, check=True)


def _exists(name):
    return _on_server("SELECT FROM pg_database WHERE datname = %s", [name])


def _on_server(statement, parameters=None):
    with psycopg.connect(SERVER, autocommit=True) as connection:
        return connection.execute(statement, parameters).rowcount
