"""One organisation's crowd of stuck requests takes only its own share of Django's threads."""

import asyncio
import threading
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from functools import partial

import pytest

from config import request_shares
from config.request_shares import RequestShare
from connectors.console.api.connectors import connectors as views
from connectors.registry.listing.probe import Probe
from connectors.upstream.errors import UpstreamError
from people.fair import Shares
from people.scope import current_tenant
from tests.fakes.mcp import FakeMcp, tool
from tests.fakes.server import wait_until
from tests.support.connectors import add_connector

CROWD, SHARE = 14, 5


def waiting_for_a_place(tenant):
    return len(request_shares._places._waiting.get(tenant.organisation.pk, ()))


@pytest.mark.parametrize("tokens", [1, CROWD])
def test_stuck_requests_leave_room_for_another_organisation(acme, globex, monkeypatch, tokens):
    free, stuck, show = threading.Event(), [], views.show_connectors

    def slowly(*args):
        if current_tenant() == acme.organisation.pk:
            stuck.append(1)
            free.wait(60)
        return show(*args)

    monkeypatch.setattr(views, "show_connectors", slowly)
    clients = [acme.api(acme.ada) for _ in range(tokens)]
    with ThreadPoolExecutor(CROWD) as crowd:
        try:
            replies = [crowd.submit(clients[n % tokens].get, "/api/connectors") for n in range(CROWD)]
            wait_until(lambda: (len(stuck), waiting_for_a_place(acme)) == (SHARE, CROWD - SHARE))
            assert globex.api(globex.gus).get("/api/connectors").status_code == 200
            assert len(stuck) == SHARE
        finally:
            free.set()
        assert [reply.result().status_code for reply in replies] == [200] * CROWD
    wait_until(lambda: acme.organisation.pk not in request_shares._places._running)


def test_requests_that_wait_for_a_server_hold_no_place(acme, monkeypatch):
    with FakeMcp([tool("search")], key={"company-key"}) as fake:
        add_connector(acme, fake.url, name="Slow")
        ada, free, asked = acme.api(acme.ada), threading.Event(), []

        async def held(*_):
            asked.append(1)
            await asyncio.to_thread(free.wait, 60)
            raise UpstreamError("Too late.")

        monkeypatch.setattr(Probe, "ask", held)
        with ThreadPoolExecutor(SHARE + 1) as crowd:
            try:
                tests = [crowd.submit(ada.post, "/api/connectors/slow/test") for _ in range(SHARE + 1)]
                wait_until(lambda: len(asked) > SHARE)
                assert ada.get("/api/connectors").status_code == 200
            finally:
                free.set()
            assert {test.result().json()["message"] for test in tests} == {"Too late."}


def test_several_stuck_organisations_still_leave_a_place():
    shares, taken = Shares(10, share=5), []
    for owner in "abc":
        for _ in range(50):
            shares.add(owner, None)
        while place := shares.take():
            taken.append(place[0])
    assert "".join(taken) == "aaaaabbbc"
    shares.add("d", "quiet")
    assert shares.take() == ("d", "quiet")


def test_two_threads_of_one_request_leak_no_place(monkeypatch):
    share, vacate, others = copy_context().run(RequestShare, {}), RequestShare._vacate, []
    share.owner = "twice"

    def let_another_in(self):
        vacate(self)
        if not others:
            others.append(threading.Thread(target=self._queue))
            others[0].start()
            others[0].join(0.05)

    monkeypatch.setattr(share, "_vacate", partial(let_another_in, share))
    share._queue()
    others[0].join()
    share.leave()
    assert "twice" not in request_shares._places._running
