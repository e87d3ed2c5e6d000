"""What httpx would do by itself, and must not do here."""

import gc
import gzip
import logging
import tracemalloc
import weakref

import pytest

from connectors.upstream import loop
from connectors.upstream.errors import AddressRefused, Dropped, ReplyTooLarge, Unreachable, UpstreamError
from connectors.upstream.http import transport
from connectors.upstream.http.client import Client, RequestFate
from connectors.upstream.http.fetch import fetch_json
from connectors.upstream.http.pool import Pool
from connectors.upstream.source import Caller, EgressPolicy, Endpoint
from tests.fakes import network
from tests.fakes.rest import DROP, FakeRest
from vault.secret import Secret

POLICY = EgressPolicy(allow_loopback=True)
KEY = "key-of-alice"


@pytest.fixture
def rest():
    network.reset()
    with FakeRest() as fake:
        yield fake
    network.reset()


def send(address, *targets, method="GET", key_format="raw", **limits):
    """Sends each request as one caller, and returns the last response."""

    async def work():
        pool = Pool(POLICY)
        endpoint = Endpoint("crm", "openapi", address, header="x-api-key", key_format=key_format, egress=POLICY)
        client = Client(pool, endpoint, Caller("alice", Secret(KEY)))
        try:
            for target in targets:
                response = await transport.send(client, method, target, **limits)
            return response
        finally:
            pool.close()

    return loop.run(work())


def test_only_our_headers_go_out_whatever_the_environment_says(rest, monkeypatch, tmp_path):
    (tmp_path / "netrc").write_text("default login someone password other\n")
    monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
    with FakeRest() as proxy:
        for name in ("ALL_PROXY", "HTTP_PROXY", "http_proxy"):
            monkeypatch.setenv(name, proxy.url)
        send(rest.url, "/", method="POST")
    assert not proxy.requests
    assert rest.last.headers == {
        "host": rest.url.removeprefix("http://"),
        "accept-encoding": "gzip",
        "content-length": "0",
        "user-agent": "Patchbay",
        "x-api-key": KEY,
    }


def test_a_cookie_is_never_sent_back(rest):
    rest.answers["/first"] = (200, {}, {"set-cookie": "session=alice; Path=/"})
    send(rest.url, "/first", "/second")
    assert (rest.last.target, rest.last.headers.get("cookie")) == ("/second", None)


def test_a_key_goes_to_no_other_origin(rest):
    with FakeRest() as other:
        rest.answers["/away"] = (307, {}, {"location": other.url})
        with pytest.raises(UpstreamError, match="has moved"):
            send(rest.url, "/away")
    assert not other.requests


@pytest.mark.parametrize("location", ["/next", "http://[", "http://xn--a:port/", "mailto:"])
def test_a_redirect_that_is_not_to_be_followed_is_the_answer(rest, location):
    rest.answers["/"] = (303, {}, {"location": location})
    response = send(rest.url, "/", method="POST", follow=False)
    assert (response.status_code, response.headers["location"], len(rest.requests)) == (303, location, 1)


def test_a_document_must_be_at_its_very_address(rest):
    rest.answers["/old"] = (301, {}, {"location": "/new"})
    assert loop.run(fetch_json(f"{rest.url}/new", POLICY, max_bytes=100, seconds=60)) == {"ok": True}
    with pytest.raises(UpstreamError, match="redirect"):
        loop.run(fetch_json(f"{rest.url}/old", POLICY, max_bytes=100, seconds=60))


def test_httpx_never_sees_a_key(rest, caplog):
    caplog.set_level(logging.DEBUG, "httpx")
    response = send(rest.url, "/leads", key_format="query")
    assert (rest.last.target, "/leads" in caplog.text) == (f"/leads?x-api-key={KEY}", True)
    assert KEY not in f"{caplog.text} {response.url}"


def test_no_address_is_logged(rest, caplog):
    caplog.set_level(logging.DEBUG)
    send(rest.url, "/leads?name=Ada")
    assert not [record for record in caplog.records if record.name.startswith("httpx")]


def test_a_compressed_reply_is_counted_as_it_inflates(rest):
    rest.answers["/fits"] = (200, gzip.compress(bytes(100_000)), {"content-encoding": "gzip"})
    rest.answers["/bomb"] = (200, gzip.compress(bytes(30_000_000)), {"content-encoding": "gzip"})
    assert send(rest.url, "/fits", max_bytes=100_000).content == bytes(100_000)
    tracemalloc.start()
    try:
        with pytest.raises(ReplyTooLarge):
            send(rest.url, "/bomb", max_bytes=100_000)
        assert tracemalloc.get_traced_memory()[1] < 10_000_000
    finally:
        tracemalloc.stop()


def test_a_reply_is_freed_without_the_garbage_collector(rest):
    async def work():
        client = Client(pool := Pool(POLICY), Endpoint("crm", "openapi", rest.url, egress=POLICY), Caller(""))
        response = weakref.ref(await transport.send(client, "GET", "/"))
        pool.close()
        return response()

    gc.disable()
    try:
        assert loop.run(work()) is None
    finally:
        gc.enable()


def test_the_fate_says_whether_a_request_left(rest):
    rest.answers["/"] = DROP
    dropped, unsent = RequestFate(), RequestFate()
    with pytest.raises(Dropped):
        send(rest.url, "/", method="POST", fate=dropped)
    with pytest.raises(Unreachable):
        send("https://unknown.example", "/", method="POST", fate=unsent)
    with pytest.raises(AddressRefused, match="too long"):
        send(rest.url, "/" + "a" * 70_000, fate=unsent)
    assert (dropped.may_have_run, unsent.may_have_run) == (True, False)


@pytest.mark.parametrize("host", ["xn--ls8h.localhost", "my_host.localhost"])
def test_any_name_that_dns_accepts_is_reached(rest, host):
    network.names[host] = ["127.0.0.1"]
    address = rest.url.replace("127.0.0.1", host)
    assert send(address, "/").json() == {"ok": True}
    assert rest.last.headers["host"] == address.removeprefix("http://")
