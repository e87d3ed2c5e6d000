"""Each limit, on both sides of its edge, in a real process whose memory is capped.

Sizes and counts are the defaults. Times are set short.
"""

import asyncio
import gzip
import json
import resource
import socket
import zlib
from contextlib import ExitStack

import pytest

from tests.fakes.mcp import HANG, FakeMcp, Status, tool
from tests.fakes.rest import FakeRest
from tests.support.agents import open_run
from tests.support.installed import connect, make_live, seed
from tests.support.processes import Site, wait_for

pytestmark = pytest.mark.slow

MIB = 1024 * 1024
MEMORY = 640 * MIB
EMPTY_DOCUMENT = b'{"openapi": "3.0.3", "paths": {"/a": {"get": {"operationId": "get"}}}}'


def capped(process):
    if not hasattr(resource, "prlimit"):
        pytest.skip("Only Linux can cap another process's memory.")
    for pid in (process.pid, *process.children()):
        resource.prlimit(pid, resource.RLIMIT_DATA, (MEMORY, MEMORY))
    return process


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    with Site(tmp_path_factory.mktemp("limits"), PATCHBAY_DEV="1") as site:
        site.usual = capped(site.web())
        site.token = seed(site)[1]
        yield site


@pytest.fixture
def admin(site):
    client = site.usual.client(site.token)
    yield client
    assert client.get("/api/me").status_code == 200
    assert "MemoryError" not in site.usual.output


@pytest.fixture(scope="module")
def hasty(site):
    times = {"MAX_LISTING_SECONDS": "1.5", "CALL_IDLE_SECONDS": "3", "CALL_TOTAL_SECONDS": "6", "RUN_SECONDS": "5"}
    return capped(site.web(**{f"PATCHBAY_{name}": value for name, value in times.items()})).client(site.token)


def said(reply):
    return reply.json()["message"]


def test_a_request_body(admin):
    body = b'{"agent": "sales-assistant"}'.ljust(4 * MIB)
    assert admin.post("/api/runs", content=body).status_code == 201
    for path in ("/api/runs", "/api/connectors", "/mcp/acme/sales-assistant", "/v1/chat/completions", "/ask"):
        for content in (body + b" ", iter([body, b" "])):  # The second has no Content-Length.
            reply = admin.post(path, content=content)
            assert (reply.status_code, "limit of 4,194,304 bytes" in reply.text) == (413, True), path


def test_json_nesting(admin):
    path = f"{open_run(admin).path}/calls"

    def call(levels):
        inner = levels - 2
        return admin.post(path, content=f'{{"tool": "x", "arguments": {{"a": {"[" * inner}{"]" * inner}}}}}')

    assert call(64).json()["code"] == "tool_not_given"
    for levels in (65, 2_000_000):
        assert "limit of 64 levels" in said(call(levels))


def test_a_reply_counted_after_decompression(admin):
    with FakeRest() as api:
        assert connect(admin, "replies", api.url, kind="openapi", document=EMPTY_DOCUMENT.decode())["ok"]
        make_live(admin, "replies", "get")
        run = open_run(admin)

        def call(size):
            api.answers["/a"] = 200, gzip.compress(b"x" * size, 1), {"content-encoding": "gzip"}
            return run.call("get", connector="replies")

        assert call(16 * MIB).json()["status"] == "ok"
        assert "limit of 16,777,216 bytes" in said(call(16 * MIB + 1))


def test_a_compressed_reply_that_is_larger_than_all_the_memory(admin):
    packer = zlib.compressobj()
    start, piece = (packer.compress(b" " * MIB) + packer.flush(zlib.Z_FULL_FLUSH) for _ in range(2))
    headers = {"content-type": "application/json", "content-encoding": "deflate"}
    with FakeMcp([tool("get")]) as fake:
        assert connect(admin, "packed", fake.url)["ok"]
        make_live(admin, "packed", "get")
        fake.handlers["get"] = lambda call: Status(200, start + piece * 2000, headers)
        assert "limit of 16,777,216 bytes" in said(open_run(admin).call("get", connector="packed"))


@pytest.mark.parametrize(("name", "edge", "page_size"), [("pages", 1000, 1), ("tools", 5000, None)])
def test_a_listing(admin, name, edge, page_size):
    with FakeMcp([tool(f"t{number}") for number in range(edge + 1)], page_size=page_size) as fake:
        assert f"limit of {edge:,} {name}" in connect(admin, name, fake.url)["message"]
        fake.tools.pop()
        assert admin.post(f"/api/connectors/{name}/test").json()["ok"]


def test_a_document_sent_or_fetched(admin):
    limit = "limit of 33,554,432 bytes"
    with FakeRest() as api:

        def add(**fields):
            return admin.post(
                "/api/connectors", json={"name": "Large", "kind": "openapi", "address": api.url, **fields}
            )

        whole = EMPTY_DOCUMENT.ljust(32 * MIB)
        assert add(document=whole.decode()).status_code == 201
        assert limit in said(add(document=whole.decode() + " "))
        api.answers["/document"] = 200, whole + b" "
        assert (
            limit in connect(admin, "fetched", api.url, kind="openapi", document_url=f"{api.url}/document")["message"]
        )
        aliases = "".join(f"a{level + 1}: &a{level + 1} [{f'*a{level},' * 10}]\n" for level in range(12))
        assert f"{limit} once its aliases" in said(add(document=f"openapi: 3.0.3\na0: &a0 x\n{aliases}"))


@pytest.mark.parametrize("start", [b'{"name": "A", "document": {"a": [', b'{"document": "", "name": ['])
def test_a_body_that_would_take_twenty_times_its_size(admin, start):
    reply = admin.post("/api/connectors", content=start + b"[]," * 11 * MIB + b"[]]" + b"}" * start.count(b"{"))
    assert "limit of 2,500,000 parts" in said(reply)


def test_a_document_of_nothing_but_keys(admin):
    def add(keys):
        document = EMPTY_DOCUMENT.decode()[:-1] + "".join(f',"{number:x}":0' for number in range(keys)) + "}"
        given = {"name": "Keys", "kind": "openapi", "address": "http://127.0.0.1:9", "document": document}
        return admin.post("/api/connectors", json=given)

    assert "limit of 2,500,000 parts" in said(add(1_250_000))
    assert add(1_249_900).status_code == 201


def test_calls_in_flight(admin):
    with FakeMcp([tool("wait")], handlers={"wait": lambda call: HANG}) as fake, ExitStack() as held:
        assert connect(admin, "busy", fake.url)["ok"]
        make_live(admin, "busy", "wait")
        run, body = open_run(admin), json.dumps({"tool": "conn.busy.wait"})
        head = f"POST {run.path}/calls HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {run.token}\r\n"
        for _ in range(500):
            caller = held.enter_context(socket.create_connection(("127.0.0.1", admin.base_url.port)))
            caller.sendall(f"{head}Content-Length: {len(body)}\r\n\r\n{body}".encode())
        wait_for(lambda: len(fake.calls) == 500, "500 calls")
        assert "limit of 500 calls in flight" in said(run.call("wait", connector="busy"))


def test_the_limits_on_time(admin, hasty):
    async def busy(call):
        while True:
            await call.progress()
            await asyncio.sleep(0.1)

    with FakeMcp([tool("silent"), tool("busy")], handlers={"silent": lambda call: HANG, "busy": busy}) as fake:
        assert connect(admin, "slow", fake.url)["ok"]
        make_live(admin, "slow", "silent", "busy")
        run = open_run(admin)
        lapsing, run.client = open_run(hasty), hasty
        assert "idle limit of 3 seconds" in said(run.call("silent", connector="slow"))
        assert "total limit of 6 seconds" in said(run.call("busy", connector="slow"))
        fake.fail("tools/list", HANG)
        assert "limit of 1.5 seconds" in said(hasty.post("/api/connectors/slow/test"))
        wait_for(lambda: lapsing.call("none").json()["code"] == "run_ended", "the run's end")
        assert "time limit" in said(lapsing.call("none"))
