"""Starts each gateway in front of the same upstream. Every peer gets an environment of its own under .tools."""

import json
import os
import secrets
import socket
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import httpx

from tests.benchmarks.load import Target
from tests.fakes.server import free_port
from tests.support.needs import ROOT
from tests.support.processes import Process, Site, clean_environment, wait_for


class Gateway(NamedTuple):
    target: Target
    pid: int
    door: Target | None = None
    """Patchbay's MCP door. Its `target` is the REST API."""

    def memory_mb(self):
        return int(subprocess.check_output(["ps", "-o", "rss=", "-p", str(self.pid)])) / 1024


def processor_seconds(pid):
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


@contextmanager
def running(command, port, folder, **environment):
    process = Process(list(map(str, command)), {**clean_environment(), **environment}, folder)

    def listening():
        assert process.popen.poll() is None, process.output
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    try:
        wait_for(listening, f"{command[0]} to listen", seconds=300)
        yield process
    finally:
        process.popen.kill()
        process.popen.wait()


@contextmanager
def echo_server():
    """The upstream's address, and a folder for everything else."""
    with tempfile.TemporaryDirectory() as name:
        folder, port = Path(name), free_port()
        with running([sys.executable, "-P", Path(__file__).with_name("upstream.py"), port], port, folder):
            yield f"http://127.0.0.1:{port}/mcp", folder


@contextmanager
def patchbay(upstream, folder, database_url):
    """The demo with worker and beat."""
    with Site(folder, **({} if database_url else {"DATABASE_URL": ""})) as site:
        demo = add_echo(site.demo(), upstream)
        yield doors_of(demo, demo.children("web")[0])


def add_echo(demo, upstream):
    """One more connector: a sealed company key with acting-for."""
    ada = demo.api("ada")
    connector = {"name": "Bench", "address": upstream, "company_key": secrets.token_hex(20), "acting_for": True}
    toolset = {"name": "Echo", "tools": ["echo"], "agents": ["sales-assistant"]}
    ada.post("/api/connectors", json=connector).raise_for_status()
    ada.post("/api/connectors/bench/test").raise_for_status()
    ada.patch("/api/connectors/bench/tools/echo", json={"on": True}).raise_for_status()
    ada.post("/api/connectors/bench/toolsets", json=toolset).raise_for_status()
    ada.post("/api/connectors/bench/live").raise_for_status()
    return demo


def doors_of(web, pid=None):
    alice = web.api("alice")
    run = alice.post("/api/runs", json={"agent": "sales-assistant"}).raise_for_status().json()
    target = Target(
        f"{web.url}/api/runs/{run['id']}/calls",
        {"Authorization": f"Bearer {run['token']}"},
        lambda number, arguments: {"tool": "conn.bench.echo", "arguments": arguments},
    )
    token = {"Authorization": alice.headers["Authorization"]}
    return Gateway(target, pid or web.pid, mcp_target(f"{web.url}/mcp/acme/sales-assistant", "bench__echo", token))


@contextmanager
def fastmcp(upstream, folder):
    port, script = free_port(), Path(__file__).with_name("fastmcp_proxy.py")
    command = [_installed("fastmcp==4.2.10") / "python", "-P", script, upstream, port]
    with running(command, port, folder, FASTMCP_CHECK_FOR_UPDATES="off") as process:
        yield Gateway(mcp_target(f"http://127.0.0.1:{port}/mcp", "echo"), process.pid)


@contextmanager
def contextforge(upstream, folder):
    port, programs = free_port(), _installed("mcp-contextforge-gateway==1.1.0", python="3.12")
    passwords = ("BASIC_AUTH_PASSWORD", "PLATFORM_ADMIN_PASSWORD", "DEFAULT_USER_PASSWORD")
    environment = {
        **{
            name: "Aa1!" + secrets.token_urlsafe(40)
            for name in ("JWT_SECRET_KEY", "AUTH_ENCRYPTION_SECRET", *passwords)
        },
        "SSRF_ALLOW_LOCALHOST": "true",
        "RATE_LIMITING_ENABLED": "false",
        "USE_STATEFUL_SESSIONS": "true",
        "CACHE_TYPE": "memory",
    }
    command = [programs / "uvicorn", "mcpgateway.main:app", "--port", port, "--log-level", "error"]
    with running(command, port, folder, **environment) as process:
        maker = [programs / "python", "-m", "mcpgateway.utils.create_jwt_token", "-u", "admin@example.com", "--admin"]
        token = subprocess.check_output(maker, env={**clean_environment(), **environment}, cwd=folder, text=True)
        url, headers = f"http://127.0.0.1:{port}", {"Authorization": f"Bearer {token.split()[-1]}"}
        server = {"name": "bench", "url": upstream, "transport": "STREAMABLEHTTP"}
        httpx.post(f"{url}/gateways", json=server, headers=headers, timeout=60, trust_env=False).raise_for_status()
        yield Gateway(mcp_target(f"{url}/mcp/", "bench-echo", headers), process.pid)


@contextmanager
def litellm(upstream, folder):
    port, key, config = free_port(), f"sk-{secrets.token_hex(20)}", folder / "litellm.yaml"
    servers = {"bench": {"url": upstream, "transport": "http"}}
    config.write_text(json.dumps({"mcp_servers": servers, "general_settings": {"master_key": key}}))
    command = [_installed("litellm[proxy]==1.108.22") / "litellm", "--config", config, "--host", "127.0.0.1"]
    with running([*command, "--port", port], port, folder, LITELLM_LOCAL_MODEL_COST_MAP="True") as process:
        headers = {"Authorization": f"Bearer {key}"}
        yield Gateway(mcp_target(f"http://127.0.0.1:{port}/mcp/", "bench-echo", headers), process.pid)


def mcp_target(url, tool, headers=None):
    """Calls a tool on one session, opened here."""
    headers = {"Accept": "application/json, text/event-stream", **(headers or {})}
    hello = {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": {"name": "bench", "version": "1"}}
    with httpx.Client(timeout=60, trust_env=False) as client:
        initialize = {"jsonrpc": "2.0", "id": "hello", "method": "initialize", "params": hello}
        reply = client.post(url, json=initialize, headers=headers).raise_for_status()
        headers["MCP-Protocol-Version"] = hello["protocolVersion"]
        if session := reply.headers.get("mcp-session-id"):
            headers["Mcp-Session-Id"] = session
        client.post(url, json={"jsonrpc": "2.0", "method": "notifications/initialized"}, headers=headers)

    def body(number, arguments):
        return {
            "jsonrpc": "2.0",
            "id": number,
            "method": "tools/call",
            "params": {"name": tool, "arguments": arguments},
        }

    return Target(url, headers, body)


def _installed(requirement, python="3.11"):
    folder = ROOT / ".tools" / "peers" / requirement.replace("==", "-")
    if not folder.exists():
        subprocess.run(["uv", "venv", "--quiet", "--no-project", "--python", f">={python}", folder], check=True)
    subprocess.run(["uv", "pip", "install", "--quiet", "--python", folder, requirement], check=True)
    return folder / "bin"
