"""The set-up for common MCP clients. None holds a secret: each client signs in through the browser."""

import json
import shlex
from dataclasses import dataclass
from urllib.parse import unquote, urlsplit

from django.utils.text import slugify

from connectors.clients.addresses import LOOPBACK_HOSTS


@dataclass(frozen=True)
class GuideStep:
    words: str
    paste: str = ""


@dataclass(frozen=True)
class Recipe:
    key: str
    name: str
    steps: tuple[GuideStep, ...]
    from_cloud: str = ""
    """For a client that dials from its vendor's servers: what to do if those cannot reach Patchbay."""
    instead: GuideStep | None = None


def recipes_for(address: str) -> list[Recipe]:
    parts = urlsplit(address)
    name, quoted = slugify(unquote(parts.path.rpartition("/")[2])) or "patchbay", shlex.quote(address)
    plain_http = parts.scheme == "http" and parts.hostname not in LOOPBACK_HOSTS
    bridge = {"command": "npx", "args": ["-y", "mcp-remote", address, *(["--allow-http"] if plain_http else [])]}
    allow = "sign in to Patchbay and choose Allow."
    return [
        Recipe(
            "claude-code",
            "Claude Code",
            (
                GuideStep("Run this in a terminal.", f"claude mcp add --transport http --scope user {name} {quoted}"),
                GuideStep(f"In Claude Code, type /mcp and pick {name}. In the browser, {allow}"),
            ),
        ),
        Recipe(
            "claude",
            "Claude Desktop and claude.ai",
            (
                GuideStep("Open Customize, then Connectors, and add a custom connector with this address.", address),
                GuideStep(
                    f"Choose Connect, then {allow} On a Team or Enterprise plan, an owner adds the connector first."
                ),
            ),
            _from_cloud("Claude's connectors, even in the desktop app, dial from Anthropic's", "Claude Code"),
            GuideStep(
                "Or let Claude Desktop dial from your computer, through the open-source mcp-remote bridge, which needs "
                "Node.js. Add this to claude_desktop_config.json and restart the app.",
                _json("mcpServers", name, bridge),
            ),
        ),
        Recipe(
            "cursor",
            "Cursor",
            (
                GuideStep("Add this to ~/.cursor/mcp.json.", _json("mcpServers", name, {"url": address})),
                GuideStep(f"Connect {name} in Cursor's MCP settings, then {allow}"),
            ),
        ),
        Recipe(
            "vscode",
            "VS Code",
            (
                GuideStep(
                    "Run the command “MCP: Open User Configuration”, or open .vscode/mcp.json, and add this.",
                    _json("servers", name, {"type": "http", "url": address}),
                ),
                GuideStep(f"Start the server, then {allow}"),
            ),
        ),
        Recipe(
            "codex",
            "Codex",
            (
                GuideStep("Run this in a terminal.", f"codex mcp add {name} --url {quoted}"),
                GuideStep(f"If no browser opens, run this. Then {allow}", f"codex mcp login {name}"),
            ),
        ),
        Recipe(
            "chatgpt",
            "ChatGPT",
            (
                GuideStep("In Settings, under Apps and then Advanced settings, turn on developer mode."),
                GuideStep("Create an app with this address, and OAuth as its authentication.", address),
                GuideStep(f"When it connects, {allow}"),
            ),
            _from_cloud("ChatGPT dials from OpenAI's", "Codex"),
        ),
        Recipe(
            "generic",
            "Another client",
            (
                GuideStep("Add a remote MCP server (Streamable HTTP) with this address and no client id.", address),
                GuideStep(f"When the browser opens, {allow}"),
                GuideStep(
                    "If the client cannot sign in, make a token under Profile and have it send this header.",
                    "Authorization: Bearer YOUR_TOKEN",
                ),
            ),
        ),
    ]


def _from_cloud(who: str, local_client: str) -> str:
    return (
        f"{who} cloud, which cannot reach Patchbay on a private network or on your own computer. In that case use a "
        f"client that dials from your computer, such as {local_client}, or ask your operator to publish /mcp/, /oauth/ "
        "and /.well-known/ over https."
    )


def _json(section: str, name: str, server: object) -> str:
    return json.dumps({section: {name: server}}, indent=2)
