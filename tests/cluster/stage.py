"""An installation of real processes, and a fresh organisation on it for each test."""

import asyncio
import os
import signal
import threading
from concurrent.futures import ThreadPoolExecutor
from multiprocessing import get_context

import django
import httpx
from django.db import connection

from config import tuning
from tests.fakes.mcp import FakeMcp, text, tool
from tests.support.agents import Run, open_run
from tests.support.processes import PATIENCE, Site, wait_for


def _join(environment):
    os.environ.clear()
    os.environ.update(environment, DJANGO_SETTINGS_MODULE="config.settings")
    tuning.collect_less_often()
    django.setup()
    tuning.keep_what_is_loaded()


def _then_close(function, *arguments):
    try:
        return function(*arguments)
    finally:
        connection.close()


def _backstage(name, *arguments):
    from tests.cluster import backstage  # It needs Django, which is set up only after this module loads.

    return getattr(backstage, name)(*arguments)


class Cluster(Site):
    """`one` and `two` are its web processes."""

    def __init__(self, folder, **environment):
        leases = {"PATCHBAY_CALL_LEASE_SECONDS": "4", "PATCHBAY_ASK_LEASE_SECONDS": "3"}
        super().__init__(folder, PATCHBAY_DEV="1", **leases, **environment)
        self._helper = get_context("spawn").Pool(1, _join, [self.environment])

    def start_pair(self, **environment):
        pair = [self.launch("web", "--port", 0, **environment) for _ in range(2)]
        return [web.ready() for web in pair]

    def replace_the_dead(self):
        self.one, self.two = (web if web.popen.poll() is None else self.web() for web in (self.one, self.two))

    def inside(self, function, *arguments):
        """Calls a function in the one spare process, which costs less than a command."""
        return self._helper.apply_async(_then_close, [function, *arguments]).get(PATIENCE)

    def backstage(self, name, *arguments):
        return self.inside(_backstage, name, *arguments)

    def close(self):
        self._helper.terminate()
        super().close()


class Scene:
    """Acme, with the connectors `acme-crm` and `metered` (ten calls an hour) on a fake of its own."""

    def __init__(self, cluster):
        self.cluster = cluster
        self.fake = FakeMcp([tool("search"), tool("update", "write")]).start()
        self.ids, self._credentials = cluster.backstage("new_acme", self.fake.url)
        self._clients = []
        self._released = threading.Event()
        self.threads = ThreadPoolExecutor(32)

    def client(self, web, headers):
        self._clients.append(httpx.Client(base_url=web.url, headers=headers, timeout=60, trust_env=False, verify=False))
        return self._clients[-1]

    def api(self, web, name="alice"):
        return self.client(web, self._credentials[name, "token"])

    def session(self, web, name="alice"):
        return self.client(web, self._credentials[name, "session"])

    def run(self, web, name="alice"):
        return open_run(self.api(web, name))

    def moved(self, run, web):
        """The same run and credential, through another process."""
        client = self.client(web, {"Authorization": run.client.headers["Authorization"]})
        return Run(client, {"id": run.id, "token": run.token})

    def change(self, method, path, who="ada", /, **body):
        """Through the first process."""
        reply = self.session(self.cluster.one, who).request(method, f"/api/{path}", json=body or None)
        assert reply.is_success, reply.text
        return reply.json() if reply.content else None

    def race(self, action, contenders):
        start = threading.Barrier(len(contenders))

        def together(contender):
            start.wait(PATIENCE)
            return action(contender)

        return list(self.threads.map(together, contenders))

    def hold_upstream(self):
        """From here on the fake takes calls, and answers them only after `release`."""

        async def held(call):
            await asyncio.to_thread(self._released.wait, PATIENCE)
            return text("done")

        self.fake.handlers.update(search=held, update=held)

    def release(self):
        self._released.set()

    def kill(self, web):
        # Not `stop`, which would close clients that are still in use.
        web.popen.send_signal(signal.SIGKILL)
        web.popen.wait(PATIENCE)

    def record(self):
        return self.cluster.backstage("sent_calls", self.ids.organisation)

    def outcomes(self):
        """Once every call has ended: their outcomes, after checking the record against what the upstream saw."""
        wait_for(lambda: all(len(events) > 1 for events in self.record().values()), "every call to end")
        record = self.record()
        for events in record.values():
            assert [event[0] for event in events] == ["connector_call_started", "connector_called"]
        seen = self.cluster.backstage("digests", self.ids.organisation, [call.arguments for call in self.fake.calls])
        recorded = [started[2] for started, _ in record.values()]
        assert all(seen.count(each) <= recorded.count(each) for each in seen)
        assert all(ended[2] in seen for _, ended in record.values() if ended[1] == "ok")
        return sorted(ended[1] for _, ended in record.values())

    def close(self):
        self.release()
        self.threads.shutdown()
        for client in self._clients:
            client.close()
        self.fake.stop()
