"""The wire alone, against real processes."""

import asyncio
import json
import os
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest
import uvloop

from connectors.upstream import loop
from connectors.upstream.errors import UpstreamError
from connectors.upstream.local import launch, process
from connectors.upstream.local.folders import PrivatePaths
from connectors.upstream.local.source import LocalConfiguration
from connectors.upstream.mask import redacting
from connectors.upstream.source import Caller, EgressPolicy, Endpoint, Limits, ToolCall
from connectors.upstream.sources import source_for
from tests.fakes.server import wait_until
from tests.support.local import declare, fake_server, runs
from tests.support.needs import ROOT
from vault.secret import Secret

SOURCE, KEY = source_for("stdio"), "key-0123456789"


def endpoint(file, name="fake", *, idle=300, most=50, **limits):
    configuration = LocalConfiguration(Path(file), idle, most, PrivatePaths(Path(file).parent))
    policy = EgressPolicy(organisation="acme")
    how = {"key_format": "raw", "egress": policy, "limits": Limits(**limits), "configuration": configuration}
    return Endpoint(f"{file}:{name}", "stdio", name, **how)


def calling(at, tool="who", owner="alice", key=KEY, **options):
    call = ToolCall(tool, {}, read_only=tool != "crash_writing", **options)
    return SOURCE.call_tool(at, Caller(owner, Secret(key)), call)


def who(at, **options):
    return loop.run(calling(at, **options)).result["structuredContent"]


def failure(at, tool="who", **options):
    with pytest.raises(UpstreamError) as caught:
        loop.run(calling(at, tool, **options))
    return caught.value


def napping(at, **options):
    """A call that has reached its server, and is never answered."""
    heard = []
    call = loop.spawn(calling(at, "nap", on_progress=heard.append, **options))
    wait_until(lambda: heard)
    return call


@pytest.mark.parametrize("manners", ["", "slow", "deaf", "brittle", "modern", "modern slow"])
def test_every_era_is_found_and_a_call_can_be_cancelled(file, manners, monkeypatch):
    monkeypatch.setattr(launch, "PROBE_SECONDS", 0.2 if manners in ("slow", "deaf", "modern slow") else 20)
    declare(file, acme={"fake": fake_server(*manners.split())})
    at = endpoint(file)
    listing = loop.run(SOURCE.list_tools(at, Caller("ada", Secret(KEY))))
    assert (len(listing.tools), listing.protocol) == (6, "2026-07-28" if "modern" in manners else "2025-06-18")
    napping(at).cancel()
    wait_until(lambda: who(at)["cancelled"])


@pytest.mark.slow
def test_the_sdks_own_server_speaks_the_stateless_revision(file, monkeypatch):
    monkeypatch.setattr(launch, "PROBE_SECONDS", 0.2)  # It takes longer than this to start.
    code = "from mcp.server import MCPServer\ns = MCPServer('sdk')\n@s.tool()\ndef who() -> int: return 7\ns.run()"
    declare(file, acme={"fake": fake_server(args=["-c", code])})
    assert who(endpoint(file)) == {"result": 7}


def test_a_process_serves_one_person_one_key_and_one_declaration(file):
    declare(file, acme={"fake": fake_server()})
    at = endpoint(file)

    async def together():
        return await asyncio.gather(*[calling(at) for _ in range(20)])

    [first] = {reply.result["structuredContent"]["pid"] for reply in loop.run(together())}
    others = [who(at, owner="ben")["pid"], who(at, key="another-key")["pid"]]
    declare(file, acme={"fake": fake_server(env={"MODE": "new"})})
    edited = who(at)
    assert (len({first, *others, edited["pid"]}), edited["env"]["MODE"]) == (4, "new")
    declare(file, acme={}, globex={"fake": fake_server()})
    assert "no usable local server called fake for acme" in failure(at).message


def test_secrets_in_the_declared_environment_are_masked(file):
    env = {"B_TOKEN": "t0ken-two", "DB": "postgres://me:s3cret@db/x", "GIT_AUTHOR": "a@b.example"}
    declare(file, acme={"fake": fake_server(env=env)})
    masked = env | {"B_TOKEN": "[hidden]", "DB": "postgres://me:[hidden]@db/x"}
    assert who(endpoint(file))["env"].items() >= masked.items()


def test_a_crash_says_why_without_the_key_and_a_write_is_not_repeated(file, caplog):
    declare(
        file, acme={"fake": fake_server(), "broken": fake_server("broken"), "gone": fake_server(command="/no/such")}
    )
    at = endpoint(file)
    error = failure(at, "crash_writing")
    assert (
        error.message == "The local server fake stopped with status 3. It said: Error: the key [hidden] was[31m refused"
    )
    assert error.may_have_run
    [logged] = caplog.messages
    assert ("start.js" in logged, KEY in logged, len(logged) < 9000) == (True, False, True)
    assert who(at)["pid"]
    for name, words in {"broken": "the key [hidden] was", "gone": "is not installed"}.items():
        error = failure(endpoint(file, name), "crash_writing")
        assert (words in error.message, error.may_have_run) == (True, False)


@pytest.mark.slow
def test_what_a_crash_logs_is_redacted(file, caplog):
    # Another process imports this module without Django.
    from connectors.broker.calls.redaction import CallRedaction
    from connectors.registry.redaction.redactor import redactor_for

    declare(file, acme={"fake": fake_server()})

    async def crash():
        redacting.set(CallRedaction(redactor_for({"patterns": [r"start\.js"]})))
        await calling(endpoint(file), "crash_writing")

    with pytest.raises(UpstreamError):
        loop.run(crash())
    assert ("[redacted]" in caplog.text, "start.js" in caplog.text) == (True, False)


@pytest.mark.slow
def test_one_that_hangs_or_floods_is_replaced_and_an_idle_one_stops(file):
    declare(file, acme={"fake": fake_server(), "other": fake_server()})
    pids = [who(endpoint(file, reply_bytes=50_000))["pid"]]
    assert failure(endpoint(file), "flood").code == "result_too_large"
    pids.append(who(endpoint(file))["pid"])
    assert failure(endpoint(file, idle_seconds=0.2), "hang").code == "upstream_timeout"
    pids.append(who(endpoint(file))["pid"])
    idle = who(endpoint(file, "other", idle=0.1))
    assert len(set(pids)) == 3
    wait_until(lambda: not any(map(runs, [*pids[:2], idle["pid"]])) and not Path(idle["env"]["HOME"]).exists())
    assert runs(pids[2])


def test_the_longest_idle_makes_room_and_busy_ones_are_left_alone(file):
    declare(file, acme={"fake": fake_server(max_processes=2), "other": fake_server()})
    at, other = endpoint(file, most=3), endpoint(file, "other", most=3)
    pids = [who(at, owner=owner)["pid"] for owner in "abc"]
    assert [runs(pid) for pid in pids] == [False, True, True]
    calls = [napping(at, owner="b"), napping(at, owner="c")]
    assert "fake is at its limit of 2 local processes" in failure(at, owner="d").message
    calls.append(napping(other))
    assert "Patchbay is at its limit of 3 local processes" in failure(other, owner="d").message
    assert not any(call.done() for call in calls)


@pytest.mark.slow
def test_nothing_outlives_patchbay_however_it_ends(file):
    """The server ignores both the end of its input and SIGTERM, and has started a helper."""
    declare(file, acme={"fake": fake_server("stubborn")})
    script = (
        f"import json, sys; from {__name__} import endpoint, who\n"
        "print(json.dumps(who(endpoint(sys.argv[1]))), flush=True); input()"
    )
    with subprocess.Popen([sys.executable, "-c", script, file], cwd=ROOT, stdin=-1, stdout=-1) as patchbay:
        ours, theirs = who(endpoint(file)), json.loads(patchbay.stdout.readline())
        pids = [about[name] for about in (ours, theirs) for name in ("pid", "helper")]
        assert all(map(runs, pids))
        patchbay.kill()
    loop.run(SOURCE.close())
    wait_until(lambda: not any(map(runs, pids)))
    wait_until(lambda: not any(Path(about["env"]["HOME"]).exists() for about in (ours, theirs)))


@pytest.mark.parametrize("new_loop", [asyncio.new_event_loop, uvloop.new_event_loop])
def test_a_pipe_is_closed_once_by_either_loop(new_loop):
    async def close():
        ours, theirs = os.pipe()
        with os.fdopen(ours, "rb") as pipe, os.fdopen(theirs, "wb"):
            handed = process._handed_over(pipe)
            number, closes_itself = handed.fileno(), handed.closefd
            transport, _ = await asyncio.get_running_loop().connect_read_pipe(asyncio.Protocol, handed)
            transport.close()
            await asyncio.sleep(0)
            assert (handed.closed, closes_itself) == (True, new_loop is asyncio.new_event_loop)
            with suppress(OSError):  # Another thread may have the number by now, but not this pipe.
                assert os.fstat(number).st_ino != os.fstat(theirs).st_ino

    with asyncio.Runner(loop_factory=new_loop) as runner:
        runner.run(close())
