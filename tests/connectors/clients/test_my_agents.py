import html
import json
import shlex
from io import StringIO

import pytest
from django.core.management import CommandError, call_command

from connectors.console.client_guides.recipes import recipes_for
from tests.fakes.mcp import FakeMcp, tool
from tests.support.connectors import add_connector
from tests.support.factories import AgentFactory
from tests.support.oauth import door_of


def client_config(*words):
    call_command("client-config", *words, stdout=(printed := StringIO()))
    return printed.getvalue()


def test_it_lists_what_i_may_ask_and_the_keys_i_lack(acme):
    with acme.scope():
        closed = AgentFactory(name="Payroll", open_to_anyone=False)
    with FakeMcp([tool("find")]) as fake:
        connector, alice = add_connector(acme, fake.url, key_mode="each_person"), acme.session(acme.alice)
        page = alice.get("/agents", follow_redirects=True)
        assert page.url.path == "/my-agents"
        assert door_of(acme) in page.text
        assert f'href="/profile/connections#key-{connector.slug}"' in page.text
        assert "Payroll" not in page.text
        alice.put(f"/api/me/connector-keys/{connector.slug}", json={"key": "key-alice"}).raise_for_status()
    assert "Add your key" not in alice.get("/my-agents").text
    assert alice.get(f"/my-agents/{closed.slug}").status_code == 404


def test_the_page_and_the_command_say_the_same(acme):
    alice = acme.session(acme.alice)
    for recipe in recipes_for(door_of(acme)):
        page = html.unescape(alice.get(f"/my-agents/{acme.agent.slug}", params={"client": recipe.key}).text)
        printed = client_config(f" {acme.organisation.slug.upper()}", acme.agent.slug, "--client", recipe.key)
        for words in [recipe.from_cloud, *(text for step in recipe.steps for text in (step.words, step.paste))]:
            assert words in page
            assert words in printed
        assert ("private network" in printed) == (recipe.key in ("claude", "chatgpt"))
    with pytest.raises(CommandError, match="no agent nothing"):
        client_config(acme.organisation.slug, "nothing")


def test_what_is_pasted_parses():
    address = "http://[fd00::1]:8000/mcp/acme/%E5%96%B6%E6%A5%AD"
    recipes = {recipe.key: recipe for recipe in recipes_for(address)}
    first = {key: recipe.steps[0].paste for key, recipe in recipes.items()}
    assert shlex.split(first["claude-code"])[-2:] == ["patchbay", address]
    assert shlex.split(first["codex"]) == ["codex", "mcp", "add", "patchbay", "--url", address]
    assert json.loads(first["cursor"]) == {"mcpServers": {"patchbay": {"url": address}}}
    assert json.loads(first["vscode"]) == {"servers": {"patchbay": {"type": "http", "url": address}}}
    assert json.loads(recipes["claude"].instead.paste)["mcpServers"]["patchbay"]["args"][-2:] == [
        address,
        "--allow-http",
    ]


@pytest.mark.parametrize("is_set", [True, False])
def test_the_command_says_when_the_address_is_a_guess(acme, monkeypatch, capsys, is_set):
    monkeypatch.setenv("PATCHBAY_PUBLIC_URL", acme.url if is_set else "")
    client_config(acme.organisation.slug, acme.agent.slug)
    assert ("PATCHBAY_PUBLIC_URL is not set" in capsys.readouterr().err) != is_set
