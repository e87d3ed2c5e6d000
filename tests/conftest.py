import inspect
import os
import socket
import sys
import threading
import time

import pytest
import uvicorn
from django.conf import settings
from django.db import connection
from hypothesis.internal.conjecture import providers

from config import tuning
from connectors.demo.fakes.crm import FakeCrm
from tests.fakes import network
from tests.fakes.server import serve
from tests.support import databases
from tests.support.cast import Acme, Globex

pytest_plugins = ["tests.support.plugin"]

network.install()
tuning.collect_less_often()
# Hypothesis mixes in constants from whichever modules are loaded, so a seed would not give the same examples twice.
providers._get_local_constants = lambda: providers._local_constants


def _module_of(thing, _filename=None, *, search=inspect.getmodule):
    """For each SCIM model, Pydantic asks this of every frame on the stack. Python would go through all modules."""
    return sys.modules.get(thing.f_globals.get("__name__")) if inspect.isframe(thing) else search(thing, _filename)


inspect.getmodule = _module_of


def pytest_configure(config):
    # From the independent Swagger validator that the tests consult.
    config.addinivalue_line("filterwarnings", "ignore:jsonschema.RefResolver is deprecated:DeprecationWarning")
    # A web process ignores this too: WhiteNoise's files are small.
    config.addinivalue_line("filterwarnings", "ignore:StreamingHttpResponse must consume synchronous iterators")


def pytest_collection_finish():
    tuning.keep_what_is_loaded()


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome = "failed"
        report.longrepr = f"A skip fails in CI: {report.longrepr}"
    return report


@pytest.fixture(scope="session")
def database(django_test_environment, django_db_blocker):
    """One migrated database for the whole run. Tests commit to it, as the product does."""
    with django_db_blocker.unblock():
        name = connection.settings_dict["NAME"]
        if connection.vendor == "sqlite":
            databases.copy_sqlite(name)
            yield
        else:
            databases.create_postgresql(name)
            yield
            connection.close_pool()
            databases.drop_postgresql(name)


@pytest.fixture(scope="session")
def patchbay(database):
    """The address of the real application, served by uvicorn in this process."""
    from config.asgi import application

    listener = socket.create_server(("127.0.0.1", 0), backlog=2048)
    settings.PUBLIC_URL = f"http://127.0.0.1:{listener.getsockname()[1]}"
    config = uvicorn.Config(application, log_config=None, access_log=False, timeout_graceful_shutdown=2)
    server = uvicorn.Server(config)
    thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
    thread.start()
    while not server.started:
        assert thread.is_alive()
        time.sleep(0.01)
    yield settings.PUBLIC_URL
    server.should_exit = True
    thread.join(10)


@pytest.fixture
def acme(patchbay):
    tenant = Acme(patchbay)
    yield tenant
    tenant.close()


@pytest.fixture
def globex(patchbay):
    tenant = Globex(patchbay)
    yield tenant
    tenant.close()


@pytest.fixture
def fake_crm():
    """The demo's CRM, served at its `url`."""
    crm = FakeCrm()
    with serve(crm) as server:
        crm.url = f"{server.url}/mcp"
        yield crm
