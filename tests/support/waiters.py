"""Requests that wait, and what the server in this process asks the database meanwhile."""

import json
import socket
import threading
from contextlib import contextmanager
from http.client import HTTPResponse
from unittest.mock import patch

from django.db.backends.utils import CursorWrapper

from connectors.broker.runtime import wakeups
from connectors.upstream import loop
from tests.fakes.server import wait_until


class Held:
    """A request that has been sent. It takes no thread, so a test can have hundreds."""

    def __init__(self, client, method, url, **options):
        request = client.build_request(method, url, **options)
        head = [b"%s %s HTTP/1.1" % (method.encode(), request.url.raw_path), *map(b": ".join, request.headers.raw)]
        self._socket = socket.create_connection((request.url.host, request.url.port), timeout=30)
        self._socket.sendall(b"\r\n".join([*head, b"", request.content]))

    def reply(self):
        """Its status and text. It gives up long before a wait of a minute would end by itself."""
        with self._socket, HTTPResponse(self._socket) as reply:
            reply.begin()
            return reply.status, reply.read().decode()

    def json(self):
        return json.loads(self.reply()[1])

    def hang_up(self):
        self._socket.close()


def asleep(key):
    """How many wait for news of this."""
    return len(wakeups._asleep.intersection(wakeups._waiters.get(key, set()).copy()))


@contextmanager
def stopping():
    """What SIGTERM does first."""

    async def stop():
        wakeups.stop_holding()

    with patch.object(wakeups, "stopping", False):
        loop.run(stop())
        yield


class Queries:
    def __init__(self, tenant):
        self._tenant = tenant.organisation.pk
        self.by_the_tenant, self.rounds = [], 0

    def note(self, sql, params):
        thread = threading.current_thread().name
        if thread.startswith("watcher"):
            self.rounds += sql in wakeups._VERSION.values()
        elif self._tenant in str(params) and not thread.startswith("approval-mail"):
            self.by_the_tenant.append(sql)

    def over(self, rounds):
        """The tenant's, while the watcher makes that many rounds."""
        before, until = len(self.by_the_tenant), self.rounds + rounds
        wait_until(lambda: self.rounds >= until)
        return self.by_the_tenant[before:]


@contextmanager
def queries_of(tenant):
    queries, execute = Queries(tenant), CursorWrapper._execute

    def noting(self, sql, params, *rest):
        queries.note(sql, params)
        return execute(self, sql, params, *rest)

    with patch.object(CursorWrapper, "_execute", noting):
        yield queries
