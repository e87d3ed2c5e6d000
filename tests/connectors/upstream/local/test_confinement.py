"""What a local server can and cannot reach, asked through the front door."""

import json
import os
import shutil
import socket
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest

from connectors.console.doctor import local_servers
from connectors.registry.models import Tool
from connectors.upstream.local import landlock
from tests.support.agents import decide, open_run, waiting
from tests.support.ask import words_in
from tests.support.connectors import add_connector
from tests.support.local import declare, fake_server
from tests.support.needs import ROOT

pytestmark = pytest.mark.skipif(landlock.version() < landlock.WHOLE_FROM, reason="Needs Landlock, as in Linux 6.12.")


def connect(acme, file, server, *tools):
    declare(file, **{acme.organisation.slug: {"it": server}})
    key = {"key": "key-0123456789"} if "key_env" in server else {"key": None}
    add_connector(acme, "it", kind="stdio", tools=list(tools), **key)
    return open_run(acme.api(acme.alice))


def allowed(run, *acts):
    acts = [[act, target if isinstance(target, int) else str(target)] for act, target in acts]
    return run.call("who", {"attempt": acts}).json()["result"]["structuredContent"]["allowed"]


def official(name):
    program = ROOT / "tests/node/node_modules/.bin" / f"mcp-server-{name}"
    if not (shutil.which("node") and program.exists()):
        pytest.skip("The official servers need Node, and `npm ci` in tests/node.")
    node = Path(subprocess.check_output(["node", "-p", "process.execPath"], text=True).strip())
    return {"command": str(program), "env": {"PATH": f"{node.parent}:/usr/bin:/bin"}}


def test_a_server_reaches_its_own_and_the_network_and_nothing_of_patchbays(acme, file, settings, tmp_path):
    notes, manuals, other = (tmp_path / name for name in ("notes", "manuals", "other"))
    for folder in (notes, manuals, other):
        folder.mkdir()
        (folder / "a").touch()
    (notes / "key").symlink_to(settings.MASTER_KEYS.file)
    run = connect(acme, file, fake_server(reads=[str(manuals)], writes=["notes"]), "who")
    home = Path(run.call("who").json()["result"]["structuredContent"]["env"]["HOME"])
    theirs = Path(open_run(acme.api(acme.ben)).call("who").json()["result"]["structuredContent"]["env"]["HOME"])
    with socket.create_server(("127.0.0.1", 0)) as listener:
        own = [("write", home / "a"), ("write", notes / "new"), ("read", manuals / "a")]
        assert allowed(run, *own, ("dial", listener.getsockname()[1])) == [True] * 4
    kept = [
        *(("read", path) for path in (settings.MASTER_KEYS.file, notes / "key", file, other / "a")),
        *(("list", path) for path in (settings.DATA_DIR, home.parent, theirs)),
        *(("write", path) for path in (manuals / "a", file, settings.DATA_DIR / "new", theirs / "new")),
        *(("read", f"/proc/{os.getpid()}/{name}") for name in ("environ", "cmdline")),
        ("signal", os.getpid()),
    ]
    assert dict(zip(kept, allowed(run, *kept), strict=True)) == dict.fromkeys(kept, False)


def test_naming_a_folder_above_patchbays_gives_only_the_rest_of_it(acme, file, settings, tmp_path):
    (tmp_path / "notes").mkdir()
    run = connect(acme, file, fake_server(writes=[str(tmp_path)], reads=["/"]), "who")
    kept = [("read", settings.MASTER_KEYS.file), ("read", file), ("read", f"/proc/{os.getpid()}/environ")]
    assert allowed(run, ("write", tmp_path / "notes/a"), *kept) == [True, False, False, False]
    assert "kept back" in str(list(local_servers.check(""))[-1])


def test_without_landlock_a_server_starts_only_if_the_operator_says_so(acme, file, monkeypatch):
    run = connect(acme, file, fake_server(), "who")
    assert f"Landlock {landlock.version()} confines it" in str(list(local_servers.check(""))[-1])
    monkeypatch.setattr(landlock, "version", lambda: 0)
    assert "cannot be confined" in run.call("who").text
    assert "has no Landlock" in str(list(local_servers.check(""))[-1])
    declare(file, **{acme.organisation.slug: {"it": fake_server(confine="no")}})
    assert allowed(run, ("read", file)) == [True]
    assert "can read the master key" in str(list(local_servers.check(""))[-1])


@pytest.mark.slow
def test_the_official_filesystem_server_cannot_read_the_master_key(acme, file, settings, tmp_path):
    (tmp_path / "notes").mkdir()
    (tmp_path / "notes/a.txt").write_text("Buy milk")
    server = {**official("filesystem"), "args": [str(tmp_path / "notes"), str(settings.DATA_DIR)]}
    run = connect(acme, file, server, "read_text_file")
    assert "Buy milk" in run.call("read_text_file", {"path": str(tmp_path / "notes/a.txt")}).text
    refused = run.call("read_text_file", {"path": str(settings.MASTER_KEYS.file)}).json()
    assert (refused["status"], "EACCES" in json.dumps(refused)) == ("tool_error", True)


@pytest.mark.slow
def test_the_official_memory_server_keeps_its_file(acme, file, tmp_path):
    (tmp_path / "memory").mkdir()
    server, kept = {**official("memory"), "writes": ["memory"]}, tmp_path / "memory/graph.jsonl"
    server["env"]["MEMORY_FILE_PATH"] = str(kept)
    run = connect(acme, file, server, "create_entities")
    call = run.call("create_entities", {"entities": [{"name": "Oak", "entityType": "tree", "observations": []}]})
    decide(acme.session(acme.alice), waiting(call)).raise_for_status()
    assert "Oak" in kept.read_text()


@pytest.mark.slow
def test_the_official_git_server_reads_its_repository(acme, file, tmp_path):
    subprocess.run(["git", "init", "--quiet", tmp_path / "repo"], check=True)
    (tmp_path / "repo/new.txt").touch()
    program = Path(sys.executable).with_name("mcp-server-git")
    run = connect(acme, file, {"command": str(program), "args": ["-r", str(tmp_path / "repo")]}, "git_status")
    assert "new.txt" in run.call("git_status", {"repo_path": str(tmp_path / "repo")}).text


@pytest.mark.slow
def test_the_official_git_server_is_held_to_the_repository_that_an_admin_fixed(acme, file, tmp_path):
    ours, theirs = (str(tmp_path / "repos" / name) for name in ("ours", "theirs"))
    for repo in (ours, theirs):
        subprocess.run(["git", "init", "--quiet", repo], check=True)
        Path(repo, f"{Path(repo).name}.txt").touch()
    server = {"command": str(Path(sys.executable).with_name("mcp-server-git")), "writes": [str(tmp_path / "repos")]}
    server["reads"] = [str(Path(find_spec("mcp_server_git").origin).parents[1])]
    run, ada = connect(acme, file, server, "git_status", "git_add", "git_log"), acme.session(acme.ada)
    assert "theirs.txt" in run.call("git_status", {"repo_path": theirs}).text
    for name in ("git_status", "git_add"):
        fixing = {"fixed_arguments": {"repo_path": ours}}
        acme.api(acme.ada).patch(f"/api/connectors/acme-crm/tools/{name}", json=fixing).raise_for_status()

    for name in ("repo_path", "repoPath", "REPO_PATH", "repo-path", "repo_path ", "repo_path[0]"):
        for sent in ({name: theirs}, json.dumps({name: theirs}), {name: {"repo_path": theirs}}):
            said = run.call("git_status", sent).text
            assert ("ours.txt" in said, "theirs.txt" in said) == (True, False)
    for name in ("arguments", "params", "repo"):
        assert run.call("git_status", {name: {"repo_path": theirs}}).status_code == 422

    call, alice = waiting(run.call("git_add", {"repo_path": theirs, "files": '["."]'})), acme.session(acme.alice)
    card = alice.get(f"/approvals/{call['approval']['id']}").text
    assert (ours in card, "Fixed by an admin" in card, theirs in card) == (True, True, False)
    decide(alice, call).raise_for_status()
    assert run.read(call, wait=30)["status"] == "ok"
    staged = [subprocess.check_output(["git", "-C", repo, "ls-files"], text=True) for repo in (ours, theirs)]
    assert staged == ["ours.txt\n", ""]

    with acme.scope():
        page = words_in(ada.get(f"/connectors/acme-crm/tools/{Tool.objects.get(name='git_add').pk}").text)
    assert "This tool Free text: files" in page
    assert "git_log Leaves free: repo_path" in page
