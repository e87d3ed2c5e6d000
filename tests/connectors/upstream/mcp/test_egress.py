"""The guard at work, on a fake resolver and a dialler that cannot leave loopback."""

import asyncio
from dataclasses import replace

import pytest

from connectors.upstream import loop
from connectors.upstream.errors import AddressRefused
from connectors.upstream.source import EgressPolicy
from connectors.upstream.sources import close_all
from tests.connectors.upstream.mcp.wire import ERAS, Wire
from tests.fakes import network, tls
from tests.fakes.mcp import Status, text
from tests.fakes.server import wait_until

PRODUCTION = EgressPolicy(organisation="acme")
PUBLIC_IP = "93.184.216.34"


@pytest.fixture
def secure(start_fake, tmp_path):
    """A server that stands in for https://crm.example, and a policy that trusts its certificate."""
    bundle, options = tls.issue(tmp_path, "crm.example")
    fake = start_fake(server=options)
    network.names.update({"crm.example": [PUBLIC_IP], "other.example": [PUBLIC_IP]})
    network.routes[PUBLIC_IP, 443] = fake.server.port
    return fake, replace(PRODUCTION, ca_bundle=bundle)


def test_tls_checks_the_name_and_the_authority(secure):
    fake, policy = secure
    assert Wire("https://crm.example/mcp", egress=policy).call("echo", {"a": "x" * 2_000_000})["content"]
    assert (list(network.dialled), fake.calls[0].headers["host"]) == ([(PUBLIC_IP, 443)], "crm.example")
    assert "TLS certificate of other.example" in Wire("https://other.example/mcp", egress=policy).failure().message
    assert "TLS certificate of crm.example" in Wire("https://crm.example/mcp", egress=PRODUCTION).failure().message
    assert len(fake.calls) == 1


def test_tls_set_up_faults(fake):
    address = fake.url.replace("http:", "https:")
    assert "TLS handshake" in Wire(address).listing_failure().message
    assert "CA bundle" in Wire(address, egress=EgressPolicy(True, ca_bundle="missing.pem")).listing_failure().message


def test_one_private_answer_refuses_the_name():
    network.names["crm.example"] = [PUBLIC_IP, "10.0.0.5"]
    error = Wire("https://crm.example", egress=PRODUCTION).listing_failure()
    assert isinstance(error, AddressRefused)
    assert "10.0.0.5, which is a private address" in error.message
    assert error.message.endswith("patchbay network allow acme crm.example")
    assert not network.dialled


def test_every_new_connection_is_judged_again(secure):
    fake, policy = secure
    network.names["crm.example"] = ["93.184.216.1", PUBLIC_IP]
    assert Wire("https://crm.example", egress=policy).call() == text("{}")
    network.names["crm.example"] = ["10.0.0.5"]
    fake.server.drop_connections()
    assert isinstance(Wire("https://crm.example", egress=policy).failure(), AddressRefused)
    assert ("10.0.0.5", 443) not in network.dialled


def test_loopback_is_for_development_only(fake):
    assert isinstance(Wire(fake.url, egress=PRODUCTION).failure(), AddressRefused)
    assert not network.dialled


@pytest.mark.parametrize("allowance", ["crm.corp", "10.0.0.0/24"])
@pytest.mark.parametrize("era", ERAS)
def test_no_connection_outlives_its_allowance(start_fake, era, allowance):
    fake = start_fake(era=era)
    network.names["crm.corp"] = ["10.0.0.5"]
    network.routes["10.0.0.5", 80] = fake.server.port
    assert Wire("http://crm.corp/mcp", egress=replace(PRODUCTION, allowed=(allowance,))).call() == text("{}")
    seen = len(fake.requests)
    error = Wire("http://crm.corp/mcp", egress=replace(PRODUCTION, allowed=("10.9.0.0/16",))).failure("write")
    assert (type(error), error.may_have_run) == (AddressRefused, False)
    if era == "sse":
        wait_until(lambda: not fake.sessions)
    loop.run(close_all())
    assert len(fake.requests) == seen


def test_a_redirect_stays_within_the_origin(fake, start_fake):
    fake.fail("initialize", Status(307, headers={"location": "/mcp/"}))
    assert Wire(fake.url).call("write") == text("{}")
    assert fake.calls[0].request.path == "/mcp/"
    other = start_fake()
    fake.fail("tools/call", Status(307, headers={"location": other.url}))
    assert f"moved to {other.url}" in Wire(fake.url).failure("write").message
    assert not other.requests
    fake.fail("tools/call", Status(308, headers={"location": "/mcp"}), times=None)
    assert "redirected more than" in Wire(fake.url).failure("write").message


def test_the_older_transport_cannot_send_the_key_elsewhere(start_fake):
    fake, other = start_fake(era="sse"), start_fake()
    fake.fail("GET", Status(200, f"event: endpoint\ndata: {other.url}\n\n", {"content-type": "text/event-stream"}))
    assert "another origin" in Wire(fake.url, key="company-key").listing_failure().message
    assert not other.requests


def test_only_the_operators_proxy_is_used_and_it_gets_the_judged_address(secure, monkeypatch):
    fake, policy = secure
    heads = []

    async def pipe(reader, writer):
        try:
            while data := await reader.read(65536):
                writer.write(data)
        finally:
            writer.close()

    async def tunnel(reader, writer):
        heads.append(await reader.readuntil(b"\r\n\r\n"))
        far_reader, far_writer = await asyncio.open_connection("127.0.0.1", fake.server.port)
        writer.write(b"HTTP/1.1 200 OK\r\n\r\n")
        await asyncio.gather(pipe(reader, far_writer), pipe(far_reader, writer), return_exceptions=True)

    proxy = loop.run(asyncio.start_server(tunnel, "127.0.0.1", 0))
    address = f"http://me:pw@127.0.0.1:{proxy.sockets[0].getsockname()[1]}"
    try:
        monkeypatch.setenv("HTTPS_PROXY", address)
        Wire("https://crm.example", egress=policy).call()
        assert not heads
        assert Wire("https://crm.example", egress=replace(policy, proxy=address)).call() == text("{}")
        assert heads[0].startswith(f"CONNECT {PUBLIC_IP}:443 ".encode())
        assert b"Proxy-Authorization: Basic bWU6cHc=" in heads[0]
        assert "proxy-authorization" not in fake.calls[-1].headers
    finally:
        loop.run(close_all())
        proxy.get_loop().call_soon_threadsafe(proxy.close)
