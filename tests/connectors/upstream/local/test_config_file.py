import json
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from connectors.upstream.local.config_file import read_declarations
from connectors.upstream.local.declarations import Server

PATH = Path("/etc/patchbay/mcp.yaml")
CLEAN = """\
organisations:
  acme:
    crm:
      command: bin/crm
      args: [--port, 08, 1.10, no]
      env: {REGION: NO, SINCE: 2026-01-02, EMPTY: ""}
      key_env: CRM_KEY
"""
CRM = Server(
    "acme",
    "crm",
    "/etc/patchbay/bin/crm",
    ("--port", "08", "1.10", "no"),
    (("EMPTY", ""), ("REGION", "NO"), ("SINCE", "2026-01-02")),
    key_env="CRM_KEY",
)
MERGED = "x-crm: &crm\n  command: other\n  key_env: CRM_KEY\n" + CLEAN.replace("key_env: CRM_KEY", "<<: *crm")
AS_JSON = {"command": "bin/crm", "args": CRM.args, "env": dict(CRM.env), "key_env": "CRM_KEY", "type": "stdio"}


def read(text):
    return read_declarations(text if isinstance(text, bytes) else text.encode(), PATH)


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "  \r\n"),
        CLEAN.encode("utf-16"),
        "---\n# A note\n" + CLEAN.replace("organisations", "organizations").replace("acme", "Acme") + "      cwd:\n",
        MERGED,
        json.dumps({"organisations": {"acme": {"crm": AS_JSON}}}),
    ],
)
def test_the_file_as_people_save_it(text):
    found = read(text)
    assert (found.servers, found.mistakes) == ({("acme", "crm"): CRM}, ())


@pytest.mark.parametrize(
    ("entry", "place", "words"),
    [
        ("comand: npx", "9:7", "Did you mean `command`?"),
        ("args: [a]", "8:5", "no `command`"),
        ("command: npx -y server", "9:16", "Put the rest in `args`"),
        ("command: ~/bin/server", "9:16", "whole path"),
        ("command: “npx”", "9:16", "curly quotes"),
        ("command: a\n      command: b", "10:7", "given twice"),
        ("command: a\n      args: --port 80", "10:13", "`args` is a list"),
        ("command: a\n      env:\n        - A=1", "11:9", "no dashes"),
        ("command: a\n      env:\n        A: ${TOKEN}", "11:12", "use `key_env`"),
        ("command: a\n      key_env: sk-live-123", "10:16", "must name an environment variable"),
        ("command: a\n      key_env: A\n      env: {A: b}", "10:16", "A is set twice"),
        ("command: a\n      max_processes: 0", "10:22", "from 1 to 1000"),
        ("type: http", "9:13", "Only stdio"),
        ("&self {<<: *self}", "9:7", "merges itself"),
    ],
)
def test_a_mistake_has_its_place_and_costs_only_its_own_server(entry, place, words):
    found = read(f"{CLEAN}    other:\n      {entry}\n")
    [mistake] = found.mistakes
    assert mistake.startswith(f"{PATH}:{place}: ")
    assert (words in mistake, mistake.endswith("(in acme/other)"), "sk-live" in mistake) == (True, True, False)
    assert list(found.servers) == [("acme", "crm")]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (CLEAN.replace("      key_env", "\tkey_env"), "7:1: This is not valid YAML"),
        (CLEAN.replace("command: ", "command:\u00a0"), "Line 4 holds a no-break space"),
        (f"```yaml\n{CLEAN}```", "Line 1 is a Markdown fence"),
        ('{"mcpServers": {}}', "1:2: `mcpServers` does not belong here"),
        (CLEAN.replace("crm:", "café:").encode("cp1252"), "Save it as UTF-8"),
        ("[" * 5000, "nested too deeply"),
    ],
    ids=["tab", "no-break space", "fence", "a client's file", "encoding", "depth"],
)
def test_a_file_that_cannot_be_read_declares_nothing(text, words):
    found = read(text)
    assert (found.servers, words in found.mistakes[0]) == ({}, True)


@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.integers(0, len(MERGED)), st.integers(0, 8), st.text(" \n\t:-[]{}&*!<?#'\"\\0xu", max_size=5))
def test_any_slip_gives_servers_or_a_mistake_that_names_the_file(at, dropped, typed):
    found = read(MERGED[:at] + typed + MERGED[at + dropped :])
    assert all(mistake.startswith(f"{PATH}:") and mistake.isprintable() for mistake in found.mistakes)
    assert all(server.command for server in found.servers.values())
