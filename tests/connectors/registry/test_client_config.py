"""Clients' `mcp.json` files. Every name and key here is sample data."""

import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from connectors.registry.client_config import is_client_config, operators_entries, read_client_config
from connectors.upstream.local.config_file import read_declarations
from people.errors import Invalid
from tests.connectors.registry.samples import seeded

URL = "https://mcp.example.com/mcp"
ONE = f'"crm": {{"url": "{URL}"}}'


def only(**server):
    (entry,) = read_client_config(json.dumps({"mcpServers": {"crm": server}}))
    return entry


@pytest.mark.parametrize(
    "text",
    [
        f'{{"mcpServers": {{{ONE}}}}}',
        f'// Mine\r\n{{"inputs": [], /* a "b"\r\n */ "servers": {{{ONE}, // last,\r\n}},\r\n}}',
        f'\ufeff{{"editor.tabSize": 2,\u00a0"mcp": {{"servers": {{{ONE}}}}}}}',
        f'```json\n"mcpServers": {{{ONE}}},\n```',
        ONE.replace('"', "“").replace("url", "serverUrl"),
        f'{{"name": "crm", "type": "http", "url": " {URL} "}}',
    ],
)
def test_each_way_of_writing_it_reads_the_same(text):
    assert is_client_config(text)
    assert [(entry.name, entry.settings) for entry in read_client_config(text)] == [("crm", {"address": URL})]


def test_an_address_is_not_taken_for_a_file():
    assert not any(map(is_client_config, [URL, "//mcp.example.com/mcp", "mcp.example.com", "[::1]:80/mcp", ""]))


@pytest.mark.parametrize(
    ("header", "value", "sign_in", "key"),
    [
        ("Authorization", "Bearer a//b,}/*c", {"key_format": "bearer"}, "a//b,}/*c"),
        ("Authorization", "Token k-1", {"key_format": "prefix", "key_prefix": "Token"}, "k-1"),
        ("Authorization", "bearer\u00a0k-1 ", {"key_format": "bearer"}, "k-1"),
        ("X-API-Key", "k-1", {"key_format": "raw"}, "k-1"),
        ("Authorization", "Bearer ${input:token}", {"key_format": "bearer"}, None),
        ("Authorization", "Bearer YOUR_API_KEY", {"key_format": "bearer"}, None),
        ("X-API-Key", "<api key>", {"key_format": "raw"}, None),
    ],
)
def test_a_header_says_how_the_key_is_sent(header, value, sign_in, key):
    direct = only(url=URL, headers={"X-Team": "red", header: value, "Accept": "*/*"})
    args = ["-y", "mcp-remote@latest", URL, "--header", f"{header}:${{AUTH}}", "--header", "X-Team: red"]
    for entry in (direct, only(command="npx", args=args, env={"AUTH": value})):
        assert entry.settings == {"address": URL, "header": header, "extra_headers": {"X-Team": "red"}, **sign_in}
        assert (entry.key and entry.key.reveal(), bool(entry.note)) == (key, not key)


def test_a_command_becomes_an_entry_that_mcp_yaml_takes():
    entry = only(command="npx", args=["-y", "@acme/crm@1.2", "--port", 80], env={"CRM_TOKEN": "k-1", "DEBUG": "no"})
    declared = read_declarations(operators_entries([entry], "acme").encode(), Path("mcp.yaml"))
    server = declared.find("acme", "crm")
    assert (server.command, server.args) == ("npx", ("-y", "@acme/crm@1.2", "--port", "80"))
    assert (server.env, server.key_env) == ((("DEBUG", "no"),), "CRM_TOKEN")


def test_the_operator_is_shown_no_secret_and_cannot_overlook_a_gap():
    args = ["--api-key", "marker", "--token=marker", "-e", "A_SECRET=marker", "postgres://me:marker@db/x"]
    args += ["sk_marker0123456789abcdef", '{"key": "marker"}', "https://example.com/?k=marker"]
    entry = only(command="run", args=args, env={"A_KEY": "marker", "B_KEY": "marker", "GH_PAT": "marker"})
    shown = operators_entries([entry], "acme")
    assert "marker" not in shown
    assert "nothing is filled in" in read_declarations(shown.encode(), Path("mcp.yaml")).mistakes[0]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{\n// note\n"a": {"url": "marker" "b": 1}}', "line 3"),
        (f"{{ // note {ONE} }}", "line breaks were lost"),
        (f"{ONE}, {ONE}", "Two servers"),
        ('{"mcpServers": {}}', "no server"),
        ("[" * 100_000, "nested too deeply"),
    ],
    ids=lambda text: text[:20],
)
def test_a_mistake_is_named_and_not_quoted(text, cause):
    with pytest.raises(Invalid, match=cause) as caught:
        read_client_config(text)
    assert "marker" not in caught.value.message


WORDS = st.sampled_from(["url", "command", "args", "env", "headers", "cwd", "mcp-remote", "--header", URL, "", " "])
VALUES = st.recursive(
    st.none() | st.booleans() | WORDS, lambda it: st.lists(it) | st.dictionaries(WORDS, it), max_leaves=6
)


@seeded
@given(st.dictionaries(WORDS, VALUES))
def test_any_entry_is_a_draft_a_command_or_left_out(server):
    entry = only(**server)
    assert [bool(entry.settings), bool(entry.local), bool(entry.problem)].count(True) == 1
